//! The expressions that the analyzer and the optimizer make.

use datafusion::logical_expr::expr::{AggregateFunction, Case, InList, ScalarFunction};
use datafusion::logical_expr::{self as fusion, Operator, binary_expr, cast, lit};
use serde::{Deserialize, Serialize};

use super::function::{Aggregate, Kernel};
use super::value::{Column, Types, Value};
use super::{Decoder, all, place, unknown};
use crate::error::Result;
use crate::functions::{self, KernelFunction};
use crate::types::Type;

const OPERATORS: [Operator; 19] = {
    use Operator::*;
    [
        Eq,
        NotEq,
        Lt,
        LtEq,
        Gt,
        GtEq,
        Plus,
        Minus,
        Multiply,
        Divide,
        Modulo,
        And,
        Or,
        IsDistinctFrom,
        IsNotDistinctFrom,
        BitwiseAnd,
        BitwiseOr,
        BitwiseXor,
        BitwiseShiftRight,
    ]
};

#[derive(Serialize, Deserialize)]
pub enum Expr {
    Column(Column),
    Alias(Box<Expr>, Column),
    Literal(Value),
    Unary(Unary, Box<Expr>),
    Binary(usize, Box<[Expr; 2]>),
    Cast(Box<Expr>, Types),
    Case {
        of: Option<Box<Expr>>,
        branches: Vec<[Expr; 2]>,
        otherwise: Option<Box<Expr>>,
    },
    InList {
        value: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    Call(Box<Kernel>, Vec<Expr>),
    Aggregate {
        function: Box<Aggregate>,
        args: Vec<Expr>,
        distinct: bool,
        filter: Option<Box<Expr>>,
        order_by: Vec<SortKey>,
    },
    GroupingSets(Vec<Vec<Expr>>),
}

#[derive(Serialize, Deserialize)]
pub enum Unary {
    Not,
    Negative,
    IsNull,
    IsNotNull,
    IsTrue,
    IsNotTrue,
    IsFalse,
    IsNotFalse,
}

#[derive(Serialize, Deserialize)]
pub struct SortKey {
    value: Expr,
    ascending: bool,
    nulls_first: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Typed(Expr, Type);

impl Expr {
    #[recursive::recursive]
    pub fn new(expr: &fusion::Expr) -> Result<Self> {
        use fusion::Expr as E;
        let boxed = |expr: &fusion::Expr| Self::new(expr).map(Box::new);
        let optional = |expr: &Option<Box<fusion::Expr>>| expr.as_deref().map(boxed).transpose();
        Ok(match expr {
            E::Column(column) => Self::Column(Column::new(column.relation.as_ref(), &column.name)),
            E::Alias(alias) => Self::Alias(boxed(&alias.expr)?, Column::new(alias.relation.as_ref(), &alias.name)),
            E::Literal(value, _) => Self::Literal(Value::new(value)?),
            E::Not(value) => Self::Unary(Unary::Not, boxed(value)?),
            E::Negative(value) => Self::Unary(Unary::Negative, boxed(value)?),
            E::IsNull(value) => Self::Unary(Unary::IsNull, boxed(value)?),
            E::IsNotNull(value) => Self::Unary(Unary::IsNotNull, boxed(value)?),
            E::IsTrue(value) => Self::Unary(Unary::IsTrue, boxed(value)?),
            E::IsNotTrue(value) => Self::Unary(Unary::IsNotTrue, boxed(value)?),
            E::IsFalse(value) => Self::Unary(Unary::IsFalse, boxed(value)?),
            E::IsNotFalse(value) => Self::Unary(Unary::IsNotFalse, boxed(value)?),
            E::BinaryExpr(both) => {
                Self::Binary(place(&OPERATORS, &both.op)?, [Self::new(&both.left)?, Self::new(&both.right)?].into())
            }
            E::Cast(cast) => Self::Cast(boxed(&cast.expr)?, Types::new([cast.field.data_type()])?),
            E::Case(case) => Self::Case {
                of: optional(&case.expr)?,
                branches: all(&case.when_then_expr, |(when, then)| Ok([Self::new(when)?, Self::new(then)?]))?,
                otherwise: optional(&case.else_expr)?,
            },
            E::InList(InList { expr, list, negated }) => {
                Self::InList { value: boxed(expr)?, list: all(list, Self::new)?, negated: *negated }
            }
            E::AggregateFunction(AggregateFunction { func, params }) => Self::Aggregate {
                function: Aggregate::new(func)?.into(),
                args: all(&params.args, Self::new)?,
                distinct: params.distinct,
                filter: optional(&params.filter)?,
                order_by: all(&params.order_by, SortKey::new)?,
            },
            E::GroupingSet(fusion::GroupingSet::GroupingSets(sets)) => {
                Self::GroupingSets(all(sets, |set| all(set, Self::new))?)
            }
            _ if let Some((function, args)) = KernelFunction::of(expr) => {
                Self::Call(Kernel::new(function)?.into(), all(args, Self::new)?)
            }
            other => return Err(unknown(other.variant_name())),
        })
    }
}

impl SortKey {
    pub fn new(key: &fusion::SortExpr) -> Result<Self> {
        Ok(Self { value: Expr::new(&key.expr)?, ascending: key.asc, nulls_first: key.nulls_first })
    }
}

impl Typed {
    pub fn new(value: &functions::Typed) -> Result<Self> {
        Ok(Self(Expr::new(&value.expr)?, value.ty.clone()))
    }
}

impl Decoder<'_> {
    #[recursive::recursive]
    pub(super) fn expr(&self, expr: Expr) -> Result<fusion::Expr> {
        use fusion::Expr as E;
        let boxed = |expr: Expr| self.expr(expr).map(Box::new);
        let optional = |expr: Option<Box<Expr>>| expr.map(|expr| boxed(*expr)).transpose();
        Ok(match expr {
            Expr::Column(column) => E::Column(column.open()),
            Expr::Alias(value, name) => {
                let name = name.open();
                self.expr(*value)?.alias_qualified(name.relation, name.name)
            }
            Expr::Literal(value) => lit(value.open()?),
            Expr::Unary(operator, value) => (match operator {
                Unary::Not => E::Not,
                Unary::Negative => E::Negative,
                Unary::IsNull => E::IsNull,
                Unary::IsNotNull => E::IsNotNull,
                Unary::IsTrue => E::IsTrue,
                Unary::IsNotTrue => E::IsNotTrue,
                Unary::IsFalse => E::IsFalse,
                Unary::IsNotFalse => E::IsNotFalse,
            })(boxed(*value)?),
            Expr::Binary(operator, sides) => {
                let [left, right] = *sides;
                binary_expr(self.expr(left)?, OPERATORS[operator], self.expr(right)?)
            }
            Expr::Cast(value, to) => cast(self.expr(*value)?, to.open()?.remove(0)),
            Expr::Case { of, branches, otherwise } => {
                let branches = all(branches, |[when, then]| Ok((boxed(when)?, boxed(then)?)))?;
                E::Case(Case::new(optional(of)?, branches, optional(otherwise)?))
            }
            Expr::InList { value, list, negated } => self.expr(*value)?.in_list(self.exprs(list)?, negated),
            Expr::Call(kernel, args) => {
                E::ScalarFunction(ScalarFunction::new_udf(self.kernel(*kernel)?, self.exprs(args)?))
            }
            Expr::Aggregate { function, args, distinct, filter, order_by } => {
                let (function, args, order_by) =
                    (self.aggregate(*function)?, self.exprs(args)?, self.sort_keys(order_by)?);
                E::AggregateFunction(AggregateFunction::new_udf(
                    function,
                    args,
                    distinct,
                    optional(filter)?,
                    order_by,
                    None,
                ))
            }
            Expr::GroupingSets(sets) => {
                E::GroupingSet(fusion::GroupingSet::GroupingSets(all(sets, |set| self.exprs(set))?))
            }
        })
    }

    pub(super) fn exprs(&self, exprs: Vec<Expr>) -> Result<Vec<fusion::Expr>> {
        all(exprs, |expr| self.expr(expr))
    }

    pub(super) fn optional(&self, expr: Option<Expr>) -> Result<Option<fusion::Expr>> {
        expr.map(|expr| self.expr(expr)).transpose()
    }

    pub(super) fn sort_keys(&self, keys: Vec<SortKey>) -> Result<Vec<fusion::SortExpr>> {
        all(keys, |key| Ok(self.expr(key.value)?.sort(key.ascending, key.nulls_first)))
    }

    pub(super) fn typed(&self, Typed(expr, ty): Typed) -> Result<functions::Typed> {
        Ok(functions::Typed::new(self.expr(expr)?, ty))
    }
}
