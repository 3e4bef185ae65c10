//! `DROP TABLE`, `DROP VIEW` and `TRUNCATE`.

use super::outlet::Outlet;
use super::{Scope, partition_spec};
use crate::catalog::Transaction;
use crate::error::{Error, Result};
use crate::syntax::ast::{TableName, Target};

pub fn drop(scope: &Scope, name: &TableName, view: bool, if_exists: bool, transaction: &mut Transaction) -> Result<()> {
    let table = match scope.table(name) {
        Err(_) if may_be_missing(scope, if_exists) => return Ok(()),
        found => found?,
    };
    match (table.view().is_some(), view) {
        (true, true) | (false, false) => transaction.drop_table(scope.catalog, &table),
        _ if if_exists => Ok(()),
        (true, false) => Err(Error::semantic(format!("{table} is a view")).at(name.span()).with_help("use DROP VIEW")),
        (false, true) => {
            Err(Error::semantic(format!("{table} is a table")).at(name.span()).with_help("use DROP TABLE"))
        }
    }
}

/// By default Hive drops what is not there without a word.
pub fn may_be_missing(scope: &Scope, if_exists: bool) -> bool {
    if_exists || scope.settings.is_true("hive.exec.drop.ignorenonexistent")
}

pub fn truncate(scope: &Scope, target: &Target, transaction: &mut Transaction) -> Result<()> {
    let table = scope.stored_table(&target.table)?;
    if !table.owns_files() {
        let error = Error::semantic(format!("{table} is external, so it cannot be truncated")).at(target.table.span());
        return Err(error.with_help("its files are not its own, unless it has 'external.table.purge'='true'"));
    }
    for partition in partition_spec::matching(scope, &table, &target.partition)? {
        Outlet::open(scope, &table, partition.values.clone(), true, transaction)?.close(&table, transaction);
    }
    Ok(())
}
