//! The types inside a call's collections. A bare `NULL` passes for a collection of NULLs.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::functions::Call;
use crate::types::{Field, Type, common_type};

pub fn element_type(call: &Call, index: usize) -> Result<Type> {
    match call.ty(index)? {
        Type::Array(element) => Ok(*element.clone()),
        Type::Void => Ok(Type::Void),
        _ => Err(call.mismatch()),
    }
}

pub fn entry_types(call: &Call, index: usize) -> Result<[Type; 2]> {
    match call.ty(index)? {
        Type::Map(key, value) => Ok([*key.clone(), *value.clone()]),
        Type::Void => Ok([Type::Void, Type::Void]),
        _ => Err(call.mismatch()),
    }
}

/// The type that holds values of all `types`.
pub fn common(call: &Call, types: impl IntoIterator<Item = Type>) -> Result<Type> {
    types.into_iter().try_fold(Type::Void, |so_far, ty| common_type(&so_far, &ty)).ok_or_else(|| call.mismatch())
}

/// The type that holds the elements of all the call's arrays.
pub fn common_element(call: &Call) -> Result<Type> {
    let elements: Vec<_> = (0..call.args.len()).map(|index| element_type(call, index)).try_collect()?;
    common(call, elements)
}

pub fn field_position(fields: &[Field], name: &str) -> Result<usize> {
    let names = || fields.iter().map(|field| &field.name);
    names().position(|known| known.to_lowercase() == name.to_lowercase()).ok_or_else(|| {
        Error::semantic(format!("the struct has no field `{name}`"))
            .with_help(format!("its fields are {}", names().join(", ")))
            .suggesting(name, names())
    })
}
