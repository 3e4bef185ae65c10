//! Makes a table fit the terminal, and says how to see what was left out.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

use crate::settings::Settings;
use crate::shell::terminal::{self, width};

pub const ELLIPSIS: &str = "...";
/// Columns are left out rather than cut to less than this.
const NARROWEST: usize = 12;
/// The lines around a table's rows: the statement, borders, header, notes, time and the next prompt.
const OTHER_LINES: usize = 9;
const FEWEST_ROWS: usize = 15;

#[derive(Clone, Copy)]
pub struct Limits {
    pub rows: Option<usize>,
    pub width: Option<usize>,
}

impl Limits {
    pub const NONE: Self = Self { rows: None, width: None };

    pub fn of_terminal(settings: &Settings) -> Self {
        let (columns, lines) = terminal::size();
        let limit = |key, auto| Some(settings.get(key).and_then(|n| n.parse().ok()).unwrap_or(auto)).filter(|n| *n > 0);
        let rows = limit("hivelite.max.rows", lines.saturating_sub(OTHER_LINES).max(FEWEST_ROWS));
        Self { rows, width: limit("hivelite.max.width", columns) }
    }
}

pub struct Column {
    /// What it takes to show its name and all its values.
    pub width: usize,
    /// What its values alone take.
    pub values: usize,
    /// Part of a number or a date would mislead, so these are never cut.
    pub may_be_cut: bool,
}

impl Column {
    fn width_within(&self, cap: usize) -> usize {
        self.width.min(cap).max(if self.may_be_cut { 0 } else { self.values })
    }
}

/// The widths of as many columns as fit, from the first. The widest give way first.
pub fn widths(columns: &[Column], limit: Option<usize>) -> Vec<usize> {
    let Some(limit) = limit else { return columns.iter().map(|column| column.width).collect() };
    let fits = |count: usize, cap: usize| {
        let marker = (count < columns.len()).then_some(ELLIPSIS.len());
        let widths = columns[..count].iter().map(|column| column.width_within(cap)).chain(marker);
        widths.map(|width| width + "|  ".len()).sum::<usize>() < limit
    };
    let most = columns.len().min(limit);
    let count = (1..=most).rev().find(|count| fits(*count, NARROWEST)).unwrap_or(most.min(1));
    let cap = (NARROWEST..limit).take_while(|cap| fits(count, *cap)).last().unwrap_or(NARROWEST);
    columns[..count].iter().map(|column| column.width_within(cap)).collect()
}

/// The start of `text` and an ellipsis, in at most `room` columns, and their width.
pub fn cut(text: &str, room: usize) -> (Cow<'_, str>, usize) {
    let (mut start, mut used) = (String::new(), ELLIPSIS.len());
    for grapheme in text.graphemes(true) {
        if used + width(grapheme) > room {
            break;
        }
        used += width(grapheme);
        start += grapheme;
    }
    ((start + ELLIPSIS).into(), used)
}

/// `line`, broken at spaces where it is wider than `limit`.
pub fn wrapped(line: &str, limit: Option<usize>) -> String {
    let (mut text, mut used) = (String::new(), 0);
    for word in line.split_inclusive(' ') {
        if used > 0 && limit.is_some_and(|limit| used + width(word.trim_end()) > limit) {
            text.replace_range(text.trim_end().len().., "\n");
            used = 0;
        }
        text += word;
        used += width(word);
    }
    text
}

/// The lines that go under a table, if it does not show everything.
pub fn what_is_cut(columns: &[Column], widths: &[usize], rows_shown: usize, rows: usize) -> String {
    const WIDER: &str = "To see all: !outputformat vertical";
    let mut lines = String::new();
    if rows_shown < rows {
        lines += &format!("Showing {rows_shown} of {rows} rows. To see all: set hivelite.max.rows=0;\n");
    }
    if widths.len() < columns.len() {
        lines += &format!("Showing {} of {} columns. {WIDER}\n", widths.len(), columns.len());
    } else if columns.iter().zip(widths).any(|(column, width)| column.width > *width) {
        lines += &format!("Long text is cut. {WIDER}\n");
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(width: usize, may_be_cut: bool) -> Column {
        Column { width, values: width, may_be_cut }
    }

    #[test]
    fn the_widest_text_gives_way_and_numbers_never_do() {
        let columns = [column(19, false), column(5, true), column(300, true)];
        assert_eq!(widths(&columns, Some(80)), [19, 5, 46]);
        assert_eq!(widths(&columns, Some(40)), [19, 5]);
        assert_eq!(widths(&columns, None), [19, 5, 300]);
    }

    #[test]
    fn notes_break_between_words() {
        assert_eq!(wrapped("Note: 北京 is far", Some(10)), "Note: 北京\nis far");
        assert_eq!(wrapped("Note: 北京 is far", None), "Note: 北京 is far");
    }

    #[test]
    fn a_wide_character_is_not_halved() {
        assert_eq!(cut("北京市海淀区", 8), ("北京...".into(), 7));
    }
}
