//! Steps through one level of a JSON text, and writes values as Hive shows them. Text after the value is ignored.

use std::fmt::Write;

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
    let mut reader = Jiter::new(json.as_bytes());
    let mut next = reader.next_object()?.map(&mut select);
    while let Some(selected) = next {
        let kind = reader.peek()?;
        let start = reader.current_index();
        reader.known_skip(kind)?;
        if let Some(selected) = selected {
            visit(selected, &json[start..reader.current_index()]);
        }
        next = reader.next_key()?.map(&mut select);
    }
    Ok(())
}

pub fn each_element<'a>(json: &'a str, mut visit: impl FnMut(&'a str)) -> JiterResult<()> {
    let mut reader = Jiter::new(json.as_bytes());
    let mut next = reader.next_array()?;
    while let Some(kind) = next {
        let start = reader.current_index();
        reader.known_skip(kind)?;
        visit(&json[start..reader.current_index()]);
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

/// Writes a value that has been walked over: a string without its quotes, and anything else compactly. `None` for null.
#[inline]
pub fn write_text(value: &str, out: &mut String) -> JiterResult<Option<()>> {
    match value.as_bytes() {
        [b'n', ..] => return Ok(None),
        [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => out.push_str(&value[1..value.len() - 1]),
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
