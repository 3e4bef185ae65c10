//! What each statement does. One file for each family.
//!
//! A statement that writes only ever looks at the catalog as it was when the statement began. It gathers its changes
//! in a transaction, which is committed here.

mod alter;
mod alter_layout;
mod alter_partitions;
mod analyze;
mod create_table;
mod database;
mod definition;
mod describe;
mod details;
mod dfs;
mod drop;
mod explain;
mod export;
mod function;
mod insert;
mod load;
mod outlet;
mod partition_spec;
mod query;
mod repair;
mod resources;
mod result_file;
mod rewrite;
mod set;
mod show;
mod show_create;
mod sink;
mod tree;
mod view;

use std::sync::Arc;

pub use self::resources::Resources;
use crate::analyzer::{Analyzer, Environment};
use crate::catalog::{Catalog, Database, Location, Table, Transaction};
use crate::error::{Error, Result};
use crate::execution::{Cancellation, Engine};
use crate::functions::{Context, Registry};
use crate::output::Output;
use crate::settings::Settings;
use crate::syntax::ast::{self, Statement, TableName, Write};
use crate::syntax::command::{Command, Verb};

/// What lasts from one statement to the next.
pub struct State {
    pub catalog: Catalog,
    pub engine: Engine,
    pub functions: Registry,
    pub settings: Settings,
    pub database: String,
    pub resources: Resources,
}

/// What one statement sees.
struct Scope<'a> {
    catalog: &'a Catalog,
    engine: &'a Engine,
    functions: &'a Registry,
    settings: &'a Settings,
    context: Context,
    cancellation: &'a Cancellation,
}

impl State {
    pub fn command(&mut self, command: Command) -> Result<Output> {
        match command.verb {
            Verb::Set => set::set(&command.argument(), &mut self.settings),
            Verb::Reset => Ok(set::reset(&command.argument(), &mut self.settings)),
            Verb::Add | Verb::List | Verb::Delete => {
                let output = self.resources.run(command, self.catalog.files())?;
                self.functions.host().set_added(self.resources.for_functions());
                Ok(output)
            }
            Verb::Dfs => dfs::run(&command.argument(), self.catalog.files()),
            Verb::Source | Verb::System | Verb::OutputFormat | Verb::Help | Verb::Quit => {
                Err(Error::semantic(format!("only the shell can run `{}`", command.usage())))
            }
        }
    }

    pub fn execute(&mut self, statement: &Statement, sql: &str) -> Result<Output> {
        self.engine.interrupter().reset();
        self.engine.configure(&self.settings);
        let cancellation = &*self.engine.interrupter().watch();
        let writes = matches!(statement, Statement::Write(_));
        let lease = if writes {
            self.catalog.begin_writing(cancellation)?
        } else {
            self.catalog.begin_reading(cancellation)?
        };
        self.load_permanent_functions()?;
        let scope = Scope {
            catalog: &self.catalog,
            engine: &self.engine,
            functions: &self.functions,
            settings: &self.settings,
            context: Context::new(&self.settings, &self.database)?,
            cancellation,
        };
        match statement {
            Statement::Query(query) => query::run(&scope, query, lease).map(Output::from),
            Statement::Explain { mode, statement } => explain::explain(&scope, *mode, statement, sql),
            Statement::Trace { rows, query } => explain::trace(&scope, *rows, query),
            Statement::Show(show) => show::show(&scope, show).map(Output::from),
            Statement::Describe(describe) => describe::describe(&scope, describe).map(Output::from),
            Statement::Use(name) => {
                self.database = scope.database(Some(name))?.name.clone();
                Ok(Output::default())
            }
            // Columns are cached as they are read, and never outlive a change of their file.
            Statement::Cache(table) => {
                table.as_ref().map(|table| scope.table(table)).transpose().map(|_| Output::default())
            }
            Statement::Temporary(statement) => {
                self.functions = function::temporary(&scope, statement)?;
                Ok(Output::default())
            }
            Statement::Write(statement) => {
                let mut transaction = self.catalog.transaction();
                let mut output = write(&scope, statement, &mut transaction)?;
                output.notices.extend(self.catalog.commit(transaction, cancellation)?);
                self.load_permanent_functions().map(|()| output)
            }
        }
    }

