//! Turns a plain closure over typed arguments into a [`Scalar`].
//!
//! The closure's annotations are the function's signature: each argument is a [`Param`], and the call's arguments are
//! cast to their types. A NULL argument gives NULL without calling the closure, unless that parameter is an `Option`.
//! The closure may wrap what it returns in an `Option`, for NULL, in a `Result`, to fail the statement, or in both.
//! It is cloned for each batch, so it can own scratch space or a [`Compiled`] pattern and change them without a lock.
//!
//! ```
//! use hivelite::functions::{Function, adapters};
//!
//! Function::scalar("half(n)", "Half of an even number.", |_| {
//!     Ok(adapters::value(|n: i64| (n % 2 == 0).then_some(n / 2)))
//! });
//! Function::scalar("shout(s)", "The text with an exclamation mark.", |_| {
//!     Ok(adapters::write(|out: &mut String, s: &str| out.extend([s, "!"])))
//! });
//! ```

mod batch;
mod compiled;
mod lists;
mod modifiers;
mod params;
mod sinks;
mod views;

pub use batch::{Batch, Column, nulls_with};
pub use compiled::Compiled;
pub use lists::{Lengths, Lists, NO_ELEMENT, check_batch_elements, list_array, struct_field};
pub use params::{Date, Param, Timestamp};
pub use sinks::{Outcome, Output, Pieces, Sink, Writer, range_of};
pub use views::{MAX_ELEMENTS, MAX_VALUE_BYTES, Views, check_bytes, check_elements};

use super::Scalar;

/// A function that returns an [`Output`]: a number, a boolean, a [`Date`], a [`Timestamp`], or a `Range<usize>`, which
/// stands for those bytes of its first argument and copies nothing.
pub fn value<Signature>(function: impl Returning<Signature>) -> Scalar {
    function.into_scalar()
}

/// A function that fills the empty [`Writer`] that it gets first: a `String`, a `Vec<u8>`, or [`Pieces`].
pub fn write<Signature>(function: impl Writing<Signature>) -> Scalar {
    function.into_scalar()
}

/// The closures that [`value`] takes.
pub trait Returning<Signature> {
    fn into_scalar(self) -> Scalar;
}

/// The closures that [`write()`] takes.
pub trait Writing<Signature> {
    fn into_scalar(self) -> Scalar;
}

/// Each closure is bound twice: by its annotations, which lets Rust infer the parameters, and for any lifetime.
macro_rules! closures {
    ($($param:ident $column:ident $index:tt),*) => {
        impl<F, R, $($param: Param),*> Returning<(R, $($param,)*)> for F
        where
            F: FnMut($($param),*) -> R + for<'a> FnMut($($param::Value<'a>),*) -> R + Clone + Send + Sync + 'static,
            R: Outcome<Value: Output>,
        {
            fn into_scalar(self) -> Scalar {
                #[inline(always)]
                fn call<R, $($param),*>(f: &mut impl FnMut($($param),*) -> R, ($($column,)*): ($($param,)*)) -> R {
                    f($($column),*)
                }
                Scalar::kernel(vec![$($param::ty()),*], R::Value::ty(), move |args, rows| {
                    let batch = Batch::new(args, rows, &[$($param::TAKES_NULL),*])?;
                    $(let $column = batch.column::<$param>($index)?;)*
                    let mut function = self.clone();
                    batch.values(|_row| call::<R, $($param::Value<'_>),*>(&mut function, ($($column.get(_row),)*)))
                })
            }
        }

        impl<F, R, W: Writer, $($param: Param),*> Writing<(R, W, $($param,)*)> for F
        where
            F: FnMut(&mut W, $($param),*) -> R + for<'a> FnMut(&mut W, $($param::Value<'a>),*) -> R,
            F: Clone + Send + Sync + 'static,
            R: Outcome<Value = ()>,
        {
            fn into_scalar(self) -> Scalar {
                #[inline(always)]
                fn call<R, W, $($param),*>(
                    f: &mut impl FnMut(&mut W, $($param),*) -> R,
                    out: &mut W,
                    ($($column,)*): ($($param,)*),
                ) -> R {
                    f(out, $($column),*)
                }
                Scalar::kernel(vec![$($param::ty()),*], W::ty(), move |args, rows| {
                    let batch = Batch::new(args, rows, &[$($param::TAKES_NULL),*])?;
                    $(let $column = batch.column::<$param>($index)?;)*
                    let mut function = self.clone();
                    batch.write(|out: &mut W, _row| {
                        call::<R, W, $($param::Value<'_>),*>(&mut function, out, ($($column.get(_row),)*))
                    })
                })
            }
        }
    };
}

closures!();
closures!(A a 0);
closures!(A a 0, B b 1);
closures!(A a 0, B b 1, C c 2);
closures!(A a 0, B b 1, C c 2, D d 3);

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{ArrayRef, AsArray, Int32Array, StringViewArray};
    use arrow::datatypes::Int32Type;
    use datafusion::common::ScalarValue;
    use datafusion::logical_expr::ColumnarValue;

    use super::*;
    use crate::error::{Error, Result};

    const LONG: &str = "a text that is too long to sit inside its view";

    fn run(scalar: Scalar, constant: Option<i32>) -> Result<ArrayRef> {
        let Scalar::Kernel { kernel, .. } = scalar else { panic!("not a kernel") };
        let texts = Arc::new(StringViewArray::from(vec![Some("abc"), None, Some(LONG)]));
        kernel(&[ColumnarValue::Array(texts), ColumnarValue::Scalar(ScalarValue::Int32(constant))], 3)
    }

    #[test]
    fn null_arguments_and_none_give_null() {
        let longer = || value(|s: &str, n: i32| Some(s.len() as i32).filter(|length| *length > n));
        let lengths = run(longer(), Some(3)).unwrap();
        assert_eq!(lengths.as_primitive::<Int32Type>(), &Int32Array::from(vec![None, None, Some(46)]));
        assert_eq!(run(longer(), None).unwrap().null_count(), 3);
    }

    #[test]
    fn an_optional_parameter_sees_null() {
        let counts = run(value(|s: Option<&str>, n: Option<i32>| s.map_or(0, |_| n.unwrap_or(7))), None).unwrap();
        assert_eq!(counts.as_primitive::<Int32Type>(), &Int32Array::from(vec![7, 0, 7]));
    }

    #[test]
    fn a_range_points_into_the_argument() {
        let tails = run(value(|s: &str, n: i32| n as usize..s.len()), Some(2)).unwrap();
        assert_eq!(tails.as_string_view(), &StringViewArray::from(vec![Some("c"), None, Some(&LONG[2..])]));
        assert!(tails.as_string_view().data_buffers()[0].starts_with(LONG.as_bytes()));
    }

    #[test]
    fn a_writer_starts_empty_and_can_fail() {
        let repeat = || {
            write(|out: &mut String, s: &str, n: i32| {
                usize::try_from(n).map(|n| out.push_str(&s.repeat(n))).map_err(|_| Error::execution("negative"))
            })
        };
        let twice = StringViewArray::from(vec![Some("abcabc"), None, Some(&LONG.repeat(2))]);
        assert_eq!(run(repeat(), Some(2)).unwrap().as_string_view(), &twice);
        assert_eq!(run(repeat(), Some(-1)).unwrap_err().message(), "negative");
    }
}
