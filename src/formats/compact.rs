//! Copies of arrays that keep nothing alive but their own values. A slice, or a view, may hold on to a whole file.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MutableArrayData, RecordBatch, StructArray, make_array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::DataType;

use crate::error::Result;

pub fn compact_batch(batch: &RecordBatch) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new(batch.schema(), batch.columns().iter().map(compact).collect::<Result<_>>()?)?)
}

/// The items of these lists, without those of any that were sliced off.
pub fn items_of(lists: &ListArray) -> ArrayRef {
    let (first, last) = (lists.offsets()[0] as usize, lists.offsets()[lists.len()] as usize);
    lists.values().slice(first, last - first)
}

fn compact(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        DataType::Utf8View => Arc::new(array.as_string_view().gc()),
        DataType::BinaryView => Arc::new(array.as_binary_view().gc()),
        DataType::List(field) => {
            let list = array.as_list::<i32>();
            let values = compact(&items_of(list))?;
            let offsets = OffsetBuffer::from_lengths(list.offsets().lengths());
            Arc::new(ListArray::try_new(field.clone(), offsets, values, list.nulls().cloned())?)
        }
        DataType::Struct(fields) => {
            let children = array.as_struct().columns().iter().map(compact).collect::<Result<_>>()?;
            Arc::new(StructArray::try_new_with_length(fields.clone(), children, array.nulls().cloned(), array.len())?)
        }
        _ => {
            let data = array.to_data();
            if data.get_buffer_memory_size() <= data.get_slice_memory_size()? + 128 {
                return Ok(array.clone());
            }
            let mut copy = MutableArrayData::new(vec![&data], false, data.len());
            copy.try_extend(0, 0, data.len())?;
            make_array(copy.freeze())
        }
    })
}
