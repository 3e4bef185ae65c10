//! The entries of earlier sessions, in a file that only the user can read.
//!
//! The prompt works without it: there is none at first, and the home folder may be read-only.

use std::env;
use std::path::PathBuf;

use rustyline::Config;
use rustyline::history::{FileHistory, History};

use crate::secrets;

pub struct HistoryFile {
    path: Option<PathBuf>,
    entries: FileHistory,
}

impl HistoryFile {
    pub fn open(config: &Config) -> Self {
        let path = env::home_dir().map(|home| home.join(".hivelite_history"));
        let mut entries = FileHistory::with_config(config);
        _ = path.as_ref().map(|path| entries.load(path));
        Self { path, entries }
    }

    pub fn entries(&self) -> impl Iterator<Item = &String> {
        self.entries.iter()
    }

    /// Writes at once, so that nothing is lost with the terminal, and other sessions' entries are kept.
    pub fn append(&mut self, entry: &str) {
        if secrets::are_in(entry) {
            return;
        }
        _ = self.entries.add(entry);
        _ = self.path.as_ref().map(|path| self.entries.append(path));
    }
}
