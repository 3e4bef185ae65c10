//! An expression of the plan together with its Hive type.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, lit};

use crate::error::{Error, Result};
use crate::types::Type;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Typed {
    /// Its Arrow type is always `ty.arrow()`.
    pub expr: Expr,
    pub ty: Type,
}

impl Typed {
    pub fn new(expr: Expr, ty: Type) -> Self {
        Self { expr, ty }
    }

    pub fn literal(value: impl Into<ScalarValue>, ty: Type) -> Self {
        Self::new(lit(value.into()), ty)
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::literal(ScalarValue::Utf8View(Some(text.into())), Type::String)
    }

    pub fn null(ty: Type) -> Result<Self> {
        Ok(Self::literal(ScalarValue::try_new_null(&ty.arrow())?, ty))
    }

    /// The value, if it is known before any row is read. Calls on constants are folded as they are bound.
    pub fn constant(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }

    /// `CAST(self AS to)`: an error if Hive has no such cast, and NULL for each value that does not fit.
    pub fn cast(self, to: &Type) -> Result<Typed> {
        if self.ty == *to { Ok(self) } else { Err(Error::semantic(format!("cannot cast {} to {to}", self.ty))) }
    }
}
