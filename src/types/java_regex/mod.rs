//! Java's regular expressions, on the cheapest engine that can run each one.
//!
//! Plain text is searched for as such. Patterns with look-around, back-references or possessive repetition backtrack,
//! within a bound. All others take time linear in the text.

mod properties;
mod runs;
mod translate;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;

use self::runs::Runs;
use self::translate::{LineEnds, translate};
use crate::error::{Error, Result};

const BACKTRACK_LIMIT: usize = 10_000_000;

/// A clone has its own scratch space, so threads that each use a clone never wait for one another.
#[derive(Clone)]
pub struct Regex {
    pattern: Arc<str>,
    engine: Engine,
    runs: Option<Arc<Runs>>,
    /// Java's `$` also matches before a final line break, which takes look-ahead: only texts that have one pay for it.
    before_line_break: Option<Arc<OnceLock<Result<Engine>>>>,
}

#[derive(Clone)]
enum Engine {
    Literal(Arc<Finder<'static>>),
    Linear(regex::Regex),
    Backtracking(fancy_regex::Regex),
}

/// Where the groups of the last match lie. Reuse one with the same [`Regex`] for many matches.
#[derive(Clone, Default)]
pub struct Groups {
    ranges: Vec<Option<Range<usize>>>,
    locations: Option<regex::CaptureLocations>,
}

impl Groups {
    /// The bytes that group `index` matched, if it took part. Group 0 is the whole match.
    pub fn get(&self, index: usize) -> Option<Range<usize>> {
        self.ranges.get(index)?.clone()
    }
}

impl Regex {
    pub fn new(pattern: &str) -> Result<Self> {
        let translated = translate(pattern, LineEnds::Absent).map_err(|reason| invalid(pattern, reason))?;
        let engine = Engine::new(pattern, &translated)?;
        let runs = matches!(engine, Engine::Linear(_)).then(|| Runs::new(&translated.text)).flatten().map(Arc::new);
        let before_line_break = translated.sees_line_ends.then(Arc::default);
        Ok(Self { pattern: pattern.into(), engine, runs, before_line_break })
    }

    /// A pattern that must match the whole text, as in Java's `Matcher.matches`.
    pub fn whole(pattern: &str) -> Result<Self> {
        translate(pattern, LineEnds::Absent).map_err(|reason| invalid(pattern, reason))?;
        Self::new(&format!(r"\A(?:{pattern})\z"))
    }

    /// The text that the pattern stands for, if it has nothing special in it.
    pub fn as_literal(&self) -> Option<&[u8]> {
        if let Engine::Literal(finder) = &self.engine { Some(finder.needle()) } else { None }
    }

    /// The number of groups, not counting the whole match.
    pub fn group_count(&self) -> usize {
        match &self.engine {
            Engine::Literal(_) => 0,
            Engine::Linear(regex) => regex.captures_len() - 1,
            Engine::Backtracking(regex) => regex.captures_len() - 1,
        }
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        match &self.engine {
            Engine::Literal(_) => None,
            Engine::Linear(regex) => regex.capture_names().position(|known| known == Some(name)),
            Engine::Backtracking(regex) => regex.capture_names().position(|known| known == Some(name)),
        }
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.engine_for(text)? {
            Engine::Linear(regex) => Ok(regex.is_match(text)),
            _ => Ok(self.search(text, 0)?.is_some()),
        }
    }

    /// The first match that starts at or after byte `start`.
    #[inline(always)]
    pub fn find_at(&self, text: &str, start: usize) -> Result<Option<Range<usize>>> {
        match self.runs_for(text) {
            Some(runs) => Ok(runs.find_at(text, start, |_, _| ())),
            None => self.search(text, start),
        }
    }

    fn search(&self, text: &str, start: usize) -> Result<Option<Range<usize>>> {
        Ok(match self.engine_for(text)? {
            Engine::Literal(finder) => {
                finder.find(&text.as_bytes()[start..]).map(|at| start + at..start + at + finder.needle().len())
            }
            Engine::Linear(regex) => regex.find_at(text, start).map(|found| found.range()),
            Engine::Backtracking(regex) => {
                regex.find_from_pos(text, start).map_err(|_| self.too_costly())?.map(|found| found.range())
            }
        })
    }

    /// As [`Regex::find_at`], and notes the groups of the match.
    pub fn capture_at(&self, text: &str, start: usize, groups: &mut Groups) -> Result<Option<Range<usize>>> {
        let Groups { ranges, locations } = groups;
        ranges.clear();
        match (self.engine_for(text)?, self.runs_for(text)) {
            (Engine::Literal(_), _) => ranges.push(self.search(text, start)?),
            (Engine::Linear(regex), Some(runs)) => {
                ranges.resize(regex.captures_len(), None);
                ranges[0] = runs.find_at(text, start, |group, range| ranges[group] = Some(range));
            }
            (Engine::Linear(regex), None) => {
                locations.take_if(|locations| locations.len() != regex.captures_len());
                let locations = locations.get_or_insert_with(|| regex.capture_locations());
                if regex.captures_read_at(locations, text, start).is_some() {
                    ranges.extend((0..locations.len()).map(|group| locations.get(group).map(|(from, to)| from..to)));
                }
            }
            (Engine::Backtracking(regex), _) => {
                if let Some(found) = regex.captures_from_pos(text, start).map_err(|_| self.too_costly())? {
                    ranges.extend(found.iter().map(|group| group.map(|group| group.range())));
                }
            }
        }
        Ok(groups.get(0))
    }

