//! Cuts a script into statements, as its text arrives.

use super::command::Command;
use super::tokens::{Kind, tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    /// From its first token up to its `;`, which is left out.
    pub text: String,
    /// Where it starts, from 1.
    pub line: usize,
    /// How many characters come before it on that line.
    pub indent: usize,
    /// The line of its `;`. The last statement of a script may have none.
    pub closing_line: Option<usize>,
}

/// The statements of a whole script. The last one needs no `;`.
pub fn split(script: &str) -> impl Iterator<Item = Statement> + use<> {
    let mut splitter = Splitter::default();
    splitter.push(script);
    splitter.close();
    splitter
}

/// Takes whole lines, and gives each statement as soon as its `;` has come.
#[derive(Default)]
pub struct Splitter {
    text: String,
    /// Where the text starts that is not handed out yet.
    start: usize,
    lines_before: usize,
    indent: usize,
    /// The first token of the next statement is at `start`.
    has_begun: bool,
    /// The next statement does not end before this place, which is not inside a token.
    scanned: usize,
    /// What has to arrive before another scan can get any further.
    awaited: Option<&'static str>,
    is_closed: bool,
}

impl Splitter {
    /// Adds lines. A byte order mark is dropped, and CRLF becomes LF.
    pub fn push(&mut self, lines: &str) {
        self.text.drain(..self.start);
        self.scanned -= self.start;
        self.start = 0;
        self.text += &lines.strip_prefix('\u{feff}').unwrap_or(lines).replace("\r\n", "\n");
        self.awaited.take_if(|awaited| lines.contains(*awaited));
    }

    /// Says that no more text will come, so that what is left is the last statement.
    pub fn close(&mut self) {
        self.is_closed = true;
        self.awaited = None;
    }

    /// The start of a statement whose end has not come, once all others are taken.
    pub fn unfinished(&self) -> &str {
        &self.text[self.start..]
    }

    fn skip_to(&mut self, place: usize) {
        for c in self.text[self.start..place].chars() {
            self.lines_before += usize::from(c == '\n');
            self.indent = if c == '\n' { 0 } else { self.indent + 1 };
        }
        self.start = place;
        self.scanned = place;
    }

    /// Moves to the first token of the next statement, if there is one.
    fn begin(&mut self) -> Option<()> {
        let first = tokens(&self.text, self.start).find(|token| token.kind != Kind::Comment && !token.is(";"));
        let is_open_comment =
            first.is_some_and(|first| first.kind == Kind::Unterminated && first.text.starts_with('/'));
        self.has_begun = first.is_some() && (self.is_closed || !is_open_comment);
        self.awaited = (is_open_comment && !self.is_closed).then_some("*/");
        self.skip_to(first.map_or(self.text.len(), |first| first.span.start));
        self.has_begun.then_some(())
    }

    fn end_of_sql(&mut self) -> Option<usize> {
        for token in tokens(&self.text, self.scanned) {
            if token.is(";") {
                return Some(token.span.start);
            }
            if token.kind == Kind::Unterminated {
                self.scanned = token.span.start;
                self.awaited = ["'", "\"", "`"].into_iter().find(|quote| token.text.starts_with(quote)).or(Some("*/"));
                return None;
            }
        }
        self.scanned = self.text.len();
        None
    }

    fn end_of_command(&mut self) -> Option<usize> {
        let end = raw_end(&self.text[self.scanned..]).map(|length| self.scanned + length);
        self.scanned = self.text.len();
        end
    }
}

impl Iterator for Splitter {
    type Item = Statement;

    fn next(&mut self) -> Option<Statement> {
        if self.awaited.is_some() {
            return None;
        }
        if !self.has_begun {
            self.begin()?;
        }
        let is_command = Command::parse(self.unfinished()).is_some();
        let terminator = if is_command { self.end_of_command() } else { self.end_of_sql() };
        let end = terminator.or(self.is_closed.then_some(self.text.len()))?;
        let (text, line, indent) = (self.text[self.start..end].trim_end().into(), self.lines_before + 1, self.indent);
        self.skip_to(end + self.text[end..].chars().next().map_or(0, char::len_utf8));
        (self.has_begun, self.awaited) = (false, None);
        Some(Statement { text, line, indent, closing_line: terminator.map(|_| self.lines_before + 1) })
    }
}

/// Where a command's raw text ends: at a `;` that is not escaped, nor between quotes on its line.
///
/// A full-width `；` at the end of a line counts too, or the command would silently swallow the next statement.
fn raw_end(text: &str) -> Option<usize> {
    let mut quoted_until = 0;
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        match c {
            _ if at < quoted_until || previous == '\\' => {}
            ';' => return Some(at),
            '；' if rest.trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| next == '\n') => {
                return Some(at);
            }
            // An apostrophe opens nothing.
            '\'' | '"' if !previous.is_alphanumeric() => {
                let closer = rest.find([c, '\n']).filter(|length| rest[*length..].starts_with(c));
                quoted_until = closer.map_or(0, |length| at + length + 2);
            }
            _ => {}
        }
        previous = c;
    }
    None
}

/// Whether `word` can start a statement and can hardly go on with another: what a missing `;` leaves behind.
pub fn starts_statement(word: &str) -> bool {
    let verbs = "add alter create drop insert load msck select set show truncate use with";
    verbs.split(' ').any(|verb| word.eq_ignore_ascii_case(verb))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = "\u{feff}-- it's; a comment\r\nselect ';', \"a\r\n;\" -- ;\r\nfrom t;;\n/* a\n; */ dfs -ls /a/*;\n\
        !echo it's; set a='x;y'; set b=\\;;\nset c=1；\ndelete\nfrom t where `;` = 1;\nselect 2 -- end";

    #[test]
    fn statements_end_at_semicolons_outside_strings_and_comments() {
        let statements: Vec<_> = split(SCRIPT).collect();
        let expected = [
            (2, "select ';', \"a\n;\" -- ;\nfrom t"),
            (6, "dfs -ls /a/*"),
            (7, "!echo it's"),
            (7, "set a='x;y'"),
            (7, "set b=\\;"),
            (8, "set c=1"),
            (9, "delete\nfrom t where `;` = 1"),
            (11, "select 2 -- end"),
        ];
        assert_eq!(statements.iter().map(|found| (found.line, &*found.text)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn an_open_string_or_comment_is_left_for_the_parser_to_refuse() {
        for script in ["select 'a; select 2;", "/* a; select 2;"] {
            assert_eq!(split(script).map(|statement| statement.text).collect::<Vec<_>>(), [script]);
        }
    }

    fn line_by_line(script: &str) -> Vec<Statement> {
        let mut splitter = Splitter::default();
        let mut statements = Vec::new();
        for line in script.split_inclusive('\n') {
            splitter.push(line);
            statements.extend(&mut splitter);
        }
        splitter.close();
        statements.extend(splitter);
        statements
    }

    #[test]
    fn a_statement_is_given_as_soon_as_it_ends() {
        let mut splitter = Splitter::default();
        splitter.push("select 1; select\n");
        assert_eq!(splitter.by_ref().count(), 1);
        assert_eq!(splitter.unfinished(), "select\n");
    }

    proptest::proptest! {
        #[test]
        fn lines_one_at_a_time_split_as_the_whole_does(script in r#"(set |!|a|中|;|；|'|"|`|\\|--|/\*|\*/| |\n){0,30}"#) {
            proptest::prop_assert_eq!(line_by_line(&script), split(&script).collect::<Vec<_>>());
        }
    }
}
