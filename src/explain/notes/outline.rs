//! All the parts of a query in flat lists, for the checks to look through.

use crate::analyzer::Meanings;
use crate::syntax::ast::{Body, Call, Expr, ExprKind, Grouping, JoinCondition, Query, Relation, Select};

#[derive(Default)]
pub struct Outline<'a> {
    pub blocks: Vec<Block<'a>>,
}

/// One `SELECT`, without the queries inside it.
pub struct Block<'a> {
    pub query: &'a Query,
    pub select: &'a Select,
    /// Each comes after those that it is made of.
    pub relations: Vec<&'a Relation>,
    pub exprs: Vec<&'a Expr>,
}

impl<'a> Outline<'a> {
    pub fn of(query: &'a Query, meanings: &Meanings) -> Self {
        let mut outline = Self::default();
        let mut pending = vec![query];
        // A CTE that nothing reads has no meaning, and no pitfalls.
        while let Some(query) = pending.pop() {
            if !meanings.queries.contains_key(&query.span) {
                continue;
            }
            pending.extend(query.with.iter().map(|cte| &cte.query));
            match &query.body {
                Body::Select(select) => outline.blocks.push(Block::of(query, select, &mut pending)),
                Body::Set(first, rest) => {
                    pending.extend(rest.iter().map(|(_, operand)| operand).chain([first.as_ref()]))
                }
                Body::Values(_) => {}
            }
        }
        outline
    }

    pub fn calls(&self) -> impl Iterator<Item = (&'a Expr, &'a Call)> {
        self.blocks.iter().flat_map(Block::calls)
    }
}

impl<'a> Block<'a> {
    fn of(query: &'a Query, select: &'a Select, inner_queries: &mut Vec<&'a Query>) -> Self {
        let mut roots: Vec<&Expr> = select.items.iter().map(|item| &item.expr).collect();
        roots.extend([&select.filter, &select.having, &select.qualify].into_iter().flatten());
        roots.extend(select.windows.iter().flat_map(|(_, window)| window.exprs()));
        roots.extend(query.arrangement.sort_by.iter().map(|key| &key.expr));
        roots.extend(group_keys(select));
        let (mut relations, mut pending) = (Vec::new(), Vec::from_iter(&select.from));
        while let Some(relation) = pending.pop() {
            relations.push(relation);
            match relation {
                Relation::Table { .. } => {}
                Relation::Subquery { query, .. } => inner_queries.push(query),
                Relation::Join(join) => {
                    pending.extend([&join.left, &join.right]);
                    if let JoinCondition::On(condition) = &join.condition {
                        roots.push(condition);
                    }
                }
                Relation::UniqueJoin(sides) => pending.extend(sides.iter().map(|side| &side.relation)),
                Relation::LateralView(view) => {
                    pending.extend(&view.input);
                    roots.push(&view.call);
                }
                Relation::Pivot(pivot) => pending.push(&pivot.input),
            }
        }
        relations.reverse();
        let mut exprs = Vec::new();
        while let Some(expr) = roots.pop() {
            exprs.push(expr);
            roots.extend(expr.children());
            if let ExprKind::Subquery(query) | ExprKind::Exists(query) | ExprKind::Any { query, .. } = &expr.kind {
                inner_queries.push(query);
            }
        }
        Self { query, select, relations, exprs }
    }

    pub fn calls(&self) -> impl Iterator<Item = (&'a Expr, &'a Call)> {
        self.exprs.iter().filter_map(|expr| Some((*expr, expr.as_call()?)))
    }
}

pub fn group_keys(select: &Select) -> impl Iterator<Item = &Expr> {
    select.group_by.iter().flat_map(|group_by| &group_by.elements).flat_map(|element| match element {
        Grouping::Key(key) => vec![key],
        Grouping::Rollup(lists) | Grouping::Cube(lists) | Grouping::Sets(lists) => lists.iter().flatten().collect(),
    })
}