    /// Where to look for the match after `found`, if any text is left: an empty match moves on by one character.
    #[inline]
    pub fn resume(text: &str, found: &Range<usize>) -> Option<usize> {
        if found.is_empty() {
            text[found.end..].chars().next().map(|next| found.end + next.len_utf8())
        } else {
            Some(found.end)
        }
    }

    #[inline]
    fn runs_for(&self, text: &str) -> Option<&Runs> {
        self.runs.as_deref().filter(|runs| runs.suits(text) && !self.sees_final_break(text))
    }

    #[inline]
    fn engine_for(&self, text: &str) -> Result<&Engine> {
        match &self.before_line_break {
            Some(engine) if self.sees_final_break(text) => {
                let compile = || {
                    let translated = translate(&self.pattern, LineEnds::Present);
                    Engine::new(&self.pattern, &translated.map_err(|reason| invalid(&self.pattern, reason))?)
                };
                engine.get_or_init(compile).as_ref().map_err(Error::clone)
            }
            _ => Ok(&self.engine),
        }
    }

    #[inline]
    fn sees_final_break(&self, text: &str) -> bool {
        self.before_line_break.is_some() && text.ends_with(translate::LINE_BREAKS)
    }

    fn too_costly(&self) -> Error {
        Error::limit(format!("the pattern `{}` takes too many steps to match", self.pattern))
            .with_help("without look-around, back-references and possessive repetition, a pattern has no such limit")
    }
}

impl Engine {
    fn new(pattern: &str, translated: &translate::Translated) -> Result<Self> {
        let last_line = |error: &dyn std::error::Error| {
            invalid(pattern, error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
        };
        if let Some(literal) = &translated.literal {
            Ok(Engine::Literal(Arc::new(Finder::new(literal).into_owned())))
        } else if translated.backtracks {
            let regex = fancy_regex::RegexBuilder::new(&translated.text).backtrack_limit(BACKTRACK_LIMIT).build();
            regex.map(Engine::Backtracking).map_err(|error| last_line(&error))
        } else {
            regex::Regex::new(&translated.text).map(Engine::Linear).map_err(|error| last_line(&error))
        }
    }
}

fn invalid(pattern: &str, reason: &str) -> Error {
    Error::semantic(format!("`{pattern}` is not a regular expression: {reason}"))
        .with_help(r"to mean one of . | * + ? ( ) [ { ^ $ itself, put two backslashes before it, as in '\\|'")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
        Regex::new(pattern).unwrap().find_at(text, 0).unwrap().map(|found| &text[found])
    }

    #[test]
    fn patterns_mean_what_they_do_in_java() {
        for (pattern, text, expected) in [
            (r"\w+", "江苏 naïve", Some("na")),
            (r"(?U)\w+", "江苏 a", Some("江苏")),
            (r"[\w-.]+", " a-b.c ", Some("a-b.c")),
            (r"[a-z&&[^aeiou]]+", "about", Some("b")),
            (r"[]~~]+", "a]~", Some("]~")),
            (r"\p{Punct}\P{Alpha}", "a，$1", Some("$1")),
            (r"[\u4e00-\u9fa5]+|\p{InHiragana}", "a上海b", Some("上海")),
            (r"[\ud83c\udc00-\ud83d\udfff]", "ok😀", Some("😀")),
            (r"\Qa.b\E+}", "a.bb}", Some("a.bb}")),
            (r"b$", "ab\r\n", Some("b")),
            (r"a.", "a\r", None),
            (r"(?i)Éa", "éa ÉA", Some("ÉA")),
            (r"(?x) a b # comment", "ab", Some("ab")),
            (r"a*+a", "aaa", None),
            (r"(?<x>.)\k<x>\1(?!c)", "aaac bbb", Some("bbb")),
            (r"\<\0101\x42\cA", "<AB\u{1}", Some("<AB\u{1}")),
        ] {
            assert_eq!(first(pattern, text), expected, "{pattern}");
        }
    }

    #[test]
    fn what_java_refuses_is_refused() {
        for pattern in ["*", "a{", "(a", "a)", "[a", "[z-a]", r"\", r"\y", r"\p{Nothing}", "a**"] {
            assert!(Regex::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn escaped_punctuation_is_a_literal() {
        assert_eq!(Regex::new(r"\|-").unwrap().as_literal(), Some(&b"|-"[..]));
    }
}
