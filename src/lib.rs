//! Apache Hive's SQL, with no JVM, Hadoop or server.

pub mod analyzer;
pub mod catalog;
pub mod columns;
pub mod error;
pub mod execution;
mod explain;
pub mod formats;
pub mod functions;
pub mod output;
pub mod session;
pub mod settings;
pub mod shell;
mod statements;
pub mod syntax;
pub mod types;

pub use error::{Error, ErrorKind, Result};
pub use output::{Output, Rows};
pub use session::{Options, Session};
