//! What Tab offers.

use itertools::Itertools;
use rustyline::completion::{FilenameCompleter, Pair};

use super::situation::{self, Mention, Situation};
use super::{keywords, open_statement};
use crate::session::Session;
use crate::settings::OutputFormat;
use crate::shell::terminal::visible;
use crate::syntax::command::{COMMANDS, Command, RESOURCE_KINDS, Verb, resource_kind};
use crate::syntax::quoting::{plain_name, quote_name};
use crate::syntax::tokens::{Kind, Token, tokens};

/// Where the text to replace starts, and what it can become.
type Completion = rustyline::Result<(usize, Vec<Pair>)>;

pub fn candidates(line: &str, cursor: usize, session: &Session) -> Completion {
    let start = cursor - open_statement(&line[..cursor]).len();
    let typed = &line[start..cursor];
    let (at, pairs) = match Command::parse(typed) {
        Some(command) if typed.contains(char::is_whitespace) => in_command(command, typed, session)?,
        _ => in_sql(&line[start..], typed.len(), session)?,
    };
    Ok((start + at, pairs))
}

fn in_command(command: Command, typed: &str, session: &Session) -> Completion {
    let names: Vec<String> = match command.verb {
        Verb::Set | Verb::Reset if typed.contains('=') && typed.contains(OutputFormat::KEY) => OutputFormat::names(),
        Verb::Set | Verb::Reset if typed.contains('=') => vec!["true".into(), "false".into()],
        Verb::Set | Verb::Reset => {
            let settings = session.settings();
            settings.keys().map(String::from).chain(settings.variables().keys().cloned()).collect()
        }
        Verb::OutputFormat => OutputFormat::names(),
        Verb::Help => session.functions().names().map(String::from).collect(),
        Verb::Add | Verb::List | Verb::Delete if resource_kind(&command.argument()).is_none() => {
            RESOURCE_KINDS.map(String::from).into()
        }
        _ => return FilenameCompleter::new().complete_path(typed, typed.len()),
    };
    let prefix = typed.rsplit([' ', '\t', '\n', '=']).next().unwrap_or_default();
    Ok((typed.len() - prefix.len(), starting_with(prefix, names.into_iter().map(|name| pair(&name, "")))))
}

fn in_sql(statement: &str, cursor: usize, session: &Session) -> Completion {
    let typed = &statement[..cursor];
    let mut before: Vec<_> = tokens(typed, 0).collect();
    let is_under_cursor = |token: &mut Token| token.span.end == cursor && (token.kind != Kind::Symbol || token.is("!"));
    let partial = before.pop_if(is_under_cursor);
    let partial = match (&before[..], partial) {
        ([bang], Some(_)) if bang.is("!") => before.pop().map(|bang| (bang.span.start, Kind::Word)),
        _ => partial.map(|token| (token.span.start, token.kind)),
    };
    let (start, kind) = partial.unwrap_or((cursor, Kind::Word));
    let prefix = &typed[start..];
    before.retain(|token| token.kind != Kind::Comment);

    if before.last().is_some_and(|last| ["inpath", "location", "directory"].iter().any(|word| last.is(word))) {
        return path(prefix).map(|(at, pairs)| (start + at, pairs));
    }
    if !matches!(kind, Kind::Word | Kind::Symbol) && !prefix.starts_with('`') {
        return Ok((cursor, Vec::new()));
    }
    let after =
        tokens(statement, cursor).take_while(|token| !token.is(";")).filter(|token| token.kind != Kind::Comment);
    let all: Vec<_> = before.iter().copied().chain(after).collect();
    let names = Names { session, prefix, tokens: &all };
    Ok((start, names.for_situation(situation::situation(&before))))
}

