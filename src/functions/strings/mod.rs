//! Functions on text. Positions and lengths count characters, from 1.

mod chars;
mod edit;
mod join;
mod printf;
mod search;
mod words;

use super::adapters::{range_of, value, write};
use super::{Call, Dialect, Function, Scalar};
use crate::error::Result;
use crate::types::{Type, fit_text};

pub fn functions() -> Vec<Function> {
    vec![
        Function::scalar("ascii(s)", "The first byte of the text as a signed number, or 0 if it is empty.", |_| {
            Ok(value(|s: &str| s.bytes().next().map_or(0, |byte| i32::from(byte as i8))))
        })
        .example("ascii('Az')", "65"),
        Function::scalar("bit_length(s)", "The number of bits in the text or binary value.", |call| {
            Ok(value(|s: &[u8]| i32::try_from(s.len() * 8).ok()).taking_text_as_bytes(call))
        })
        .only_in(Dialect::Spark)
        .example("bit_length('省')", "24"),
        Function::scalar("char_length(s)", "The number of characters.", |_| Ok(value(chars::length)))
            .alias("character_length")
            .example("char_length('江苏省')", "3"),
        Function::scalar("chr(n)", "The character with code n modulo 256, or nothing if n is negative.", |_| {
            Ok(write(|out: &mut String, n: i64| out.extend((n >= 0).then_some(char::from(n as u8)))))
        })
        .alias("char")
        .example("chr(65)", "A"),
        Function::scalar(
            "concat(a, ...)",
            "The values one after another, or NULL if any is. Joins arrays too.",
            join::concat,
        )
        .example("concat('page', '-', 7)", "page-7"),
        Function::scalar(
            "concat_ws(separator, a, ...)",
            "The strings and arrays of strings with a separator between them. NULL arguments are left out.",
            join::concat_ws,
        )
        .example("concat_ws('>', 'home', array('cart', 'pay'), null)", "home>cart>pay"),
        Function::scalar("contains(s, part)", "Whether the text has the part in it.", |_| {
            Ok(value(|s: &str, part: &str| s.contains(part)))
        })
        .only_in(Dialect::Spark)
        .example("contains('hivelite', 'veli')", "true"),
        Function::scalar("elt(n, a, ...)", "The nth of the values, as a string.", join::elt)
            .example("elt(2, 'low', 'high')", "high"),
        Function::scalar("endswith(s, end)", "Whether the text ends with the other.", |_| {
            Ok(value(|s: &str, end: &str| s.ends_with(end)))
        })
        .only_in(Dialect::Spark)
        .example("endswith('a.csv', '.csv')", "true"),
        Function::scalar("field(x, a, ...)", "The position of x among values of its own type, or 0.", search::field)
            .example("field('b', 'a', 'b')", "2"),
        Function::scalar("find_in_set(s, list)", "The position of s in a list separated by commas, or 0.", |_| {
            Ok(value(|s: &str, list: &str| list.split(',').position(|item| item == s).map_or(0, |at| at as i32 + 1)))
        })
        .example("find_in_set('b', 'a,b,c')", "2"),
        Function::scalar("initcap(s)", "Each word with a capital first letter and the rest in lower case.", |call| {
            keeping_type(call, edit::initcap)
        })
        .example("initcap('new YORK')", "New York"),
        Function::scalar("instr(s, part)", "The position of the first occurrence of the part, or 0.", |_| {
            Ok(value(|s: &str, part: &str| search::locate(part, s, Some(1))))
        })
        .example("instr('江苏省', '省')", "3"),
        Function::scalar("left(s, n)", "The first n characters.", |_| {
            Ok(value(|s: &str, n: i32| chars::substring(s, 1, n)))
        })
        .only_in(Dialect::Spark)
        .example("left('hive', 2)", "hi"),
        Function::scalar("length(s)", "The number of characters, or of bytes in a binary value.", |call| {
            Ok(if *call.ty(0)? == Type::Binary { octet_length(call) } else { value(chars::length) })
        })
        .alias("len")
        .example("length('江苏省')", "3"),
        Function::scalar("levenshtein(a, b)", "How many edits of one character turn one text into the other.", |_| {
            Ok(value(words::levenshtein))
        })
        .example("levenshtein('kitten', 'sitting')", "3"),
        Function::scalar("locate(part, s[, from])", "The position of the part at or after a position, or 0.", |call| {
            value(search::locate).optional(call, 1)
        })
        .alias("position")
        .example("locate('a', 'banana', 3)", "4"),
        Function::scalar("lower(s)", "The text in lower case.", |call| keeping_type(call, edit::lower))
            .alias("lcase")
            .example("lower('HiveQL')", "hiveql"),
        Function::scalar("lpad(s, length[, pad])", "The text cut to a length, or padded to it on the left.", |call| {
            padding(call, true)
        })
        .example("lpad(7, 3, '0')", "007"),
        Function::scalar(
            "ltrim(s[, characters])",
            "The text without spaces, or these characters, at its start.",
            |call| value(|s: &str, set: &str| range_of(s, s.trim_start_matches(chars::among(set)))).optional(call, " "),
        )
        .example("ltrim('007', '0')", "7"),
        Function::scalar("octet_length(s)", "The number of bytes in the text or binary value.", |call| {
            Ok(octet_length(call))
        })
        .example("octet_length('省')", "3"),
        Function::scalar(
            "overlay(s, replacement, start[, length])",
            "The text with a stretch replaced, by default one as long as the replacement.",
            |call| write(edit::overlay).optional(call, -1),
        )
        .only_in(Dialect::Spark)
        .example("overlay('2024-01-31', '02', 6)", "2024-02-31"),
        Function::scalar("printf(format, ...)", "The values in a format of Java's `String.format`.", printf::bind)
            .alias("format_string")
            .example("printf('%s: %,.2f', 'total', 1234.5)", "total: 1,234.50"),
        Function::scalar("quote(s)", "The text in single quotes, with a backslash before each quote in it.", |_| {
            Ok(write(|out: &mut String, s: &str| out.extend(["'", &s.replace('\'', r"\'"), "'"])))
        })
        .example("quote(\"it's\")", r"'it\'s'"),
        Function::scalar("repeat(s, n)", "The text n times over.", |_| Ok(write(edit::repeat)))
            .example("repeat('ab', 3)", "ababab"),
        Function::scalar("replace(s, old[, new])", "The text with each occurrence of a plain text replaced.", |call| {
            write(edit::replace).optional(call, "")
        })
        .example("replace('2024-01-31', '-', '/')", "2024/01/31"),
        Function::scalar("reverse(s)", "The characters, or the elements of an array, from last to first.", |call| {
            match call.ty(0)? {
                Type::Array(_) => super::collections::reverse(call),
                _ => Ok(write(|out: &mut String, s: &str| out.extend(s.chars().rev()))),
            }
        })
        .example("reverse('上海')", "海上"),
        Function::scalar("right(s, n)", "The last n characters.", |_| {
            Ok(value(|s: &str, n: i32| chars::offset_from_end(s, n.max(0) as usize).unwrap_or(0)..s.len()))
        })
        .only_in(Dialect::Spark)
        .example("right('hive', 2)", "ve"),
        Function::scalar("rpad(s, length[, pad])", "The text cut to a length, or padded to it on the right.", |call| {
            padding(call, false)
        })
        .example("rpad('hi', 5, '.')", "hi..."),
        Function::scalar(
            "rtrim(s[, characters])",
            "The text without spaces, or these characters, at its end.",
            |call| value(|s: &str, set: &str| range_of(s, s.trim_end_matches(chars::among(set)))).optional(call, " "),
        )
        .example("rtrim('1.500', '0')", "1.5"),
        Function::scalar(
            "sentences(s[, language[, country]])",
            "An array of the sentences, each an array of its words. The rules are the same for every language.",
            words::sentences,
        )
        .example("sentences('Hello there! All well?')", r#"[["Hello","there"],["All","well"]]"#),
        Function::scalar("soundex(s)", "A code that names which sound alike in English share.", |_| {
            Ok(write(words::soundex))
        })
        .example("soundex('Robert')", "R163"),
        Function::scalar("space(n)", "A text of n spaces.", |_| {
            Ok(write(|out: &mut String, n: i32| edit::repeat(out, " ", n)))
        })
        .example("concat('[', space(2), ']')", "[  ]"),
        Function::scalar(
            "split_part(s, separator, n)",
            "The nth part between plain separators, counted from the end if n is negative.",
            |_| Ok(value(search::split_part)),
        )
        .only_in(Dialect::Spark)
        .example("split_part('a,b,c', ',', -1)", "c"),
        Function::scalar("startswith(s, start)", "Whether the text starts with the other.", |_| {
            Ok(value(|s: &str, start: &str| s.starts_with(start)))
        })
        .only_in(Dialect::Spark)
        .example("startswith('hivelite', 'hive')", "true"),
        Function::scalar(
            "substr(s, start[, length])",
            "The characters from a position on, counted from the end if it is negative.",
            |call| match call.ty(0)? {
                Type::Binary => write(chars::sub_bytes).optional(call, i32::MAX),
                _ => value(chars::substring).optional(call, i32::MAX),
            },
        )
        .alias("substring")
        .alias("mid")
        .example("substr('2024-01-31', 1, 7)", "2024-01"),
        Function::scalar(
            "substring_index(s, separator, n)",
            "The text before the nth separator, or after the nth from the end if n is negative.",
            |_| Ok(value(search::substring_index)),
        )
        .example("substring_index('www.example.org', '.', -2)", "example.org"),
        Function::scalar(
            "translate(s, from, to)",
            "The text with each character of `from` replaced by the one in its place in `to`, or else removed.",
            |_| Ok(write(edit::translate)),
        )
        .example("translate('a-b c', '- ', '_')", "a_bc"),
        Function::scalar(
            "trim(s[, characters])",
            "The text without spaces, or these characters, at either end.",
            |call| value(|s: &str, set: &str| range_of(s, s.trim_matches(chars::among(set)))).optional(call, " "),
        )
        .alias("btrim")
        .example("trim('  hive ')", "hive"),
        Function::scalar("upper(s)", "The text in upper case.", |call| keeping_type(call, edit::upper))
            .alias("ucase")
            .example("upper('HiveQL')", "HIVEQL"),
    ]
}

fn octet_length(call: &Call) -> Scalar {
    value(|s: &[u8]| s.len() as i32).taking_text_as_bytes(call)
}

/// As in Hive, a boolean is padded, or pads, in capitals.
fn padding(call: &Call, on_the_left: bool) -> Result<Scalar> {
    let pad = write(move |out: &mut String, s: &str, length: i32, pad: &str| {
        edit::pad(out, if on_the_left { ["", s] } else { [s, ""] }, length, pad)
    });
    let in_capitals = || write(|out: &mut String, b: bool| out.push_str(if b { "TRUE" } else { "FALSE" }));
    pad.converting_each(call, |param, given| (param.is_string() && *given == Type::Boolean).then(in_capitals))
        .optional(call, " ")
}

/// A change of case keeps a limit on the length. Hive does not pad the result for a `char`.
fn keeping_type(call: &Call, change: fn(&mut String, &str)) -> Result<Scalar> {
    let ty = match call.ty(0)? {
        Type::Char(length) | Type::Varchar(length) => Type::Varchar(*length),
        _ => Type::String,
    };
    let fitted = ty.clone();
    let changed = write(move |out: &mut String, s: &str| {
        change(out, s);
        out.truncate(fit_text(out, &fitted).len());
    });
    Ok(changed.returning(ty))
}
