//! Between a string or a name and the way HiveQL writes it.

use std::borrow::Cow;
use std::fmt::Write;

use super::parser::is_reserved;

/// The value of a string token. Quoted pieces that touch, as in `'it''s'`, are joined with nothing between them.
pub fn unquote_string(token: &str) -> String {
    let mut units: Vec<u16> = Vec::with_capacity(token.len());
    let mut quote = None;
    let mut rest = token.chars();
    while let Some(c) = rest.next() {
        match c {
            _ if quote.is_none() => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            '\\' => rest = unescape(rest.as_str(), &mut units).chars(),
            _ => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16_lossy(&units)
}

/// Appends what the text after a backslash stands for, in UTF-16 since `\u` may give half of a pair.
fn unescape<'a>(text: &'a str, units: &mut Vec<u16>) -> &'a str {
    let number = |digits: Option<&str>, radix| {
        digits.filter(|d| d.chars().all(|c| c.is_digit(radix))).and_then(|d| u16::from_str_radix(d, radix).ok())
    };
    if let Some(unit) = text.strip_prefix('u').and_then(|hex| number(hex.get(..4), 16)) {
        units.push(unit);
        return &text[5..];
    }
    if let Some(unit) = number(text.get(..3), 8).filter(|unit| *unit < 0o200) {
        units.push(unit);
        return &text[3..];
    }
    let Some(c) = text.chars().next() else { return text };
    if matches!(c, '%' | '_') {
        // Kept for LIKE to read.
        units.push(b'\\'.into());
    }
    let meant = match c {
        '0' => '\0',
        'b' => '\x08',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'Z' => '\x1a',
        other => other,
    };
    units.extend_from_slice(meant.encode_utf16(&mut [0; 2]));
    &text[c.len_utf8()..]
}

/// A string literal that reads back as `text`.
pub fn quote_string(text: &str) -> String {
    let mut quoted = String::from("'");
    let mut previous = None;
    for c in text.chars() {
        match c {
            '\'' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            // `${` would be read as a variable.
            _ if c.is_control() || (c == '{' && previous == Some('$')) => _ = write!(quoted, "\\u{:04x}", c as u32),
            _ => quoted.push(c),
        }
        previous = Some(c);
    }
    quoted + "'"
}

/// `name` in backticks.
pub fn quote_name(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// `name`, in backticks only if it needs them.
pub fn plain_name(name: &str) -> Cow<'_, str> {
    let is_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word && !is_reserved(name) { name.into() } else { quote_name(name).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_hives() {
        assert_eq!(unquote_string(r"'\001\t\u4e2d\\d\d\%\ud83d\ude00\200'"), "\x01\t中\\dd\\%😀200");
        assert_eq!(unquote_string(r#"'it''s "so"'"#), r#"its "so""#);
    }

    proptest::proptest! {
        #[test]
        fn quoted_text_reads_back(text in r"[\x00-\x7f中😀]*") {
            proptest::prop_assert_eq!(unquote_string(&quote_string(&text)), text);
        }
    }
}
