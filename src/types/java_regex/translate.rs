//! Rewrites a pattern from Java's syntax into that of `regex` and `fancy-regex`.

use std::fmt::Write;

use super::properties::{property, shorthand};

pub const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_BREAK_CLASS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const NO_CHARACTER: &str = r"[^\x00-\x{10FFFF}]";
const MAX_CLASS_DEPTH: usize = 100;

/// Whether the translation must also hold for texts that end with a line break.
#[derive(Clone, Copy, PartialEq)]
pub enum LineEnds {
    Absent,
    Present,
}

#[derive(Default)]
pub struct Translated {
    pub text: String,
    /// What the pattern matches, if it is plain text.
    pub literal: Option<String>,
    pub backtracks: bool,
    /// The translation depends on [`LineEnds`].
    pub sees_line_ends: bool,
}

type Step<T = ()> = Result<T, &'static str>;

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unix_lines: bool,
    multiline: bool,
    dot_all: bool,
    unicode_case: bool,
    unicode_classes: bool,
    comments: bool,
}

enum Atom {
    /// A code point, which may be half of a surrogate pair.
    Point(u32),
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    out: Translated,
    line_ends: LineEnds,
    flags: Flags,
    /// The flags outside each open group.
    enclosing: Vec<Flags>,
    groups: usize,
    quoting: bool,
    repeatable: bool,
}

