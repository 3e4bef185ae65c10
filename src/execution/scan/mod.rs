//! Reading a table: from a snapshot of its files to a DataFusion scan.

mod provider;
mod snapshot;
mod source;

pub use provider::{cores_for, estimated_rows, plan, share_of, snapshot_of, table_scan};
pub use snapshot::{Files, PartitionSnapshot, TableSnapshot};
