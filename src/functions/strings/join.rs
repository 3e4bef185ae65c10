//! Functions that take any number of strings.

use arrow::array::{Array, StringViewArray};
use datafusion::logical_expr::{Case, Expr, lit};

use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Column, Lists, Param, check_bytes};
use crate::functions::{Call, Scalar, Typed, collections};
use crate::types::Type;

const MAX_CHAR_LENGTH: u32 = 255;
const MAX_VARCHAR_LENGTH: u32 = 65_535;

pub fn concat(call: &Call) -> Result<Scalar> {
    let count = call.arity(1..)?;
    if call.args.iter().any(|arg| matches!(arg.ty, Type::Array(_))) {
        return collections::concat(call);
    }
    if call.args.iter().any(|arg| arg.ty == Type::Boolean) {
        let spelled = Call { args: &call.args.iter().map(spell_boolean).collect::<Vec<_>>(), ..*call };
        return concat(&spelled)?.apply(call.name, &spelled).map(Scalar::Lowered);
    }
    if call.args.iter().all(|arg| arg.ty == Type::Binary) {
        return Ok(Scalar::kernel(call.types(), Type::Binary, |args, rows| {
            let batch = Batch::new(args, rows, &[])?;
            let parts = batch.columns::<&[u8]>(0)?;
            batch.write(|out: &mut Vec<u8>, row| parts.iter().for_each(|part| out.extend_from_slice(part.get(row))))
        }));
    }
    Ok(Scalar::kernel(vec![Type::String; count], bounded_type(call).unwrap_or(Type::String), |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let parts = batch.columns::<&str>(0)?;
        batch.write(|out: &mut String, row| parts.iter().try_for_each(|part| push(out, part.get(row))))
    }))
}

/// In Hive's `concat` a boolean reads `true`, where a cast gives `TRUE`.
fn spell_boolean(arg: &Typed) -> Typed {
    if arg.ty != Type::Boolean {
        return arg.clone();
    }
    let words = [true, false].map(|truth| (lit(truth).into(), Typed::string(truth.to_string()).expr.into()));
    Typed::folded(Expr::Case(Case::new(Some(arg.expr.clone().into()), words.into(), None)), Type::String)
}

/// The `char` or `varchar` that holds the arguments together, if each is one.
fn bounded_type(call: &Call) -> Option<Type> {
    let length = |ty| if let Type::Char(length) | Type::Varchar(length) = ty { Some(length) } else { None };
    let total = call.types().into_iter().try_fold(0_u32, |total, ty| total.checked_add(length(ty)?))?;
    if call.args.iter().all(|arg| matches!(arg.ty, Type::Char(_))) {
        (total <= MAX_CHAR_LENGTH).then_some(Type::Char(total))
    } else {
        (total <= MAX_VARCHAR_LENGTH).then_some(Type::Varchar(total))
    }
}

#[inline]
fn push(out: &mut String, text: &str) -> Result<()> {
    check_bytes(out.len() + text.len()).map(|()| out.push_str(text))
}

enum Part<'a> {
    One(Column<'a, Option<&'static str>>),
    Many(Lists<'a>, StringViewArray),
}

/// As in Hive, an empty array takes a place between separators, and a NULL inside an array is written `null`.
pub fn concat_ws(call: &Call) -> Result<Scalar> {
    call.arity(2..)?;
    let param =
        |(at, ty)| if at > 0 && matches!(ty, Type::Array(_)) { Type::array(Type::String) } else { Type::String };
    let params: Vec<_> = call.types().into_iter().enumerate().map(param).collect();
    Ok(Scalar::kernel(params, Type::String, |args, rows| {
        let batch = Batch::new(args, rows, &[false, true])?;
        let separator = batch.column::<&str>(0)?;
        let part = |index: usize| match batch.arrays()[index].data_type().is_nested() {
            false => batch.column(index).map(Part::One),
            true => {
                let lists = batch.lists(index)?;
                let strings = <&str>::values(&lists.elements).cloned();
                Ok(Part::Many(lists, strings.ok_or_else(|| Error::internal("concat_ws expected strings"))?))
            }
        };
        let parts = (1..args.len()).map(part).collect::<Result<Vec<_>>>()?;
        batch.write(|out: &mut String, row| {
            let (separator, mut before) = (separator.get(row), "");
            let mut add = |text: &str| {
                push_separator(out, std::mem::replace(&mut before, separator));
                push(out, text)
            };
            for part in &parts {
                match part {
                    Part::One(column) => column.get(row).map_or(Ok(()), &mut add)?,
                    Part::Many(lists, _) if lists.is_null(row) => {}
                    Part::Many(lists, _) if lists.range(row).is_empty() => add("")?,
                    Part::Many(lists, strings) => lists
                        .range(row)
                        .try_for_each(|at| add(if strings.is_null(at) { "null" } else { strings.value(at) }))?,
                }
            }
            Ok(())
        })
    }))
}

/// Most separators are one byte, for which a call to copy costs more than the copy.
#[inline]
fn push_separator(out: &mut String, separator: &str) {
    if let [byte] = separator.as_bytes() { out.push(char::from(byte & 0x7F)) } else { out.push_str(separator) }
}

pub fn elt(call: &Call) -> Result<Scalar> {
    let params = std::iter::once(Type::Int).chain(vec![Type::String; call.arity(2..)? - 1]).collect();
    Ok(Scalar::kernel(params, Type::String, |args, rows| {
        let batch = Batch::new(args, rows, &[false, true])?;
        let (position, choices) = (batch.column::<i32>(0)?, batch.columns::<Option<&str>>(1)?);
        batch.write(|out: &mut String, row| {
            let chosen = choices.get((position.get(row) as usize).wrapping_sub(1));
            chosen.and_then(|choice| choice.get(row)).map(|text| out.push_str(text))
        })
    }))
}
