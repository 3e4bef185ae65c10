//! `dfs`: Hadoop's file commands, on the local folders that stand for its file system.

mod change;
mod inspect;
mod paths;

use self::paths::Paths;
use crate::catalog::FileSystem;
use crate::error::{Error, Result};
use crate::output::{Output, Rows};
use crate::syntax::command::words;

struct Action {
    names: &'static [&'static str],
    options: &'static [&'static str],
    operands: &'static str,
    run: fn(&Request) -> Result<Output>,
}

const fn action(
    names: &'static [&'static str],
    options: &'static [&'static str],
    operands: &'static str,
    run: fn(&Request) -> Result<Output>,
) -> Action {
    Action { names, options, operands, run }
}

const ACTIONS: &[Action] = &[
    action(&["-cat", "-text"], &[], "PATH...", inspect::cat),
    action(&["-chmod", "-chown", "-chgrp", "-setrep"], &["-R", "-w"], "VALUE PATH...", change::nothing),
    action(&["-count"], &["-h"], "PATH...", inspect::count),
    action(&["-cp"], &["-f", "-p"], "PATH... PATH", change::copy_within),
    action(&["-du"], &["-s", "-h"], "PATH...", inspect::disk_usage),
    action(&["-get", "-copyToLocal"], &["-f", "-p"], "PATH... LOCAL", change::get),
    action(&["-getmerge"], &[], "PATH... LOCAL", change::get_merged),
    action(&["-help"], &[], "", |_| Ok(lines(ACTIONS.iter().map(Action::usage).collect()))),
    action(&["-ls", "-lsr"], &["-R", "-d", "-h", "-C"], "[PATH...]", inspect::list),
    action(&["-mkdir"], &["-p"], "PATH...", change::make_folders),
    action(&["-mv"], &[], "PATH... PATH", change::rename),
    action(&["-put", "-copyFromLocal"], &["-f", "-p"], "LOCAL... PATH", change::put),
    action(&["-rm", "-rmr"], &["-r", "-R", "-f", "-skipTrash"], "PATH...", change::remove),
    action(&["-rmdir"], &[], "PATH...", change::remove_empty),
    action(&["-test"], &["-e", "-d", "-f", "-s", "-z"], "PATH", inspect::test),
    action(&["-touchz", "-touch"], &[], "PATH...", change::touch),
];

impl Action {
    fn usage(&self) -> String {
        let options: String = self.options.iter().map(|option| format!("[{option}] ")).collect();
        format!("dfs {} {options}{}", self.names.join("|"), self.operands).trim_end().into()
    }
}

struct Request<'a> {
    name: &'a str,
    options: &'a [&'a str],
    operands: &'a [&'a str],
    paths: Paths<'a>,
}

impl Request<'_> {
    fn has(&self, option: &str) -> bool {
        self.options.contains(&option)
    }
}

pub fn run(argument: &str, files: &FileSystem) -> Result<Output> {
    let words = words(argument);
    let (&name, rest) = words.split_first().unwrap_or((&"-help", &[]));
    let action = ACTIONS.iter().find(|action| action.names.contains(&name)).ok_or_else(|| {
        let error = Error::semantic(format!("dfs has no command `{name}`")).with_help("`dfs -help` lists them");
        error.suggesting(name, ACTIONS.iter().flat_map(|action| action.names))
    })?;
    let (options, operands) = rest.split_at(rest.iter().take_while(|word| word.starts_with('-')).count());
    let needed = action.operands.split_whitespace().filter(|operand| !operand.starts_with('[')).count();
    if operands.len() < needed || options.iter().any(|option| !action.options.contains(option)) {
        return Err(Error::syntax(format!("expected {}", action.usage())));
    }
    (action.run)(&Request { name, options, operands, paths: Paths(files) })
}

fn lines(lines: Vec<String>) -> Output {
    Rows::of_lines([Ok(lines)]).into()
}
