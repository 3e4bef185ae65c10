//! Each file runs in a process of its own. That gives it its own current folder, and keeps a crash to itself.

use std::env;
use std::io::{self, Write};
use std::iter::repeat;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::case::CaseFile;
use crate::error::{Error, ErrorKind, Result};
use crate::session::{Options, Session};
use crate::settings::OutputFormat;
use crate::shell::failure::Place;
use crate::shell::interrupt;
use crate::shell::runner::{Flow, Mode, Runner, Stop};
use crate::temporary::TemporaryFolder;

/// What one statement did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Done,
    /// The lines that `hivelite -S` prints.
    Rows(Vec<String>),
    Failed(String),
    /// A fault of hivelite's own, which no answer accepts.
    Crashed(String),
}

/// The outcome of each statement in the file at `path`, and after those a crash without end.
pub fn run(path: &Path, options: &super::Options) -> Result<impl Iterator<Item = Outcome> + use<>> {
    let finished = env::current_exe()
        .and_then(|program| {
            let mut worker = Command::new(program);
            worker
                .args(["test", "--worker"])
                .args(options.definitions.to_flags())
                .args(options.cluster.to_flags())
                .arg("--")
                .arg(path)
                .stdin(Stdio::null())
                .output()
        })
        .map_err(|cause| Error::io(path, cause))?;
    let outcomes: Vec<Outcome> =
        serde_json::Deserializer::from_slice(&finished.stdout).into_iter().map_while(Result::ok).collect();
    let ending =
        format!("the test ended early, with {}\n{}", finished.status, String::from_utf8_lossy(&finished.stderr));
    Ok(outcomes.into_iter().chain(repeat(Outcome::Crashed(ending))))
}

/// The worker's side: prints each statement's outcome as a line of JSON.
pub fn serve(path: &Path, options: &super::Options, out: &mut dyn Write) -> Flow {
    let file = CaseFile::read(path)?;
    let mut session = Session::new(Options { cluster: options.cluster.options(), ..Options::default() })?;
    if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        env::set_current_dir(folder).map_err(|cause| Error::io(folder, cause))?;
    }
    let scratch = TemporaryFolder::new()?;
    interrupt::watch(session.interrupter(), false)?;
    session.settings_mut().set_initial(OutputFormat::KEY, &OutputFormat::Hive.name());
    session.settings_mut().define("hivevar:scratch", scratch.path().to_string_lossy());
    options.definitions.apply(session.settings_mut())?;

    let name = path.to_string_lossy();
    for case in &file.cases {
        let outcome = observe(&mut session, Place { script: Some(&name), statement: &case.statement });
        interrupt::check()?;
        writeln!(out, "{}", serde_json::to_string(&outcome).map_err(io::Error::from)?)?;
        out.flush()?;
    }
    Ok(())
}

/// A `quit` ends only the script that the test runs, whose tables are still to be checked.
fn observe(session: &mut Session, place: Place) -> Outcome {
    let (mut printed, mut errors) = (Vec::new(), Vec::new());
    let mut runner = Runner::new(session, &mut printed, &mut errors, Mode { silent: true, ..Mode::default() });
    let flow = runner.run(place.statement);
    let is_crash = matches!(&flow, Err(Stop::Error(error)) if error.kind() == ErrorKind::Internal);
    _ = runner.report(flow, place);
    let gave_result = runner.gave_result;
    let [printed, errors] = [&printed, &errors].map(|bytes| String::from_utf8_lossy(bytes));
    if is_crash {
        Outcome::Crashed(errors.into())
    } else if !errors.is_empty() {
        Outcome::Failed(errors.into())
    } else if gave_result || !printed.is_empty() {
        Outcome::Rows(printed.split_terminator('\n').map(String::from).collect())
    } else {
        Outcome::Done
    }
}
