//! Calls with `OVER`. Calls over the same partitions and order share one operator.

use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use itertools::Itertools;

use super::expr::{Expressions, Place, refuse_aggregate_clauses};
use super::scope::Column;
use super::{Analyzer, Called, build};
use crate::error::{Error, Result};
use crate::execution::window::{Bound, Frame, Units, Window, WindowCall};
use crate::functions::{Registry, Typed, WindowFunction};
use crate::syntax::ast;
use crate::types::Type;

/// The windows of one `SELECT` block, in the order in which they run.
#[derive(Default)]
pub struct Windows {
    /// Its `WINDOW` clause.
    pub named: Vec<(ast::Name, ast::Window)>,
    pending: Vec<Pending>,
    /// The windows of the calls whose arguments are being bound.
    open: Vec<ast::Window>,
}

struct Pending {
    partition_by: Vec<Expr>,
    order_by: Vec<SortExpr>,
    calls: Vec<WindowCall>,
}

impl Windows {
    pub fn is_inside(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn are_read_by(&self, expr: &Expr) -> bool {
        self.pending.iter().any(|window| window.is_read_by(expr))
    }

    pub fn last_is_read_by(&self, expr: &Expr) -> bool {
        self.pending.last().is_some_and(|window| window.is_read_by(expr))
    }

    /// `window` with what it takes from the named windows that it builds on.
    fn resolved(&self, window: &ast::Window) -> Result<ast::Window> {
        let mut window = window.clone();
        for _ in 0..=self.named.len() {
            let Some(name) = window.base.take() else { return Ok(window) };
            let Some((_, base)) = self.named.iter().find(|(known, _)| known.text == name.text) else {
                let error = Error::semantic(format!("there is no window `{}`", name.text)).at(name.span);
                return Err(error.suggesting(&name.text, self.named.iter().map(|(known, _)| &known.text)));
            };
            if window.partition_by.is_empty() {
                window.partition_by.clone_from(&base.partition_by);
            }
            if window.order_by.is_empty() {
                window.order_by.clone_from(&base.order_by);
            }
            window.frame = window.frame.or_else(|| base.frame.clone());
            window.base.clone_from(&base.base);
        }
        Err(Error::semantic("the named windows refer to each other in a circle"))
    }

    /// Adds `call` to a window like it that runs after all that the call reads, and gives the name of its column.
    fn add(&mut self, partition_by: Vec<Expr>, order_by: Vec<SortExpr>, call: WindowCall) -> String {
        let inputs = call.exprs().chain(&partition_by).chain(order_by.iter().map(|key| &key.expr)).collect_vec();
        let is_volatile = inputs.iter().any(|input| input.is_volatile());
        let last_read = self.pending.iter().rposition(|window| inputs.iter().any(|input| window.is_read_by(input)));
        let later = &mut self.pending[last_read.map_or(0, |last| last + 1)..];
        let name = call.name.clone();
        match later.iter_mut().find(|window| window.partition_by == partition_by && window.order_by == order_by) {
            Some(window) => {
                let is_same = |known: &&WindowCall| **known == WindowCall { name: known.name.clone(), ..call.clone() };
                if let Some(known) = window.calls.iter().find(is_same).filter(|_| !is_volatile) {
                    return known.name.clone();
                }
                window.calls.push(call);
            }
            None => self.pending.push(Pending { partition_by, order_by, calls: vec![call] }),
        }
        name
    }

    fn count(&self) -> usize {
        self.pending.iter().map(|window| window.calls.len()).sum()
    }
}

impl Pending {
    fn is_read_by(&self, expr: &Expr) -> bool {
        expr.column_refs().iter().any(|column| self.calls.iter().any(|call| call.name == column.name))
    }
}

impl Analyzer<'_> {
    /// `plan` with the columns of `windows`. `named` and `unnamed` are the columns that it has to show.
    pub(super) fn add_windows(
        &mut self,
        mut plan: LogicalPlan,
        windows: Windows,
        named: &[Column],
        mut unnamed: Vec<Typed>,
    ) -> Result<LogicalPlan> {
        for Pending { partition_by, order_by, calls } in windows.pending {
            unnamed.extend(calls.iter().map(|call| Typed::new(build::column(&call.name), call.bound.returns.clone())));
            plan =
                self.observe("WINDOW", Window::new(plan, partition_by, order_by, calls)?.into_plan(), named, &unnamed)?;
        }
        Ok(plan)
    }

