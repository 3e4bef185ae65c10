//! Variance, covariance, correlation and regression, each in one numerically stable pass.

use serde::{Deserialize, Serialize};

use super::basic::decimal_average;
use super::{Aggregator, measure};
use crate::error::Result;
use crate::functions::{Aggregate, Call, Function};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    let of_one = |signature, help, result| {
        Function::aggregate(signature, help, move |call| {
            call.arity(1..=1)?;
            Ok(OfOne(result).over(call, vec![measure(call, 0)?], Type::Double))
        })
    };
    let of_pairs = |signature, help, result| {
        Function::aggregate(signature, help, move |call| OfPairs(result).returning(call, Type::Double))
    };
    vec![
        of_pairs("corr(y, x)", "Pearson's correlation coefficient.", |pairs| {
            (pairs.xx != 0.0 && pairs.yy != 0.0).then(|| pairs.xy / pairs.yy.sqrt() / pairs.xx.sqrt())
        })
        .example("round(corr(y, x), 9) from values (2, 1), (6, 3) as t(y, x)", "1.0"),
        of_pairs("covar_pop(y, x)", "The covariance of a population.", |pairs| population(pairs.xy, pairs.count))
            .example("covar_pop(y, x) from values (2, 1), (6, 3) as t(y, x)", "2.0"),
        of_pairs("covar_samp(y, x)", "The covariance of a sample.", |pairs| sample(pairs.xy, pairs.count))
            .example("covar_samp(y, x) from values (2, 1), (6, 3) as t(y, x)", "4.0"),
        Function::aggregate("regr_avgx(y, x)", "The mean of x where neither is NULL.", |call| mean_of(call, 1))
            .example("regr_avgx(y, x) from values (2, 1), (6, 3), (null, 9) as t(y, x)", "2.0"),
        Function::aggregate("regr_avgy(y, x)", "The mean of y where neither is NULL.", |call| mean_of(call, 0))
            .example("regr_avgy(y, x) from values (2, 1), (6, 3), (9, null) as t(y, x)", "4.0"),
        Function::aggregate("regr_count(y, x)", "The number of rows where neither is NULL.", |call| {
            OfPairs(|pairs| Some(pairs.count)).returning(call, Type::BigInt)
        })
        .example("regr_count(y, x) from values (2, 1), (6, null) as t(y, x)", "1"),
        of_pairs("regr_intercept(y, x)", "Where the least-squares line meets x = 0.", |pairs| {
            Some(pairs.mean_y - pairs.slope()? * pairs.mean_x)
        })
        .example("regr_intercept(y, x) from values (3, 1), (7, 3) as t(y, x)", "1.0"),
        of_pairs("regr_r2(y, x)", "The share of the variance of y that the least-squares line explains.", |pairs| {
            pairs.slope().map(|_| if pairs.yy == 0.0 { 1.0 } else { pairs.xy * pairs.xy / pairs.yy / pairs.xx })
        })
        .example("regr_r2(y, x) from values (2, 1), (6, 3) as t(y, x)", "1.0"),
        of_pairs("regr_slope(y, x)", "The slope of the least-squares line.", Pairs::slope)
            .example("regr_slope(y, x) from values (2, 1), (6, 3) as t(y, x)", "2.0"),
        of_pairs("regr_sxx(y, x)", "The sum of the squared deviations of x.", |pairs| pairs.if_any(pairs.xx))
            .example("regr_sxx(y, x) from values (2, 1), (6, 3) as t(y, x)", "2.0"),
        of_pairs("regr_sxy(y, x)", "The sum of the products of the deviations.", |pairs| pairs.if_any(pairs.xy))
            .example("regr_sxy(y, x) from values (2, 1), (6, 3) as t(y, x)", "4.0"),
        of_pairs("regr_syy(y, x)", "The sum of the squared deviations of y.", |pairs| pairs.if_any(pairs.yy))
            .example("regr_syy(y, x) from values (2, 1), (6, 3) as t(y, x)", "8.0"),
        of_one("stddev_pop(x)", "The standard deviation of a population.", |squares, count| {
            population(squares, count).map(f64::sqrt)
        })
        .alias("std")
        .alias("stddev")
        .example("stddev_pop(x) from values (1), (5) as t(x)", "2.0"),
        of_one("stddev_samp(x)", "The standard deviation of a sample.", |squares, count| {
            sample(squares, count).map(f64::sqrt)
        })
        .example("stddev_samp(x) from values (1), (3), (5) as t(x)", "2.0"),
        of_one("var_pop(x)", "The variance of a population.", population)
            .alias("variance")
            .example("var_pop(x) from values (1), (5) as t(x)", "4.0"),
        of_one("var_samp(x)", "The variance of a sample.", sample)
            .example("var_samp(x) from values (1), (5) as t(x)", "8.0"),
    ]
}

