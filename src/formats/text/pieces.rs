//! Opens a text file as pieces, and decodes them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{AcqRel, Acquire, Relaxed},
};

use arrow::buffer::Buffer;
use encoding_rs::Encoding;
use rayon::prelude::*;

use super::fault::Fault;
use super::lines::Cuts;
use super::options::{Syntax, TextFormat};
use super::shape::Shape;
use super::splitter::Splitter;
use super::strings::Source;
use super::unpack::{Unpacked, unpack, unpack_written};
use super::{charset, lines, survey};
use crate::error::{Error, Result};
use crate::formats::cache::ColumnCache;
use crate::formats::data_file::Origin;
use crate::formats::findings::{Finding, Findings};
use crate::formats::input::Input;
use crate::formats::reading::{Batch, Batches, Pieces};
use crate::types::Field;

/// A piece is one batch, of about this many rows unless they are very long. With their spare room its columns then just
/// fit sizes that the allocator does not round up.
const PIECE_ROWS: u64 = 15_700;
const PIECE_SIZES: Range<u64> = 16 << 10..2 << 20;

pub struct TextFile {
    pub(super) input: Input,
    pub(super) format: Arc<TextFormat>,
    pub(super) columns: Vec<Field>,
    pub(super) encoding: &'static Encoding,
    pub(super) careful: bool,
    pub(super) is_written: bool,
    pub(super) shape: Shape,
    /// What was skipped before the first piece and after the last.
    pub(super) skipped: Findings,
    cuts: Cuts,
    /// The length of a line, on average.
    pub(super) line_size: u64,
    /// Whether every cell of a piece has been found fit for its column.
    is_checked: Vec<AtomicBool>,
    /// Whether a piece has more to it than its shred can give.
    needs_lines: Vec<AtomicBool>,
}

fn piece_size(line_size: u64) -> u64 {
    (line_size * PIECE_ROWS).clamp(PIECE_SIZES.start, PIECE_SIZES.end)
}

/// The length of a line, on average, at the start of `text`.
fn line_size(input: &Input, text: &Range<u64>) -> Result<u64> {
    let sample = input.read(text.start..text.end.min(text.start + (256 << 10)))?;
    Ok((sample.len() / lines::count_ends(&sample).max(1)).max(1) as u64)
}

/// All of `input` in pieces of whole lines. The first is short, since a header makes it unlike the others.
pub fn cut(input: &Input) -> Result<Vec<Range<u64>>> {
    let text = lines::next_start(input, PIECE_SIZES.start)?..input.size();
    let cuts = Cuts::new(text.clone(), piece_size(line_size(input, &text)?));
    [Ok(0..text.start)].into_iter().chain((0..cuts.pieces()).map(|piece| cuts.piece(input, piece))).collect()
}

pub fn open(
    input: Input,
    origin: Origin,
    format: &Arc<TextFormat>,
    columns: &[Field],
    cache: &ColumnCache,
) -> Result<Box<dyn Pieces>> {
    Ok(Box::new(TextFile::open(input, origin, format, columns, cache, piece_size)?))
}

impl TextFile {
    pub(super) fn open(
        input: Input,
        origin: Origin,
        format: &Arc<TextFormat>,
        columns: &[Field],
        cache: &ColumnCache,
        piece_size: impl Fn(u64) -> u64,
    ) -> Result<Self> {
        if let Syntax::Regex(pattern) = &format.syntax
            && pattern.regex.group_count() != columns.len()
        {
            let groups = pattern.regex.group_count();
            return Err(Error::data(format!(
                "'input.regex' has {groups} groups, and the table {} columns",
                columns.len()
            )));
        }
        let is_written = origin == Origin::Written;
        let careful = !format.exact && !is_written;
        let Unpacked { input, encoding, start, had_mark } = match is_written {
            true => unpack_written(input, format.encoding),
            false => unpack(input, format.encoding, careful, cache)?,
        };
        let mut file = Self { encoding, careful, is_written, ..Self::uncut(input, format, columns) };
        file.skipped.add(Finding::ByteOrderMark, usize::from(careful && had_mark));
        let rows = survey::find_rows(&mut file, start)?;
        file.line_size = line_size(&file.input, &rows)?;
        file.cuts = Cuts::new(rows.clone(), piece_size(file.line_size));
        if let Some(starts) = file.input.shred_starts() {
            let inside = starts.into_iter().filter(|start| (rows.start + 1..rows.end).contains(start));
            file.cuts = file.cuts.at([rows.start].into_iter().chain(inside).chain([rows.end]).collect());
        }
        if careful && let Syntax::Csv(csv) = &format.syntax {
            file.cuts = file.cuts.at(file.cuts_outside_quotes(csv.quote)?);
        }
        file.is_checked = (0..file.count()).map(|_| AtomicBool::new(!careful)).collect();
        file.needs_lines = (0..file.count()).map(|_| AtomicBool::new(false)).collect();
        Ok(file)
    }

