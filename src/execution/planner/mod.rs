//! Turns an optimized logical plan into operators.
//!
//! There are no physical rules. Every operator keeps the order of its input or replaces it on purpose, and those that
//! need rows to meet exchange them themselves. An operator has at most as many partitions as its input, so a query
//! on small tables runs on one.

mod aggregate;
mod generate;
mod inputs;
mod join;
mod window;

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use arrow::array::new_null_array;
use arrow::compute::{SortOptions, concat};
use arrow::datatypes::{Metadata, Schema, SchemaRef};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, DFSchemaRef};
use datafusion::datasource::source_as_provider;
use datafusion::execution::SessionState;
use datafusion::logical_expr::expr_rewriter::unnormalize_cols;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{self as logical, Expr, FetchType, LogicalPlan, SkipType, SortExpr, TableScan};
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use datafusion::physical_plan::filter::FilterExecBuilder;
use datafusion::physical_plan::limit::GlobalLimitExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::executor::block_on;
use itertools::Itertools;
use recursive::recursive;

use self::inputs::Inputs;
pub use self::join::join_keys;
use super::generate::Generate;
use super::operator::{Operator, OperatorExec};
use super::plain::{Constant, Relay};
use super::received::Received;
use super::scan::cores_for;
use super::sequence::Sequence;
use super::sort::Sort;
use super::transform::{Pipe, Transform};
use super::window::Window;
use crate::columns::{Block, Break, SortColumn, compact};
use crate::error::{Error, Result};
use crate::functions::KernelFunction;

pub struct Physical {
    pub root: Arc<dyn ExecutionPlan>,
    /// The last operator of each logical node, in post-order.
    pub steps: Vec<Arc<dyn ExecutionPlan>>,
}

pub fn plan(plan: &LogicalPlan, state: &SessionState, takes_shortcuts: bool) -> Result<Physical> {
    let mut planner =
        Planner { state, takes_shortcuts, steps: Vec::new(), feeds_stateful: false, grouped_by: Vec::new() };
    let root = planner.plan(plan, &all_columns(plan))?;
    Ok(Physical { root: root.exec, steps: planner.steps })
}

/// The columns that the nodes above read. A node may leave out the others.
type Wanted = HashSet<Column>;

struct Planner<'a> {
    state: &'a SessionState,
    /// Whether an operator may do less because of what is above or below it.
    takes_shortcuts: bool,
    /// Whether the node above the one being planned calls a function that must see all rows in order.
    feeds_stateful: bool,
    /// If the rows of the node being planned go on to be grouped by these columns, only their order in a group shows.
    grouped_by: Vec<Column>,
    steps: Vec<Arc<dyn ExecutionPlan>>,
}

struct Planned {
    exec: Arc<dyn ExecutionPlan>,
    schema: DFSchemaRef,
    /// Rows that are equal in these columns are next to each other, in one partition. Empty if there are no such.
    clustered_by: Vec<Column>,
}

impl Planned {
    fn partitions(&self) -> usize {
        self.exec.output_partitioning().partition_count()
    }
}

