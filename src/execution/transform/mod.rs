//! `TRANSFORM`: rows go to a script's standard input as lines, and the lines of its standard output are new rows.

mod command;
mod node;
mod pipe;

pub use node::{Script, Transform};
pub(super) use pipe::Pipe;
