//! Three-valued logic, and the tests for NULL.

use datafusion::logical_expr::{Expr, Operator, binary_expr, not};
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::functions::{Call, Function, Scalar, Typed};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    let of_truth = |signature, help, test: fn(Expr) -> Expr| {
        Function::scalar(signature, help, move |call| {
            let [x] = call.exactly()?;
            Ok(Scalar::Lowered(Typed::folded(test(condition(x)?.expr), Type::Boolean)))
        })
    };
    let of_any = |signature, help, test: fn(Expr) -> Expr| {
        Function::scalar(signature, help, move |call| {
            let [x] = call.exactly()?;
            Ok(Scalar::Lowered(Typed::folded(test(x.expr.clone()), Type::Boolean)))
        })
    };
    vec![
        Function::scalar("a and b", "Whether all are true.", |call| connect(call, Operator::And))
            .named("and")
            .example("true and null, false and null", "NULL\tfalse"),
        Function::scalar("a or b", "Whether any is true.", |call| connect(call, Operator::Or))
            .named("or")
            .example("true or null, false or null", "true\tNULL"),
        of_truth("not a", "The opposite.", not).named("not").alias("!").example("not true", "false"),
        of_truth("istrue(a)", "The same as a IS TRUE.", Expr::is_true).example("istrue(null)", "false"),
        of_truth("isfalse(a)", "The same as a IS FALSE.", Expr::is_false).example("isfalse(1 > 2)", "true"),
        of_truth("isnottrue(a)", "Whether a is false or NULL.", Expr::is_not_true).example("isnottrue(null)", "true"),
        of_truth("isnotfalse(a)", "Whether a is true or NULL.", Expr::is_not_false).example("isnotfalse(null)", "true"),
        of_any("isnull(x)", "The same as x IS NULL.", Expr::is_null).example("isnull(1 / 0)", "true"),
        of_any("isnotnull(x)", "The same as x IS NOT NULL.", Expr::is_not_null).example("isnotnull('')", "true"),
    ]
}

/// `arg` as a boolean. Hive takes no other type for one.
pub fn condition(arg: &Typed) -> Result<Typed> {
    match arg.ty {
        Type::Boolean | Type::Void => arg.clone().cast(&Type::Boolean),
        _ => Err(Error::semantic(format!("a condition must be boolean, and this is {}", arg.ty))),
    }
}

/// A balanced tree, so that thousands of terms do not make a deep one.
fn connect(call: &Call, operator: Operator) -> Result<Scalar> {
    let terms: Vec<_> = call.args.iter().map(condition).try_collect()?;
    let join = |a: Typed, b: Typed| Typed::folded(binary_expr(a.expr, operator, b.expr), Type::Boolean);
    terms.into_iter().tree_reduce(join).map(Scalar::Lowered).ok_or_else(|| call.mismatch())
}
