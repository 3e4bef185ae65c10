//! The patterns of `LIKE`.

use crate::columns::bytes;
use crate::error::Result;
use crate::types::java_regex::Regex;

#[derive(Clone)]
pub enum Like {
    Equal(String),
    /// Plain texts with `%` between them.
    Parts {
        first: String,
        middle: Vec<String>,
        last: String,
    },
    General(Regex),
}

#[derive(PartialEq)]
enum Token {
    AnyText,
    AnyCharacter,
    Character(char),
}

impl Like {
    pub fn new(pattern: &str) -> Result<Self> {
        let tokens = tokens(pattern);
        if tokens.contains(&Token::AnyCharacter) {
            return Self::general("(?s)", &tokens);
        }
        let character = |token: &Token| if let Token::Character(c) = token { Some(*c) } else { None };
        let mut parts =
            tokens.split(|token| *token == Token::AnyText).map(|part| part.iter().filter_map(character).collect());
        let first: String = parts.next().unwrap_or_default();
        Ok(match parts.next_back() {
            None => Like::Equal(first),
            Some(last) => Like::Parts { first, middle: parts.collect(), last },
        })
    }

    pub fn ignoring_case(pattern: &str) -> Result<Self> {
        Self::general("(?siu)", &tokens(pattern))
    }

    fn general(flags: &str, tokens: &[Token]) -> Result<Self> {
        let translate = |token: &Token| match token {
            Token::AnyText => ".*".into(),
            Token::AnyCharacter => ".".into(),
            Token::Character(c) => format!(r"\x{{{:x}}}", u32::from(*c)),
        };
        Regex::whole(&std::iter::once(flags.into()).chain(tokens.iter().map(translate)).collect::<String>())
            .map(Like::General)
    }

    #[inline]
    pub fn matches(&self, text: &str) -> Result<bool> {
        match self {
            Like::Equal(only) => Ok(text == only),
            Like::Parts { first, middle, last } => {
                // Even comparing no bytes is a call.
                let rest = if first.is_empty() { Some(text) } else { text.strip_prefix(first) };
                let inside = if last.is_empty() { rest } else { rest.and_then(|rest| rest.strip_suffix(last)) };
                let inside = inside.map(str::as_bytes);
                let after =
                    |rest: &'_ [u8], part: &String| bytes::find(rest, part.as_bytes()).map(|at| at + part.len());
                Ok(inside
                    .and_then(|inside| middle.iter().try_fold(inside, |rest, part| Some(&rest[after(rest, part)?..])))
                    .is_some())
            }
            Like::General(regex) => regex.is_match(text),
        }
    }
}

/// A backslash escapes only a wildcard. Before anything else it is itself.
fn tokens(pattern: &str) -> Vec<Token> {
    let mut rest = pattern.chars().peekable();
    std::iter::from_fn(|| {
        Some(match rest.next()? {
            '%' => Token::AnyText,
            '_' => Token::AnyCharacter,
            '\\' => Token::Character(rest.next_if(|next| matches!(next, '%' | '_')).unwrap_or('\\')),
            c => Token::Character(c),
        })
    })
    .collect()
}
