//! The Rust types that a closure's arguments can have.

use arrow::array::{Array, AsArray, BinaryViewArray, StringViewArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};

use super::sinks::{Output, Values};
use crate::columns::prefetch_ahead;
use crate::types::Type;

/// Days since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub i32);

/// Nanoseconds since 1970 on a clock with no zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub i128);

/// `bool`, an integer, a float, `i128` (the digits of a decimal), [`Date`], [`Timestamp`], `&str`, `&[u8]`, or an
/// `Option` of one of them.
pub trait Param {
    type Value<'a>;
    type Values<'a>: Copy;
    const TAKES_NULL: bool = false;

    fn ty() -> Type;
    fn values(array: &dyn Array) -> Option<Self::Values<'_>>;
    fn get<'a>(values: Self::Values<'a>, row: usize) -> Self::Value<'a>;
}

macro_rules! fixed_width {
    ($($rust:ty, $arrow:ty, $ty:expr $(, $wrapper:ident $field:tt)?;)*) => {$(
        impl Param for $rust {
            type Value<'a> = Self;
            type Values<'a> = &'a [<$arrow as arrow::datatypes::ArrowPrimitiveType>::Native];

            fn ty() -> Type {
                $ty
            }

            fn values(array: &dyn Array) -> Option<Self::Values<'_>> {
                Some(array.as_primitive_opt::<$arrow>()?.values())
            }

            #[inline]
            fn get<'a>(values: Self::Values<'a>, row: usize) -> Self::Value<'a> {
                let value = values[row];
                $(let value = $wrapper(value);)?
                #[allow(clippy::let_and_return)]
                value
            }
        }

        impl Output for $rust {
            type Sink = Values<$arrow>;

            fn ty() -> Type {
                $ty
            }

            #[inline]
            fn push(self, sink: &mut Self::Sink, _: usize) {
                sink.0.push(self$(.$field)?);
            }
        }
    )*};
}

fixed_width! {
    i8, Int8Type, Type::TinyInt;
    i16, Int16Type, Type::SmallInt;
    i32, Int32Type, Type::Int;
    i64, Int64Type, Type::BigInt;
    i128, Decimal128Type, Type::Decimal(Type::MAX_PRECISION, 9);
    f32, Float32Type, Type::Float;
    f64, Float64Type, Type::Double;
    Date, Date32Type, Type::Date, Date 0;
    Timestamp, Decimal128Type, Type::Timestamp, Timestamp 0;
}

impl Param for bool {
    type Value<'a> = bool;
    type Values<'a> = &'a BooleanBuffer;

    fn ty() -> Type {
        Type::Boolean
    }

    fn values(array: &dyn Array) -> Option<&BooleanBuffer> {
        Some(array.as_boolean_opt()?.values())
    }

    #[inline]
    fn get<'a>(values: Self::Values<'a>, row: usize) -> Self::Value<'a> {
        values.value(row)
    }
}

impl Param for &str {
    type Value<'a> = &'a str;
    type Values<'a> = &'a StringViewArray;

    fn ty() -> Type {
        Type::String
    }

    fn values(array: &dyn Array) -> Option<&StringViewArray> {
        array.as_string_view_opt()
    }

    #[inline]
    fn get<'a>(values: Self::Values<'a>, row: usize) -> Self::Value<'a> {
        prefetch_ahead(values, row);
        values.value(row)
    }
}

impl Param for &[u8] {
    type Value<'a> = &'a [u8];
    type Values<'a> = &'a BinaryViewArray;

    fn ty() -> Type {
        Type::Binary
    }

    fn values(array: &dyn Array) -> Option<&BinaryViewArray> {
        array.as_binary_view_opt()
    }

    #[inline]
    fn get<'a>(values: Self::Values<'a>, row: usize) -> Self::Value<'a> {
        values.value(row)
    }
}

impl<P: Param> Param for Option<P> {
    type Value<'a> = Option<P::Value<'a>>;
    type Values<'a> = (P::Values<'a>, Option<&'a NullBuffer>);
    const TAKES_NULL: bool = true;

    fn ty() -> Type {
        P::ty()
    }

    fn values(array: &dyn Array) -> Option<Self::Values<'_>> {
        Some((P::values(array)?, array.nulls()))
    }

    #[inline]
    fn get<'a>((values, nulls): Self::Values<'a>, row: usize) -> Self::Value<'a> {
        nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| P::get(values, row))
    }
}