/// `typed` is the start of a string, or nothing yet.
fn path(typed: &str) -> Completion {
    let quote = typed.chars().next().unwrap_or('\'');
    if !matches!(quote, '\'' | '"') {
        return Ok((0, Vec::new()));
    }
    let opened = format!("'{}", typed.get(1..).unwrap_or_default());
    let (_, mut pairs) = FilenameCompleter::new().complete_path(&opened, opened.len())?;
    pairs.retain(|pair| {
        !pair.display.starts_with('.') || opened.rsplit(['\'', '/']).next().is_some_and(|name| name.starts_with('.'))
    });
    for pair in &mut pairs {
        let closer = if pair.replacement.ends_with('/') { String::new() } else { quote.into() };
        pair.replacement = format!("{quote}{}{closer}", pair.replacement);
        pair.display = visible(&pair.display, &[]).into();
    }
    Ok((0, pairs))
}

struct Names<'a> {
    session: &'a Session,
    prefix: &'a str,
    tokens: &'a [Token<'a>],
}

impl Names<'_> {
    /// The likeliest kind of thing that starts with what is typed.
    fn for_situation(&self, situation: Situation) -> Vec<Pair> {
        let or = |likely: Vec<Pair>, others: &dyn Fn() -> Vec<Pair>| if likely.is_empty() { others() } else { likely };
        let any_keyword = || self.keywords(keywords::all());
        let mentions = situation::mentions(self.tokens);
        let likely = match &situation {
            Situation::Statement => {
                let commands = COMMANDS.iter().map(|entry| entry.names[0]).filter(|name| *name != "!");
                self.keywords(keywords::STATEMENTS.split_whitespace().chain(commands))
            }
            Situation::Database => self.databases(""),
            Situation::Table => {
                let tables = self.tables(self.session.database()).chain(situation::named_queries(self.tokens));
                or(self.names(tables, ""), &|| self.databases("."))
            }
            Situation::Member(owner) => return self.members(owner, &mentions),
            // The select list is usually typed before its FROM.
            Situation::Value if mentions.is_empty() => {
                let mention = |table| Mention { database: None, table, alias: None };
                let columns = self.tables(self.session.database()).flat_map(|table| self.columns(&mention(table)));
                [self.names(columns, ""), self.functions()].concat()
            }
            Situation::Value => {
                let columns = mentions.iter().flat_map(|mention| self.columns(mention));
                or(self.names(columns.chain(situation::column_aliases(self.tokens)), ""), &|| self.functions())
            }
            Situation::Keyword => Vec::new(),
        };
        if self.prefix.is_empty() && situation != Situation::Keyword { likely } else { or(likely, &any_keyword) }
    }

    fn members(&self, owner: &str, mentions: &[Mention]) -> Vec<Pair> {
        let is_owner = |mention: &&Mention| mention.alias.as_deref() == Some(owner) || mention.table == owner;
        let mut names: Vec<_> = mentions.iter().filter(is_owner).flat_map(|mention| self.columns(mention)).collect();
        names.extend(self.tables(owner).chain(self.functions_in(owner).map(String::from)));
        if names.is_empty() {
            // A subquery's alias: its columns are among those of the statement.
            names.extend(mentions.iter().flat_map(|mention| self.columns(mention)));
            names.extend(situation::column_aliases(self.tokens));
        }
        self.names(names.into_iter(), "")
    }

    fn databases(&self, suffix: &str) -> Vec<Pair> {
        self.names(self.session.catalog().databases().map(|database| database.name.clone()), suffix)
    }

    fn tables(&self, database: &str) -> impl Iterator<Item = String> {
        self.session.catalog().tables(database).map(|table| table.name.clone())
    }

    fn columns(&self, mention: &Mention) -> Vec<String> {
        let database = mention.database.as_deref().unwrap_or(self.session.database());
        let Some(table) = self.session.catalog().find(database, &mention.table) else { return Vec::new() };
        table.columns.iter().chain(&table.partition_columns).map(|column| column.name.clone()).collect()
    }

    /// The permanent functions of `database`, without its name in front.
    fn functions_in(&self, database: &str) -> impl Iterator<Item = &str> {
        let found = self.session.catalog().database(database).ok();
        found.into_iter().flat_map(|database| database.functions.keys().map(String::as_str))
    }

    /// There are too many to list before a letter is typed.
    fn functions(&self) -> Vec<Pair> {
        if self.prefix.is_empty() {
            return Vec::new();
        }
        let names = self.functions_in(self.session.database()).chain(self.session.functions().names());
        let names = names.filter(|name| name.starts_with(char::is_alphabetic));
        let calls = names
            .filter(|name| !keywords::VALUES.split(' ').contains(name))
            .map(|name| pair(&self.in_typed_case(name), "("));
        [starting_with(self.prefix, calls), self.keywords(keywords::VALUES.split_whitespace())].concat()
    }

    fn names(&self, names: impl Iterator<Item = String>, suffix: &str) -> Vec<Pair> {
        let written =
            |name: &str| if self.prefix.starts_with('`') { quote_name(name) } else { plain_name(name).into() };
        starting_with(self.prefix, names.map(|name| pair(&written(&name), suffix)))
    }

    fn keywords<'k>(&self, keywords: impl Iterator<Item = &'k str>) -> Vec<Pair> {
        starting_with(self.prefix, keywords.map(|keyword| pair(&self.in_typed_case(keyword), "")))
    }

    fn in_typed_case(&self, word: &str) -> String {
        if self.prefix.starts_with(char::is_uppercase) { word.to_uppercase() } else { word.into() }
    }
}

