//! Table-generating functions: each gives an array of rows for the generate operator to unroll.

use std::sync::Arc;

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use itertools::Itertools;

use super::adapters::{Batch, list_array};
use super::collections::{array_of, repeat, struct_array, struct_of};
use super::{Call, Dialect, Function, Generator, KernelFunction, Scalar, Stateful, Typed, json, urls};
use crate::error::{Error, Result};
use crate::types::{Field, Type};

pub fn functions() -> Vec<Function> {
    vec![
        Function::table(
            "explode(collection)",
            "A row for each element of an array, or each key and value of a map.",
            explode,
        )
        .example("explode(array('a', 'b'))", "a\nb"),
        Function::table(
            "explode_outer(collection)",
            "As `explode`, with a row of NULLs if there is no element.",
            |call| explode(call).map(outer),
        )
        .only_in(Dialect::Spark)
        .example("explode_outer(array())", "NULL"),
        Function::table("inline(structs)", "A row for each struct of an array, with a column for each field.", inline)
            .example("inline(array(struct(1, 'a'), struct(2, 'b')))", "1\ta\n2\tb"),
        Function::table("inline_outer(structs)", "As `inline`, with a row of NULLs if there is no struct.", |call| {
            inline(call).map(outer)
        })
        .only_in(Dialect::Spark)
        .example("inline_outer(slice(array(struct(1, 'a')), 2, 1))", "NULL\tNULL"),
        Function::table(
            "json_tuple(json, key, ...)",
            "One row with the values of some keys of a JSON object.",
            |call| tuple(call, json::members),
        )
        .example(r#"json_tuple('{"a":1,"b":[2]}', 'b', 'a')"#, "[2]\t1"),
        Function::table(
            "parse_url_tuple(url, part, ...)",
            "One row with parts of a URL, named as in `parse_url`. 'QUERY:k' is the parameter k.",
            |call| tuple(call, urls::parts),
        )
        .example("parse_url_tuple('https://example.org/a?k=1', 'HOST', 'QUERY:k')", "example.org\t1"),
        Function::table(
            "posexplode(collection)",
            "As `explode`, with each element's position from 0 first.",
            posexplode,
        )
        .example("posexplode(array('a', 'b'))", "0\ta\n1\tb"),
        Function::table(
            "posexplode_outer(collection)",
            "As `posexplode`, with a row of NULLs if there is no element.",
            |call| posexplode(call).map(outer),
        )
        .only_in(Dialect::Spark)
        .example("posexplode_outer(array())", "NULL\tNULL"),
        Function::table("replicate_rows(n, a, ...)", "A row of all the arguments, n times.", replicate_rows)
            .example("replicate_rows(2, 'a')", "2\ta\n2\ta"),
        Function::table("stack(n, a, ...)", "The values laid out in n rows. NULLs fill the last.", stack)
            .example("stack(2, 'a', 1, 'b', 2)", "a\t1\nb\t2"),
    ]
}

impl Generator {
    /// A row for each element of the array that `arrays` gives for the arguments of `call`.
    pub fn of_elements(arrays: Scalar, call: &Call) -> Result<Self> {
        explode(&Call { args: &[arrays.apply(call.name, call)?], ..*call })
    }

    /// The table function itself, if it has to be told when its input ends.
    pub fn closing(&self) -> Option<Arc<dyn Stateful>> {
        KernelFunction::of(&self.rows.expr)?.0.state.clone().filter(|function| function.makes_rows())
    }
}

fn outer(generator: Generator) -> Generator {
    Generator { outer: true, ..generator }
}

/// A row for each struct in `rows`.
pub(super) fn spread(rows: Typed) -> Option<Generator> {
    let Type::Array(element) = &rows.ty else { return None };
    let Type::Struct(columns) = *element.clone() else { return None };
    Some(Generator { rows, columns, position: false, spread: true, outer: false })
}

fn explode(call: &Call) -> Result<Generator> {
    call.arity(1..=1)?;
    let rows = call.args[0].clone();
    match &rows.ty {
        Type::Array(element) => {
            let columns = vec![Field::new("col", *element.clone())];
            Some(Generator { rows, columns, position: false, spread: false, outer: false })
        }
        Type::Map(key, value) => spread(Typed::new(rows.expr, Type::array(Type::map_entry(key, value)))),
        _ => None,
    }
    .ok_or_else(|| match call.args[0].ty.is_string() {
        true => call.mismatch().with_help(format!("split a text into an array first: {}(split(s, ','))", call.name)),
        false => call.mismatch(),
    })
}

fn posexplode(call: &Call) -> Result<Generator> {
    let mut generator = explode(call)?;
    if let [element] = &mut generator.columns[..] {
        element.name = "val".into();
    }
    generator.columns.insert(0, Field::new("pos", Type::Int));
    Ok(Generator { position: true, ..generator })
}

fn inline(call: &Call) -> Result<Generator> {
    call.arity(1..=1)?;
    spread(call.args[0].clone()).ok_or_else(|| call.mismatch())
}

/// A struct of the values, whose fields are `col0`, `col1` and so on.
fn row_of(call: &Call, values: impl Iterator<Item = Typed>) -> Result<Typed> {
    struct_of(call, values.enumerate().map(|(at, value)| (format!("col{at}"), value)).collect())
}

fn stack(call: &Call) -> Result<Generator> {
    const MOST_ROWS: i32 = 100_000;
    call.arity(2..)?;
    let Some(ScalarValue::Int32(Some(rows @ 1..=MOST_ROWS))) = call.constant(0, &Type::Int) else {
        return Err(Error::semantic(format!("argument 1 of stack must be a constant from 1 to {MOST_ROWS}")));
    };
    let (rows, values) = (rows as usize, &call.args[1..]);
    let (width, null) = (values.len().div_ceil(rows), Typed::null(Type::Void)?);
    let row = |row| row_of(call, (0..width).map(|column| values.get(row * width + column).unwrap_or(&null).clone()));
    let rows: Vec<_> = (0..rows).map(row).try_collect()?;
    array_of(call, &rows).ok().and_then(spread).ok_or_else(|| call.mismatch())
}

fn replicate_rows(call: &Call) -> Result<Generator> {
    call.arity(2..)?;
    let repeated = Call { args: &[row_of(call, call.args.iter().cloned())?, call.args[0].clone()], ..*call };
    spread(repeat(&repeated)?.apply("array_repeat", &repeated)?).ok_or_else(|| call.mismatch())
}

/// Always one row, with a column of text for each argument after the first.
fn tuple(call: &Call, columns: fn(&Batch) -> Result<Vec<ArrayRef>>) -> Result<Generator> {
    let count = call.arity(2..)?;
    let fields = (1..count).map(|at| Field::new(format!("c{}", at - 1), Type::String)).collect_vec();
    let scalar =
        Scalar::kernel(vec![Type::String; count], Type::array(Type::Struct(fields.clone())), move |args, rows| {
            list_array(struct_array(&fields, columns(&Batch::new(args, rows, &[true])?)?, None)?, &vec![Some(1); rows])
        });
    spread(scalar.apply(call.name, call)?).ok_or_else(|| call.mismatch())
}
