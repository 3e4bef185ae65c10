//! Counts, sums and averages, and the folds of booleans and bits.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::datatypes::i256;
use datafusion::functions_aggregate::average::avg_udaf;
use datafusion::functions_aggregate::bool_and_or::{bool_and_udaf, bool_or_udaf};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::sum::sum_udaf;
use datafusion::logical_expr::AggregateUDF;
use serde::{Deserialize, Serialize};

use super::rows::sort_key;
use super::{Aggregator, Encoded, Row, measure};
use crate::error::Result;
use crate::functions::adapters::value;
use crate::functions::operators::condition;
use crate::functions::{Aggregate, Call, Dialect, Function, Typed};
use crate::types::{Type, decimal, parse};

pub(super) fn functions() -> Vec<Function> {
    let truths = |signature, help, function: fn() -> Arc<AggregateUDF>| {
        Function::aggregate(signature, help, move |call| {
            let [x] = call.exactly()?;
            Ok(Aggregate { args: vec![condition(x)?], returns: Type::Boolean, function: function() })
        })
    };
    let bits = |signature, help, combine| Function::aggregate(signature, help, move |call| Bits(combine).of(call));
    vec![
        Function::aggregate("approx_count_distinct(x)", "The number of distinct values, within about 2%.", |call| {
            call.arity(1..=2)?;
            Ok(SmallestHashes.over(call, call.args[..1].to_vec(), Type::BigInt))
        })
        .only_in(Dialect::Spark)
        .example("approx_count_distinct(x) from values (1), (2), (2) as t(x)", "2"),
        Function::aggregate("avg(x)", "The mean: a decimal for decimals, and otherwise a double.", average)
            .alias("mean")
            .example("avg(x) from values (1), (2), (null) as t(x)", "1.5"),
        bits("bit_and(n)", "The bits that are set in every integer.", |a, b| a & b)
            .only_in(Dialect::Spark)
            .example("bit_and(n) from values (12), (10) as t(n)", "8"),
        bits("bit_or(n)", "The bits that are set in any integer.", |a, b| a | b)
            .only_in(Dialect::Spark)
            .example("bit_or(n) from values (12), (10) as t(n)", "14"),
        bits("bit_xor(n)", "The bits that are set in an odd number of the integers.", |a, b| a ^ b)
            .only_in(Dialect::Spark)
            .example("bit_xor(n) from values (12), (10) as t(n)", "6"),
        truths("bool_and(condition)", "Whether it is true in every row where it is not NULL.", bool_and_udaf)
            .alias("every")
            .only_in(Dialect::Spark)
            .example("bool_and(x > 1) from values (1), (2) as t(x)", "false"),
        truths("bool_or(condition)", "Whether it is true in any row.", bool_or_udaf)
            .alias("any")
            .alias("some")
            .only_in(Dialect::Spark)
            .example("bool_or(x > 1) from values (1), (2) as t(x)", "true"),
        Function::aggregate("count(* | x, ...)", "The number of rows, or of those where no argument is NULL.", count)
            .example("count(*), count(x), count(distinct x) from values (1), (1), (null) as t(x)", "3\t2\t1"),
        Function::aggregate("count_if(condition)", "The number of rows where it is true.", count_if)
            .only_in(Dialect::Spark)
            .example("count_if(x > 1) from values (1), (2), (3) as t(x)", "2"),
        Function::aggregate("sum(x)", "The total: a bigint, a decimal with ten more digits, or a double.", sum)
            .example("sum(x) from values (1), (2), (null) as t(x)", "3"),
    ]
}

fn count_of(arg: Typed) -> Aggregate {
    Aggregate { args: vec![arg], returns: Type::BigInt, function: count_udaf() }
}

fn count(call: &Call) -> Result<Aggregate> {
    Ok(count_of(match call.args {
        [] => Typed::literal(1_i64, Type::BigInt),
        [x] if x.ty == Type::Void => x.clone().cast(&Type::Boolean)?,
        [x] => x.clone(),
        _ => sort_key(call)?,
    }))
}

fn count_if(call: &Call) -> Result<Aggregate> {
    condition(&call.exactly::<1>()?[0])?;
    Ok(count_of(value(|holds: bool| holds.then_some(true)).apply("if_true", call)?))
}

fn sum(call: &Call) -> Result<Aggregate> {
    const MORE_DIGITS: u8 = 10;
    let [x] = call.exactly()?;
    let (arg, returns) = match x.ty {
        Type::Decimal(precision, scale) if precision + MORE_DIGITS <= Type::MAX_PRECISION => {
            (x.clone(), Type::Decimal(precision + MORE_DIGITS, scale))
        }
        Type::Decimal(_, scale) => {
            return Ok(DecimalSum.over(call, vec![x.clone()], Type::Decimal(Type::MAX_PRECISION, scale)));
        }
        _ if x.ty.is_integer() => (x.clone().cast(&Type::BigInt)?, Type::BigInt),
        // In Hive's sum, text that is not a number is 0 and not NULL.
        _ if x.ty.is_string() => {
            let number = value(|text: &str| parse::double(text.as_bytes()).unwrap_or(0.0));
            (number.apply("number_or_zero", call)?, Type::Double)
        }
        _ => (measure(call, 0)?, Type::Double),
    };
    Ok(Aggregate { args: vec![arg], returns, function: sum_udaf() })
}

