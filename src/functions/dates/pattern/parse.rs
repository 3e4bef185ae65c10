//! Reads a time in a pattern.

use super::{Item, MONTHS, Pattern, WEEKDAYS, week_start};
use crate::functions::dates::arguments::checked_date;
use crate::types::Zone;
use crate::types::calendar::{NANOS_PER_SECOND, SECONDS_PER_DAY, checked_timestamp, days_from_civil, days_in_month};

#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    /// Hive's: text may follow the pattern, a field that is too large runs on, and `S` counts milliseconds.
    /// A year of two digits lies from 80 years before this one to 20 after.
    Lenient { this_year: i32 },
    /// Spark's: the whole text is a real time, `S` is a fraction of a second, and a year of two digits is 20xx.
    Strict,
}

/// The days since 1970. A month or a day that is out of range runs on into the next year or month.
pub fn civil_days(year: i32, month: i32, day: i32) -> Option<i32> {
    let months = i64::from(year) * 12 + i64::from(month) - 1;
    let year = Some(months.div_euclid(12)).filter(|year| year.abs() < 1_000_000)?;
    let first = days_from_civil(year as i32, months.rem_euclid(12) as u32 + 1, 1);
    checked_date(i64::from(first) + i64::from(day) - 1).map(|date| date.0)
}

#[derive(Default)]
struct Fields {
    year: Option<i32>,
    week_year: Option<i32>,
    month: Option<i32>,
    week: Option<i32>,
    day: Option<i32>,
    day_of_year: Option<i32>,
    /// From 0 for Sunday.
    weekday: i32,
    hour_of_day: Option<i32>,
    hour_of_half_day: i32,
    afternoon: bool,
    minute: i32,
    second: i32,
    nanos: i64,
    zone: Option<Zone>,
}

impl Pattern {
    /// The nanoseconds since 1970 in UTC. A text that names no zone is on the clock of `zone`.
    pub fn parse(&self, text: &str, rules: Rules, zone: Zone) -> Option<i128> {
        let (mut fields, mut rest) = (Fields::default(), text);
        for (index, item) in self.items.iter().enumerate() {
            match *item {
                Item::Literal(c) => rest = rest.strip_prefix(c)?,
                Item::Field(letter, count) if is_number(letter, count) => {
                    let next = self.items.get(index + 1);
                    let abuts = matches!(next, Some(&Item::Field(letter, count)) if is_number(letter, count));
                    fields.set(letter, count, take_digits(&mut rest, abuts.then_some(count), rules)?, rules)?;
                }
                Item::Field(letter, _) => fields.read_name(letter, &mut rest)?,
            }
        }
        if rules == Rules::Strict && !(rest.is_empty() && fields.is_real()) {
            return None;
        }
        let hour =
            fields.hour_of_day.unwrap_or(fields.hour_of_half_day.saturating_add(12 * i32::from(fields.afternoon)));
        let time = i64::from(hour) * 3600 + i64::from(fields.minute) * 60 + i64::from(fields.second);
        let utc = fields.zone.unwrap_or(zone).to_utc(i64::from(fields.days()?) * SECONDS_PER_DAY + time);
        checked_timestamp(i128::from(utc) * NANOS_PER_SECOND + i128::from(fields.nanos))
    }
}

fn is_number(letter: u8, count: usize) -> bool {
    if matches!(letter, b'M' | b'L') { count < 3 } else { !b"EGXZaxz".contains(&letter) }
}

/// A number right before another has only `width` characters.
fn take_digits<'a>(rest: &mut &'a str, width: Option<usize>, rules: Rules) -> Option<&'a str> {
    let lenient = rules != Rules::Strict;
    let text = if lenient { rest.trim_start_matches([' ', '\t']) } else { *rest };
    let allowed = text.as_bytes().get(..width.unwrap_or(text.len()))?;
    let sign = usize::from(lenient && allowed.starts_with(b"-"));
    let digits;
    (digits, *rest) = text.split_at(sign + allowed[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count());
    Some(digits)
}

/// The position of the name that the text starts with, in full or by its first three letters.
fn take_name(rest: &mut &str, names: &[&str]) -> Option<i32> {
    let full = names.iter().copied().zip(0..);
    let mut forms = full.clone().chain(full.filter_map(|(name, position)| Some((name.get(..3)?, position))));
    let (name, position) =
        forms.find(|(name, _)| rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))?;
    *rest = &rest[name.len()..];
    Some(position)
}

