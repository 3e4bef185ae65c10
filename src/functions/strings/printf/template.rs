//! Reads a format into text and specifiers: `%[argument$][flags][width][.precision]conversion`.

use crate::error::{Error, Result};
use crate::functions::adapters::check_bytes;
use crate::functions::dates::Pattern;

/// The letters that follow `%t`, as date patterns.
const DATE_CONVERSIONS: &[(char, &str)] = &[
    ('A', "EEEE"),
    ('B', "MMMM"),
    ('D', "MM/dd/yy"),
    ('F', "yyyy-MM-dd"),
    ('H', "HH"),
    ('I', "hh"),
    ('L', "SSS"),
    ('M', "mm"),
    ('R', "HH:mm"),
    ('S', "ss"),
    ('T', "HH:mm:ss"),
    ('Y', "yyyy"),
    ('a', "EEE"),
    ('b', "MMM"),
    ('d', "dd"),
    ('e', "d"),
    ('j', "DDD"),
    ('k', "H"),
    ('l', "h"),
    ('m', "MM"),
    ('y', "yy"),
    ('z', "Z"),
];

#[derive(Clone)]
pub enum Piece {
    Text(String),
    Value(Specifier),
}

#[derive(Clone)]
pub struct Specifier {
    pub source: String,
    pub argument: usize,
    flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    /// In lower case.
    pub conversion: char,
    pub upper_case: bool,
    pub date_pattern: Option<Pattern>,
}

impl Specifier {
    pub fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }
}

pub fn parse(format: &str) -> Result<Vec<Piece>> {
    let (mut pieces, mut rest) = (Vec::new(), format);
    let (mut next_argument, mut last_argument) = (0.., 0);
    while let Some(start) = rest.find('%') {
        pieces.push(Piece::Text(rest[..start].into()));
        let from_percent = &rest[start..];
        rest = &from_percent[1..];
        let invalid = || Error::semantic(format!("printf does not know the specifier at `{from_percent}`"));
        let numbered = rest.split_once('$').and_then(|(digits, after)| Some((digits.parse::<usize>().ok()?, after)));
        rest = numbered.map_or(rest, |(_, after)| after);
        let flags = take_while(&mut rest, |c| "-#+ 0,(<".contains(c));
        let width = number(&mut rest).unwrap_or(0);
        let precision = if take_while(&mut rest, |c| c == '.').is_empty() {
            None
        } else {
            Some(number(&mut rest).ok_or_else(invalid)?)
        };
        check_bytes(width.max(precision.unwrap_or(0)))?;

        let mut letters = rest.chars();
        let letter = letters.next().filter(|letter| "%aAbBcCdeEfgGhHnosStTxX".contains(*letter)).ok_or_else(invalid)?;
        let conversion = letter.to_ascii_lowercase();
        let mut date_pattern = None;
        if conversion == 't' {
            let field = letters.next();
            let (_, pattern) = DATE_CONVERSIONS.iter().find(|(known, _)| Some(*known) == field).ok_or_else(invalid)?;
            date_pattern = Some(Pattern::new(pattern)?);
        }
        rest = letters.as_str();
        if let '%' | 'n' = conversion {
            pieces.push(Piece::Text(if conversion == 'n' { "\n" } else { "%" }.into()));
            continue;
        }
        if !flags.contains('<') {
            last_argument =
                numbered.map_or_else(|| next_argument.next(), |(n, _)| n.checked_sub(1)).ok_or_else(invalid)?;
        }
        pieces.push(Piece::Value(Specifier {
            source: from_percent[..from_percent.len() - rest.len()].into(),
            argument: last_argument,
            flags: flags.into(),
            width,
            precision,
            conversion,
            upper_case: letter != conversion,
            date_pattern,
        }));
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

fn take_while<'a>(rest: &mut &'a str, test: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !test(c)).unwrap_or(rest.len()));
    taken
}

fn number(rest: &mut &str) -> Option<usize> {
    Some(take_while(rest, |c| c.is_ascii_digit()))
        .filter(|digits| !digits.is_empty())
        .map(|digits| digits.parse().unwrap_or(usize::MAX))
}
