//! Percentiles, exact and approximate, and the histogram that the approximate ones are read from.

use arrow::array::AsArray;
use arrow::datatypes::Float64Type;
use datafusion::common::ScalarValue;

use super::histogram::Histogram;
use super::{Aggregator, Results, count_argument, measure};
use crate::error::{Error, Result};
use crate::functions::{Aggregate, Call, Dialect, Function};
use crate::types::Type;

const DEFAULT_BINS: usize = 10_000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::aggregate("histogram_numeric(x, bins)", "The centre x and the height y of each bin.", histogram)
            .example(
                "histogram_numeric(x, 2) from values (1), (2), (9) as t(x)",
                r#"[{"x":1.5,"y":2.0},{"x":9.0,"y":1.0}]"#,
            ),
        Function::aggregate("median(x)", "The middle value, or the mean of the two in the middle.", |call| {
            call.arity(1..=1)?;
            Ok(Exact { wanted: 0.5, method: Method::Continuous }.over(call, vec![measure(call, 0)?], Type::Double))
        })
        .only_in(Dialect::Spark)
        .example("median(x) from values (1), (2), (9) as t(x)", "2.0"),
        Function::aggregate("percentile(x, p)", "The exact percentile p, from 0 to 1. p may be an array.", |call| {
            call.arity(2..=2).and_then(|_| exact(call, Method::Continuous))
        })
        .example("percentile(x, array(0.5, 1)) from values (1), (2) as t(x)", "[1.5,2.0]"),
        Function::aggregate("percentile_approx(x, p[, bins])", "A percentile in bounded memory.", approximate)
            .alias("approx_percentile")
            .example("percentile_approx(x, 0.5) from values (1), (2), (3), (4) as t(x)", "2.0"),
        Function::aggregate("percentile_cont(x, p[, descending])", "A percentile between two values.", |call| {
            exact(call, Method::Continuous)
        })
        .example("percentile_cont(0.5) within group (order by x) from values (1), (2) as t(x)", "1.5"),
        Function::aggregate(
            "percentile_disc(x, p[, descending])",
            "The first value that reaches a percentile.",
            |call| exact(call, Method::Discrete),
        )
        .example("percentile_disc(0.5) within group (order by x) from values (1), (2) as t(x)", "1.0"),
    ]
}

/// One fraction, which gives one value, or an array of them, which gives an array.
trait Wanted: Results + Send + Sync + 'static {
    fn answer(&self, at: impl FnMut(f64) -> f64) -> Self;
}

impl Wanted for f64 {
    fn answer(&self, mut at: impl FnMut(f64) -> f64) -> f64 {
        at(*self)
    }
}

impl Wanted for Vec<f64> {
    fn answer(&self, at: impl FnMut(f64) -> f64) -> Vec<f64> {
        self.iter().copied().map(at).collect()
    }
}

enum Fractions {
    One(f64),
    Many(Vec<f64>),
}

fn fractions(call: &Call) -> Result<Fractions> {
    let valid = |fraction: Option<f64>| fraction.filter(|fraction| (0.0..=1.0).contains(fraction));
    let fractions = match call.constant(1, &Type::Double).or_else(|| call.constant(1, &Type::array(Type::Double))) {
        Some(ScalarValue::Float64(fraction)) => valid(fraction).map(Fractions::One),
        Some(ScalarValue::List(list)) => {
            list.value(0).as_primitive::<Float64Type>().iter().map(valid).collect::<Option<_>>().map(Fractions::Many)
        }
        _ => None,
    };
    fractions.ok_or_else(|| Error::semantic("a percentile must be a constant from 0 to 1, or an array of them"))
}

fn exact(call: &Call, mut method: Method) -> Result<Aggregate> {
    call.arity(2..=3)?;
    if call.constant(2, &Type::Boolean) == Some(true.into()) {
        method = if method == Method::Discrete { Method::DiscreteDescending } else { Method::ContinuousDescending };
    }
    let args = vec![measure(call, 0)?];
    Ok(match fractions(call)? {
        Fractions::One(wanted) => Exact { wanted, method }.over(call, args, Type::Double),
        Fractions::Many(wanted) => Exact { wanted, method }.over(call, args, Type::array(Type::Double)),
    })
}

