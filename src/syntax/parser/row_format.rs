//! `ROW FORMAT`, which tables, exports and `TRANSFORM` share.

use super::Parser;
use crate::error::Result;
use crate::syntax::ast::RowFormat;

const DELIMITERS: [(&str, &str); 6] = [
    ("fields terminated by", "field.delim"),
    ("escaped by", "escape.delim"),
    ("collection items terminated by", "collection.delim"),
    ("map keys terminated by", "mapkey.delim"),
    ("lines terminated by", "line.delim"),
    ("null defined as", "serialization.null.format"),
];

impl Parser<'_> {
    pub fn row_format(&mut self) -> Result<Option<RowFormat>> {
        self.after("row format", |p| {
            if p.eat("serde") {
                let serde = Some(p.string()?);
                let properties = p.after("with serdeproperties", Self::properties)?.unwrap_or_default();
                return Ok(RowFormat { serde, properties });
            }
            p.expect("delimited")?;
            let mut properties = Vec::new();
            while let Some(key) = p.eat_one_of(&DELIMITERS) {
                properties.push((key.to_string(), p.string()?));
            }
            Ok(RowFormat { serde: None, properties })
        })
    }

    /// `('key' = 'value', ...)`
    pub fn properties(&mut self) -> Result<Vec<(String, String)>> {
        self.parenthesized_list(|p| {
            let key = p.string()?;
            p.expect("=")?;
            Ok((key, p.string()?))
        })
    }
}
