//! ORC files: stripes of columns, each column a few run-length encoded streams.
//!
//! Only the definitions of the metadata come from `orc-rust`. Its writer lacks decimals and nested types. Its reader
//! panics on a writer's zone such as `GMT+08:00` and on corrupt streams, and fails on Hive 0.11's decimals.

mod compression;
mod decode;
mod encode;
mod read;
mod rle_decode;
mod rle_encode;
mod schema;
mod write;

pub(super) use read::open;
pub(super) use write::writer;

const MAGIC: &str = "ORC";
