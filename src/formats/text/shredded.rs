//! Decodes a piece straight from its shred, if it is plain rows and nothing else.
//!
//! Whatever would have to be skipped, unescaped or refused is left to the reader of lines.

use super::columns::Column;
use super::options::Syntax;
use super::pieces::TextFile;
use super::strings::Source;
use crate::error::Result;
use crate::formats::reading::Batch;
use crate::formats::shred::Shred;
use crate::types::Type;

impl TextFile {
    /// With `checks_all`, the cells that are not `wanted` must suit their columns too.
    pub(super) fn decode_shred(&self, shred: &Shred, wanted: &[usize], checks_all: bool) -> Option<Result<Batch>> {
        let Syntax::Delimited(delimited) = &self.format.syntax else { return None };
        let holds = |byte| (0..shred.width()).any(|field| memchr::memchr(byte, shred.field(field)).is_some());
        let mut context = self.context(&[]);
        let is_plain = delimited.separators[0] == [shred.separator]
            && delimited.separators.iter().all(|separator| separator.is_ascii())
            && self.encoding == encoding_rs::UTF_8
            && (shred.width() == self.columns.len()
                || shred.width() > self.columns.len() && !delimited.last_takes_rest)
            && !delimited.escape.is_some_and(holds);
        if !is_plain || checks_all && !self.shape.has_only_rows(shred, holds, &mut context.findings) {
            return None;
        }
        let mut columns: Vec<_> = self.columns.iter().map(|_| None).collect();
        for (index, field) in self.columns.iter().enumerate().filter(|(_, field)| field.ty != Type::String) {
            if checks_all || wanted.contains(&index) {
                let column = columns[index].insert(Column::new(&field.ty, shred.lines, &Source::default()));
                column.extend_from_shred(shred, index, &mut context).ok()?;
            }
        }
        let array = |&index: &usize| match columns[index].take() {
            Some(column) => column.finish(),
            None => Ok(shred.strings(index, delimited.null.as_bytes())),
        };
        let cheap = wanted.iter().map(|&index| self.columns[index].ty == Type::String).collect();
        let arrays = wanted.iter().map(array).collect::<Result<_>>();
        Some(arrays.map(|arrays| Batch { findings: context.findings, cheap, ..Batch::new(shred.lines, arrays) }))
    }
}
