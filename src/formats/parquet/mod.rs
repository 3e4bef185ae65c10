//! Parquet files, through the `parquet` crate.
//!
//! Hive stores a timestamp as `INT96`: the nanoseconds of its day and that day's Julian number. The crate cannot write
//! that, and would read it into a type that ends in 2262. So both ways it is told that the column is one of twelve
//! plain bytes, which are laid out in the same way.

mod import;
mod read;
mod schema;
mod write;

pub(super) use read::open;
pub(super) use write::writer;

const INT96_SIZE: i32 = 12;
const JULIAN_DAY_OF_1970: i32 = 2_440_588;
const WRITER_ZONE: &str = "writer.time.zone";
const WRITER_IS_PROLEPTIC: &str = "writer.date.proleptic";
