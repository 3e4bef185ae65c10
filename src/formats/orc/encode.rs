//! From an Arrow array to the streams of an ORC column.

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray, BinaryViewArray, BooleanArray};
use arrow::compute::filter;
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use indexmap::IndexSet;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;

use super::rle_encode::{self, integers, write_varint};
use crate::error::{Error, Result};
use crate::formats::compact::items_of;
use crate::formats::legacy_time::YEAR_2015;
use crate::formats::writer::unstorable_type;
use crate::types::{Type, calendar};

/// How many values show whether a dictionary would pay.
const DICTIONARY_TRIAL: usize = 10_000;

/// One column of a stripe.
pub struct Column {
    pub encoding: Encoding,
    pub dictionary_size: Option<u32>,
    pub streams: Vec<(Kind, Vec<u8>)>,
    /// Not counting NULLs.
    pub values: usize,
    pub has_null: bool,
}

/// Appends the column of `array`, and those of the types within it.
pub fn encode(array: &ArrayRef, ty: &Type, columns: &mut Vec<Column>) -> Result<()> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| nulls.inner());
    let array = match nulls {
        Some(present) => &filter(array, &BooleanArray::from(present.clone()))?,
        None => array,
    };
    let mut column = Column {
        encoding: Encoding::DirectV2,
        dictionary_size: None,
        streams: nulls.map(|present| (Kind::Present, rle_encode::booleans(present))).into_iter().collect(),
        values: array.len(),
        has_null: nulls.is_some(),
    };
    let children = column.write(array, ty)?;
    columns.push(column);
    children.into_iter().try_for_each(|(child, ty)| encode(&child, ty, columns))
}

impl Column {
    /// Writes values that are not NULL, and gives what lies within them.
    fn write<'t>(&mut self, array: &ArrayRef, ty: &'t Type) -> Result<Vec<(ArrayRef, &'t Type)>> {
        match ty {
            Type::Boolean => self.write_plain(rle_encode::booleans(array.as_boolean().values())),
            Type::TinyInt => self.write_plain(rle_encode::bytes(array.as_primitive::<Int8Type>().values().inner())),
            Type::SmallInt => self.write_integers::<Int16Type>(array),
            Type::Int => self.write_integers::<Int32Type>(array),
            Type::BigInt => self.write_integers::<Int64Type>(array),
            Type::Date => self.write_integers::<Date32Type>(array),
            Type::Float => self.write_plain(
                array.as_primitive::<Float32Type>().values().iter().flat_map(|x| x.to_le_bytes()).collect(),
            ),
            Type::Double => self.write_plain(
                array.as_primitive::<Float64Type>().values().iter().flat_map(|x| x.to_le_bytes()).collect(),
            ),
            Type::Decimal(_, scale) => self.write_decimals(array.as_primitive::<Decimal128Type>().values(), *scale),
            Type::Timestamp => self.write_timestamps(array.as_primitive::<Decimal128Type>().values())?,
            Type::Binary => self.write_bytes(array.as_binary_view().iter().flatten(), Kind::Data),
            Type::String | Type::Char(_) | Type::Varchar(_) => {
                self.write_strings(&array.as_string_view().clone().to_binary_view())
            }
            Type::Array(item) => return Ok(vec![(self.write_lengths(array), item)]),
            Type::Map(key, value) => {
                let entries = self.write_lengths(array);
                return Ok(entries.as_struct().columns().iter().cloned().zip([key.as_ref(), value]).collect());
            }
            Type::Struct(fields) => {
                self.encoding = Encoding::Direct;
                return Ok(array
                    .as_struct()
                    .columns()
                    .iter()
                    .cloned()
                    .zip(fields.iter().map(|field| &field.ty))
                    .collect());
            }
            Type::Void | Type::IntervalYearMonth | Type::IntervalDayTime => return Err(unstorable_type(ty, "ORC")),
        }
        Ok(Vec::new())
    }

    /// For the types whose encoding has only one version.
    fn write_plain(&mut self, data: Vec<u8>) {
        self.encoding = Encoding::Direct;
        self.streams.push((Kind::Data, data));
    }

    fn write_integers<T: ArrowPrimitiveType<Native: Into<i64>>>(&mut self, array: &ArrayRef) {
        let values: Vec<i64> = array.as_primitive::<T>().values().iter().map(|value| (*value).into()).collect();
        self.streams.push((Kind::Data, integers(&values, true)));
    }

    fn write_decimals(&mut self, values: &[i128], scale: u8) {
        let mut data = Vec::new();
        values.iter().for_each(|value| write_varint((value << 1 ^ value >> 127) as u128, &mut data));
        self.streams.extend([(Kind::Data, data), (Kind::Secondary, integers(&vec![scale.into(); values.len()], true))]);
    }

    fn write_timestamps(&mut self, values: &[i128]) -> Result<()> {
        let (mut all_seconds, mut all_nanos) = (Vec::new(), Vec::new());
        for value in values {
            let (seconds, nanos) = calendar::split_seconds(*value);
            // Readers expect Java's rounding towards zero, which loses the sign of the last second before 1970.
            let is_rounded_up = seconds < 0 && nanos > 999_999;
            if is_rounded_up && seconds == -1 {
                return Err(Error::data("ORC cannot hold a timestamp between 1969-12-31 23:59:59.001 and 1970")
                    .with_help("use STORED AS PARQUET"));
            }
            all_seconds.push(seconds + i64::from(is_rounded_up) - YEAR_2015);
            let zeros = (2..=8).take_while(|zeros| nanos > 0 && nanos % 10_u32.pow(*zeros) == 0).last();
            all_nanos.push(zeros.map_or(i64::from(nanos) << 3, |zeros| {
                i64::from(nanos / 10_u32.pow(zeros)) << 3 | i64::from(zeros - 1)
            }));
        }
        self.streams
            .extend([(Kind::Data, integers(&all_seconds, true)), (Kind::Secondary, integers(&all_nanos, false))]);
        Ok(())
    }

    fn write_strings(&mut self, strings: &BinaryViewArray) {
        let mut dictionary = IndexSet::with_hasher(foldhash::fast::RandomState::default());
        let mut indices = Vec::with_capacity(strings.len());
        for row in 0..strings.len() {
            indices.push(dictionary.insert_full(strings.value(row)).0 as i64);
            if row + 1 == DICTIONARY_TRIAL.min(strings.len()) && 5 * dictionary.len() > 4 * indices.len() {
                return self.write_bytes(strings.iter().flatten(), Kind::Data);
            }
        }
        (self.encoding, self.dictionary_size) = (Encoding::DictionaryV2, Some(dictionary.len() as u32));
        self.streams.push((Kind::Data, integers(&indices, false)));
        self.write_bytes(dictionary.into_iter(), Kind::DictionaryData);
    }

    fn write_bytes<'a>(&mut self, values: impl Iterator<Item = &'a [u8]>, kind: Kind) {
        let (mut data, mut lengths) = (Vec::new(), Vec::new());
        for value in values {
            data.extend_from_slice(value);
            lengths.push(value.len() as i64);
        }
        self.streams.extend([(kind, data), (Kind::Length, integers(&lengths, false))]);
    }

    /// Gives the items of the lists.
    fn write_lengths(&mut self, lists: &ArrayRef) -> ArrayRef {
        let lengths: Vec<i64> = lists.as_list::<i32>().offsets().lengths().map(|length| length as i64).collect();
        self.streams.push((Kind::Length, integers(&lengths, false)));
        items_of(lists.as_list())
    }
}
