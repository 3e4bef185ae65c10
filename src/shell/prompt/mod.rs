//! The prompt: reads statements with a line editor, and carries on after an error.

mod complete;
mod highlight;
mod history;
mod keys;
mod keywords;
mod margin;
mod situation;

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, ColorMode, CompletionType, Config, Context, Editor};

use self::history::HistoryFile;
use self::margin::Margin;
use super::input::Script;
use super::runner::{Flow, Mode, Runner, Stop};
use super::{interrupt, terminal};
use crate::error::{Error, ErrorKind};
use crate::session::Session;
use crate::syntax::command::{Command, Verb};
use crate::syntax::script::Splitter;
use crate::syntax::tokens::{Kind, tokens};

const HISTORY_SIZE: usize = 2000;

pub fn run(session: Session, out: &mut dyn Write, mode: Mode) -> Flow {
    let session = Rc::new(RefCell::new(session));
    let margin = Margin::default();
    margin.fit(&prompt(&session.borrow()));
    let config = config(mode)?;
    let mut history = HistoryFile::open(&config);
    let mut editor = Editor::with_config(config).map_err(unusable)?;
    editor.set_helper(Some(Helper { session: session.clone() }));
    keys::bind(&mut editor, &margin);
    for entry in history.entries() {
        editor.add_history_entry(margin.added(entry)).map_err(unusable)?;
    }
    if !mode.silent {
        writeln!(
            io::stderr(),
            "hivelite {}. End statements with `;`. Type `help` for more.",
            env!("CARGO_PKG_VERSION")
        )?;
    }
    loop {
        let prompt = prompt(&session.borrow());
        margin.fit(&prompt);
        let entry = match editor.readline(&prompt) {
            Ok(typed) => margin::removed(&typed),
            Err(ReadlineError::Interrupted) => continue,
            // A key in another encoding than UTF-8 costs the line, not the session and its tables.
            Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                writeln!(io::stderr(), "FAILED: the terminal sent text that is not UTF-8")?;
                continue;
            }
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(unusable(cause)),
        };
        editor.add_history_entry(margin.added(entry.trim())).map_err(unusable)?;
        history.append(entry.trim());
        interrupt::clear();
        let outcome = Runner::new(&mut session.borrow_mut(), out, &mut io::stderr(), Mode { at_prompt: true, ..mode })
            .run_script(Script::of_text(&entry));
        if !matches!(outcome, Err(Stop::Reported)) {
            outcome?;
        }
    }
}

fn config(mode: Mode) -> Flow<Config> {
    Ok(Config::builder()
        .max_history_size(HISTORY_SIZE)
        .map_err(unusable)?
        .completion_type(CompletionType::List)
        .completion_show_all_if_ambiguous(true)
        // The highlighter also draws the margin, so it is needed even where colours are not wanted.
        .color_mode(ColorMode::Forced)
        // In `hivelite | tee log`, editing stays on the screen.
        .behavior(if mode.out_is_terminal { Behavior::Stdio } else { Behavior::PreferTerm })
        .build())
}

fn unusable(cause: ReadlineError) -> Stop {
    Error::new(ErrorKind::Io, format!("cannot use the terminal: {cause}")).into()
}

fn prompt(session: &Session) -> String {
    let settings = session.settings();
    let name = settings.get("hive.cli.prompt").unwrap_or_default();
    let shows_database = settings.is_true("hive.cli.print.current.db");
    let prompt = if shows_database { format!("{name} ({})> ", session.database()) } else { format!("{name}> ") };
    terminal::visible(&prompt, &[]).into()
}

/// The statement that is still open at the end of `text`. Empty if there is none.
fn open_statement(text: &str) -> String {
    let mut splitter = Splitter::default();
    splitter.push(text);
    splitter.by_ref().for_each(drop);
    splitter.unfinished().into()
}

/// Whether Enter runs `text`, rather than starting another line.
fn is_ready(text: &str) -> bool {
    let open = open_statement(text);
    match Command::parse(&open) {
        Some(command) => matches!(command.verb, Verb::System | Verb::OutputFormat | Verb::Help | Verb::Quit),
        // The parser names a full-width semicolon, which is better than waiting for a real one.
        None => tokens(&open, 0).filter(|token| token.kind != Kind::Comment).last().is_none_or(|last| last.is("；")),
    }
}

struct Helper {
    session: Rc<RefCell<Session>>,
}

impl rustyline::Helper for Helper {}

impl Hinter for Helper {
    type Hint = String;
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if is_ready(context.input()) { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let text = if terminal::wants_colour() { highlight::coloured(line) } else { line.into() };
        margin::drawn(&text).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor && terminal::wants_colour()
    }
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        complete::candidates(line, cursor, &self.session.borrow())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enter_runs_what_is_complete() {
        for ready in ["", "-- note", "select 1; -- done", "select 1； ", "set a=1；", "!ls", "quit", "help substr"] {
            assert!(is_ready(ready), "{ready}");
        }
        for open in ["select 1", "select 1; select", "select ';", "select '；", "select 1 -- ;", "set a=1", "/* ;"] {
            assert!(!is_ready(open), "{open}");
        }
    }
}
