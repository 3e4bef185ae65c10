//! A plan as a list of steps, in the order in which they run.

use datafusion::common::{JoinType, NullEquality};
use datafusion::logical_expr::{
    Aggregate, Expr, FetchType, GroupingSet, Join, Limit, LogicalPlan, Operator, Projection, SkipType, TableScan,
    binary_expr, lit,
};
use itertools::Itertools;
use serde::Serialize;

use super::sql::{Text, Writer, is_named, shown};
use crate::analyzer::{Legend, label};
use crate::execution::generate::Generate;
use crate::execution::scan::{self, TableSnapshot};
use crate::execution::transform::Transform;
use crate::execution::window::{Bound, Frame, Units, Window, WindowCall};
use crate::functions::{KernelFunction, Typed, WindowFunction};

/// More of a long list than this is only counted.
const MOST_LISTED: usize = 5;

#[derive(Serialize)]
pub struct Step {
    pub step: usize,
    pub operator: &'static str,
    pub inputs: Vec<usize>,
    pub detail: String,
    /// The node of the plan that it finishes, counted in post-order.
    #[serde(skip)]
    pub node: Option<usize>,
}

/// Walks plans from their leaves up, learning on the way what their unnamed columns stand for.
pub struct Describer<'a> {
    pub writer: Writer<'a>,
    pub steps: Vec<Step>,
    nodes_seen: usize,
}

impl<'a> Describer<'a> {
    pub fn new(legend: &'a Legend) -> Self {
        Self { writer: Writer::new(legend), steps: Vec::new(), nodes_seen: 0 }
    }

    /// Adds the steps of `plan`, and gives the number of the last.
    pub fn describe(&mut self, plan: &LogicalPlan) -> usize {
        self.nodes_seen = 0;
        self.node(plan, true).0
    }

    pub fn push(&mut self, operator: &'static str, inputs: Vec<usize>, detail: String) -> usize {
        self.steps.push(Step { step: self.steps.len() + 1, operator, inputs, detail, node: None });
        self.steps.len()
    }

