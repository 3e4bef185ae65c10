//! The functions that only make sense with `OVER`. The window operator computes them.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::AggregateUDF;
use serde::{Deserialize, Serialize};

use super::{Aggregate, Call, Function, Typed};
use crate::error::{Error, Result};
use crate::types::Type;

/// One value for each row, from the rows of its partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Windowed {
    /// The arguments, cast, and without those that the binder has used up.
    pub args: Vec<Typed>,
    pub returns: Type,
    pub function: WindowFunction,
    /// Rows whose value is NULL are passed over. `IGNORE NULLS` sets it, and so does `first_value(x, true)`.
    pub ignore_nulls: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WindowFunction<A = Arc<AggregateUDF>> {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(usize),
    /// The first argument from so many rows later (`lead`) or, if negative, earlier (`lag`); otherwise the second.
    Shift(i64),
    /// The value in the frame's row with this index, from 0.
    Nth(usize),
    Last,
    Aggregate(A),
}

impl<A> WindowFunction<A> {
    pub fn try_map<B>(self, convert: impl FnOnce(A) -> Result<B>) -> Result<WindowFunction<B>> {
        use WindowFunction::*;
        Ok(match self {
            RowNumber => RowNumber,
            Rank => Rank,
            DenseRank => DenseRank,
            PercentRank => PercentRank,
            CumeDist => CumeDist,
            Ntile(tiles) => Ntile(tiles),
            Shift(rows) => Shift(rows),
            Nth(index) => Nth(index),
            Last => Last,
            Aggregate(function) => Aggregate(convert(function)?),
        })
    }
}

impl WindowFunction {
    /// The others see the whole partition, whatever the frame is.
    pub fn uses_frame(&self) -> bool {
        matches!(self, Self::Nth(_) | Self::Last | Self::Aggregate(_))
    }
}

impl From<Aggregate> for Windowed {
    fn from(Aggregate { args, returns, function }: Aggregate) -> Self {
        Self { args, returns, function: WindowFunction::Aggregate(function), ignore_nulls: false }
    }
}

pub fn functions() -> Vec<Function> {
    use WindowFunction::*;
    vec![
        Function::window("cume_dist()", "The share of the partition's rows that sort at or before this one.", |_| {
            Ok(ranking(CumeDist, Type::Double))
        })
        .example("cume_dist() over (order by x) from (select explode(array(5, 7)) x) t", "0.5\n1.0"),
        Function::window("dense_rank()", "The row's rank, with no gaps after ties.", |_| {
            Ok(ranking(DenseRank, Type::Int))
        })
        .example("dense_rank() over (order by x) from (select explode(array(5, 5, 7)) x) t", "1\n1\n2"),
        Function::window("first_value(x[, skip_nulls])", "`x` in the first row of the frame.", |call| {
            edge(call, Nth(0))
        })
        .example("first_value(x) over (order by x) from (select explode(array(5, 7)) x) t", "5\n5"),
        Function::window(
            "lag(x[, n[, default]])",
            "`x` from `n` rows earlier in the partition, 1 by default.",
            |call| shift(call, -1),
        )
        .example("lag(x, 1, 0) over (order by x) from (select explode(array(5, 7)) x) t", "0\n5"),
        Function::window("last_value(x[, skip_nulls])", "`x` in the last row of the frame.", |call| edge(call, Last))
            .example("last_value(x) over (order by x) from (select explode(array(5, 7)) x) t", "5\n7"),
        Function::window(
            "lead(x[, n[, default]])",
            "`x` from `n` rows later in the partition, 1 by default.",
            |call| shift(call, 1),
        )
        .example("lead(x) over (order by x) from (select explode(array(5, 7)) x) t", "7\nNULL"),
        Function::window("nth_value(x, n)", "`x` in the `n`th row of the frame, counting from 1.", |call| {
            call.arity(2..=2)?;
            Ok(of_value(call, Nth(count(call, 1, 1)? as usize - 1)))
        })
        .example("nth_value(x, 2) over (order by x) from (select explode(array(5, 7)) x) t", "NULL\n7"),
        Function::window("ntile(n)", "Which of `n` nearly equal groups the row is in, from 1.", |call| {
            call.arity(1..=1)?;
            Ok(ranking(Ntile(count(call, 0, 1)? as usize), Type::Int))
        })
        .example("ntile(2) over (order by x) from (select explode(array(5, 6, 7)) x) t", "1\n1\n2"),
        Function::window("percent_rank()", "The row's rank, scaled to run from 0 to 1.", |_| {
            Ok(ranking(PercentRank, Type::Double))
        })
        .example("percent_rank() over (order by x) from (select explode(array(5, 6, 7)) x) t", "0.0\n0.5\n1.0"),
        Function::window("rank()", "The row's rank. Ties share a rank, and leave a gap after it.", |_| {
            Ok(ranking(Rank, Type::Int))
        })
        .example("rank() over (order by x) from (select explode(array(5, 5, 7)) x) t", "1\n1\n3"),
        Function::window("row_number()", "The row's place in its partition, from 1.", |call| {
            call.arity(0..=0)?;
            Ok(ranking(RowNumber, Type::Int))
        })
        .example("row_number() over (order by x) from (select explode(array(5, 5)) x) t", "1\n2"),
    ]
}

fn ranking(function: WindowFunction, returns: Type) -> Windowed {
    Windowed { args: vec![], returns, function, ignore_nulls: false }
}

fn of_value(call: &Call, function: WindowFunction) -> Windowed {
    let value = call.args[0].clone();
    Windowed { returns: value.ty.clone(), args: vec![value], function, ignore_nulls: false }
}

fn edge(call: &Call, function: WindowFunction) -> Result<Windowed> {
    call.arity(1..=2)?;
    let ignore_nulls = match call.args.get(1).map(Typed::constant) {
        None => false,
        Some(Some(ScalarValue::Boolean(Some(skip)))) => *skip,
        Some(_) => return Err(Error::semantic(format!("the second argument of {} must be true or false", call.name))),
    };
    Ok(Windowed { ignore_nulls, ..of_value(call, function) })
}

fn shift(call: &Call, direction: i64) -> Result<Windowed> {
    let rows = if call.arity(1..=3)? > 1 { count(call, 1, 0)? } else { 1 };
    let mut bound = of_value(call, WindowFunction::Shift(rows * direction));
    if let Some(default) = call.args.get(2) {
        if bound.returns == Type::Void {
            bound.returns = default.ty.clone();
        }
        let cast = |arg: &Typed| arg.clone().cast(&bound.returns).map_err(|_| call.mismatch());
        bound.args = vec![cast(&call.args[0])?, cast(default)?];
    }
    Ok(bound)
}

/// Argument `index`, which must be a constant whole number of at least `least`.
fn count(call: &Call, index: usize, least: i32) -> Result<i64> {
    match call.constant(index, &Type::Int) {
        Some(ScalarValue::Int32(Some(n))) if n >= least && call.args[index].ty.is_integer() => Ok(n.into()),
        _ => Err(Error::semantic(format!("the `n` of {} must be a constant integer, {least} or more", call.name))),
    }
}
