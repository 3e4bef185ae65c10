//! Keeps a deep tree or a panic from ending the program that runs a statement.

use std::panic::{self, AssertUnwindSafe};

use crate::error::{Error, Result};

/// Enough to walk, copy and drop the deepest tree that the parser lets through. Only what is used is ever touched.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a large stack, and turns a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)));
    outcome.unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error() {
        assert_eq!(guarded::<()>(|| panic!("in a library")).unwrap_err().message(), "in a library");
    }
}
