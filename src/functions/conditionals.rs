//! Choosing among values. A branch is only evaluated for the rows that take it.

use std::sync::Arc;

use arrow::array::{Array, AsArray, NullArray};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{is_not_null, is_null, nullif};
use datafusion::logical_expr::{Case, ColumnarValue, Expr, Operator};
use itertools::Itertools;

use super::operators::{compare_columns, condition, matching_type, ordered_type};
use super::{Call, Dialect, Function, Scalar, Typed};
use crate::error::{Error, Result};
use crate::types::{self, Type, common_type};

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar("assert_true(condition[, message])", "NULL, or an error unless it is true.", assert_true)
            .example("assert_true(2 > 1)", "NULL"),
        Function::scalar("case x when a then b ... [else c] end", "The value after the first match of x.", case)
            .named("case")
            .example("case 2 when 1 then 'one' when 2 then 'two' end", "two"),
        Function::scalar("coalesce(a, b, ...)", "The first that is not NULL.", coalesce)
            .alias("nvl")
            .example("coalesce(null, 2, 3)", "2"),
        Function::scalar("greatest(a, b, ...)", "The largest, or NULL if any is.", |call| extreme(call, Operator::Gt))
            .example("greatest(3, 7, 5)", "7"),
        Function::scalar("if(condition, a, b)", "a if the condition is true, and b if it is false or NULL.", |call| {
            call.arity(3..=3).and_then(|_| when(call))
        })
        .example("if(1 > 2, 'yes', 'no')", "no"),
        Function::scalar("ifnull(a, b)", "b if a is NULL, and otherwise a.", coalesce)
            .only_in(Dialect::Spark)
            .example("ifnull(null, 0)", "0"),
        Function::scalar("least(a, b, ...)", "The smallest, or NULL if any is.", |call| extreme(call, Operator::Lt))
            .example("least(3, 7, 5)", "3"),
        Function::scalar("nullif(a, b)", "NULL if they are equal, and otherwise a.", null_if_equal)
            .example("nullif(0, 0), nullif(1, 0)", "NULL\t1"),
        Function::scalar("nvl2(x, a, b)", "a if x is not NULL, and otherwise b.", nvl2)
            .only_in(Dialect::Spark)
            .example("nvl2(null, 1, 2)", "2"),
        Function::scalar("case when a then b ... [else c] end", "The value after the first true condition.", when)
            .named("when")
            .example("case when 1 > 2 then 'less' else 'more' end", "more"),
    ]
}

fn result_type<'a>(values: impl IntoIterator<Item = &'a Typed>) -> Result<Type> {
    values.into_iter().try_fold(Type::Void, |ty, value| {
        let refusal = || Error::semantic(format!("one result cannot be both {ty} and {}", value.ty));
        common_type(&ty, &value.ty).ok_or_else(refusal)
    })
}

/// `branches` holds a test and its result in turn, and then perhaps a result for all other rows.
fn choose(subject: Option<Typed>, branches: &[Typed], test: impl Fn(&Typed) -> Result<Typed>) -> Result<Scalar> {
    let (pairs, otherwise) = branches.as_chunks::<2>();
    let ty = result_type(pairs.iter().map(|[_, result]| result).chain(otherwise))?;
    let result = |value: &Typed| value.clone().cast(&ty).map(|value| Box::new(value.expr));
    let pairs = pairs.iter().map(|[when, then]| Ok((Box::new(test(when)?.expr), result(then)?)));
    let (pairs, otherwise) = (pairs.collect::<Result<_>>()?, otherwise.first().map(result).transpose()?);
    let case = Case::new(subject.map(|subject| Box::new(subject.expr)), pairs, otherwise);
    Ok(Scalar::Lowered(Typed::folded(Expr::Case(case), ty)))
}

fn when(call: &Call) -> Result<Scalar> {
    call.arity(2..)?;
    choose(None, call.args, condition)
}

