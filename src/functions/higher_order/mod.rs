//! Spark's functions that take a lambda.

mod kernels;
mod lambda;

pub use lambda::{Lambda, LambdaCall, LambdaUse};

use super::{Function, Typed};
use crate::error::{Error, Result};
use crate::types::{Type, common_type};

pub fn functions() -> Vec<Function> {
    vec![
        Function::higher_order(
            "aggregate(array, start, (so_far, x) -> next[, so_far -> result])",
            "Folds the elements into one value, from first to last.",
            aggregate,
        )
        .alias("reduce")
        .example("aggregate(array(1, 2, 3), 0, (total, x) -> total + x)", "6"),
        Function::higher_order("exists(array, x -> condition)", "Whether any element meets the condition.", |call| {
            quantifier("exists", call, true)
        })
        .example("exists(array(1, 2), x -> x > 1)", "true"),
        Function::higher_order(
            "filter(array, (x[, i]) -> condition)",
            "The elements that meet the condition.",
            |call| {
                let (array, element) = only_array(call)?;
                let condition = as_condition(call.lambda(1, &[element, Type::Int], 1)?)?;
                LambdaUse::Filter.apply("filter", vec![array.clone()], condition, array.ty)
            },
        )
        .example("filter(array(1, 2, 3), x -> x % 2 = 1)", "[1,3]"),
        Function::higher_order("forall(array, x -> condition)", "Whether all elements meet the condition.", |call| {
            quantifier("forall", call, false)
        })
        .example("forall(array(1, 2), x -> x > 1)", "false"),
        Function::higher_order(
            "map_filter(map, (k, v) -> condition)",
            "The entries that meet the condition.",
            |call| {
                let (map, entry) = only_map(call)?;
                let condition = as_condition(call.lambda(1, &entry, 2)?)?;
                LambdaUse::MapFilter.apply("map_filter", vec![map.clone()], condition, map.ty)
            },
        )
        .example("map_filter(map('a', 1, 'b', 2), (k, v) -> v > 1)", r#"{"b":2}"#),
        Function::higher_order(
            "transform(array, (x[, i]) -> value)",
            "The array with each element replaced.",
            |call| {
                let (array, element) = only_array(call)?;
                let lambda = call.lambda(1, &[element, Type::Int], 1)?;
                let returns = Type::array(lambda.body.ty.clone());
                LambdaUse::Transform.apply("transform", vec![array], lambda, returns)
            },
        )
        .example("transform(array(10, 20), (x, i) -> x + i)", "[10,21]"),
        Function::higher_order("transform_keys(map, (k, v) -> key)", "The map with each key replaced.", |call| {
            transform_entries("transform_keys", call, 0)
        })
        .example("transform_keys(map('a', 1), (k, v) -> upper(k))", r#"{"A":1}"#),
        Function::higher_order("transform_values(map, (k, v) -> value)", "The map with each value replaced.", |call| {
            transform_entries("transform_values", call, 1)
        })
        .example("transform_values(map('a', 1), (k, v) -> v + 1)", r#"{"a":2}"#),
        Function::higher_order(
            "zip_with(array, array, (x, y) -> value)",
            "Combines two arrays element by element. The shorter is filled up with NULLs.",
            |call| {
                takes(call, 3, 3)?;
                let ((left, x), (right, y)) = (array(call, 0)?, array(call, 1)?);
                let lambda = call.lambda(2, &[x, y], 2)?;
                let returns = Type::array(lambda.body.ty.clone());
                LambdaUse::ZipWith.apply("zip_with", vec![left, right], lambda, returns)
            },
        )
        .example("zip_with(array(1, 2), array(10), (x, y) -> x + y)", "[11,null]"),
    ]
}

fn aggregate(call: &mut dyn LambdaCall) -> Result<Typed> {
    takes(call, 3, 4)?;
    let ((array, element), start) = (array(call, 0)?, call.value(1)?);
    // The state is as wide as one step makes it, so that `0` can start a sum of doubles.
    let step = call.lambda(2, &[start.ty.clone(), element.clone()], 2)?.body.ty;
    let refusal = || Error::semantic(format!("aggregate starts with {} and goes on with {step}", start.ty));
    let state = common_type(&start.ty, &step).ok_or_else(refusal)?;
    let merge = call.lambda(2, &[state.clone(), element], 2)?.returning(&state)?;
    let folded = LambdaUse::Fold.apply("aggregate", vec![array.clone(), start.cast(&state)?], merge, state.clone())?;
    if call.count() == 3 {
        return Ok(folded);
    }
    let finish = call.lambda(3, &[state], 1)?;
    let returns = finish.body.ty.clone();
    LambdaUse::Finish.apply("finish", vec![folded, array], finish, returns)
}

fn quantifier(name: &str, call: &mut dyn LambdaCall, decisive: bool) -> Result<Typed> {
    let (array, element) = only_array(call)?;
    let condition = as_condition(call.lambda(1, &[element], 1)?)?;
    LambdaUse::Quantify(decisive).apply(name, vec![array], condition, Type::Boolean)
}

fn transform_entries(name: &str, call: &mut dyn LambdaCall, part: usize) -> Result<Typed> {
    let (map, mut entry) = only_map(call)?;
    let lambda = call.lambda(1, &entry, 2)?;
    entry[part] = lambda.body.ty.clone();
    let [key, value] = entry;
    LambdaUse::TransformEntries(part).apply(name, vec![map], lambda, Type::map(key, value))
}

fn takes(call: &dyn LambdaCall, least: usize, most: usize) -> Result<()> {
    let refusal = || Error::semantic(format!("this function cannot take {} argument(s)", call.count()));
    (least..=most).contains(&call.count()).then_some(()).ok_or_else(refusal)
}

/// Argument `index`, and the type of its elements.
fn array(call: &mut dyn LambdaCall, index: usize) -> Result<(Typed, Type)> {
    let array = call.value(index)?;
    match array.ty.clone() {
        Type::Array(element) => Ok((array, *element)),
        other => Err(Error::semantic(format!("expected an array, found {other}"))),
    }
}

fn only_array(call: &mut dyn LambdaCall) -> Result<(Typed, Type)> {
    takes(call, 2, 2)?;
    array(call, 0)
}

fn only_map(call: &mut dyn LambdaCall) -> Result<(Typed, [Type; 2])> {
    takes(call, 2, 2)?;
    let map = call.value(0)?;
    match map.ty.clone() {
        Type::Map(key, value) => Ok((map, [*key, *value])),
        other => Err(Error::semantic(format!("expected a map, found {other}"))),
    }
}

fn as_condition(lambda: Lambda) -> Result<Lambda> {
    match &lambda.body.ty {
        Type::Boolean | Type::Void => lambda.returning(&Type::Boolean),
        other => Err(Error::semantic(format!("the lambda must give a boolean, and gives {other}"))),
    }
}
