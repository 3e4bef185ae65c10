//! `hivelite test`: runs scripts, and checks the answers that are written in them as comments.

mod answer;
mod case;
mod discover;
mod junit;
mod worker;

use std::fmt::Write as _;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use rayon::prelude::*;

use self::case::CaseFile;
use self::worker::Outcome;
use super::flags::{ClusterFlags, Definitions};
use super::runner::{Flow, Stop};
use super::terminal::harmless;
use crate::error::{Error, Result};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Test files, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Write the actual answers into the files
    #[arg(long)]
    update: bool,

    /// Write a report in JUnit's XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    #[command(flatten)]
    definitions: Definitions,

    #[command(flatten)]
    cluster: ClusterFlags,

    /// Run the one file in this process, and print what each statement gave
    #[arg(long, hide = true)]
    worker: bool,
}

/// How one file did.
struct Report {
    path: PathBuf,
    checks: Vec<Check>,
    /// What `--update` has to say.
    updates: Vec<String>,
    time: Duration,
}

/// A statement that has an answer, or that failed without one.
struct Check {
    line: usize,
    sql: String,
    failure: Option<String>,
}

pub fn run(options: &Options, out: &mut dyn Write) -> Flow {
    if options.worker {
        return options.paths.iter().try_for_each(|path| worker::serve(path, options, out));
    }
    let files = discover::test_files(&options.paths)?;
    let (sender, finished) = mpsc::channel();
    let mut reports = Vec::new();
    thread::scope(|scope| -> Flow {
        scope
            .spawn(move || files.par_iter().with_max_len(1).try_for_each(|path| sender.send(test(path, options)).ok()));
        for report in finished {
            write!(out, "{}", harmless(&report.describe()))?;
            out.flush()?;
            reports.push(report);
        }
        Ok(())
    })
    // Tests whose outcome nobody saw have not passed.
    .map_err(|stop| if matches!(stop, Stop::Quit) { Stop::Reported } else { stop })?;
    reports.sort_by(|a, b| a.path.cmp(&b.path));
    if let Some(path) = &options.junit {
        fs::write(path, junit::document(&reports)).map_err(|cause| Error::io(path, cause))?;
    }
    let checks: usize = reports.iter().map(|report| report.checks.len()).sum();
    let failed: usize = reports.iter().map(Report::failed).sum();
    let summary = writeln!(out, "{} passed, {failed} failed, in {} file(s)", checks - failed, reports.len());
    if failed > 0 { Err(Stop::Reported) } else { Ok(summary?) }
}

fn test(path: &Path, options: &Options) -> Report {
    let started = Instant::now();
    let mut report = Report { path: path.into(), checks: Vec::new(), updates: Vec::new(), time: Duration::ZERO };
    if let Err(error) = report.fill(options) {
        report.checks.push(Check { line: 1, sql: "the file as a whole".into(), failure: Some(error.to_string()) });
    }
    report.time = started.elapsed();
    report
}

impl Report {
    fn fill(&mut self, options: &Options) -> Result<()> {
        let mut file = CaseFile::read(&self.path)?;
        let outcomes = worker::run(&self.path, options)?;
        for (case, outcome) in file.cases.iter_mut().zip(outcomes) {
            if options.update && case.update(&outcome) {
                let change = match &outcome {
                    Outcome::Failed(error) => format!("now expects this failure\n{}", indented(error)),
                    _ => "has a new answer\n".into(),
                };
                self.updates.push(format!("{}:{}: {change}", self.path.display(), case.statement.line));
            }
            let failure = answer::mismatch(case.answer.as_ref(), &outcome);
            if failure.is_some() || case.answer.is_some() {
                self.checks.push(Check { line: case.statement.line, sql: case.summary(), failure });
            }
        }
        if self.updates.is_empty() { Ok(()) } else { file.write(&self.path) }
    }

    fn failed(&self) -> usize {
        self.checks.iter().filter(|check| check.failure.is_some()).count()
    }

    fn describe(&self) -> String {
        let path = self.path.display();
        let mut text = match self.failed() {
            0 => format!("ok    {path} ({} checked)\n", self.checks.len()),
            failed => format!("FAIL  {path} ({failed} of {} failed)\n", self.checks.len()),
        };
        text += &self.updates.concat();
        for Check { line, sql, failure } in &self.checks {
            if let Some(failure) = failure {
                _ = write!(text, "{path}:{line}: {sql}\n{}\n", indented(failure));
            }
        }
        text
    }
}

fn indented(text: &str) -> String {
    text.split_terminator('\n').map(|line| format!("    {line}\n")).collect()
}
