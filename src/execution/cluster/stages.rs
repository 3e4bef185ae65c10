//! Cuts a plan into stages, between which rows change tasks.
//!
//! The rows of a stage are its tasks', one after another, and a task receives rows in that order. So a group meets its
//! rows in the same order as on one machine. A plan whose tables are small stays whole, as one task.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, JoinType};
use datafusion::logical_expr::{Aggregate, Expr, FetchType, Join, Limit, LogicalPlan, Projection, SkipType, lit};
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::execution::Route;
use crate::execution::aggregate::phases;
use crate::execution::buckets::Bucket;
use crate::execution::estimate::Estimate;
use crate::execution::planner::{calls_stateful, join_keys, unaliased};
use crate::execution::received::Received;
use crate::execution::transform::Transform;
use crate::execution::window::Window;

/// A side of a join is sent to every task if it has no more rows than so many tasks would.
const BROADCAST_TASKS: f64 = 2.0;

pub struct Stage {
    /// With [`Route::Keys`], the keys follow the columns of each plan.
    pub branches: Vec<Branch>,
    pub route: Route,
    pub nodes: Vec<usize>,
}

/// The tasks of a stage that run the same plan, each on its share of the table or with its keys. A union has several.
pub struct Branch {
    pub plan: LogicalPlan,
    pub tasks: usize,
}

#[derive(Clone, Copy)]
pub struct Sizing {
    pub least_task_rows: usize,
    pub most_tasks: usize,
}

pub fn cut(plan: &LogicalPlan, sizing: Sizing) -> Result<Vec<Stage>> {
    let mut cutter = Cutter { sizing, stages: Vec::new(), nodes_seen: 0 };
    let Open { branches, nodes, .. } = cutter.open(plan, &[])?;
    cutter.stages.push(Stage { branches, route: Route::Shell, nodes });
    Ok(cutter.stages)
}

impl Stage {
    pub fn tasks(&self) -> usize {
        self.branches.iter().map(|branch| branch.tasks).sum()
    }

    pub fn inputs(&self) -> Vec<usize> {
        self.branches.iter().flat_map(Branch::inputs).unique().collect()
    }
}

impl Branch {
    /// The stages whose rows it receives.
    pub fn inputs(&self) -> Vec<usize> {
        let (mut stages, mut unseen) = (Vec::new(), vec![&self.plan]);
        while let Some(plan) = unseen.pop() {
            stages.extend(Received::of(plan).map(|received| received.stage));
            unseen.extend(plan.inputs());
        }
        stages
    }
}

/// A stage that can still take more steps.
#[derive(Default)]
struct Open {
    branches: Vec<Branch>,
    nodes: Vec<usize>,
    /// Rows that are equal in these columns are in one task. Empty if there are no such.
    keyed_by: Vec<Column>,
    /// Whether a second run could give other values. Tasks that had read different runs would then share some rows.
    is_volatile: bool,
}

impl Open {
    fn new(plan: LogicalPlan, tasks: usize) -> Self {
        Self { branches: vec![Branch { plan, tasks }], ..Self::default() }
    }

    fn tasks(&self) -> usize {
        self.branches.iter().map(|branch| branch.tasks).sum()
    }

    fn keeps_together(&self, keys: &[Expr]) -> bool {
        let is_key = |column| keys.iter().any(|key| unaliased(key).try_as_col() == Some(column));
        self.tasks() == 1 || !self.keyed_by.is_empty() && self.keyed_by.iter().all(is_key)
    }

    fn map(self, mut step: impl FnMut(LogicalPlan) -> Result<LogicalPlan>) -> Result<Self> {
        let branch = |Branch { plan, tasks }| Ok::<_, Error>(Branch { plan: step(plan)?, tasks });
        Ok(Self { branches: self.branches.into_iter().map(branch).try_collect()?, ..self })
    }

    /// Each task goes on with `node`.
    fn then(self, node: &LogicalPlan) -> Result<Self> {
        self.map(|input| with_inputs(node, vec![input]))
    }

    /// All of `inputs`, which have one task each, as that of `node`.
    fn together(node: &LogicalPlan, inputs: Vec<Self>) -> Result<Self> {
        let all = Self::side_by_side(inputs);
        let plan = with_inputs(node, all.branches.into_iter().map(|branch| branch.plan).collect())?;
        Ok(Self { nodes: all.nodes, is_volatile: all.is_volatile, ..Self::new(plan, 1) })
    }

    fn side_by_side(inputs: Vec<Self>) -> Self {
        inputs.into_iter().fold(Self::default(), |mut all, input| {
            all.branches.extend(input.branches);
            all.nodes.extend(input.nodes);
            all.is_volatile |= input.is_volatile;
            all
        })
    }
}

struct Cutter {
    sizing: Sizing,
    stages: Vec<Stage>,
    nodes_seen: usize,
}

