//! The command line, which takes what Hive's does.

use std::env;
use std::ffi::OsString;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, Parser, ValueHint};

use super::testing;
use crate::error::Result;
use crate::execution::{ClusterOptions, ExecutorOptions};
use crate::session::Options;
use crate::settings::{self, OutputFormat, Settings};

const USUAL_SCHEDULER: &str = "127.0.0.1:50050";

/// Apache Hive's SQL shell, with no JVM, Hadoop or server.
///
/// With neither -e nor -f, it runs the script on standard input, or opens a prompt if that is a terminal.
#[derive(Parser)]
#[command(name = "hivelite", version, args_conflicts_with_subcommands = true, args_override_self = true)]
pub struct Flags {
    #[command(subcommand)]
    pub subcommand: Option<Subcommand>,

    /// Run these statements
    #[arg(short, value_name = "SQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub execute: Vec<String>,

    /// Run the statements in this file
    #[arg(short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub file: Vec<String>,

    /// Run this file first, in place of ~/.hiverc
    #[arg(short, value_name = "FILE")]
    pub init: Vec<PathBuf>,

    /// Print only rows, separated by tabs, and errors
    #[arg(short = 'S', long)]
    pub silent: bool,

    /// Print each statement before it runs
    #[arg(short, long)]
    pub verbose: bool,

    #[command(flatten)]
    definitions: Definitions,

    /// Start in this database
    #[arg(long, value_name = "NAME")]
    pub database: Option<String>,

    /// Carry on after a statement fails
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_name = "BOOL", hide_possible_values = true)]
    force: Option<bool>,

    /// How rows are printed [default: table, or hive with -S]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    outputformat: Option<OutputFormat>,

    /// Keep databases and tables in this folder between runs
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    warehouse: Option<PathBuf>,

    /// The folder that stands for the root of hdfs:// paths
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    fs_root: Option<PathBuf>,

    #[command(flatten)]
    machine: Machine,

    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Args)]
pub struct Machine {
    /// How many cores a statement may use [default: all]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// How much memory to use before spilling to disk, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory_limit: Option<usize>,
}

#[derive(Args)]
pub struct Secret {
    /// The file with the cluster's shared secret, which any address but loopback needs
    #[arg(long, value_name = "FILE")]
    pub secret_file: Option<PathBuf>,
}

#[derive(Args)]
pub struct ClusterFlags {
    /// Run queries on the cluster that has this scheduler
    #[arg(long, value_name = "HOST:PORT")]
    cluster: Option<String>,

    #[command(flatten)]
    secret: Secret,
}

impl ClusterFlags {
    pub fn options(&self) -> Option<ClusterOptions> {
        let secret_file = self.secret.secret_file.clone();
        self.cluster.clone().map(|scheduler| ClusterOptions { scheduler, secret_file })
    }

    /// The flags that give another process the same cluster.
    pub fn to_flags(&self) -> impl Iterator<Item = OsString> {
        let scheduler = self.cluster.iter().map(|address| ["--cluster".into(), address.into()]);
        scheduler.chain(self.secret.secret_file.iter().map(|file| ["--secret-file".into(), file.into()])).flatten()
    }
}

#[derive(Args)]
pub struct ExecutorFlags {
    /// The scheduler to work for
    #[arg(long, value_name = "HOST:PORT", default_value = USUAL_SCHEDULER)]
    scheduler: String,

    /// Where the shell and the other executors reach this one. Port 0 is any free one
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,

    /// Run the scripts of TRANSFORM, and functions in Python and Java, for anyone who can use the cluster
    #[arg(long)]
    allow_user_code: bool,

    #[command(flatten)]
    secret: Secret,

    #[command(flatten)]
    machine: Machine,
}

impl ExecutorFlags {
    pub fn options(&self) -> ExecutorOptions {
        ExecutorOptions {
            cluster: ClusterOptions { scheduler: self.scheduler.clone(), secret_file: self.secret.secret_file.clone() },
            listen: self.listen,
            threads: self.machine.threads.map(usize::from),
            memory_limit: self.machine.memory_limit,
            allows_user_code: self.allow_user_code,
        }
    }
}

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Run scripts and check the answers written in them
    Test(testing::Options),
    /// Print the script that completes these flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Hand out a cluster's tasks
    Scheduler {
        #[arg(long, value_name = "IP:PORT", default_value = USUAL_SCHEDULER)]
        listen: SocketAddr,

        #[command(flatten)]
        secret: Secret,
    },
    /// Do a cluster's work on this machine
    Executor(ExecutorFlags),
}

