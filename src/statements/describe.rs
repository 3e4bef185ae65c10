//! `DESCRIBE`.

use std::sync::Arc;

use itertools::Itertools;

use super::{Scope, details, partition_spec, show};
use crate::catalog::{Database, Table};
use crate::error::{Error, Result};
use crate::output::Rows;
use crate::settings::OutputFormat;
use crate::syntax::ast::{Describe, Detail, Name, TableName, Target};
use crate::types::{Field, Type};

pub fn describe(scope: &Scope, describe: &Describe) -> Result<Rows> {
    match describe {
        Describe::Table { target, column, detail } => table(scope, target, column, *detail),
        Describe::Database { name, extended } => database(scope, scope.database(Some(name))?, *extended),
        Describe::Function { name, extended } => Ok(show::list("tab_name", function(scope, &name.text, *extended))),
    }
}

/// Hive's own output format pads these cells. In any other, that would only be in the way.
pub fn pad(scope: &Scope, text: &str) -> String {
    if is_hives_format(scope) { format!("{text:20}") } else { text.into() }
}

fn is_hives_format(scope: &Scope) -> bool {
    OutputFormat::of(scope.settings) == OutputFormat::Hive
}

/// The three columns that describe a table.
pub struct Sheet<'a> {
    pub scope: &'a Scope<'a>,
    rows: Vec<Vec<String>>,
}

impl Sheet<'_> {
    /// Hive prints a space for each cell that a row lacks.
    fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let blank = if is_hives_format(self.scope) { " " } else { "" };
        self.rows.push(cells.into_iter().pad_using(3, |_| blank.into()).collect());
    }

    pub fn padded(&mut self, cells: &[&str]) {
        let scope = self.scope;
        self.row(cells.iter().map(|cell| pad(scope, cell)));
    }

    pub fn section(&mut self, title: &str) {
        self.row([String::new()]);
        self.row([title.into()]);
    }

    pub fn pairs<'p>(&mut self, title: &str, pairs: impl IntoIterator<Item = (&'p String, &'p String)>) {
        let escaped = |text: &str| {
            text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).join("")
        };
        for (index, (key, value)) in pairs.into_iter().enumerate() {
            if index == 0 {
                self.row([title.into()]);
            }
            self.row([String::new(), pad(self.scope, key), pad(self.scope, &escaped(value))]);
        }
    }

    fn heading(&mut self) {
        let cells = ["col_name", "data_type", "comment"].map(|cell| pad(self.scope, cell));
        self.row(
            cells.into_iter().enumerate().map(|(index, cell)| if index == 0 { format!("# {cell}") } else { cell }),
        );
        self.row([String::new()]);
    }

    fn columns<'f>(&mut self, table: &Table, columns: impl IntoIterator<Item = &'f Field>) {
        for Field { name, ty } in columns {
            self.padded(&[name, &ty.to_string(), table.column_comments.get(name).map_or("", String::as_str)]);
        }
    }
}

fn table(scope: &Scope, target: &Target, path: &[Name], detail: Detail) -> Result<Rows> {
    let (table, path) = table_and_path(scope, &target.table, path)?;
    let spec = Some(&target.partition).filter(|spec| !spec.parts.is_empty());
    let partition = spec.map(|spec| partition_spec::existing(scope, &table, spec)).transpose()?;
    let layout = table.layout(partition.and_then(|partition| partition.layout));
    let all: Vec<_> = layout.columns.iter().chain(&table.partition_columns).cloned().collect();
    let mut sheet = Sheet { scope, rows: Vec::new() };
    if !path.is_empty() {
        sheet.columns(&table, &fields_at(all, &path)?);
    } else {
        if detail == Detail::Formatted {
            sheet.heading();
        }
        sheet.columns(&table, if detail == Detail::Formatted { &layout.columns } else { &all });
        if table.is_partitioned() {
            sheet.section("# Partition Information");
            sheet.heading();
            sheet.columns(&table, &table.partition_columns);
        }
        if detail != Detail::Plain {
            details::describe(&mut sheet, &table, partition)?;
        }
    }
    Ok(Rows::of_text(&["col_name", "data_type", "comment"], sheet.rows))
}

/// `DESCRIBE a.b` is about the column `b` if `a` is a table and no database.
fn table_and_path(scope: &Scope, name: &TableName, path: &[Name]) -> Result<(Arc<Table>, Vec<Name>)> {
    let first = name.database.as_ref().filter(|first| path.is_empty() && scope.database(Some(first)).is_err());
    match first.and_then(|first| scope.catalog.find(&scope.context.database, &first.text)) {
        Some(table) => Ok((table.clone(), vec![name.table.clone()])),
        None => Ok((scope.table(name)?, path.into())),
    }
}

/// The column or field at `path`, or its own fields if it is a struct.
fn fields_at(columns: Vec<Field>, path: &[Name]) -> Result<Vec<Field>> {
    let mut at = Field::new("", Type::Struct(columns));
    for step in path {
        let parts = match at.ty {
            Type::Struct(fields) => fields,
            Type::Array(element) => vec![Field::new("$elem$", *element)],
            Type::Map(key, value) => vec![Field::new("$key$", *key), Field::new("$value$", *value)],
            _ => Vec::new(),
        };
        let unknown = Error::semantic(format!("there is no column or field `{}`", step.text)).at(step.span);
        let found = parts.iter().find(|part| part.name == step.text).cloned();
        at = found.ok_or_else(|| unknown.suggesting(&step.text, parts.iter().map(|part| &part.name)))?;
    }
    Ok(if let Type::Struct(fields) = at.ty { fields } else { vec![at] })
}

fn database(scope: &Scope, database: &Database, extended: bool) -> Result<Rows> {
    let properties = database.properties.iter().map(|(key, value)| format!("{key}={value}")).join(", ");
    let row = vec![
        database.name.clone(),
        database.comment.clone().unwrap_or_default(),
        details::url(scope, scope.catalog.database_folder(database).as_ref())?,
        database.owner.clone().unwrap_or_else(|| "public".into()),
        if database.owner.is_some() { "USER" } else { "ROLE" }.into(),
        if extended && !properties.is_empty() { format!("{{{properties}}}") } else { String::new() },
    ];
    Ok(Rows::of_text(&["db_name", "comment", "location", "owner_name", "owner_type", "parameters"], vec![row]))
}

fn function(scope: &Scope, name: &str, extended: bool) -> Vec<String> {
    let name = scope.functions.resolve(name, &scope.context.database);
    let function = match scope.functions.get(name) {
        Ok(function) => function,
        Err(_) => return vec![format!("Function '{name}' does not exist.")],
    };
    let mut lines = format!("{} - {}", function.signature, function.help).lines().map(String::from).collect_vec();
    let synonyms = function.names.iter().filter(|other| *other != name).join(", ");
    if extended && !synonyms.is_empty() {
        lines.push(format!("Synonyms: {synonyms}"));
    }
    if let Some((select, prints)) = function.example.filter(|_| extended) {
        lines.extend(["Example:".into(), format!("  > SELECT {select};")]);
        lines.extend(prints.lines().map(|line| format!("  {line}")));
    }
    lines
}
