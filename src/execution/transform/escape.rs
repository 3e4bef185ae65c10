//! `hive.transform.escape.input`: tabs, line ends and backslashes in strings cross the pipe as `\t`, `\n`, `\r` and `\\`.

use crate::functions::adapters::write;
use crate::functions::{KernelFunction, Scalar, Typed};
use crate::types::Type;

const ESCAPES: [(char, char); 4] = [('\t', 't'), ('\n', 'n'), ('\r', 'r'), ('\\', '\\')];

pub fn escaped(value: Typed) -> Typed {
    let escape = write(|out: &mut String, text: &str| {
        for symbol in text.chars() {
            match ESCAPES.iter().find(|(plain, _)| *plain == symbol) {
                Some((_, letter)) => out.extend(['\\', *letter]),
                None => out.push(symbol),
            }
        }
    });
    if_string("escape", escape, value)
}

pub fn unescaped(value: Typed) -> Typed {
    let unescape = write(|out: &mut String, text: &str| {
        let mut symbols = text.chars().peekable();
        while let Some(symbol) = symbols.next() {
            let meant = ESCAPES.iter().find(|(_, letter)| symbol == '\\' && symbols.next_if_eq(letter).is_some());
            out.push(meant.map_or(symbol, |(plain, _)| *plain));
        }
    });
    if_string("unescape", unescape, value)
}

fn if_string(name: &str, function: Scalar, value: Typed) -> Typed {
    match function {
        Scalar::Kernel { kernel, .. } if value.ty == Type::String => {
            KernelFunction::apply(name, vec![value], Type::String, kernel, false)
        }
        _ => value,
    }
}
