//! Apache Hive's SQL, with no JVM, Hadoop or server. A [`Session`] runs statements and gives Arrow batches.
//!
//! # The way of a statement
//!
//! ```sql
//! select user_id, sum(pv) over (partition by user_id order by month) from pview where pv > '0'
//! ```
//!
//! 1. The [`shell`] cuts it out of a script or off the prompt, and gives it to the [`Session`].
//! 2. `syntax` replaces its variables and parses it into a tree, whose nodes know where they were written.
//! 3. `statements` sees a query and calls the `analyzer`, which finds `pview` in the `catalog`, and `sum` and `>` among
//!    the [`functions`]. Those say what Hive makes of the [`types`]: `pv` and `'0'` meet as numbers, and the sum is a
//!    `bigint`. The result is a DataFusion plan with every cast in place: scan, filter, window, project.
//! 4. `execution` prunes columns, moves filters down, and turns the plan into operators. The scan asks `formats` for
//!    three columns of each file, which decodes them on all cores or has them in its cache.
//! 5. The [`Rows`] of the [`Output`] pull batches through the operators as the shell prints them.

// What only a cluster needs is unused without it. The build with that feature finds the code that is dead.
#![cfg_attr(not(feature = "cluster"), allow(dead_code, unused_imports))]

mod analyzer;
mod catalog;
mod columns;
mod error;
mod execution;
mod explain;
mod formats;
pub mod functions;
mod output;
mod panics;
mod s3;
mod secrets;
mod session;
pub mod settings;
pub mod shell;
mod statements;
mod syntax;
mod temporary;
pub mod types;

pub use error::{Error, ErrorKind, Result, Span};
pub use execution::{ClusterOptions, Interrupter};
pub use output::{Output, Purpose, Rows};
pub use session::{Options, Session};
