//! The keys of `GROUP BY`, its grouping sets, and the expressions above it that repeat a key.

use datafusion::logical_expr::{Aggregate, Expr, GroupingSet, LogicalPlan, Operator, binary_expr, cast, lit};
use itertools::Itertools;

use super::Analyzer;
use super::build;
use super::expr::{Expressions, Place};
use super::scope::Relation;
use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::syntax::ast::{self, ExprKind, Grouping};
use crate::types::Type;

const MAX_GROUPING_SETS: usize = 4096;
/// `grouping__id` has a bit for each.
const MAX_KEYS_IN_SETS: usize = 63;

/// How the rows are grouped. With no keys, they are all one group.
#[derive(Clone, Default)]
pub struct Groups {
    keys: Vec<Key>,
    sets: Option<Sets>,
}

#[derive(Clone)]
struct Key {
    written: ast::Expr,
    value: Typed,
    column: Typed,
}

#[derive(Clone)]
struct Sets {
    /// Indexes into the keys.
    members: Vec<Vec<usize>>,
    /// DataFusion's bits for the keys that a row's set leaves out.
    mask: Typed,
}

impl Groups {
    pub fn key_for(&self, value: &Typed) -> Option<Typed> {
        self.keys.iter().find(|key| key.value == *value).map(|key| key.column.clone())
    }

    pub fn columns(&self) -> impl Iterator<Item = Typed> {
        self.keys.iter().map(|key| key.column.clone())
    }

    /// `input` with one row for each group: its keys, then `calls`.
    pub fn apply(&self, input: LogicalPlan, calls: Vec<Expr>) -> Result<LogicalPlan> {
        let input = build::append(
            input,
            self.keys.iter().map(|key| build::assign(&key.column, key.value.expr.clone())).collect(),
        )?;
        let columns = |indexes: &[usize]| indexes.iter().map(|index| self.keys[*index].column.expr.clone()).collect();
        let Some(sets) = &self.sets else {
            return build::aggregate(input, self.keys.iter().map(|key| key.column.expr.clone()).collect(), calls);
        };
        let keys = Expr::GroupingSet(GroupingSet::GroupingSets(sets.members.iter().map(|set| columns(set)).collect()));
        let grouped = build::aggregate(input, vec![keys], calls)?;
        let mask = build::column(Aggregate::INTERNAL_GROUPING_ID);
        let mut exprs = build::columns_of(&grouped).into_iter().filter(|column| *column != mask).collect_vec();
        exprs.push(build::assign(&sets.mask, cast(mask, Type::BigInt.arrow())));
        for key in self.keys.iter().enumerate().filter(|(index, _)| sets.bit(*index).is_none()).map(|(_, key)| key) {
            exprs.push(build::assign(&key.column, Typed::null(key.column.ty.clone())?.expr));
        }
        build::project(grouped, exprs)
    }

    /// A number with a bit for each of `keys`, set where the row's grouping set leaves that key out.
    fn left_out(&self, keys: impl IntoIterator<Item = usize>) -> Typed {
        let bit = |key: usize| match self.sets.as_ref().map(|sets| (sets, sets.bit(key))) {
            None => lit(0i64),
            Some((_, None)) => lit(1i64),
            Some((sets, Some(0))) => sets.mask.expr.clone() & lit(1i64),
            Some((sets, Some(bit))) => {
                binary_expr(sets.mask.expr.clone(), Operator::BitwiseShiftRight, lit(bit as i64)) & lit(1i64)
            }
        };
        let bits = keys.into_iter().map(bit).reduce(|high, low| high * lit(2i64) + low);
        Typed::new(bits.unwrap_or(lit(0i64)), Type::BigInt)
    }
}

impl Sets {
    /// DataFusion counts from the last key to appear. A key that is in no set has no bit.
    fn bit(&self, key: usize) -> Option<usize> {
        self.members.iter().flatten().unique().collect_vec().into_iter().rev().position(|member| *member == key)
    }
}