fn population(sum: f64, count: f64) -> Option<f64> {
    (count > 0.0).then(|| sum / count)
}

fn sample(sum: f64, count: f64) -> Option<f64> {
    population(sum, count - 1.0)
}

fn mean_of(call: &Call, index: usize) -> Result<Aggregate> {
    call.arity(2..=2)?;
    let other = measure(call, 1 - index)?;
    match decimal_average(call, vec![call.args[index].clone(), other.clone()]) {
        Some(average) => Ok(average),
        None => {
            let mean = OfPairs(|pairs| pairs.if_any(pairs.mean_x));
            Ok(mean.over(call, vec![other, measure(call, index)?], Type::Double))
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Spread {
    count: f64,
    sum: f64,
    /// The sum of the squared deviations from the mean.
    squares: f64,
}

/// Makes its result from the sum of the squared deviations and the count.
struct OfOne(fn(f64, f64) -> Option<f64>);

/// The updates of Chan, Golub and LeVeque, which Hive uses too, so that the last digits agree.
impl Aggregator for OfOne {
    type Input = (f64,);
    type State = Spread;
    type Output = f64;

    fn update(&self, spread: &mut Spread, (x,): (f64,)) {
        spread.count += 1.0;
        spread.sum += x;
        if spread.count > 1.0 {
            spread.squares += (spread.count * x - spread.sum).powi(2) / (spread.count * (spread.count - 1.0));
        }
    }

    fn merge(&self, spread: &mut Spread, later: Spread) {
        let (n, m) = (spread.count, later.count);
        if n > 0.0 && m > 0.0 {
            spread.squares += n / m / (n + m) * (m / n * spread.sum - later.sum).powi(2);
        }
        *spread = Spread { count: n + m, sum: spread.sum + later.sum, squares: spread.squares + later.squares };
    }

    fn finish(&self, spread: &mut Spread) -> Option<f64> {
        self.0(spread.squares, spread.count)
    }
}

/// `xx`, `xy` and `yy` are the sums of the products of deviations from the means.
#[derive(Default, Serialize, Deserialize)]
struct Pairs {
    count: f64,
    mean_x: f64,
    mean_y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Pairs {
    fn if_any(&self, value: f64) -> Option<f64> {
        (self.count > 0.0).then_some(value)
    }

    fn slope(&self) -> Option<f64> {
        (self.xx != 0.0).then(|| self.xy / self.xx)
    }
}

struct OfPairs(fn(&Pairs) -> Option<f64>);

impl OfPairs {
    fn returning(self, call: &Call, ty: Type) -> Result<Aggregate> {
        call.arity(2..=2)?;
        Ok(self.over(call, vec![measure(call, 0)?, measure(call, 1)?], ty))
    }
}

impl Aggregator for OfPairs {
    type Input = (f64, f64);
    type State = Pairs;
    type Output = f64;

    fn update(&self, pairs: &mut Pairs, (y, x): (f64, f64)) {
        let (dx, dy) = (x - pairs.mean_x, y - pairs.mean_y);
        pairs.count += 1.0;
        pairs.mean_x += dx / pairs.count;
        pairs.mean_y += dy / pairs.count;
        pairs.xx += dx * (x - pairs.mean_x);
        pairs.xy += dy * (x - pairs.mean_x);
        pairs.yy += dy * (y - pairs.mean_y);
    }

    fn merge(&self, pairs: &mut Pairs, later: Pairs) {
        if pairs.count == 0.0 {
            *pairs = later;
            return;
        }
        let (dx, dy) = (later.mean_x - pairs.mean_x, later.mean_y - pairs.mean_y);
        let share = later.count / (pairs.count + later.count);
        let weight = pairs.count * share;
        pairs.count += later.count;
        pairs.mean_x += dx * share;
        pairs.mean_y += dy * share;
        pairs.xx += later.xx + dx * weight * dx;
        pairs.xy += later.xy + dx * weight * dy;
        pairs.yy += later.yy + dy * weight * dy;
    }

    fn finish(&self, pairs: &mut Pairs) -> Option<f64> {
        self.0(pairs)
    }
}
