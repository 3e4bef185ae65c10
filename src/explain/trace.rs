//! `TRACE`: the first rows and the row count after each clause.
//!
//! The rows of a step are kept, and the rest of the query reads them, so that what is shown is what goes on. Only a
//! large step that must give the same rows every time is not kept: it is counted and sampled, which needs no memory.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use datafusion::common::JoinType;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, col, ident};
use itertools::Itertools;

use super::sql::{Text, type_of_arrow};
use super::steps::{Describer, counted};
use crate::analyzer::{Analyzer, Environment, Legend, Observer, Step};
use crate::error::Result;
use crate::execution::Engine;
use crate::execution::scan::{self, PartitionSnapshot, TableSnapshot};
use crate::execution::window::{Frame, Window, WindowCall};
use crate::formats::{Format, RowsWriter, Storage, StoredAs};
use crate::functions::{Registry, Typed};
use crate::output::Rows;
use crate::syntax::ast;
use crate::types::{Field, Type};

const MOST_ROWS_KEPT: usize = 100_000;

/// One table for each step of `query`, with at most `rows_shown` rows.
pub fn trace(query: &ast::Query, rows_shown: usize, env: Environment, engine: &Engine) -> Result<Vec<Rows>> {
    let mut tracer = Tracer {
        env,
        engine,
        rows_shown,
        open: vec![Section::default()],
        done: Vec::new(),
        definitions: HashMap::new(),
    };
    Analyzer::new(env).observed_by(&mut tracer).query(query)?;
    tracer.leave();
    let steps = tracer
        .done
        .into_iter()
        .flat_map(|section| section.steps.into_iter().map(move |step| (section.name.clone(), step)));
    let titled = |(index, (section, (title, rows))): (usize, (String, (String, Rows)))| {
        let section = if section.is_empty() { section } else { format!("{section}: ") };
        rows.titled(format!("{}. {section}{title}", index + 1))
    };
    Ok(steps.enumerate().map(titled).collect())
}

struct Tracer<'a> {
    env: Environment<'a>,
    engine: &'a Engine,
    rows_shown: usize,
    open: Vec<Section>,
    /// Inner queries end first, and so come first.
    done: Vec<Section>,
    definitions: HashMap<String, Text>,
}

/// The steps of one query or subquery, each with its title.
#[derive(Default)]
struct Section {
    name: String,
    steps: Vec<(String, Rows)>,
}

impl Observer for Tracer<'_> {
    fn enter(&mut self, name: String) {
        let outer =
            self.open.last().map(|outer| &outer.name).filter(|outer| !outer.is_empty() && name.starts_with("branch"));
        let name = outer.map_or(name.clone(), |outer| format!("{outer}, {name}"));
        self.open.push(Section { name, steps: Vec::new() });
    }

    fn leave(&mut self) {
        let Some(section) = self.open.pop() else { return };
        let titles = |section: &Section| section.steps.iter().map(|(title, _)| title.clone()).collect_vec();
        let is_shared = section.name.starts_with("CTE") || section.name.starts_with("view");
        if !(is_shared && self.done.iter().any(|known| known.name == section.name && titles(known) == titles(&section)))
        {
            self.done.push(section);
        }
    }

    fn step(&mut self, Step { clause, plan, columns }: Step, legend: &Legend) -> Result<LogicalPlan> {
        // It has no rows of its own, only rows for each row of the query around it.
        if plan.exists(|node| Ok(node.contains_outer_reference()))? {
            return Ok(plan);
        }
        let mut describer = Describer::new(legend);
        describer.writer.definitions = mem::take(&mut self.definitions);
        describer.describe(&plan);
        describer.writer.qualifies = false;
        let heading =
            |(name, value): (Option<String>, Typed)| (name.unwrap_or_else(|| describer.writer.sql(&value.expr)), value);
        let mut columns = columns.into_iter().map(heading).collect_vec();
        let detail =
            Window::of(&plan).and_then(|window| describer.arrangement(window)).map(|(_, detail)| format!(" {detail}"));
        self.definitions = describer.writer.definitions;

        let window = Window::of(&plan).map(with_keys_as_columns).transpose()?;
        let (plan, count) = self.settle(window.clone().map_or(plan, Window::into_plan))?;
        let shown = match window {
            Some(window) => self.with_frames(plan.clone(), &window, &mut columns)?,
            None => plan.clone(),
        };
        let rows = self.first_rows(shown, columns)?;
        let cut =
            if count > self.rows_shown { format!(", the first {} shown", self.rows_shown) } else { String::new() };
        let title = format!("{clause}{} ({}{cut})", detail.unwrap_or_default(), counted(count, "row"));
        if let Some(section) = self.open.last_mut() {
            section.steps.push((title, rows));
        }
        Ok(plan)
    }
}

