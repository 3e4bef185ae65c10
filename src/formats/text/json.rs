//! Decodes lines that each hold a JSON object.

use hashbrown::HashSet;
use jiter::{Jiter, JiterError, Peek};

use super::columns::{Column, Context, Nested};
use super::fault::{Fault, Flaw};
use super::options::Json;
use crate::types::{Field, Type};

const ONE_OBJECT_A_LINE: &str = "JsonSerDe reads one whole object from each line: correct the line, or set \
                                 SERDEPROPERTIES ('ignore.malformed.json' = 'true') to read it as NULLs";

enum Failure {
    Malformed(JiterError),
    Flawed(Box<Flaw>),
}

impl From<JiterError> for Failure {
    fn from(error: JiterError) -> Self {
        Failure::Malformed(error)
    }
}

impl From<Box<Flaw>> for Failure {
    fn from(flaw: Box<Flaw>) -> Self {
        Failure::Flawed(flaw)
    }
}

pub struct Decoder<'a> {
    options: &'a Json,
    /// The columns, named by their keys.
    keys: Vec<Field>,
    quoted_keys: Vec<String>,
    is_filled: Vec<bool>,
    /// The parser's scratch space.
    tape: Vec<u8>,
}

#[derive(Default)]
struct Cursor {
    column: usize,
    offset: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(options: &'a Json, columns: &[Field]) -> Self {
        let keyed = |field: &Field| Field::new(options.keys.get(&field.name).unwrap_or(&field.name), field.ty.clone());
        let keys: Vec<_> = columns.iter().map(keyed).collect();
        let quoted_keys = keys.iter().map(|key| serde_json::Value::from(key.name.as_str()).to_string()).collect();
        Self { options, keys, quoted_keys, is_filled: vec![false; columns.len()], tape: Vec::new() }
    }

    /// Adds a value to each column that is being built.
    pub fn push(
        &mut self,
        text: &[u8],
        line: u32,
        columns: &mut [Option<Column>],
        context: &mut Context,
    ) -> Result<(), Fault> {
        self.is_filled.fill(false);
        let mut cursor = Cursor::default();
        let is_ignored = self.options.ignores_malformed && !is_object(text) || text.trim_ascii().is_empty();
        let outcome = if is_ignored { Ok(()) } else { self.fill(text, columns, &mut cursor, context) };
        outcome.map_err(|failure| match failure {
            Failure::Flawed(flaw) => Fault::of_flaw(&flaw, line, cursor.column, encoding_rs::UTF_8),
            Failure::Malformed(error) => {
                let problem =
                    format!("is not a JSON object: {} at byte {}", error.error_type, cursor.offset + error.index + 1);
                Fault::new(line, &problem, ONE_OBJECT_A_LINE).showing(text)
            }
        })?;
        let missing = columns.iter_mut().zip(&self.is_filled).filter(|(_, is_filled)| !**is_filled);
        missing.filter_map(|(column, _)| column.as_mut()).for_each(Column::push_null);
        Ok(())
    }

    /// `cursor` is left at the column, and at the stretch of the text, in which a failure arose.
    fn fill(
        &mut self,
        text: &[u8],
        columns: &mut [Option<Column>],
        cursor: &mut Cursor,
        context: &mut Context,
    ) -> Result<(), Failure> {
        // Most lines have the keys in the columns' order, and then comparing them is much cheaper than parsing them.
        for (index, key) in self.quoted_keys.iter().enumerate() {
            let Some(value) = after_key(&text[cursor.offset..], if index == 0 { b"{" } else { b"," }, key) else {
                break;
            };
            *cursor = Cursor { column: index, offset: text.len() - value.len() };
            let mut json = Jiter::with_tape(value, std::mem::take(&mut self.tape)).with_allow_inf_nan();
            push_or_skip(&mut json, columns[index].as_mut(), context)?;
            self.is_filled[index] = true;
            cursor.offset += json.current_index();
            self.tape = json.into_tape();
        }
        let mut json = Jiter::new(&text[cursor.offset..]).with_allow_inf_nan();
        let first_key = if cursor.offset == 0 { json.next_object()? } else { json.next_key()? };
        let mut found = first_key.map(|key| position(&self.keys, key, cursor.column));
        while let Some(index) = found {
            let unfilled = index.filter(|&index| !std::mem::replace(&mut self.is_filled[index], true));
            cursor.column = index.unwrap_or(cursor.column);
            push_or_skip(&mut json, unfilled.and_then(|index| columns[index].as_mut()), context)?;
            found = json.next_key()?.map(|key| position(&self.keys, key, cursor.column + 1));
        }
        Ok(json.finish()?)
    }

    /// The keys of the object in `text`, if none of them is a column's.
    pub fn foreign_keys(&self, text: &[u8]) -> Option<Vec<String>> {
        let mut json = Jiter::new(text).with_allow_inf_nan();
        let mut keys = vec![json.next_object().ok()??.to_owned()];
        while let Some(key) = json.next_skip().and_then(|()| json.next_key()).ok()? {
            keys.push(key.to_owned());
        }
        keys.iter().all(|key| position(&self.keys, key, 0).is_none()).then_some(keys)
    }
}