    fn uncut(input: Input, format: &Arc<TextFormat>, columns: &[Field]) -> Self {
        Self {
            input,
            format: format.clone(),
            columns: columns.to_vec(),
            encoding: format.encoding,
            careful: false,
            is_written: false,
            shape: Shape::new(columns),
            skipped: Findings::default(),
            cuts: Cuts::default(),
            line_size: 1,
            is_checked: Vec::new(),
            needs_lines: Vec::new(),
        }
    }

    /// Every column of `text`, read exactly as Hive would.
    pub(super) fn decode_lines(text: bytes::Bytes, format: &Arc<TextFormat>, columns: &[Field]) -> Result<Batch> {
        let line_size = (text.len() / lines::count_ends(&text).max(1)).max(1) as u64;
        let file = Self { line_size, ..Self::uncut(Input::Passing(text), format, columns) };
        let decoded = file.decode_text(&file.source(0..u64::MAX)?, &Vec::from_iter(0..columns.len()), false);
        decoded.map_err(|fault| fault.into_error(0, columns))?
    }

    /// A cut may have fallen inside a value of several lines. Each piece is tried on the guess that its own start is
    /// sound, which holds unless the piece before it ends inside quotes.
    fn cuts_outside_quotes(&self, quote: u8) -> Result<Vec<u64>> {
        let ends_in_quotes = |range: Range<u64>| -> Result<bool> {
            let source = self.source(range)?;
            let mut splitter = self.splitter(&source);
            let has_quotes = memchr::memchr(quote, &source.text).is_some();
            while has_quotes && !splitter.is_done() {
                if let Err(fault) = splitter.next_block() {
                    return Ok(fault.is_unclosed);
                }
            }
            Ok(false)
        };
        let last = self.count();
        let starts = (0..last).map(|piece| Ok(self.cuts.piece(&self.input, piece)?.start));
        let cuts = starts.chain([Ok(self.cuts.text.end)]).collect::<Result<Vec<_>>>()?;
        let is_open: Vec<bool> =
            cuts[..last].par_windows(2).map(|cut| ends_in_quotes(cut[0]..cut[1])).collect::<Result<_>>()?;
        let (mut sound, mut start) = (vec![cuts[0]], 0);
        while start < last {
            let mut pieces = 1;
            while start + pieces < last
                && if pieces == 1 { is_open[start] } else { ends_in_quotes(cuts[start]..cuts[start + pieces])? }
            {
                // Past the longest line the cut stays, and the piece is refused for its open quote.
                if cuts[start + pieces] - cuts[start] > lines::LONGEST_LINE / 2 {
                    break;
                }
                pieces *= 2;
            }
            start = last.min(start + pieces);
            sound.push(cuts[start]);
        }
        Ok(sound)
    }

    /// The bytes in `range` as UTF-8, as far as they are text.
    pub(super) fn source(&self, range: Range<u64>) -> Result<Source> {
        let is_resident = self.input.is_resident(&range);
        let bytes = self.input.read(range)?;
        let address = bytes.as_ptr();
        let text = charset::to_utf8(bytes, self.encoding);
        Ok(Source { is_shared: is_resident && text.as_ptr() == address, text: Buffer::from(text) })
    }

    pub(super) fn splitter<'a>(&'a self, source: &'a Source) -> Splitter<'a> {
        Splitter::new(&source.text, &self.format.syntax, self.columns.len(), !self.careful && !self.is_written)
    }

    /// `start` is where the text starts in which the fault was found.
    pub(super) fn error(&self, fault: Fault, start: u64) -> Error {
        match lines::count_before(&self.input, start) {
            Ok(lines) => fault.into_error(lines, &self.columns),
            Err(error) => error,
        }
    }

    /// Words where the first or last line should have a number are most likely a header or a total.
    fn suggest_margin(&self, mut fault: Fault, piece: &Range<u64>, text: &[u8]) -> Fault {
        let mut rest = lines::each(text).skip(fault.line as usize);
        let is_wordy = |text: &[u8]| !text.iter().any(u8::is_ascii_digit);
        let line = rest.next().unwrap_or_default();
        let margin = if piece.start == self.cuts.text.start && fault.line == 0 && is_wordy(line) {
            Some(("header", lines::count_before(&self.input, piece.start).unwrap_or(0)))
        } else {
            let is_last =
                piece.end == self.cuts.text.end && fault.line > 0 && rest.all(|line| line.trim_ascii().is_empty());
            let starts_wordy = fault.column == Some(0) && fault.value.as_deref().is_some_and(is_wordy);
            (is_last && starts_wordy).then_some(("footer", self.format.footer_lines))
        };
        if let Some((margin, skipped)) = margin {
            let clause = format!("TBLPROPERTIES ('skip.{margin}.line.count' = '{}')", skipped + 1);
            fault.fix = format!("if the line is a {margin}, add {clause}. Otherwise {}", fault.fix);
        }
        fault
    }
}

