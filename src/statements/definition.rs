//! The parts of a table's definition that `CREATE` and `ALTER` share.

use std::collections::HashSet;

use super::Scope;
use crate::catalog::{Buckets, Constraint, Kind, Table};
use crate::error::{Error, Result};
use crate::formats::{Storage, StoredAs};
use crate::secrets;
use crate::syntax::ast::{self, ColumnDefinition, Name, StorageClauses, TableName};
use crate::syntax::variables;
use crate::types::{Field, Type};

/// Hive's limit.
const MAX_NAME_CHARACTERS: usize = 128;

pub fn check_name(name: &Name) -> Result<()> {
    let why = if name.text.trim().is_empty() || name.text.contains(|c: char| c == '.' || c.is_control()) {
        "a name cannot be blank, or have a dot or a control character in it".into()
    } else if name.text.chars().count() > MAX_NAME_CHARACTERS {
        format!("a name has at most {MAX_NAME_CHARACTERS} characters")
    } else {
        return Ok(());
    };
    Err(Error::semantic(why).at(name.span))
}

pub fn user(scope: &Scope) -> Option<String> {
    variables::lookup("system:user.name", scope.settings)
}

/// A table that has its name and nothing else yet.
pub fn blank_table(scope: &Scope, name: &TableName) -> Result<Table> {
    check_name(&name.table)?;
    Ok(Table {
        database: scope.database(name.database.as_ref())?.name.clone(),
        name: name.table.text.clone(),
        owner: user(scope),
        created: scope.context.now.timestamp(),
        ..Table::default()
    })
}

pub fn already_exists(table: &Table, name: &TableName) -> Error {
    let what = if table.view().is_some() { "view" } else { "table" };
    Error::semantic(format!("the {what} {table} already exists")).at(name.span())
}

/// The column, whose comment and constraints go into `table`.
pub fn column(table: &mut Table, definition: &ColumnDefinition) -> Field {
    let name = &definition.name.text;
    table.column_comments.extend(definition.comment.clone().map(|comment| (name.clone(), comment)));
    table.constraints.extend(definition.constraints.iter().map(|written| constraint(written, Some(name))));
    Field::new(name, definition.ty.clone())
}

pub fn add_columns(table: &mut Table, definitions: &[ColumnDefinition]) {
    let columns: Vec<_> = definitions.iter().map(|definition| column(table, definition)).collect();
    table.columns.extend(columns);
}

pub fn constraint(written: &ast::Constraint, column: Option<&String>) -> Constraint {
    let name = written.name.as_ref().map(|name| name.text.clone());
    Constraint { name, column: column.cloned(), definition: written.definition.clone() }
}

pub fn buckets(table: &Table, written: &ast::Buckets) -> Result<Buckets> {
    let known =
        |name: &Name| table.position(&name.text).map(|_| name.text.clone()).map_err(|error| error.at(name.span));
    let key = |(name, descending): &(Name, bool)| Ok((known(name)?, *descending));
    Ok(Buckets {
        columns: written.columns.iter().map(known).collect::<Result<_>>()?,
        sorted_by: written.sorted_by.iter().map(key).collect::<Result<_>>()?,
        count: written.count,
    })
}

/// Hive keeps a table's comment, and whether it is external, among its properties.
pub fn set_properties(table: &mut Table, properties: &[(String, String)]) {
    for (key, value) in properties {
        match key.as_str() {
            "comment" => table.comment = Some(value.clone()),
            _ if key.eq_ignore_ascii_case("external") && table.view().is_none() => {
                table.kind = if value.eq_ignore_ascii_case("true") { Kind::External } else { Kind::Managed };
            }
            _ => _ = table.properties.insert(key.clone(), value.clone()),
        }
    }
}

/// What `clauses` mean. If they name no file format, that is `default`'s.
pub fn storage(clauses: &StorageClauses, default: Storage) -> Result<Storage> {
    let named = match &clauses.stored_as {
        Some(ast::StoredAs::Named(name)) => Storage::named(name),
        Some(ast::StoredAs::InputFormat(class)) => StoredAs::from_input_format(class).map(Storage::new),
        None if clauses.row_format.is_some() => Ok(Storage::new(default.stored_as)),
        None => Ok(default),
    };
    let mut storage = named.map_err(|error| error.at(clauses.span))?;
    if let Some(row_format) = &clauses.row_format {
        storage.serde = row_format.serde.clone().unwrap_or(storage.serde);
        storage.serde_properties.extend(row_format.properties.iter().cloned());
    }
    Ok(storage)
}

