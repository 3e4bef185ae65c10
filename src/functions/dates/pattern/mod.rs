//! The patterns of Java's `SimpleDateFormat`, with English names and American weeks: they start on Sunday, and the
//! first one holds January 1.

mod format;
mod layout;
mod parse;

pub use parse::{Rules, civil_days};

use self::layout::Layout;
use super::unit::weekday;
use crate::error::{Error, Result};

const LETTERS: &str = "DEFGHKLMQSWXYZadhkmqsuwxyz";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone)]
pub struct Pattern {
    items: Vec<Item>,
    layout: Option<Layout>,
}

#[derive(Clone)]
enum Item {
    Literal(char),
    /// A letter, and how many times it is written.
    Field(u8, usize),
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        let (mut items, mut rest, mut quoted) = (Vec::new(), text.chars().peekable(), false);
        while let Some(next) = rest.next() {
            match next {
                '\'' if rest.next_if_eq(&'\'').is_none() => quoted = !quoted,
                _ if quoted || !next.is_ascii_alphabetic() => items.push(Item::Literal(next)),
                _ if LETTERS.contains(next) => {
                    items.push(Item::Field(next as u8, 1 + std::iter::from_fn(|| rest.next_if_eq(&next)).count()));
                }
                _ => {
                    return Err(Error::semantic(format!(
                        "the letter {next} means nothing in the date pattern `{text}`"
                    ))
                    .with_help("a letter that stands for itself goes in single quotes: \"yyyy-MM-dd'T'HH:mm:ss\""));
                }
            }
        }
        if quoted {
            Err(Error::semantic(format!("a quote is not closed in the date pattern `{text}`")))
        } else {
            Ok(Self { layout: Layout::new(&items), items })
        }
    }
}

/// The Sunday that starts the week of `days`.
fn week_start(days: i32) -> i32 {
    days - weekday(days + 1)
}
