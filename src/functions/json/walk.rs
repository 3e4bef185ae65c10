//! Steps through one level of a JSON text, and writes values as Hive shows them. Text after the value is ignored.

use std::fmt::Write;
use std::ops::Range;

use jiter::{Jiter, JiterResult, Peek};

use crate::types::parse;
use crate::types::text::{write_double, write_json_string};

/// Calls `visit` with the text of each member for whose key `select` returns something.
#[inline]
pub fn each_member<'a, K>(
    json: &'a str,
    mut select: impl FnMut(&str) -> Option<K>,
    mut visit: impl FnMut(K, &'a str),
) -> JiterResult<()> {
    let mut start = 0;
    // Most members are a plain key with a plain text or a whole number, which need none of the reader's machinery.
    while let Some((key, value)) = plain_member(json.as_bytes(), start) {
        start = value.end;
        if let Some(selected) = select(&json[key]) {
            visit(selected, &json[value]);
        }
        if json.as_bytes().get(start) == Some(&b'}') {
            return Ok(());
        }
    }
    let json = &json[start..];
    let mut reader = Jiter::new(json.as_bytes());
    let mut next = if start == 0 { reader.next_object()? } else { reader.next_key()? }.map(&mut select);
    while let Some(selected) = next {
        let value = skip(reader.peek()?, &mut reader, json)?;
        if let Some(selected) = selected {
            visit(selected, value);
        }
        next = reader.next_key()?.map(&mut select);
    }
    Ok(())
}

/// The key and the value after the `{` or `,` at `start`, if they have no escape, fraction or nesting.
#[inline(always)]
fn plain_member(json: &[u8], start: usize) -> Option<(Range<usize>, Range<usize>)> {
    let after = |at: usize, mark: u8| {
        (json.get(at) == Some(&mark)).then(|| at + 1 + usize::from(json.get(at + 1) == Some(&b' ')))
    };
    let key = after(start, if start == 0 { b'{' } else { b',' })?;
    let key_end = plain_string_end(json, key)?;
    let value = after(key_end, b':')?;
    let end = match json.get(value)? {
        b'1'..=b'9' => {
            let end = value + json[value..].iter().position(|byte| !byte.is_ascii_digit())?;
            matches!(json[end], b',' | b'}').then_some(end)?
        }
        _ => plain_string_end(json, value)?,
    };
    Some((key + 1..key_end - 1, value..end))
}

/// Where the string at `start` ends. It may hold control characters, as in Hive, but no backslash.
#[inline(always)]
fn plain_string_end(json: &[u8], start: usize) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let inside = json.get(start..)?.strip_prefix(b"\"")?;
    // The lowest mark is on the first byte of the word that equals `byte`.
    let marks = |word: u64, byte: u8| {
        let differences = word ^ (ONES * u64::from(byte));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    };
    let word = match inside.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => inside.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    let length = match marks(word, b'"') | marks(word, b'\\') {
        0 => memchr::memchr2(b'"', b'\\', inside)?,
        found => found.trailing_zeros() as usize / 8,
    };
    (inside[length] == b'"').then_some(start + length + 2)
}

/// The text of the value that `reader`, which reads `json`, is at.
fn skip<'a>(kind: Peek, reader: &mut Jiter, json: &'a str) -> JiterResult<&'a str> {
    let start = reader.current_index();
    reader.known_skip(kind).map(|()| &json[start..reader.current_index()])
}

pub fn each_element<'a>(json: &'a str, mut visit: impl FnMut(&'a str)) -> JiterResult<()> {
    let mut reader = Jiter::new(json.as_bytes());
    let mut next = reader.next_array()?;
    while let Some(kind) = next {
        visit(skip(kind, &mut reader, json)?);
        next = reader.array_step()?;
    }
    Ok(())
}

/// What `read` makes of the text, or `None` if it is not JSON even by Hive's looser rules for strings.
#[inline]
pub fn forgiving<T>(json: &str, mut read: impl FnMut(&str) -> JiterResult<T>) -> Option<T> {
    read(json).ok().or_else(|| read(&with_strict_strings(json, &['"'])?).ok())
}

