//! Deals rows out to many parts in one pass over each column.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ByteView, GenericByteViewArray, NullBufferBuilder, PrimitiveArray, UInt32Array,
};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::{
    ArrowPrimitiveType, BinaryViewType, ByteViewType, DataType, Date32Type, Decimal128Type, Float64Type, Int32Type,
    Int64Type, StringViewType,
};

use super::bytes::{INLINE, SHORT};
use super::{Block, Groups, compact, prefetch_ahead};
use crate::error::{Error, Result};

/// The rows of `blocks` for each of `parts` parts, in order. `targets` has the part of every row.
/// Each part owns its bytes, so it can be spilled or freed on its own.
pub fn split(blocks: &[Block], targets: &[u16], parts: usize) -> Result<Vec<Block>> {
    let mut counts = vec![0; parts];
    targets.iter().for_each(|&part| counts[usize::from(part)] += 1);
    let width = blocks.first().map_or(0, |block| block.columns.len());
    let mut result: Vec<_> = counts.iter().map(|&rows| Block::new(Vec::with_capacity(width), rows)).collect();
    for index in 0..width {
        let mut rest = targets;
        let sources =
            blocks.iter().map(|block| (&*block.columns[index], rest.split_off(..block.rows).unwrap_or_default()));
        let column = Column { sources: sources.collect(), counts: &counts };
        let arrays = match blocks[0].columns[index].data_type() {
            DataType::Int32 => column.primitives::<Int32Type>(),
            DataType::Int64 => column.primitives::<Int64Type>(),
            DataType::Date32 => column.primitives::<Date32Type>(),
            DataType::Float64 => column.primitives::<Float64Type>(),
            DataType::Decimal128(..) => column.primitives::<Decimal128Type>(),
            DataType::Utf8View => column.views::<StringViewType>()?,
            DataType::BinaryView => column.views::<BinaryViewType>()?,
            _ => column.others(targets)?,
        };
        result.iter_mut().zip(arrays).for_each(|(block, array)| block.columns.push(array));
    }
    Ok(result)
}

#[inline(never)]
fn deal<T: Copy>(values: &[T], targets: &[u16], parts: &mut [Vec<T>]) {
    values.iter().zip(targets).for_each(|(&value, &part)| parts[usize::from(part)].push(value));
}

/// Appends the first `length` bytes of `source`.
#[inline(always)]
fn append(bytes: &mut Vec<u8>, source: &[u8], length: usize) {
    match source.first_chunk::<SHORT>() {
        Some(chunk) if length <= SHORT => {
            let end = bytes.len() + length;
            bytes.extend_from_slice(chunk);
            bytes.truncate(end);
        }
        _ => bytes.extend_from_slice(&source[..length]),
    }
}

struct Column<'a> {
    /// Arrays, each with the parts that its rows go to.
    sources: Vec<(&'a dyn Array, &'a [u16])>,
    counts: &'a [usize],
}

impl Column<'_> {
    fn primitives<T: ArrowPrimitiveType>(&self) -> Vec<ArrayRef> {
        let mut parts: Vec<Vec<T::Native>> = self.counts.iter().map(|&rows| Vec::with_capacity(rows)).collect();
        for (array, targets) in &self.sources {
            deal(array.as_primitive::<T>().values(), targets, &mut parts);
        }
        let data_type = self.sources[0].0.data_type();
        let array = |(values, nulls): (Vec<_>, _)| {
            PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(data_type.clone())
        };
        parts.into_iter().zip(self.nulls()).map(|part| Arc::new(array(part)) as ArrayRef).collect()
    }

    fn views<T: ByteViewType>(&self) -> Result<Vec<ArrayRef>> {
        let sources = self.sources.iter().map(|(array, targets)| (array.as_byte_view::<T>(), *targets));
        let mut lengths = vec![0; self.counts.len()];
        for (array, targets) in sources.clone().filter(|(array, _)| !array.data_buffers().is_empty()) {
            for (length, &part) in array.lengths().zip(targets) {
                lengths[usize::from(part)] += if length > INLINE { length as usize } else { 0 };
            }
        }
        if lengths.iter().any(|&length| length > i32::MAX as usize) {
            return Err(Error::limit("one batch of rows holds more than 2 GB of text in a column"));
        }
        let mut views: Vec<Vec<u128>> = self.counts.iter().map(|&rows| Vec::with_capacity(rows)).collect();
        let mut bytes: Vec<Vec<u8>> = lengths
            .into_iter()
            .map(|length| Vec::with_capacity(if length == 0 { 0 } else { length + SHORT }))
            .collect();
        for (array, targets) in sources {
            let buffers = array.data_buffers();
            if buffers.is_empty() {
                deal(array.views(), targets, &mut views);
                continue;
            }
            for (row, (&(mut view), &part)) in array.views().iter().zip(targets).enumerate() {
                prefetch_ahead(array, row);
                if view as u32 > INLINE {
                    let (old, bytes) = (ByteView::from(view), &mut bytes[usize::from(part)]);
                    view = old.with_buffer_index(0).with_offset(bytes.len() as u32).as_u128();
                    append(bytes, &buffers[old.buffer_index as usize][old.offset as usize..], old.length as usize);
                }
                views[usize::from(part)].push(view);
            }
        }
        let array = |((views, bytes), nulls): ((Vec<u128>, Vec<u8>), _)| -> ArrayRef {
            let buffers: Arc<[Buffer]> =
                if bytes.is_empty() { Arc::default() } else { Arc::new([Buffer::from_vec(bytes)]) };
            // SAFETY: every view is a valid one's copy, and points at a copy of the same bytes in buffer 0.
            Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, nulls) })
        };
        Ok(views.into_iter().zip(bytes).zip(self.nulls()).map(array).collect())
    }

    fn others(&self, targets: &[u16]) -> Result<Vec<ArrayRef>> {
        let whole = concat(&self.sources.iter().map(|source| source.0).collect::<Vec<_>>())?;
        let groups = Groups::new(targets.iter().map(|&part| part.into()), self.counts.len());
        let part = |part| Ok(compact(&take(&whole, &UInt32Array::from(groups.of(part).to_vec()), None)?));
        (0..self.counts.len()).map(part).collect()
    }

    fn nulls(&self) -> Vec<Option<NullBuffer>> {
        let mut parts: Vec<_> = self.counts.iter().map(|&rows| NullBufferBuilder::new(rows)).collect();
        if self.sources.iter().any(|(array, _)| array.null_count() > 0) {
            for (array, targets) in &self.sources {
                let nulls = array.nulls();
                for (row, &part) in targets.iter().enumerate() {
                    parts[usize::from(part)].append(nulls.is_none_or(|nulls| nulls.is_valid(row)));
                }
            }
        }
        parts.iter_mut().map(NullBufferBuilder::finish).collect()
    }
}