impl Cutter {
    /// If the rows of `plan` go on to be `grouped_by` some columns, only their order in a group shows.
    #[recursive::recursive]
    fn open(&mut self, plan: &LogicalPlan, grouped_by: &[Column]) -> Result<Open> {
        let is_stateful = calls_stateful(plan)? || Transform::of(plan).is_some();
        let grouped_below = match plan {
            _ if is_stateful => Vec::new(),
            LogicalPlan::Aggregate(aggregate) => columns_among(&aggregate.group_expr),
            LogicalPlan::Projection(projection) => {
                let source = |column| projection.schema.maybe_index_of_column(column).map(|at| &projection.expr[at]);
                columns_among(grouped_by.iter().filter_map(source))
            }
            _ => Vec::new(),
        };
        let inputs: Vec<_> = plan.inputs().into_iter().map(|input| self.open(input, &grouped_below)).try_collect()?;
        let mut open = if inputs.is_empty() {
            Open::new(plan.clone(), self.tasks_of(plan))
        } else if is_stateful || inputs.iter().all(|input| input.tasks() == 1) {
            Open::together(plan, inputs.into_iter().map(|input| self.gather(input)).try_collect()?)?
        } else {
            self.spread(plan, inputs, grouped_by)?
        };
        // A filter only ever drops a row, and does not change where it goes.
        open.is_volatile |= !matches!(plan, LogicalPlan::Filter(_)) && (is_stateful || is_volatile(plan)?);
        open.nodes.push(self.nodes_seen);
        self.nodes_seen += 1;
        Ok(open)
    }

    fn tasks_of(&self, leaf: &LogicalPlan) -> usize {
        let LogicalPlan::TableScan(_) = leaf else { return 1 };
        (Estimate::of(leaf).rows as usize / self.sizing.least_task_rows).clamp(1, self.sizing.most_tasks)
    }

    fn spread(&mut self, plan: &LogicalPlan, mut inputs: Vec<Open>, grouped_by: &[Column]) -> Result<Open> {
        if let LogicalPlan::Union(union) = plan {
            let renamed = |input: LogicalPlan| {
                let columns = input.schema().columns().into_iter().map(Expr::Column).collect();
                Ok(LogicalPlan::Projection(Projection::try_new_with_schema(
                    columns,
                    input.into(),
                    union.schema.clone(),
                )?))
            };
            return Open::side_by_side(inputs).map(renamed);
        }
        let input = inputs.remove(0);
        match plan {
            LogicalPlan::Join(join) => self.join(plan, join, [input, inputs.remove(0)]),
            LogicalPlan::Aggregate(aggregate) => self.aggregate(plan, aggregate, input),
            LogicalPlan::Projection(projection) => {
                let keyed_by = renamed(&input.keyed_by, &projection.expr, plan);
                Ok(Open { keyed_by, ..input.then(plan)? })
            }
            LogicalPlan::Sort(sort) if sort.fetch.is_some() => self.gather(input.then(plan)?)?.then(plan),
            LogicalPlan::Sort(_) => {
                self.bring_together(input, grouped_by.iter().cloned().map(Expr::Column).collect())?.then(plan)
            }
            LogicalPlan::Limit(limit) => {
                let input = match (limit.get_skip_type()?, limit.get_fetch_type()?) {
                    (SkipType::Literal(skip), FetchType::Literal(Some(fetch))) => input.map(|input| {
                        let fetch = Some(lit(i64::try_from(skip.saturating_add(fetch)).unwrap_or(i64::MAX)).into());
                        Ok(LogicalPlan::Limit(Limit { skip: None, fetch, input: input.into() }))
                    })?,
                    _ => input,
                };
                self.gather(input)?.then(plan)
            }
            _ if let Some(window) = Window::of(plan) => {
                self.bring_together(input, window.partition_by.clone())?.then(plan)
            }
            _ => input.then(plan),
        }
    }

    fn aggregate(&mut self, plan: &LogicalPlan, aggregate: &Aggregate, mut input: Open) -> Result<Open> {
        let has_sets = matches!(aggregate.group_expr[..], [Expr::GroupingSet(_)]);
        let keys = if has_sets { Vec::new() } else { aggregate.group_expr.clone() };
        if !input.keeps_together(&keys) {
            input.is_volatile |= is_volatile(plan)?;
            if let Some((first, last)) = phases::split(aggregate)? {
                let mut states = input.then(&first)?;
                states.nodes.push(self.nodes_seen);
                states.keyed_by.clear();
                return self.finish_groups(states, &LogicalPlan::Aggregate(last.clone()), last.group_expr);
            }
            if let Some(distinct) = phases::distinct_rows(aggregate)? {
                input = input.then(&distinct)?;
            }
        }
        self.finish_groups(input, plan, keys)
    }

    fn finish_groups(&mut self, input: Open, aggregate: &LogicalPlan, keys: Vec<Expr>) -> Result<Open> {
        let input = self.bring_together(input, keys.clone())?;
        Ok(Open { keyed_by: renamed(&input.keyed_by, &keys, aggregate), ..input.then(aggregate)? })
    }

