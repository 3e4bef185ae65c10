//! Tests of the built program and of the library's public API. They are one binary, since each takes long to link.

#![allow(clippy::unwrap_used, clippy::panic)]

mod dfs;
mod functions;
mod output_formats;
mod prompt;
mod scripts;
mod sql;
mod support;
mod test_runner;
