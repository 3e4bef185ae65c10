//! `sequence`: evenly spaced integers, dates or timestamps.

use std::sync::Arc;

use arrow::array::{ArrayRef, Decimal128Array, Int64Array};
use datafusion::logical_expr::ColumnarValue;

use super::types::common;
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Timestamp, check_elements, list_array};
use crate::functions::dates::Unit;
use crate::functions::{Call, Scalar};
use crate::types::calendar::NANOS_PER_DAY;
use crate::types::{Type, cast};

pub fn sequence(call: &Call) -> Result<Scalar> {
    let count = call.arity(2..=3)?;
    let ends = common(call, call.types().into_iter().take(2))?;
    if ends.is_integer() || ends == Type::Void {
        let element = common(call, [Type::TinyInt].into_iter().chain(call.types()))?;
        let returns = Type::array(Some(element.clone()).filter(Type::is_integer).ok_or_else(|| call.mismatch())?);
        return Ok(Scalar::kernel(vec![Type::BigInt; count], returns, move |args, rows| {
            integers(args, rows, &element)
        }));
    }
    let step = call.args.get(2).map(|step| step.ty.clone());
    if !matches!(
        (&ends, &step),
        (Type::Date | Type::Timestamp, None | Some(Type::IntervalYearMonth | Type::IntervalDayTime))
    ) {
        return Err(call.mismatch());
    }
    let params = [Type::Timestamp, Type::Timestamp].into_iter().chain(step).collect();
    Ok(Scalar::kernel(params, Type::array(ends.clone()), move |args, rows| moments(args, rows, &ends)))
}

/// How many values there are from the first to the last of `distance` in steps of `step`.
fn count(distance: i128, step: i128) -> Result<usize> {
    if distance != 0 && distance.signum() != step.signum() {
        return Err(Error::execution("the step of a sequence must lead from its start towards its stop"));
    }
    let count = usize::try_from(distance.checked_div(step).unwrap_or(0) + 1).unwrap_or(usize::MAX);
    check_elements(count).map(|()| count)
}

fn integers(args: &[ColumnarValue], rows: usize, element: &Type) -> Result<ArrayRef> {
    let batch = Batch::new(args, rows, &[])?;
    let columns = batch.columns::<i64>(0)?;
    let (values, lengths) = batch.arrays_of(|row, values| {
        let start = columns[0].get(row);
        let distance = i128::from(columns[1].get(row)) - i128::from(start);
        let step = columns.get(2).map_or(distance.signum() as i64, |step| step.get(row));
        let steps = 0..count(distance, step.into())? as i64;
        values.extend(steps.map(|n| start.wrapping_add(step.wrapping_mul(n))));
        Ok(())
    })?;
    list_array(cast(&(Arc::new(Int64Array::from(values)) as ArrayRef), &Type::BigInt, element)?, &lengths)
}

fn moments(args: &[ColumnarValue], rows: usize, element: &Type) -> Result<ArrayRef> {
    let batch = Batch::new(args, rows, &[])?;
    let (start, stop) = (batch.column::<Timestamp>(0)?, batch.column::<Timestamp>(1)?);
    let (months, nanos) = (batch.column::<i32>(2).ok(), batch.column::<i128>(2).ok());
    let (values, lengths) = batch.arrays_of(|row, values| {
        let (Timestamp(start), Timestamp(stop)) = (start.get(row), stop.get(row));
        if let Some(months) = months.as_ref().map(|months| months.get(row)) {
            // Months differ in length, so one more step may fit than there are whole months.
            let most = Unit::Months(1).between(start, stop) + (stop - start).signum() as i64;
            let steps =
                (0..count(most.into(), months.into())? as i64).map_while(|n| Unit::Months(months).add(start, n));
            values.extend(steps.filter(|value| (start.min(stop)..=start.max(stop)).contains(value)));
        } else {
            let step = nanos.as_ref().map_or((stop - start).signum() * NANOS_PER_DAY, |nanos| nanos.get(row));
            values.extend((0..count(stop - start, step)? as i128).map(|n| start + step * n));
        }
        Ok(())
    })?;
    let timestamps: ArrayRef = Arc::new(Decimal128Array::from(values).with_data_type(Type::Timestamp.arrow()));
    list_array(cast(&timestamps, &Type::Timestamp, element)?, &lengths)
}
