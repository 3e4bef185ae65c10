//! HiveQL's tokens, with byte spans. The same tokens are parsed, split into statements, coloured and completed.

use std::collections::VecDeque;

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Location, Token as Raw, Tokenizer, Whitespace};

use crate::error::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword or a name. It may start with a digit.
    Word,
    /// A name in backticks.
    QuotedName,
    /// With its suffix, if it has one: `1L`, `2.5BD`.
    Number,
    /// With its quotes and escapes. `'a''b'` is one token.
    String,
    /// An operator or punctuation, or a character that means nothing in HiveQL.
    Symbol,
    Comment,
    /// A string, quoted name or comment that is still open where the text ends.
    Unterminated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// Whether this is the given keyword, in any case, or the given symbol.
    pub fn is(&self, word: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text.eq_ignore_ascii_case(word)
    }
}

/// The tokens of `text` from byte `start`, without white space. Never fails, and reads little further than asked.
pub fn tokens(text: &str, start: usize) -> Tokens<'_> {
    Tokens { text, position: start, ready: VecDeque::new() }
}

pub struct Tokens<'a> {
    text: &'a str,
    position: usize,
    ready: VecDeque<Token<'a>>,
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let mut reach = 0;
        while self.ready.is_empty() && self.position < self.text.len() {
            // Ending at a `;` or a newline cuts no token but a string or comment, which is then read again with more.
            let from = (self.position + reach).min(self.text.len());
            let end =
                memchr::memchr2(b';', b'\n', &self.text.as_bytes()[from..]).map_or(self.text.len(), |at| from + at + 1);
            self.read_until(end);
            reach = 2 * (end - self.position);
        }
        self.ready.pop_front()
    }
}

const OPERATORS: [&str; 9] = ["<=>", "<=", ">=", "<>", "!=", "==", "||", "&&", "->"];

impl Tokens<'_> {
    fn read_until(&mut self, end: usize) {
        let mut raw = Vec::new();
        let stretch = &self.text[self.position..end];
        let outcome = Tokenizer::new(&HiveText, stretch).with_unescape(false).tokenize_with_location_into_buf(&mut raw);
        for token in raw {
            let length = byte_length(&self.text[self.position..], token.span.start, token.span.end);
            let kind = match token.token {
                Raw::Whitespace(Whitespace::SingleLineComment { .. })
                    if self.position + length == end && end < self.text.len() =>
                {
                    return;
                }
                Raw::Whitespace(Whitespace::SingleLineComment { .. }) => {
                    let next_line = self.position + length;
                    self.push(Kind::Comment, self.text[self.position..next_line].trim_end_matches('\n').len());
                    self.position = next_line;
                    continue;
                }
                Raw::Whitespace(Whitespace::MultiLineComment(_)) => Kind::Comment,
                Raw::Whitespace(_) => {
                    self.position += length;
                    continue;
                }
                Raw::Word(word) if word.quote_style.is_some() => Kind::QuotedName,
                Raw::Word(_) => Kind::Word,
                Raw::Number(..) => Kind::Number,
                Raw::SingleQuotedString(_) | Raw::DoubleQuotedString(_) => Kind::String,
                Raw::HexStringLiteral(_) if self.text[self.position..].starts_with('0') => Kind::Word,
                // Other dialects' tokens, such as `n'a'`, `>>` and `||/`, are several of Hive's.
                _ if self.push_first_piece() == length => continue,
                _ => return,
            };
            self.push(kind, length);
        }
        if outcome.is_err() {
            let rest = &self.text[self.position..];
            if !rest.starts_with(['\'', '"', '`']) && !rest.starts_with("/*") {
                self.push_first_piece();
            } else if end == self.text.len() {
                self.push(Kind::Unterminated, rest.len());
            }
        }
    }

    fn push_first_piece(&mut self) -> usize {
        let rest = &self.text[self.position..];
        let first = rest.chars().next().unwrap_or_default();
        let length = OPERATORS.iter().find(|op| rest.starts_with(**op)).map_or(first.len_utf8(), |op| op.len());
        self.push(if first.is_ascii_alphabetic() { Kind::Word } else { Kind::Symbol }, length);
        length
    }

    fn push(&mut self, mut kind: Kind, length: usize) {
        let mut span = Span::new(self.position, self.position + length);
        self.position = span.end;
        let touches_number = |last: &mut Token| last.kind == Kind::Number && last.span.end == span.start;
        if kind == Kind::Word
            && let Some(number) = self.ready.pop_back_if(touches_number)
        {
            let suffix = &self.text[span.range()];
            let is_suffix = ["y", "s", "l", "bd", "d", "f"].iter().any(|known| suffix.eq_ignore_ascii_case(known));
            kind = if is_suffix || number.text.contains('.') { Kind::Number } else { Kind::Word };
            span = number.span.to(span);
        }
        self.ready.push_back(Token { kind, text: &self.text[span.range()], span });
    }
}

/// The length in bytes of the token at the start of `text`, which sqlparser gives in lines and characters.
fn byte_length(text: &str, start: Location, end: Location) -> usize {
    let (last_line, characters) = match (end.line - start.line) as usize {
        0 => (0, end.column - start.column),
        lines => (text.match_indices('\n').nth(lines - 1).map_or(0, |(at, _)| at + 1), end.column - 1),
    };
    text[last_line..].char_indices().nth(characters as usize).map_or(text.len(), |(at, _)| last_line + at)
}

#[derive(Debug)]
struct HiveText;

impl Dialect for HiveText {
    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '`'
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<&str> {
        tokens(text, 0).map(|token| token.text).collect()
    }

    #[test]
    fn semicolons_in_strings_and_comments_cut_nothing() {
        assert_eq!(texts("'a;b;c' -- x;y\n`;` /* ; */;"), ["'a;b;c'", "-- x;y", "`;`", "/* ; */", ";"]);
    }

    #[test]
    fn other_dialects_tokens_come_apart() {
        assert_eq!(
            texts("a[0]._c0 >> n'x' ||/**/ $$"),
            "a [ 0 ] . _c0 > > n 'x' || /**/ $ $".split(' ').collect::<Vec<_>>()
        );
    }

    #[test]
    fn suffixes_belong_to_numbers() {
        let kinds: Vec<_> = tokens("1L 2.5bd 3a 名字 '多\n行' 'open", 0).map(|token| token.kind).collect();
        assert_eq!(kinds, [Kind::Number, Kind::Number, Kind::Word, Kind::Word, Kind::String, Kind::Unterminated]);
    }
}
