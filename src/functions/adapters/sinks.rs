//! What a closure can return or write, and the arrays that collect it.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, BooleanBufferBuilder, ListArray, PrimitiveArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{ArrowPrimitiveType, DataType, Field};

use super::batch::relabel;
use super::{Batch, Views, check_batch_elements, check_elements};
use crate::error::Result;
use crate::types::Type;

/// Collects one value for each row of a batch.
pub trait Sink {
    fn new(batch: &Batch) -> Self;
    /// Fills the place of a NULL, and drops whatever was written for it.
    fn push_null(&mut self);
    fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef>;
}

/// A value that a closure returns.
pub trait Output {
    type Sink: Sink;

    fn ty() -> Type;
    fn push(self, sink: &mut Self::Sink, row: usize);
}

/// A value that a closure fills in.
pub trait Writer {
    type Sink: Sink;

    fn ty() -> Type;
    fn start(sink: &mut Self::Sink, row: usize) -> &mut Self;
    fn commit(sink: &mut Self::Sink) -> Result<()>;
}

/// An [`Output`] or `()`, alone or inside an `Option`, a `Result` or both.
pub trait Outcome {
    type Value;

    fn into_result(self) -> Result<Option<Self::Value>>;
}

impl<T: Output> Outcome for T {
    type Value = T;

    #[inline]
    fn into_result(self) -> Result<Option<T>> {
        Ok(Some(self))
    }
}

impl Outcome for () {
    type Value = ();

    #[inline]
    fn into_result(self) -> Result<Option<()>> {
        Ok(Some(()))
    }
}

impl<T: Outcome> Outcome for Option<T> {
    type Value = T::Value;

    #[inline]
    fn into_result(self) -> Result<Option<T::Value>> {
        self.map_or(Ok(None), T::into_result)
    }
}

impl<T: Outcome> Outcome for Result<T> {
    type Value = T::Value;

    #[inline]
    fn into_result(self) -> Result<Option<T::Value>> {
        self?.into_result()
    }
}

pub struct Values<T: ArrowPrimitiveType>(pub(super) Vec<T::Native>);

impl<T: ArrowPrimitiveType> Sink for Values<T> {
    fn new(batch: &Batch) -> Self {
        Self(Vec::with_capacity(batch.rows()))
    }

    #[inline]
    fn push_null(&mut self) {
        self.0.push(T::Native::default());
    }

    fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(relabel(Arc::new(PrimitiveArray::<T>::try_new(self.0.into(), nulls)?), &Type::Timestamp.arrow()))
    }
}

impl Sink for BooleanBufferBuilder {
    fn new(batch: &Batch) -> Self {
        BooleanBufferBuilder::new(batch.rows())
    }

    #[inline]
    fn push_null(&mut self) {
        self.append(false);
    }

    fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::new(self.into(), nulls)))
    }
}

impl Output for bool {
    type Sink = BooleanBufferBuilder;

    fn ty() -> Type {
        Type::Boolean
    }

    #[inline]
    fn push(self, sink: &mut Self::Sink, _: usize) {
        sink.append(self);
    }
}

/// Where `part`, a slice of `text`, lies in it.
#[inline]
pub fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
    start..start.wrapping_add(part.len())
}

impl Output for Range<usize> {
    type Sink = Views;

    fn ty() -> Type {
        Type::String
    }

    #[inline]
    fn push(self, sink: &mut Views, row: usize) {
        sink.push_range(row, self);
    }
}

/// The buffer that each row is written to, and the values so far.
pub struct Buffered<B> {
    buffer: B,
    views: Views,
}

macro_rules! buffered {
    ($buffer:ty, $ty:expr, $push:ident, $finish:ident) => {
        impl Sink for Buffered<$buffer> {
            fn new(batch: &Batch) -> Self {
                Self { buffer: <$buffer>::new(), views: Views::with_capacity(batch.rows()) }
            }

            #[inline]
            fn push_null(&mut self) {
                self.views.push_null();
            }

            fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
                self.views.$finish(nulls)
            }
        }

        impl Writer for $buffer {
            type Sink = Buffered<Self>;

            fn ty() -> Type {
                $ty
            }

            #[inline]
            fn start(sink: &mut Self::Sink, _: usize) -> &mut Self {
                sink.buffer.clear();
                &mut sink.buffer
            }

            #[inline(always)]
            fn commit(sink: &mut Self::Sink) -> Result<()> {
                sink.views.$push(&sink.buffer);
                sink.views.check()
            }
        }
    };
}

buffered!(String, Type::String, push, finish);
buffered!(Vec<u8>, Type::Binary, push_bytes, finish_binary);

/// Writes an `array<string>`.
pub struct Pieces {
    views: Views,
    offsets: Vec<i32>,
    row: usize,
}

impl Pieces {
    #[inline]
    pub fn push(&mut self, piece: &str) {
        self.views.push(piece);
    }

    /// Adds these bytes of the first argument, without copying them.
    #[inline]
    pub fn push_range(&mut self, range: Range<usize>) {
        self.views.push_range(self.row, range);
    }

    fn committed(&self) -> i32 {
        self.offsets.last().copied().unwrap_or_default()
    }
}

impl Sink for Pieces {
    fn new(batch: &Batch) -> Self {
        let mut offsets = Vec::with_capacity(batch.rows() + 1);
        offsets.push(0);
        Self { views: Views::new(batch), offsets, row: 0 }
    }

    fn push_null(&mut self) {
        self.views.truncate(self.committed() as usize);
        self.offsets.push(self.committed());
    }

    fn finish(self, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let field = Arc::new(Field::new_list_field(DataType::Utf8View, true));
        let offsets = OffsetBuffer::new(self.offsets.into());
        Ok(Arc::new(ListArray::try_new(field, offsets, self.views.finish(None)?, nulls)?))
    }
}

impl Writer for Pieces {
    type Sink = Self;

    fn ty() -> Type {
        Type::array(Type::String)
    }

    #[inline]
    fn start(sink: &mut Self, row: usize) -> &mut Self {
        sink.row = row;
        sink
    }

    #[inline]
    fn commit(sink: &mut Self) -> Result<()> {
        let end = sink.views.count();
        check_elements(end - sink.committed() as usize)?;
        check_batch_elements(end)?;
        sink.offsets.push(end as i32);
        Ok(())
    }
}
