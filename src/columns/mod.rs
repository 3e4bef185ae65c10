//! Kernels on Arrow columns of any type: comparing, grouping, ordering and splitting rows.
//!
//! Everything that compares rows does so through [`Key`], so grouping, joining and sorting agree on what is equal.

mod block;
pub mod bytes;
mod dense;
mod grouper;
mod key;
mod order;
mod prefetch;
mod split;

pub use block::{Block, compact, passing, size_of};
pub use grouper::{Grouper, Groups, NO_GROUP};
pub use key::{Key, Values, hash_rows};
pub use order::{Break, Order, SortColumn, SortKey};
pub use prefetch::prefetch_ahead;
pub use split::split;
