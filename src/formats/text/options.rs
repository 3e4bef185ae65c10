//! The properties of the text serdes.

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};

use crate::error::{Error, Result};
use crate::formats::conform::FieldMatch;
use crate::formats::format::Properties;
use crate::formats::storage::SerdeKind;
use crate::types::java_regex::Regex;

pub const DEFAULT_NULL: &str = "\\N";

/// Hive's separators for the levels of nesting below the three that have a clause.
const DEEPER_SEPARATORS: [u8; 21] = [4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 28, 29];

#[derive(Debug, PartialEq)]
pub struct TextFormat {
    pub syntax: Syntax,
    pub encoding: &'static Encoding,
    pub header_lines: usize,
    pub footer_lines: usize,
    pub exact: bool,
}

#[derive(Debug, PartialEq)]
pub enum Syntax {
    Delimited(Delimited),
    Csv(Csv),
    Json(Json),
    Regex(Pattern),
}

#[derive(Debug, PartialEq)]
pub struct Delimited {
    /// Between fields, and then for each level of nesting. None is empty.
    pub separators: Vec<Vec<u8>>,
    /// The field separator as it was declared, if Hive uses only its first character.
    pub unused_separator: Option<String>,
    pub escape: Option<u8>,
    pub null: String,
    pub last_takes_rest: bool,
    /// Whether `t`, `f`, `1` and `0` are booleans.
    pub short_booleans: bool,
    pub reader: Reader,
}

/// Who reads what is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    /// A value that would not read back is refused.
    Table,
    Script {
        nests_as_json: bool,
    },
}

#[derive(Debug, PartialEq)]
pub struct Csv {
    pub separator: u8,
    pub quote: u8,
    /// As declared. Otherwise a backslash escapes inside quotes.
    pub escape: Option<u8>,
}

#[derive(Debug, PartialEq)]
pub struct Json {
    /// The key of each column that is not named after its key.
    pub keys: BTreeMap<String, String>,
    pub ignores_malformed: bool,
}

pub struct Pattern {
    source: String,
    pub regex: Regex,
}

impl TextFormat {
    pub(in crate::formats) fn new(serde: SerdeKind, properties: &Properties, exact: bool) -> Result<Self> {
        let encoding = match properties.get("serialization.encoding") {
            Some(name) => encoding_named(name)?,
            None => UTF_8,
        };
        if properties.get("line.delim").is_some_and(|end| !matches!(end, "\n" | "\r\n" | "10")) {
            return Err(Error::semantic("LINES TERMINATED BY can only be '\\n'"));
        }
        let syntax = match serde {
            SerdeKind::Csv => Syntax::Csv(Csv::new(properties)?),
            SerdeKind::Json => Syntax::Json(Json {
                keys: properties.under("mapping.").map(|(column, key)| (column.to_lowercase(), key.into())).collect(),
                ignores_malformed: properties.is_true("ignore.malformed.json"),
            }),
            SerdeKind::Regex => Syntax::Regex(Pattern::new(properties)?),
            _ => Syntax::Delimited(Delimited::new(properties, serde == SerdeKind::MultiDelimit, encoding)),
        };
        let header_lines = properties.count("skip.header.line.count")?;
        Ok(Self { syntax, encoding, header_lines, footer_lines: properties.count("skip.footer.line.count")?, exact })
    }

    pub fn name(&self) -> &'static str {
        match self.syntax {
            Syntax::Delimited(_) => "delimited text",
            Syntax::Csv(_) => "CSV",
            Syntax::Json(_) => "JSON",
            Syntax::Regex(_) => "text under a regex",
        }
    }

    pub fn separator(&self) -> Option<u8> {
        let Syntax::Delimited(delimited) = &self.syntax else { return None };
        if let [only] = delimited.separators[0][..] { Some(only) } else { None }
    }

    pub fn is_delimited(&self) -> bool {
        matches!(self.syntax, Syntax::Delimited(_))
    }

    pub fn field_match(&self) -> FieldMatch {
        if matches!(self.syntax, Syntax::Json(_)) { FieldMatch::Name } else { FieldMatch::Position }
    }

    /// The text that the table declares to mean NULL, even where a query wrote it as a string.
    pub fn declared_null(&self) -> Option<&str> {
        match &self.syntax {
            Syntax::Delimited(delimited) if delimited.null != DEFAULT_NULL => Some(&delimited.null),
            _ => None,
        }
    }
}

