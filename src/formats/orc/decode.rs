//! From the streams of an ORC column to Arrow arrays.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BinaryArray, BinaryViewArray, BooleanArray, Decimal128Array,
    Int8Array, ListArray, PrimitiveArray, StringViewArray, StructArray, UInt32Array, new_null_array,
};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{self, Date32Type, Float32Type, Float64Type, Int16Type, Int32Type, Int64Type};
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;
use orc_rust::proto::r#type::Kind as TypeKind;

use super::read::Stripe;
use super::rle_decode::{Runs, varint};
use crate::error::Result;
use crate::formats::columnar::corrupt;
use crate::formats::legacy_time::{WriterClock, YEAR_2015};
use crate::types::{Field, Type, arrow_fields, decimal, fit_text};

/// Gives the next so many values of a column. A column has a value for each of its parent's that is not NULL.
pub type Decoder = Box<dyn FnMut(usize) -> Result<ArrayRef> + Send>;

pub fn decoder(stripe: &Stripe, column: u32, ty: &Type) -> Result<Decoder> {
    let mut values = Column { stripe, column }.values(ty)?;
    if !stripe.has(column, Kind::Present) {
        return Ok(values);
    }
    let mut present = Runs::of_booleans(stripe.stream(column, Kind::Present)?);
    Ok(Box::new(move |count| {
        let present = present.take_bits(count)?;
        spread(values(present.count_set_bits())?, present)
    }))
}

/// Puts `values` where `present` is set, and NULL between them.
fn spread(values: ArrayRef, present: BooleanBuffer) -> Result<ArrayRef> {
    if values.len() == present.len() {
        return Ok(values);
    }
    if values.is_empty() {
        return Ok(new_null_array(values.data_type(), present.len()));
    }
    let mut indices = vec![0; present.len()];
    present.set_indices().zip(0..).for_each(|(row, index)| indices[row] = index);
    Ok(take(&values, &UInt32Array::new(indices.into(), Some(NullBuffer::new(present))), None)?)
}

struct Column<'a> {
    stripe: &'a Stripe<'a>,
    column: u32,
}

