//! Panics that are a library's way to refuse its input.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static IS_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

/// What `work` gives, unless it panics.
pub fn expected<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_EXPECTED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_EXPECTED.set(outer);
    outcome.ok()
}

/// From now on, only other panics are reported on standard error.
pub fn hush_expected() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_EXPECTED.get() {
            report(panic);
        }
    }));
}
