//! The logical node.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use datafusion::common::DFSchemaRef;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use itertools::Itertools;

use crate::error::Result;
use crate::execution::appended;
use crate::functions::Generator;
use crate::types::Field;

/// Repeats each input row for every row that the generator makes of it, and appends that row's columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Generate {
    pub input: Arc<LogicalPlan>,
    /// Its columns have their names in the plan.
    pub generator: Generator,
    schema: DFSchemaRef,
}

impl Generate {
    /// `names` has one name for each of the generator's columns.
    pub fn new(input: LogicalPlan, mut generator: Generator, names: Vec<String>) -> Result<Self> {
        generator.columns =
            names.into_iter().zip(generator.columns).map(|(name, old)| Field::new(name, old.ty)).collect();
        Ok(Self { schema: appended::schema(&input, &generator.columns)?, input: Arc::new(input), generator })
    }

    pub fn into_plan(self) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(self) })
    }

    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        let LogicalPlan::Extension(extension) = plan else { return None };
        extension.node.as_any().downcast_ref()
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.generator.columns.iter().map(|column| column.name.clone())
    }
}

impl UserDefinedLogicalNodeCore for Generate {
    fn name(&self) -> &str {
        "Generate"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        vec![self.generator.rows.expr.clone()]
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        self.names().collect()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let outer = if self.generator.outer { " OUTER" } else { "" };
        write!(f, "Generate:{outer} {} AS {}", self.generator.rows.expr, self.names().format(", "))
    }

    fn with_exprs_and_inputs(
        &self,
        mut exprs: Vec<Expr>,
        mut inputs: Vec<LogicalPlan>,
    ) -> datafusion::error::Result<Self> {
        let mut generator = self.generator.clone();
        generator.rows.expr = exprs.swap_remove(0).unalias();
        Ok(Self::new(inputs.swap_remove(0), generator, self.names().collect())?)
    }

    fn necessary_children_exprs(&self, wanted: &[usize]) -> Option<Vec<Vec<usize>>> {
        appended::passed_through(&self.input, wanted)
    }
}

impl PartialOrd for Generate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self == other).then_some(Ordering::Equal)
    }
}
