//! Encodes values as CSV.

use arrow::array::Array;

use super::encoder::{Encoder, from_text, unstorable};
use crate::formats::text::options::Csv;
use crate::types::Type;

/// Every value is in quotes, and NULL is nothing at all.
pub fn encoder<'a>(array: &'a dyn Array, ty: &Type, options: &'a Csv) -> Encoder<'a> {
    let (quote, escape) = (options.quote, options.escape_in_quotes());
    from_text(array, ty, b"", move |text, out| {
        let is_special = |byte: &u8| *byte == quote || *byte == escape;
        out.push(quote);
        if !text.bytes().fold(false, |found, byte| found | is_special(&byte) | (byte == b'\n') | (byte == b'\r')) {
            out.extend_from_slice(text.as_bytes());
        } else if text.contains(['\n', '\r']) {
            let problem = "holds a line end, at which Hive ends a CSV row";
            return Err(unstorable(text.as_bytes(), problem, "use ROW FORMAT DELIMITED with ESCAPED BY '\\\\'"));
        } else {
            out.extend(text.bytes().flat_map(|byte| std::iter::repeat_n(byte, 1 + usize::from(is_special(&byte)))));
        }
        out.push(quote);
        Ok(())
    })
}
