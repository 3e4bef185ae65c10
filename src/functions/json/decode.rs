//! `from_json`: builds a column one level of nesting at a time, from the text of each value at that level.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, StringViewBuilder};
use itertools::Itertools;
use jiter::Jiter;

use super::walk::{each_element, each_member, with_strict_strings, write_text};
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, list_array};
use crate::functions::collections::{map_array, struct_array};
use crate::functions::{Call, Scalar};
use crate::syntax::parser::parse_type;
use crate::types::{Field, Type, cast};

pub fn from_json(call: &Call) -> Result<Scalar> {
    let schema = call.constant_text(1)?;
    let ty = parse_type(&schema).or_else(|error| parse_type(&format!("struct<{schema}>")).map_err(|_| error));
    let ty = ty.map_err(|error| Error::semantic(format!("`{schema}` is not a type: {error}")))?;
    if !ty.is_nested() {
        return Err(Error::semantic(format!("from_json gives an array, a map or a struct, not {ty}")));
    }
    Ok(Scalar::kernel(vec![Type::String; 2], ty.clone(), move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let texts = batch.column::<Option<&str>>(0)?;
        let documents = (0..rows).map(|row| document(texts.get(row)?.trim_ascii(), &ty)).collect_vec();
        decode(&documents.iter().map(Option::as_deref).collect_vec(), &ty)
    }))
}

/// As in Spark, what is not an object is a struct of NULLs, and one object passes for an array of one struct.
fn document<'a>(text: &'a str, ty: &Type) -> Option<Cow<'a, str>> {
    let is_json = |text: &str| Jiter::new(text.as_bytes()).next_skip().is_ok();
    let repaired = || with_strict_strings(text, &['"', '\'']).filter(|text| is_json(text)).map(Cow::Owned);
    let json = if is_json(text) { Some(Cow::Borrowed(text)) } else { repaired() };
    match (ty, json.as_ref().is_some_and(|json| json.starts_with('{'))) {
        (Type::Struct(_), false) if !text.is_empty() => Some("{}".into()),
        (Type::Array(element), true) if matches!(**element, Type::Struct(_)) => Some(format!("[{}]", json?).into()),
        _ => json,
    }
}

fn decode(values: &[Option<&str>], ty: &Type) -> Result<ArrayRef> {
    match ty {
        Type::Array(element) => {
            let mut elements = Vec::new();
            let length = |value: &Option<_>| {
                let before = elements.len();
                let walked =
                    value.is_some_and(|value| each_element(value, |element| elements.push(Some(element))).is_ok());
                let all_fit = walked && elements[before..].iter().flatten().all(|value| fits(value, element));
                elements.truncate(if all_fit { elements.len() } else { before });
                all_fit.then(|| elements.len() - before)
            };
            let lengths = values.iter().map(length).collect_vec();
            list_array(decode(&elements, element)?, &lengths)
        }
        Type::Map(key_type, value_type) => {
            let (mut keys, mut members) = (StringViewBuilder::new(), Vec::new());
            let length = |value: &Option<_>| {
                let before = members.len();
                let walked = each_member(
                    (*value)?,
                    |key| {
                        keys.append_value(key);
                        Some(())
                    },
                    |(), member| members.push(Some(member)),
                );
                walked.ok().map(|()| members.len() - before)
            };
            let lengths = values.iter().map(length).collect_vec();
            map_array(
                cast(&(Arc::new(keys.finish()) as ArrayRef), &Type::String, key_type)?,
                decode(&members, value_type)?,
                &lengths,
            )
        }
        Type::Struct(fields) => decode_structs(values, fields),
        _ => {
            let (mut texts, mut text) = (StringViewBuilder::with_capacity(values.len()), String::new());
            for value in values {
                text.clear();
                let written =
                    value.filter(|value| fits(value, ty)).and_then(|value| write_scalar(value, ty, &mut text));
                texts.append_option(written.map(|()| &text));
            }
            let texts: StringViewArray = texts.finish();
            cast(&(Arc::new(texts) as ArrayRef), &Type::String, ty)
        }
    }
}

/// The names of fields have no case in Hive, so a key matches in any.
fn decode_structs(values: &[Option<&str>], fields: &[Field]) -> Result<ArrayRef> {
    let mut members = vec![vec![None; values.len()]; fields.len()];
    let place = |key: &str| fields.iter().position(|field| field.name.eq_ignore_ascii_case(key));
    let is_object = |(row, value): (usize, &Option<_>)| {
        value.is_some_and(|value| each_member(value, place, |place, member| members[place][row] = Some(member)).is_ok())
    };
    let nulls = values.iter().enumerate().map(is_object).collect();
    let columns = members.iter().zip(fields).map(|(members, field)| decode(members, &field.ty)).try_collect()?;
    struct_array(fields, columns, Some(nulls))
}

/// Anything is text, but a string is no number and a fraction no integer. One misfit makes a whole array NULL.
fn fits(value: &str, ty: &Type) -> bool {
    let is_number = value.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    match ty {
        _ if value == "null" => true,
        Type::Array(_) => value.starts_with('['),
        Type::Map(..) | Type::Struct(_) => value.starts_with('{'),
        Type::Boolean => value.starts_with(['t', 'f']),
        Type::Float | Type::Double => is_number,
        Type::Decimal(..) => is_number || value.starts_with('"'),
        _ if ty.is_integer() => is_number && !value.contains(['.', 'e', 'E']),
        _ => ty.is_string() || value.starts_with('"'),
    }
}

fn write_scalar(value: &str, ty: &Type, out: &mut String) -> Option<()> {
    match ty {
        // By way of a double, a long decimal would lose digits.
        Type::Decimal(..) => out.push_str(value.trim_matches('"')),
        _ => write_text(value, out).ok()??,
    }
    Some(())
}
