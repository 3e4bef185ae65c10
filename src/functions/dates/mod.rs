//! Functions on dates and timestamps. Each also takes them as text, and gives NULL for text that is neither.

mod arguments;
mod arithmetic;
mod clock;
mod fields;
mod pattern;
mod truncate;
mod unit;

pub use pattern::{Pattern, civil_days};
pub use unit::Unit;

use super::Function;

pub fn functions() -> Vec<Function> {
    let mut functions =
        [arithmetic::functions(), clock::functions(), fields::functions(), truncate::functions()].concat();
    functions.sort_by(|a, b| a.name().cmp(b.name()));
    functions
}
