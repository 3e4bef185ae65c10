//! The nodes of a plan.

use std::sync::Arc;

use datafusion::common::{DFSchemaRef, JoinConstraint, JoinType, NullEquality};
use datafusion::logical_expr::{self as fusion, EmptyRelation, Filter, Limit, LogicalPlan, Projection, Sort, Union};
use serde::{Deserialize, Serialize};

use super::expr::{Expr, SortKey, Typed};
use super::function::Aggregate;
use super::scan::Scan;
use super::value::{Rows, Schema};
use super::{Decoder, Encoder, all, place, unknown};
use crate::error::Result;
use crate::execution::buckets::Bucket;
use crate::execution::generate::Generate;
use crate::execution::received::Received;
use crate::execution::transform::{Script, Transform};
use crate::execution::window::{Bound, Frame, Units, Window, WindowCall};
use crate::formats::{LineFormat, Storage};
use crate::functions::user::Resource;
use crate::functions::{Generator, WindowFunction, Windowed};
use crate::types::{Field, Type};

const JOIN_TYPES: [JoinType; 10] = {
    use JoinType::*;
    [Inner, Left, Right, Full, LeftSemi, RightSemi, LeftAnti, RightAnti, LeftMark, RightMark]
};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    node: Node,
    schema: Schema,
    inputs: Vec<Plan>,
}

#[derive(Serialize, Deserialize)]
enum Node {
    Scan(Box<Scan>),
    Rows(Vec<Rows>),
    Received { stage: usize },
    Empty { has_row: bool },
    Projection(Vec<Expr>),
    Filter(Expr),
    Sort { keys: Vec<SortKey>, fetch: Option<usize> },
    Limit { skip: Option<Expr>, fetch: Option<Expr> },
    Union,
    Aggregate { keys: Vec<Expr>, calls: Vec<Expr> },
    Join { kind: usize, on: Vec<[Expr; 2]>, filter: Option<Expr>, null_safe: bool, null_aware: bool },
    Window { partition_by: Vec<Expr>, order_by: Vec<SortKey>, calls: Vec<Call> },
    Generate { rows: Typed, columns: Vec<Field>, position: bool, spread: bool, outer: bool },
    Transform { values: Vec<Expr>, command: String, lines: [Lines; 2], resources: Vec<Resource> },
}

#[derive(Serialize, Deserialize)]
struct Call {
    name: String,
    function: WindowFunction<Aggregate>,
    args: Vec<Typed>,
    returns: Type,
    ignore_nulls: bool,
    distinct: bool,
    filter: Option<Expr>,
    units: Units,
    bounds: [Bound<Typed>; 2],
    /// The type of the key that the bounds are measured on.
    key: Option<Type>,
}

#[derive(Serialize, Deserialize)]
struct Lines(Storage, Vec<Field>, bool);

impl Encoder<'_> {
    #[recursive::recursive]
    pub fn plan(&mut self, plan: &LogicalPlan) -> Result<Plan> {
        let inputs = all(plan.inputs(), |input| self.plan(input))?;
        Ok(Plan { node: self.node(plan)?, schema: Schema::new(plan.schema())?, inputs })
    }

    fn node(&mut self, plan: &LogicalPlan) -> Result<Node> {
        let optional = |expr: Option<&fusion::Expr>| expr.map(Expr::new).transpose();
        Ok(match plan {
            LogicalPlan::TableScan(scan) => match self.scan(scan)? {
                Some(shared) => Node::Scan(shared.into()),
                None => Node::Rows(self.scanned_rows(scan)?),
            },
            LogicalPlan::Values(_) => Node::Rows(self.rows(plan)?),
            LogicalPlan::EmptyRelation(empty) => Node::Empty { has_row: empty.produce_one_row },
            LogicalPlan::Projection(projection) => Node::Projection(all(&projection.expr, Expr::new)?),
            LogicalPlan::Filter(filter) => Node::Filter(Expr::new(&filter.predicate)?),
            LogicalPlan::Sort(sort) => Node::Sort { keys: all(&sort.expr, SortKey::new)?, fetch: sort.fetch },
            LogicalPlan::Limit(limit) => {
                Node::Limit { skip: optional(limit.skip.as_deref())?, fetch: optional(limit.fetch.as_deref())? }
            }
            LogicalPlan::Union(_) => Node::Union,
            LogicalPlan::Aggregate(groups) => {
                Node::Aggregate { keys: all(&groups.group_expr, Expr::new)?, calls: all(&groups.aggr_expr, Expr::new)? }
            }
            LogicalPlan::Join(join) => Node::Join {
                kind: place(&JOIN_TYPES, &join.join_type)?,
                on: all(&join.on, |(left, right)| Ok([Expr::new(left)?, Expr::new(right)?]))?,
                filter: optional(join.filter.as_ref())?,
                null_safe: join.null_equality == NullEquality::NullEqualsNull,
                null_aware: join.null_aware,
            },
            _ if let Some(received) = Received::of(plan) => Node::Received { stage: received.stage },
            _ if let Some(window) = Window::of(plan) => Node::Window {
                partition_by: all(&window.partition_by, Expr::new)?,
                order_by: all(&window.order_by, SortKey::new)?,
                calls: all(&window.calls, Call::new)?,
            },
            _ if let Some(generate) = Generate::of(plan) => {
                let Generator { ref rows, ref columns, position, spread, outer } = generate.generator;
                Node::Generate { rows: Typed::new(rows)?, columns: columns.clone(), position, spread, outer }
            }
            _ if let Some(Transform { values, script, .. }) = Transform::of(plan) => Node::Transform {
                values: all(values, Expr::new)?,
                command: script.command.clone(),
                lines: [&script.input, &script.output]
                    .map(|lines| Lines(lines.storage.clone(), lines.columns.clone(), lines.nests_as_json)),
                resources: script.resources.clone(),
            },
            other => return Err(unknown(other.display())),
        })
    }
}

