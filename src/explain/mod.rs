//! A query made plain: its plan as a table of steps, notes on its pitfalls, and the rows after each clause.

mod notes;
mod report;
mod sql;
mod stages;
mod steps;
mod trace;

pub use notes::notes;
pub use report::{Explained, report};
pub use trace::trace;