fn take_zone(rest: &mut &str) -> Option<Zone> {
    /// The abbreviations that mean one offset all year, whatever region has the same short name.
    const HOURS: &[(&str, i32)] =
        &[("CDT", -5), ("CEST", 2), ("CST", -6), ("EDT", -4), ("MDT", -6), ("PDT", -7), ("PST", -8)];
    let letters = rest.bytes().take_while(|byte| byte.is_ascii_alphabetic() || b"/_".contains(byte)).count();
    let offset = rest[letters..].strip_prefix(['+', '-']);
    let offset =
        offset.map_or(0, |digits| 1 + digits.bytes().take(5).take_while(|byte| matches!(byte, b'0'..=b':')).count());
    let name;
    (name, *rest) = rest.split_at(letters + offset);
    HOURS
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, hours)| Zone::Fixed(hours * 3600))
        .or_else(|| Zone::parse(name))
}

impl Fields {
    fn set(&mut self, letter: u8, count: usize, digits: &str, rules: Rules) -> Option<()> {
        let value: i32 = digits.parse().ok()?;
        let year = || match rules {
            _ if count > 2 || digits.len() != 2 || value < 0 => value,
            Rules::Lenient { this_year } => this_year - 80 + (value - (this_year - 80)).rem_euclid(100),
            Rules::Strict => 2000 + value,
        };
        match letter {
            b'y' => self.year = Some(year()),
            b'Y' => self.week_year = Some(year()),
            b'M' | b'L' => self.month = Some(value),
            b'w' => self.week = Some(value),
            b'd' => self.day = Some(value),
            b'D' => self.day_of_year = Some(value),
            b'u' => self.weekday = value.rem_euclid(7),
            b'H' => self.hour_of_day = Some(value),
            b'k' => self.hour_of_day = Some(if value == 24 { 0 } else { value }),
            b'h' => self.hour_of_half_day = if value == 12 { 0 } else { value },
            b'K' => self.hour_of_half_day = value,
            b'm' => self.minute = value,
            b's' => self.second = value,
            b'S' if rules == Rules::Strict => {
                self.nanos = i64::from(value) * 10_i64.pow(9_usize.checked_sub(digits.len())? as u32)
            }
            b'S' => self.nanos = i64::from(value) * 1_000_000,
            _ => {}
        }
        Some(())
    }

    fn read_name(&mut self, letter: u8, rest: &mut &str) -> Option<()> {
        *rest = rest.trim_start_matches([' ', '\t']);
        match letter {
            b'M' | b'L' => self.month = Some(take_name(rest, &MONTHS)? + 1),
            b'E' => self.weekday = (take_name(rest, &WEEKDAYS)? + 1) % 7,
            b'a' => self.afternoon = take_name(rest, &["AM", "PM"])? == 1,
            b'G' => take_name(rest, &["AD"]).map(drop)?,
            _ => self.zone = Some(take_zone(rest)?),
        }
        Some(())
    }

    fn is_real(&self) -> bool {
        let (year, month) = (self.year.unwrap_or(1970), self.month.unwrap_or(1) as u32);
        (1..=12).contains(&month)
            && self.day.is_none_or(|day| (1..=days_in_month(year, month)).contains(&(day as u32)))
            && self.day_of_year.is_none_or(|day| (1..=337 + days_in_month(year, 2)).contains(&(day as u32)))
            && self.hour_of_day.is_none_or(|hour| hour < 24)
            && self.hour_of_half_day < 12
            && self.minute < 60
            && self.second < 60
    }

    /// As in Java, a week's year (`Y`) makes the month and the day count for nothing.
    fn days(&self) -> Option<i32> {
        let year = self.week_year.or(self.year).unwrap_or(1970);
        match (self.day, self.day_of_year) {
            _ if self.week_year.is_some() || (self.week.is_some() && self.day.is_none()) => {
                let weeks = i64::from(self.week.unwrap_or(1)) - 1;
                let first = week_start(civil_days(year, 1, 1)?) + self.weekday;
                checked_date(i64::from(first) + 7 * weeks).map(|date| date.0)
            }
            (None, Some(day_of_year)) => civil_days(year, 1, day_of_year),
            (day, _) => civil_days(year, self.month.unwrap_or(1), day.unwrap_or(1)),
        }
    }
}
