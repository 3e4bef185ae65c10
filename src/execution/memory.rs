//! One memory limit, shared by running operators and the column cache.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use datafusion::error::Result as FusionResult;
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use indicatif::HumanBytes;
use sysinfo::System;

use crate::error::Error;
use crate::formats::ColumnCache;

/// The cache hears of a change in what operators hold only when it crosses a multiple of this.
const STEP: usize = 4 << 20;

/// Operators come first, up to three quarters of the limit, and the cache gets what they leave. Rows that could go to
/// disk may fill only a third of the limit, so that there is always room to work on them.
pub struct Memory {
    limit: usize,
    reserved: AtomicUsize,
    cache: Arc<ColumnCache>,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        let cache = Arc::new(ColumnCache::new(cache_budget(limit, 0)));
        Self { limit, reserved: AtomicUsize::new(0), cache }
    }

    /// Three fifths of the machine's memory, or of the container's if that is less. No limit where neither is known.
    pub fn default_limit() -> usize {
        let Ok(mut system) = System::new() else { return usize::MAX };
        system.refresh_memory();
        let total = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory).min(system.total_memory());
        usize::try_from(total / 5 * 3).unwrap_or(usize::MAX)
    }

    pub fn cache(&self) -> &Arc<ColumnCache> {
        &self.cache
    }

    fn moved(&self, before: usize, after: usize) {
        if before / STEP != after / STEP {
            // A cache that cannot spill stays as it is. The operator meets the same fault when it spills its own rows.
            self.cache.set_budget(cache_budget(self.limit, self.reserved())).ok();
        }
    }
}

/// A quarter of the limit, and more of a small one, is left for what nobody counts: the batches in flight, and freed
/// memory that the allocator has not yet given back.
fn cache_budget(limit: usize, reserved: usize) -> usize {
    let uncounted = (limit / 4).max(256 << 20).min(limit / 5 * 3);
    (limit - uncounted).saturating_sub(reserved)
}

impl MemoryPool for Memory {
    fn name(&self) -> &str {
        "hivelite"
    }

    fn grow(&self, _: &MemoryReservation, bytes: usize) {
        let before = self.reserved.fetch_add(bytes, Ordering::Relaxed);
        self.moved(before, before + bytes);
    }

    fn shrink(&self, _: &MemoryReservation, bytes: usize) {
        let before = self.reserved.fetch_sub(bytes, Ordering::Relaxed);
        self.moved(before, before - bytes);
    }

    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> FusionResult<()> {
        let limit = if reservation.consumer().can_spill() { self.limit / 3 } else { self.limit / 4 * 3 };
        if self.reserved().saturating_add(bytes) > limit {
            let message = format!("{} does not fit in {self}", reservation.consumer().name());
            return Err(Error::limit(message).with_help("raise --memory-limit").into());
        }
        self.grow(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.reserved.load(Ordering::Relaxed)
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the memory limit of {}", HumanBytes(self.limit as u64))
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
