//! The `hivelite` command: flags, scripts, the prompt, output formats and the test runner.
//!
//! However a statement comes in, the splitter cuts it out and a [`Runner`] runs it, so it means the same everywhere.

mod commands;
mod failure;
mod flags;
mod input;
mod interrupt;
mod print;
mod progress;
mod prompt;
mod runner;
mod terminal;
mod testing;

use std::env;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;

use self::flags::{Flags, Subcommand};
use self::input::Script;
use self::runner::{Flow, Mode, Runner, Stop};
use crate::error::Result;
use crate::execution::{serve_executor, serve_scheduler};
use crate::panics;
use crate::session::Session;
use crate::syntax::quoting::quote_name;

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    panics::hush_expected();
    let flags = Flags::of_process();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
    let outcome = match &flags.subcommand {
        Some(Subcommand::Test(options)) => testing::run(options, &mut out),
        Some(Subcommand::Completions { shell }) => write_completions(*shell, &mut out),
        Some(Subcommand::Scheduler { listen, secret }) => {
            serve(|| serve_scheduler(*listen, secret.secret_file.as_deref()))
        }
        Some(Subcommand::Executor(flags)) => serve(|| serve_executor(&flags.options())),
        None => run(&flags, &mut out),
    };
    match outcome.and_then(|()| Ok(out.flush()?)) {
        Ok(()) | Err(Stop::Quit) => ExitCode::SUCCESS,
        Err(_) if interrupt::is_pending() => ExitCode::from(interrupt::EXIT_STATUS),
        Err(Stop::Reported) => ExitCode::FAILURE,
        Err(Stop::Error(error)) => {
            _ = io::stderr().write_all(failure::describe(&error, None, false).as_bytes());
            ExitCode::FAILURE
        }
    }
}

fn serve(server: impl FnOnce() -> Result<()>) -> Flow {
    interrupt::end_on_any_signal()?;
    Ok(server()?)
}

fn write_completions(shell: clap_complete::Shell, out: &mut dyn Write) -> Flow {
    // Into memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Flags::command(), "hivelite", &mut script);
    Ok(out.write_all(&script)?)
}

fn run(flags: &Flags, out: &mut dyn Write) -> Flow {
    let mut session = Session::new(flags.session_options())?;
    flags.configure(session.settings_mut())?;
    let is_interactive = flags.execute.is_empty() && flags.file.is_empty() && io::stdin().is_terminal();
    interrupt::watch(session.interrupter(), is_interactive)?;
    let mode = Mode {
        silent: flags.silent,
        verbose: flags.verbose,
        out_is_terminal: io::stdout().is_terminal(),
        err_is_terminal: io::stderr().is_terminal(),
        at_prompt: false,
    };
    let mut err = io::stderr();
    prepare(flags, Runner::new(&mut session, out, &mut err, Mode { silent: true, ..mode }))?;
    if is_interactive {
        return prompt::run(session, out, mode);
    }
    let mut runner = Runner::new(&mut session, out, &mut err, mode);
    if flags.execute.is_empty() && flags.file.is_empty() {
        return runner.run_script(Script::of_standard_input());
    }
    flags.execute.iter().try_for_each(|text| runner.run_script(Script::of_text(text)))?;
    flags.file.iter().try_for_each(|path| runner.run_script(Script::named(path, runner.session.catalog().files())?))
}

/// Enters `--database`, and runs the `-i` files or else `~/.hiverc`, as Hive does.
fn prepare(flags: &Flags, mut runner: Runner) -> Flow {
    let enter = |runner: &mut Runner| {
        flags
            .database
            .iter()
            .try_for_each(|name| runner.session.execute(&format!("USE {}", quote_name(name))).map(drop))
    };
    let entered = enter(&mut runner);
    let hiverc = || env::home_dir().map(|home| home.join(".hiverc")).filter(|path| path.is_file());
    let files: Vec<PathBuf> = if flags.init.is_empty() { hiverc().into_iter().collect() } else { flags.init.clone() };
    files.iter().try_for_each(|path| runner.run_script(Script::open(path)?))?;
    // Without a warehouse, only those files can have made the database.
    Ok(entered.or_else(|_| enter(&mut runner))?)
}
