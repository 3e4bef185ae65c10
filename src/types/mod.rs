//! Hive's types, the casts between them, and the one text form of each value.

pub mod calendar;
mod cast;
mod coercion;
mod data_type;
pub mod decimal;
pub mod java_regex;
pub mod parse;
pub mod text;
mod zone;

pub use cast::{can_cast, cast, fit_text};
pub use coercion::{common_type, comparison_type};
pub use data_type::{Field, Type, arrow_fields};
pub use zone::Zone;