    /// `input` with a column that numbers the rows of each partition from 1.
    pub(super) fn numbered(
        &mut self,
        input: LogicalPlan,
        partition_by: Vec<Expr>,
        order_by: Vec<SortExpr>,
    ) -> Result<(LogicalPlan, Typed)> {
        let bound = Registry::built_in().window("row_number", &[], self.env.context)?;
        let number = self.new_column("row_number", bound.returns.clone());
        self.legend.functions.insert(build::name_of(&number), Called::new("row_number", &[], 0));
        let call =
            WindowCall { name: build::name_of(&number), bound, frame: Frame::default(), distinct: false, filter: None };
        Ok((Window::new(input, partition_by, order_by, vec![call])?.into_plan(), number))
    }
}

impl Expressions<'_, '_> {
    pub fn window_call(&mut self, call: &ast::Call) -> Result<Typed> {
        if matches!(self.place, Place::Row(_) | Place::Having) {
            return Err(self.misplaced_window());
        }
        let name = &call.name.text;
        let window = match (&call.over, self.windows.open.last()) {
            (Some(window), _) => self.windows.resolved(window)?,
            // Hive lets these borrow the window of the call around them: `sum(x - lag(x)) over (...)`.
            (None, Some(open)) if name == "lag" || name == "lead" => ast::Window { frame: None, ..open.clone() },
            (None, _) => {
                let error = Error::semantic(format!("{name} needs a window"));
                return Err(error.with_help(format!("write {name}(...) OVER (PARTITION BY ... ORDER BY ...)")));
            }
        };
        self.windows.open.push(ast::Window::default());
        let keys = self.window_keys(&window);
        self.windows.open.pop();
        let (partition_by, order_by, frame) = keys?;
        self.windows.open.push(window);
        let call = self.bind_window_call(call, frame);
        self.windows.open.pop();
        let call = call?;
        let ty = call.bound.returns.clone();
        Ok(Typed::new(build::column(self.windows.add(partition_by, order_by, call)), ty))
    }

    pub fn misplaced_window(&self) -> Error {
        let place = if let Place::Row(place) = self.place { place } else { "HAVING" };
        Error::semantic(format!("a window function cannot be used in {place}, which runs before windows do"))
            .with_help("compute it in a subquery and use its alias outside, or filter on it with QUALIFY")
    }

    fn window_keys(&mut self, window: &ast::Window) -> Result<(Vec<Expr>, Vec<SortExpr>, Frame)> {
        let partition_by = self.arguments(&window.partition_by)?;
        let partition_by = partition_by.into_iter().filter(|key| key.constant().is_none()).map(|key| key.expr);
        let (mut order_by, mut types) = (Vec::new(), Vec::new());
        for key in &window.order_by {
            let value = self.bind(&key.expr)?;
            order_by.push(self.sorted(value.expr, key));
            types.push(value.ty);
        }
        let frame = window.frame.as_ref().map(|frame| self.frame(frame, &types).map_err(|error| error.at(frame.span)));
        Ok((partition_by.unique().collect(), order_by, frame.transpose()?.unwrap_or_default()))
    }

    fn frame(&mut self, frame: &ast::Frame, order_by: &[Type]) -> Result<Frame> {
        let mut bound = |bound: &ast::Bound| -> Result<Bound> {
            Ok(match bound {
                ast::Bound::Preceding(None) => Bound::UnboundedPreceding,
                ast::Bound::Following(None) => Bound::UnboundedFollowing,
                // With no order, every row is a peer of the current one.
                _ if !frame.rows && order_by.is_empty() => Bound::CurrentRow,
                ast::Bound::CurrentRow => Bound::CurrentRow,
                ast::Bound::Preceding(Some(offset)) => Bound::Preceding(self.analyzer.constant(offset)?),
                ast::Bound::Following(Some(offset)) => Bound::Following(self.analyzer.constant(offset)?),
            })
        };
        let units = if frame.rows { Units::Rows } else { Units::Range };
        Frame::new(units, bound(&frame.start)?, bound(&frame.end)?, order_by)
    }

    fn bind_window_call(&mut self, call: &ast::Call, frame: Frame) -> Result<WindowCall> {
        let (name, env) = (&call.name.text, self.analyzer.env);
        let args = self.aggregate_arguments(call)?;
        let mut bound = env.functions.window(self.analyzer.callee(call), &args, env.context)?;
        bound.ignore_nulls |= call.ignore_nulls;
        if !matches!(bound.function, WindowFunction::Aggregate(_)) {
            refuse_aggregate_clauses(call)?;
        } else if !call.order_by.is_empty() {
            return Err(Error::semantic("over a window, an aggregate takes its order from the window's ORDER BY"));
        }
        let filter = call.filter.as_ref().map(|filter| self.condition(filter)).transpose()?;
        let column =
            self.analyzer.new_column(&format!("{name}_window_{}", self.windows.count()), bound.returns.clone());
        self.analyzer.legend.functions.insert(build::name_of(&column), Called::new(name, &args, bound.args.len()));
        Ok(WindowCall { name: build::name_of(&column), bound, frame, distinct: call.distinct, filter })
    }
}
