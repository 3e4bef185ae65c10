//! Comparisons. NaN equals itself and is above every number, and the two zeros are equal.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use arrow::compute::kernels::cmp;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{and, and_kleene, is_null, or, or_kleene};
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, Expr, Operator, binary_expr, cast, lit, when};
use datafusion::physical_expr_common::datum::apply_cmp;
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::functions::{Call, Function, KernelFunction, Scalar, Typed};
use crate::types::{self, Type, common_type, comparison_type, decimal, parse};

pub(super) fn functions() -> Vec<Function> {
    let binary = |symbol, help, operator| {
        let bind = move |call: &Call| call.exactly().and_then(|[a, b]| compare(a, operator, b)).map(Scalar::Lowered);
        Function::scalar(format!("a {symbol} b"), help, bind).named(symbol)
    };
    vec![
        binary("=", "Whether they are equal. Text beside a number is read as a double.", Operator::Eq)
            .alias("==")
            .example("'01' = 1, null = null", "true\tNULL"),
        binary("!=", "Whether they differ.", Operator::NotEq).alias("<>").example("1 != 2", "true"),
        binary("<", "Whether a is less.", Operator::Lt).example("'10' < '9', '10' < 9", "true\tfalse"),
        binary("<=", "Whether a is less or equal.", Operator::LtEq).example("2 <= 2", "true"),
        binary(">", "Whether a is greater.", Operator::Gt).example("2 > 2", "false"),
        binary(">=", "Whether a is greater or equal.", Operator::GtEq).example("2 >= 2", "true"),
        binary("<=>", "Whether they are equal or both NULL. It is never NULL.", Operator::IsNotDistinctFrom)
            .example("null <=> null, 1 <=> null", "true\tfalse"),
        Function::scalar("x between low and high", "Whether x is at least low and at most high.", between)
            .named("between")
            .example("3 between 1 and 3", "true"),
        Function::scalar("x in (a, b, ...)", "Whether x is in the list. If not, a NULL in the list gives NULL.", among)
            .named("in")
            .example("2 in (1, 2), 3 in (1, null)", "true\tNULL"),
    ]
}

/// The type in which all of `values` compare with each other.
pub fn ordered_type<'a>(values: impl IntoIterator<Item = &'a Typed>) -> Result<Type> {
    meet(values, comparison_type)
}

/// The type in which `IN` and `CASE x WHEN` look for a match. Unlike `=`, they match a number with text as text.
pub fn matching_type<'a>(values: impl IntoIterator<Item = &'a Typed>) -> Result<Type> {
    meet(values, |a, b| common_type(a, b).or_else(|| comparison_type(a, b)))
}

fn meet<'a>(values: impl IntoIterator<Item = &'a Typed>, rule: fn(&Type, &Type) -> Option<Type>) -> Result<Type> {
    let met = values.into_iter().try_fold(Type::Void, |ty, value| {
        rule(&ty, &value.ty).ok_or_else(|| Error::semantic(format!("cannot compare {ty} with {}", value.ty)))
    })?;
    Ok(match met {
        Type::Void => Type::Boolean,
        Type::Char(_) | Type::Varchar(_) => Type::String,
        other => other,
    })
}

/// The same comparison inside a kernel, of two columns of one type.
pub fn compare_columns(a: &ArrayRef, operator: Operator, b: &ArrayRef) -> Result<ArrayRef> {
    Ok(apply_cmp(operator, &a.clone().into(), &b.clone().into())?.into_array(a.len())?)
}