impl Call {
    fn new(WindowCall { name, bound, frame, distinct, filter }: &WindowCall) -> Result<Self> {
        let bound_of = |bound: &Bound| bound.clone().try_map(|offset| Typed::new(&offset));
        Ok(Self {
            name: name.clone(),
            function: bound.function.clone().try_map(|function| Aggregate::new(&function))?,
            args: all(&bound.args, Typed::new)?,
            returns: bound.returns.clone(),
            ignore_nulls: bound.ignore_nulls,
            distinct: *distinct,
            filter: filter.as_ref().map(Expr::new).transpose()?,
            units: frame.units,
            bounds: [bound_of(&frame.start)?, bound_of(&frame.end)?],
            key: frame.key().cloned(),
        })
    }
}

impl Decoder<'_> {
    #[recursive::recursive]
    pub fn plan(&mut self, Plan { node, schema, inputs }: Plan) -> Result<LogicalPlan> {
        let inputs = all(inputs, |input| self.plan(input).map(Arc::new))?;
        self.node(node, schema.open()?, inputs)
    }

    fn node(&mut self, node: Node, schema: DFSchemaRef, inputs: Vec<Arc<LogicalPlan>>) -> Result<LogicalPlan> {
        let input = || inputs[0].clone();
        let owned_input = || LogicalPlan::clone(&inputs[0]);
        Ok(match node {
            Node::Scan(scan) => self.scan(*scan)?,
            Node::Rows(rows) => {
                let store = self.engine.store();
                Received::plan(0, schema, Bucket { pieces: all(rows, |rows| store.keep(rows.open()?))? })
            }
            Node::Received { stage } => Received::plan(stage, schema, self.received.remove(&stage).unwrap_or_default()),
            Node::Empty { has_row } => LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: has_row, schema }),
            Node::Projection(exprs) => {
                LogicalPlan::Projection(Projection::try_new_with_schema(self.exprs(exprs)?, input(), schema)?)
            }
            Node::Filter(condition) => LogicalPlan::Filter(Filter::try_new(self.expr(condition)?, input())?),
            Node::Sort { keys, fetch } => {
                LogicalPlan::Sort(Sort { expr: self.sort_keys(keys)?, input: input(), fetch })
            }
            Node::Limit { skip, fetch } => {
                let (skip, fetch) = (self.optional(skip)?.map(Box::new), self.optional(fetch)?.map(Box::new));
                LogicalPlan::Limit(Limit { skip, fetch, input: input() })
            }
            Node::Union => LogicalPlan::Union(Union { inputs, schema }),
            Node::Aggregate { keys, calls } => {
                let (keys, calls) = (self.exprs(keys)?, self.exprs(calls)?);
                LogicalPlan::Aggregate(fusion::Aggregate::try_new_with_schema(input(), keys, calls, schema)?)
            }
            Node::Join { kind, on, filter, null_safe, null_aware } => LogicalPlan::Join(fusion::Join {
                left: input(),
                right: inputs[1].clone(),
                on: all(on, |[left, right]| Ok((self.expr(left)?, self.expr(right)?)))?,
                filter: self.optional(filter)?,
                join_type: JOIN_TYPES[kind],
                join_constraint: JoinConstraint::On,
                schema,
                null_equality: if null_safe { NullEquality::NullEqualsNull } else { NullEquality::NullEqualsNothing },
                null_aware,
                null_aware_value_keys: 0,
            }),
            Node::Window { partition_by, order_by, calls } => {
                let calls = all(calls, |call| self.window_call(call))?;
                Window::new(owned_input(), self.exprs(partition_by)?, self.sort_keys(order_by)?, calls)?.into_plan()
            }
            Node::Generate { rows, columns, position, spread, outer } => {
                let names = columns.iter().map(|column| column.name.clone()).collect();
                let generator = Generator { rows: self.typed(rows)?, columns, position, spread, outer };
                Generate::new(owned_input(), generator, names)?.into_plan()
            }
            Node::Transform { values, command, lines, resources } => {
                let host = self.host_for(&format!("the script '{command}'"))?;
                let [sent, read] = lines.map(|Lines(storage, columns, json)| LineFormat::new(&storage, columns, json));
                let script = Script { command, input: sent?, output: read?, resources, host };
                let names = schema.fields().iter().map(|field| field.name().clone()).collect();
                Transform::new(owned_input(), self.exprs(values)?, script.into(), names)?.into_plan()
            }
        })
    }

    fn window_call(&self, call: Call) -> Result<WindowCall> {
        let Call { name, function, args, returns, ignore_nulls, distinct, filter, units, bounds, key } = call;
        let [start, end] = bounds.map(|bound| bound.try_map(|offset| self.typed(offset)));
        let function = function.try_map(|function| self.aggregate(function))?;
        let bound = Windowed { args: all(args, |arg| self.typed(arg))?, returns, function, ignore_nulls };
        let frame = Frame::new(units, start?, end?, key.as_slice())?;
        Ok(WindowCall { name, bound, frame, distinct, filter: self.optional(filter)? })
    }
}
