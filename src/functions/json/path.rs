//! The paths of `get_json_object`, by Hive's rules.

use std::ops::Range;

use jiter::JiterResult;

use super::walk::{each_element, each_member, forgiving, plain_text, write_compact, write_text};
use crate::functions::adapters::range_of;

#[derive(Clone)]
pub struct Path {
    steps: Vec<Step>,
    /// The elements of [`Found::Gathered`], kept here for their allocation.
    gathered: Vec<Range<usize>>,
}

#[derive(Clone)]
enum Step {
    Key(String),
    /// The subscripts after one key. `None` is `[*]`.
    Subscripts(Vec<Option<usize>>),
}

enum Found<'a> {
    Nothing,
    Value(&'a str),
    /// An array that is not in the text.
    Gathered,
}

impl Path {
    /// `None` for a path that finds nothing in any text. A key ends at the first character that Hive allows in none.
    pub fn new(text: &str) -> Option<Self> {
        let rest = text.strip_prefix('$')?;
        let rest = rest.strip_prefix('.').filter(|rest| rest.starts_with('[')).unwrap_or(rest);
        let mut steps = Vec::new();
        for (index, segment) in rest.split('.').enumerate() {
            let in_key = |c: char| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || "_-:".contains(c);
            let key = &segment[..segment.find(|c| !in_key(c)).unwrap_or(segment.len())];
            let subscript = |after: &str| match after.split_once(']')?.0 {
                "*" => Some(None),
                digits => digits.parse().ok().map(Some),
            };
            let subscripts: Vec<_> = segment.split('[').skip(1).filter_map(subscript).collect();
            match index {
                0 if segment.is_empty() || (segment.starts_with('[') && !subscripts.is_empty()) => {}
                1.. if !key.is_empty() => steps.push(Step::Key(key.into())),
                _ => return None,
            }
            steps.extend((!subscripts.is_empty()).then_some(Step::Subscripts(subscripts)));
        }
        Some(Self { steps, gathered: Vec::new() })
    }

    /// Where the value is, if the path has only keys and the value is written just as it shows. Most are.
    #[inline]
    pub fn plain_value(&self, json: &str) -> Option<Range<usize>> {
        let mut value = json;
        for step in &self.steps {
            let (Step::Key(key), true) = (step, value.starts_with('{')) else { return None };
            value = member(value, key).ok()??;
        }
        plain_text(value).filter(|_| !self.steps.is_empty()).map(|text| range_of(json, text))
    }

    #[inline(never)]
    pub fn write(&mut self, json: &str, out: &mut String) -> Option<()> {
        forgiving(json, |json| {
            out.clear();
            self.write_strictly(json.trim_ascii_start(), out)
        })?
    }

    #[inline]
    fn write_strictly(&mut self, json: &str, out: &mut String) -> JiterResult<Option<()>> {
        let starts_with_key = matches!(self.steps.first(), Some(Step::Key(_)));
        if !(json.starts_with('{') || (json.starts_with('[') && !starts_with_key)) {
            return Ok(None);
        }
        let mut found = Found::Value(json);
        for step in &self.steps {
            found = match (step, found) {
                (_, Found::Nothing) => return Ok(None),
                (Step::Key(key), Found::Value(object)) if object.starts_with('{') => {
                    member(object, key)?.map_or(Found::Nothing, Found::Value)
                }
                (step, found) => gather(json, step, &found, &mut self.gathered)?,
            };
        }
        match found {
            Found::Nothing => Ok(None),
            Found::Value(value) => write_text(value, out),
            Found::Gathered => {
                for (index, element) in self.gathered.iter().enumerate() {
                    out.push(if index == 0 { '[' } else { ',' });
                    write_compact(&json[element.clone()], out)?;
                }
                out.push(']');
                Ok(Some(()))
            }
        }
    }
}

/// The last of equal keys gives the value.
#[inline]
fn member<'a>(object: &'a str, key: &str) -> JiterResult<Option<&'a str>> {
    let mut found = None;
    each_member(
        object,
        |name| (name.len() == key.len() && name.bytes().eq(key.bytes())).then_some(()),
        |(), value| found = Some(value),
    )?;
    Ok(found)
}

/// Takes a step from an array. A key gathers its values from all the objects in it, and unrolls those that are arrays.
fn gather<'a>(json: &'a str, step: &Step, from: &Found<'a>, list: &mut Vec<Range<usize>>) -> JiterResult<Found<'a>> {
    let unroll = |value: &str, list: &mut Vec<_>| each_element(value, |element| list.push(range_of(json, element)));
    match from {
        Found::Gathered => {}
        Found::Value(array) if array.starts_with('[') => {
            list.clear();
            unroll(array, list)?;
        }
        _ => return Ok(Found::Nothing),
    }
    match step {
        Step::Key(key) => replace_each(list, |object, list| {
            match if json[object.clone()].starts_with('{') { member(&json[object], key)? } else { None } {
                Some(array) if array.starts_with('[') => unroll(array, list)?,
                value => list.extend(value.filter(|value| *value != "null").map(|value| range_of(json, value))),
            }
            Ok(())
        })?,
        Step::Subscripts(subscripts) => {
            keep_subscript(list, 0, subscripts[0]);
            for subscript in &subscripts[1..] {
                replace_each(list, |array, list| {
                    let start = list.len();
                    if json[array.clone()].starts_with('[') {
                        unroll(&json[array], list)?;
                    }
                    keep_subscript(list, start, *subscript);
                    Ok(())
                })?;
            }
        }
    }
    Ok(match (step, &list[..]) {
        (_, []) => Found::Nothing,
        (Step::Subscripts(_), [only]) => Found::Value(&json[only.clone()]),
        _ => Found::Gathered,
    })
}

/// Replaces each of the list's values by whatever `push` adds for it.
fn replace_each(
    list: &mut Vec<Range<usize>>,
    mut push: impl FnMut(Range<usize>, &mut Vec<Range<usize>>) -> JiterResult<()>,
) -> JiterResult<()> {
    let count = list.len();
    (0..count).try_for_each(|at| push(list[at].clone(), list))?;
    list.drain(..count);
    Ok(())
}

/// Of the values from `start` on, keeps the one at `subscript`, or all for `[*]`.
fn keep_subscript(list: &mut Vec<Range<usize>>, start: usize, subscript: Option<usize>) {
    if let Some(subscript) = subscript {
        let kept = list.drain(start..).nth(subscript);
        list.extend(kept);
    }
}