fn compare(a: &Typed, operator: Operator, b: &Typed) -> Result<Typed> {
    if operator == Operator::Eq && (never_equal(a, b) || never_equal(b, a)) {
        return Ok(Typed::literal(false, Type::Boolean));
    }
    let (a, b) = (beside(a, b)?, beside(b, a)?);
    let ty = ordered_type([&a, &b])?;
    if operator == Operator::IsNotDistinctFrom && !ty.is_string() && (a.ty.is_string() || b.ty.is_string()) {
        return null_safe_equal_after_parsing(a, b, &ty);
    }
    let (a, b) = if loses_digits(&a.ty, &ty) || loses_digits(&b.ty, &ty) {
        let every_decimal = DataType::Decimal256(2 * Type::MAX_PRECISION, Type::MAX_PRECISION as i8);
        let constant = a.constant().and(b.constant()).is_some();
        let expr = binary_expr(cast(a.expr, every_decimal.clone()), operator, cast(b.expr, every_decimal));
        return Ok(if constant { Typed::evaluated(expr, Type::Boolean) } else { Typed::new(expr, Type::Boolean) });
    } else if let Some(constant) = in_type_of(&a, &b, &ty) {
        (a, constant)
    } else if let Some(constant) = in_type_of(&b, &a, &ty) {
        (constant, b)
    } else {
        (a.cast(&ty)?, b.cast(&ty)?)
    };
    Ok(Typed::folded(binary_expr(a.expr, operator, b.expr), Type::Boolean))
}

pub fn null_safe_equal(a: &Typed, b: &Typed) -> Result<Typed> {
    compare(a, Operator::IsNotDistinctFrom, b)
}

/// Text that does not parse is not a NULL that matches NULL: beside a value it gives NULL, as with `=`.
fn null_safe_equal_after_parsing(a: Typed, b: Typed, ty: &Type) -> Result<Typed> {
    if !a.may_repeat() || !b.may_repeat() {
        let (sides, ty) = ([a.ty.clone(), b.ty.clone()], ty.clone());
        let kernel = move |args: &[ColumnarValue], rows| -> Result<ArrayRef> {
            let (a, b) = (args[0].to_array(rows)?, args[1].to_array(rows)?);
            let equal =
                compare_columns(&types::cast(&a, &sides[0], &ty)?, Operator::Eq, &types::cast(&b, &sides[1], &ty)?)?;
            let (a_is_null, b_is_null) = (is_null(&a)?, is_null(&b)?);
            Ok(zip(&or(&a_is_null, &b_is_null)?, &and(&a_is_null, &b_is_null)?, &equal)?)
        };
        return Ok(KernelFunction::new("<=>", vec![a, b], Type::Boolean, Arc::new(kernel)).call());
    }
    // The same as two equalities, in which a join finds its keys.
    let split = |side: Typed| -> Result<(Typed, Typed)> {
        let is_null = Typed::folded(side.expr.clone().is_null(), Type::Boolean);
        let stand_in = lit(ScalarValue::new_default(&ty.arrow())?);
        let value = when(is_null.expr.clone(), stand_in).otherwise(side.cast(ty)?.expr)?;
        Ok((is_null, Typed::folded(value, ty.clone())))
    };
    let ((a_is_null, a), (b_is_null, b)) = (split(a)?, split(b)?);
    let both = compare(&a_is_null, Operator::Eq, &b_is_null)?.expr.and(compare(&a, Operator::Eq, &b)?.expr);
    Ok(Typed::folded(both, Type::Boolean))
}

/// In Hive `id = ''` is false in every row, although `id != ''` is NULL.
fn never_equal(column: &Typed, other: &Typed) -> bool {
    let text = other.constant().and_then(|constant| constant.try_as_str().flatten());
    matches!(column.expr, Expr::Column(_))
        && (column.ty.is_integer() || matches!(column.ty, Type::Float | Type::Double))
        && text.is_some_and(|text| parse::double(text.as_bytes()).is_none())
}

/// Two decimals may have no common type of 38 digits, and still compare exactly.
fn loses_digits(from: &Type, to: &Type) -> bool {
    matches!((from, to), (Type::Decimal(_, scale), Type::Decimal(_, kept)) if kept < scale)
}

/// Hive reads a constant that is compared with a column as a value for that column: `id = '9007199254740993'` is
/// exact, `0.1D` is the float 0.1, and trailing spaces do not matter to a `char`.
fn beside(value: &Typed, other: &Typed) -> Result<Typed> {
    let (Some(constant), Expr::Column(_)) = (value.constant(), &other.expr) else { return Ok(value.clone()) };
    match (constant.try_as_str().flatten(), &other.ty) {
        (Some(text), Type::Char(_)) => Ok(Typed::string(text.trim_end_matches(' '))),
        (Some(text), ty) if ty.is_integer() => {
            Ok(text.parse().map_or(value.clone(), |n: i64| Typed::literal(n, Type::BigInt)))
        }
        (text, Type::Float) if text.is_some() || value.ty == Type::Double => value.clone().cast(&Type::Float),
        _ => Ok(value.clone()),
    }
}

