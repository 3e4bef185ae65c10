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

    pub fn width(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    pub fn new_line(&self) -> String {
        format!("\n{}", PAD.to_string().repeat(self.width()))
    }

    pub fn drawn(&self, text: &str) -> String {
        text.replace(&self.new_line(), &format!("\n{:>1$}", "> ", self.width()))
    }
}

pub fn removed(text: &str) -> String {
    text.split('\n').map(|line| line.trim_start_matches(PAD)).join("\n")
}
