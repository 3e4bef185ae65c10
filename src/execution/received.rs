//! Rows that come from another stage of a cluster's job: a leaf of the plan, and its operator.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::common::DFSchemaRef;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use parking_lot::Mutex;

use super::buckets::Bucket;
use super::operator::Operator;
use super::run::{Blocks, Run};
use crate::error::Result;

#[derive(Clone)]
pub struct Received {
    pub stage: usize,
    pub count: usize,
    /// Empty in the shell, which only plans. They are read once.
    rows: Arc<Mutex<Bucket>>,
    schema: DFSchemaRef,
}

impl Received {
    #[cfg_attr(not(feature = "cluster"), expect(dead_code))]
    pub fn plan(stage: usize, schema: DFSchemaRef, rows: Bucket) -> LogicalPlan {
        let node = Self { stage, count: rows.rows(), rows: Arc::new(Mutex::new(rows)), schema };
        LogicalPlan::Extension(Extension { node: Arc::new(node) })
    }

    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        let LogicalPlan::Extension(extension) = plan else { return None };
        extension.node.as_any().downcast_ref()
    }
}

#[async_trait]
impl Operator for Received {
    async fn start(self: Arc<Self>, _: Vec<Blocks>, run: Run) -> Result<Vec<Blocks>> {
        Ok(std::mem::take(&mut *self.rows.lock()).into_partitions(run.partitions))
    }
}

impl UserDefinedLogicalNodeCore for Received {
    fn name(&self) -> &str {
        "Received"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        Vec::new()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, _: Vec<LogicalPlan>) -> datafusion::error::Result<Self> {
        Ok(self.clone())
    }
}

impl fmt::Debug for Received {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Received {{ stage: {} }}", self.stage)
    }
}

impl PartialEq for Received {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.rows, &other.rows)
    }
}

impl Eq for Received {}

impl PartialOrd for Received {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl Hash for Received {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stage.hash(state);
    }
}
