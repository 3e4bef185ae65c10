//! A Hive type, and the Arrow type that carries its values.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{self, DataType};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// The type of a bare `NULL`.
    Void,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    /// Carried without its trailing spaces, which is how it compares. They are put back when it is shown.
    Char(u32),
    Varchar(u32),
    Binary,
    /// Days since 1970.
    Date,
    /// Nanoseconds since 1970 on a clock with no zone, as an `i128`: Arrow's own timestamp ends in 2262.
    Timestamp,
    /// Months.
    IntervalYearMonth,
    /// Nanoseconds, as an `i128`.
    IntervalDayTime,
    Array(Box<Type>),
    /// Carried as a list of `key`, `value` structs, which every Arrow kernel can sort, hash and compare.
    Map(Box<Type>, Box<Type>),
    Struct(Vec<Field>),
}

/// A column, or a field of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty }
    }
}

/// Arrow's fields for ours. Every field is nullable, at any depth.
pub fn arrow_fields(fields: &[Field]) -> datatypes::Fields {
    fields.iter().map(|field| datatypes::Field::new(&field.name, field.ty.arrow(), true)).collect()
}

impl Type {
    /// Those with no parameters. Workers for user functions know each by its place here.
    pub const PLAIN: [Type; 14] = [
        Type::Void,
        Type::Boolean,
        Type::TinyInt,
        Type::SmallInt,
        Type::Int,
        Type::BigInt,
        Type::Float,
        Type::Double,
        Type::String,
        Type::Binary,
        Type::Date,
        Type::Timestamp,
        Type::IntervalYearMonth,
        Type::IntervalDayTime,
    ];

    pub const MAX_PRECISION: u8 = 38;

    pub fn array(element: Type) -> Type {
        Type::Array(Box::new(element))
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(Box::new(key), Box::new(value))
    }

    /// The struct that carries one entry of a map.
    pub fn map_entry(key: &Type, value: &Type) -> Type {
        Type::Struct(vec![Field::new("key", key.clone()), Field::new("value", value.clone())])
    }

    pub fn arrow(&self) -> DataType {
        let list = |element: &Type| DataType::List(Arc::new(datatypes::Field::new_list_field(element.arrow(), true)));
        match self {
            Type::Void => DataType::Null,
            Type::Boolean => DataType::Boolean,
            Type::TinyInt => DataType::Int8,
            Type::SmallInt => DataType::Int16,
            Type::Int | Type::IntervalYearMonth => DataType::Int32,
            Type::BigInt => DataType::Int64,
            Type::Float => DataType::Float32,
            Type::Double => DataType::Float64,
            Type::Decimal(precision, scale) => DataType::Decimal128(*precision, *scale as i8),
            Type::String | Type::Char(_) | Type::Varchar(_) => DataType::Utf8View,
            Type::Binary => DataType::BinaryView,
            Type::Date => DataType::Date32,
            Type::Timestamp | Type::IntervalDayTime => DataType::Decimal128(Self::MAX_PRECISION, 9),
            Type::Array(element) => list(element),
            Type::Map(key, value) => list(&Type::map_entry(key, value)),
            Type::Struct(fields) => DataType::Struct(arrow_fields(fields)),
        }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || matches!(self, Type::Float | Type::Double | Type::Decimal(..))
    }

    pub fn is_string(&self) -> bool {
        matches!(self, Type::String | Type::Char(_) | Type::Varchar(_))
    }

    pub fn is_interval(&self) -> bool {
        matches!(self, Type::IntervalYearMonth | Type::IntervalDayTime)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Map(..) | Type::Struct(_))
    }
}

/// The type as `DESCRIBE` prints it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Boolean => f.write_str("boolean"),
            Type::TinyInt => f.write_str("tinyint"),
            Type::SmallInt => f.write_str("smallint"),
            Type::Int => f.write_str("int"),
            Type::BigInt => f.write_str("bigint"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Type::String => f.write_str("string"),
            Type::Char(length) => write!(f, "char({length})"),
            Type::Varchar(length) => write!(f, "varchar({length})"),
            Type::Binary => f.write_str("binary"),
            Type::Date => f.write_str("date"),
            Type::Timestamp => f.write_str("timestamp"),
            Type::IntervalYearMonth => f.write_str("interval_year_month"),
            Type::IntervalDayTime => f.write_str("interval_day_time"),
            Type::Array(element) => write!(f, "array<{element}>"),
            Type::Map(key, value) => write!(f, "map<{key},{value}>"),
            Type::Struct(fields) => {
                write!(f, "struct<{}>", fields.iter().format_with(",", |x, f| f(&format_args!("{}:{}", x.name, x.ty))))
            }
        }
    }
}
