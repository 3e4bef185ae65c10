//! Text files: delimited, CSV, JSON and regex, one record a line.
//!
//! A file is unpacked (`unpack`), its first lines are surveyed (`survey`), and the rest is cut at line ends (`lines`)
//! into pieces. A piece is split into records (`splitter`), whose cells are decoded a column at a time (`columns`).
//!
//! Reading is *careful* unless the session asks for Hive's exact reading or hivelite wrote the file: what people's
//! tools add to a file is skipped, and what would be misread is refused (`fault`).

mod charset;
mod columns;
mod csv;
mod decode;
mod dialect;
mod fault;
mod header;
mod json;
mod lines;
mod marks;
mod options;
mod pieces;
mod records;
mod scalars;
mod shape;
mod shredded;
mod spelling;
mod splitter;
mod stream;
mod strings;
mod survey;
mod unpack;
mod write;

pub(super) use fault::literal;
pub(super) use options::TextFormat;
pub(super) use pieces::{cut, open};
pub use stream::LineFormat;
pub(super) use write::writer;