/// `constant` in the type of `column`, if comparing there is the same as comparing in `ty`: no row is then cast.
fn in_type_of(column: &Typed, constant: &Typed, ty: &Type) -> Option<Typed> {
    constant.constant()?;
    let wide = constant.clone().cast(ty).ok()?;
    let is_below = |limit: f64| match wide.constant() {
        Some(ScalarValue::Float64(Some(value))) => value.abs() < limit,
        _ => false,
    };
    let is_faithful = match (&column.ty, ty) {
        (Type::BigInt, Type::Double) => is_below((1_u64 << f64::MANTISSA_DIGITS) as f64),
        (Type::Date, Type::Timestamp | Type::String) => true,
        // Only `IN` matches an integer as text, and equality is all that it needs.
        (from, Type::String) => from.is_integer(),
        (from, to) => decimal::widens_exactly(from, to),
    };
    let narrow = is_faithful.then(|| wide.clone().cast(&column.ty).ok())??;
    (narrow.clone().cast(ty).ok()? == wide).then_some(narrow)
}

fn between(call: &Call) -> Result<Scalar> {
    let [x, low, high] = call.exactly()?;
    if x.may_repeat() {
        let both = compare(x, Operator::GtEq, low)?.expr.and(compare(x, Operator::LtEq, high)?.expr);
        return Ok(Scalar::Lowered(Typed::folded(both, Type::Boolean)));
    }
    let ty = ordered_type(call.args)?;
    Ok(Scalar::kernel(vec![ty; 3], Type::Boolean, |args: &[ColumnarValue], rows| {
        let above = apply_cmp(Operator::GtEq, &args[0], &args[1])?.into_array(rows)?;
        let below = apply_cmp(Operator::LtEq, &args[0], &args[2])?.into_array(rows)?;
        Ok(Arc::new(and_kleene(above.as_boolean(), below.as_boolean())?))
    }))
}

fn among(call: &Call) -> Result<Scalar> {
    call.arity(2..)?;
    let (x, candidates) = (&call.args[0], &call.args[1..]);
    let ty = matching_type(call.args)?;
    let narrowed: Option<Vec<_>> = candidates.iter().map(|candidate| in_type_of(x, candidate, &ty)).collect();
    let (x, list) = match narrowed {
        Some(list) => (x.clone(), list),
        None => {
            let candidate = |value: &Typed| if x.ty.is_string() { beside(value, x)? } else { value.clone() }.cast(&ty);
            (x.clone().cast(&ty)?, candidates.iter().map(candidate).try_collect()?)
        }
    };
    let is_zero =
        |value: &ScalarValue| matches!(value, ScalarValue::Float32(Some(0.0)) | ScalarValue::Float64(Some(0.0)));
    let constants: Option<Vec<_>> = list.iter().map(Typed::constant).collect();
    if constants.is_some_and(|constants| constants.into_iter().any(is_zero)) {
        return Ok(Scalar::kernel(vec![ty; call.args.len()], Type::Boolean, among_by_bits));
    }
    let list = list.into_iter().map(|value| value.expr).collect();
    Ok(Scalar::Lowered(Typed::folded(x.expr.in_list(list, false), Type::Boolean)))
}

/// Hive looks constants up in a Java set, where `-0.0` is not `0.0`. To DataFusion they are the same.
fn among_by_bits(args: &[ColumnarValue], rows: usize) -> Result<ArrayRef> {
    let (values, mut found) = (args[0].to_array(rows)?, BooleanArray::from(vec![false; rows]));
    for constant in &args[1..] {
        found = or_kleene(&found, &cmp::eq(&values, &arrow::array::Scalar::new(constant.to_array(1)?))?)?;
    }
    Ok(Arc::new(found))
}
