//! Functions that write a changed copy of a text.

use super::chars;
use crate::columns::bytes;
use crate::error::Result;
use crate::functions::adapters::check_bytes;

pub fn lower(out: &mut String, text: &str) {
    if has_only_ascii_case(text) {
        out.push_str(text);
        out.make_ascii_lowercase();
    } else {
        out.push_str(&text.to_lowercase());
    }
}

pub fn upper(out: &mut String, text: &str) {
    if has_only_ascii_case(text) {
        out.push_str(text);
        out.make_ascii_uppercase();
    } else {
        out.extend(text.chars().flat_map(char::to_uppercase));
    }
}

/// True of ASCII mixed with Chinese and Japanese text and their punctuation, none of which has a case.
fn has_only_ascii_case(text: &str) -> bool {
    text.is_ascii()
        || text.chars().all(|c| matches!(u32::from(c), ..0x80 | 0x2000..0x2070 | 0x3000..0xA000 | 0xFF00..=0xFF20))
}

pub fn initcap(out: &mut String, text: &str) {
    for word in text.to_lowercase().split_inclusive(char::is_whitespace) {
        let mut rest = word.chars();
        // A letter whose capital is two letters, such as ß, stays as it is.
        out.extend(rest.next().map(|first| itertools::Itertools::exactly_one(first.to_uppercase()).unwrap_or(first)));
        out.push_str(rest.as_str());
    }
}

/// Pads between the two parts of the text, one of which is empty. An empty `pad` gives NULL.
pub fn pad(out: &mut String, [before, after]: [&str; 2], length: i32, pad: &str) -> Result<Option<()>> {
    let text = if before.is_empty() { after } else { before };
    let (length, pad_length) = (length.max(0) as usize, chars::length(pad) as usize);
    if pad_length == 0 {
        return Ok(None);
    }
    match length.checked_sub(chars::length(text) as usize) {
        None => out.push_str(&text[..chars::offset(text, length)]),
        Some(missing) => {
            out.push_str(before);
            repeat(out, pad, (missing / pad_length) as i32)?;
            out.extend([&pad[..chars::offset(pad, missing % pad_length)], after]);
        }
    }
    Ok(Some(()))
}

pub fn repeat(out: &mut String, text: &str, times: i32) -> Result<()> {
    let (start, bytes) = (out.len(), text.len() * times.max(0) as usize);
    check_bytes(start + bytes)?;
    out.push_str(if bytes > 0 { text } else { "" });
    while out.len() - start < bytes {
        let written = out.len() - start;
        out.extend_from_within(start..start + written.min(bytes - written));
    }
    Ok(())
}

pub fn replace(out: &mut String, text: &str, old: &str, new: &str) -> Result<()> {
    let mut copied = 0;
    let mut replace_at = |at: usize| {
        out.push_str(&text[copied..at]);
        out.push_str(new);
        copied = at + old.len();
        check_bytes(out.len())
    };
    if old.is_empty() {
        text.match_indices(old).try_for_each(|(at, _)| replace_at(at))?;
    }
    let mut from = if old.is_empty() { usize::MAX } else { 0 };
    while let Some(found) = text.as_bytes().get(from..).and_then(|rest| bytes::find(rest, old.as_bytes())) {
        replace_at(from + found)?;
        from += found + old.len();
    }
    out.push_str(&text[copied..]);
    Ok(())
}

pub fn overlay(out: &mut String, text: &str, replacement: &str, start: i32, length: i32) {
    let length = if length < 0 { chars::length(replacement) } else { length };
    let (before, after) = (chars::substring(text, 1, start.saturating_sub(1)), start.saturating_add(length));
    out.extend([&text[before], replacement, &text[chars::substring(text, after, i32::MAX)]]);
}

pub fn translate(out: &mut String, text: &str, from: &str, to: &str) {
    out.extend(
        text.chars().filter_map(|c| from.chars().position(|old| old == c).map_or(Some(c), |at| to.chars().nth(at))),
    );
}
