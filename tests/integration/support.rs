//! Runs the program in a folder of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_hivelite");

/// A temporary folder that is both the current and the home folder of what runs in it.
pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("HOME", self.0.path()).env("TZ", "UTC");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        self.run_with_input(arguments, "")
    }

    /// Runs `sql` silently, with the folder `w` as the warehouse.
    pub fn in_warehouse(&self, sql: &str) -> Finished {
        self.run(&["-S", "--warehouse", "w", "-e", sql])
    }

    /// The files in and below `folder` that are not hidden, in order and relative to it.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let paths = glob::glob_with(self.path(folder).join("**/*").to_str().unwrap(), options).unwrap().flatten();
        let relative = |path: PathBuf| path.strip_prefix(self.path(folder)).unwrap().display().to_string();
        paths.filter(|path| path.is_file()).map(relative).collect()
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Finished {
        let mut command = assert_cmd::Command::from_std(self.command(PROGRAM));
        let output = command.args(arguments).write_stdin(input).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: output.status.code(), out, err }
    }
}

impl Finished {
    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.out, self.err);
        self.out
    }

    /// The standard error of a run that must have failed.
    #[track_caller]
    pub fn failure(self) -> String {
        assert_eq!(self.status, Some(1), "{}{}", self.out, self.err);
        self.err
    }
}
