//! From the Arrow types that the `parquet` crate reads to those that carry Hive's.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, ListArray, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{self, DataType, Date32Type, FieldRef, Int64Type, TimeUnit};

use super::{INT96_SIZE, JULIAN_DAY_OF_1970};
use crate::error::Result;
use crate::formats::conform::with_items;
use crate::formats::legacy_time::WriterClock;
use crate::types::calendar::{self, SECONDS_PER_DAY};
use crate::types::{Field, Type, Zone, arrow_fields};

/// What is known of a file that decides what its values mean.
#[derive(Clone, Copy)]
pub struct Importer {
    /// Present if the file has `INT96` columns.
    pub int96_clock: Option<WriterClock>,
    pub is_julian: bool,
    /// Hive reads an unsigned value whose highest bit is set as NULL, even into a wider type.
    pub exact: bool,
    pub local_zone: Zone,
}

/// The same field with views for its strings, which the crate can read without copying them.
pub fn with_views(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Utf8 => DataType::Utf8View,
        DataType::Binary => DataType::BinaryView,
        DataType::List(item) => DataType::List(with_views(item)),
        DataType::Map(entries, is_sorted) => DataType::Map(with_views(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_views).collect()),
        _ => return field.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

impl Importer {
    pub fn field(self, field: &FieldRef) -> Field {
        Field::new(field.name(), self.type_of(field.data_type()))
    }

    fn type_of(self, data_type: &DataType) -> Type {
        match data_type {
            DataType::Null => Type::Void,
            DataType::Boolean => Type::Boolean,
            DataType::Int8 => Type::TinyInt,
            DataType::Int16 => Type::SmallInt,
            DataType::Int32 => Type::Int,
            DataType::UInt32 if self.exact => Type::Int,
            DataType::Int64 | DataType::UInt32 => Type::BigInt,
            DataType::UInt64 if self.exact => Type::BigInt,
            DataType::UInt64 => Type::Decimal(20, 0),
            DataType::Float16 | DataType::Float32 => Type::Float,
            DataType::Float64 => Type::Double,
            DataType::Decimal128(precision, scale) => Type::Decimal(*precision, *scale as u8),
            DataType::Date32 => Type::Date,
            DataType::Timestamp(..) => Type::Timestamp,
            DataType::FixedSizeBinary(INT96_SIZE) if self.int96_clock.is_some() => Type::Timestamp,
            DataType::BinaryView | DataType::FixedSizeBinary(_) => Type::Binary,
            DataType::List(item) => Type::array(self.type_of(item.data_type())),
            DataType::Map(entries, _) => match self.type_of(entries.data_type()) {
                Type::Struct(parts) if parts.len() == 2 => Type::map(parts[0].ty.clone(), parts[1].ty.clone()),
                entry => Type::array(entry),
            },
            DataType::Struct(fields) => Type::Struct(fields.iter().map(|field| self.field(field)).collect()),
            // Times of day, intervals and very wide decimals too, for which Hive has no type.
            _ => Type::String,
        }
    }

    /// `ty` is what `field` gave for the array's type.
    pub fn import(self, array: &ArrayRef, ty: &Type) -> Result<ArrayRef> {
        match (array.data_type(), ty) {
            (DataType::Map(..), _) => {
                let (field, offsets, entries, nulls, _) = array.as_map().clone().into_parts();
                self.import(&(Arc::new(ListArray::try_new(field, offsets, Arc::new(entries), nulls)?) as _), ty)
            }
            (_, Type::Array(item)) => with_items(array, |items| self.import(items, item)),
            (_, Type::Map(key, value)) => {
                with_items(array, |entries| self.import(entries, &Type::map_entry(key, value)))
            }
            (_, Type::Struct(fields)) => {
                let children = array.as_struct().columns().iter().zip(fields);
                let children = children.map(|(child, field)| self.import(child, &field.ty)).collect::<Result<_>>()?;
                Ok(Arc::new(StructArray::try_new_with_length(
                    arrow_fields(fields),
                    children,
                    array.nulls().cloned(),
                    array.len(),
                )?))
            }
            (_, Type::Date) if self.is_julian => {
                let clock = WriterClock::new(None, true);
                Ok(Arc::new(array.as_primitive::<Date32Type>().unary::<_, Date32Type>(|days| clock.date(days))))
            }
            (DataType::Timestamp(unit, zone), _) => self.import_instants(array, *unit, zone.is_some()),
            (_, Type::Timestamp) => {
                let timestamp = |bytes: Option<&[u8]>| {
                    let (nanos, day) = bytes?.split_first_chunk()?;
                    let (seconds, nanos) = calendar::split_seconds(i64::from_le_bytes(*nanos).into());
                    let days = i64::from(i32::from_le_bytes(*day.first_chunk()?)) - i64::from(JULIAN_DAY_OF_1970);
                    self.int96_clock?.timestamp(days * SECONDS_PER_DAY + seconds, nanos)
                };
                Ok(timestamps(array.as_fixed_size_binary().iter().map(timestamp).collect()))
            }
            (DataType::FixedSizeBinary(_), _) => Ok(cast(&cast(array, &DataType::Binary)?, &ty.arrow())?),
            _ => Ok(cast(array, &ty.arrow())?),
        }
    }

    fn import_instants(self, array: &ArrayRef, unit: TimeUnit, is_utc: bool) -> Result<ArrayRef> {
        let clock = WriterClock::new(is_utc.then_some(self.local_zone), self.is_julian);
        let nanos_each = match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        };
        Ok(timestamps(
            cast(array, &DataType::Int64)?.as_primitive::<Int64Type>().unary_opt::<_, datatypes::Decimal128Type>(
                |count| {
                    let (seconds, nanos) = calendar::split_seconds(i128::from(count) * nanos_each);
                    clock.timestamp(seconds, nanos)
                },
            ),
        ))
    }
}

fn timestamps(values: Decimal128Array) -> ArrayRef {
    Arc::new(values.with_data_type(Type::Timestamp.arrow()))
}