    pub fn load_permanent_functions(&mut self) -> Result<()> {
        function::load_permanent(&mut self.functions, &self.catalog)
    }
}

fn write(scope: &Scope, statement: &Write, transaction: &mut Transaction) -> Result<Output> {
    match statement {
        Write::Load(load) => return load::load(scope, load, transaction),
        Write::Check { table, repair, add, drop } => {
            return repair::check(
                scope,
                table,
                repair::Options { repair: *repair, add: *add, drop: *drop },
                transaction,
            );
        }
        Write::Insert(inserts) => insert::insert(scope, inserts, transaction),
        Write::Rewrite(rewrite) => rewrite::rewrite(scope, rewrite, transaction),
        Write::Truncate(target) => drop::truncate(scope, target, transaction),
        Write::CreateDatabase { name, if_not_exists, clauses } => {
            database::create(scope, name, *if_not_exists, clauses, transaction)
        }
        Write::AlterDatabase { name, change } => database::alter(scope, name, change, transaction),
        Write::DropDatabase { name, if_exists, cascade } => {
            database::drop(scope, name, *if_exists, *cascade, transaction)
        }
        Write::CreateTable(create) => create_table::create(scope, create, transaction),
        Write::CreateView(create) => view::create(scope, create, transaction),
        Write::CreateFunction(create) => function::create(scope, create, transaction),
        Write::DropFunction { name, if_exists } => function::drop(scope, name, *if_exists, transaction),
        Write::Alter(target, alter) => {
            alter::alter(scope, target, alter, transaction)?;
            let notice = alter_layout::hidden_values(&*scope.table(&target.table)?, alter);
            return Ok(Output { notices: notice.into_iter().collect(), ..Output::default() });
        }
        Write::Drop { name, view, if_exists } => drop::drop(scope, name, *view, *if_exists, transaction),
        Write::Analyze { target, columns, scan } => analyze::analyze(scope, target, columns, *scan, transaction),
    }
    .map(|()| Output::default())
}

impl<'a> Scope<'a> {
    fn environment(&self) -> Environment<'_> {
        let (catalog, functions, settings) = (self.catalog, self.functions, self.settings);
        Environment { catalog, functions, settings, context: &self.context }
    }

    fn analyzer(&self) -> Analyzer<'_> {
        Analyzer::new(self.environment())
    }

    /// The database of that name, or the current one.
    fn database(&self, name: Option<&ast::Name>) -> Result<&'a Database> {
        match name {
            Some(name) => self.catalog.database(&name.text).map_err(|error| error.at(name.span)),
            None => self.catalog.database(&self.context.database),
        }
    }

    fn database_of<'n>(&'n self, name: &'n TableName) -> &'n str {
        name.database.as_ref().map_or(&self.context.database, |database| &database.text)
    }

    /// A table or a view.
    fn table(&self, name: &TableName) -> Result<Arc<Table>> {
        self.catalog.table(self.database_of(name), &name.table.text).map_err(|error| error.at(name.span()))
    }

    /// A table that has files, which a view does not.
    fn stored_table(&self, name: &TableName) -> Result<Arc<Table>> {
        let table = self.table(name)?;
        if table.view().is_some() {
            return Err(Error::semantic(format!("{table} is a view, and this needs a table")).at(name.span()));
        }
        Ok(table)
    }

    fn locate(&self, path: &ast::Path) -> Result<Location> {
        let files = self.catalog.files();
        let location = if path.local { files.locate_local(&path.text) } else { files.locate(&path.text) };
        location.map_err(|error| error.at(path.span))
    }
}
