//! Reading a table: from a snapshot of its files to a DataFusion scan.

mod provider;
mod snapshot;
mod source;

pub use provider::{estimated_rows, plan, snapshot_of};
pub use snapshot::{Files, PartitionSnapshot, TableSnapshot};
