//! The logical node.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::datatypes::Metadata;
use datafusion::common::{DFSchema, DFSchemaRef};
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use itertools::Itertools;

use crate::error::Result;
use crate::formats::LineFormat;
use crate::functions::user::{Host, Resource};
use crate::types::{Field, arrow_fields};

/// Equal only to itself: two runs of one command need not give the same rows.
pub struct Script {
    pub command: String,
    pub input: LineFormat,
    pub output: LineFormat,
    pub resources: Vec<Resource>,
    /// Keeps what the script prints to standard error.
    pub host: Arc<Host>,
}

/// Sends `values` of every input row through one process, in order, as one reducer would.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    pub input: Arc<LogicalPlan>,
    pub values: Vec<Expr>,
    pub script: Arc<Script>,
    schema: DFSchemaRef,
}

impl Transform {
    /// `names` has the name in the plan of each column that the script gives.
    pub fn new(input: LogicalPlan, values: Vec<Expr>, script: Arc<Script>, names: Vec<String>) -> Result<Self> {
        let fields =
            names.into_iter().zip(&script.output.columns).map(|(name, column)| Field::new(name, column.ty.clone()));
        let schema = DFSchema::from_unqualified_fields(arrow_fields(&fields.collect_vec()), Metadata::new())?;
        Ok(Self { input: Arc::new(input), values, script, schema: Arc::new(schema) })
    }

    pub fn into_plan(self) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(self) })
    }

    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        let LogicalPlan::Extension(extension) = plan else { return None };
        extension.node.as_any().downcast_ref()
    }
}

impl UserDefinedLogicalNodeCore for Transform {
    fn name(&self) -> &str {
        "Transform"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        self.values.clone()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Transform: {} USING {:?}", self.values.iter().format(", "), self.script)
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> datafusion::error::Result<Self> {
        let values = exprs.into_iter().map(Expr::unalias).collect();
        Ok(Self { input: Arc::new(inputs.swap_remove(0)), values, ..self.clone() })
    }

    fn necessary_children_exprs(&self, _: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![Vec::new()])
    }
}

impl PartialOrd for Transform {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.command.fmt(f)
    }
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Script {}

impl Hash for Script {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.command.hash(state);
    }
}