    fn join(&mut self, plan: &LogicalPlan, join: &Join, [left, right]: [Open; 2]) -> Result<Open> {
        use JoinType::*;
        let keys = join_keys(join)?;
        let is_small = |side: &LogicalPlan| {
            keys[0].is_empty() || Estimate::of(side).rows <= BROADCAST_TASKS * self.sizing.least_task_rows as f64
        };
        // A side can be copied to every task only if none of its rows comes out alone.
        let copies_right =
            matches!(join.join_type, Inner | Left | LeftSemi | LeftAnti | LeftMark) && is_small(&join.right);
        let copies_left =
            matches!(join.join_type, Inner | Right | RightSemi | RightAnti | RightMark) && is_small(&join.left);
        let prefers_left = Estimate::of(&join.left).rows < Estimate::of(&join.right).rows;
        if copies_left || copies_right {
            let copies_left = copies_left && (prefers_left || !copies_right);
            let (copied, mut kept) = if copies_left { (left, right) } else { (right, left) };
            kept.is_volatile |= copied.is_volatile;
            let copied = self.close(copied, Route::Broadcast)?;
            let sides = |kept| if copies_left { vec![copied.clone(), kept] } else { vec![kept, copied.clone()] };
            return kept.map(|kept| with_inputs(plan, sides(kept)));
        }
        let is_volatile = left.is_volatile || right.is_volatile || is_volatile(plan)?;
        if is_volatile || keys[0].is_empty() {
            return Open::together(plan, vec![self.gather(left)?, self.gather(right)?]);
        }
        let (tasks, [left_keys, right_keys]) = (left.tasks().max(right.tasks()).min(self.sizing.most_tasks), keys);
        let sides =
            vec![self.close(left, Route::Keys(left_keys, tasks))?, self.close(right, Route::Keys(right_keys, tasks))?];
        Ok(Open::new(with_inputs(plan, sides)?, tasks))
    }

    fn gather(&mut self, input: Open) -> Result<Open> {
        self.bring_together(input, Vec::new())
    }

    /// Puts the rows that are equal in `keys` into one task.
    fn bring_together(&mut self, input: Open, mut keys: Vec<Expr>) -> Result<Open> {
        if input.keeps_together(&keys) {
            return Ok(input);
        }
        let is_volatile = input.is_volatile;
        if is_volatile || keys.iter().any(Expr::is_volatile) {
            keys.clear();
        }
        let tasks = if keys.is_empty() { 1 } else { input.tasks().min(self.sizing.most_tasks) };
        let keyed_by = Some(columns_among(&keys)).filter(|columns| columns.len() == keys.len()).unwrap_or_default();
        Ok(Open { keyed_by, is_volatile, ..Open::new(self.close(input, Route::Keys(keys, tasks))?, tasks) })
    }

    /// Ends a stage, and gives the leaf that receives its rows.
    fn close(&mut self, mut open: Open, route: Route) -> Result<LogicalPlan> {
        let schema = open.branches[0].plan.schema().clone();
        if let Route::Keys(keys, _) = &route {
            let keys = keys.iter().enumerate().map(|(at, key)| unaliased(key).clone().alias(format!("key {at}")));
            let columns = schema.columns().into_iter().map(Expr::Column).chain(keys).collect_vec();
            open = open.map(|plan| Ok(LogicalPlan::Projection(Projection::try_new(columns.clone(), plan.into())?)))?;
        }
        self.stages.push(Stage { branches: open.branches, route, nodes: open.nodes });
        Ok(Received::plan(self.stages.len() - 1, schema, Bucket::default()))
    }
}

fn with_inputs(node: &LogicalPlan, inputs: Vec<LogicalPlan>) -> Result<LogicalPlan> {
    if let LogicalPlan::Union(union) = node {
        let inputs = inputs.into_iter().map(Arc::new).collect();
        return Ok(LogicalPlan::Union(datafusion::logical_expr::Union { inputs, schema: union.schema.clone() }));
    }
    let mut inputs = inputs.into_iter();
    Ok(node.clone().map_children(|old| Ok(Transformed::yes(inputs.next().unwrap_or(old))))?.data)
}

fn is_volatile(node: &LogicalPlan) -> Result<bool> {
    let visit =
        |expr: &Expr| Ok(if expr.is_volatile() { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
    Ok(node.apply_expressions(visit)? == TreeNodeRecursion::Stop)
}

fn columns_among<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Column> {
    exprs.into_iter().filter_map(|expr| unaliased(expr).try_as_col().cloned()).collect()
}

/// What `node`, whose first columns are `exprs`, calls `columns`. Empty unless it has them all.
fn renamed(columns: &[Column], exprs: &[Expr], node: &LogicalPlan) -> Vec<Column> {
    let place = |column| exprs.iter().position(|expr| unaliased(expr).try_as_col() == Some(column));
    let renamed = columns.iter().map(|column| Some(node.schema().qualified_field(place(column)?).into()));
    renamed.collect::<Option<_>>().unwrap_or_default()
}