impl Pieces for TextFile {
    fn count(&self) -> usize {
        self.cuts.pieces()
    }

    fn estimated_rows(&self) -> usize {
        ((self.cuts.text.end - self.cuts.text.start) / self.line_size) as usize
    }

    fn decode(&self, piece: usize, columns: &[usize]) -> Result<Batches> {
        let bytes = self.cuts.piece(&self.input, piece)?;
        let (is_checked, needs_lines) = (&self.is_checked[piece], &self.needs_lines[piece]);
        let checks_all = !is_checked.load(Acquire);
        let shred = self.input.shred(&bytes).filter(|_| !needs_lines.load(Relaxed));
        let mut batch = match shred.and_then(|shred| self.decode_shred(&shred, columns, checks_all)) {
            Some(batch) => batch?,
            None => {
                needs_lines.store(true, Relaxed);
                let source = self.source(bytes.clone())?;
                let blame = |fault| self.error(self.suggest_margin(fault, &bytes, &source.text), bytes.start);
                self.decode_text(&source, columns, checks_all).map_err(blame)??
            }
        };
        if is_checked.swap(true, AcqRel) {
            batch.findings = Findings::default();
        } else if piece == 0 {
            batch.findings.merge(&self.skipped);
        }
        Ok(Box::new(std::iter::once(Ok(batch))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::format::Kind;
    use crate::formats::held::HeldBytes;
    use crate::formats::{Format, Storage};
    use crate::types::Type;
    use crate::types::text::Formatter;

    /// The cells of `text` when it is cut about every `piece_size` bytes, or the error.
    fn cells(text: &str, serde: &str, exact: bool, piece_size: u64) -> Result<Vec<String>, String> {
        let properties =
            [("field.delim", ","), ("collection.delim", ";"), ("escape.delim", "\\"), ("skip.footer.line.count", "1")];
        let serde_properties = properties.map(|(key, value)| (key.into(), value.into())).into();
        let storage = Storage { serde: serde.into(), serde_properties, ..Storage::default() };
        let Format(Kind::Text(format), _) = Format::new(&storage, [], exact).unwrap() else { unreachable!() };
        let columns = [Field::new("p", Type::String), Field::new("q", Type::String), Field::new("r", Type::String)];
        let cache = ColumnCache::new(1 << 20);
        let read = || -> Result<_> {
            let input = Input::Held(HeldBytes::collect(text.as_bytes(), &cache)?);
            let file = TextFile::open(input, Origin::User, &format, &columns, &cache, |_| piece_size)?;
            let mut cells = Vec::new();
            for piece in 0..file.count() {
                let batch = file.decode(piece, &[0, 1, 2])?.next().unwrap()?;
                for (row, column) in itertools::iproduct!(0..batch.rows, &batch.columns) {
                    cells.push(String::new());
                    Formatter::new(column, &Type::String).write(row, cells.last_mut().unwrap());
                }
            }
            Ok(cells)
        };
        read().map_err(|error| error.to_string())
    }

    proptest! {
        #[test]
        fn delimited_rows_are_the_same_wherever_the_file_is_cut(
            text in "((([a江 ]|\\\\[,N]){0,15},){0,2}[a江\"]{0,3}(\n|\r|\r\n)){0,20}[a,]{0,3}",
            exact: bool,
            piece_size in 1..100u64,
        ) {
            let whole = cells(&text, "LazySimpleSerDe", exact, 1 << 20);
            prop_assert_eq!(cells(&text, "LazySimpleSerDe", exact, piece_size), whole);
        }

        #[test]
        fn csv_rows_are_the_same_wherever_the_file_is_cut(
            text in "((a{0,3}|\"([a江,\n\r]|\"\"){0,12}\"),(a|\"[a\n]{0,30}\")(\n|\r\n)){0,12}end",
            exact: bool,
            piece_size in 1..60u64,
        ) {
            let whole = cells(&text, "OpenCSVSerde", exact, 1 << 20);
            prop_assert!(whole.is_ok());
            prop_assert_eq!(cells(&text, "OpenCSVSerde", exact, piece_size), whole);
        }
    }
}
