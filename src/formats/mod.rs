//! The files of a table: how they are read into Arrow, kept in memory, and written.
//!
//! A [`Storage`] is what `CREATE TABLE` says, and a [`Format`] is what that means. A [`DataFile`] is one immutable
//! file. The [`ColumnCache`] opens it under a [`Layout`], which cuts it into pieces that decode independently, and
//! keeps the decoded columns for as long as its budget allows.

mod cache;
mod columnar;
mod compact;
mod conform;
mod data_file;
mod findings;
mod format;
mod held;
mod input;
mod legacy_time;
mod orc;
mod parquet;
mod reading;
mod rows;
mod shred;
mod signature;
mod storage;
#[cfg(test)]
mod tests;
mod text;
mod writer;

pub use cache::{ColumnCache, ScanId};
pub use columnar::PARQUET_BY_POSITION;
pub use conform::{FieldMatch, conform};
pub use data_file::{DataFile, FileAddress, Origin};
pub use format::{Format, Layout};
pub use reading::Batch;
pub use rows::RowsWriter;
pub use storage::{Storage, StoredAs};
pub use text::LineFormat;
pub use writer::FileWriter;
