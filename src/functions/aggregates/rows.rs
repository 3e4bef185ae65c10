//! The Rust values that an aggregator reads and returns.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, ListArray,
    StringViewArray, StructArray, new_null_array,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{self, SortOptions};
use arrow::datatypes::Field as ArrowField;
use arrow::row::{RowConverter, Rows, SortField};
use datafusion::logical_expr::ColumnarValue;
use itertools::Itertools;

use super::Aggregator;
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Param};
use crate::functions::{Call, Scalar, Typed};
use crate::types::{Field, Type, arrow_fields};

/// The arguments of one row, as `A` reads them.
pub type Row<'a, A> = <<A as Aggregator>::Input as Input>::Row<'a>;

/// How an aggregator reads its arguments.
pub trait Input {
    type Row<'a>;

    /// What the arguments of `call` are cast to.
    fn types(call: &Call) -> Vec<Type>;

    /// Gives `visit` the position and the arguments of each row that counts, among those that are `wanted`.
    fn visit(args: &[ArrayRef], wanted: Option<&NullBuffer>, visit: impl FnMut(usize, Self::Row<'_>)) -> Result<()>;
}

#[inline]
pub(super) fn each_row(rows: usize, wanted: Option<&NullBuffer>, visit: impl FnMut(usize)) {
    match wanted {
        Some(wanted) => wanted.valid_indices().for_each(visit),
        None => (0..rows).for_each(visit),
    }
}

/// An argument beyond the tuple's is not read, but a NULL in it still skips its row.
macro_rules! tuple_input {
    ($($param:ident $column:ident $index:tt),*) => {
        impl<$($param: Param),*> Input for ($($param,)*) {
            type Row<'a> = ($($param::Value<'a>,)*);

            fn types(_: &Call) -> Vec<Type> {
                vec![$($param::ty()),*]
            }

            fn visit(
                args: &[ArrayRef],
                wanted: Option<&NullBuffer>,
                mut visit: impl FnMut(usize, Self::Row<'_>),
            ) -> Result<()> {
                let columns = args.iter().cloned().map(ColumnarValue::Array).collect_vec();
                let batch = Batch::new(&columns, args[0].len(), &[$($param::TAKES_NULL),*])?;
                $(let $column = batch.column::<$param>($index)?;)*
                let wanted = NullBuffer::union(wanted, batch.nulls());
                each_row(batch.rows(), wanted.as_ref(), |row| visit(row, ($($column.get(row),)*)));
                Ok(())
            }
        }
    };
}

tuple_input!(A a 0);
tuple_input!(A a 0, B b 1);
tuple_input!(A a 0, B b 1, C c 2);

/// `N` arguments of any type, each as bytes that sort as its values do, or `None` for NULL. No row is skipped.
/// An aggregator whose output is `Vec<u8>` returns such bytes, and they become a value again.
pub struct Encoded<const N: usize>;

fn encode(columns: &[ArrayRef], options: SortOptions) -> Result<Rows> {
    let fields = columns.iter().map(|column| SortField::new_with_options(column.data_type().clone(), options));
    Ok(RowConverter::new(fields.collect())?.convert_columns(columns)?)
}

/// One binary value that is equal and sorts as all the arguments do, with NULLs inside them last.
/// It is NULL if any argument is.
pub(super) fn sort_key(call: &Call) -> Result<Typed> {
    let kernel = Scalar::kernel(call.types(), Type::Binary, |args, _| {
        let columns = ColumnarValue::values_to_arrays(args)?;
        let nulls = columns
            .iter()
            .fold(None, |nulls, column| NullBuffer::union(nulls.as_ref(), column.logical_nulls().as_ref()));
        let keys = encode(&columns, SortOptions::default().nulls_last())?;
        let (views, buffers, _) = BinaryViewArray::from_iter_values(keys.iter()).into_parts();
        Ok(Arc::new(BinaryViewArray::try_new(views, buffers, nulls)?))
    });
    kernel.apply("row", call)
}

impl<const N: usize> Input for Encoded<N> {
    type Row<'a> = [Option<&'a [u8]>; N];

    fn types(call: &Call) -> Vec<Type> {
        call.types().into_iter().pad_using(N, |_| Type::Void).take(N).collect()
    }

