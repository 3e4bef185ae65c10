//! `CREATE`, `ALTER` and `DROP DATABASE`.

use super::{Scope, definition};
use crate::catalog::{DEFAULT_DATABASE, Database, Transaction};
use crate::error::{Error, Result};
use crate::syntax::ast::{DatabaseChange, Name};

pub fn create(
    scope: &Scope,
    name: &Name,
    if_not_exists: bool,
    clauses: &[DatabaseChange],
    transaction: &mut Transaction,
) -> Result<()> {
    if scope.database(Some(name)).is_ok() {
        let exists = || Error::semantic(format!("the database `{}` already exists", name.text)).at(name.span);
        return if_not_exists.then_some(()).ok_or_else(exists);
    }
    definition::check_name(name)?;
    let mut database = Database { name: name.text.clone(), owner: definition::user(scope), ..Database::default() };
    clauses.iter().try_for_each(|clause| apply(scope, &mut database, clause))?;
    transaction.put_database(scope.catalog, database)
}

pub fn alter(scope: &Scope, name: &Name, change: &DatabaseChange, transaction: &mut Transaction) -> Result<()> {
    let mut database = scope.database(Some(name))?.clone();
    apply(scope, &mut database, change)?;
    transaction.put_database(scope.catalog, database)
}

fn apply(scope: &Scope, database: &mut Database, change: &DatabaseChange) -> Result<()> {
    match change {
        DatabaseChange::Comment(comment) => database.comment = Some(comment.clone()),
        DatabaseChange::Location(path) => database.location = Some(scope.locate(path)?),
        DatabaseChange::Owner(owner) => database.owner = Some(owner.clone()),
        DatabaseChange::Properties(properties) => database.properties.extend(properties.iter().cloned()),
    }
    Ok(())
}

pub fn drop(scope: &Scope, name: &Name, if_exists: bool, cascade: bool, transaction: &mut Transaction) -> Result<()> {
    let database = match scope.database(Some(name)) {
        Err(_) if if_exists => return Ok(()),
        found => found?,
    };
    if database.name == DEFAULT_DATABASE {
        return Err(Error::semantic("the default database cannot be dropped").at(name.span));
    }
    if let Some(function) = database.functions.keys().next().filter(|_| !cascade) {
        let error = Error::semantic(format!("the database is not empty: it has the function {function}")).at(name.span);
        return Err(error.with_help("add CASCADE to drop its functions too"));
    }
    for table in scope.catalog.tables(&database.name) {
        if !cascade {
            let error = Error::semantic(format!("the database is not empty: it has {table}")).at(name.span);
            return Err(error.with_help("add CASCADE to drop its tables too"));
        }
        transaction.drop_table(scope.catalog, table)?;
    }
    transaction.drop_database(scope.catalog, database)
}
