//! Lateral views: one row in, a row out for each element of an array.
//!
//! Output comes in blocks of bounded size, however long an array is, and has only the columns that are read.

mod closing;
mod node;
mod unroll;

pub(super) use closing::Closing;
pub use node::Generate;
pub(super) use unroll::{Generated, Unroll};