fn approximate(call: &Call) -> Result<Aggregate> {
    let bins = if call.arity(2..=3)? == 3 { count_argument(call, 2, 1, "number of bins")? } else { DEFAULT_BINS };
    let args = vec![measure(call, 0)?];
    Ok(match fractions(call)? {
        Fractions::One(wanted) => Binned::percentiles(bins, wanted).over(call, args, Type::Double),
        Fractions::Many(wanted) => Binned::percentiles(bins, wanted).over(call, args, Type::array(Type::Double)),
    })
}

fn histogram(call: &Call) -> Result<Aggregate> {
    call.arity(2..=2)?;
    let binned = Binned { bins: count_argument(call, 1, 2, "number of bins")?, read: Box::new(<[_]>::to_vec) };
    Ok(binned.over(call, vec![measure(call, 0)?], <Vec<(f64, f64)>>::ty()))
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Continuous,
    ContinuousDescending,
    Discrete,
    DiscreteDescending,
}

struct Exact<W> {
    wanted: W,
    method: Method,
}

impl<W: Wanted> Aggregator for Exact<W> {
    type Input = (f64,);
    type State = Vec<f64>;
    type Output = W;

    fn update(&self, values: &mut Vec<f64>, (x,): (f64,)) {
        values.push(x);
    }

    fn merge(&self, values: &mut Vec<f64>, later: Vec<f64>) {
        values.extend(later);
    }

    fn finish(&self, values: &mut Vec<f64>) -> Option<W> {
        (!values.is_empty()).then(|| self.wanted.answer(|fraction| select(values, fraction, self.method)))
    }

    fn heap_size(values: &Vec<f64>) -> usize {
        values.capacity() * size_of::<f64>()
    }
}

/// Finds a percentile in linear time, without sorting. There is at least one value.
fn select(values: &mut [f64], fraction: f64, method: Method) -> f64 {
    let last = (values.len() - 1) as f64;
    let reached = ((fraction * values.len() as f64).ceil() - 1.0).max(0.0);
    let position = match method {
        Method::Continuous => fraction * last,
        Method::ContinuousDescending => last - fraction * last,
        Method::Discrete => reached,
        Method::DiscreteDescending => last - reached,
    };
    let (_, &mut lower, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    match above.iter().copied().min_by(f64::total_cmp) {
        Some(higher) if position.fract() > 0.0 && higher != lower => {
            (position.ceil() - position) * lower + position.fract() * higher
        }
        _ => lower,
    }
}

/// Makes a result from the bins of a histogram, of which there is at least one.
type ReadBins<T> = Box<dyn Fn(&[(f64, f64)]) -> T + Send + Sync>;

struct Binned<T> {
    bins: usize,
    read: ReadBins<T>,
}

impl<W: Wanted> Binned<W> {
    fn percentiles(bins: usize, wanted: W) -> Self {
        Self { bins, read: Box::new(move |bins| wanted.answer(|fraction| Histogram::quantile(bins, fraction))) }
    }
}

impl<T: Results + 'static> Aggregator for Binned<T> {
    type Input = (f64,);
    type State = Histogram;
    type Output = T;

    fn update(&self, histogram: &mut Histogram, (x,): (f64,)) {
        histogram.add(x, self.bins);
    }

    fn merge(&self, histogram: &mut Histogram, later: Histogram) {
        histogram.merge(later, self.bins);
    }

    fn finish(&self, histogram: &mut Histogram) -> Option<T> {
        Some(histogram.bins(self.bins)).filter(|bins| !bins.is_empty()).map(&self.read)
    }

    fn heap_size(histogram: &Histogram) -> usize {
        histogram.heap_size()
    }
}
