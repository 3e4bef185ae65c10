//! Builds Arrow arrays from cells, nested values included.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanBufferBuilder, ListArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::Field as ArrowField;
use hashbrown::HashSet;

use super::fault::Flaw;
use super::records::{NULL_CELL, Records};
use super::splitter::parts;
use super::strings::Source;
use super::{scalars, spelling};
use crate::error::{Error, Result};
use crate::formats::findings::{Finding, Findings};
use crate::formats::shred::Shred;
use crate::types::{Type, arrow_fields};

pub type Pushed = Result<(), Box<Flaw>>;

/// How the cells of one piece are read.
pub struct Context<'a> {
    pub null: Option<&'a [u8]>,
    /// Whether `NULL_CELL` is NULL in a string column, and not the empty string.
    pub has_null_strings: bool,
    pub escape: Option<u8>,
    /// Between the parts of a value at each level of nesting.
    pub separators: &'a [Vec<u8>],
    pub careful: bool,
    pub short_booleans: bool,
    /// Whether every cell is known to be UTF-8.
    pub is_utf8: bool,
    pub findings: Findings,
}

impl Context<'_> {
    #[inline]
    pub fn is_null(&self, cell: &[u8]) -> bool {
        self.null.is_some_and(|null| null.len() == cell.len() && null.first() == cell.first() && null == cell)
    }
}

/// A column of a type that is not nested.
pub trait Scalars {
    /// Adds a cell that is not the table's mark for NULL.
    fn push(&mut self, cell: &[u8], context: &mut Context) -> Pushed;

    fn push_null(&mut self);

    /// Takes the last value back if it is NULL.
    fn pop_null(&mut self) -> bool;

    fn finish(self: Box<Self>) -> ArrayRef;

    /// Adds a cell from each record. Compiled for each type, so the loop has no indirect call.
    fn extend(&mut self, records: &Records, column: usize, context: &mut Context) -> Result<(), (usize, Box<Flaw>)> {
        for (row, cell) in records.column(column).enumerate() {
            match cell {
                Some(cell) if !context.is_null(cell) => self.push(cell, context).map_err(|flaw| (row, flaw))?,
                _ => self.push_null(),
            }
        }
        Ok(())
    }

    fn extend_from_shred(&mut self, shred: &Shred, field: usize, context: &mut Context) -> Pushed {
        for cell in shred.cells(field) {
            if context.is_null(cell) { self.push_null() } else { self.push(cell, context)? }
        }
        Ok(())
    }
}

/// The positions of the NULLs in a column, so that other values cost nothing.
#[derive(Default)]
pub struct Nulls(Vec<usize>);

impl Nulls {
    #[inline]
    pub fn add(&mut self, position: usize) {
        self.0.push(position);
    }

    /// Takes the last of `values` back if it is NULL.
    pub fn pop_from<T>(&mut self, values: &mut Vec<T>) -> bool {
        self.0.pop_if(|position| *position + 1 == values.len()).and_then(|_| values.pop()).is_some()
    }

    pub fn finish(self, length: usize) -> Option<NullBuffer> {
        (!self.0.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(length);
            valid.append_n(length, true);
            self.0.into_iter().for_each(|position| valid.set_bit(position, false));
            valid.finish().into()
        })
    }
}

pub enum Column {
    Scalar(Box<dyn Scalars>),
    Nested(Nested),
}

pub struct Nested {
    pub ty: Type,
    /// An array's items, a map's keys and values, or a struct's fields.
    pub children: Vec<Column>,
    /// For each value, how many items all the values up to it have. A struct counts as one.
    ends: Vec<i32>,
    nulls: Nulls,
}

impl Column {
    /// `rows` is about how many values there will be.
    pub fn new(ty: &Type, rows: usize, source: &Source) -> Self {
        let children = match ty {
            Type::Array(item) => vec![item.as_ref()],
            Type::Map(key, value) => vec![key.as_ref(), value.as_ref()],
            Type::Struct(fields) => fields.iter().map(|field| &field.ty).collect(),
            _ => return Column::Scalar(scalars::new(ty, rows, source)),
        };
        let children = children.into_iter().map(|child| Column::new(child, rows, source)).collect();
        Column::Nested(Nested { ty: ty.clone(), children, ends: vec![0], nulls: Nulls::default() })
    }

    /// Adds a cell from each record, or gives the position of the first record whose cell is flawed.
    pub fn extend(
        &mut self,
        records: &Records,
        column: usize,
        context: &mut Context,
    ) -> Result<(), (usize, Box<Flaw>)> {
        match self {
            Column::Scalar(values) => values.extend(records, column, context),
            Column::Nested(_) => (records.column(column).enumerate())
                .try_for_each(|(row, cell)| self.push(cell, 0, context).map_err(|flaw| (row, flaw))),
        }
    }

