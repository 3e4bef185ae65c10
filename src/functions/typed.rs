//! An expression of the plan together with its Hive type.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, Expr, lit};

use super::KernelFunction;
use crate::error::{Error, Result};
use crate::types::{self, Type, decimal};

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
        if self.ty == *to {
            return Ok(self);
        }
        if !types::can_cast(&self.ty, to) {
            return Err(Error::semantic(format!("cannot cast {} to {to}", self.ty)));
        }
        if self.ty.is_string() && *to == Type::String {
            return Ok(Typed::new(self.expr, Type::String));
        }
        if self.constant().is_none() && widens_exactly(&self.ty, to) {
            return Ok(Typed::new(datafusion::logical_expr::cast(self.expr, to.arrow()), to.clone()));
        }
        let (from, target) = (self.ty.clone(), to.clone());
        let kernel = move |args: &[ColumnarValue], rows| types::cast(&args[0].to_array(rows)?, &from, &target);
        Ok(KernelFunction::apply("cast", vec![self], to.clone(), Arc::new(kernel), false))
    }
}

/// The casts that keep every value, which DataFusion may therefore move across a comparison.
fn widens_exactly(from: &Type, to: &Type) -> bool {
    match (decimal::digits(from), decimal::digits(to)) {
        _ if *from == Type::Void => false,
        (Some((precision, scale)), Some((to_precision, to_scale))) => {
            let keeps_kind = from.is_integer() || !to.is_integer();
            keeps_kind && to_scale >= scale && to_precision - to_scale >= precision - scale
        }
        _ => *to == Type::Double && matches!(from, Type::TinyInt | Type::SmallInt | Type::Int | Type::Float),
    }
}
