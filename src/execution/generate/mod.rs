//! Lateral views: one row in, a row out for each element of an array.

mod node;

pub use node::Generate;
