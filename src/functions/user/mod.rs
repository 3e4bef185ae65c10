//! Functions in Python and Java, and the processes that run them and `TRANSFORM`'s scripts.
//!
//! A [`Definition`] is what `CREATE FUNCTION` says. Each call of it in a statement is an `Instance`, which borrows a
//! `Worker` from the session's [`Host`] for one request at a time, so there are as many workers as threads that need
//! one. Both languages speak the protocol in `wire`.

mod aggregate;
mod definition;
mod folder;
mod host;
mod instance;
mod java;
mod launch;
mod process;
mod wire;
mod worker;

pub use definition::{Definition, Kind, Language};
pub use folder::{Folder, Resource, ResourceKind};
pub use host::{Host, Watch};
pub use process::{Printed, Warden};
