//! Cancels running statements from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use futures::task::AtomicWaker;
use parking_lot::Mutex;

use crate::error::{Error, Result};

/// Cancels whatever its engine runs, from then until it is reset. A session resets it before each statement.
#[derive(Clone, Debug, Default)]
pub struct Interrupter(Arc<Mutex<Watched>>);

#[derive(Debug, Default)]
struct Watched {
    interrupted: bool,
    running: Vec<Weak<Cancellation>>,
}

impl Interrupter {
    pub fn interrupt(&self) {
        let mut watched = self.0.lock();
        watched.interrupted = true;
        watched.running.iter().filter_map(Weak::upgrade).for_each(|cancellation| cancellation.cancel());
    }

    pub fn is_interrupted(&self) -> bool {
        self.0.lock().interrupted
    }

    pub fn reset(&self) {
        self.0.lock().interrupted = false;
    }

    /// The flag of a plan that is about to start.
    pub fn watch(&self) -> Arc<Cancellation> {
        let mut watched = self.0.lock();
        let cancellation = Arc::new(Cancellation { cancelled: watched.interrupted.into(), waiter: AtomicWaker::new() });
        watched.running.retain(|other| other.strong_count() > 0);
        watched.running.push(Arc::downgrade(&cancellation));
        cancellation
    }
}

/// Set for good once a plan is interrupted, or its rows are no longer wanted.
#[derive(Debug, Default)]
pub struct Cancellation {
    cancelled: AtomicBool,
    /// Wakes the thread that waits for the next batch.
    pub(super) waiter: AtomicWaker,
}

impl Cancellation {
    pub(super) fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
        self.waiter.wake();
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::SeqCst) { Err(Error::cancelled()) } else { Ok(()) }
    }
}
