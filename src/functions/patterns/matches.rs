//! Walks over the matches of a regular expression, and replaces them.

use std::ops::Range;

use crate::error::{Error, Result};
use crate::functions::adapters::check_bytes;
use crate::types::java_regex::{Groups, Regex};

/// Calls `find` with each place to search from, until it finds nothing.
#[inline]
pub fn each_match(text: &str, mut find: impl FnMut(usize) -> Result<Option<Range<usize>>>) -> Result<()> {
    let mut next = Some(0);
    while let Some(from) = next {
        next = find(from)?.and_then(|found| Regex::resume(text, &found));
    }
    Ok(())
}

pub fn checked_group(regex: &Regex, group: i32) -> Result<usize> {
    usize::try_from(group).ok().filter(|group| *group <= regex.group_count()).ok_or_else(|| {
        Error::execution(format!("the pattern has no group {group}"))
            .with_help("groups are numbered by their opening parentheses from 1, and group 0 is the whole match")
    })
}

#[inline]
pub fn replace(out: &mut String, text: &str, regex: &Regex, replacement: &str, groups: &mut Groups) -> Result<()> {
    let is_plain = !replacement.bytes().any(|byte| matches!(byte, b'$' | b'\\'));
    let mut copied = 0;
    each_match(text, |from| {
        let found = if is_plain { regex.find_at(text, from)? } else { regex.capture_at(text, from, groups)? };
        if let Some(found) = &found {
            if found.start > copied {
                out.push_str(&text[copied..found.start]);
            }
            copied = found.end;
            if !is_plain {
                expand(out, text, regex, replacement, groups)?;
            } else if !replacement.is_empty() {
                out.push_str(replacement);
            }
            check_bytes(out.len())?;
        }
        Ok(found)
    })?;
    out.push_str(&text[copied..]);
    Ok(())
}

fn expand(out: &mut String, text: &str, regex: &Regex, replacement: &str, groups: &Groups) -> Result<()> {
    let invalid = |reason| Error::execution(format!("in the replacement `{replacement}`, {reason}"));
    let mut rest = replacement.chars();
    while let Some(next) = rest.next() {
        match next {
            '\\' => out.push(rest.next().ok_or_else(|| invalid("a backslash escapes nothing"))?),
            '$' => {
                let unknown = || invalid("a `$` names no group of the pattern").with_help(r"a dollar sign is '\\$'");
                let (group, after) = group_reference(rest.as_str(), regex).ok_or_else(unknown)?;
                out.extend(groups.get(group).map(|range| &text[range]));
                check_bytes(out.len())?;
                rest = after.chars();
            }
            _ => out.push(next),
        }
    }
    Ok(())
}

/// The group that the text after a `$` names, and what follows. It takes as many digits as still name a group.
fn group_reference<'a>(text: &'a str, regex: &Regex) -> Option<(usize, &'a str)> {
    if let Some(named) = text.strip_prefix('{') {
        return named.split_once('}').and_then(|(name, after)| Some((regex.group_named(name)?, after)));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let numbered = |length| Some((text[..length].parse().ok().filter(|n| *n <= regex.group_count())?, &text[length..]));
    (1..=digits).map_while(numbered).last()
}