fn pair(name: &str, suffix: &str) -> Pair {
    let display = visible(name, &[]).into_owned();
    Pair { replacement: format!("{display}{suffix}"), display }
}

fn starting_with(prefix: &str, pairs: impl Iterator<Item = Pair>) -> Vec<Pair> {
    let prefix = prefix.trim_start_matches('`').to_lowercase();
    let fitting = pairs.filter(|pair| pair.display.trim_start_matches('`').to_lowercase().starts_with(&prefix));
    fitting.sorted_by(|a, b| a.display.cmp(&b.display)).dedup_by(|a, b| a.display == b.display).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::session::Options;

    #[test]
    fn completion_knows_where_it_is() {
        let mut session = Session::new(Options::default()).unwrap();
        for sql in [
            "create database shop",
            "create temporary macro discounted(price double) price * 0.9",
            "create table shop.orders (order_id int, `from` string)",
            "create table visits (user_id int, 城市 string) partitioned by (dt string)",
        ] {
            session.execute(sql).unwrap();
        }
        let cases = [
            ("select 1; SEL|", "SELECT"),
            ("sou|", "source"),
            ("select disco|", "discounted("),
            ("!out|", "!outputformat"),
            ("use s|", "shop"),
            ("select * from |", "visits"),
            ("select * from visits, sh|", "shop."),
            ("select * from shop.|", "orders"),
            ("with recent as (select 1) select * from re|", "recent"),
            ("select | from visits; select order_id from shop.orders", "dt user_id 城市"),
            ("select o.| from visits v join shop.orders as o", "`from` order_id"),
            ("select sum(user_id) total from visits order by to|", "total"),
            ("select count(城| from visits", "城市"),
            ("select user_|", "user_id"),
            ("select -- note\n城| from visits", "城市"),
            ("select coale| from visits", "coalesce("),
            ("select * from visits wh|", "when where"),
            ("select 'vi|", ""),
            ("load data local inpath 'Cargo.t|", "'Cargo.toml'"),
            ("source Cargo.l|", "Cargo.lock"),
            ("set hive.cli.print.h|", "hive.cli.print.header"),
            ("!outputformat v|", "vertical"),
        ];
        for (marked, expected) in cases {
            let (_, pairs) = candidates(&marked.replace('|', ""), marked.find('|').unwrap(), &session).unwrap();
            assert_eq!(pairs.iter().map(|pair| &pair.replacement).join(" "), expected, "{marked}");
        }
    }
}