/// What follows `punctuation`, `key` and a colon, if the text starts with them.
#[inline]
fn after_key<'t>(text: &'t [u8], punctuation: &[u8; 1], key: &str) -> Option<&'t [u8]> {
    text.strip_prefix(punctuation)?.trim_ascii_start().strip_prefix(key.as_bytes())?.strip_prefix(b":")
}

#[inline]
fn push_or_skip(json: &mut Jiter, column: Option<&mut Column>, context: &mut Context) -> Result<(), Failure> {
    match column {
        Some(column) => push_value(json.peek()?, json, column, context),
        None => Ok(json.next_skip()?),
    }
}

fn is_object(text: &[u8]) -> bool {
    let mut json = Jiter::new(text).with_allow_inf_nan();
    json.peek().is_ok_and(|peek| peek == Peek::Object) && json.next_skip().and_then(|()| json.finish()).is_ok()
}

/// The field that `key` names, in any letter case or as `_col0`. Keys mostly come in order, so `likely` is tried first.
#[inline]
fn position(fields: &[Field], key: &str, likely: usize) -> Option<usize> {
    let is_named = |field: &Field| field.name.eq_ignore_ascii_case(key);
    if fields.get(likely).is_some_and(is_named) {
        return Some(likely);
    }
    let numbered = || key.strip_prefix("_col")?.parse().ok().filter(|index| *index < fields.len());
    fields.iter().position(is_named).or_else(numbered)
}

fn push_value(peek: Peek, json: &mut Jiter, column: &mut Column, context: &mut Context) -> Result<(), Failure> {
    let start = json.current_index();
    match (peek, &mut *column) {
        (Peek::Null, _) => json.known_null().map(|()| column.push_null())?,
        (Peek::String, Column::Scalar(values)) => values.push(json.known_str()?.as_bytes(), context)?,
        (_, Column::Scalar(values)) => {
            json.known_skip(peek)?;
            values.push(json.slice_to_current(start), context)?;
        }
        (Peek::Array, Column::Nested(array @ Nested { ty: Type::Array(_), .. })) => push_array(json, array, context)?,
        (Peek::Object, Column::Nested(map @ Nested { ty: Type::Map(..), .. })) => push_map(json, map, context)?,
        (Peek::Object, Column::Nested(fields @ Nested { ty: Type::Struct(_), .. })) => {
            push_struct(json, fields, context)?
        }
        (_, Column::Nested(nested)) => {
            json.known_skip(peek)?;
            let value = json.slice_to_current(start);
            if context.careful && value != b"\"\"" {
                return Err(Flaw::new(value, &nested.ty).into());
            }
            column.push_null();
        }
    }
    Ok(())
}

fn push_array(json: &mut Jiter, array: &mut Nested, context: &mut Context) -> Result<(), Failure> {
    let (mut next, mut items) = (json.known_array()?, 0);
    while let Some(peek) = next {
        push_value(peek, json, &mut array.children[0], context)?;
        (next, items) = (json.array_step()?, items + 1);
    }
    array.end_value(items);
    Ok(())
}

fn push_map(json: &mut Jiter, map: &mut Nested, context: &mut Context) -> Result<(), Failure> {
    let (mut seen, mut items) = (HashSet::new(), 0);
    let mut next = json.known_object()?.map(str::to_owned);
    while let Some(key) = next {
        let is_kept = match &mut map.children[0] {
            Column::Scalar(keys) if !seen.contains(&key) => {
                keys.push(key.as_bytes(), context).map(|()| !keys.pop_null())?
            }
            _ => false,
        };
        if is_kept {
            push_value(json.peek()?, json, &mut map.children[1], context)?;
            items += 1;
        } else {
            json.next_skip()?;
        }
        seen.insert(key);
        next = json.next_key()?.map(str::to_owned);
    }
    map.end_value(items);
    Ok(())
}

fn push_struct(json: &mut Jiter, nested: &mut Nested, context: &mut Context) -> Result<(), Failure> {
    let fields = if let Type::Struct(fields) = &nested.ty { fields.as_slice() } else { &[] };
    let mut is_filled = vec![false; fields.len()];
    let mut found = json.known_object()?.map(|key| position(fields, key, 0));
    while let Some(index) = found {
        match index.filter(|&index| !std::mem::replace(&mut is_filled[index], true)) {
            Some(index) => push_value(json.peek()?, json, &mut nested.children[index], context)?,
            None => json.next_skip()?,
        }
        found = json.next_key()?.map(|key| position(fields, key, index.map_or(0, |index| index + 1)));
    }
    nested
        .children
        .iter_mut()
        .zip(is_filled)
        .filter(|(_, is_filled)| !is_filled)
        .for_each(|(field, _)| field.push_null());
    nested.end_value(1);
    Ok(())
}
