//! Why a text file is refused: where, what, the likely cause, and the fix.

use std::fmt::Write;

use encoding_rs::{Encoding, UTF_8};

use super::charset;
use crate::error::Error;
use crate::types::{Field, Type, parse};

const LONGEST_SHOWN: usize = 60;

/// Something wrong with one line.
#[derive(Debug)]
pub struct Fault {
    /// The lines before it in the text that was split.
    pub line: u32,
    pub column: Option<usize>,
    pub value: Option<Vec<u8>>,
    /// Reads on from the value.
    pub problem: String,
    pub fix: String,
    /// Whether more text might have closed a quote.
    pub is_unclosed: bool,
}

/// Something wrong with a value, which may be part of a cell.
pub struct Flaw {
    pub value: Vec<u8>,
    pub ty: Type,
}

impl Flaw {
    #[cold]
    pub fn new(value: &[u8], ty: &Type) -> Box<Self> {
        Box::new(Self { value: value.into(), ty: ty.clone() })
    }
}

impl Fault {
    pub fn new(line: u32, problem: &str, fix: &str) -> Self {
        Self { line, column: None, value: None, problem: problem.into(), fix: fix.into(), is_unclosed: false }
    }

    pub fn showing(self, value: &[u8]) -> Self {
        Self { value: Some(value.into()), ..self }
    }

    pub fn in_cell(self, column: usize, value: &[u8]) -> Self {
        Self { column: Some(column), ..self.showing(value) }
    }

    pub fn of_flaw(flaw: &Flaw, line: u32, column: usize, encoding: &'static Encoding) -> Self {
        let Ok(text) = str::from_utf8(&flaw.value) else {
            return Self::of_encoding(line, &flaw.value, encoding).in_cell(column, &flaw.value);
        };
        Self::new(line, &format!("is not a value of the type {}", flaw.ty), &advice(text.trim(), &flaw.ty))
            .in_cell(column, &flaw.value)
    }

    pub fn of_encoding(line: u32, bytes: &[u8], encoding: &'static Encoding) -> Self {
        let fix = match encoding == UTF_8 {
            true => format!(
                "the file is in another encoding, perhaps {0}: add TBLPROPERTIES ('serialization.encoding' = '{0}')",
                charset::guess(bytes)
            ),
            false => {
                "the file is in another encoding: name it in TBLPROPERTIES ('serialization.encoding' = ...)".into()
            }
        };
        Self::new(line, &format!("is not {} text", encoding.name()), &fix).showing(bytes)
    }

    /// `lines_before` is how many lines of the file lie before the text that was split.
    pub fn into_error(self, lines_before: usize, columns: &[Field]) -> Error {
        let mut message = format!("line {}", lines_before + self.line as usize + 1);
        if let Some(column) = self.column {
            _ = write!(message, ", column {}", column + 1);
            message.extend(columns.get(column).map(|field| format!(" ({})", field.name)));
        }
        message += ": ";
        message.extend(self.value.map(|value| literal(&value) + " "));
        refusal(message + &self.problem, &self.fix)
    }
}

pub fn refusal(message: String, fix: &str) -> Error {
    if fix.is_empty() {
        return Error::data(message);
    }
    Error::data(message).with_help(format!("{fix}. To read the file as Hive would, SET hivelite.text.exact=true"))
}

/// The start of `bytes` as a HiveQL string, with nothing in it that a terminal would act on.
pub fn literal(bytes: &[u8]) -> String {
    let symbols = bytes.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(|symbol| match symbol {
            '\t' | '\n' | '\r' | '\\' | '\'' => symbol.escape_default().to_string(),
            _ if symbol.is_ascii_control() => format!("\\{:03o}", symbol as u32),
            _ if symbol.is_control() => format!("\\u{:04x}", symbol as u32),
            _ => symbol.to_string(),
        });
        valid.chain(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")))
    });
    let mut shown: Vec<String> = symbols.take(LONGEST_SHOWN + 1).collect();
    shown.iter_mut().skip(LONGEST_SHOWN).for_each(|last| *last = "...".into());
    format!("'{}'", shown.concat())
}

/// The likely reason why `text` is not a `ty`, and what to declare instead.
fn advice(text: &str, ty: &Type) -> String {
    let has_digits = text.contains(|symbol: char| symbol.is_ascii_digit());
    let number = parse::double(text.as_bytes());
    let convert = |how: &str| format!("declare the column STRING and convert it with {how}");
    match ty {
        Type::Char(_) | Type::Varchar(_) => {
            format!("it has {} characters and would be cut: declare the column STRING", text.chars().count())
        }
        Type::Struct(fields) => format!("the struct has {} fields: check COLLECTION ITEMS TERMINATED BY", fields.len()),
        _ if ["n/a", "na", "#n/a", "none", "nil", "nan", "-", "--", "?"].contains(&text.to_lowercase().as_str()) => {
            format!("if it marks a missing value, add NULL DEFINED AS {}", literal(text.as_bytes()))
        }
        Type::Date | Type::Timestamp if has_digits => format!(
            "dates are read as a real year, month and day in that order, with no time zone: {}",
            convert("from_unixtime(unix_timestamp(column, 'its pattern'))")
        ),
        _ if ty.is_integer() && number.is_some_and(|number| number.fract() != 0.0) => {
            "it has a fraction: declare the column DECIMAL or DOUBLE".into()
        }
        _ if ty.is_numeric() && number.is_some() => "it does not fit: declare a wider type, or STRING".into(),
        _ if ty.is_numeric() && has_digits && text.contains([',', ' ', '\'', '\u{a0}', '\u{202f}']) => {
            format!("it seems to have a decimal comma or grouped digits: {}", convert("replace() and cast()"))
        }
        _ if ty.is_numeric() && text.contains(char::is_numeric) => {
            format!(
                "a number has only ASCII digits, a point and a leading sign, and no unit: {}",
                convert("regexp_extract()")
            )
        }
        _ if text.starts_with('#') => "it seems to be a comment or a spreadsheet's error: correct or remove it".into(),
        _ => {
            "the cell is mistyped or the columns are in another order: correct it, or declare the column STRING".into()
        }
    }
}
