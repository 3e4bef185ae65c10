//! Asks for a string's bytes ahead of their use.

use std::hint::select_unpredictable;

use arrow::array::{ByteView, GenericByteViewArray};
use arrow::datatypes::ByteViewType;

use super::bytes::INLINE;

/// Enough rows to cover the wait for main memory.
const ROWS_AHEAD: usize = 24;

/// For a loop over the rows that is now at `row`. Long strings lie among the other fields of their file, or in another
/// order after a sort, so the processor cannot foresee these reads by itself.
#[inline(always)]
pub fn prefetch_ahead<T: ByteViewType + ?Sized>(strings: &GenericByteViewArray<T>, row: usize) {
    let buffers = strings.data_buffers();
    if let (false, Some(&view)) = (buffers.is_empty(), strings.views().get(row + ROWS_AHEAD)) {
        let view = ByteView::from(view);
        let long = select_unpredictable(view.length > INLINE, u32::MAX, 0);
        if let Some(buffer) = buffers.get((view.buffer_index & long) as usize) {
            prefetch(buffer.as_ptr().wrapping_add((view.offset & long) as usize));
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch(start: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch reads nothing, whatever its address. The second is for a string that crosses a cache line.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(start.cast());
        _mm_prefetch::<_MM_HINT_T0>(start.wrapping_add(31).cast());
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: *const u8) {}
