//! Operators, under their symbols and keywords.
//!
//! Each becomes DataFusion's own expression where that means the same, so that its optimizer finds join keys and
//! moves filters, and a kernel where Hive differs.

mod arithmetic;
mod comparison;
mod decimals;
mod intervals;
mod logic;

pub(super) use arithmetic::{Operation, number_type};
pub(super) use comparison::null_safe_equal;
pub(super) use comparison::{compare_columns, matching_type, ordered_type};
pub(super) use logic::condition;

use super::Function;

pub(super) fn functions() -> Vec<Function> {
    [arithmetic::functions(), comparison::functions(), logic::functions(), intervals::functions()].concat()
}
