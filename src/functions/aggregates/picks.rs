//! Aggregates that pick one of the values: the smallest, the largest, the first, the last.

use std::cmp::Ordering;

use datafusion::common::ScalarValue;
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};

use super::rows::sort_key;
use super::{Aggregator, Encoded, Row};
use crate::error::Result;
use crate::functions::{Aggregate, Call, Dialect, Function};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("first(x[, ignore_nulls])", "The value in the first row.", |call| end(call, false))
            .alias("any_value")
            .only_in(Dialect::Spark)
            .example("first(x), first(x, true) from values (null), (2), (3) as t(x)", "NULL\t2"),
        Function::aggregate("last(x[, ignore_nulls])", "The value in the last row.", |call| end(call, true))
            .only_in(Dialect::Spark)
            .example("last(x), last(x, true) from values (1), (2), (null) as t(x)", "NULL\t2"),
        Function::aggregate("max(x)", "The largest value.", |call| extreme(call, Ordering::Greater))
            .example("max(x) from values (1), (3), (null) as t(x)", "3"),
        Function::aggregate("max_by(x, key)", "x in the row with the largest key.", |call| by(call, Ordering::Greater))
            .only_in(Dialect::Spark)
            .example("max_by(x, k) from values ('a', 1), ('b', 2) as t(x, k)", "b"),
        Function::aggregate("min(x)", "The smallest value.", |call| extreme(call, Ordering::Less))
            .example("min(x) from values (1), (3), (null) as t(x)", "1"),
        Function::aggregate("min_by(x, key)", "x in the row with the smallest key.", |call| by(call, Ordering::Less))
            .only_in(Dialect::Spark)
            .example("min_by(x, k) from values ('a', 1), ('b', 2) as t(x, k)", "a"),
    ]
}

/// DataFusion's own serve all types but those where NaN or a nested NULL needs its place in the order.
fn extreme(call: &Call, wins: Ordering) -> Result<Aggregate> {
    let [x] = call.exactly()?;
    let returns = x.ty.clone();
    Ok(match x.ty {
        Type::Float | Type::Double => FloatExtreme(wins).over(call, vec![x.clone().cast(&Type::Double)?], returns),
        _ if x.ty.is_nested() || x.ty == Type::Void => {
            // A NULL inside a value loses, whichever end is wanted.
            let key = if wins.is_gt() { x.clone() } else { sort_key(call)? };
            ExtremeBy(wins).over(call, vec![x.clone(), key], returns)
        }
        _ => Aggregate { args: vec![x.clone()], returns, function: if wins.is_gt() { max_udaf() } else { min_udaf() } },
    })
}

fn by(call: &Call, wins: Ordering) -> Result<Aggregate> {
    let [x, _] = call.exactly()?;
    Ok(ExtremeBy(wins).over(call, call.args.to_vec(), x.ty.clone()))
}

fn end(call: &Call, last: bool) -> Result<Aggregate> {
    let ignore_nulls = match (call.arity(1..=2)?, call.constant(1, &Type::Boolean)) {
        (1, _) => false,
        (_, Some(ScalarValue::Boolean(Some(ignore)))) => ignore,
        _ => return Err(call.mismatch()),
    };
    let x = &call.args[0];
    Ok(End { last, ignore_nulls }.over(call, vec![x.clone()], x.ty.clone()))
}

/// A value as [`Encoded`] reads it.
type Kept = Option<Vec<u8>>;

/// Reuses the space of what was kept before.
fn keep(kept: &mut Kept, value: Option<&[u8]>) {
    match value {
        Some(value) => value.clone_into(kept.get_or_insert_default()),
        None => *kept = None,
    }
}

fn kept_size(kept: &Kept) -> usize {
    kept.as_ref().map_or(0, Vec::capacity)
}

struct FloatExtreme(Ordering);

impl Aggregator for FloatExtreme {
    type Input = (f64,);
    type State = Option<f64>;
    type Output = f64;

    fn update(&self, best: &mut Option<f64>, (x,): (f64,)) {
        let order = |best: f64| x.partial_cmp(&best).unwrap_or_else(|| x.is_nan().cmp(&best.is_nan()));
        if best.is_none_or(|best| order(best) == self.0) {
            *best = Some(x);
        }
    }

    fn merge(&self, best: &mut Option<f64>, later: Option<f64>) {
        later.into_iter().for_each(|x| self.update(best, (x,)));
    }

    fn finish(&self, best: &mut Option<f64>) -> Option<f64> {
        *best
    }
}

struct ExtremeBy(Ordering);

impl Aggregator for ExtremeBy {
    type Input = Encoded<2>;
    type State = [Kept; 2];
    type Output = Vec<u8>;

    fn update(&self, [best, best_key]: &mut [Kept; 2], [value, key]: Row<'_, Self>) {
        // As in Spark, a tie goes to the later row.
        if key.is_some_and(|key| best_key.as_deref().is_none_or(|best_key| best_key.cmp(key) != self.0)) {
            keep(best, value);
            keep(best_key, key);
        }
    }

    fn merge(&self, best: &mut [Kept; 2], later: [Kept; 2]) {
        self.update(best, later.each_ref().map(Option::as_deref));
    }

    fn finish(&self, [best, _]: &mut [Kept; 2]) -> Kept {
        best.clone()
    }

    fn heap_size(best: &[Kept; 2]) -> usize {
        best.iter().map(kept_size).sum()
    }
}

struct End {
    last: bool,
    ignore_nulls: bool,
}

impl Aggregator for End {
    type Input = Encoded<1>;
    /// `None` until a row has counted.
    type State = Option<Kept>;
    type Output = Vec<u8>;

    fn update(&self, end: &mut Option<Kept>, [value]: Row<'_, Self>) {
        if (self.last || end.is_none()) && (value.is_some() || !self.ignore_nulls) {
            keep(end.get_or_insert_default(), value);
        }
    }

    fn merge(&self, end: &mut Option<Kept>, later: Option<Kept>) {
        later.into_iter().for_each(|value| self.update(end, [value.as_deref()]));
    }

    fn finish(&self, end: &mut Option<Kept>) -> Kept {
        end.clone()?
    }

    fn heap_size(end: &Option<Kept>) -> usize {
        end.as_ref().map_or(0, kept_size)
    }
}
