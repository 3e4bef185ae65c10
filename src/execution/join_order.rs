//! Chooses the order of inner joins, so that no step makes far more rows than it must: above all, `FROM a, b, c` must
//! not become a cross product. Small joins that have none keep the order in which they are written.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, JoinConstraint, JoinType, NullEquality};
use datafusion::error::Result;
use datafusion::logical_expr::utils::{
    conjunction, disjunction, split_binary, split_conjunction, split_conjunction_owned,
};
use datafusion::logical_expr::{Expr, Filter, Join, LogicalPlan, Operator, Projection};
use itertools::Itertools;

use super::estimate::Estimate;
use crate::error::Error;

/// Below this many rows in every table, any order without a cross product is quick.
const LEAST_ROWS_TO_REORDER: f64 = 10_000.0;

#[recursive::recursive]
pub fn reorder(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    if !is_inner_join(&plan) {
        return plan.map_children(reorder);
    }
    let columns = plan.schema().columns();
    let (mut tables, mut conditions) = (Vec::new(), Vec::new());
    flatten(plan, &mut tables, &mut conditions)?;
    let joined = Graph::new(tables, conditions)?.joined()?;
    if joined.schema().columns() == columns {
        return Ok(Transformed::yes(joined));
    }
    let restored = Projection::try_new(columns.into_iter().map(Expr::Column).collect(), Arc::new(joined))?;
    Ok(Transformed::yes(LogicalPlan::Projection(restored)))
}

fn is_inner_join(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Join(join) => {
            join.join_type == JoinType::Inner && join.on.is_empty() && !join.filter.iter().any(Expr::is_volatile)
        }
        LogicalPlan::Filter(filter) => !filter.predicate.is_volatile() && is_inner_join(&filter.input),
        _ => false,
    }
}

#[recursive::recursive]
fn flatten(plan: LogicalPlan, tables: &mut Vec<LogicalPlan>, conditions: &mut Vec<Expr>) -> Result<()> {
    let is_part = is_inner_join(&plan);
    let (inputs, condition) = match plan {
        LogicalPlan::Join(join) if is_part => (vec![join.left, join.right], join.filter),
        LogicalPlan::Filter(filter) if is_part => (vec![filter.input], Some(filter.predicate)),
        table => {
            tables.push(reorder(table)?.data);
            return Ok(());
        }
    };
    inputs.into_iter().try_for_each(|input| flatten(Arc::unwrap_or_clone(input), tables, conditions))?;
    conditions.extend(condition.into_iter().flat_map(factored));
    Ok(())
}

/// The conditions that `AND` joins, with what all branches of an `OR` share taken out of it: that may be a join's key.
fn factored(condition: Expr) -> Vec<Expr> {
    let factor = |part: Expr| {
        let branches = split_binary(&part, Operator::Or).into_iter().map(split_conjunction).collect_vec();
        let shared = branches[0]
            .iter()
            .copied()
            .filter(|test| branches.iter().all(|branch| branch.contains(test)))
            .collect_vec();
        if branches.len() == 1 || shared.is_empty() {
            return vec![part];
        }
        let own =
            |branch: &Vec<&Expr>| conjunction(branch.iter().filter(|test| !shared.contains(test)).copied().cloned());
        let rest = branches.iter().map(own).collect::<Option<Vec<_>>>().and_then(disjunction);
        shared.into_iter().cloned().chain(rest).collect()
    };
    split_conjunction_owned(condition).into_iter().flat_map(factor).collect()
}

/// Tables, or the joins made of them so far, and the conditions that are still to be applied.
struct Graph {
    parts: Vec<Option<Part>>,
    /// The part that each table is in.
    part_of: Vec<usize>,
    /// The rows of each table before its filters.
    stored_rows: Vec<f64>,
    conditions: Vec<Condition>,
}

struct Part {
    plan: LogicalPlan,
    rows: f64,
}

struct Condition {
    test: Expr,
    tables: Vec<usize>,
    /// It equates something from one side with something from another, and so can be a hash key.
    is_key: bool,
    /// For a key, a guess at how many values it has.
    distinct: f64,
}

