//! Keeps a deep tree or a panic from ending the program that runs a statement.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::error::{Error, Result};

/// Enough to walk, copy and drop the deepest tree that the parser lets through. Only what is used is ever touched.
const STACK_BYTES: usize = 256 << 20;

thread_local! {
    static IS_EXPECTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` on a large stack, and turns a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)));
    outcome.unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

/// What `work` gives, unless it panics, which is how some libraries refuse their input.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error() {
        assert_eq!(guarded::<()>(|| panic!("in a library")).unwrap_err().message(), "in a library");
    }
}