    fn visit(
        args: &[ArrayRef],
        wanted: Option<&NullBuffer>,
        mut visit: impl FnMut(usize, Self::Row<'_>),
    ) -> Result<()> {
        let encoded = |arg| Ok((encode(std::slice::from_ref(arg), SortOptions::default())?, arg.logical_nulls()));
        let columns: Vec<_> = args.iter().map(encoded).collect::<Result<_>>()?;
        each_row(args[0].len(), wanted, |row| {
            let values = std::array::from_fn(|index| {
                let (rows, nulls) = &columns[index];
                nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| rows.row(row).data())
            });
            visit(row, values);
        });
        Ok(())
    }
}

/// How an aggregator's results become a column.
pub trait Results: Sized {
    /// The column's type, unless the binder gives another that these values can carry.
    fn ty() -> Type;
    fn collect(values: Vec<Option<Self>>, ty: &Type) -> Result<ArrayRef>;
}

/// Each also carries the narrower types of its kind.
macro_rules! plain_results {
    ($($rust:ty, $array:ty, $ty:expr;)*) => {$(
        impl Results for $rust {
            fn ty() -> Type {
                $ty
            }

            fn collect(values: Vec<Option<Self>>, ty: &Type) -> Result<ArrayRef> {
                Ok(compute::cast(&<$array>::from_iter(values), &ty.arrow())?)
            }
        }
    )*};
}

plain_results! {
    bool, BooleanArray, Type::Boolean;
    i64, Int64Array, Type::BigInt;
    f64, Float64Array, Type::Double;
    String, StringViewArray, Type::String;
}

/// The digits of a decimal.
impl Results for i128 {
    fn ty() -> Type {
        Type::Decimal(Type::MAX_PRECISION, 0)
    }

    fn collect(values: Vec<Option<Self>>, ty: &Type) -> Result<ArrayRef> {
        Ok(Arc::new(Decimal128Array::from(values).with_data_type(ty.arrow())))
    }
}

/// A value that was read as [`Encoded`].
impl Results for Vec<u8> {
    fn ty() -> Type {
        Type::Void
    }

    fn collect(values: Vec<Option<Self>>, ty: &Type) -> Result<ArrayRef> {
        let converter = RowConverter::new(vec![SortField::new(ty.arrow())])?;
        let (parser, null) = (converter.parser(), converter.convert_columns(&[new_null_array(&ty.arrow(), 1)])?);
        let rows = values.iter().map(|value| value.as_ref().map_or(null.row(0), |bytes| parser.parse(bytes)));
        Ok(converter.convert_rows(rows)?.remove(0))
    }
}

/// An array.
impl<T: Results> Results for Vec<T> {
    fn ty() -> Type {
        Type::array(T::ty())
    }

    fn collect(lists: Vec<Option<Self>>, ty: &Type) -> Result<ArrayRef> {
        let Type::Array(element) = ty else { return Err(cannot_carry(ty)) };
        let lengths = lists.iter().map(|list| list.as_ref().map_or(0, Vec::len));
        i32::try_from(lengths.clone().sum::<usize>())
            .map_err(|_| Error::limit("a batch of rows has too many elements"))?;
        let offsets = OffsetBuffer::from_lengths(lengths);
        let nulls = lists.iter().map(Option::is_some).collect();
        let elements = T::collect(lists.into_iter().flatten().flatten().map(Some).collect(), element)?;
        let field = Arc::new(ArrowField::new_list_field(element.arrow(), true));
        Ok(Arc::new(ListArray::try_new(field, offsets, elements, Some(nulls))?))
    }
}

/// A struct of two fields.
impl<X: Results, Y: Results> Results for (X, Y) {
    fn ty() -> Type {
        Type::Struct(vec![Field::new("x", X::ty()), Field::new("y", Y::ty())])
    }

    fn collect(pairs: Vec<Option<Self>>, ty: &Type) -> Result<ArrayRef> {
        let Type::Struct(fields) = ty else { return Err(cannot_carry(ty)) };
        let [x, y] = fields.as_slice() else { return Err(cannot_carry(ty)) };
        let nulls = pairs.iter().map(Option::is_some).collect();
        let (xs, ys) = pairs.into_iter().map(Option::unzip).unzip();
        let columns = vec![X::collect(xs, &x.ty)?, Y::collect(ys, &y.ty)?];
        Ok(Arc::new(StructArray::try_new(arrow_fields(fields), columns, Some(nulls))?))
    }
}

fn cannot_carry(ty: &Type) -> Error {
    Error::internal(format!("an aggregate's results are not of its type, {ty}"))
}
