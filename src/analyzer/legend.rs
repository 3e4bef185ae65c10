//! What the analyzer knew about a plan, and DataFusion's nodes have no place for. `EXPLAIN` reads it.

use std::collections::HashMap;

use datafusion::logical_expr::LogicalPlan;

use crate::error::Span;
use crate::functions::Typed;
use crate::types::Type;

/// By the name of a column in the plan.
#[derive(Clone, Debug, Default)]
pub struct Legend {
    pub types: HashMap<String, Type>,
    /// `table.column` for a column that takes part in a join.
    pub qualified: HashMap<String, String>,
    /// The aggregate, window or table-generating function that makes the column.
    pub functions: HashMap<String, Called>,
}

#[derive(Clone, Debug)]
pub struct Called {
    pub name: String,
    /// How many arguments were written. `count(*)` is bound with one more.
    pub arity: usize,
    /// The constants at the end of the call that its binder used up.
    pub constants: Vec<Typed>,
}

/// What each part of the statement's own text came to mean, by its place in that text.
#[derive(Default)]
pub struct Meanings {
    /// The name of a table-generating function stands for its last column.
    pub exprs: HashMap<Span, Typed>,
    pub queries: HashMap<Span, LogicalPlan>,
    /// Forms that Hive refuses and Spark SQL takes, which show only once names are resolved.
    pub only_spark: Vec<(Span, &'static str)>,
}

impl Called {
    pub fn new(name: &str, given: &[Typed], kept: usize) -> Self {
        Self { name: name.into(), arity: given.len(), constants: given.iter().skip(kept).cloned().collect() }
    }
}

/// What a column of the plan is called without its id. It is empty for one that the user has no name for.
pub fn label(plan_name: &str) -> &str {
    plan_name.rsplit_once('#').map_or("", |(label, _)| label)
}
