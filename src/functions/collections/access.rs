//! Finds an element, an entry or a field.

use arrow::array::{Array, ArrayRef, AsArray, DynComparator, make_comparator};
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;

use super::types::{common, element_type, entry_types, field_position};
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Lists, struct_field};
use crate::functions::{Call, Scalar};
use crate::types::{Type, comparison_type};

pub fn size(call: &Call, of_null: Option<i32>) -> Result<Scalar> {
    let ty = if let Type::Map(..) = call.ty(0)? { call.ty(0)?.clone() } else { Type::array(element_type(call, 0)?) };
    Ok(Scalar::kernel(vec![ty], Type::Int, move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let lists = batch.lists(0)?;
        batch.values(|row| if lists.is_null(row) { of_null } else { Some(lists.range(row).len() as i32) })
    }))
}

pub fn index(call: &Call) -> Result<Scalar> {
    element_or_value(call, |position, _| Ok(usize::try_from(position).ok()))
}

pub fn element_at(call: &Call) -> Result<Scalar> {
    element_or_value(call, from_either_end)
}

/// The place from 0 of a position that counts from 1, or from -1 at the end.
pub fn from_either_end(position: i64, length: usize) -> Result<Option<usize>> {
    match position {
        0 => Err(Error::execution("positions in an array count from 1, or from -1 at its end")),
        1.. => Ok(Some(position as usize - 1)),
        _ => Ok(length.checked_sub(position.unsigned_abs() as usize)),
    }
}

fn element_or_value(call: &Call, place: fn(i64, usize) -> Result<Option<usize>>) -> Result<Scalar> {
    if let Type::Map(_, value) = call.ty(0)? {
        return Ok(Scalar::kernel(map_and_key(call)?, *value.clone(), |args, rows| {
            let batch = Batch::new(args, rows, &[])?;
            let search = Search::among_keys(&batch)?;
            batch.pick(&search.lists.field(1)?, |row| Ok(search.first(row)))
        }));
    }
    let element = element_type(call, 0)?;
    if !(call.ty(1)?.is_integer() || *call.ty(1)? == Type::Void) {
        return Err(Error::semantic(format!("a position in an array is an integer, not {}", call.ty(1)?)));
    }
    Ok(Scalar::kernel(vec![Type::array(element.clone()), Type::BigInt], element, move |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let (lists, position) = (batch.lists(0)?, batch.column::<i64>(1)?);
        batch.pick(&lists.elements, |row| {
            let mut range = lists.range(row);
            Ok(place(position.get(row), range.len())?.and_then(|place| range.nth(place)))
        })
    }))
}

/// Among keys that are text, Hive looks any key up by its text.
fn map_and_key(call: &Call) -> Result<Vec<Type>> {
    let [key, value] = entry_types(call, 0)?;
    let key = if key.is_string() { Some(Type::String) } else { comparison_type(&key, call.ty(1)?) };
    let key = key.ok_or_else(|| call.mismatch())?;
    Ok(vec![Type::map(key.clone(), value), key])
}

fn array_and_element(call: &Call) -> Result<Vec<Type>> {
    let element = comparison_type(&element_type(call, 0)?, call.ty(1)?).ok_or_else(|| call.mismatch())?;
    Ok(vec![Type::array(element.clone()), element])
}

pub fn contains(call: &Call) -> Result<Scalar> {
    Ok(Scalar::kernel(array_and_element(call)?, Type::Boolean, |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        Search::among_elements(&batch)?.finds(&batch)
    }))
}

pub fn contains_key(call: &Call) -> Result<Scalar> {
    Ok(Scalar::kernel(map_and_key(call)?, Type::Boolean, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        Search::among_keys(&batch)?.finds(&batch)
    }))
}

pub fn position(call: &Call) -> Result<Scalar> {
    Ok(Scalar::kernel(array_and_element(call)?, Type::BigInt, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let search = Search::among_elements(&batch)?;
        let position = |row| search.first(row).map_or(0, |at| (at - search.lists.range(row).start) as i64 + 1);
        batch.values(position)
    }))
}

pub fn remove(call: &Call) -> Result<Scalar> {
    let element = common(call, [element_type(call, 0)?, call.ty(1)?.clone()])?;
    let array = Type::array(element.clone());
    Ok(Scalar::kernel(vec![array.clone(), element], array, |args, rows| {
        let batch = Batch::new(args, rows, &[])?;
        let search = Search::among_elements(&batch)?;
        batch.pick_arrays(&search.lists.elements, |row, picked| {
            picked.extend(search.lists.range(row).filter(|at| !search.is_at(*at, row)));
        })
    }))
}

/// Looks for a batch's second argument in its first. NULL equals nothing.
struct Search<'a> {
    lists: Lists<'a>,
    compare: DynComparator,
    sought_nulls: Option<NullBuffer>,
    row_mask: usize,
}

impl<'a> Search<'a> {
    fn among_elements(batch: &'a Batch) -> Result<Self> {
        let lists = batch.lists(0)?;
        Self::new(&lists.elements.clone(), lists, &batch.arrays()[1])
    }

    fn among_keys(batch: &'a Batch) -> Result<Self> {
        let lists = batch.lists(0)?;
        Self::new(&lists.field(0)?, lists, &batch.arrays()[1])
    }

    fn new(candidates: &dyn Array, lists: Lists<'a>, sought: &dyn Array) -> Result<Self> {
        let compare = make_comparator(candidates, sought, SortOptions::default())?;
        Ok(Self { lists, compare, sought_nulls: sought.logical_nulls(), row_mask: Batch::row_mask(sought) })
    }

    fn is_at(&self, at: usize, row: usize) -> bool {
        (self.compare)(at, row & self.row_mask).is_eq()
    }

    fn first(&self, row: usize) -> Option<usize> {
        let is_null = self.sought_nulls.as_ref().is_some_and(|nulls| nulls.is_null(row & self.row_mask));
        if is_null { None } else { self.lists.range(row).find(|at| self.is_at(*at, row)) }
    }

    fn finds(&self, batch: &Batch) -> Result<ArrayRef> {
        batch.values(|row| self.first(row).is_some())
    }
}

pub fn field_of(call: &Call) -> Result<Scalar> {
    let (name, owner) = (call.constant_text(1)?, call.ty(0)?);
    let (in_array, element) = if let Type::Array(element) = owner { (true, &**element) } else { (false, owner) };
    let Type::Struct(fields) = element else {
        return Err(Error::semantic(format!("a value of type {owner} has no field `{name}`"))
            .with_help("only a struct or an array of structs has fields; a map's value is m['key']"));
    };
    let position = field_position(fields, &name)?;
    let field = fields[position].ty.clone();
    let returns = if in_array { Type::array(field) } else { field };
    Ok(Scalar::kernel(vec![owner.clone(), Type::String], returns, move |args, rows| {
        let owners = args[0].to_array(rows)?;
        if owners.as_struct_opt().is_some() {
            return struct_field(&owners, position);
        }
        let lists = Lists::new(&owners)?;
        lists.with_elements(lists.field(position)?)
    }))
}
