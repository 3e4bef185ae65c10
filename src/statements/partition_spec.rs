//! What `PARTITION (...)` means for a table.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Scalar, StringViewArray};
use arrow::compute::kernels::cmp;

use super::Scope;
use crate::catalog::{DEFAULT_PARTITION, Partition, Table, partition_name, typed_values};
use crate::error::{Error, Result};
use crate::syntax::ast::{Expr, PartitionPart, PartitionSpec};
use crate::types::{self, Field, Type};

/// A value as a partition keeps it. None is the default partition's.
pub type Value = Option<String>;

/// The value for `text` in a partition column of type `ty`: `07` is `7` in an int.
pub fn canonical(text: &str, ty: &Type) -> Result<Value> {
    if text == DEFAULT_PARTITION {
        return Ok(None);
    }
    let typed = types::cast(&(Arc::new(StringViewArray::from(vec![text])) as ArrayRef), &Type::String, ty)?;
    match first_text(&typed, ty)? {
        Some(value) if !value.is_empty() => Ok(Some(value)),
        Some(_) => Err(Error::semantic("a partition value cannot be empty")),
        None => Err(Error::semantic(format!("the partition value '{text}' is no {ty}"))),
    }
}

fn first_text(array: &ArrayRef, ty: &Type) -> Result<Option<String>> {
    Ok(types::cast(array, ty, &Type::String)?.as_string_view().iter().next().flatten().map(String::from))
}

fn evaluate(scope: &Scope, expr: &Expr, column: &Field) -> Result<Value> {
    if expr.as_call().is_some_and(|call| ["-", "/"].contains(&call.name.text.as_str())) {
        let error = Error::semantic("a partition value cannot be arithmetic").at(expr.span);
        return Err(error.with_help("a date goes in quotes: '2024-01-31'"));
    }
    let value = scope.analyzer().constant(expr).map_err(|error| error.with_help("a partition value goes in quotes"))?;
    let text = value.constant().map(|constant| first_text(&constant.to_array()?, &value.ty)).transpose();
    let value = text.and_then(|text| text.flatten().map_or(Ok(None), |text| canonical(&text, &column.ty)));
    value.map_err(|error| error.at(expr.span))
}

/// Which partition column `part` is about.
fn position(table: &Table, part: &PartitionPart) -> Result<usize> {
    let (name, names) = (&part.column, table.partition_columns.iter().map(|column| &column.name));
    names.clone().position(|known| *known == name.text).ok_or_else(|| {
        let error = match table.is_partitioned() {
            true => Error::semantic(format!("{table} has no partition column `{}`", name.text)),
            false => Error::semantic(format!("{table} is not partitioned")),
        };
        error.at(name.span).suggesting(&name.text, names)
    })
}

/// For each partition column, the value that `spec` gives it, if it does.
pub fn given(scope: &Scope, table: &Table, spec: &PartitionSpec) -> Result<Vec<Option<Value>>> {
    let mut values = vec![None; table.partition_columns.len()];
    for (index, part) in spec.parts.iter().enumerate() {
        let position = position(table, part)?;
        if spec.parts[..index].iter().any(|earlier| earlier.column.text == part.column.text) {
            return Err(Error::semantic(format!("`{}` is given twice", part.column.text)).at(part.column.span));
        }
        if part.operator != "=" {
            return Err(Error::semantic(format!("this needs `=`, not `{}`", part.operator)).at(part.column.span));
        }
        let column = &table.partition_columns[position];
        values[position] = part.value.as_ref().map(|value| evaluate(scope, value, column)).transpose()?;
    }
    Ok(values)
}

/// The values of the first partition columns. Those of the others come with the rows, in the table's order.
pub fn leading(scope: &Scope, table: &Table, spec: &PartitionSpec) -> Result<Vec<Value>> {
    let given = given(scope, table, spec)?;
    let fixed = given.iter().take_while(|value| value.is_some()).count();
    if given[fixed..].iter().any(Option::is_some) {
        let why = "a partition column with a value cannot be below one whose value comes with the rows";
        return Err(Error::semantic(why).at(spec.span).with_help(example(table)));
    }
    Ok(given.into_iter().flatten().collect())
}

/// The values of exactly one partition, which need not exist.
pub fn complete(scope: &Scope, table: &Table, spec: &PartitionSpec) -> Result<Vec<Value>> {
    given(scope, table, spec)?.into_iter().collect::<Option<_>>().ok_or_else(|| {
        let error = Error::semantic(format!("this needs a value for every partition column of {table}"));
        error.at(spec.span).with_help(example(table))
    })
}

fn example(table: &Table) -> String {
    let parts: Vec<_> = table.partition_columns.iter().map(|column| format!("{}='...'", column.name)).collect();
    format!("write PARTITION ({})", parts.join(", "))
}

/// The one partition that `spec` names.
pub fn existing<'a>(scope: &Scope<'a>, table: &Table, spec: &PartitionSpec) -> Result<&'a Partition> {
    let name = partition_name(&table.partition_columns, &complete(scope, table, spec)?);
    let missing = || Error::semantic(format!("{table} has no partition {name}")).at(spec.span);
    scope.catalog.partitions(table)?.get(&name).ok_or_else(missing)
}

/// The partitions that pass every comparison of `spec`, and so all of them if it is empty.
pub fn matching<'a>(scope: &Scope<'a>, table: &Table, spec: &PartitionSpec) -> Result<Vec<&'a Partition>> {
    let mut partitions: Vec<_> = scope.catalog.partitions(table)?.values().collect();
    for part in &spec.parts {
        let position = position(table, part)?;
        let Some(value) = &part.value else { continue };
        let column = &table.partition_columns[position];
        let value = evaluate(scope, value, column)?;
        let compare = match part.operator {
            "<" => cmp::lt,
            "<=" => cmp::lt_eq,
            ">" => cmp::gt,
            ">=" => cmp::gt_eq,
            operator => {
                partitions.retain(|partition| (partition.values[position] == value) == (operator == "="));
                continue;
            }
        };
        // The default partition has no place in an order.
        partitions.retain(|partition| partition.values[position].is_some());
        let bound =
            types::cast(&(Arc::new(StringViewArray::from(vec![value])) as ArrayRef), &Type::String, &column.ty)?;
        let passes = compare(&typed_values(&table.partition_columns, &partitions)?[position], &Scalar::new(bound))?;
        let mut passes = passes.iter();
        partitions.retain(|_| passes.next() == Some(Some(true)));
    }
    Ok(partitions)
}

/// As [`matching`], but a `spec` that matches nothing is an error.
pub fn some<'a>(scope: &Scope<'a>, table: &Table, spec: &PartitionSpec) -> Result<Vec<&'a Partition>> {
    let partitions = matching(scope, table, spec)?;
    if partitions.is_empty() && !spec.parts.is_empty() {
        return Err(Error::semantic(format!("{table} has no such partition")).at(spec.span));
    }
    Ok(partitions)
}