fn average(call: &Call) -> Result<Aggregate> {
    let [x] = call.exactly()?;
    match decimal_average(call, vec![x.clone()]) {
        Some(average) => Ok(average),
        None => Ok(Aggregate { args: vec![measure(call, 0)?], returns: Type::Double, function: avg_udaf() }),
    }
}

/// The mean of the first of `args` where none is NULL, if that is a decimal. It has up to four more digits.
pub(super) fn decimal_average(call: &Call, args: Vec<Typed>) -> Option<Aggregate> {
    let Type::Decimal(precision, scale) = args.first()?.ty else { return None };
    let more = 4.min(Type::MAX_PRECISION - precision);
    let average = DecimalAverage { unit: decimal::pow10(more), precision: precision + more };
    Some(average.over(call, args, Type::Decimal(precision + more, scale + more)))
}

/// An exact sum of decimals, which may pass 38 digits on its way.
#[derive(Default, Serialize, Deserialize)]
struct Total {
    count: u64,
    low: u128,
    high: i64,
}

impl Total {
    #[inline]
    fn of(digits: i128) -> Total {
        Total { count: 1, low: digits as u128, high: -i64::from(digits < 0) }
    }

    #[inline]
    fn add(&mut self, other: Total) {
        let (low, carry) = self.low.overflowing_add(other.low);
        *self = Total { count: self.count + other.count, low, high: self.high + other.high + i64::from(carry) };
    }

    fn sum(&self) -> Option<i256> {
        (self.count > 0).then(|| i256::from_parts(self.low, self.high.into()))
    }
}

struct DecimalSum;

impl Aggregator for DecimalSum {
    type Input = (i128,);
    type State = Total;
    type Output = i128;

    fn update(&self, total: &mut Total, (digits,): (i128,)) {
        total.add(Total::of(digits));
    }

    fn merge(&self, total: &mut Total, later: Total) {
        total.add(later);
    }

    fn finish(&self, total: &mut Total) -> Option<i128> {
        decimal::fit(total.sum()?.to_i128()?, Type::MAX_PRECISION)
    }
}

struct DecimalAverage {
    /// What brings a value to the result's scale.
    unit: i128,
    precision: u8,
}

impl Aggregator for DecimalAverage {
    type Input = (i128,);
    type State = Total;
    type Output = i128;

    fn update(&self, total: &mut Total, row: (i128,)) {
        DecimalSum.update(total, row);
    }

    fn merge(&self, total: &mut Total, later: Total) {
        total.add(later);
    }

    fn finish(&self, total: &mut Total) -> Option<i128> {
        let scaled = total.sum()?.checked_mul(i256::from_i128(self.unit))?;
        decimal::quotient(scaled, i256::from_i128(total.count.into()), self.precision)
    }
}

struct Bits(fn(i64, i64) -> i64);

impl Bits {
    fn of(self, call: &Call) -> Result<Aggregate> {
        let [n] = call.exactly()?;
        if !n.ty.is_integer() {
            return Err(call.mismatch());
        }
        Ok(self.over(call, vec![n.clone().cast(&Type::BigInt)?], n.ty.clone()))
    }
}

impl Aggregator for Bits {
    type Input = (i64,);
    type State = Option<i64>;
    type Output = i64;

    fn update(&self, bits: &mut Option<i64>, (n,): (i64,)) {
        *bits = Some(bits.map_or(n, |bits| self.0(bits, n)));
    }

    fn merge(&self, bits: &mut Option<i64>, later: Option<i64>) {
        later.into_iter().for_each(|n| self.update(bits, (n,)));
    }

    fn finish(&self, bits: &mut Option<i64>) -> Option<i64> {
        *bits
    }
}

/// Estimates a distinct count from how closely the smallest hashes lie. It is exact until there are `KEPT` of them.
struct SmallestHashes;

impl SmallestHashes {
    const KEPT: usize = 4096;

    fn offer(hashes: &mut BTreeSet<u64>, hash: u64) {
        let has_place = hashes.len() < Self::KEPT || hashes.last() > Some(&hash);
        if has_place && hashes.insert(hash) && hashes.len() > Self::KEPT {
            hashes.pop_last();
        }
    }
}

impl Aggregator for SmallestHashes {
    type Input = Encoded<1>;
    type State = BTreeSet<u64>;
    type Output = i64;

    fn update(&self, hashes: &mut BTreeSet<u64>, [value]: Row<'_, Self>) {
        if let Some(value) = value {
            Self::offer(hashes, foldhash::quality::FixedState::default().hash_one(value));
        }
    }

    fn merge(&self, hashes: &mut BTreeSet<u64>, later: BTreeSet<u64>) {
        later.into_iter().for_each(|hash| Self::offer(hashes, hash));
    }

    fn finish(&self, hashes: &mut BTreeSet<u64>) -> Option<i64> {
        Some(match hashes.last().filter(|_| hashes.len() == Self::KEPT) {
            Some(largest) => ((Self::KEPT - 1) as f64 * (u64::MAX as f64 / *largest as f64)).round() as i64,
            None => hashes.len() as i64,
        })
    }

    fn heap_size(hashes: &BTreeSet<u64>) -> usize {
        2 * hashes.len() * size_of::<u64>()
    }
}
