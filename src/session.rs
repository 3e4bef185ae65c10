//! The public API: a session runs statements, one at a time.

use std::path::PathBuf;

use crate::catalog::{Catalog, DEFAULT_DATABASE};
use crate::error::Result;
use crate::execution::{ClusterOptions, Engine, Interrupter};
use crate::functions::{Function, Registry};
use crate::output::Output;
use crate::panics::guarded;
use crate::settings::Settings;
use crate::statements::{Resources, State};
use crate::syntax::command::Command;
use crate::syntax::{parser, variables};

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
    /// Where queries run, if not here. It needs the cargo feature `cluster`.
    pub cluster: Option<ClusterOptions>,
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
        let engine = Engine::new(options.threads, options.memory_limit, options.cluster.as_ref())?;
        let (warehouse, fs_root) = (options.warehouse.as_deref(), options.fs_root.as_deref());
        let catalog = Catalog::open(warehouse, fs_root, engine.cache().clone())?;
        let functions = Registry::new(engine.new_host());
        let (settings, resources) = (Settings::default(), Resources::default());
        let mut state = State { catalog, engine, functions, settings, database: DEFAULT_DATABASE.into(), resources };
        state.load_permanent_functions()?;
        Ok(Self { state })
    }

    /// Runs one statement. A write has taken effect when this returns; a query runs as its rows are read.
    pub fn execute(&mut self, sql: &str) -> Result<Output> {
        let text = variables::replace(sql, &self.state.settings)?;
        let run = || match Command::parse(&text) {
            Some(command) => self.state.command(command),
            None => self.state.execute(&parser::parse_statement(&text)?, &text),
        };
        guarded(run).map_err(|error| variables::blame(error.in_statement(&text), &self.state.settings))
    }

    /// What reading text files has skipped, and user functions have printed, since the last call.
    /// Ask once a query's rows have been read.
    pub fn take_notices(&self) -> Vec<String> {
        [self.state.engine.take_notices(), self.state.functions.host().take_notices()].concat()
    }

    /// Cancels the running statement, from any thread.
    pub fn interrupter(&self) -> Interrupter {
        self.state.engine.interrupter()
    }

    /// The current database.
    pub fn database(&self) -> &str {
        &self.state.database
    }

    pub(crate) fn catalog(&self) -> &Catalog {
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

    /// Adds a function in Rust, written as the built-in ones are. It hides any other of the same name.
    ///
    /// ```
    /// use arrow::array::AsArray;
    /// use hivelite::functions::adapters::{self, Pieces};
    /// use hivelite::functions::aggregates::Aggregator;
    /// use hivelite::functions::{Function, Generator};
    ///
    /// struct Longest;
    ///
    /// impl Aggregator for Longest {
    ///     type Input = (&'static str,);
    ///     type State = String;
    ///     type Output = String;
    ///
    ///     fn update(&self, longest: &mut String, (text,): (&str,)) {
    ///         if text.len() > longest.len() {
    ///             text.clone_into(longest);
    ///         }
    ///     }
    ///
    ///     fn merge(&self, longest: &mut String, later: String) {
    ///         self.update(longest, (&later,));
    ///     }
    ///
    ///     fn finish(&self, longest: &mut String) -> Option<String> {
    ///         Some(longest.clone())
    ///     }
    /// }
    ///
    /// let mut session = hivelite::Session::new(hivelite::Options::default())?;
    /// session.register(Function::scalar("shout(s)", "The text with an exclamation mark.", |_| {
    ///     Ok(adapters::write(|out: &mut String, text: &str| out.extend([text, "!"])))
    /// }));
    /// session.register(Function::aggregate("longest(s)", "The longest text.", |call| Longest.bind(call)));
    /// session.register(Function::table("words(s)", "A row for each word.", |call| {
    ///     let words = |out: &mut Pieces, text: &str| text.split_whitespace().for_each(|word| out.push(word));
    ///     Generator::of_elements(adapters::write(words), call)
    /// }));
    ///
    /// let sql = "select shout(longest(w)) from (select 'to be honest' as s) t lateral view words(s) x as w";
    /// let batch = session.execute(sql)?.results.remove(0).next().unwrap()?;
    /// assert_eq!(batch.column(0).as_string_view().value(0), "honest!");
    /// # Ok::<(), hivelite::Error>(())
    /// ```
    pub fn register(&mut self, function: Function) {
        self.state.functions.register(function);
    }
}
