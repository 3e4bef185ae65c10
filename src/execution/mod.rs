//! Runs logical plans.

pub mod generate;
pub mod window;

mod appended;
