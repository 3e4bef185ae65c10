//! Functions that match text against a `LIKE` pattern or one of Java's regular expressions.

mod like;
mod matches;
mod split;
mod split_character;

use self::like::Like;
use self::matches::{checked_group, each_match};
use super::adapters::{Compiled, Pieces, value, write};
use super::{Call, Dialect, Function, Scalar};
use crate::error::Result;
use crate::types::java_regex::{Groups, Regex};
pub(super) use split::split_spaces;

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar("s ILIKE pattern", "As `LIKE`, ignoring case.", |call| like(call, Like::ignoring_case))
            .named("ilike")
            .only_in(Dialect::Spark)
            .example("'Hive' ilike 'h%'", "true"),
        Function::scalar(
            "s LIKE pattern",
            r"Whether the whole text fits: `%` is any text, `_` any character, and `\%` and `\_` are themselves.",
            |call| like(call, Like::new),
        )
        .named("like")
        .example("'hivelite' like 'h_ve%'", "true"),
        Function::scalar("regexp_count(s, pattern)", "The number of matches.", |call| {
            let mut regex = Compiled::new(call, 1, Regex::new)?;
            Ok(value(move |s: &str, pattern: &str| {
                let (regex, mut count) = (regex.get(pattern)?, 0);
                each_match(s, |from| regex.find_at(s, from).inspect(|found| count += i32::from(found.is_some())))
                    .map(|()| count)
            }))
        })
        .only_in(Dialect::Spark)
        .example(r"regexp_count('a1b22', '\\d+')", "2"),
        Function::scalar(
            "regexp_extract(s, pattern[, group])",
            "A group of the first match, by default group 1, or an empty text if nothing matches.",
            |call| {
                let (mut regex, mut groups) = (Compiled::new(call, 1, Regex::new)?, Groups::default());
                value(move |s: &str, pattern: &str, group: i32| {
                    let regex = regex.get(pattern)?;
                    match if group == 0 { regex.find_at(s, 0)? } else { regex.capture_at(s, 0, &mut groups)? } {
                        None => Ok(Some(0..0)),
                        whole if group == 0 => Ok(whole),
                        _ => checked_group(regex, group).map(|group| groups.get(group)),
                    }
                })
                .optional(call, 1)
            },
        )
        .example(r"regexp_extract('id=42&k=7', 'k=(\\d+)', 1)", "7"),
        Function::scalar(
            "regexp_extract_all(s, pattern[, group])",
            "A group of every match, by default group 1.",
            |call| {
                let (mut regex, mut groups) = (Compiled::new(call, 1, Regex::new)?, Groups::default());
                write(move |out: &mut Pieces, s: &str, pattern: &str, group: i32| {
                    let regex = regex.get(pattern)?;
                    each_match(s, |from| {
                        let found = regex.capture_at(s, from, &mut groups)?;
                        if found.is_some() {
                            out.push_range(groups.get(checked_group(regex, group)?).unwrap_or(0..0));
                        }
                        Ok(found)
                    })
                })
                .optional(call, 1)
            },
        )
        .only_in(Dialect::Spark)
        .example(r"regexp_extract_all('a1b22', '(\\d+)')", r#"["1","22"]"#),
        Function::scalar("regexp_instr(s, pattern)", "The position of the first match, or 0.", |call| {
            let mut regex = Compiled::new(call, 1, Regex::new)?;
            Ok(value(move |s: &str, pattern: &str| {
                Ok(regex.get(pattern)?.find_at(s, 0)?.map_or(0, |found| s[..found.start].chars().count() as i32 + 1))
            }))
        })
        .only_in(Dialect::Spark)
        .example(r"regexp_instr('ab12', '\\d')", "3"),
        Function::scalar(
            "regexp_replace(s, pattern, replacement)",
            "The text with every match replaced. In the replacement, `$1` and `${name}` are groups.",
            |call| {
                let (mut regex, mut groups) = (Compiled::new(call, 1, Regex::new)?, Groups::default());
                Ok(write(move |out: &mut String, s: &str, pattern: &str, replacement: &str| {
                    matches::replace(out, s, regex.get(pattern)?, replacement, &mut groups)
                }))
            },
        )
        .example(r"regexp_replace('2024-01', '(\\d+)-(\\d+)', '$2/$1')", "01/2024"),
        Function::scalar(
            "regexp_substr(s, pattern)",
            "The first match, or NULL if it is empty or there is none.",
            |call| {
                let mut regex = Compiled::new(call, 1, Regex::new)?;
                Ok(value(move |s: &str, pattern: &str| {
                    Ok(regex.get(pattern)?.find_at(s, 0)?.filter(|found| !found.is_empty()))
                }))
            },
        )
        .only_in(Dialect::Spark)
        .example(r"regexp_substr('ab12', '\\d+')", "12"),
        Function::scalar("s RLIKE pattern", "Whether the regular expression matches anywhere in the text.", |call| {
            let mut regex = Compiled::new(call, 1, Regex::new)?;
            Ok(value(move |s: &str, pattern: &str| Ok(!pattern.is_empty() && regex.get(pattern)?.is_match(s)?)))
        })
        .named("rlike")
        .alias("regexp")
        .alias("regexp_like")
        .example(r"'order 66' rlike '\\d{2}$'", "true"),
        Function::scalar(
            "split(s, pattern[, limit])",
            "The parts between the matches of a regular expression: at most `limit` parts, if that is positive.",
            split::split,
        )
        .example(r"split('a|b||c', '\\|')", r#"["a","b","","c"]"#),
        Function::scalar(
            "str_to_map(s[, between_entries[, after_key]])",
            "The text split into a map by two regular expressions, by default `,` and `:`.",
            split::str_to_map,
        )
        .example("str_to_map('a=1&b=2', '&', '=')", r#"{"a":"1","b":"2"}"#),
    ]
}

fn like(call: &Call, compile: fn(&str) -> Result<Like>) -> Result<Scalar> {
    let mut like = Compiled::new(call, 1, compile)?;
    Ok(value(move |s: &str, pattern: &str| like.get(pattern)?.matches(s)))
}
