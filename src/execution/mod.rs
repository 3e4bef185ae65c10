//! Runs logical plans.

pub mod generate;
pub mod scan;
pub mod window;

mod appended;