    pub fn extend_from_shred(&mut self, shred: &Shred, field: usize, context: &mut Context) -> Pushed {
        match self {
            Column::Scalar(values) => values.extend_from_shred(shred, field, context),
            Column::Nested(_) => shred.cells(field).try_for_each(|cell| self.push(Some(cell), 0, context)),
        }
    }

    fn push(&mut self, cell: Option<&[u8]>, level: usize, context: &mut Context) -> Pushed {
        match (cell.filter(|cell| !context.is_null(cell)), &mut *self) {
            (Some(cell), Column::Scalar(values)) => return values.push(cell, context),
            (Some(cell), Column::Nested(_)) if context.careful && spelling::is_null_word(cell) => {
                context.findings.add(Finding::NullWord, 1);
            }
            (Some([]), Column::Nested(Nested { ty: Type::Struct(_), .. })) if context.careful => {}
            (Some(NULL_CELL) | None, _) => {}
            (Some(cell), Column::Nested(nested)) => return nested.push(cell, level, context),
        }
        self.push_null();
        Ok(())
    }

    pub fn push_null(&mut self) {
        match self {
            Column::Scalar(values) => values.push_null(),
            Column::Nested(nested) => {
                nested.nulls.add(nested.ends.len() - 1);
                let is_struct = matches!(nested.ty, Type::Struct(_));
                nested.children.iter_mut().filter(|_| is_struct).for_each(Column::push_null);
                nested.end_value(is_struct.into());
            }
        }
    }

    /// Takes back a map's key if it turned out to be NULL.
    pub fn pop_null(&mut self) -> bool {
        match self {
            Column::Scalar(values) => values.pop_null(),
            Column::Nested(_) => false,
        }
    }

    pub fn finish(self) -> Result<ArrayRef> {
        match self {
            Column::Scalar(values) => Ok(values.finish()),
            Column::Nested(nested) => nested.finish(),
        }
    }
}

impl Nested {
    /// Ends a value whose children got `items` more values.
    pub fn end_value(&mut self, items: usize) {
        self.ends.push(self.ends.last().copied().unwrap_or(0) + items as i32);
    }

    fn push(&mut self, cell: &[u8], level: usize, context: &mut Context) -> Pushed {
        let (separators, escape) = (context.separators, context.escape);
        let separator = |level: usize| separators.get(level).ok_or_else(|| Flaw::new(cell, &self.ty));
        let mut parts = split(cell, separator(level)?, escape);
        let mut items = 0;
        match (&self.ty, self.children.as_mut_slice()) {
            (Type::Struct(_), fields) => {
                fields.iter_mut().try_for_each(|field| field.push(parts.next(), level + 1, context))?;
                if context.careful && parts.any(|extra| !extra.is_empty()) {
                    return Err(Flaw::new(cell, &self.ty));
                }
                items = 1;
            }
            _ if cell.is_empty() => {}
            (_, [keys, values]) => {
                let (colon, mut seen) = (separator(level + 1)?, HashSet::new());
                for entry in parts {
                    let key = split(entry, colon, escape).next().unwrap_or(entry);
                    // Hive keeps the first of equal keys, and none that is NULL.
                    if seen.insert(key) && keys.push(Some(key), level + 2, context).map(|()| !keys.pop_null())? {
                        values.push(entry.get(key.len() + colon.len()..), level + 2, context)?;
                        items += 1;
                    }
                }
            }
            (_, elements) => {
                for part in parts {
                    elements[0].push(Some(part), level + 1, context)?;
                    items += 1;
                }
            }
        }
        self.end_value(items);
        Ok(())
    }

    fn finish(self) -> Result<ArrayRef> {
        let length = self.ends.len() - 1;
        let nulls = self.nulls.finish(length);
        let mut children = self.children.into_iter().map(Column::finish).collect::<Result<Vec<_>>>()?;
        let items: ArrayRef = match &self.ty {
            Type::Struct(fields) => {
                return Ok(Arc::new(StructArray::try_new_with_length(arrow_fields(fields), children, nulls, length)?));
            }
            Type::Map(..) => {
                let field = |(name, child): (&str, &ArrayRef)| ArrowField::new(name, child.data_type().clone(), true);
                let fields = ["key", "value"].into_iter().zip(&children).map(field).collect();
                Arc::new(StructArray::try_new(fields, children, None)?)
            }
            _ => children.pop().ok_or_else(|| Error::internal("an array has no items"))?,
        };
        let field = Arc::new(ArrowField::new_list_field(items.data_type().clone(), true));
        Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::new(self.ends.into()), items, nulls)?))
    }
}

fn split<'a>(cell: &'a [u8], separator: &'a [u8], escape: Option<u8>) -> impl Iterator<Item = &'a [u8]> {
    parts(cell, separator, escape).map(|range| &cell[range])
}