    /// The step that gives the node's rows, and whether they come from a join.
    #[recursive::recursive]
    fn node(&mut self, plan: &LogicalPlan, is_root: bool) -> (usize, bool) {
        let (mut inputs, joined): (Vec<_>, Vec<_>) =
            plan.inputs().into_iter().map(|input| self.node(input, false)).unzip();
        let is_joined = matches!(plan, LogicalPlan::Join(_)) || joined == [true];
        self.writer.qualifies = is_joined;
        self.nodes_seen += 1;
        let (operator, detail) = match plan {
            LogicalPlan::TableScan(scan) => ("Scan", self.scan(scan)),
            LogicalPlan::Projection(projection) => match self.projection(projection, is_root) {
                Some(detail) => ("Project", detail),
                None => return (inputs[0], is_joined),
            },
            LogicalPlan::Filter(filter) => ("Filter", self.writer.sql(&filter.predicate)),
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate),
            LogicalPlan::Join(join) => ("Join", self.join(join)),
            LogicalPlan::Sort(sort) => {
                let kept = sort.fetch.map(|rows| format!(", keeping the first {rows}")).unwrap_or_default();
                ("Sort", format!("by {}{kept}", self.writer.sort_keys(&sort.expr)))
            }
            LogicalPlan::Limit(limit) => ("Limit", limit_detail(limit)),
            LogicalPlan::Union(_) => ("Union", "all rows of each input, in turn".into()),
            LogicalPlan::Values(values) => ("Values", counted(values.values.len(), "row")),
            LogicalPlan::EmptyRelation(empty) if empty.produce_one_row => ("Values", "one row, with no columns".into()),
            LogicalPlan::EmptyRelation(_) => ("Values", "no rows: none could meet the query's conditions".into()),
            _ if let Some(generate) = Generate::of(plan) => ("Generate", self.generate(generate)),
            _ if let Some(transform) = Transform::of(plan) => {
                let columns = plan.schema().fields().iter().map(|field| self.writer.name(field.name())).format(", ");
                let (values, command) = (
                    self.writer.list(&transform.values),
                    self.writer.constant(&Typed::string(&transform.script.command)),
                );
                ("Transform", format!("{values} USING {command} AS {columns}"))
            }
            _ if let Some(window) = Window::of(plan) => {
                if let Some((operator, detail)) = self.arrangement(window) {
                    inputs = vec![self.push(operator, inputs, detail)];
                }
                ("Window", window.calls.iter().map(|call| self.window_call(call, window)).join(", "))
            }
            other => ("Step", other.display().to_string()),
        };
        let step = self.push(operator, inputs, detail);
        self.steps[step - 1].node = Some(self.nodes_seen - 1);
        (step, is_joined)
    }

    fn scan(&self, scan: &TableScan) -> String {
        let columns = scan.projected_schema.fields().iter().map(|field| self.writer.name(field.name())).join(", ");
        let columns = if columns.is_empty() { "no columns".into() } else { columns };
        let Some((table, kept)) = scan::snapshot_of(scan) else { return columns };
        let partitions = || kept.iter().map(|index| &table.partitions[*index]);
        let files = partitions().map(|partition| partition.files.get().map_or(0, <[_]>::len)).sum();
        let formats = partitions().map(|partition| partition.format.name().to_string()).unique();
        let mut detail = format!(
            "{}: {columns} ({})",
            table.name.strip_prefix("default.").unwrap_or(&table.name),
            formats.chain([counted(files, "file")]).join(", ")
        );
        if !table.partition_columns.is_empty() {
            detail += &format!(", {} of {}", kept.len(), counted(table.partitions.len(), "partition"));
            if !kept.is_empty() {
                let names = kept.iter().take(MOST_LISTED).map(|index| partition_name(&table, *index));
                detail += &format!(": {}{}", names.format(", "), if kept.len() > MOST_LISTED { ", ..." } else { "" });
            }
        }
        detail
    }

    /// None if it gives no column a new name and computes only what a later step will show.
    fn projection(&mut self, projection: &Projection, is_root: bool) -> Option<String> {
        let (mut items, mut is_news) = (Vec::new(), false);
        for (expr, field) in projection.expr.iter().zip(projection.schema.fields()) {
            let (text, name) = (self.writer.sql(expr), field.name());
            let source = expr.clone().unalias_nested().data;
            let is_passed_on = source.try_as_col().is_some_and(|column| column.name == *name);
            if !is_passed_on && !is_named(name) {
                is_news |= !label(name).is_empty() && source.try_as_col().is_none();
                self.writer.definitions.insert(name.clone(), self.writer.text(expr));
            }
            let alias = self.writer.name(name);
            let keeps_name = source.try_as_col().is_some_and(|column| self.writer.name(&column.name) == alias);
            let is_renamed = !is_passed_on && is_named(name) && !keeps_name;
            is_news |= is_renamed;
            items.push(if is_renamed { format!("{text} AS {alias}") } else { text });
        }
        let is_over_scan = matches!(projection.input.as_ref(), LogicalPlan::TableScan(_));
        let reshapes = projection.schema.field_names() != projection.input.schema().field_names();
        (is_news || (is_root && reshapes && !is_over_scan)).then(|| items.join(", "))
    }

    fn aggregate(&mut self, aggregate: &Aggregate) -> (&'static str, String) {
        let keys = match &aggregate.group_expr[..] {
            [Expr::GroupingSet(GroupingSet::GroupingSets(sets))] => {
                format!(
                    "GROUPING SETS ({})",
                    sets.iter().map(|set| format!("({})", self.writer.list(set))).format(", ")
                )
            }
            keys => self.writer.list(keys),
        };
        let calls = self.writer.list(&aggregate.aggr_expr);
        for expr in aggregate.group_expr.iter().chain(&aggregate.aggr_expr) {
            if let Expr::Alias(alias) = expr
                && !is_named(&alias.name)
            {
                self.writer.definitions.insert(alias.name.clone(), self.writer.text(expr));
            }
        }
        match (keys.is_empty(), calls.is_empty()) {
            (_, true) => ("Distinct", keys),
            (true, _) => ("Aggregate", format!("over all rows: {calls}")),
            _ => ("Aggregate", format!("for each {keys}: {calls}")),
        }
    }

    fn join(&mut self, join: &Join) -> String {
        let equal = |(left, right): &(Expr, Expr)| match join.null_equality {
            NullEquality::NullEqualsNothing => left.clone().eq(right.clone()),
            NullEquality::NullEqualsNull => binary_expr(left.clone(), Operator::IsNotDistinctFrom, right.clone()),
        };
        let conditions = join.on.iter().map(equal).chain(join.filter.clone()).collect_vec();
        let kind = match join.join_type {
            JoinType::Inner if conditions.is_empty() => return "CROSS JOIN: every pair of rows".into(),
            JoinType::Inner => "JOIN",
            JoinType::Left => "LEFT JOIN",
            JoinType::Right => "RIGHT JOIN",
            JoinType::Full => "FULL JOIN",
            JoinType::LeftSemi => "LEFT SEMI JOIN",
            JoinType::RightSemi => "RIGHT SEMI JOIN",
            JoinType::LeftAnti => "LEFT ANTI JOIN",
            JoinType::RightAnti => "RIGHT ANTI JOIN",
            JoinType::LeftMark | JoinType::RightMark => "LEFT JOIN",
        };
        let on = if conditions.is_empty() { "true".into() } else { self.writer.conjunction(&conditions) };
        if matches!(join.join_type, JoinType::LeftMark | JoinType::RightMark) {
            let name = format!("matched_{}", self.steps.len() + 1);
            self.writer.definitions.insert("mark".into(), Text::atom(&name));
            return format!("EXISTS (a row of the second input with {on}) AS {name}");
        }
        format!(
            "{kind} ON {on}{}",
            if join.null_aware { ", dropping a row where that is unknown (NOT IN)" } else { "" }
        )
    }

    fn generate(&self, generate: &Generate) -> String {
        let generator = &generate.generator;
        let function =
            generator.columns.iter().find_map(|column| self.writer.function_of(&column.name)).unwrap_or("explode");
        let rows = self.writer.sql(&generator.rows.expr);
        let makes_own_rows =
            KernelFunction::of(&generator.rows.expr).is_some_and(|(kernel, _)| kernel.name == function);
        let call = if makes_own_rows { rows } else { format!("{function}({rows})") };
        let columns = generator.columns.iter().map(|column| self.writer.name(&column.name)).format(", ");
        format!("{}{call} AS {columns}", if generator.outer { "OUTER " } else { "" })
    }

    /// What the window operator does with the rows before it computes anything.
    pub fn arrangement(&self, window: &Window) -> Option<(&'static str, String)> {
        let (partitions, order) = (self.writer.list(&window.partition_by), self.writer.sort_keys(&window.order_by));
        match (partitions.is_empty(), order.is_empty()) {
            (true, true) => None,
            (true, false) => Some(("Sort", format!("all rows, by {order}"))),
            (false, true) => Some(("Partition", format!("by {partitions}"))),
            (false, false) => Some(("Sort", format!("within each {partitions}, by {order}"))),
        }
    }

    fn window_call(&self, call: &WindowCall, window: &Window) -> String {
        let args = call.bound.args.iter().map(|arg| arg.expr.clone()).collect_vec();
        let mut text = match (&call.bound.function, &args[..]) {
            (WindowFunction::Shift(rows), [value, default @ ..]) => {
                let args = [value.clone(), lit(rows.abs())].into_iter().chain(default.iter().cloned()).collect_vec();
                format!("{}({})", if *rows < 0 { "lag" } else { "lead" }, self.writer.list(&args))
            }
            _ => self.writer.call(&call.name, &args, call.distinct, &[], call.filter.as_ref()),
        };
        if call.bound.ignore_nulls {
            text += " IGNORE NULLS";
        }
        if call.bound.function.uses_frame() {
            text += &format!(" OVER ({})", self.frame(&call.frame, window.order_by.is_empty()));
        }
        format!("{text} AS {}", self.writer.name(&call.name))
    }

    fn frame(&self, frame: &Frame, is_unordered: bool) -> String {
        if is_unordered && frame.units == Units::Range {
            return "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING".into();
        }
        let [start, end] = [&frame.start, &frame.end].map(|bound| match bound {
            Bound::UnboundedPreceding => "UNBOUNDED PRECEDING".into(),
            Bound::Preceding(offset) => format!("{} PRECEDING", self.writer.constant(offset)),
            Bound::CurrentRow => "CURRENT ROW".into(),
            Bound::Following(offset) => format!("{} FOLLOWING", self.writer.constant(offset)),
            Bound::UnboundedFollowing => "UNBOUNDED FOLLOWING".into(),
        });
        format!("{} BETWEEN {start} AND {end}", if frame.units == Units::Rows { "ROWS" } else { "RANGE" })
    }
}

fn limit_detail(limit: &Limit) -> String {
    let count = match limit.get_fetch_type() {
        Ok(FetchType::Literal(Some(count))) => counted(count, "row"),
        _ => "all rows".into(),
    };
    match limit.get_skip_type() {
        Ok(SkipType::Literal(skip)) if skip > 0 => format!("{count}, after the first {skip}"),
        _ => count,
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `dt=2024-01-01/region=north`
pub fn partition_name(table: &TableSnapshot, index: usize) -> String {
    let parts = table.partition_columns.iter().zip(&table.partitions[index].values);
    parts.map(|(column, value)| format!("{}={}", column.name, shown(value, &column.ty))).join("/")
}