/// Moves the columns that `names` picks to the partition columns.
pub fn partition_by(table: &mut Table, names: &[Name]) -> Result<()> {
    for name in names {
        let position = table.position(&name.text).map_err(|error| error.at(name.span))?;
        table.partition_columns.push(table.columns.remove(position));
    }
    Ok(())
}

/// The last step in making or changing a definition: refuses one that could not be read or written.
pub fn settle(scope: &Scope, table: &mut Table) -> Result<()> {
    if table.columns.is_empty() {
        return Err(Error::semantic(format!("{table} needs at least one column besides its partition columns")));
    }
    let mut names = HashSet::new();
    if let Some(repeated) = table.all_columns().find(|column| !names.insert(column.name.clone())) {
        let error = Error::semantic(format!("{table} would have the column `{}` twice", repeated.name));
        let is_partition_column = table.partition_columns.contains(repeated);
        return Err(error.with_help(match is_partition_column {
            true => "a partition column is listed only in PARTITIONED BY",
            false => "give one of them another name",
        }));
    }
    table.column_comments.retain(|name, _| names.contains(name));
    table.constraints.retain(|constraint| constraint.column.as_ref().is_none_or(|name| names.contains(name)));
    if table.view().is_some() {
        return Ok(());
    }
    table.columns.iter_mut().for_each(|column| give_nulls_a_type(&mut column.ty));
    if let Some(column) = table.all_columns().find(|column| !is_storable(&column.ty)) {
        let error = Error::semantic(format!("the column `{}` is {}, which no table can hold", column.name, column.ty));
        return Err(error.with_help("CAST it to the type that it should have"));
    }
    if let Some(column) = table.partition_columns.iter().find(|column| column.ty.is_nested()) {
        return Err(Error::semantic(format!("the partition column `{}` cannot be {}", column.name, column.ty)));
    }
    for name in table.buckets.iter().flat_map(|buckets| buckets.all_columns()) {
        table.position(name).map_err(|error| error.within("it is needed for the buckets"))?;
    }
    // Hive keeps the letter case of a struct's fields only in ORC and Parquet.
    if !table.format(&table.storage, scope.settings)?.describes_itself() {
        table.columns.iter_mut().for_each(|column| lower_field_names(&mut column.ty));
    }
    let mut properties = table.properties.iter().chain(&table.storage.serde_properties);
    if let Some((key, _)) =
        properties.find(|(key, value)| key.starts_with("fs.") && secrets::are_in(&format!("{key}={value}")))
    {
        let error = Error::semantic(format!("the catalog keeps no credentials, such as '{key}'"));
        return Err(error.with_help("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment"));
    }
    if table.storage.has_only_strings() {
        table.columns.iter_mut().for_each(|column| column.ty = Type::String);
    }
    let mut storages = table.layouts.iter().map(|layout| &layout.storage).chain([&table.storage]);
    storages.try_for_each(|storage| table.format(storage, scope.settings).map(drop))
}

fn lower_field_names(ty: &mut Type) {
    match ty {
        Type::Array(element) | Type::Map(_, element) => lower_field_names(element),
        Type::Struct(fields) => fields.iter_mut().for_each(|Field { name, ty }| {
            *name = name.to_lowercase();
            lower_field_names(ty);
        }),
        _ => {}
    }
}

/// As in Hive, a table holds `array()`, `map()` and `array(null)` as collections of strings.
fn give_nulls_a_type(ty: &mut Type) {
    let parts = match ty {
        Type::Array(element) => vec![&mut **element],
        Type::Map(key, value) => vec![&mut **key, &mut **value],
        Type::Struct(fields) => return fields.iter_mut().for_each(|field| give_nulls_a_type(&mut field.ty)),
        _ => return,
    };
    for part in parts {
        if *part == Type::Void { *part = Type::String } else { give_nulls_a_type(part) }
    }
}

fn is_storable(ty: &Type) -> bool {
    match ty {
        Type::Void | Type::IntervalYearMonth | Type::IntervalDayTime => false,
        Type::Array(element) => is_storable(element),
        Type::Map(key, value) => !key.is_nested() && is_storable(key) && is_storable(value),
        Type::Struct(fields) => fields.iter().all(|field| is_storable(&field.ty)),
        _ => true,
    }
}