pub fn translate(pattern: &str, line_ends: LineEnds) -> Step<Translated> {
    let mut translator = Translator {
        rest: pattern,
        out: Translated { literal: Some(String::new()), ..Translated::default() },
        line_ends,
        flags: Flags::default(),
        enclosing: Vec::new(),
        groups: 0,
        quoting: false,
        repeatable: false,
    };
    while let Some(next) = translator.next_significant() {
        translator.item(next)?;
    }
    if translator.enclosing.is_empty() { Ok(translator.out) } else { Err("a `(` is not closed") }
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Step<&'a str> {
        let (taken, rest) = self.rest.split_once(end).ok_or("a bracket is not closed")?;
        self.rest = rest;
        Ok(taken)
    }

    /// The next character, past `\Q`, `\E`, and the spaces and comments that the flag `x` allows.
    fn next_significant(&mut self) -> Option<char> {
        loop {
            if self.eat(if self.quoting { r"\E" } else { r"\Q" }) {
                self.quoting = !self.quoting;
                continue;
            }
            let skips = self.flags.comments && !self.quoting;
            match self.next()? {
                '#' if skips => self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest),
                space if skips && space.is_ascii_whitespace() => {}
                next => return Some(next),
            }
        }
    }

    fn item(&mut self, next: char) -> Step {
        match next {
            _ if self.quoting => self.atom(Atom::Point(next.into())),
            '\\' => self.escape()?,
            '[' => {
                let class = self.class(0)?;
                self.atom(Atom::Class(class));
            }
            '.' if self.flags.dot_all => self.special("(?s:.)", true),
            '.' => self.special(&format!("[^{}]", self.line_breaks()), true),
            '^' if self.flags.multiline => self.line_edge("(?mR:^)", r"(?mR:^)(?!\z)"),
            '^' => self.special(r"\A", true),
            '$' if self.flags.multiline => self.special("(?mR:$)", true),
            '$' => self.end_of_text(),
            '|' => self.special("|", false),
            '(' => self.open_group()?,
            ')' => {
                self.flags = self.enclosing.pop().ok_or("a `)` closes nothing")?;
                self.special(")", true);
            }
            '*' | '+' | '?' | '{' => self.repetition(next)?,
            _ => self.atom(Atom::Point(next.into())),
        }
        Ok(())
    }

    fn special(&mut self, text: &str, repeatable: bool) {
        self.out.text.push_str(text);
        self.out.literal = None;
        self.repeatable = repeatable;
    }

    fn backtracking(&mut self, text: &str, repeatable: bool) {
        self.out.backtracks = true;
        self.special(text, repeatable);
    }

    fn atom(&mut self, atom: Atom) {
        let folds = |c: char| self.flags.ignore_case && (c.is_ascii_alphabetic() || self.flags.unicode_case);
        match atom {
            Atom::Class(class) if self.flags.ignore_case => self.special(&format!("(?i:{class})"), true),
            Atom::Class(class) => self.special(&class, true),
            Atom::Point(point) => match char::from_u32(point) {
                None => self.special(NO_CHARACTER, true),
                Some(c) if folds(c) && !self.flags.unicode_case => {
                    self.special(&format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()), true);
                }
                Some(c) if folds(c) => self.special(&format!(r"(?i:\x{{{point:x}}})"), true),
                Some(c) => {
                    let _ = write!(self.out.text, r"\x{{{point:x}}}");
                    self.out.literal.iter_mut().for_each(|literal| literal.push(c));
                    self.repeatable = true;
                }
            },
        }
    }

    fn line_breaks(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_BREAK_CLASS }
    }

    fn line_edge(&mut self, without_final_break: &str, with_final_break: &str) {
        self.out.sees_line_ends = true;
        match self.line_ends {
            LineEnds::Absent => self.special(without_final_break, true),
            LineEnds::Present => self.backtracking(with_final_break, true),
        }
    }

    fn end_of_text(&mut self) {
        let any_break = r"(?=(?:\r\n|(?<!\r)\n|[\r\x{85}\x{2028}\x{2029}])?\z)";
        self.line_edge(r"\z", if self.flags.unix_lines { r"(?=\n?\z)" } else { any_break });
    }

    fn repetition(&mut self, first: char) -> Step {
        let mut text = first.to_string();
        if first == '{' {
            let is_count = |text: &str| text.parse::<u32>().is_ok() && !text.starts_with('+');
            let bounds = self.until('}')?;
            let (least, most) = bounds.split_once(',').unwrap_or((bounds, ""));
            if !is_count(least) || !(most.is_empty() || is_count(most)) {
                return Err("a `{` starts a count, such as {2,5}");
            }
            text.extend([bounds, "}"]);
        }
        if !self.repeatable {
            return Err("there is nothing before a `*`, `+`, `?` or `{` for it to repeat");
        }
        if self.eat("+") {
            self.backtracking(&(text + "+"), false);
        } else {
            text.extend(self.eat("?").then_some('?'));
            self.special(&text, false);
        }
        Ok(())
    }

    fn open_group(&mut self) -> Step {
        let outside = self.flags;
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.backtracking(&format!("({kind}"), false);
        } else if self.eat("?<") {
            let name = self.until('>')?;
            self.groups += 1;
            self.special(&format!("(?<{name}>"), false);
        } else if self.eat("?") {
            if self.read_flags()? == ')' {
                self.repeatable = false;
                return Ok(());
            }
            self.special("(?:", false);
        } else {
            self.groups += 1;
            self.special("(", false);
        }
        self.enclosing.push(outside);
        Ok(())
    }

    /// Returns what ends them: `)` or `:`.
    fn read_flags(&mut self) -> Step<char> {
        let mut on = true;
        loop {
            match self.next() {
                Some(end @ (')' | ':')) => return Ok(end),
                Some('-') => on = false,
                Some('d') => self.flags.unix_lines = on,
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multiline = on,
                Some('s') => self.flags.dot_all = on,
                Some('u') => self.flags.unicode_case = on,
                Some('U') => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                Some('x') => self.flags.comments = on,
                _ => return Err("a `(?` is followed by an unknown flag"),
            }
        }
    }

    /// After a backslash outside a class.
    fn escape(&mut self) -> Step {
        match self.next().ok_or("it ends with a backslash")? {
            boundary @ ('b' | 'B' | 'A' | 'z') => self.special(&format!(r"(?:\{boundary})"), true),
            'Z' => self.end_of_text(),
            'G' => self.backtracking(r"\G", true),
            'R' => self.special(&format!(r"(?:\r\n|[\x0B\x0C{LINE_BREAK_CLASS}])"), true),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                self.back_reference(&format!(r"\k<{name}>"));
            }
            digit @ '1'..='9' => {
                let mut group = digit as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|next| next.to_digit(10))
                    && group * 10 + digit as usize <= self.groups
                {
                    group = group * 10 + digit as usize;
                    self.next();
                }
                if group > self.groups {
                    self.special(NO_CHARACTER, true);
                } else {
                    self.back_reference(&format!(r"\{group}"));
                }
            }
            other => {
                let atom = self.escaped_atom(other)?;
                self.atom(atom);
            }
        }
        Ok(())
    }

    fn back_reference(&mut self, reference: &str) {
        self.backtracking(&format!("(?{}:{reference})", if self.flags.ignore_case { "i" } else { "" }), true);
    }

    /// The escapes that mean the same inside and outside a class.
    fn escaped_atom(&mut self, letter: char) -> Step<Atom> {
        let negated = if letter.is_ascii_uppercase() { "^" } else { "" };
        if let Some(members) = shorthand(letter.to_ascii_lowercase(), self.flags.unicode_classes) {
            return Ok(Atom::Class(format!("[{negated}{members}]")));
        }
        Ok(Atom::Point(match letter {
            'p' | 'P' => {
                let name = if self.eat("{") { self.until('}')?.to_owned() } else { self.next().into_iter().collect() };
                let members = property(&name, self.flags.unicode_classes).ok_or("there is no such Unicode block")?;
                return Ok(Atom::Class(format!("[{negated}{members}]")));
            }
            'a' => 7,
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'e' => 27,
            'c' => u32::from(self.next().ok_or(r"a `\c` needs a letter")?) ^ 64,
            '0' => self.digits(8, 1, if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 })?,
            'x' if self.eat("{") => {
                u32::from_str_radix(self.until('}')?, 16).map_err(|_| "a code is not hexadecimal")?
            }
            'x' => self.digits(16, 2, 2)?,
            'u' => self.utf16_escape()?,
            _ if letter.is_ascii_alphanumeric() => return Err("a backslash comes before a letter that has no escape"),
            _ => letter.into(),
        }))
    }

    fn digits(&mut self, radix: u32, least: usize, most: usize) -> Step<u32> {
        let count = self.rest.chars().take(most).take_while(|next| next.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok().filter(|_| count >= least).ok_or("an escape has too few digits")
    }

    fn utf16_escape(&mut self) -> Step<u32> {
        let unit = self.digits(16, 4, 4)?;
        let after = self.rest;
        if (0xD800..0xDC00).contains(&unit)
            && self.eat(r"\u")
            && let Ok(low @ 0xDC00..0xE000) = self.digits(16, 4, 4)
        {
            return Ok(0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00));
        }
        self.rest = after;
        Ok(unit)
    }

    /// After a `[`.
    fn class(&mut self, depth: usize) -> Step<String> {
        const UNCLOSED: &str = "a `[` is not closed";
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let opening = class.len();
        loop {
            let next = self.next_significant().ok_or(UNCLOSED)?;
            let first = match next {
                _ if self.quoting => Atom::Point(next.into()),
                ']' if class.len() > opening => return Ok(class + "]"),
                '[' if depth == MAX_CLASS_DEPTH => return Err("its classes nest too deeply"),
                '[' => Atom::Class(self.class(depth + 1)?),
                '&' if self.eat("&") => Atom::Class(if self.rest.starts_with(']') { "" } else { "&&" }.into()),
                _ => self.class_atom(next)?,
            };
            match first {
                Atom::Class(members) => class.push_str(&members),
                Atom::Point(low)
                    if !self.quoting
                        && !self.rest.starts_with("-]")
                        && !self.rest.starts_with("-[")
                        && self.eat("-") =>
                {
                    let next = self.next().ok_or(UNCLOSED)?;
                    match self.class_atom(next)? {
                        Atom::Point(high) if low <= high => push_range(&mut class, low, high),
                        _ => return Err("a range in a class does not run upwards"),
                    }
                }
                Atom::Point(point) => push_range(&mut class, point, point),
            }
        }
    }

    fn class_atom(&mut self, first: char) -> Step<Atom> {
        if first != '\\' {
            return Ok(Atom::Point(first.into()));
        }
        let letter = self.next().ok_or("it ends with a backslash")?;
        self.escaped_atom(letter)
    }
}

/// Leaves out the surrogates, which no text holds.
fn push_range(class: &mut String, low: u32, high: u32) {
    let surrogates = 0xD800..0xE000;
    let low = if surrogates.contains(&low) { surrogates.end } else { low };
    let high = if surrogates.contains(&high) { surrogates.start - 1 } else { high };
    let _ = if low <= high { write!(class, r"\x{{{low:x}}}-\x{{{high:x}}}") } else { class.write_str(NO_CHARACTER) };
}