impl Column<'_> {
    /// The values that are not NULL.
    fn values(&self, ty: &Type) -> Result<Decoder> {
        let data = || self.stripe.stream(self.column, Kind::Data);
        match ty {
            Type::Boolean => {
                let mut runs = Runs::of_booleans(data()?);
                Ok(Box::new(move |count| Ok(Arc::new(BooleanArray::from(runs.take_bits(count)?)))))
            }
            Type::TinyInt => {
                let mut runs = Runs::of_bytes(data()?);
                Ok(Box::new(move |count| {
                    Ok(Arc::new(Int8Array::new(Buffer::from_vec(runs.take(count)?).into(), None)))
                }))
            }
            Type::SmallInt => self.primitives::<Int16Type>(|value| value as i16),
            Type::Int => self.primitives::<Int32Type>(|value| value as i32),
            Type::BigInt => self.primitives::<Int64Type>(|value| value),
            Type::Date => {
                let clock = WriterClock::new(None, self.stripe.is_julian());
                self.primitives::<Date32Type>(move |days| clock.date(days as i32))
            }
            Type::Float => self.floats::<Float32Type, 4>(f32::from_le_bytes),
            Type::Double => self.floats::<Float64Type, 8>(f64::from_le_bytes),
            Type::Decimal(precision, scale) => self.decimals(*precision, *scale),
            Type::Timestamp => self.timestamps(),
            Type::Array(item) => self.lists(self.child(0, item)?),
            Type::Map(key, value) => {
                self.lists(self.structs(&[Field::new("key", *key.clone()), Field::new("value", *value.clone())])?)
            }
            Type::Struct(fields) if self.stripe.type_of(self.column).kind() == TypeKind::Union => self.unions(fields),
            Type::Struct(fields) => self.structs(fields),
            _ => self.strings(ty.clone()),
        }
    }

    fn child(&self, index: usize, ty: &Type) -> Result<Decoder> {
        decoder(self.stripe, self.stripe.type_of(self.column).subtypes[index], ty)
    }

    fn integers(&self, kind: Kind, is_signed: bool) -> Result<Runs<i64>> {
        let is_version_2 =
            matches!(self.stripe.encoding(self.column)?.kind(), Encoding::DirectV2 | Encoding::DictionaryV2);
        Ok(Runs::of_integers(self.stripe.stream(self.column, kind)?, is_version_2, is_signed))
    }

    fn primitives<T: ArrowPrimitiveType>(
        &self,
        convert: impl Fn(i64) -> T::Native + Send + 'static,
    ) -> Result<Decoder> {
        let mut runs = self.integers(Kind::Data, true)?;
        Ok(Box::new(move |count| {
            Ok(Arc::new(PrimitiveArray::<T>::from_iter_values(runs.take(count)?.iter().map(|value| convert(*value)))))
        }))
    }

    fn floats<T: ArrowPrimitiveType, const SIZE: usize>(
        &self,
        convert: impl Fn([u8; SIZE]) -> T::Native + Send + 'static,
    ) -> Result<Decoder> {
        let mut data = self.stripe.stream(self.column, Kind::Data)?;
        Ok(Box::new(move |count| {
            let bytes = data.take(count * SIZE)?;
            Ok(Arc::new(PrimitiveArray::<T>::from_iter_values(bytes.as_chunks().0.iter().map(|bytes| convert(*bytes)))))
        }))
    }

    /// Each value has its own scale.
    fn decimals(&self, precision: u8, scale: u8) -> Result<Decoder> {
        let (mut data, mut scales) =
            (self.stripe.stream(self.column, Kind::Data)?, self.integers(Kind::Secondary, true)?);
        Ok(Box::new(move |count| {
            let scales = scales.take(count)?;
            let read = |bytes: &mut &[u8]| {
                let value = |&own_scale: &i64| {
                    let raw = varint(bytes)?;
                    Some(rescale((raw >> 1) as i128 ^ -((raw & 1) as i128), own_scale, precision, scale))
                };
                scales.iter().map(value).collect::<Option<Decimal128Array>>()
            };
            Ok(Arc::new(data.with_next(19 * count, read)?.with_data_type(Type::Decimal(precision, scale).arrow())))
        }))
    }

    /// Seconds since 2015 began in the writer's zone, and nanoseconds with a count of their trailing zeros.
    fn timestamps(&self) -> Result<Decoder> {
        let (mut seconds, mut nanos) = (self.integers(Kind::Data, true)?, self.integers(Kind::Secondary, false)?);
        let (clock, epoch) = match self.stripe.type_of(self.column).kind() {
            TypeKind::TimestampInstant => {
                (WriterClock::new(Some(self.stripe.local_zone()), self.stripe.is_julian()), YEAR_2015)
            }
            _ => {
                self.stripe.clock().map(|clock| (clock, clock.zone.map_or(YEAR_2015, |zone| zone.to_utc(YEAR_2015))))?
            }
        };
        let timestamp = move |(seconds, packed): (i64, i64)| {
            let nanos =
                (packed >> 3).checked_mul(if packed & 7 == 0 { 1 } else { 10_i64.pow((packed & 7) as u32 + 1) })?;
            let seconds = seconds.checked_add(epoch)?;
            // Java rounds towards zero.
            clock.timestamp(seconds.checked_sub((seconds < 0 && nanos > 999_999).into())?, nanos.try_into().ok()?)
        };
        Ok(Box::new(move |count| {
            let values: Option<Vec<_>> =
                seconds.take(count)?.into_iter().zip(nanos.take(count)?).map(timestamp).collect();
            let values = values.ok_or_else(|| corrupt("a timestamp is out of range"))?;
            Ok(Arc::new(Decimal128Array::from(values).with_data_type(Type::Timestamp.arrow())))
        }))
    }

    fn strings(&self, ty: Type) -> Result<Decoder> {
        let encoding = self.stripe.encoding(self.column)?;
        let is_direct = matches!(encoding.kind(), Encoding::Direct | Encoding::DirectV2);
        let mut data = self.stripe.stream(self.column, if is_direct { Kind::Data } else { Kind::DictionaryData })?;
        let mut lengths = self.integers(Kind::Length, false)?;
        let mut direct = move |count| {
            let offsets = offsets(lengths.take(count)?)?;
            let bytes = data.take(offsets[count] as usize)?;
            Ok(as_text(BinaryArray::try_new(offsets, bytes.into(), None)?, &ty))
        };
        if is_direct {
            return Ok(Box::new(direct));
        }
        let dictionary = direct(encoding.dictionary_size() as usize)?;
        let mut indices = self.integers(Kind::Data, false)?;
        Ok(Box::new(move |count| {
            let indices = indices.take(count)?;
            if indices.iter().fold(false, |found, index| found | (*index as usize >= dictionary.len())) {
                return Err(corrupt("a string is not in its dictionary"));
            }
            Ok(take(&dictionary, &UInt32Array::from_iter_values(indices.iter().map(|index| *index as u32)), None)?)
        }))
    }

    fn lists(&self, mut items: Decoder) -> Result<Decoder> {
        let mut lengths = self.integers(Kind::Length, false)?;
        Ok(Box::new(move |count| {
            let offsets = offsets(lengths.take(count)?)?;
            let items = items(offsets[count] as usize)?;
            let field = Arc::new(datatypes::Field::new_list_field(items.data_type().clone(), true));
            Ok(Arc::new(ListArray::try_new(field, offsets, items, None)?))
        }))
    }

    fn structs(&self, fields: &[Field]) -> Result<Decoder> {
        let mut children: Vec<_> =
            fields.iter().enumerate().map(|(index, field)| self.child(index, &field.ty)).collect::<Result<_>>()?;
        let fields = arrow_fields(fields);
        Ok(Box::new(move |count| {
            let arrays = children.iter_mut().map(|decode| decode(count)).collect::<Result<_>>()?;
            Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), arrays, None, count)?))
        }))
    }

    /// The first field is the tag.
    fn unions(&self, fields: &[Field]) -> Result<Decoder> {
        let mut tags = self.values(&Type::TinyInt)?;
        let mut children: Vec<_> =
            fields[1..].iter().enumerate().map(|(index, field)| self.child(index, &field.ty)).collect::<Result<_>>()?;
        let fields = arrow_fields(fields);
        Ok(Box::new(move |count| {
            let tags = tags(count)?;
            let mut arrays = vec![tags.clone()];
            for (tag, decode) in children.iter_mut().enumerate() {
                let present: BooleanBuffer = tags
                    .as_primitive::<datatypes::Int8Type>()
                    .values()
                    .iter()
                    .map(|own| *own as usize == tag)
                    .collect();
                arrays.push(spread(decode(present.count_set_bits())?, present)?);
            }
            Ok(Arc::new(StructArray::try_new(fields.clone(), arrays, None)?))
        }))
    }
}

