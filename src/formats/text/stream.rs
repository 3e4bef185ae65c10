//! Rows as lines that pass through a pipe.

use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;

use super::lines::{LONGEST_LINE, too_long};
use super::options::{Reader, Syntax, TextFormat};
use super::pieces::TextFile;
use super::write;
use crate::error::{Error, Result};
use crate::formats::format::Kind;
use crate::formats::{Batch, Format, Storage};
use crate::types::Field;

/// Lines are written and read exactly as in Hive: a value that holds a separator or a line end is sent as it is.
#[derive(Debug)]
pub struct LineFormat {
    format: Arc<TextFormat>,
    pub columns: Vec<Field>,
    pub storage: Storage,
    pub nests_as_json: bool,
}

impl LineFormat {
    pub fn new(storage: &Storage, columns: Vec<Field>, nests_as_json: bool) -> Result<Self> {
        let Format(Kind::Text(mut format), _) = Format::new(storage, [], true)? else {
            return Err(Error::semantic(format!(
                "a script reads and writes lines of text, which {} does not",
                storage.serde
            )));
        };
        if let Some(TextFormat { syntax: Syntax::Delimited(delimited), .. }) = Arc::get_mut(&mut format) {
            delimited.reader = Reader::Script { nests_as_json };
        }
        Ok(Self { format, columns, storage: storage.clone(), nests_as_json })
    }

    pub fn encode(&self, batch: &RecordBatch) -> Result<Vec<u8>> {
        write::encode(&self.format, &self.columns, std::slice::from_ref(batch), 0)
    }

    /// Takes the whole lines from the front of `text`, and at its end the rest too. Only from `fresh` on can it have
    /// a line end.
    pub fn decode(&self, text: &mut Vec<u8>, fresh: usize, is_end: bool) -> Result<Batch> {
        let whole =
            if is_end { text.len() } else { memchr::memrchr(b'\n', &text[fresh..]).map_or(0, |at| fresh + at + 1) };
        if (text.len() - whole) as u64 > LONGEST_LINE {
            return Err(too_long());
        }
        let lines: Vec<_> = text.drain(..whole).collect();
        TextFile::decode_lines(Bytes::from(lines), &self.format, &self.columns)
    }
}
