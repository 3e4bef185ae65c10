//! An expression of the plan together with its Hive type.

use arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::{ColumnarValue, Expr, lit};
use datafusion::physical_expr::create_physical_expr;

use super::intrinsics;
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

    /// One of DataFusion's own expressions, or its value if its operands are all constants.
    pub fn folded(expr: Expr, ty: Type) -> Self {
        let visit = expr.apply_children(|operand| {
            Ok(if operand.as_literal().is_some() { TreeNodeRecursion::Continue } else { TreeNodeRecursion::Stop })
        });
        if matches!(visit, Ok(TreeNodeRecursion::Continue)) { Self::evaluated(expr, ty) } else { Self::new(expr, ty) }
    }

    /// The value of an expression that reads no column. One that fails is left to fail when a row needs it.
    pub(super) fn evaluated(expr: Expr, ty: Type) -> Self {
        Self::new(evaluate(&expr).map_or(expr, lit), ty)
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
        if self.constant().is_none() && decimal::widens_exactly(&self.ty, to) {
            return Ok(Typed::new(datafusion::logical_expr::cast(self.expr, to.arrow()), to.clone()));
        }
        Ok(intrinsics::cast(self, to))
    }

    /// Whether the expression may stand twice in a plan: it gives the same value both times, and it is small enough
    /// that nesting such repeats cannot double a plan's size again and again.
    pub(crate) fn may_repeat(&self) -> bool {
        const MOST_NODES: usize = 32;
        let mut nodes = 0;
        let unfit = self.expr.exists(|node| {
            nodes += 1;
            Ok(nodes > MOST_NODES || node.is_volatile_node())
        });
        matches!(unfit, Ok(false))
    }
}

fn evaluate(expr: &Expr) -> datafusion::error::Result<ScalarValue> {
    let schema = DFSchema::empty();
    let options = RecordBatchOptions::new().with_row_count(Some(1));
    let one_row = RecordBatch::try_new_with_options(schema.inner().clone(), Vec::new(), &options)?;
    match create_physical_expr(expr, &schema, &Default::default(), &Default::default())?.evaluate(&one_row)? {
        ColumnarValue::Scalar(value) => Ok(value),
        ColumnarValue::Array(values) => ScalarValue::try_from_array(&values, 0),
    }
}
