//! One call of a function, as its binder sees it.

use std::ops::RangeBounds;
use std::sync::Arc;

use datafusion::common::ScalarValue;
use itertools::Itertools;

use super::{Context, Recipe, Typed};
use crate::error::{Error, Result};
use crate::types::Type;

pub struct Call<'a> {
    /// The name that the function was called by, in lower case.
    pub name: &'a str,
    pub args: &'a [Typed],
    pub context: &'a Context,
    /// The call as it was written, where a binder has made this one of it.
    pub(super) recipe: &'a Arc<Recipe>,
}

impl Call<'_> {
    /// The number of arguments, which must be in `allowed`.
    pub fn arity(&self, allowed: impl RangeBounds<usize>) -> Result<usize> {
        let count = self.args.len();
        let plural = if count == 1 { "" } else { "s" };
        let refusal = || Error::semantic(format!("{} cannot take {count} argument{plural}", self.name));
        allowed.contains(&count).then_some(count).ok_or_else(refusal)
    }

    /// The arguments, of which there must be `N`.
    pub fn exactly<const N: usize>(&self) -> Result<&[Typed; N]> {
        self.arity(N..=N)?;
        self.args.try_into().map_err(|_| self.mismatch())
    }

    pub fn ty(&self, index: usize) -> Result<&Type> {
        self.arity(index + 1..)?;
        Ok(&self.args[index].ty)
    }

    pub fn types(&self) -> Vec<Type> {
        self.args.iter().map(|arg| arg.ty.clone()).collect()
    }

    /// Argument `index` converted to `ty`, if it is there and is a constant.
    pub fn constant(&self, index: usize, ty: &Type) -> Option<ScalarValue> {
        let arg = self.args.get(index).filter(|arg| arg.constant().is_some())?;
        arg.clone().cast(ty).ok()?.constant().cloned()
    }

    /// Argument `index` as a whole number, if it is there and is a constant other than NULL.
    pub fn constant_integer(&self, index: usize) -> Option<i64> {
        self.constant(index, &Type::BigInt)?.try_into().ok()
    }

    /// The text of argument `index`, which must be a constant.
    pub fn constant_text(&self, index: usize) -> Result<String> {
        let text =
            self.constant(index, &Type::String).and_then(|value| value.try_as_str().flatten().map(str::to_owned));
        text.ok_or_else(|| {
            Error::semantic(format!("argument {} of {} must be a constant string", index + 1, self.name))
        })
    }

    /// The error for argument types that the function does not take.
    pub fn mismatch(&self) -> Error {
        Error::semantic(format!("{} cannot take ({})", self.name, self.args.iter().map(|arg| &arg.ty).join(", ")))
    }
}
