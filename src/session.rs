//! The public API: a session runs statements, one at a time.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use crate::catalog::{Catalog, DEFAULT_DATABASE};
use crate::error::{Error, Result};
use crate::execution::{Engine, Interrupter};
use crate::functions::Registry;
use crate::output::Output;
use crate::settings::Settings;
use crate::statements::{Resources, State};
use crate::syntax::command::Command;
use crate::syntax::{parser, variables};

/// Enough to walk, copy and drop the deepest tree that the parser lets through. Only what is used is ever touched.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The folder that keeps the catalog and the tables between runs. Without one, they last as long as the session.
    pub warehouse: Option<PathBuf>,
    /// The folder that stands for the root of `hdfs://`, and of absolute paths that have no scheme.
    pub fs_root: Option<PathBuf>,
    /// By default, one for each core.
    pub threads: Option<usize>,
    /// In bytes.
    pub memory_limit: Option<usize>,
}

/// A catalog, settings and a current database.
///
/// ```
/// let mut session = hivelite::Session::new(hivelite::Options::default())?;
/// session.execute("create table t as select explode(array(1, 2, 3)) as n")?;
/// for rows in session.execute("select sum(n) from t")?.results {
///     assert_eq!(rows.columns()[0].name, "_c0");
///     for batch in rows {
///         assert_eq!(batch?.num_rows(), 1);
///     }
/// }
/// # Ok::<(), hivelite::Error>(())
/// ```
pub struct Session {
    state: State,
}

impl Session {
    pub fn new(options: Options) -> Result<Self> {
        let engine = Engine::new(options.threads, options.memory_limit)?;
        let (warehouse, fs_root) = (options.warehouse.as_deref(), options.fs_root.as_deref());
        let catalog = Catalog::open(warehouse, fs_root, engine.cache().clone())?;
        let (functions, settings) = (Registry::default(), Settings::default());
        Ok(Self {
            state: State {
                catalog,
                engine,
                functions,
                settings,
                database: DEFAULT_DATABASE.into(),
                resources: Resources::default(),
            },
        })
    }

    /// Runs one statement. A write has taken effect when this returns; a query runs as its rows are read.
    pub fn execute(&mut self, sql: &str) -> Result<Output> {
        let text = variables::replace(sql, &self.state.settings)?;
        let run = || match Command::parse(&text) {
            Some(command) => self.state.command(command),
            None => self.state.execute(&parser::parse_statement(&text)?, &text),
        };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, run)));
        let outcome = outcome.unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
        outcome.map_err(|error| variables::blame(error.in_statement(&text), &self.state.settings))
    }

    /// What reading text files has skipped since the last call. Ask once a query's rows have been read.
    pub fn take_notices(&self) -> Vec<String> {
        self.state.engine.cache().take_notices()
    }

    /// Cancels the running statement, from any thread.
    pub fn interrupter(&self) -> Interrupter {
        self.state.engine.interrupter()
    }

    /// The current database.
    pub fn database(&self) -> &str {
        &self.state.database
    }

    pub fn catalog(&self) -> &Catalog {
        &self.state.catalog
    }

    pub fn settings(&self) -> &Settings {
        &self.state.settings
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.state.settings
    }

    pub fn functions(&self) -> &Registry {
        &self.state.functions
    }

    pub fn functions_mut(&mut self) -> &mut Registry {
        &mut self.state.functions
    }
}
