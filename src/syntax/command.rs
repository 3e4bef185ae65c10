//! The commands that are not SQL. What follows their name is raw text, with no tokens.

use super::tokens::{Kind, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Set,
    Reset,
    Add,
    List,
    Delete,
    Dfs,
    Source,
    OutputFormat,
    System,
    Help,
    Quit,
}

pub struct Entry {
    pub verb: Verb,
    /// The first is the usual one. The others that start with `!` are Beeline's.
    pub names: &'static [&'static str],
    pub usage: &'static str,
    pub help: &'static str,
}

const fn entry(verb: Verb, names: &'static [&'static str], usage: &'static str, help: &'static str) -> Entry {
    Entry { verb, names, usage, help }
}

/// Drives splitting, dispatch, `help`, completion and "did you mean". The first entry that matches counts.
pub const COMMANDS: &[Entry] = &[
    entry(Verb::Set, &["set"], "SET [KEY[=VALUE] | -v]", "Change or show settings and variables"),
    entry(Verb::Reset, &["reset"], "RESET [KEY...]", "Put settings back as they were at the start"),
    entry(Verb::Source, &["source", "!run"], "SOURCE FILE", "Run a script"),
    entry(Verb::Add, &["add"], "ADD FILE|JAR|ARCHIVE PATH...", "Add resources to the session"),
    entry(Verb::List, &["list"], "LIST FILES|JARS|ARCHIVES", "Show the resources"),
    entry(Verb::Delete, &["delete"], "DELETE FILE|JAR|ARCHIVE [PATH...]", "Take resources off the list"),
    entry(Verb::Dfs, &["dfs"], "dfs -ls|-cat|-put|-help|...", "Work on the files behind hdfs:// paths"),
    entry(
        Verb::OutputFormat,
        &["!outputformat", "!set outputformat"],
        "!outputformat FORMAT",
        "table vertical csv2 tsv2 json markdown hive",
    ),
    entry(Verb::Help, &["help", "!help"], "help [FUNCTION]", "Show this page, or explain a function"),
    entry(Verb::Quit, &["quit", "exit", "!quit", "!q"], "quit, exit", "Leave"),
    entry(Verb::System, &["!"], "!COMMAND", "Run a command with sh"),
];

/// What `ADD`, `LIST` and `DELETE` work on.
pub const RESOURCE_KINDS: [&str; 3] = ["file", "jar", "archive"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Command<'a> {
    pub verb: Verb,
    /// All that follows the name.
    rest: &'a str,
}

impl<'a> Command<'a> {
    /// The command that `statement` is, or `None` if it is SQL.
    pub fn parse(statement: &'a str) -> Option<Self> {
        let mut text = statement.trim_start();
        if text.starts_with(['-', '/']) {
            text = &text[tokens(text, 0).find(|token| token.kind != Kind::Comment)?.span.start..];
        }
        let mut names = COMMANDS.iter().flat_map(|entry| entry.names.iter().map(|name| (entry.verb, *name)));
        let (verb, rest) = names.find_map(|(verb, name)| Some((verb, after_name(text, name)?)))?;
        (verb != Verb::Delete || resource_kind(rest).is_some()).then_some(Self { verb, rest })
    }

    /// What follows the name, in which `\;` stands for `;`.
    pub fn argument(&self) -> String {
        let rest = self.rest.trim();
        let unterminated = rest.strip_suffix(';').filter(|text| !text.ends_with('\\'));
        unterminated.unwrap_or(rest).trim_end().replace("\\;", ";")
    }

    pub fn usage(&self) -> &'static str {
        COMMANDS.iter().find(|entry| entry.verb == self.verb).map_or("", |entry| entry.usage)
    }
}

fn after_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(name.len())?;
    let ends = name == "!" || rest.chars().next().is_none_or(|c| c.is_whitespace() || matches!(c, ';' | '；'));
    (start.eq_ignore_ascii_case(name) && ends).then_some(rest)
}

/// Which of [`RESOURCE_KINDS`] `text` starts with, in the singular or the plural, and the rest.
pub fn resource_kind(text: &str) -> Option<(&'static str, &str)> {
    let text = text.trim_start();
    let named = |kind: &str| after_name(text, kind).or_else(|| after_name(text, &format!("{kind}s")));
    RESOURCE_KINDS.into_iter().find_map(|kind| Some((kind, named(kind)?)))
}

/// The words of an argument. Quotes hold a word with spaces together.
pub fn words(argument: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = argument.trim_start();
    while let Some(first) = rest.chars().next() {
        let quoted = matches!(first, '\'' | '"').then(|| rest[1..].split_once(first)).flatten();
        let (word, after) = quoted.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        words.push(word);
        rest = after.trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Option<(Verb, String)> {
        Command::parse(text).map(|command| (command.verb, command.argument()))
    }

    #[test]
    fn commands_take_raw_text() {
        assert_eq!(parsed("-- why\n SET a = it's\\; /* ;"), Some((Verb::Set, "a = it's; /*".into())));
        assert_eq!(parsed("delete jars;"), Some((Verb::Delete, "jars".into())));
        assert_eq!(parsed("!quit"), Some((Verb::Quit, String::new())));
        assert_eq!(parsed("!quota -v"), Some((Verb::System, "quota -v".into())));
        assert_eq!(parsed("!exit 3"), Some((Verb::System, "exit 3".into())));
    }

    #[test]
    fn sql_is_no_command() {
        for sql in ["delete from files", "settle", "select 1", "", "-- set", "集合"] {
            assert_eq!(parsed(sql), None);
        }
    }

    #[test]
    fn quotes_hold_a_word_together() {
        assert_eq!(words(" -put 'a b'  it's \"c"), ["-put", "a b", "it's", "\"c"]);
    }
}