#[derive(Args)]
pub struct Definitions {
    /// Give ${KEY} a value
    #[arg(short = 'd', long, visible_alias = "define", value_name = "KEY=VALUE", value_parser = assignment)]
    hivevar: Vec<(String, String)>,

    /// Change a setting, as SET does
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    hiveconf: Vec<(String, String)>,
}

impl Definitions {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        for (name, value) in &self.hivevar {
            settings.define(format!("hivevar:{name}"), value);
        }
        for (key, value) in &self.hiveconf {
            settings::check(key, value)?;
            settings.set_initial(key, value);
        }
        Ok(())
    }

    /// The flags that give another process the same definitions.
    pub fn to_flags(&self) -> impl Iterator<Item = String> {
        let lists = [("hivevar", &self.hivevar), ("hiveconf", &self.hiveconf)];
        lists
            .into_iter()
            .flat_map(|(flag, list)| list.iter().map(move |(key, value)| format!("--{flag}={key}={value}")))
    }
}

impl Flags {
    pub fn of_process() -> Self {
        let mut flags = Self::parse_from(env::args_os().map(in_usual_spelling));
        let is_named_hive = env::args_os().next().is_some_and(|program| Path::new(&program).ends_with("hive"));
        if flags.silent || is_named_hive {
            flags.outputformat.get_or_insert(OutputFormat::Hive);
        }
        flags
    }

    pub fn session_options(&self) -> Options {
        Options {
            warehouse: self.warehouse.clone(),
            fs_root: self.fs_root.clone(),
            threads: self.machine.threads.map(usize::from),
            memory_limit: self.machine.memory_limit,
            cluster: self.cluster.options(),
        }
    }

    pub fn configure(&self, settings: &mut Settings) -> Result<()> {
        if let Some(format) = self.outputformat {
            settings.set_initial(OutputFormat::KEY, &format.name());
        }
        if let Some(force) = self.force {
            settings.set_initial("hive.cli.errors.ignore", &force.to_string());
        }
        self.definitions.apply(settings)
    }
}

/// Hive takes its long flags with one dash too, and `-H` for help.
fn in_usual_spelling(argument: OsString) -> OsString {
    const LONG: [&str; 8] = ["-hiveconf", "-hivevar", "-define", "-database", "-silent", "-verbose", "-force", "-help"];
    match argument.to_str() {
        Some("-H") => "--help".into(),
        Some(flag) if flag.split('=').next().is_some_and(|name| LONG.contains(&name)) => format!("-{flag}").into(),
        _ => argument,
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

fn size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_lowercase();
    let prefix = unit.strip_suffix("ib").or_else(|| unit.strip_suffix('b')).unwrap_or(&unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix);
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * 1024_f64.powi(power as i32)) as usize),
        _ => Err("write a size such as 512M or 4G"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hives_spellings_are_understood() {
        let line = ["hive", "-hiveconf", "a=b=c", "-d", "x=1", "-hivevar", "y=", "-database", "db", "-e", "-- c\nq"];
        let flags = Flags::parse_from(line.map(OsString::from).map(in_usual_spelling));
        let definitions: Vec<_> = flags.definitions.to_flags().collect();
        assert_eq!(definitions, ["--hivevar=x=1", "--hivevar=y=", "--hiveconf=a=b=c"]);
        assert_eq!((flags.database.unwrap(), flags.execute), ("db".into(), vec!["-- c\nq".into()]));
    }

    #[test]
    fn sizes_have_binary_units() {
        assert_eq!(["256M", "1.5gb", "2 KiB", "9"].map(size), [Ok(256 << 20), Ok(3 << 29), Ok(2048), Ok(9)]);
        assert!(["", "M", "0", "-1G", "1X"].map(size).iter().all(Result::is_err));
    }
}
