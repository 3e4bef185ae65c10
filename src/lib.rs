//! Apache Hive's SQL, with no JVM, Hadoop or server.

pub mod columns;
pub mod error;
pub mod execution;
pub mod formats;
pub mod functions;
pub mod output;
pub mod settings;
pub mod syntax;
pub mod types;

pub use error::{Error, ErrorKind, Result};