impl Analyzer<'_> {
    /// Binds the keys over `input`, whose plan gains what their subqueries need.
    pub(super) fn groups(&mut self, input: &mut Relation, select: &ast::Select) -> Result<Groups> {
        let Some(group_by) = &select.group_by else { return Ok(Groups::default()) };
        let mut expressions = self.expressions(input.scope(), Place::Row("GROUP BY"));
        let mut keys: Vec<Key> = Vec::new();
        let mut index_of = |written: &ast::Expr| -> Result<usize> {
            let meant = expressions.meant_by_key(written, &select.items).clone();
            if meant != *written {
                expressions.analyzer.only_spark(written.span, "a position or an alias in GROUP BY");
            }
            let written = meant;
            let value = expressions.bind(&written)?;
            Ok(keys.iter().position(|key| key.value == value).unwrap_or_else(|| {
                let column = match value.expr {
                    Expr::Column(_) => value.clone(),
                    _ => expressions.analyzer.new_column("", value.ty.clone()),
                };
                keys.push(Key { written, value, column });
                keys.len() - 1
            }))
        };
        group_by.declared.iter().try_for_each(|key| index_of(key).map(drop))?;
        let too_many =
            || Error::limit(format!("GROUP BY has more than {MAX_GROUPING_SETS} grouping sets")).at(group_by.span);
        let mut members: Vec<Vec<usize>> = vec![Vec::new()];
        for element in &group_by.elements {
            let mut indexes = |lists: &[Vec<ast::Expr>]| -> Result<Vec<Vec<usize>>> {
                lists.iter().map(|list| list.iter().map(&mut index_of).collect()).collect()
            };
            let choices: Vec<Vec<usize>> = match element {
                Grouping::Key(key) => indexes(&[vec![key.clone()]])?,
                Grouping::Sets(sets) => indexes(sets)?,
                Grouping::Rollup(levels) => {
                    let levels = indexes(levels)?;
                    (0..=levels.len()).rev().map(|length| levels[..length].concat()).collect()
                }
                Grouping::Cube(levels) => {
                    let subsets = indexes(levels)?.into_iter().powerset().take(MAX_GROUPING_SETS + 1);
                    subsets.map(|subset| subset.concat()).collect_vec().into_iter().rev().collect()
                }
            };
            if members.len() * choices.len() > MAX_GROUPING_SETS {
                return Err(too_many());
            }
            members = members.iter().cartesian_product(&choices).map(|(set, more)| [&set[..], more].concat()).collect();
        }
        let subqueries = expressions.subqueries;
        input.plan = self.attach_subqueries(input.plan.clone(), subqueries)?;
        let members =
            members.into_iter().map(|set| set.into_iter().sorted().dedup().collect_vec()).unique().collect_vec();
        if matches!(&members[..], [only] if only.len() == keys.len()) {
            return Ok(Groups { keys, sets: None });
        }
        if keys.len() > MAX_KEYS_IN_SETS {
            return Err(Error::limit(format!("grouping sets have more than {MAX_KEYS_IN_SETS} keys")).at(group_by.span));
        }
        let sets = Sets { members, mask: self.new_column("", Type::BigInt) };
        Ok(Groups { keys, sets: Some(sets) })
    }
}

impl Expressions<'_, '_> {
    /// A key may be the position or the alias of a selected expression. To Hive a number is a constant, which groups
    /// alike wherever Hive accepts the query.
    fn meant_by_key<'k>(&self, key: &'k ast::Expr, items: &'k [ast::SelectItem]) -> &'k ast::Expr {
        let item = match &key.kind {
            ExprKind::Literal(ast::Literal::Number(text)) => text.parse::<usize>().ok().and_then(|position| {
                let before = items.get(..position)?;
                before.last().filter(|_| !before.iter().any(|item| matches!(item.expr.kind, ExprKind::Star(_))))
            }),
            ExprKind::Name(name) if matches!(self.scope.find(None, name), Ok(None)) => {
                items.iter().find(|item| item.aliases.iter().any(|alias| alias.text == name.text))
            }
            _ => None,
        };
        let works_on_many_rows = |expr: &ast::Expr| {
            expr.as_call().is_some_and(|call| call.over.is_some() || self.analyzer.is_aggregate(call))
        };
        item.map(|item| &item.expr).filter(|expr| !expr.any(&works_on_many_rows)).unwrap_or(key)
    }

