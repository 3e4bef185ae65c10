//! `CREATE VIEW` and `ALTER VIEW ... AS`.

use super::{Scope, definition};
use crate::catalog::{Kind, Transaction, View};
use crate::error::{Error, Result};
use crate::syntax::ast::{CreateView, IfViewExists};

pub fn create(scope: &Scope, create: &CreateView, transaction: &mut Transaction) -> Result<()> {
    let CreateView { name, if_exists, .. } = create;
    let mut view = definition::blank_table(scope, name)?;
    view.temporary = if *if_exists == IfViewExists::Alter { scope.table(name)?.temporary } else { create.temporary };
    match (scope.catalog.get(&view.id()), if_exists) {
        (Some(_), IfViewExists::Keep) => return Ok(()),
        (Some(old), IfViewExists::Replace | IfViewExists::Alter) if old.view().is_some() => {
            (view.comment, view.properties) = (old.comment.clone(), old.properties.clone());
        }
        (Some(old), _) => return Err(definition::already_exists(old, name)),
        (None, _) => {}
    }
    view.columns = scope.analyzer().view_query(&view, &create.query)?.columns;
    let selected = view.columns.iter().map(|column| column.name.clone()).collect();
    view.kind = Kind::View(View { sql: create.sql.clone(), database: scope.context.database.clone(), selected });
    if !create.columns.is_empty() && create.columns.len() != view.columns.len() {
        let (named, given) = (create.columns.len(), view.columns.len());
        return Err(
            Error::semantic(format!("the view names {named} column(s), and its query has {given}")).at(name.span())
        );
    }
    for (column, (name, comment)) in view.columns.iter_mut().zip(&create.columns) {
        column.name = name.text.clone();
        view.column_comments.extend(comment.clone().map(|comment| (name.text.clone(), comment)));
    }
    let columns = view.columns.clone();
    definition::partition_by(&mut view, &create.partition_names)?;
    if !view.all_columns().eq(&columns) {
        return Err(Error::semantic("PARTITIONED ON names the view's last columns, in their order").at(name.span()));
    }
    view.comment = create.comment.clone().or(view.comment);
    definition::set_properties(&mut view, &create.properties);
    definition::settle(scope, &mut view).map_err(|error| error.at(name.span()))?;
    if let Some(old) = scope.catalog.get(&view.id()).filter(|old| old.partition_columns != view.partition_columns) {
        scope.catalog.partitions(old)?.values().for_each(|partition| transaction.forget_partition(old, partition));
    }
    transaction.create_table(&view)
}