impl Planner<'_> {
    #[recursive]
    fn plan(&mut self, plan: &LogicalPlan, wanted: &Wanted) -> Result<Planned> {
        let feeds_stateful = mem::replace(&mut self.feeds_stateful, calls_stateful(plan)?);
        let grouped_by = Some(mem::take(&mut self.grouped_by));
        let grouped_by = grouped_by.filter(|_| self.takes_shortcuts && !feeds_stateful).unwrap_or_default();
        let mut planned = match plan {
            LogicalPlan::TableScan(scan) => self.scan(scan),
            LogicalPlan::EmptyRelation(empty) => {
                let rows = usize::from(empty.produce_one_row);
                let columns = plan.schema().fields().iter().map(|field| new_null_array(field.data_type(), rows));
                Ok(constant(Block::new(columns.collect(), rows), plan.schema()))
            }
            LogicalPlan::Values(values) => self.values(values),
            LogicalPlan::Projection(projection) => self.projection(projection, &grouped_by),
            LogicalPlan::Filter(filter) => self.filter(filter, wanted),
            LogicalPlan::Sort(sort) if sort.fetch.is_none() && !grouped_by.is_empty() => {
                self.sort_within(sort, grouped_by, wanted)
            }
            LogicalPlan::Sort(sort) => self.sort(sort, wanted),
            LogicalPlan::Limit(limit) => self.limit(limit, wanted),
            LogicalPlan::Union(union) => self.union(union),
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate),
            LogicalPlan::Join(join) => self.join(join, wanted),
            _ if let Some(received) = Received::of(plan) => {
                let partitions = cores_for(received.count, self.state.config().target_partitions());
                let exec = operate(received.clone(), vec![], plan.schema(), partitions);
                Ok(Planned { exec, schema: plan.schema().clone(), clustered_by: vec![] })
            }
            _ if let Some(transform) = Transform::of(plan) => self.transform(transform, plan.schema()),
            _ => match (Window::of(plan), Generate::of(plan)) {
                (Some(window), _) => self.window(window, wanted, None),
                (_, Some(generate)) => self.generate(generate, wanted),
                _ => Err(Error::internal(format!("no operator runs {}", plan.display()))),
            },
        }?;
        planned.clustered_by.retain(|_| self.takes_shortcuts);
        self.feeds_stateful = feeds_stateful;
        if feeds_stateful && planned.partitions() > 1 {
            planned.exec = operate(Sequence, vec![planned.exec], &planned.schema, 1);
        }
        self.steps.push(planned.exec.clone());
        Ok(planned)
    }

    fn physical(&self, expr: &Expr, schema: &DFSchema) -> Result<Arc<dyn PhysicalExpr>> {
        Ok(create_physical_expr(expr, schema, self.state.execution_props(), &PhysicalPlanningContext::default())?)
    }

    /// The partitions of an operator that shares the rows of `input` out anew.
    fn spread(&self, input: &Planned) -> usize {
        input.partitions().min(self.state.config().target_partitions())
    }

    fn scan(&self, scan: &TableScan) -> Result<Planned> {
        let (table, filters) = (source_as_provider(&scan.source)?, unnormalize_cols(scan.filters.iter().cloned()));
        let exec = block_on(table.scan(self.state, scan.projection.as_deref(), &filters, scan.fetch))?;
        let partitions = exec.output_partitioning().partition_count();
        let exec = operate(Relay, vec![exec], &scan.projected_schema, partitions);
        Ok(Planned { exec, schema: scan.projected_schema.clone(), clustered_by: vec![] })
    }

    fn values(&self, values: &logical::Values) -> Result<Planned> {
        let one_row = Block::new(vec![], 1).into_batch(Arc::new(Schema::empty()))?;
        let nothing = DFSchema::empty();
        let column = |index: usize| -> Result<_> {
            let cell = |row: &Vec<Expr>| -> Result<_> {
                Ok(self.physical(&row[index], &nothing)?.evaluate(&one_row)?.into_array(1)?)
            };
            let cells: Vec<_> = values.values.iter().map(cell).try_collect()?;
            Ok(compact(&concat(&cells.iter().map(AsRef::as_ref).collect_vec())?))
        };
        let columns = (0..values.schema.fields().len()).map(column).try_collect()?;
        Ok(constant(Block::new(columns, values.values.len()), &values.schema))
    }

    fn projection(&mut self, projection: &logical::Projection, grouped_by: &[Column]) -> Result<Planned> {
        let source = |column| {
            unaliased(&projection.expr[projection.schema.maybe_index_of_column(column)?]).try_as_col().cloned()
        };
        self.grouped_by = grouped_by.iter().map(source).collect::<Option<_>>().unwrap_or_default();
        let input = self.plan(&projection.input, &reading(&Wanted::new(), &projection.expr))?;
        let renamed = |column: &Column| {
            let index = projection.expr.iter().position(|expr| unaliased(expr).try_as_col() == Some(column))?;
            Some(Column::from(projection.schema.qualified_field(index)))
        };
        let clustered_by = input.clustered_by.iter().map(renamed).collect::<Option<_>>().unwrap_or_default();
        let exec = self.project(&input, &projection.expr)?;
        Ok(Planned { exec, schema: projection.schema.clone(), clustered_by })
    }

    fn filter(&mut self, filter: &logical::Filter, wanted: &Wanted) -> Result<Planned> {
        let read = reading(wanted, [&filter.predicate]);
        let input = match Window::of(&filter.input).filter(|_| self.takes_shortcuts) {
            Some(window) => {
                let input = self.window(window, &read, Some(&filter.predicate))?;
                self.steps.push(input.exec.clone());
                input
            }
            None => self.plan(&filter.input, &read)?,
        };
        let kept = wanted_in(&input.schema, wanted);
        let exec = FilterExecBuilder::new(self.physical(&filter.predicate, &input.schema)?, input.exec.clone());
        let exec = Arc::new(exec.apply_projection(Some(kept.clone()))?.build()?);
        Ok(Planned { exec, schema: select(&input.schema, kept)?, ..input })
    }

    fn sort(&mut self, sort: &logical::Sort, wanted: &Wanted) -> Result<Planned> {
        let input = self.plan(&sort.input, &reading(wanted, sort.expr.iter().map(|key| &key.expr)))?;
        let (mut inputs, schema) = Inputs::passing(&input, wanted)?;
        let by = sort.expr.iter().map(|key| sort_column(&mut inputs, key)).collect_vec();
        if by.is_empty() {
            return Ok(input);
        }
        let operator = Sort { by, columns: schema.fields().len(), limit: sort.fetch };
        let exec = operate(operator, vec![self.project(&input, &inputs.exprs)?], &schema, self.spread(&input));
        Ok(Planned { exec, schema, clustered_by: vec![] })
    }

    fn limit(&mut self, limit: &logical::Limit, wanted: &Wanted) -> Result<Planned> {
        let (SkipType::Literal(skip), FetchType::Literal(fetch)) = (limit.get_skip_type()?, limit.get_fetch_type()?)
        else {
            return Err(Error::semantic("LIMIT and OFFSET must be constants"));
        };
        let input = self.plan(&limit.input, wanted)?;
        let exec =
            if input.partitions() == 1 { input.exec } else { operate(Sequence, vec![input.exec], &input.schema, 1) };
        Ok(Planned { exec: Arc::new(GlobalLimitExec::new(exec, skip, fetch)), ..input })
    }

    fn transform(&mut self, transform: &Transform, schema: &DFSchemaRef) -> Result<Planned> {
        let input = self.plan(&transform.input, &reading(&Wanted::new(), &transform.values))?;
        let exec = operate(Pipe(transform.script.clone()), vec![self.project(&input, &transform.values)?], schema, 1);
        Ok(Planned { exec, schema: schema.clone(), clustered_by: vec![] })
    }

    fn union(&mut self, union: &logical::Union) -> Result<Planned> {
        let inputs: Vec<_> = union.inputs.iter().map(|input| self.plan(input, &all_columns(input))).try_collect()?;
        let partitions = inputs.iter().map(Planned::partitions).sum();
        let exec = operate(Relay, inputs.into_iter().map(|input| input.exec).collect(), &union.schema, partitions);
        Ok(Planned { exec, schema: union.schema.clone(), clustered_by: vec![] })
    }
}

