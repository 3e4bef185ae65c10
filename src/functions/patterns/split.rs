//! Splits text at the matches of a regular expression, as Java's `String.split` does.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, StringViewBuilder};
use arrow::buffer::ScalarBuffer;
use datafusion::common::ScalarValue;
use parking_lot::Mutex;

use super::matches::each_match;
use super::split_character::split_at_character;
use crate::error::Result;
use crate::functions::adapters::{Batch, Compiled, Pieces, check_batch_elements, check_elements, list_array, write};
use crate::functions::collections::map_array;
use crate::functions::{Call, KernelFunction, Scalar, Typed, intrinsics};
use crate::types::Type;
use crate::types::java_regex::Regex;

pub fn split(call: &Call) -> Result<Scalar> {
    let mut regex = Compiled::new(call, 1, Regex::new)?;
    match (call.args, regex.constant().and_then(Regex::as_literal)) {
        ([text, _], Some(b" ")) if let Some(count) = count_of_spaces(text) => Ok(Scalar::Lowered(split_spaces(count))),
        ([_, _], Some(literal)) if let Ok(Ok(only)) = str::from_utf8(literal).map(str::parse) => {
            Ok(split_at_character(only))
        }
        _ => write(move |out: &mut Pieces, s: &str, pattern: &str, limit: i32| {
            each_part(s, regex.get(pattern)?, limit, |part| out.push_range(part))
        })
        .optional(call, -1),
    }
}

/// An empty match at the very start makes no part.
#[inline]
fn each_part(text: &str, regex: &Regex, limit: i32, mut visit: impl FnMut(Range<usize>)) -> Result<()> {
    let (mut start, mut parts) = (0, 1);
    each_match(text, |from| {
        let found = if parts == limit { None } else { regex.find_at(text, from)? };
        if let Some(found) = found.as_ref().filter(|found| found.end > 0) {
            visit(start..found.start);
            (start, parts) = (found.end, parts + 1);
            check_elements(parts as usize)?;
        }
        Ok(found)
    })?;
    visit(start..text.len());
    Ok(())
}

/// The `n` of `space(n)`.
fn count_of_spaces(text: &Typed) -> Option<Typed> {
    let (function, [count]) = KernelFunction::of(&text.expr)? else { return None };
    (function.name == "space" && function.params == [Type::Int]).then(|| Typed::new(count.clone(), Type::Int))
}

pub fn split_spaces(count: Typed) -> Typed {
    intrinsics::of_one("split_spaces", blanks(), count)
}

/// `split(space(n), ' ')` is how Hive's users count to n. Its empty strings are never written: all batches share them.
fn blanks() -> Scalar {
    let shared = Mutex::new(StringViewArray::new_null(0));
    Scalar::kernel(vec![Type::Int], Type::array(Type::String), move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let count = batch.column::<i32>(0)?;
        let lengths: Vec<_> =
            (0..rows).map(|row| batch.is_valid(row).then(|| count.get(row).max(0) as usize + 1)).collect();
        lengths.iter().flatten().try_for_each(|length| check_elements(*length))?;
        let total = lengths.iter().flatten().sum();
        check_batch_elements(total)?;
        let mut shared = shared.lock();
        if shared.views().len() < total {
            let views = ScalarBuffer::from(vec![0; total + total / 8]);
            // SAFETY: a view of zeros is the empty string.
            *shared = unsafe { StringViewArray::new_unchecked(views, Arc::default(), None) };
        }
        list_array(Arc::new(shared.slice(0, total)), &lengths)
    })
}

/// A NULL text gives an empty map, and a NULL pattern is the default. The last of two equal keys wins.
pub fn str_to_map(call: &Call) -> Result<Scalar> {
    let patterns = (Compiled::new(call, 1, Regex::new)?, Compiled::new(call, 2, Regex::new)?);
    let kernel = Scalar::kernel(vec![Type::String; 3], Type::map(Type::String, Type::String), move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let (columns, (mut between_entries, mut after_key)) = (batch.columns::<Option<&str>>(0)?, patterns.clone());
        let (entries, lengths) = batch.arrays_of(|row, entries| {
            let Some(text) = columns[0].get(row) else { return Ok(()) };
            let mut parts = Vec::new();
            each_part(text, between_entries.get(columns[1].get(row).unwrap_or(","))?, -1, |part| {
                parts.push(&text[part])
            })?;
            // Java drops the empty parts at the end, unless the text has no separator at all.
            while !text.is_empty() && parts.pop_if(|part| part.is_empty()).is_some() {}
            let after_key = after_key.get(columns[2].get(row).unwrap_or(":"))?;
            for entry in parts {
                let (mut key, mut value) = (None, None);
                each_part(entry, after_key, 2, |half| {
                    *(if key.is_none() { &mut key } else { &mut value }) = Some(&entry[half])
                })?;
                entries.push((key, value));
            }
            Ok(())
        })?;
        let strings = |strings: &mut dyn Iterator<Item = Option<&str>>| -> ArrayRef {
            let mut builder = StringViewBuilder::with_capacity(entries.len());
            builder.extend(strings);
            Arc::new(builder.finish())
        };
        map_array(
            strings(&mut entries.iter().map(|entry| entry.0)),
            strings(&mut entries.iter().map(|entry| entry.1)),
            &lengths,
        )
    });
    kernel.optional(call, ScalarValue::Null)?.optional(call, ScalarValue::Null)
}
