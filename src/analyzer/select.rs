//! One `SELECT` block, clause by clause in the order in which they run.

use std::collections::HashSet;
use std::rc::Rc;

use datafusion::logical_expr::{Expr, LogicalPlan, SortExpr};
use itertools::Itertools;

use super::expr::{Expressions, Place};
use super::names::OutputName;
use super::scope::{Relation, Scope};
use super::{Analyzer, build};
use crate::error::{Error, Result, Span};
use crate::syntax::ast::{self, Arrangement, ExprKind, Literal};

impl Analyzer<'_> {
    pub(super) fn select(&mut self, select: &ast::Select, arrangement: &Arrangement) -> Result<Relation> {
        let input = self.read_or_one_row(select.from.as_ref())?;
        self.select_from(input, select, arrangement)
    }

    /// `select` over `input`, in place of its own `FROM`.
    pub(super) fn select_from(
        &mut self,
        mut input: Relation,
        select: &ast::Select,
        arrangement: &Arrangement,
    ) -> Result<Relation> {
        if let Some(transform) = &select.transform {
            return self.transform(input, select, transform, arrangement);
        }
        if let Some(condition) = &select.filter {
            let aliases = aliases_in(condition, select, &input);
            input = self.filter(input, condition, "WHERE").map_err(|error| match error.span() {
                Some(span) if aliases.contains(&span) => error.with_help(
                    "WHERE runs before the select list that makes this name: select in a subquery, and filter outside it",
                ),
                _ => error,
            })?;
            input = self.observed("WHERE", input)?;
        }
        let groups = self.is_grouped(select, arrangement).then(|| self.groups(&mut input, select)).transpose()?;

        let mut expressions = self.expressions(input.scope(), Place::Select);
        expressions.scope = Rc::new(Scope { columns: input.columns.clone(), groups: groups.clone() });
        expressions.windows.named.clone_from(&select.windows);
        let generate = expressions.select_list(&select.items)?;
        let having = expressions.clause(Place::Having, select.having.as_ref())?;
        let qualify = expressions.clause(Place::Qualify, select.qualify.as_ref())?;
        let order = expressions.arrangement(arrangement, select.distinct)?;
        let Expressions { outputs, aggregates, windows, subqueries, ungrouped_subqueries, .. } = expressions;

        let mut plan = input.plan;
        let (mut named, mut unnamed) = (&input.columns[..], Vec::new());
        if let Some(groups) = groups {
            plan = self.attach_subqueries(plan, ungrouped_subqueries)?;
            plan = groups.apply(plan, aggregates.iter().map(|aggregate| aggregate.assigned()).collect())?;
            (named, unnamed) = (&[], groups.columns().chain(aggregates.into_iter().map(|call| call.column)).collect());
            plan =
                self.observe(if select.group_by.is_some() { "GROUP BY" } else { "AGGREGATE" }, plan, named, &unnamed)?;
        }
        plan = self.attach_subqueries(plan, subqueries)?;
        if let Some(having) = having {
            plan = self.observe("HAVING", build::filter(plan, vec![having])?, named, &unnamed)?;
        }
        plan = self.add_windows(plan, windows, named, unnamed)?;
        if let Some(generate) = generate {
            plan = generate.apply(plan)?;
        }
        plan = project(plan, &outputs, qualify.iter().chain(order.iter().map(|key| &key.expr)))?;

        let columns = outputs.into_iter().map(|output| output.column).collect_vec();
        let exprs = || columns.iter().map(|column| column.value.expr.clone()).collect();
        plan = self.observe("SELECT", plan, &columns, &[])?;
        if let Some(qualify) = qualify {
            plan = self.observe("QUALIFY", build::filter(plan, vec![qualify])?, &columns, &[])?;
        }
        if select.distinct {
            plan = self.observe("DISTINCT", build::distinct(plan, exprs())?, &columns, &[])?;
        }
        if !order.is_empty() {
            let clause = if arrangement.total { "ORDER BY" } else { "SORT BY" };
            plan = self.observe(clause, build::sort(plan, order), &columns, &[])?;
        }
        Ok(Relation { plan: build::project(plan, exprs())?, columns })
    }

    fn is_grouped(&self, select: &ast::Select, arrangement: &Arrangement) -> bool {
        let items = select.items.iter().map(|item| &item.expr);
        let windows = select.windows.iter().flat_map(|(_, window)| window.exprs());
        let mut exprs =
            items.chain(windows).chain(&select.qualify).chain(arrangement.sort_by.iter().map(|key| &key.expr));
        select.group_by.is_some() || select.having.is_some() || exprs.any(|expr| self.has_aggregate(expr))
    }
}