pub fn calls_stateful(plan: &LogicalPlan) -> Result<bool> {
    let is_stateful = |expr: &Expr| Ok(KernelFunction::of(expr).is_some_and(|(function, _)| function.state.is_some()));
    let found = plan.apply_expressions(|expr| {
        Ok(if expr.exists(is_stateful)? { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    })?;
    Ok(found == TreeNodeRecursion::Stop)
}

fn constant(block: Block, schema: &DFSchemaRef) -> Planned {
    Planned { exec: operate(Constant(block), vec![], schema, 1), schema: schema.clone(), clustered_by: vec![] }
}

fn operate(
    operator: impl Operator,
    inputs: Vec<Arc<dyn ExecutionPlan>>,
    schema: &DFSchema,
    partitions: usize,
) -> Arc<dyn ExecutionPlan> {
    OperatorExec::plan(Arc::new(operator), inputs, nullable(schema.as_arrow()), partitions)
}

/// Every column may hold NULL, whatever DataFusion has inferred.
pub fn nullable(schema: &Schema) -> SchemaRef {
    Arc::new(Schema::new(schema.fields().iter().map(|field| field.as_ref().clone().with_nullable(true)).collect_vec()))
}

fn sort_column(inputs: &mut Inputs, key: &SortExpr) -> SortColumn {
    let options = SortOptions { descending: !key.asc, nulls_first: key.nulls_first };
    SortColumn { index: inputs.column(&key.expr), options, starts: Break::Peers }
}

pub fn unaliased(expr: &Expr) -> &Expr {
    if let Expr::Alias(alias) = expr { unaliased(&alias.expr) } else { expr }
}

fn all_columns(plan: &LogicalPlan) -> Wanted {
    plan.schema().columns().into_iter().collect()
}

/// `wanted`, and what `exprs` read.
fn reading<'a>(wanted: &'a Wanted, exprs: impl IntoIterator<Item = &'a Expr>) -> Wanted {
    exprs.into_iter().flat_map(Expr::column_refs).chain(wanted).cloned().collect()
}

fn wanted_in(schema: &DFSchema, wanted: &Wanted) -> Vec<usize> {
    schema.columns().iter().positions(|column| wanted.contains(column)).collect()
}

fn select(schema: &DFSchema, columns: impl IntoIterator<Item = usize>) -> Result<DFSchemaRef> {
    let fields = columns
        .into_iter()
        .map(|index| schema.qualified_field(index))
        .map(|(table, field)| (table.cloned(), field.clone()));
    Ok(Arc::new(DFSchema::new_with_metadata(fields.collect(), Metadata::new())?))
}
