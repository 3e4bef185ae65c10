//! Window functions.
//!
//! The operator scatters rows by partition key into buckets that fit the cache. Each bucket is [`layout`]-sorted on
//! row numbers, only the columns that are read are gathered, and every call is one pass over them. A window above
//! another with the same partition key takes that one's buckets as they are, and sorts only if the order differs.
//!
//! A bucket that is too large for one thread (a hot key, or no `PARTITION BY`) is sorted by all threads, with
//! spilling. Only its calls' arguments and a byte for each row must then fit in memory.

mod accumulated;
mod call;
mod edges;
mod frame;
mod layout;
mod node;
mod operator;
mod positions;
mod sliding;

pub(super) use call::Call;
pub use frame::{Bound, Frame, Units};
pub use node::{Window, WindowCall};
pub(super) use operator::{Leading, Windowing};