fn case(call: &Call) -> Result<Scalar> {
    call.arity(3..)?;
    let (subject, branches) = (&call.args[0], &call.args[1..]);
    let ty = matching_type(std::iter::once(subject).chain(branches.as_chunks::<2>().0.iter().map(|[key, _]| key)))?;
    choose(Some(subject.clone().cast(&ty)?), branches, |key| key.clone().cast(&ty))
}

fn present(value: &Typed) -> Typed {
    Typed::folded(value.expr.clone().is_not_null(), Type::Boolean)
}

fn nvl2(call: &Call) -> Result<Scalar> {
    let [x, a, b] = call.exactly()?;
    choose(None, &[present(x), a.clone(), b.clone()], condition)
}

fn coalesce(call: &Call) -> Result<Scalar> {
    let last = call.arity(1..)? - 1;
    // CASE spares the later arguments, but computes each earlier one twice: that only pays if a later one is work.
    let is_work = |arg: &Typed| !matches!(arg.expr, Expr::Column(_) | Expr::Literal(..));
    if call.args[1..].iter().any(is_work) && call.args[..last].iter().all(Typed::may_repeat) {
        let branches = call.args[..last].iter().flat_map(|arg| [present(arg), arg.clone()]);
        return choose(None, &branches.chain([call.args[last].clone()]).collect_vec(), condition);
    }
    let ty = result_type(call.args)?;
    Ok(Scalar::kernel(vec![ty.clone(); last + 1], ty, |args, rows| {
        args[1..].iter().try_fold(args[0].to_array(rows)?, |found, next| match next {
            _ if found.logical_null_count() == 0 => Ok(found),
            ColumnarValue::Array(next) => Ok(zip(&is_not_null(&found)?, &found, next)?),
            ColumnarValue::Scalar(next) => Ok(zip(&is_not_null(&found)?, &found, &next.to_scalar()?)?),
        })
    }))
}

fn extreme(call: &Call, beats: Operator) -> Result<Scalar> {
    let (count, compared_as) = (call.arity(2..)?, ordered_type(call.args)?);
    let same_type = call.args.iter().map(|arg| &arg.ty).all_equal_value().ok().filter(|ty| ty.is_string());
    let ty = same_type.cloned().unwrap_or(compared_as);
    Ok(Scalar::kernel(vec![ty.clone(); count], ty, move |args, rows| {
        args[1..].iter().try_fold(args[0].to_array(rows)?, |best, next| {
            let next = next.to_array(rows)?;
            let wins = compare_columns(&next, beats, &best)?;
            Ok(nullif(&zip(wins.as_boolean(), &next, &best)?, &is_null(&wins)?)?)
        })
    }))
}

fn null_if_equal(call: &Call) -> Result<Scalar> {
    let [a, _] = call.exactly()?;
    let (ty, compared_as) = (a.ty.clone(), ordered_type(call.args)?);
    if ty == Type::Void {
        return Ok(Scalar::Lowered(a.clone()));
    }
    Ok(Scalar::kernel(vec![ty.clone(), compared_as.clone()], ty.clone(), move |args, rows| {
        let (a, b) = (args[0].to_array(rows)?, args[1].to_array(rows)?);
        let equal = compare_columns(&types::cast(&a, &ty, &compared_as)?, Operator::Eq, &b)?;
        Ok(nullif(&a, equal.as_boolean())?)
    }))
}

fn assert_true(call: &Call) -> Result<Scalar> {
    let params = [Type::Boolean, Type::String][..call.arity(1..=2)?].to_vec();
    condition(&call.args[0])?;
    Ok(Scalar::kernel(params, Type::Void, |args, rows| {
        let Some(row) = args[0].to_array(rows)?.as_boolean().iter().position(|holds| holds != Some(true)) else {
            return Ok(Arc::new(NullArray::new(rows)));
        };
        let messages = args.get(1).map(|message| message.to_array(rows)).transpose()?;
        let message = messages.as_ref().filter(|all| all.is_valid(row)).map(|all| all.as_string_view().value(row));
        Err(Error::execution(message.unwrap_or("the condition is not true")).within("assert_true"))
    }))
}
