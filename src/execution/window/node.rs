//! The logical node.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::DFSchemaRef;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, SortExpr, UserDefinedLogicalNodeCore};
use itertools::Itertools;

use super::Frame;
use crate::error::Result;
use crate::execution::appended;
use crate::functions::Windowed;
use crate::types::Field;

/// Appends a column for each call. The rows of a partition come out together, in the window's order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub input: Arc<LogicalPlan>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortExpr>,
    pub calls: Vec<WindowCall>,
    schema: DFSchemaRef,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    /// The name of its column in the plan.
    pub name: String,
    pub bound: Windowed,
    pub frame: Frame,
    /// An aggregate sees each value of the frame once.
    pub distinct: bool,
    /// An aggregate sees only the rows for which this is true.
    pub filter: Option<Expr>,
}

impl WindowCall {
    fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.bound.args.iter_mut().map(|arg| &mut arg.expr).chain(&mut self.filter)
    }

    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.bound.args.iter().map(|arg| &arg.expr).chain(&self.filter)
    }
}

impl Window {
    pub fn new(
        input: LogicalPlan,
        partition_by: Vec<Expr>,
        order_by: Vec<SortExpr>,
        calls: Vec<WindowCall>,
    ) -> Result<Self> {
        let added = calls.iter().map(|call| Field::new(&call.name, call.bound.returns.clone())).collect_vec();
        Ok(Self { schema: appended::schema(&input, &added)?, input: Arc::new(input), partition_by, order_by, calls })
    }

    pub fn into_plan(self) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(self) })
    }

    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        let LogicalPlan::Extension(extension) = plan else { return None };
        extension.node.as_any().downcast_ref()
    }
}

impl UserDefinedLogicalNodeCore for Window {
    fn name(&self) -> &str {
        "Window"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        let keys = self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.expr));
        keys.chain(self.calls.iter().flat_map(WindowCall::exprs)).cloned().collect()
    }

    /// A filter on partition keys alone drops whole partitions, so it may run first.
    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        let keys: HashSet<_> = self.partition_by.iter().filter_map(Expr::try_as_col).map(|key| &key.name).collect();
        self.schema.fields().iter().map(|field| field.name()).filter(|name| !keys.contains(name)).cloned().collect()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (partition_by, order_by) = (self.partition_by.iter().format(", "), self.order_by.iter().format(", "));
        let calls = self.calls.iter().format_with(", ", |call, f| f(&format_args!("{} {}", call.name, call.frame)));
        write!(f, "Window: partition_by=[{partition_by}], order_by=[{order_by}], calls=[{calls}]")
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> datafusion::error::Result<Self> {
        let Self { mut partition_by, mut order_by, mut calls, .. } = self.clone();
        let keys = partition_by.iter_mut().chain(order_by.iter_mut().map(|key| &mut key.expr));
        for (old, new) in keys.chain(calls.iter_mut().flat_map(WindowCall::exprs_mut)).zip(exprs) {
            *old = new.unalias();
        }
        Ok(Self::new(inputs.swap_remove(0), partition_by, order_by, calls)?)
    }

    fn necessary_children_exprs(&self, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
        appended::passed_through(&self.input, wanted)
    }
}

impl PartialOrd for Window {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}