impl Tracer<'_> {
    /// A plan that gives the same rows each time that it runs, and how many.
    fn settle(&self, plan: LogicalPlan) -> Result<(LogicalPlan, usize)> {
        let is_volatile = plan.exists(|node| Ok(node.expressions().iter().any(Expr::is_volatile)))?;
        if !is_volatile && let count @ MOST_ROWS_KEPT.. = self.count(&plan)? {
            return Ok((plan, count));
        }
        let fields =
            plan.schema().fields().iter().map(|field| Field::new(field.name(), type_of_arrow(field.data_type())));
        let (columns, cache) = (fields.collect_vec(), self.engine.cache());
        let (mut kept, mut count) = (RowsWriter::new(&columns, cache), 0);
        for batch in self.engine.run_here(plan)? {
            let batch = batch?;
            count += batch.num_rows();
            kept.write(&batch)?;
        }
        let names = columns.iter().map(|column| column.name.clone()).collect_vec();
        let format = Format::new(&Storage::new(StoredAs::TextFile), [], false)?;
        let files = vec![Arc::new(kept.finish("trace")?)].into();
        let partitions = vec![PartitionSnapshot { values: Vec::new(), format, columns: columns.clone(), files }];
        let table = TableSnapshot {
            name: "trace".into(),
            columns,
            partition_columns: Vec::new(),
            partitions,
            cache: cache.clone(),
        };
        let scan = scan::plan(table, names.iter().cloned().chain(["file".into()]).collect())?;
        Ok((LogicalPlanBuilder::from(scan).project(names.iter().map(ident))?.build()?, count))
    }

    fn count(&self, plan: &LogicalPlan) -> Result<usize> {
        // `FROM a, b` has its conditions in `WHERE`, and without them far too many rows to go through.
        if let LogicalPlan::Join(join) = plan
            && join.join_type == JoinType::Inner
            && join.filter.is_none()
        {
            return Ok(self.count(&join.left)?.saturating_mul(self.count(&join.right)?));
        }
        let count = Registry::built_in().aggregate("count", &[], self.env.context)?;
        let call = count.function.call(count.args.into_iter().map(|arg| arg.expr).collect()).alias("count");
        let counting = LogicalPlanBuilder::from(plan.clone()).aggregate(Vec::<Expr>::new(), [call])?.build()?;
        let in_batch =
            |batch: RecordBatch| batch.column(0).as_primitive::<Int64Type>().values().iter().sum::<i64>() as usize;
        self.engine.run_here(counting)?.map_ok(in_batch).sum()
    }

    fn first_rows(&self, plan: LogicalPlan, columns: Vec<(String, Typed)>) -> Result<Rows> {
        let exprs =
            columns.iter().enumerate().map(|(index, (_, value))| value.expr.clone().alias(format!("shown{index}")));
        let plan = LogicalPlanBuilder::from(plan)
            .limit(0, Some(self.rows_shown.min(i32::MAX as usize)))?
            .project(exprs)?
            .build()?;
        let batches: Vec<_> = self.engine.run_here(plan)?.try_collect()?;
        let fields = columns.into_iter().map(|(name, value)| Field::new(name, value.ty)).collect();
        Ok(Rows::new(fields, batches.into_iter().map(Ok)))
    }

    /// The rows that `window` gave, in its order. Where it has frames, the rows are numbered within their partition,
    /// and a column after each call says which of them are in its frame.
    fn with_frames(
        &self,
        rows: LogicalPlan,
        window: &Window,
        columns: &mut Vec<(String, Typed)>,
    ) -> Result<LogicalPlan> {
        let (functions, context) = (Registry::built_in(), self.env.context);
        let call = |name: String, function: &str, args: &[Typed], frame: &Frame| -> Result<WindowCall> {
            let bound = functions.window(function, args, context)?;
            Ok(WindowCall { name, bound, frame: frame.clone(), distinct: false, filter: None })
        };
        let over = |input, calls| {
            Window::new(input, window.partition_by.clone(), window.order_by.clone(), calls).map(Window::into_plan)
        };
        let number = Typed::new(col("row"), Type::Int);
        let mut plan = over(rows, vec![call("row".into(), "row_number", &[], &Frame::default())?])?;
        let mut edges = Vec::new();
        for (index, framed) in window.calls.iter().enumerate().filter(|(_, call)| call.bound.function.uses_frame()) {
            let [first, last] = ["first", "last"].map(|edge| format!("{edge}{index}"));
            edges.push(call(first.clone(), "first_value", std::slice::from_ref(&number), &framed.frame)?);
            edges.push(call(last.clone(), "last_value", std::slice::from_ref(&number), &framed.frame)?);
            let pieces = vec![
                Typed::string("rows "),
                Typed::new(col(first), Type::Int),
                Typed::string("-"),
                Typed::new(col(last), Type::Int),
            ];
            let span = functions.scalar(
                "nvl",
                vec![functions.scalar("concat", pieces, context)?, Typed::string("no rows")],
                context,
            )?;
            let position = columns.iter().position(|(_, value)| value.expr == ident(&framed.name));
            columns.insert(position.map_or(columns.len(), |position| position + 1), ("frame".into(), span));
        }
        if !edges.is_empty() {
            plan = over(plan, edges)?;
            columns.insert(0, ("row".into(), number.clone()));
        }
        let keys = window.partition_by.iter().chain([&number.expr]).map(|key| key.clone().sort(true, true));
        Ok(LogicalPlanBuilder::from(plan).sort(keys)?.build()?)
    }
}

/// `window` with its keys computed below it, so that its rows can be put in its order again: a key may be `rand()`.
fn with_keys_as_columns(window: &Window) -> Result<Window> {
    let (mut partition_by, mut order_by) = (window.partition_by.clone(), window.order_by.clone());
    let mut exprs = window.input.schema().columns().into_iter().map(Expr::Column).collect_vec();
    for key in partition_by.iter_mut().chain(order_by.iter_mut().map(|key| &mut key.expr)) {
        let name = format!("key{}", exprs.len());
        exprs.push(mem::replace(key, col(&name)).alias(name));
    }
    let input = LogicalPlanBuilder::from(window.input.clone()).project(exprs)?.build()?;
    Window::new(input, partition_by, order_by, window.calls.clone())
}
