//! The kernels that hivelite puts into plans by itself, and that no statement calls by name.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use datafusion::logical_expr::ColumnarValue;

use super::adapters::write;
use super::{KernelFunction, Scalar, Typed};
use crate::error::{Error, Result};
use crate::types::{self, Type};

/// With `hive.transform.escape.input`, these cross a script's pipe as `\t`, `\n`, `\r` and `\\`.
const ESCAPES: [(char, char); 4] = [('\t', 't'), ('\n', 'n'), ('\r', 'r'), ('\\', '\\')];

pub(super) fn cast(value: Typed, to: &Type) -> Typed {
    let (from, target) = (value.ty.clone(), to.clone());
    let kernel = move |args: &[ColumnarValue], rows| types::cast(&args[0].to_array(rows)?, &from, &target);
    KernelFunction::new("cast", vec![value], to.clone(), Arc::new(kernel)).call()
}

/// `value`, or an error where its subquery gave more than one row.
pub fn only_value(value: Typed, rows: Typed) -> Typed {
    let kernel = |args: &[ColumnarValue], length: usize| {
        if args[1].to_array(length)?.as_primitive::<Int64Type>().iter().any(|rows| rows > Some(1)) {
            let error = Error::execution("a subquery used as a value gave more than one row");
            return Err(error.with_help("use an aggregate or LIMIT 1 in it, or IN in place of ="));
        }
        Ok(args[0].to_array(length)?)
    };
    let returns = value.ty.clone();
    KernelFunction::new("only_value", vec![value, rows], returns, Arc::new(kernel)).call()
}

pub fn escaped(value: Typed) -> Typed {
    let escape = write(|out: &mut String, text: &str| {
        for symbol in text.chars() {
            match ESCAPES.iter().find(|(plain, _)| *plain == symbol) {
                Some((_, letter)) => out.extend(['\\', *letter]),
                None => out.push(symbol),
            }
        }
    });
    if value.ty == Type::String { of_one("escape", escape, value) } else { value }
}

pub fn unescaped(value: Typed) -> Typed {
    let unescape = write(|out: &mut String, text: &str| {
        let mut symbols = text.chars().peekable();
        while let Some(symbol) = symbols.next() {
            let meant = ESCAPES.iter().find(|(_, letter)| symbol == '\\' && symbols.next_if_eq(letter).is_some());
            out.push(meant.map_or(symbol, |(plain, _)| *plain));
        }
    });
    if value.ty == Type::String { of_one("unescape", unescape, value) } else { value }
}

/// `value` must be of the type that `function` takes.
pub(super) fn of_one(name: &str, function: Scalar, value: Typed) -> Typed {
    match function {
        Scalar::Kernel { kernel, returns, .. } => KernelFunction::new(name, vec![value], returns, kernel).call(),
        Scalar::Lowered(lowered) => lowered,
    }
}

/// The call of the kernel that has this name and no recipe.
pub fn by_name(name: &str, args: &[Typed], returns: &Type) -> Result<Typed> {
    Ok(match (name, args) {
        ("cast", [value]) => cast(value.clone(), returns),
        ("only_value", [value, rows]) => only_value(value.clone(), rows.clone()),
        ("escape", [value]) => escaped(value.clone()),
        ("unescape", [value]) => unescaped(value.clone()),
        ("split_spaces", [count]) => super::patterns::split_spaces(count.clone()),
        ("arrays_zip", _)
            if let Type::Array(element) = returns
                && let Type::Struct(fields) = &**element =>
        {
            super::collections::zip_into(args, fields.clone())?
        }
        ("<=>", [a, b]) => super::operators::null_safe_equal(a, b)?,
        _ => return Err(Error::internal(format!("no kernel is called {name}"))),
    })
}
