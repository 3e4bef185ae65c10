//! Matches patterns that are a row of repeated classes, such as `\d+\|` or `id=(\w+)`, in one pass with no set-up.
//!
//! Most patterns in queries have this form, and on short texts a general engine spends longer starting than matching.

use std::ops::Range;

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

/// A failed attempt starts again one character on, which is quadratic. This bounds it.
const MAX_TEXT_BYTES: usize = 128;

pub struct Runs {
    steps: Vec<Step>,
    /// The bytes that a match can start with.
    starts: [bool; 256],
    starts_unbounded: bool,
}

enum Step {
    Run(Box<Run>),
    Start,
    End,
    Open,
    Close(usize),
}

struct Run {
    class: ClassUnicode,
    ascii: [bool; 128],
    least: u32,
    most: u32,
}

impl Runs {
    /// `None` unless taking each run as far as it goes is the only way to match.
    pub fn new(pattern: &str) -> Option<Self> {
        let mut steps = Vec::new();
        flatten(&regex_syntax::parse(pattern).ok()?, false, &mut steps)?;
        for (index, step) in steps.iter().enumerate() {
            if let Step::Run(run) = step
                && run.least != run.most
            {
                let mut contested = first_characters(&steps[index + 1..]).0;
                contested.intersect(&run.class);
                contested.ranges().is_empty().then_some(())?;
            }
        }
        let (first, may_be_empty) = first_characters(&steps);
        let anchored_midway = steps.iter().skip(1).any(|step| matches!(step, Step::Start));
        let mut starts = [false; 256];
        for range in first.ranges() {
            let lead = |c: char| usize::from(c.encode_utf8(&mut [0; 4]).as_bytes()[0]);
            starts[lead(range.start())..=lead(range.end())].fill(true);
        }
        starts[0x80..0xC0].fill(false);
        let first_run = steps.iter().find_map(|step| if let Step::Run(run) = step { Some(run) } else { None })?;
        let starts_unbounded = first_run.least > 0 && first_run.most == u32::MAX;
        (!may_be_empty && !anchored_midway).then_some(Self { steps, starts, starts_unbounded })
    }

    #[inline]
    pub fn suits(&self, text: &str) -> bool {
        text.len() <= MAX_TEXT_BYTES
    }

    /// Reports each group as it closes, in failed attempts too. A match reports every group again.
    #[inline(always)]
    pub fn find_at(&self, text: &str, from: usize, mut group: impl FnMut(usize, Range<usize>)) -> Option<Range<usize>> {
        let mut start = from;
        loop {
            start += text.as_bytes().get(start..)?.iter().position(|byte| self.starts[usize::from(*byte)])?;
            let (mut at, mut opened, mut retry) = (start, start, start + 1);
            let matches = self.steps.iter().all(|step| match step {
                Step::Run(run) => run.end(text, at).is_some_and(|end| {
                    // An attempt from further inside an unbounded first run would end it at the same place.
                    if at == start && self.starts_unbounded {
                        retry = end;
                    }
                    at = end;
                    true
                }),
                Step::Start => at == 0,
                Step::End => at == text.len(),
                Step::Open => {
                    opened = at;
                    true
                }
                Step::Close(index) => {
                    group(*index, opened..at);
                    true
                }
            });
            if matches {
                return Some(start..at);
            }
            start = retry;
        }
    }
}

impl Run {
    fn step(class: ClassUnicode, least: u32, most: u32) -> Step {
        let ascii = std::array::from_fn(|byte| contains(&class, char::from(byte as u8)));
        Step::Run(Box::new(Run { class, ascii, least, most }))
    }

    #[inline(always)]
    fn end(&self, text: &str, mut at: usize) -> Option<usize> {
        let mut count = 0;
        while count < self.most
            && let Some(byte) = text.as_bytes().get(at)
        {
            at += match self.ascii.get(usize::from(*byte)) {
                Some(true) => 1,
                Some(false) => break,
                None => match text[at..].chars().next() {
                    Some(next) if contains(&self.class, next) => next.len_utf8(),
                    _ => break,
                },
            };
            count += 1;
        }
        (count >= self.least).then_some(at)
    }
}

fn contains(class: &ClassUnicode, c: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

fn flatten(hir: &Hir, in_group: bool, steps: &mut Vec<Step>) -> Option<()> {
    let only = |c| ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
    match hir.kind() {
        HirKind::Literal(literal) => {
            steps.extend(str::from_utf8(&literal.0).ok()?.chars().map(|c| Run::step(only(c), 1, 1)))
        }
        HirKind::Class(Class::Unicode(class)) => steps.push(Run::step(class.clone(), 1, 1)),
        HirKind::Look(Look::Start) => steps.push(Step::Start),
        HirKind::Look(Look::End) => steps.push(Step::End),
        HirKind::Repetition(repetition) if repetition.greedy => {
            let mut repeated = Vec::new();
            flatten(&repetition.sub, in_group, &mut repeated)?;
            let [Step::Run(run)] = &repeated[..] else { return None };
            (run.least == 1 && run.most == 1).then_some(())?;
            steps.push(Run::step(run.class.clone(), repetition.min, repetition.max.unwrap_or(u32::MAX)));
        }
        HirKind::Capture(capture) if !in_group => {
            steps.push(Step::Open);
            flatten(&capture.sub, true, steps)?;
            steps.push(Step::Close(capture.index as usize));
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| flatten(part, in_group, steps))?,
        _ => return None,
    }
    Some(())
}

/// The characters that `steps` can start with, and whether they can match nothing at all.
fn first_characters(steps: &[Step]) -> (ClassUnicode, bool) {
    let mut first = ClassUnicode::empty();
    for step in steps {
        if let Step::Run(run) = step {
            first.union(&run.class);
            if run.least > 0 {
                return (first, false);
            }
        }
    }
    (first, true)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_the_general_engine(
            pattern in r"\^?(\(\[ab\]\+\)|(a|b|省|\[\^a\]|\[b省\])(\*|\+|\?|\{2\}|\{1,2\})?){1,4}\$?",
            text in "[ab省c]{0,8}",
        ) {
            if let Some(runs) = Runs::new(&pattern) {
                let general = regex::Regex::new(&pattern).unwrap().find(&text).map(|found| found.range());
                prop_assert_eq!(runs.find_at(&text, 0, |_, _| ()), general);
            }
        }
    }
}