impl Delimited {
    fn new(properties: &Properties, keeps_whole_separator: bool, encoding: &'static Encoding) -> Self {
        let declared = |keys: &[&str]| keys.iter().find_map(|key| properties.get(key)).filter(|text| !text.is_empty());
        let separator = |keys: &[&str], default: u8| declared(keys).map_or(vec![default], |s| one_symbol(s, encoding));
        let field = declared(&["field.delim"]).filter(|text| text.chars().count() > 1 && text.parse::<i8>().is_err());
        let mut separators = vec![
            match field {
                Some(whole) if keeps_whole_separator => whole.into(),
                _ => separator(&["field.delim", "serialization.format"], 1),
            },
            // Hive misspelled this key until version 3.
            separator(&["collection.delim", "colelction.delim"], 2),
            separator(&["mapkey.delim"], 3),
        ];
        separators.extend(DEEPER_SEPARATORS.map(|byte| vec![byte]));
        Self {
            separators,
            unused_separator: field.filter(|_| !keeps_whole_separator).map(Into::into),
            escape: declared(&["escape.delim"]).map(|text| one_symbol(text, encoding)[0]),
            null: properties.get("serialization.null.format").unwrap_or(DEFAULT_NULL).into(),
            last_takes_rest: properties.is_true("serialization.last.column.takes.rest"),
            short_booleans: properties.is_true("hive.lazysimple.extended_boolean_literal"),
            reader: Reader::Table,
        }
    }
}

/// Hive takes a number as the code of a byte, and of other text only the first character.
fn one_symbol(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    match (text.parse::<i8>(), text.chars().next()) {
        (Ok(code), _) => vec![code as u8],
        // Such as thorn, which files hold as one byte that is no part of any UTF-8 text.
        (_, Some(symbol @ '\u{f8}'..='\u{ff}')) if encoding == UTF_8 => vec![symbol as u8],
        (_, symbol) => symbol.unwrap_or_default().to_string().into_bytes(),
    }
}

impl Csv {
    fn new(properties: &Properties) -> Result<Self> {
        let symbol = |key: &str| match properties.get(key).and_then(|text| text.bytes().next()) {
            Some(byte) if !byte.is_ascii() => Err(Error::semantic(format!("'{key}' must be an ASCII character"))),
            byte => Ok(byte),
        };
        let (separator, quote) = (symbol("separatorChar")?.unwrap_or(b','), symbol("quoteChar")?.unwrap_or(b'"'));
        let escape = symbol("escapeChar")?;
        if separator == quote || escape == Some(separator) {
            return Err(Error::semantic("'separatorChar' must differ from 'quoteChar' and 'escapeChar'"));
        }
        Ok(Self { separator, quote, escape })
    }

    /// What makes the next quote, or itself, plain inside quotes.
    pub fn escape_in_quotes(&self) -> u8 {
        self.escape.unwrap_or(b'\\')
    }
}

impl Pattern {
    fn new(properties: &Properties) -> Result<Self> {
        let pattern = properties.get("input.regex").ok_or_else(|| {
            Error::semantic("RegexSerDe needs a pattern").with_help("add WITH SERDEPROPERTIES ('input.regex' = '...')")
        })?;
        let flags = if properties.is_true("input.regex.case.insensitive") { "(?si)" } else { "(?s)" };
        let source = format!("{flags}{pattern}");
        Ok(Self { regex: Regex::whole(&source).map_err(|error| error.within("'input.regex'"))?, source })
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.source.fmt(f)
    }
}

/// Takes Java's names, which differ from the web's in their hyphens and for a few code pages.
fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let label = match name.trim().to_lowercase().as_str() {
        "cp936" | "ms936" => "gbk".into(),
        "cp932" => "shift_jis".into(),
        "cp949" | "ms949" => "euc-kr".into(),
        "cp950" | "ms950" => "big5".into(),
        "utf16" => "utf-16".into(),
        label => label.to_owned(),
    };
    [label.replace('_', "-"), label.replace('-', ""), label]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| Error::semantic(format!("'serialization.encoding' names the unknown encoding '{name}'")))
}