/// Where `condition` has a name that only the select list gives.
fn aliases_in(condition: &ast::Expr, select: &ast::Select, input: &Relation) -> Vec<Span> {
    let aliases = select.items.iter().flat_map(|item| &item.aliases).map(|alias| &alias.text);
    let columns: HashSet<_> = input.columns.iter().map(|column| &column.name).collect();
    let aliases: HashSet<_> = aliases.filter(|alias| !columns.contains(alias)).collect();
    let (mut spans, mut pending) = (Vec::new(), vec![condition]);
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ExprKind::Name(name) if aliases.contains(&name.text) => spans.push(name.span),
            _ => pending.extend(expr.children()),
        }
    }
    spans
}

/// Computes the select list, and carries along the columns that `later` expressions read besides.
fn project<'x>(
    input: LogicalPlan,
    outputs: &[OutputName],
    later: impl Iterator<Item = &'x Expr>,
) -> Result<LogicalPlan> {
    let computed: HashSet<_> = outputs.iter().map(|output| &output.column.value.expr).collect();
    let read = later.flat_map(Expr::column_refs).sorted().dedup().map(|column| Expr::Column(column.clone()));
    let exprs = outputs.iter().map(|output| build::assign(&output.column.value, output.value.expr.clone()));
    build::project(input, exprs.chain(read.filter(|column| !computed.contains(column))).collect())
}

impl Expressions<'_, '_> {
    fn clause(&mut self, place: Place, condition: Option<&ast::Expr>) -> Result<Option<Expr>> {
        self.place = place;
        condition.map(|condition| self.condition(condition)).transpose()
    }

    /// The sort keys. Everything runs as if on one reducer, where `DISTRIBUTE BY` moves no row.
    fn arrangement(&mut self, arrangement: &Arrangement, distinct: bool) -> Result<Vec<SortExpr>> {
        self.place = Place::OrderBy;
        self.arguments(&arrangement.distribute_by)?;
        let mut keys = Vec::new();
        for key in &arrangement.sort_by {
            let value = match &key.expr.kind {
                ExprKind::Literal(Literal::Number(text)) if let Ok(position) = text.parse() => {
                    self.output_at(position, key.expr.span)?
                }
                _ => {
                    let value = self.bind(&key.expr)?.expr;
                    self.in_outputs(value, distinct).map_err(|error| error.at(key.expr.span))?
                }
            };
            keys.push(self.sorted(value, key));
        }
        Ok(keys)
    }

    fn output_at(&self, position: usize, span: Span) -> Result<Expr> {
        let output = position.checked_sub(1).and_then(|index| self.outputs.get(index));
        let refusal = || Error::semantic(format!("the select list has no column number {position}")).at(span);
        Ok(output.ok_or_else(refusal)?.column.value.expr.clone())
    }

    /// `key`, reading what the select list has computed wherever it can. After `DISTINCT` it must.
    fn in_outputs(&self, key: Expr, distinct: bool) -> Result<Expr> {
        let key = build::replace(key, |part| {
            let output = self.outputs.iter().find(|output| output.value.expr == *part)?;
            (part.as_literal().is_none() && !part.is_volatile()).then(|| output.column.value.expr.clone())
        })?;
        let is_output =
            |column| self.outputs.iter().any(|output| output.column.value.expr.try_as_col() == Some(column));
        if distinct && !key.column_refs().into_iter().all(is_output) {
            return Err(Error::semantic("with DISTINCT, rows can be ordered only by what is selected"));
        }
        Ok(key)
    }
}
