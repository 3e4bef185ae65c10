//! Hive's types, the casts between them, and the one text form of each value.

mod data_type;
pub mod java_regex;
mod zone;

pub use data_type::{Field, Type, arrow_fields};
pub use zone::Zone;
