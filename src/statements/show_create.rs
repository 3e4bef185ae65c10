//! `SHOW CREATE`: the statement that makes the same table, view or database, laid out as Hive does.

use itertools::Itertools;

use super::Scope;
use crate::catalog::{Buckets, Constraint, Database, Kind, Properties, Table, View};
use crate::error::Result;
use crate::syntax::quoting::{plain_name, quote_name, quote_string};
use crate::types::{Field, Type};

pub fn database(scope: &Scope, database: &Database) -> Result<String> {
    let mut clauses = vec![format!("CREATE DATABASE {}", quote_name(&database.name))];
    clauses.extend(database.comment.iter().map(|comment| format!("COMMENT\n  {}", quote_string(comment))));
    if let Some(location) = &database.location {
        clauses.push(format!("LOCATION\n  {}", quote_string(&scope.catalog.files().url(location)?)));
    }
    clauses.extend(properties("WITH DBPROPERTIES (", &database.properties));
    Ok(clauses.join("\n"))
}

pub fn table(scope: &Scope, table: &Table) -> Result<String> {
    if let Some(view) = table.view() {
        return Ok(self::view(scope, table, view));
    }
    let temporary = if table.temporary { "TEMPORARY " } else { "" };
    let external = if table.kind == Kind::External { "EXTERNAL " } else { "" };
    let own_constraints = table.constraints.iter().filter(|constraint| constraint.column.is_none()).map(constraint);
    let elements = table.columns.iter().map(|field| column(table, field)).chain(own_constraints).join(", \n  ");
    let mut clauses = vec![format!("CREATE {temporary}{external}TABLE {}(\n  {elements})", name(scope, table))];
    clauses.extend(comment(table.comment.as_ref()));
    if table.is_partitioned() {
        let columns = table.partition_columns.iter().map(|field| column(table, field)).join(", \n  ");
        clauses.push(format!("PARTITIONED BY ( \n  {columns})"));
    }
    clauses.extend(table.buckets.as_ref().map(buckets));
    clauses.extend(table.skew.iter().map(|skew| format!("SKEWED BY {skew}")));
    let storage = &table.storage;
    clauses.push(format!("ROW FORMAT SERDE \n  {} ", quote_string(&storage.serde)));
    clauses.extend(properties("WITH SERDEPROPERTIES ( ", &storage.serde_properties));
    let (input, output) = (storage.stored_as.input_format(), storage.stored_as.output_format());
    clauses.push(format!("STORED AS INPUTFORMAT \n  '{input}' \nOUTPUTFORMAT \n  '{output}'"));
    // With the default location written out, a copy under another name would share this table's files.
    let default = scope.catalog.default_location(table).ok().flatten();
    if let Some(location) = table.location.as_ref().filter(|location| default.as_ref() != Some(location)) {
        clauses.push(format!("LOCATION\n  {}", quote_string(&scope.catalog.files().url(location)?)));
    }
    clauses.extend(properties("TBLPROPERTIES (", &table.properties));
    Ok(clauses.join("\n"))
}

fn view(scope: &Scope, table: &Table, view: &View) -> String {
    let column = |field: &Field| {
        [quote_name(&field.name)].into_iter().chain(comment(table.column_comments.get(&field.name))).join(" ")
    };
    let mut clauses =
        vec![format!("CREATE VIEW {} ({})", name(scope, table), table.all_columns().map(column).join(", "))];
    clauses.extend(comment(table.comment.as_ref()));
    if table.is_partitioned() {
        let names = table.partition_columns.iter().map(|field| quote_name(&field.name)).join(", ");
        clauses.push(format!("PARTITIONED ON ({names})"));
    }
    clauses.extend(properties("TBLPROPERTIES (", &table.properties));
    clauses.push(format!("AS {}", view.sql));
    clauses.join("\n")
}

fn name(scope: &Scope, table: &Table) -> String {
    let database = Some(&table.database).filter(|database| **database != scope.context.database);
    database.into_iter().chain([&table.name]).map(|name| quote_name(name)).join(".")
}

fn column(table: &Table, field: &Field) -> String {
    let constraints = table.constraints.iter().filter(|constraint| constraint.column.as_ref() == Some(&field.name));
    let parts = [quote_name(&field.name), type_name(&field.ty)].into_iter().chain(constraints.map(constraint));
    parts.chain(comment(table.column_comments.get(&field.name))).join(" ")
}

/// Unlike the type's own text, this puts the names of fields in backticks where they need them.
fn type_name(ty: &Type) -> String {
    let field = |field: &Field| format!("{}:{}", plain_name(&field.name), type_name(&field.ty));
    match ty {
        Type::Array(element) => format!("array<{}>", type_name(element)),
        Type::Map(key, value) => format!("map<{key},{}>", type_name(value)),
        Type::Struct(fields) => format!("struct<{}>", fields.iter().map(field).join(",")),
        _ => ty.to_string(),
    }
}

pub fn constraint(constraint: &Constraint) -> String {
    match &constraint.name {
        Some(name) => format!("CONSTRAINT {} {}", quote_name(name), constraint.definition),
        None => constraint.definition.clone(),
    }
}

fn buckets(buckets: &Buckets) -> String {
    let mut text =
        format!("CLUSTERED BY ( \n  {}) \n", buckets.columns.iter().map(|name| plain_name(name)).join(", \n  "));
    let key = |(name, descending): &(String, bool)| {
        format!("{} {}", plain_name(name), if *descending { "DESC" } else { "ASC" })
    };
    if !buckets.sorted_by.is_empty() {
        text += &format!("SORTED BY ( \n  {}) \n", buckets.sorted_by.iter().map(key).join(", \n  "));
    }
    format!("{text}INTO {} BUCKETS", buckets.count)
}

fn comment(text: Option<&String>) -> Option<String> {
    text.map(|text| format!("COMMENT {}", quote_string(text)))
}

fn properties(opening: &str, properties: &Properties) -> Option<String> {
    let pair = |(key, value): (&String, &String)| format!("{}={}", quote_string(key), quote_string(value));
    (!properties.is_empty()).then(|| format!("{opening}\n  {})", properties.iter().map(pair).join(", \n  ")))
}
