//! Runs statements one after another, and prints what each gives.

use std::io::{self, Write};
use std::time::Instant;

use super::failure::{self, Place};
use super::input::Script;
use super::print::Printer;
use super::progress::{AfterProgress, Progress};
use super::{interrupt, terminal};
use crate::error::{Error, ErrorKind};
use crate::output::{Output, Purpose};
use crate::secrets;
use crate::session::Session;
use crate::syntax::command::{COMMANDS, Command, Verb};
use crate::syntax::script::Statement;
use crate::syntax::variables;

/// Why a script does not go on.
#[derive(Debug)]
pub enum Stop {
    Error(Error),
    /// A failure that the user has been told of.
    Reported,
    /// `quit`, or nobody reads the output any more.
    Quit,
}

pub type Flow<T = ()> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

impl From<io::Error> for Stop {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Stop::Quit,
            _ => Stop::Error(Error::new(ErrorKind::Io, format!("cannot write the output: {cause}"))),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub silent: bool,
    pub verbose: bool,
    pub out_is_terminal: bool,
    pub err_is_terminal: bool,
    pub at_prompt: bool,
}

pub struct Runner<'a> {
    pub session: &'a mut Session,
    pub out: &'a mut dyn Write,
    pub err: &'a mut dyn Write,
    pub mode: Mode,
    /// How many `SOURCE` commands are under way.
    pub depth: usize,
    /// Whether any statement gave a result, even one with no rows.
    pub gave_result: bool,
}

impl<'a> Runner<'a> {
    pub fn new(session: &'a mut Session, out: &'a mut dyn Write, err: &'a mut dyn Write, mode: Mode) -> Self {
        Self { session, out, err, mode, depth: 0, gave_result: false }
    }

    pub fn run_script(&mut self, mut script: Script) -> Flow {
        // As in Hive, an error at the prompt costs the rest of its line, and not the lines pasted after it.
        let is_typed = self.mode.at_prompt && self.depth == 0;
        let mut failed_line = None;
        while let Some(statement) = script.next_statement()? {
            if failed_line == Some(statement.line) {
                continue;
            }
            let outcome = script.check_encoding(&statement).map_err(Stop::from).and_then(|()| self.run(&statement));
            match self.report(outcome, Place { script: script.name.as_deref(), statement: &statement }) {
                Err(stop) if interrupt::is_pending() => return Err(stop),
                Err(Stop::Reported) if self.session.settings().is_true("hive.cli.errors.ignore") => {}
                Err(Stop::Reported) if is_typed => failed_line = statement.closing_line,
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Tells the user of the error in `outcome`, if there is one.
    pub fn report(&mut self, outcome: Flow, place: Place) -> Flow {
        let Err(Stop::Error(error)) = outcome else { return outcome };
        let error = suggest_command(error, &place.statement.text);
        // The error is told even where the output is what failed.
        _ = self.out.flush();
        self.err.write_all(failure::describe(&error, Some(place), self.mode.err_is_terminal).as_bytes())?;
        Err(Stop::Reported)
    }

    pub fn run(&mut self, statement: &Statement) -> Flow {
        interrupt::check()?;
        let text = &statement.text;
        if self.mode.verbose {
            let replaced = variables::replace(text, self.session.settings())?;
            writeln!(self.out, "{}", terminal::harmless(&secrets::hide(&replaced)))?;
            self.out.flush()?;
        }
        let Some(command) = Command::parse(text) else { return self.run_sql(text) };
        let argument = || variables::replace(&command.argument(), self.session.settings()).map(String::from);
        match command.verb {
            Verb::Source => self.source(&argument()?)?,
            Verb::System => self.system(&argument()?)?,
            Verb::Help => self.help(&argument()?)?,
            Verb::OutputFormat => self.choose_format(&argument()?)?,
            Verb::Quit => return Err(Stop::Quit),
            Verb::Set | Verb::Reset | Verb::Add | Verb::List | Verb::Delete | Verb::Dfs => {
                let output = self.session.execute(text)?;
                self.show(output, None)?;
            }
        }
        Ok(self.out.flush()?)
    }

    fn run_sql(&mut self, sql: &str) -> Flow {
        let started = Instant::now();
        let progress = (self.mode.err_is_terminal && !self.mode.silent).then(Progress::start);
        let output = self.session.execute(sql)?;
        let has_result = !output.results.is_empty();
        let fetched = self.show(output, progress)?;
        let time = format!("Time taken: {:.3} seconds", started.elapsed().as_secs_f64());
        self.remark(&match fetched {
            Some(count) => format!("{time}, Fetched {count} row(s)"),
            None if has_result => time,
            None => format!("OK\n{time}"),
        })
    }

    /// Gives the number of rows in the last result that has rows rather than lines.
    fn show(&mut self, output: Output, progress: Option<Progress>) -> Flow<Option<usize>> {
        let printer = Printer::new(self.session.settings(), self.mode.out_is_terminal);
        let mut out = AfterProgress { progress, out: self.out };
        let (mut fetched, mut remarks) = (None, output.notices);
        for (position, rows) in output.results.into_iter().enumerate() {
            self.gave_result = true;
            let is_counted = rows.purpose != Purpose::Lines;
            let count = printer.print(rows, position, &mut out, &mut remarks)?;
            fetched = is_counted.then_some(count).or(fetched);
        }
        drop(out);
        remarks.extend(self.session.take_notices());
        self.out.flush()?;
        remarks.iter().try_for_each(|remark| self.remark(remark))?;
        Ok(fetched)
    }

    /// Writes to standard error what `-S` leaves out.
    fn remark(&mut self, text: &str) -> Flow {
        if !self.mode.silent {
            self.err.write_all(format!("{}\n", terminal::harmless(text)).as_bytes())?;
        }
        Ok(())
    }
}

/// The parser knows SQL's keywords, but not the names of commands.
fn suggest_command(error: Error, statement: &str) -> Error {
    let is_at_start = error.kind() == ErrorKind::Syntax && error.span().is_some_and(|span| span.start == 0);
    match statement.split_whitespace().next().filter(|_| is_at_start && error.help().is_none()) {
        Some(word) => error.suggesting(word, COMMANDS.iter().flat_map(|entry| entry.names)),
        None => error,
    }
}
