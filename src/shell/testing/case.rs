//! A test file: an ordinary script, with answers as comments after its statements.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use itertools::Itertools;
use tempfile::NamedTempFile;

use super::answer::{Answer, mismatch};
use super::worker::Outcome;
use crate::error::{Error, Result};
use crate::syntax::script::{self, Statement};
use crate::syntax::tokens::{Kind, tokens};

const LONGEST_SUMMARY: usize = 100;

pub struct CaseFile {
    lines: Vec<String>,
    line_end: &'static str,
    pub cases: Vec<Case>,
}

pub struct Case {
    pub statement: Statement,
    pub answer: Option<Answer>,
    /// The line that its answer goes under, unless another statement starts there.
    last_line: Option<usize>,
}

fn is_answer(line: &str) -> bool {
    line.starts_with("-->") || line.starts_with("--# ")
}

impl CaseFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).map_err(|cause| Error::io(path, cause))?;
        let uses_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let lines =
            text.split_terminator('\n').map(|line| line.strip_suffix('\r').filter(|_| uses_crlf).unwrap_or(line));
        let lines: Vec<_> = lines.map(String::from).collect();
        let refusal = |line: usize, what: &str| Error::syntax(format!("{}:{line}: {what}", path.display()));

        let mut answer_lines = (1..).zip(&lines).filter(|(_, line)| is_answer(line)).peekable();
        let mut statements = script::split(&text).peekable();
        let mut cases = Vec::new();
        while let Some(statement) = statements.next() {
            let end = statement.closing_line.ok_or_else(|| refusal(statement.line, "this statement has no `;`"))?;
            if let Some((stray, _)) = answer_lines.next_if(|(number, _)| *number <= end) {
                return Err(refusal(stray, "an answer must follow a statement's `;`"));
            }
            let next_start = statements.peek().map_or(usize::MAX, |next| next.line);
            let own: Vec<_> = answer_lines.peeking_take_while(|(number, _)| *number < next_start).collect();
            let answer = own.last().map(|(number, _)| {
                let hint = "an answer ends with `--# N rows`, `--# N rows in order` or `--# fails`";
                parse_answer(own.iter().map(|(_, line)| line.as_str())).ok_or_else(|| refusal(*number, hint))
            });
            cases.push(Case { statement, answer: answer.transpose()?, last_line: (end < next_start).then_some(end) });
        }
        Ok(Self { lines, line_end: if uses_crlf { "\r\n" } else { "\n" }, cases })
    }

    /// Replaces the file, all at once, with its script as it was and the answers as they are now.
    pub fn write(&self, path: &Path) -> Result<()> {
        let answers: HashMap<_, _> =
            self.cases.iter().filter_map(|case| case.last_line.zip(case.answer.as_ref())).collect();
        let mut text = String::new();
        for (number, line) in (1..).zip(&self.lines).filter(|(_, line)| !is_answer(line)) {
            let answer = answers.get(&number).map(|answer| answer.lines()).unwrap_or_default();
            text.extend([line].into_iter().chain(&answer).flat_map(|line| [line, self.line_end]));
        }
        let replace = || {
            let target = path.canonicalize()?;
            let mut staged = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
            staged.write_all(text.as_bytes())?;
            staged.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
            staged.persist(&target).map_err(std::io::Error::from)
        };
        replace().map(drop).map_err(|cause| Error::io(path, cause))
    }
}

fn parse_answer<'a>(mut lines: impl DoubleEndedIterator<Item = &'a str>) -> Option<Answer> {
    let verdict = lines.next_back()?.strip_prefix("--# ")?;
    // Editors strip the space from the line of an empty row.
    let row = |line: &str| line.strip_prefix("-->").map(|row| row.strip_prefix(' ').unwrap_or(row).to_owned());
    Answer::parse(lines.map(row).collect::<Option<_>>()?, verdict)
}

impl Case {
    /// Takes `outcome` as the answer, unless the present one holds. Says whether anything changed.
    pub fn update(&mut self, outcome: &Outcome) -> bool {
        if self.last_line.is_none() || (self.answer.is_some() && mismatch(self.answer.as_ref(), outcome).is_none()) {
            return false;
        }
        let was_in_order = matches!(self.answer, Some(Answer::Rows { in_order: true, .. }));
        let answer = match outcome {
            Outcome::Rows(rows) => Some(Answer::of_rows(rows, was_in_order || self.is_ordered())),
            Outcome::Failed(_) => Some(Answer::Fails),
            Outcome::Done => None,
            Outcome::Crashed(_) => return false,
        };
        std::mem::replace(&mut self.answer, answer) != self.answer
    }

    /// Whether it has an `ORDER BY` outside all parentheses.
    fn is_ordered(&self) -> bool {
        let mut depth = 0;
        tokens(&self.statement.text, 0).tuple_windows().any(|(token, next)| {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            depth == 0 && token.is("order") && next.is("by")
        })
    }

    /// The start of the statement, on one line.
    pub fn summary(&self) -> String {
        let is_comment = |line: &&str| tokens(line, 0).all(|token| token.kind == Kind::Comment);
        let line =
            self.statement.text.lines().filter(|line| !is_comment(line)).flat_map(str::split_whitespace).join(" ");
        match line.char_indices().nth(LONGEST_SUMMARY) {
            Some((end, _)) => format!("{}...", &line[..end]),
            None => line,
        }
    }
}
