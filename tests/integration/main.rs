//! Tests of the built program and of the library's public API. They are one binary, since each takes long to link.

#![allow(clippy::unwrap_used, clippy::panic)]

mod atomic_writes;
#[cfg(feature = "cluster")]
mod cluster;
mod dfs;
mod execution;
mod explain;
mod files;
mod functions;
mod limits;
mod output_formats;
mod own_files;
mod prompt;
mod random_queries;
mod s3;
mod samples;
mod scripts;
mod sql;
mod support;
mod test_runner;
mod user_functions;
mod warehouse;
