//! Syntax colours.

use clap::builder::styling::{AnsiColor, Style};
use itertools::Itertools;

use super::keywords::is_keyword;
use super::margin;
use crate::shell::terminal::paint;
use crate::syntax::command::Command;
use crate::syntax::tokens::{Kind, Token, tokens};

const KEYWORD: Style = AnsiColor::Blue.on_default().bold();
const STRING: Style = AnsiColor::Green.on_default();
const NUMBER: Style = AnsiColor::Magenta.on_default();
const COMMENT: Style = Style::new().dimmed();
const MISTAKE: Style = AnsiColor::Red.on_default().bold();

pub fn coloured(text: &str) -> String {
    let (mut painted, mut copied) = (String::new(), 0);
    let (mut at_start, mut in_command) = (true, false);
    for token in tokens(text, 0) {
        let style = if in_command { None } else { style(&token) };
        if token.is(";") {
            (at_start, in_command) = (true, false);
        } else if at_start && token.kind != Kind::Comment {
            (at_start, in_command) = (false, Command::parse(&text[token.span.start..]).is_some());
        }
        let Some(style) = style else { continue };
        // Line by line, so that the margin keeps its own colour.
        let mut lines = token.text.split('\n').map(|line| {
            let (margin, rest) = margin::split(line);
            margin.to_owned() + &paint(style, rest)
        });
        painted.extend([&text[copied..token.span.start], &lines.join("\n")]);
        copied = token.span.end;
    }
    painted + &text[copied..]
}

fn style(token: &Token) -> Option<Style> {
    match token.kind {
        Kind::Word if is_keyword(token.text) || Command::parse(token.text).is_some() => Some(KEYWORD),
        Kind::Unterminated if token.text.starts_with('/') => Some(COMMENT),
        Kind::String | Kind::Unterminated => Some(STRING),
        Kind::Number => Some(NUMBER),
        Kind::Comment => Some(COMMENT),
        Kind::Symbol if !token.text.is_ascii() => Some(MISTAKE),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sql_is_coloured_and_a_commands_text_is_not() {
        let [select, set] = ["select", "set"].map(|word| paint(KEYWORD, word));
        let expected = format!("{select} 名{} {}; {set} from=1", paint(MISTAKE, "，"), paint(STRING, "'a'"));
        assert_eq!(coloured("select 名， 'a'; set from=1"), expected);
    }
}
