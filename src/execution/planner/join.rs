//! Plans a join: its keys, and which side to build.

use datafusion::common::{Column, DFSchema, JoinType, NullEquality};
use datafusion::logical_expr::utils::{conjunction, find_valid_equijoin_key_pair, split_conjunction};
use datafusion::logical_expr::{self as logical, BinaryExpr, Expr, Operator};
use itertools::Itertools;

use super::inputs::Inputs;
use super::{Planned, Planner, Wanted, nullable, operate, reading, select, wanted_in};
use crate::error::Result;
use crate::execution::buckets::SMALL_ROWS;
use crate::execution::estimate::Estimate;
use crate::execution::join::{Condition, Join, Lone, Side, Source};

struct Equality {
    sides: [Expr; 2],
    null_safe: bool,
}

impl Planner<'_> {
    pub(super) fn join(&mut self, join: &logical::Join, wanted: &Wanted) -> Result<Planned> {
        let (equalities, condition) = split_condition(join)?;
        let null_aware = join.null_aware && equalities.len() == 1;
        let carried = reading(wanted, &condition);
        let read = reading(&carried, equalities.iter().flat_map(|equality| &equality.sides));
        let planned = [self.plan(&join.left, &read)?, self.plan(&join.right, &read)?];

        // The left side probes, and so keeps its order, unless it is much the smaller and the other is not small.
        let swap = !null_aware
            && Estimate::of(&join.right).rows > (1.5 * Estimate::of(&join.left).rows).max(SMALL_ROWS as f64);
        let (pairs, lone) = outcome(join.join_type);
        let side = |index: usize| -> Result<_> {
            let (mut inputs, schema) = Inputs::passing(&planned[index], &carried)?;
            let keys = equalities.iter().map(|equality| inputs.column(&equality.sides[index])).collect();
            let exec = self.project(&planned[index], &inputs.exprs)?;
            Ok((Side { keys, lone: lone[index], schema: exec.schema() }, schema, exec))
        };
        let ((probe, probe_schema, probe_exec), (build, build_schema, build_exec)) =
            (side(swap.into())?, side((!swap).into())?);
        let sources = |schema: &DFSchema| {
            let source = |column: &Column| {
                let probe = probe_schema.maybe_index_of_column(column).map(Source::Probe);
                probe.or_else(|| build_schema.maybe_index_of_column(column).map(Source::Build)).unwrap_or(Source::Mark)
            };
            schema.columns().iter().map(source).collect_vec()
        };
        let condition = condition.map(|condition| -> Result<_> {
            let both = probe_schema.join(&build_schema)?;
            let schema = select(&both, wanted_in(&both, &reading(&Wanted::new(), [&condition])))?;
            let arrow_schema = nullable(schema.as_arrow());
            Ok(Condition { expr: self.physical(&condition, &schema)?, columns: sources(&schema), schema: arrow_schema })
        });

        let schema = select(&join.schema, wanted_in(&join.schema, wanted))?;
        let probe_partitions = planned[usize::from(swap)].partitions();
        let null_safe = equalities.iter().map(|equality| equality.null_safe).collect();
        let (condition, output) = (condition.transpose()?, sources(&schema));
        let operator = Join { probe, build, probe_partitions, null_safe, condition, pairs, null_aware, output };
        let exec = operate(operator, vec![probe_exec, build_exec], &schema, probe_partitions);
        Ok(Planned { exec, schema, clustered_by: vec![] })
    }
}

/// Whether matching pairs come out, and which lone rows of the left and the right side do.
fn outcome(join_type: JoinType) -> (bool, [Lone; 2]) {
    match join_type {
        JoinType::Inner => (true, [Lone::None, Lone::None]),
        JoinType::Left => (true, [Lone::Unmatched, Lone::None]),
        JoinType::Right => (true, [Lone::None, Lone::Unmatched]),
        JoinType::Full => (true, [Lone::Unmatched, Lone::Unmatched]),
        JoinType::LeftSemi => (false, [Lone::Matched, Lone::None]),
        JoinType::RightSemi => (false, [Lone::None, Lone::Matched]),
        JoinType::LeftAnti => (false, [Lone::Unmatched, Lone::None]),
        JoinType::RightAnti => (false, [Lone::None, Lone::Unmatched]),
        JoinType::LeftMark => (false, [Lone::All, Lone::None]),
        JoinType::RightMark => (false, [Lone::None, Lone::All]),
    }
}

/// The values of each side that are equal in all rows that meet. None for `NOT IN`, where a NULL meets every row.
pub fn join_keys(join: &logical::Join) -> Result<[Vec<Expr>; 2]> {
    let equalities = if join.null_aware { Vec::new() } else { split_condition(join)?.0 };
    Ok([0, 1].map(|side| equalities.iter().map(|equality| equality.sides[side].clone()).collect()))
}

/// The equalities between the two sides, and the rest of the condition.
fn split_condition(join: &logical::Join) -> Result<(Vec<Equality>, Option<Expr>)> {
    let null_safe = join.null_equality == NullEquality::NullEqualsNull;
    let mut equalities = join.on.iter().map(|sides| Equality { sides: sides.clone().into(), null_safe }).collect_vec();
    let mut rest = Vec::new();
    for condition in join.filter.iter().flat_map(split_conjunction) {
        if let Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::Eq | Operator::IsNotDistinctFrom), right }) =
            condition
            && let Some(sides) = find_valid_equijoin_key_pair(left, right, join.left.schema(), join.right.schema())?
        {
            equalities.push(Equality { sides: sides.into(), null_safe: *op == Operator::IsNotDistinctFrom });
        } else {
            rest.push(condition.clone());
        }
    }
    if join.null_aware && (equalities.len() != 1 || !rest.is_empty()) {
        let whole = equalities.into_iter().map(|Equality { sides: [left, right], .. }| left.eq(right)).chain(rest);
        return Ok((vec![], conjunction(whole).map(Expr::is_not_false)));
    }
    Ok((equalities, conjunction(rest)))
}
