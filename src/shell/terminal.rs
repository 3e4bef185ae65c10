//! Text on a terminal: its colours, its width, and keeping data from driving the terminal.

use std::borrow::Cow;
use std::env;
use std::fmt::Write;

use clap::builder::styling::Style;
use terminal_size::{Height, Width, terminal_size};
use unicode_width::UnicodeWidthStr;

/// Columns and lines.
pub fn size() -> (usize, usize) {
    terminal_size().map_or((80, 24), |(Width(columns), Height(lines))| (columns.into(), lines.into()))
}

pub fn wants_colour() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// How many columns `text` takes, which has no control characters.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// `text` with its control characters written as HiveQL's escapes, apart from those in `kept`.
pub fn visible<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    // Without an early exit this is vectorised. 0xc2 and 0xe2 start the characters below that are not ASCII.
    let is_suspect = text.bytes().fold(false, |found, byte| found | matches!(byte, ..0x20 | 0x7f | 0xc2 | 0xe2));
    if !is_suspect {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if kept.contains(&c) => shown.push(c),
            '\n' | '\r' | '\t' => shown.extend(c.escape_default()),
            // These break lines, or turn the direction of the text after them.
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\0'..='\x1f' | '\x7f'..='\u{9f}' => {
                _ = write!(shown, "\\u{:04x}", c as u32);
            }
            _ => shown.push(c),
        }
    }
    shown.into()
}

/// Lines that keep their layout and can do nothing else.
pub fn harmless(text: &str) -> Cow<'_, str> {
    visible(text, &['\n', '\t'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(visible("a\x1b[2J\t中\u{9b}\u{202e}—é\n", &['\n']), "a\\u001b[2J\\t中\\u009b\\u202e—é\n");
    }
}
