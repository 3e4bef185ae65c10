//! The parser's place in the tokens, and the errors that it gives.

use crate::error::{Error, Result, Span};
use crate::syntax::ast::{Name, TableName};
use crate::syntax::quoting::unquote_string;
use crate::syntax::script::starts_statement;
use crate::syntax::tokens::{Kind, Token, tokens};

/// How deep expressions, queries and types may nest. Each operator in a chain such as `a + b + c` is a level.
const MAX_DEPTH: usize = 2500;

/// Words that are a name only in backticks. Hive reserves more, but these are all that the grammar needs.
const RESERVED: [&str; 34] = [
    "all",
    "and",
    "as",
    "between",
    "by",
    "case",
    "cross",
    "distinct",
    "else",
    "end",
    "except",
    "false",
    "from",
    "full",
    "group",
    "having",
    "in",
    "inner",
    "insert",
    "intersect",
    "is",
    "join",
    "lateral",
    "like",
    "not",
    "null",
    "on",
    "or",
    "select",
    "then",
    "true",
    "union",
    "when",
    "where",
];

pub fn is_reserved(word: &str) -> bool {
    RESERVED.iter().any(|reserved| word.eq_ignore_ascii_case(reserved))
}

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// For each `(`, where its `)` is.
    closers: Vec<usize>,
    position: usize,
    depth: usize,
    /// The keywords tried at the last two tokens, for "did you mean".
    tried: Vec<(usize, &'static str)>,
}

impl<'a> Parser<'a> {
    /// Parses all of `text`, which may end in `;`, with `production`.
    pub fn whole<T>(text: &'a str, production: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Self::new(text)?;
        let parsed = production(&mut parser)?;
        while parser.eat(";") {}
        if parser.position < parser.tokens.len() {
            let error = parser.expected("the end of the statement");
            Err(if starts_statement(parser.peek().text) {
                error.with_help("is a `;` missing before it?")
            } else {
                error
            })
        } else {
            Ok(parsed)
        }
    }