/// The text with its strings as JSON requires them, if they were not. They may be in any of `quotes`, may hold
/// control characters, and may have a backslash before any character.
pub fn with_strict_strings(json: &str, quotes: &[char]) -> Option<String> {
    let (mut strict, mut rest, mut open) = (String::with_capacity(json.len()), json.chars().peekable(), None);
    while let Some(next) = rest.next() {
        let next = match (open, next) {
            (Some(_), '\\') if !rest.peek().is_some_and(|escaped| "\"\\/bfnrtu".contains(*escaped)) => rest.next()?,
            (Some(_), '\\') => {
                strict.extend(['\\', rest.next()?]);
                continue;
            }
            _ if open.map_or(quotes.contains(&next), |quote| quote == next) => {
                open = open.xor(Some(next));
                strict.push('"');
                continue;
            }
            _ => next,
        };
        let _ = if open.is_some() && (next < ' ' || next == '"') {
            write!(strict, "\\u{:04x}", u32::from(next))
        } else {
            strict.write_char(next)
        };
    }
    (strict != json).then_some(strict)
}

/// The text of a value that has been walked over, if it is a string without escapes or a whole number.
#[inline]
pub fn plain_text(value: &str) -> Option<&str> {
    match value.as_bytes() {
        [b'"', ..] => (plain_string_end(value.as_bytes(), 0) == Some(value.len())).then(|| &value[1..value.len() - 1]),
        digits => digits.iter().all(u8::is_ascii_digit).then_some(value),
    }
}

/// Writes a value that has been walked over: a string without its quotes, and anything else compactly. `None` for null.
#[inline]
pub fn write_text(value: &str, out: &mut String) -> JiterResult<Option<()>> {
    match value.as_bytes() {
        [b'n', ..] => return Ok(None),
        _ if let Some(text) = plain_text(value) => out.push_str(text),
        [b'"', ..] => out.push_str(Jiter::new(value.as_bytes()).next_str()?),
        [b'-' | b'0'..=b'9', ..] => write_number(value.as_bytes(), out),
        _ => write_compact(value, out)?,
    }
    Ok(Some(()))
}

/// Writes a value without spaces, with its numbers and escapes as Java writes them.
pub fn write_compact(value: &str, out: &mut String) -> JiterResult<()> {
    // Skipping checks the depth, and so bounds the recursion.
    Jiter::new(value.as_bytes()).next_skip()?;
    let mut reader = Jiter::new(value.as_bytes());
    write_next(reader.peek()?, &mut reader, out)
}

fn write_next(kind: Peek, reader: &mut Jiter, out: &mut String) -> JiterResult<()> {
    match kind {
        Peek::Null => out.push_str(reader.known_null().map(|()| "null")?),
        Peek::True | Peek::False => out.push_str(if reader.known_bool(kind)? { "true" } else { "false" }),
        Peek::String => write_json_string(reader.known_str()?, out),
        Peek::Array => {
            out.push('[');
            let mut next = reader.known_array()?;
            while let Some(kind) = next {
                write_next(kind, reader, out)?;
                next = reader.array_step()?.inspect(|_| out.push(','));
            }
            out.push(']');
        }
        Peek::Object => {
            out.push('{');
            let mut next = reader.known_object()?;
            while let Some(key) = next {
                write_json_string(key, out);
                out.push(':');
                write_next(reader.peek()?, reader, out)?;
                next = reader.next_key()?.inspect(|_| out.push(','));
            }
            out.push('}');
        }
        _ => write_number(reader.known_number_bytes(kind)?, out),
    }
    Ok(())
}

#[inline]
fn write_number(number: &[u8], out: &mut String) {
    if number.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
        write_double(parse::double(number).unwrap_or(f64::NAN), out);
    } else {
        out.extend((if number == b"-0" { b"0" } else { number }).iter().map(|byte| char::from(byte & 0x7F)));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Map, Value};

    use super::*;

    proptest! {
        #[test]
        fn members_are_those_that_a_full_parser_finds(
            json in r#"\{( ?"(a|省|a long key|\\n)" ?: {0,2}(70|07|1\.5|1e2|""|"a long value"|"\\""|\[1\]) ?[,}]){1,4}"#,
        ) {
            let mut members = Map::new();
            let walked = each_member(&json, |key| Some(key.to_owned()), |key, value| {
                members.insert(key, serde_json::from_str(value).unwrap());
            });
            let parsed = serde_json::Deserializer::from_str(&json).into_iter::<Value>().next().unwrap();
            prop_assert_eq!(walked.ok().map(|()| Value::Object(members)), parsed.ok());
        }
    }
}
