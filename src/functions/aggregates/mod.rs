//! Aggregate functions, and [`Aggregator`], with which a few lines of plain Rust make another.

mod accumulator;
mod aggregator;
mod basic;
mod histogram;
mod ngrams;
mod percentiles;
mod picks;
mod rows;
mod statistics;

pub(crate) use aggregator::{Accumulators, bound_aggregate};
pub use aggregator::{Aggregator, recipe_of};
pub use rows::{Encoded, Input, Results, Row};

use super::{Call, Function, Typed};
use crate::error::{Error, Result};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    let families =
        [basic::functions, picks::functions, statistics::functions, percentiles::functions, ngrams::functions];
    families.into_iter().flat_map(|family| family()).collect()
}

/// Argument `index` as a double. Hive's statistics take text and timestamps as well as numbers.
fn measure(call: &Call, index: usize) -> Result<Typed> {
    let ty = call.ty(index)?;
    if ty.is_numeric() || ty.is_string() || matches!(ty, Type::Timestamp | Type::Void) {
        call.args[index].clone().cast(&Type::Double)
    } else {
        Err(call.mismatch())
    }
}

/// Argument `index`, which must be a constant of at least `least`.
fn count_argument(call: &Call, index: usize, least: usize, meaning: &str) -> Result<usize> {
    let count = call.constant_integer(index).and_then(|count| usize::try_from(count).ok());
    count.filter(|count| *count >= least).ok_or_else(|| {
        Error::semantic(format!("the {meaning} of {} must be a constant of at least {least}", call.name))
    })
}
