//! What a reader skipped or mended, and the line that says so.

use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    ByteOrderMark,
    TitleLine,
    Header,
    BlankLine,
    EmptyRow,
    TrailingSeparator,
    PaddedValue,
    TimeOfDay,
    RespelledDate,
    NullWord,
    ShortLine,
    LongLine,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Load,
    /// Says nothing of short and long lines, which are everyday matters for external tables.
    Scan,
}

/// How often each finding was made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Findings([usize; Finding::LongLine as usize + 1]);

impl Findings {
    pub fn add(&mut self, finding: Finding, times: usize) {
        self.0[finding as usize] += times;
    }

    pub fn merge(&mut self, other: &Findings) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn describe(&self, occasion: Occasion) -> Option<String> {
        let counted = |finding: Finding, before: &str, noun: &str, after: &str| match self.0[finding as usize] {
            0 => None,
            1 => Some(format!("{before}1 {noun}{after}")),
            count => Some(format!("{before}{count} {noun}s{after}")),
        };
        let skipped = [
            counted(Finding::ByteOrderMark, "", "byte-order mark", ""),
            counted(Finding::TitleLine, "", "title line", ""),
            counted(Finding::Header, "", "header line", ""),
            counted(Finding::BlankLine, "", "blank line", ""),
            counted(Finding::EmptyRow, "", "empty row", ""),
            counted(Finding::TrailingSeparator, "", "trailing separator", ""),
            counted(Finding::PaddedValue, "the spaces around ", "value", ""),
            counted(Finding::TimeOfDay, "the time of day in ", "date", ""),
        ];
        let skipped = skipped.into_iter().flatten().join(", ");
        let is_load = occasion == Occasion::Load;
        let clauses = [
            (!skipped.is_empty()).then(|| format!("skipped {skipped}")),
            counted(Finding::RespelledDate, "read ", "date", " in another spelling than yyyy-MM-dd HH:mm:ss"),
            counted(Finding::NullWord, "read the word NULL in ", "cell", " as NULL"),
            counted(Finding::ShortLine, "found fewer fields than columns in ", "line", " (the rest are NULL)")
                .filter(|_| is_load),
            counted(Finding::LongLine, "found more fields than columns in ", "line", " (the extra ones are ignored)")
                .filter(|_| is_load),
        ];
        Some(clauses.into_iter().flatten().join("; ")).filter(|text| !text.is_empty())
    }
}

impl<'a> std::iter::Sum<&'a Findings> for Findings {
    fn sum<I: Iterator<Item = &'a Findings>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|findings| total.merge(findings));
        total
    }
}

/// A line for each file, or one for all if they are many.
pub(super) fn notices(files: impl IntoIterator<Item = (String, Findings)>, occasion: Occasion) -> Vec<String> {
    let mut files: Vec<_> = files.into_iter().filter(|(_, findings)| findings.describe(occasion).is_some()).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0));
    if files.len() > 3 {
        let name = format!("{} and {} other files", files[0].0, files.len() - 1);
        files = vec![(name, files.iter().map(|(_, findings)| findings).sum())];
    }
    files.iter().filter_map(|(name, findings)| Some(format!("{name}: {}", findings.describe(occasion)?))).collect()
}
