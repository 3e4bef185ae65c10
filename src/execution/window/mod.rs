//! Window functions.

mod frame;
mod node;

pub use frame::{Bound, Frame, Units};
pub use node::{Window, WindowCall};