    /// The key that `expr` repeats.
    pub fn group_key(&self, expr: &ast::Expr) -> Option<Typed> {
        let groups = self.scope.groups.as_ref()?;
        // A name may be an alias first, and a constant is more use as a constant, unless a set leaves it out.
        let is_candidate = |key: &&Key| groups.sets.is_some() || key.value.constant().is_none();
        if matches!(expr.kind, ExprKind::Name(_) | ExprKind::Literal(_)) || self.mentions_output(expr) {
            return None;
        }
        groups.keys.iter().filter(is_candidate).find(|key| self.alike(&key.written, expr)).map(|key| key.column.clone())
    }

    /// In `ORDER BY`, a name that the select list has given to something else does not mean the input's column.
    fn mentions_output(&self, expr: &ast::Expr) -> bool {
        let is_renamed = |name: &ast::Name| {
            let input = self.scope.find(None, name).ok().flatten().and_then(|column| self.scope.read(column).ok());
            let differs = |value: &Typed| input.as_ref().is_some_and(|input| input != value);
            self.outputs.iter().any(|output| output.column.name == name.text && differs(&output.value))
        };
        self.place == Place::OrderBy && expr.any(&|part| matches!(&part.kind, ExprKind::Name(name) if is_renamed(name)))
    }

    /// Whether the two are written alike, apart from spacing, case and how they name their columns.
    fn alike(&self, a: &ast::Expr, b: &ast::Expr) -> bool {
        let column = |expr| self.scope.named_by(expr).ok().flatten().map(|column| &column.value);
        let function =
            |call: &ast::Call| self.analyzer.env.functions.find(self.analyzer.callee(call)).map(|found| found.name());
        if let Some(column_a) = column(a) {
            return column(b) == Some(column_a);
        }
        let same_node = match (&a.kind, &b.kind) {
            (ExprKind::Literal(a), ExprKind::Literal(b)) => a == b,
            (ExprKind::Name(a), ExprKind::Name(b)) | (ExprKind::Field(_, a), ExprKind::Field(_, b)) => a.text == b.text,
            (ExprKind::Cast(_, a), ExprKind::Cast(_, b)) => a == b,
            (ExprKind::Call(a), ExprKind::Call(b)) => function(a) == function(b) && b.over.is_none(),
            (ExprKind::Lambda(a, _), ExprKind::Lambda(b, _)) => a.iter().map(|n| &n.text).eq(b.iter().map(|n| &n.text)),
            _ => return a == b,
        };
        let (parts_a, parts_b) = (a.children(), b.children());
        same_node && parts_a.len() == parts_b.len() && parts_a.into_iter().zip(parts_b).all(|(a, b)| self.alike(a, b))
    }

    pub fn grouping_id(&self) -> Result<Typed> {
        let groups = self.current_groups("grouping__id")?;
        Ok(groups.left_out(0..groups.keys.len().min(MAX_KEYS_IN_SETS)))
    }

    /// `grouping(a, b)`.
    pub fn grouping(&mut self, args: &[ast::Expr]) -> Result<Typed> {
        let values = self.arguments(args)?;
        let groups = self.current_groups("grouping")?;
        let index = |value| groups.keys.iter().position(|key| key.column == value);
        let keys: Option<Vec<_>> = values.into_iter().map(index).collect();
        let refusal = || Error::semantic("grouping takes one or more keys of GROUP BY");
        Ok(groups.left_out(keys.filter(|keys| (1..=MAX_KEYS_IN_SETS).contains(&keys.len())).ok_or_else(refusal)?))
    }

    fn current_groups(&self, what: &str) -> Result<&Groups> {
        self.scope.groups.as_ref().ok_or_else(|| Error::semantic(format!("{what} needs GROUP BY")))
    }
}
