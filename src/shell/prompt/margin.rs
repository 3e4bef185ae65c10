//! Hive's `    > ` before each further line of a statement.
//!
//! The line editor has a prompt only for the first line. So that all lines stay editable, Enter pads the next one
//! with a space that nobody types, which is drawn as the margin and removed before the statement runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

use crate::shell::terminal;

/// U+2007 FIGURE SPACE: white space to the tokenizer, and one column wide.
pub const PAD: char = '\u{2007}';

/// As wide as the prompt.
#[derive(Clone, Default)]
pub struct Margin(Arc<AtomicUsize>);

impl Margin {
    pub fn fit(&self, prompt: &str) {
        self.0.store(terminal::width(prompt), Ordering::Relaxed);
    }

    pub fn new_line(&self) -> String {
        format!("\n{}", PAD.to_string().repeat(self.0.load(Ordering::Relaxed)))
    }

    pub fn added(&self, text: &str) -> String {
        text.replace('\n', &self.new_line())
    }
}

/// The margin that `line` starts with, and the rest.
pub fn split(line: &str) -> (&str, &str) {
    line.split_at(line.len() - line.trim_start_matches(PAD).len())
}

pub fn drawn(text: &str) -> String {
    let draw = |(margin, rest): (&str, &str)| match margin.chars().count() {
        0 | 1 => format!("{margin}{rest}"),
        width => format!("{:>width$}{rest}", "> "),
    };
    text.split('\n').map(split).map(draw).join("\n")
}

pub fn removed(text: &str) -> String {
    text.split('\n').map(|line| split(line).1).join("\n")
}
