//! Columns of numbers, booleans, dates and timestamps.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, BooleanArray, NullArray, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use super::columns::{Context, Nulls, Pushed, Scalars};
use super::fault::Flaw;
use super::records::NULL_CELL;
use super::spelling::{self, is_bare_number, is_canonical_moment};
use super::strings::{Source, Strings};
use crate::formats::findings::Finding;
use crate::types::{Type, parse};

/// Each parser is Hive's, but in a careful reading takes only what Hive would not misread.
pub fn new(ty: &Type, rows: usize, source: &Source) -> Box<dyn Scalars> {
    match *ty {
        Type::Boolean => values(ty, rows, |bits, _, nulls| Arc::new(BooleanArray::new(bits.into(), nulls)), boolean),
        Type::TinyInt => values(ty, rows, array::<Int8Type>, integer),
        Type::SmallInt => values(ty, rows, array::<Int16Type>, integer),
        Type::Int => values(ty, rows, array::<Int32Type>, integer),
        Type::BigInt => values(ty, rows, array::<Int64Type>, integer),
        Type::Float => values(ty, rows, array::<Float32Type>, |cell, context| {
            parse::float(cell).filter(|value| !context.careful || is_faithful(cell, value.is_infinite()))
        }),
        Type::Double => values(ty, rows, array::<Float64Type>, |cell, context| {
            parse::double(cell).filter(|value| !context.careful || is_faithful(cell, value.is_infinite()))
        }),
        Type::Decimal(precision, scale) => values(ty, rows, array::<Decimal128Type>, move |cell, context| {
            parse::decimal(cell, precision, scale).filter(|_| !context.careful || is_bare_number(cell))
        }),
        Type::Date => values(ty, rows, array::<Date32Type>, |cell, context| {
            parse::date(cell).filter(|_| !context.careful || cell.len() == 10 && is_canonical_moment(cell))
        }),
        Type::Timestamp => values(ty, rows, array::<Decimal128Type>, |cell, context| {
            parse::timestamp(cell).filter(|_| if context.careful { is_canonical_moment(cell) } else { cell.len() > 10 })
        }),
        Type::IntervalYearMonth => values(ty, rows, array::<Int32Type>, |cell, _| parse::interval_year_month(cell)),
        Type::IntervalDayTime => values(ty, rows, array::<Decimal128Type>, |cell, _| parse::interval_day_time(cell)),
        Type::String | Type::Char(_) | Type::Varchar(_) | Type::Binary => Box::new(Strings::new(ty, rows, source)),
        _ => values(ty, 0, |units: Vec<()>, _, _| Arc::new(NullArray::new(units.len())), |_, _| Some(())),
    }
}

#[inline]
fn integer<T: TryFrom<i64>>(cell: &[u8], context: &Context) -> Option<T> {
    let value = if context.careful { lexical_core::parse(cell).ok() } else { parse::integer(cell) };
    value?.try_into().ok()
}

fn boolean(cell: &[u8], context: &Context) -> Option<bool> {
    parse::boolean(spelling::short_boolean(cell).filter(|_| context.short_booleans).unwrap_or(cell))
}

#[inline]
fn is_faithful(cell: &[u8], is_infinite: bool) -> bool {
    is_bare_number(cell) && (!is_infinite || cell.ends_with(b"y"))
}

type Finisher<T> = fn(Vec<T>, &Type, Option<NullBuffer>) -> ArrayRef;

fn array<T: ArrowPrimitiveType>(values: Vec<T::Native>, ty: &Type, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(ty.arrow()))
}

fn values<T: Default + 'static>(
    ty: &Type,
    rows: usize,
    finisher: Finisher<T>,
    parse: impl Fn(&[u8], &Context) -> Option<T> + 'static,
) -> Box<dyn Scalars> {
    let values = Vec::with_capacity(rows);
    Box::new(Values { ty: ty.clone(), values, nulls: Nulls::default(), parse, finisher, mended: Vec::new() })
}

struct Values<T, P> {
    ty: Type,
    values: Vec<T>,
    nulls: Nulls,
    parse: P,
    finisher: Finisher<T>,
    mended: Vec<u8>,
}

impl<T: Default, P: Fn(&[u8], &Context) -> Option<T>> Scalars for Values<T, P> {
    #[inline(always)]
    fn push(&mut self, cell: &[u8], context: &mut Context) -> Pushed {
        let value = match (self.parse)(cell, context) {
            None if context.careful && !cell.is_empty() => {
                read_unusual(cell, &self.ty, &self.parse, &mut self.mended, context)?
            }
            value => value,
        };
        match value {
            Some(value) => self.values.push(value),
            None => self.push_null(),
        }
        Ok(())
    }

    #[inline]
    fn push_null(&mut self) {
        self.nulls.add(self.values.len());
        self.values.push(T::default());
    }

    fn pop_null(&mut self) -> bool {
        self.nulls.pop_from(&mut self.values)
    }

    fn finish(self: Box<Self>) -> ArrayRef {
        let nulls = self.nulls.finish(self.values.len());
        (self.finisher)(self.values, &self.ty, nulls)
    }
}

/// The value of a cell that is padded, spelled in another way, or says that it has none.
#[inline(never)]
fn read_unusual<T>(
    cell: &[u8],
    ty: &Type,
    parse: &dyn Fn(&[u8], &Context) -> Option<T>,
    mended: &mut Vec<u8>,
    context: &mut Context,
) -> Result<Option<T>, Box<Flaw>> {
    let text = spelling::trim(cell);
    context.findings.add(Finding::PaddedValue, usize::from(text.len() < cell.len()));
    if text.is_empty() || text == NULL_CELL || context.is_null(text) {
        return Ok(None);
    }
    if spelling::is_null_word(text) {
        context.findings.add(Finding::NullWord, 1);
        return Ok(None);
    }
    let value = parse(text, context).or_else(|| {
        spelling::mend(text, ty, mended)?.into_iter().for_each(|finding| context.findings.add(finding, 1));
        parse(mended, context)
    });
    value.map(Some).ok_or_else(|| Flaw::new(cell, ty))
}