impl Graph {
    fn new(tables: Vec<LogicalPlan>, tests: Vec<Expr>) -> Result<Self> {
        let owners = tables
            .iter()
            .enumerate()
            .flat_map(|(index, table)| table.schema().columns().into_iter().zip(std::iter::repeat(index)));
        let owner: HashMap<Column, usize> = owners.collect();
        let tables_of = |expr: &Expr| {
            expr.column_refs()
                .into_iter()
                .filter_map(|column| owner.get(column).copied())
                .sorted()
                .dedup()
                .collect_vec()
        };
        let condition = |test: Expr| {
            let is_key = matches!(&test, Expr::BinaryExpr(equal) if matches!(equal.op, Operator::Eq | Operator::IsNotDistinctFrom)
                && equal.left.any_column_refs()
                && equal.right.any_column_refs()
                && tables_of(&equal.left).iter().all(|table| !tables_of(&equal.right).contains(table)));
            Condition { tables: tables_of(&test), is_key, distinct: 1.0, test }
        };
        let mut graph = Self {
            parts: Vec::new(),
            part_of: (0..tables.len()).collect(),
            stored_rows: Vec::new(),
            conditions: tests.into_iter().map(condition).collect(),
        };
        for (index, mut plan) in tables.into_iter().enumerate() {
            if let Some(test) = graph.take_conditions(index) {
                plan = LogicalPlan::Filter(Filter::try_new(test, Arc::new(plan))?);
            }
            let Estimate { rows, unfiltered_rows } = Estimate::of(&plan);
            graph.stored_rows.push(unfiltered_rows);
            graph.parts.push(Some(Part { plan, rows }));
        }
        graph.guess_distinct_keys();
        Ok(graph)
    }

    /// A key is taken to be unique in the smallest table that its columns are equated with, as a dimension's is.
    /// So customers and suppliers that meet on their nation have few keys, if the nations are joined too.
    fn guess_distinct_keys(&mut self) {
        let mut fewest: HashMap<Column, f64> = HashMap::new();
        for key in self.conditions.iter().filter(|condition| condition.is_key) {
            let rows = key.tables.iter().map(|table| self.stored_rows[*table]).fold(f64::MAX, f64::min);
            for column in key.test.column_refs() {
                fewest.entry(column.clone()).and_modify(|known| *known = known.min(rows)).or_insert(rows);
            }
        }
        for key in self.conditions.iter_mut().filter(|condition| condition.is_key) {
            key.distinct = key.test.column_refs().into_iter().map(|column| fewest[column]).fold(f64::MAX, f64::min);
        }
    }

    /// Joins two parts at a time, always those that give the fewest rows.
    fn joined(mut self) -> Result<LogicalPlan> {
        let keeps_order = self.parts.len() == 2 || self.stored_rows.iter().all(|rows| *rows < LEAST_ROWS_TO_REORDER);
        loop {
            let mut left = (0..self.parts.len()).filter(|part| self.parts[*part].is_some());
            let (first, second) = (left.next().unwrap_or(0), left.next());
            let Some(second) = second else { return Ok(self.take(first)?.plan) };
            let keyed = self.keyed_pairs();
            let best = match keeps_order {
                true => keyed.into_iter().min_by_key(|(pair, _)| *pair),
                false => keyed.into_iter().min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0))),
            };
            let ((mut probe, mut build), rows) =
                best.unwrap_or(((first, second), self.rows(first) * self.rows(second)));
            if !keeps_order && self.rows(build) > self.rows(probe) {
                (probe, build) = (build, probe);
            }
            self.join(probe, build, rows)?;
        }
    }

    /// Each pair of parts that has a key, and the rows of their join.
    fn keyed_pairs(&self) -> Vec<((usize, usize), f64)> {
        let mut distinct_keys: HashMap<(usize, usize), f64> = HashMap::new();
        for condition in self.conditions.iter().filter(|condition| condition.is_key) {
            if let Some(pair) =
                condition.tables.iter().map(|table| self.part_of[*table]).sorted().dedup().collect_tuple()
            {
                let known = distinct_keys.entry(pair).or_insert(1.0);
                *known = known.max(condition.distinct);
            }
        }
        distinct_keys.into_iter().map(|((a, b), distinct)| ((a, b), self.rows(a) * self.rows(b) / distinct)).collect()
    }

    fn join(&mut self, left: usize, right: usize, rows: f64) -> Result<()> {
        let (inputs, merged) = ([self.take(left)?.plan, self.take(right)?.plan], left.min(right));
        self.part_of.iter_mut().filter(|part| [left, right].contains(part)).for_each(|part| *part = merged);
        let [left, right] = inputs.map(Arc::new);
        let (test, nulls) = (self.take_conditions(merged), NullEquality::NullEqualsNothing);
        let join = Join::try_new(left, right, Vec::new(), test, JoinType::Inner, JoinConstraint::On, nulls, false)?;
        self.parts[merged] = Some(Part { plan: LogicalPlan::Join(join), rows: rows.max(1.0) });
        Ok(())
    }

    /// The conditions that read nothing outside `part`.
    fn take_conditions(&mut self, part: usize) -> Option<Expr> {
        let is_inside = |condition: &mut Condition| condition.tables.iter().all(|table| self.part_of[*table] == part);
        conjunction(self.conditions.extract_if(.., is_inside).map(|condition| condition.test))
    }

    fn rows(&self, part: usize) -> f64 {
        self.parts[part].as_ref().map_or(0.0, |part| part.rows)
    }

    fn take(&mut self, part: usize) -> Result<Part> {
        Ok(self.parts[part].take().ok_or_else(|| Error::internal("a table was joined twice"))?)
    }
}
