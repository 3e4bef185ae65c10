//! What a statement should give, and whether it did.

use std::borrow::Cow;
use std::iter::zip;
use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};
use itertools::Itertools;
use sha2::{Digest, Sha256};
use similar::TextDiff;

use super::worker::Outcome;

const MOST_ROWS_LISTED: usize = 40;
const MOST_LINES_OF_DIFF: usize = 60;

#[expect(clippy::unwrap_used, reason = "the pattern is constant")]
static FRACTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?<![\w.])-?\d+\.\d+(?:E-?\d+)?(?![\w.])").unwrap());

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Fails,
    Rows { rows: Vec<String>, count: usize, in_order: bool },
    Digest { count: usize, digest: String },
}

impl Answer {
    /// `verdict` is what follows `--# `.
    pub fn parse(rows: Vec<String>, verdict: &str) -> Option<Self> {
        let words: Vec<_> = verdict.split_whitespace().collect();
        Some(match words[..] {
            ["fails"] => Answer::Fails,
            [count, "rows" | "row"] => Answer::Rows { rows, count: count.parse().ok()?, in_order: false },
            [count, "rows" | "row", "in", "order"] => Answer::Rows { rows, count: count.parse().ok()?, in_order: true },
            [count, "rows,", "digest", digest] => Answer::Digest { count: count.parse().ok()?, digest: digest.into() },
            _ => return None,
        })
    }

    pub fn of_rows(rows: &[String], in_order: bool) -> Self {
        match rows.len() {
            count if count > MOST_ROWS_LISTED => Answer::Digest { count, digest: digest(rows) },
            count => Answer::Rows { rows: rows.to_vec(), count, in_order: in_order && count > 1 },
        }
    }

    pub fn lines(&self) -> Vec<String> {
        match self {
            Answer::Fails => vec!["--# fails".into()],
            Answer::Digest { count, digest } => vec![format!("--# {count} rows, digest {digest}")],
            Answer::Rows { rows, count, in_order } => {
                let verdict = format!("--# {count} rows{}", if *in_order { " in order" } else { "" });
                rows.iter().map(|row| format!("--> {row}")).chain([verdict]).collect()
            }
        }
    }
}

/// What is wrong with `outcome`, if anything. A statement with no answer only has to succeed.
pub fn mismatch(answer: Option<&Answer>, outcome: &Outcome) -> Option<String> {
    let actual = match outcome {
        Outcome::Failed(_) if answer == Some(&Answer::Fails) => return None,
        Outcome::Failed(error) | Outcome::Crashed(error) => return Some(error.clone()),
        Outcome::Done => &[][..],
        Outcome::Rows(rows) => rows,
    };
    match answer? {
        Answer::Fails => Some("it succeeded, and should fail".into()),
        Answer::Digest { count, digest: expected } => {
            let found = digest(actual);
            let message =
                format!("expected {count} rows, digest {expected}\ngot {} rows, digest {found}", actual.len());
            (*count != actual.len() || *expected != found).then_some(message)
        }
        Answer::Rows { rows, count, in_order } => {
            let (expected, actual) = (arranged(rows, *in_order), arranged(actual, *in_order));
            // A count alone says nothing of the rows.
            let is_listed = !rows.is_empty() || *count == 0;
            let rows_agree = expected.len() == actual.len() && zip(&expected, &actual).all(|(a, b)| same_row(a, b));
            let counts =
                format!("expected {count} rows{}, got {}", if *in_order { " in order" } else { "" }, actual.len());
            if is_listed && !rows_agree {
                Some(format!("{counts} (- expected, + actual)\n{}", difference(&expected, &actual)))
            } else {
                (*count != actual.len()).then_some(counts)
            }
        }
    }
}

fn arranged(rows: &[String], in_order: bool) -> Vec<&str> {
    let mut rows: Vec<_> = rows.iter().map(String::as_str).collect();
    if !in_order {
        rows.sort_by_cached_key(|row| rounded(row));
    }
    rows
}

fn difference(expected: &[&str], actual: &[&str]) -> String {
    let diff = TextDiff::configure().diff_slices(expected, actual);
    let mut lines = diff.grouped_ops(3).into_iter().flatten().flat_map(|op| diff.iter_changes(&op).collect_vec());
    let shown =
        lines.by_ref().take(MOST_LINES_OF_DIFF).map(|line| format!("{} {}", line.tag(), line.value())).join("\n");
    match lines.count() {
        0 => shown,
        more => format!("{shown}\nand {more} more lines"),
    }
}

/// `row` with each fraction in six digits, as C's `%.5e` writes it.
fn rounded(row: &str) -> Cow<'_, str> {
    FRACTION.replace_all(row, |number: &Captures<str>| {
        let text = format!("{:.5e}", number[0].parse::<f64>().unwrap_or_default());
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
    })
}

/// Stands for many rows, in any order.
fn digest(rows: &[String]) -> String {
    hex::encode(&Sha256::digest(rows.iter().map(|row| rounded(row)).sorted().join("\n"))[..8])
}

fn same_row(expected: &str, actual: &str) -> bool {
    let fractions = |row| FRACTION.find_iter::<str>(row).flatten().map(|found| found.as_str());
    expected == actual
        || (FRACTION.replace_all(expected, "#") == FRACTION.replace_all(actual, "#")
            && zip(fractions(expected), fractions(actual)).all(|(a, b)| same_number(a, b)))
}

/// Long fractions may differ by the order in which they were summed. A decimal's scale is part of its answer.
fn same_number(a: &str, b: &str) -> bool {
    let are_long = a.len().max(b.len()) >= 15 && a.contains('E') == b.contains('E');
    let is_padding = a.trim_end_matches('0') == b.trim_end_matches('0');
    let are_close = |(a, b): (f64, f64)| (a - b).abs() <= 1e-11 * a.abs().max(b.abs());
    a == b || (are_long && !is_padding && a.parse().ok().zip(b.parse().ok()).is_some_and(are_close))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_fractions_may_differ() {
        assert!(same_row("a\t0.30000000000000004", "a\t0.3"));
        assert!(!same_row("1.50", "1.5") && !same_row("0.3001", "0.3") && !same_row("v1.2", "v1.20"));
        assert!(!same_row("1.500000000000000", "1.5"));
    }

    #[test]
    fn fractions_are_rounded_for_the_digest() {
        assert_eq!(rounded("1234.5678\t-1.0E-7\t1.2.3"), "1.23457e+03\t-1.00000e-07\t1.2.3");
    }
}
