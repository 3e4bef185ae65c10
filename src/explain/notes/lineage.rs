//! Where the columns of a plan come from, and what becomes of NULL on the way.

use std::collections::HashMap;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, JoinType, ScalarValue};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, ExprSchemable, Join, LogicalPlan, lit};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;

pub struct Lineage<'a> {
    /// Each comes after its inputs.
    pub nodes: Vec<&'a LogicalPlan>,
    producers: HashMap<&'a str, &'a LogicalPlan>,
}

impl<'a> Lineage<'a> {
    pub fn of(plan: &'a LogicalPlan) -> Self {
        let (mut nodes, mut pending) = (Vec::new(), vec![plan]);
        while let Some(node) = pending.pop() {
            nodes.push(node);
            pending.extend(node.inputs());
        }
        // Lower nodes come later here, and so have the last word.
        let names = |node: &&'a LogicalPlan| {
            node.schema().fields().iter().map(|field| field.name().as_str()).zip(std::iter::repeat(*node))
        };
        let producers = nodes.iter().flat_map(names).collect();
        nodes.reverse();
        Self { nodes, producers }
    }

    /// The node that makes `column`.
    pub fn producer(&self, column: &Expr) -> Option<&'a LogicalPlan> {
        self.producers.get(column.try_as_col()?.name.as_str()).copied()
    }

    /// The node that `column` first comes from under any name, and its column there.
    pub fn origin(&self, column: &Expr) -> Option<(&'a LogicalPlan, Column)> {
        let node = self.producer(column)?;
        let name = &column.try_as_col()?.name;
        let index = node.schema().fields().iter().position(|field| field.name() == name)?;
        match node {
            LogicalPlan::Projection(projection)
                if let renamed @ Expr::Column(_) = projection.expr[index].clone().unalias() =>
            {
                self.origin(&renamed)
            }
            _ => Some((node, Column::from(node.schema().qualified_field(index)))),
        }
    }
}

/// The value that `expr` has whenever the columns that `is_null` picks are NULL, if that alone decides it.
fn value_with_nulls(expr: &Expr, schema: &DFSchema, is_null: impl Fn(&Column) -> bool) -> Option<ScalarValue> {
    let with_nulls = expr.clone().transform(|part| match &part {
        Expr::Column(column) if is_null(column) => {
            Ok(Transformed::yes(lit(ScalarValue::try_new_null(&part.get_type(schema)?)?)))
        }
        _ => Ok(Transformed::no(part)),
    });
    let simplifier = ExprSimplifier::new(SimplifyContext::builder().with_schema(schema.clone().into()).build());
    simplifier.simplify(with_nulls.ok()?.data).ok()?.as_literal().cloned()
}

/// Whether `condition` reads a column that `is_null` picks, and cannot be true when those are NULL.
pub fn rejects_nulls(condition: &Expr, schema: &DFSchema, is_null: impl Fn(&Column) -> bool) -> bool {
    condition.column_refs().into_iter().any(&is_null)
        && value_with_nulls(condition, schema, is_null).is_some_and(|value| value != ScalarValue::Boolean(Some(true)))
}

/// Whether `expr` can be NULL in a row of `plan`.
#[recursive::recursive]
pub fn can_be_null(expr: &Expr, plan: &LogicalPlan) -> bool {
    let Expr::Column(column) = expr else {
        let nullable: Vec<_> =
            expr.column_refs().into_iter().filter(|c| can_be_null(&Expr::Column((*c).clone()), plan)).collect();
        return match value_with_nulls(expr, plan.schema(), |column| nullable.contains(&column)) {
            Some(value) => value.is_null(),
            None => !nullable.is_empty(),
        };
    };
    let Ok(index) = plan.schema().index_of_column(column) else { return true };
    let in_input = || {
        plan.inputs()
            .iter()
            .find(|input| input.schema().has_column(column))
            .is_none_or(|input| can_be_null(expr, input))
    };
    let passes = |condition: &Expr| !rejects_nulls(condition, plan.schema(), |other| other == column);
    match plan {
        LogicalPlan::Projection(projection) => {
            can_be_null(&projection.expr[index].clone().unalias(), &projection.input)
        }
        LogicalPlan::Filter(filter) => passes(&filter.predicate) && in_input(),
        LogicalPlan::Values(values) => {
            values.values.iter().any(|row| row[index].as_literal().is_none_or(ScalarValue::is_null))
        }
        LogicalPlan::Union(union) => union.inputs.iter().any(|input| can_be_null(expr, input)),
        LogicalPlan::Aggregate(_) if !plan.schema().field(index).is_nullable() => false,
        LogicalPlan::Join(join) if join.join_type == JoinType::Inner => join.filter.iter().all(passes) && in_input(),
        LogicalPlan::Join(join) => padded_sides(join).any(|side| side.schema().has_column(column)) || in_input(),
        _ => in_input(),
    }
}

/// The sides that an outer join fills with NULLs where they have no match.
pub fn padded_sides(join: &Join) -> impl Iterator<Item = &LogicalPlan> {
    let left = matches!(join.join_type, JoinType::Right | JoinType::Full).then_some(join.left.as_ref());
    left.into_iter().chain(matches!(join.join_type, JoinType::Left | JoinType::Full).then_some(join.right.as_ref()))
}
