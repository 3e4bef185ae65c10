//! Joins.

use datafusion::common::JoinType;
use datafusion::logical_expr::{Expr, lit};
use itertools::Itertools;

use super::expr::Place;
use super::scope::{Column, Reach, Relation, Scope};
use super::{Analyzer, build};
use crate::error::{Error, Result, Span};
use crate::functions::Typed;
use crate::syntax::ast::{self, JoinCondition, JoinKind};
use crate::types::Type;

impl Analyzer<'_> {
    pub(super) fn join(&mut self, join: &ast::Join) -> Result<Relation> {
        let (left, right) = (self.read(&join.left)?, self.read(&join.right)?);
        let tables =
            |side: &Relation| side.columns.iter().filter_map(|column| column.table.clone()).dedup().collect_vec();
        if let Some(twice) = tables(&right).into_iter().find(|table| tables(&left).contains(table)) {
            let databases =
                left.columns.iter().chain(&right.columns).filter(|column| column.table.as_ref() == Some(&twice));
            if databases.map(|column| &column.database).all_equal() {
                let error = Error::semantic(format!("two tables here are called `{twice}`")).at(join.span);
                return Err(error.with_help("give each an alias of its own"));
            }
        }
        for column in left.columns.iter().chain(&right.columns) {
            self.legend.qualified.entry(build::name_of(&column.value)).or_insert_with(|| column.to_string());
        }
        let relation = match &join.condition {
            JoinCondition::None => joined(left, right, join.kind, Vec::new()),
            JoinCondition::On(condition) => self.join_on(left, right, join.kind, condition),
            JoinCondition::Using(names) => self.join_using(left, right, join.kind, names),
            JoinCondition::Natural => {
                let names = |side: &Relation| {
                    side.columns
                        .iter()
                        .filter(|column| column.reach == Reach::Any)
                        .map(|c| c.name.clone())
                        .collect_vec()
                };
                let shared = names(&left).into_iter().filter(|name| names(&right).contains(name));
                let shared = shared.map(|name| ast::Name::new(name, join.span)).collect_vec();
                self.join_using(left, right, join.kind, &shared)
            }
        };
        let clause = match join.kind {
            JoinKind::Inner if join.condition == JoinCondition::None => "CROSS JOIN",
            JoinKind::Inner => "JOIN",
            JoinKind::Left => "LEFT JOIN",
            JoinKind::Right => "RIGHT JOIN",
            JoinKind::Full => "FULL JOIN",
            JoinKind::Semi => "LEFT SEMI JOIN",
            JoinKind::Anti => "LEFT ANTI JOIN",
        };
        self.observed(clause, relation?)
    }

    fn join_on(&mut self, mut left: Relation, mut right: Relation, kind: JoinKind, on: &ast::Expr) -> Result<Relation> {
        let mut columns = [&left.columns[..], &right.columns].concat();
        if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            // The right side only filters, so Hive gives an ambiguous name to the left.
            for column in &mut columns[left.columns.len()..] {
                if left.columns.iter().any(|other| other.name == column.name) {
                    column.reach = Reach::Qualified;
                }
            }
        }
        let mut expressions = self.expressions(Scope { columns, groups: None }, Place::Row("ON"));
        let condition = expressions.condition(on)?;
        let subqueries = expressions.subqueries;
        if kind == JoinKind::Inner && !subqueries.is_empty() {
            return self.filter(joined(left, right, kind, Vec::new())?, on, "ON");
        }
        for subquery in subqueries {
            let side = match (subquery.reads(&left.plan)?, subquery.reads(&right.plan)?) {
                (true, true) => {
                    return Err(Error::semantic("a subquery in an outer join's ON can read only one side").at(on.span));
                }
                (true, false) => &mut left,
                (false, _) => &mut right,
            };
            side.plan = self.attach_subqueries(side.plan.clone(), vec![subquery])?;
        }
        joined(left, right, kind, vec![condition])
    }

    /// Each pair of keys is merged into one column, and those come first.
    fn join_using(&mut self, left: Relation, right: Relation, kind: JoinKind, names: &[ast::Name]) -> Result<Relation> {
        let key = |side: &Relation, name: &ast::Name| -> Result<Typed> {
            let refusal = || Error::semantic(format!("`{}` is not a column of both sides", name.text)).at(name.span);
            Ok(side.scope().find(None, name)?.ok_or_else(refusal)?.value.clone())
        };
        let pairs: Vec<_> =
            names.iter().map(|name| Ok(vec![key(&left, name)?, key(&right, name)?])).collect::<Result<_>>()?;
        let equal = |(pair, name): (&Vec<Typed>, &ast::Name)| {
            Ok(self.call("=", pair.clone()).map_err(|e| e.at(name.span))?.expr)
        };
        let conditions = pairs.iter().zip(names).map(equal).collect::<Result<_>>()?;
        let mut relation = joined(left, right, kind, conditions)?;
        if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
            return Ok(relation);
        }
        for column in &mut relation.columns {
            if pairs.iter().flatten().contains(&column.value) {
                column.reach = Reach::Qualified;
            }
        }
        let mut merged = Vec::new();
        for (pair, name) in pairs.into_iter().zip(names) {
            let value = match kind {
                JoinKind::Full => {
                    let value = self.call("coalesce", pair)?;
                    let column = self.new_column(&name.text, value.ty);
                    relation.plan = build::append(relation.plan, vec![build::assign(&column, value.expr)])?;
                    column
                }
                JoinKind::Right => pair[1].clone(),
                _ => pair[0].clone(),
            };
            merged.push(Column::new(&name.text, value));
        }
        relation.columns.splice(..0, merged);
        Ok(relation)
    }

    /// A full join of all sides. A key stays if every side has it, or one that is preserved does.
    pub(super) fn unique_join(&mut self, sides: &[ast::UniqueJoinSide]) -> Result<Relation> {
        let mut so_far: Option<(Relation, Vec<Typed>)> = None;
        let (mut present, mut kept) = (Vec::new(), Vec::new());
        for side in sides {
            let mut relation = self.read(&side.relation)?;
            let mut keys = self.expressions(relation.scope(), Place::Row("UNIQUEJOIN")).arguments(&side.keys)?;
            let marker = self.new_column("present", Type::Boolean);
            relation.plan = build::append(relation.plan, vec![build::assign(&marker, lit(true))])?;
            present.push(marker.expr.clone().is_not_null());
            kept.extend(side.preserve.then(|| marker.expr.is_not_null()));
            if let Some((left, left_keys)) = so_far {
                if left_keys.len() != keys.len() {
                    let span = side.keys.iter().map(|key| key.span).reduce(Span::to).unwrap_or_default();
                    return Err(Error::semantic("every table of a UNIQUEJOIN needs the same number of keys").at(span));
                }
                let pairwise = |function| -> Result<Vec<Typed>> {
                    left_keys.iter().zip(&keys).map(|(a, b)| self.call(function, vec![a.clone(), b.clone()])).collect()
                };
                relation =
                    joined(left, relation, JoinKind::Full, pairwise("=")?.into_iter().map(|c| c.expr).collect())?;
                keys = pairwise("coalesce")?;
            }
            so_far = Some((relation, keys));
        }
        let (mut relation, _) = so_far.ok_or_else(|| Error::internal("a UNIQUEJOIN without tables"))?;
        let wanted = kept.into_iter().chain(build::all(present)).reduce(Expr::or);
        relation.plan = build::filter(relation.plan, wanted.into_iter().collect())?;
        self.observed("UNIQUEJOIN", relation)
    }
}

fn joined(mut left: Relation, right: Relation, kind: JoinKind, conditions: Vec<Expr>) -> Result<Relation> {
    let join_type = match kind {
        JoinKind::Inner => JoinType::Inner,
        JoinKind::Left => JoinType::Left,
        JoinKind::Right => JoinType::Right,
        JoinKind::Full => JoinType::Full,
        JoinKind::Semi => JoinType::LeftSemi,
        JoinKind::Anti => JoinType::LeftAnti,
    };
    if !matches!(kind, JoinKind::Semi | JoinKind::Anti) {
        left.columns.extend(right.columns);
    }
    let plan = build::join(left.plan, right.plan, join_type, conditions)?;
    Ok(Relation { plan, columns: left.columns })
}
