//! Guesses at how many rows a plan gives. They only ever choose between plans that give the same rows.

use datafusion::common::JoinType;
use datafusion::logical_expr::{Expr, FetchType, LogicalPlan, Operator};

use super::received::Received;
use super::scan::estimated_rows;

/// The share of its rows that a grouping, a semi join or a condition is taken to leave, for want of statistics.
const SHRINKAGE: f64 = 0.3;
const SHRINKAGE_BY_EQUALITY: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Estimate {
    pub rows: f64,
    /// As if no condition dropped any row: about how many values a unique column of the plan is drawn from.
    pub unfiltered_rows: f64,
}

impl Estimate {
    #[recursive::recursive]
    pub fn of(plan: &LogicalPlan) -> Self {
        let inputs: Vec<Self> = plan.inputs().into_iter().map(Self::of).collect();
        match plan {
            LogicalPlan::TableScan(scan) => Self::exactly(estimated_rows(scan).unwrap_or_default() as f64),
            LogicalPlan::Values(values) => Self::exactly(values.values.len() as f64),
            LogicalPlan::Filter(filter) => inputs[0].filtered(share_kept(&filter.predicate)),
            LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty() => Self::exactly(1.0),
            LogicalPlan::Aggregate(_) => {
                let groups = (inputs[0].unfiltered_rows * SHRINKAGE).max(1.0);
                Self { rows: inputs[0].rows.min(groups), unfiltered_rows: groups }
            }
            LogicalPlan::Limit(limit) if let Ok(FetchType::Literal(Some(count))) = limit.get_fetch_type() => {
                inputs[0].filtered((count as f64 / inputs[0].rows).min(1.0))
            }
            LogicalPlan::Join(join) => {
                let (left, right) = (inputs[0], inputs[1]);
                let (small, large) =
                    if left.unfiltered_rows < right.unfiltered_rows { (left, right) } else { (right, left) };
                match join.join_type {
                    JoinType::LeftSemi | JoinType::LeftAnti => left.filtered(SHRINKAGE),
                    JoinType::LeftMark | JoinType::Left => left,
                    JoinType::Inner if join.on.is_empty() && join.filter.is_none() => {
                        Self::exactly(left.rows * right.rows)
                    }
                    // Each row of the larger side finds its one partner, unless a filter has dropped that.
                    JoinType::Inner => large.filtered(small.rows / small.unfiltered_rows),
                    _ => large,
                }
            }
            _ if let Some(received) = Received::of(plan) => Self::exactly(received.count as f64),
            _ if inputs.is_empty() => Self::exactly(1.0),
            _ => Self {
                rows: inputs.iter().map(|input| input.rows).sum(),
                unfiltered_rows: inputs.iter().map(|input| input.unfiltered_rows).sum(),
            },
        }
    }

    fn exactly(rows: f64) -> Self {
        Self { rows: rows.max(1.0), unfiltered_rows: rows.max(1.0) }
    }

    fn filtered(self, share: f64) -> Self {
        Self { rows: (self.rows * share).max(1.0), ..self }
    }
}

#[recursive::recursive]
fn share_kept(condition: &Expr) -> f64 {
    match condition {
        Expr::BinaryExpr(binary) => match binary.op {
            Operator::And => share_kept(&binary.left) * share_kept(&binary.right),
            Operator::Or => (share_kept(&binary.left) + share_kept(&binary.right)).min(1.0),
            Operator::Eq => SHRINKAGE_BY_EQUALITY,
            Operator::NotEq => 1.0,
            _ => SHRINKAGE,
        },
        Expr::InList(list) if !list.negated => (list.list.len() as f64 * SHRINKAGE_BY_EQUALITY).min(SHRINKAGE),
        Expr::IsNotNull(_) | Expr::Not(_) => 1.0,
        _ => SHRINKAGE,
    }
}
