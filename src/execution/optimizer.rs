//! The rewrites of a logical plan. Each runs once, in this order.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use datafusion::common::Column;
use datafusion::common::tree_node::Transformed;
use datafusion::error::Result as FusionResult;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{Expr, FetchType, Filter, Limit, LogicalPlan, SkipType, Sort, lit};
use datafusion::optimizer::common_subexpr_eliminate::CommonSubexprEliminate;
use datafusion::optimizer::eliminate_filter::EliminateFilter;
use datafusion::optimizer::eliminate_outer_join::EliminateOuterJoin;
use datafusion::optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion::optimizer::optimize_projections::OptimizeProjections;
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::push_down_limit::PushDownLimit;
use datafusion::optimizer::{ApplyOrder, Optimizer, OptimizerConfig, OptimizerContext, OptimizerRule};

use super::join_order::reorder;
use crate::error::Result;

static OPTIMIZER: LazyLock<(Optimizer, OptimizerContext)> = LazyLock::new(|| {
    let rules: Vec<Arc<dyn OptimizerRule + Send + Sync>> = vec![
        Arc::new(EliminateFilter::new()),
        Arc::new(Rewrite("fence_filters", fence_filter)),
        Arc::new(EliminateOuterJoin::new()),
        Arc::new(ExtractEquijoinPredicate::new()),
        Arc::new(PushDownFilter::new()),
        Arc::new(Rewrite("remove_fences", remove_fence)),
        Arc::new(PushDownLimit::new()),
        Arc::new(Rewrite("limit_sorts", limit_sort)),
        Arc::new(CommonSubexprEliminate::new()),
        Arc::new(OptimizeProjections::new()),
    ];
    (Optimizer::with_rules(rules), OptimizerContext::new().filter_null_keys(false).with_max_passes(1))
});

pub fn optimize(plan: LogicalPlan) -> Result<LogicalPlan> {
    let (optimizer, context) = &*OPTIMIZER;
    Ok(optimizer.optimize(reorder(plan)?.data, context, |_, _| {})?)
}

/// A rule that looks at one node at a time, from the leaves up.
#[derive(Debug)]
struct Rewrite(&'static str, fn(LogicalPlan) -> FusionResult<Transformed<LogicalPlan>>);

impl OptimizerRule for Rewrite {
    fn name(&self) -> &str {
        self.0
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> FusionResult<Transformed<LogicalPlan>> {
        self.1(plan)
    }
}

/// `rand() < 0.1` must be drawn for each row where it is written, not below a join, lateral view or window.
/// No filter moves through a limit, so one that limits nothing holds it there.
fn fence_filter(plan: LogicalPlan) -> FusionResult<Transformed<LogicalPlan>> {
    let must_stay = |condition: &Expr, input: &LogicalPlan| {
        let reads = condition.column_refs().into_iter().map(|column| (column, 1)).collect();
        condition.is_volatile() || grows_on_its_way_down(reads, input)
    };
    let filter = match plan {
        LogicalPlan::Filter(filter) if must_stay(&filter.predicate, &filter.input) => filter,
        other => return Ok(Transformed::no(other)),
    };
    let filtered = |input: LogicalPlan, conditions: Vec<Expr>| match conjunction(conditions) {
        Some(condition) => Filter::try_new(condition, Arc::new(input)).map(LogicalPlan::Filter),
        None => Ok(input),
    };
    let conditions = split_conjunction_owned(filter.predicate).into_iter();
    let (staying, moving) = conditions.partition(|condition| must_stay(condition, &filter.input));
    let input = Arc::new(filtered(Arc::unwrap_or_clone(filter.input), moving)?);
    filtered(LogicalPlan::Limit(Limit { skip: None, fetch: None, input }), staying).map(Transformed::yes)
}

/// A filter that moves below a projection takes copies of its expressions along, which can double at every level.
/// `reads` says how often the filter would read each column of `plan`.
#[recursive::recursive]
fn grows_on_its_way_down<'p>(mut reads: HashMap<&'p Column, usize>, plan: &'p LogicalPlan) -> bool {
    const MOST_COPIES: usize = 256;
    reads.retain(|column, _| plan.schema().has_column(column));
    if let LogicalPlan::Projection(projection) = plan {
        for (column, copies) in std::mem::take(&mut reads) {
            let definition = plan.schema().maybe_index_of_column(column).map(|index| &projection.expr[index]);
            for (read, times) in definition.into_iter().flat_map(Expr::column_refs_counts) {
                *reads.entry(read).or_default() += copies * times;
            }
        }
    }
    let below = |input| !reads.is_empty() && grows_on_its_way_down(reads.clone(), input);
    reads.values().any(|copies| *copies > MOST_COPIES) || plan.inputs().into_iter().any(below)
}

fn remove_fence(plan: LogicalPlan) -> FusionResult<Transformed<LogicalPlan>> {
    Ok(match plan {
        LogicalPlan::Limit(Limit { skip: None, fetch: None, input }) => Transformed::yes(Arc::unwrap_or_clone(input)),
        other => Transformed::no(other),
    })
}

/// DataFusion drops the limit above a sort that knows it. Our sort only saves work by it, and may give more rows.
fn limit_sort(mut plan: LogicalPlan) -> FusionResult<Transformed<LogicalPlan>> {
    match &mut plan {
        LogicalPlan::Sort(Sort { fetch: Some(rows), .. }) => {
            let fetch = Some(lit(i64::try_from(*rows).unwrap_or(i64::MAX)).into());
            Ok(Transformed::yes(LogicalPlan::Limit(Limit { skip: None, fetch, input: plan.into() })))
        }
        // One that skips rows was kept, and needs no second one.
        LogicalPlan::Limit(kept)
            if let (SkipType::Literal(skip), FetchType::Literal(Some(count))) =
                (kept.get_skip_type()?, kept.get_fetch_type()?)
                && let LogicalPlan::Limit(added @ Limit { skip: None, .. }) = &*kept.input
                && matches!(added.get_fetch_type()?, FetchType::Literal(Some(rows)) if rows >= skip + count) =>
        {
            kept.input = added.input.clone();
            Ok(Transformed::yes(plan))
        }
        _ => Ok(Transformed::no(plan)),
    }
}