fn offsets(lengths: Vec<i64>) -> Result<OffsetBuffer<i32>> {
    let total = lengths.iter().fold(0_u64, |total, length| total.saturating_add(*length as u64));
    if total > i32::MAX as u64 {
        return Err(corrupt("the values of a batch of rows add up to more than 2 GB"));
    }
    Ok(OffsetBuffer::from_lengths(lengths.into_iter().map(|length| length as usize)))
}

/// None if the value does not fit.
#[inline]
fn rescale(value: i128, from: i64, precision: u8, scale: u8) -> Option<i128> {
    if from == i64::from(scale) {
        return decimal::fit(value, precision);
    }
    decimal::rescale(value, u8::try_from(from).ok().filter(|from| *from <= Type::MAX_PRECISION)?, precision, scale)
}

/// Hive stores whatever bytes a string had, and pads a `char`.
fn as_text(bytes: BinaryArray, ty: &Type) -> ArrayRef {
    if *ty == Type::Binary {
        return Arc::new(BinaryViewArray::from(&bytes));
    }
    Arc::new(match arrow::array::StringArray::try_from_binary(bytes.clone()) {
        Ok(strings) if !matches!(ty, Type::Char(_)) => StringViewArray::from(&strings),
        _ => bytes.iter().flatten().map(|text| Some(fit_text(&String::from_utf8_lossy(text), ty).to_owned())).collect(),
    })
}