    fn new(text: &'a str) -> Result<Self> {
        let tokens: Vec<_> = tokens(text, 0).filter(|token| token.kind != Kind::Comment).collect();
        let mut closers = vec![tokens.len(); tokens.len()];
        let mut open = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.kind == Kind::Unterminated {
                let opener = if token.text.starts_with("/*") { "/*" } else { &token.text[..1] };
                let start = token.span.start;
                let error = Error::syntax(format!("this {opener} is never closed"));
                return Err(error.at(Span::new(start, start + opener.len())));
            } else if token.is("(") {
                open.push(index);
            } else if token.is(")")
                && let Some(opener) = open.pop()
            {
                closers[opener] = index;
            }
            if open.len() > MAX_DEPTH {
                return Err(too_deep(token.span));
            }
        }
        Ok(Self { text, tokens, closers, position: 0, depth: 0, tried: Vec::new() })
    }

    /// The token `ahead` places on. Past the end it is an empty symbol.
    pub fn peek_at(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.position + ahead).copied().unwrap_or_else(|| {
            let end = self.tokens.last().map_or(0, |last| last.span.end);
            Token { kind: Kind::Symbol, text: "", span: Span::new(end, end) }
        })
    }

    pub fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        let passed = self.position;
        self.tried.retain(|(position, _)| *position >= passed);
        self.position = (passed + 1).min(self.tokens.len());
        token
    }

    /// How many places on the token is that follows the `)` of the `(` at `ahead`.
    pub fn past_parentheses(&self, ahead: usize) -> usize {
        self.closers.get(self.position + ahead).map_or(ahead, |closer| closer + 1 - self.position)
    }

    /// Whether `phrase`, keywords or symbols separated by spaces, comes next.
    pub fn at(&mut self, phrase: &'static str) -> bool {
        for (ahead, word) in phrase.split(' ').enumerate() {
            let token = self.peek_at(ahead);
            if !token.is(word) {
                if token.kind == Kind::Word {
                    self.tried.push((self.position + ahead, word));
                }
                return false;
            }
        }
        true
    }

    /// Moves past `phrase` if it comes next.
    pub fn eat(&mut self, phrase: &'static str) -> bool {
        let found = self.at(phrase);
        if found {
            phrase.split(' ').for_each(|_| _ = self.advance());
        }
        found
    }

    /// Moves past the first of the phrases that comes next, and gives what it stands for.
    pub fn eat_one_of<T: Clone>(&mut self, choices: &[(&'static str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, meaning)| meaning.clone())
    }

    pub fn expect(&mut self, phrase: &'static str) -> Result<()> {
        for word in phrase.split(' ') {
            if !self.eat(word) {
                let is_keyword = word.starts_with(char::is_alphabetic);
                return Err(self.expected(&if is_keyword { word.to_uppercase() } else { format!("`{word}`") }));
            }
        }
        Ok(())
    }

    /// `production`, if `phrase` comes next to introduce it.
    pub fn after<T>(
        &mut self,
        phrase: &'static str,
        production: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(phrase).then(|| production(self)).transpose()
    }

    /// One or more of `item`, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            let next = self.peek();
            items.push(item(self).map_err(|error| {
                let ends_list = (next.is(")") || next.is("from")) && error.span() == Some(next.span);
                if ends_list && error.help().is_none() { error.with_help("remove the comma before it") } else { error }
            })?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = inside(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    pub fn parenthesized_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(item))
    }

    /// Runs `production` one level deeper in the tree.
    #[recursive::recursive]
    pub fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = production(self);
        self.depth = depth;
        parsed
    }

    /// Counts a level that a loop adds to the tree, until the enclosing `nested` ends.
    pub fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(too_deep(self.peek().span)) } else { Ok(()) }
    }

    /// From `start` to the last token passed.
    pub fn span_from(&self, start: Span) -> Span {
        self.tokens[..self.position].last().map_or(start, |last| start.to(last.span))
    }

    /// The last token passed.
    pub fn last_span(&self) -> Span {
        self.tokens[..self.position].last().map(|last| last.span).unwrap_or_default()
    }

    pub fn source(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub fn at_name(&self) -> bool {
        let token = self.peek();
        token.kind == Kind::QuotedName || (token.kind == Kind::Word && !is_reserved(token.text))
    }

    pub fn name(&mut self) -> Result<Name> {
        let token = self.peek();
        if token.kind == Kind::Word && is_reserved(token.text) {
            let help = format!("a keyword is a name only in backticks: `{}`", token.text);
            return Err(self.expected("a name").with_help(help));
        }
        self.any_name()
    }

    /// A name where no keyword could stand, so that reserved words count too.
    pub fn any_name(&mut self) -> Result<Name> {
        self.name_as_written().map(|name| Name::new(name.text.to_lowercase(), name.span))
    }

    pub fn name_as_written(&mut self) -> Result<Name> {
        let token = self.peek();
        let text = match token.kind {
            Kind::Word => token.text.to_owned(),
            Kind::QuotedName if token.text.len() > 2 => token.text[1..token.text.len() - 1].replace("``", "`"),
            Kind::String => return Err(self.expected("a name").with_help("a name goes in backticks, not in quotes")),
            _ => return Err(self.expected("a name")),
        };
        Ok(Name::new(text, self.advance().span))
    }

    /// `table`, `database.table`, or both in one pair of backticks.
    pub fn table_name(&mut self) -> Result<TableName> {
        let first = self.name()?;
        if self.eat(".") {
            return Ok(TableName { database: Some(first), table: self.any_name()? });
        }
        Ok(match first.text.split_once('.') {
            Some((database, table)) => {
                TableName { database: Some(Name::new(database, first.span)), table: Name::new(table, first.span) }
            }
            None => TableName { database: None, table: first },
        })
    }

    /// A string literal. Several in a row are one.
    pub fn string(&mut self) -> Result<String> {
        if self.peek().kind != Kind::String {
            return Err(self.expected("a string in quotes"));
        }
        let mut text = String::new();
        while self.peek().kind == Kind::String {
            text += &unquote_string(self.advance().text);
        }
        Ok(text)
    }

    pub fn count(&mut self) -> Result<usize> {
        let count = self.peek().text.parse().map_err(|_| self.expected("a whole number"))?;
        self.advance();
        Ok(count)
    }

    /// The error for a next token that is not `wanted`.
    pub fn expected(&self, wanted: &str) -> Error {
        let token = self.peek();
        let error = match token.text.chars().next() {
            None => Error::syntax(format!("expected {wanted}, but the statement ends")),
            Some(c) if token.kind == Kind::Symbol && !c.is_ascii() => foreign_character(c),
            Some(_) if token.kind == Kind::String => Error::syntax(format!("expected {wanted}, found a string")),
            Some(_) => Error::syntax(format!("expected {wanted}, found `{}`", token.text.trim_matches('`'))),
        };
        // A misspelt keyword is often taken for an alias, and the error then falls on the token after it.
        let suspects = [self.position, self.position.saturating_sub(1), self.position + 1];
        suspects.into_iter().fold(error.at(token.span), |error, position| {
            let tried = self.tried.iter().filter(|(at, _)| *at == position).map(|(_, word)| word.to_uppercase());
            match self.tokens.get(position) {
                Some(suspect) if error.help().is_none() && suspect.text.len() > 2 && !is_reserved(suspect.text) => {
                    error.suggesting(suspect.text, tried)
                }
                _ => error,
            }
        })
    }
}

fn too_deep(span: Span) -> Error {
    Error::limit(format!("the statement nests more than {MAX_DEPTH} levels deep")).at(span)
}

/// Chinese input methods and web pages put look-alikes in place of ASCII punctuation.
fn foreign_character(c: char) -> Error {
    let (what, meant) = match c {
        '\u{ff01}'..='\u{ff5e}' => ("the full-width character", char::from_u32(c as u32 - 0xfee0)),
        '‘' | '’' => ("the curly quote", Some('\'')),
        '“' | '”' => ("the curly quote", Some('"')),
        '。' => ("the full-width character", Some('.')),
        '、' => ("the full-width character", Some(',')),
        '【' => ("the full-width character", Some('[')),
        '】' => ("the full-width character", Some(']')),
        '–' | '—' | '−' => ("the dash", Some('-')),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => ("the invisible character", None),
        _ => ("the character", None),
    };
    let error = Error::syntax(format!("{what} `{c}` (U+{:04X}) means nothing outside a string", c as u32));
    match meant {
        Some(meant) => error.with_help(format!("type the ASCII `{meant}`")),
        None => error,
    }
}
