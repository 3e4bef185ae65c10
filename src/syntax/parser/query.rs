//! A whole query: `WITH`, set operations, ordering and `LIMIT`.

use super::Parser;
use crate::error::{Error, Result, Span};
use crate::syntax::ast::{Arrangement, Body, Cte, Expr, Limit, Query, Relation, SetKind, SetOperator, SortKey};

const SET_OPERATORS: [(&str, SetKind); 4] = [
    ("union", SetKind::Union),
    ("intersect", SetKind::Intersect),
    ("except", SetKind::Except),
    ("minus", SetKind::Except),
];

impl Parser<'_> {
    pub fn query(&mut self) -> Result<Query> {
        self.nested(|p| {
            let start = p.peek().span;
            let with = p.with_clause()?;
            let first = p.query_operand()?;
            Ok(Query { with, ..p.rest_of_query(first, start)? })
        })
    }

    /// The query whose `FROM` came first and has been read: one branch of a multi-insert, say.
    pub fn query_from(&mut self, from: Relation) -> Result<Query> {
        let start = self.peek().span;
        let select = self.select(Some(from))?;
        self.rest_of_query(Query::new(Body::Select(select), self.span_from(start)), start)
    }

    pub fn with_clause(&mut self) -> Result<Vec<Cte>> {
        if self.at("with recursive") && !self.peek_at(2).is("as") {
            return Err(Error::semantic("Hive has no recursive queries").at(self.peek_at(1).span));
        }
        Ok(self.after("with", |p| p.list(Self::cte))?.unwrap_or_default())
    }

    fn cte(&mut self) -> Result<Cte> {
        let name = self.name()?;
        let has_columns = self.at("(") && !self.at_subquery(0);
        let columns = if has_columns { self.parenthesized_list(Self::name)? } else { Vec::new() };
        self.eat("as");
        Ok(Cte { name, columns, query: self.parenthesized(Self::query)? })
    }

    /// Whether a query starts here.
    pub fn at_query(&mut self) -> bool {
        ["select", "with", "from", "values", "map", "reduce"].into_iter().any(|word| self.at(word))
            || self.at_subquery(0)
    }

    /// Whether the token `ahead` places on is a `(` around a query, as against `((select 1) + 2)`.
    pub fn at_subquery(&self, mut ahead: usize) -> bool {
        while self.peek_at(ahead).is("(") {
            ahead += 1;
            let (first, second) = (self.peek_at(ahead), self.peek_at(ahead + 1));
            if !first.is("(") {
                let is_values = first.is("values") && !second.is(")") && !second.is(",");
                return is_values || ["select", "with", "from"].iter().any(|word| first.is(word));
            }
            let following = self.peek_at(self.past_parentheses(ahead));
            let continuations = [")", "order", "sort", "cluster", "distribute", "limit"];
            if !continuations.iter().chain(SET_OPERATORS.iter().map(|(word, _)| word)).any(|word| following.is(word)) {
                return false;
            }
        }
        false
    }

    fn query_operand(&mut self) -> Result<Query> {
        let start = self.peek().span;
        let body = if self.at("(") {
            Body::Set(Box::new(self.parenthesized(Self::query)?), Vec::new())
        } else if self.eat("values") {
            Body::Values(self.rows()?)
        } else {
            let from = self.after("from", Self::relation)?;
            Body::Select(self.select(from)?)
        };
        Ok(Query::new(body, self.span_from(start)))
    }

    /// What follows `VALUES`. A row of one value needs no parentheses.
    pub fn rows(&mut self) -> Result<Vec<Vec<Expr>>> {
        self.list(|p| if p.at("(") { p.parenthesized_list(Self::expr) } else { Ok(vec![p.expr()?]) })
    }

    pub(super) fn rest_of_query(&mut self, mut query: Query, start: Span) -> Result<Query> {
        let mut operands = Vec::new();
        while let Some(operator) = self.set_operator() {
            operands.push((operator, self.query_operand()?));
        }
        if !operands.is_empty() {
            query = Query::new(Body::Set(Box::new(query), operands), start);
        }
        let tail = self.peek().span;
        query.arrangement = self.arrangement()?;
        query.limit = self.after("limit", Self::limit)?.flatten();
        query.span = self.span_from(start);
        if let Some(operator) = self.set_operator() {
            let error = Error::syntax("ORDER BY and LIMIT here would apply to the whole of a set operation");
            return Err(error.at(tail.to(operator.span)).with_help("put the query that they belong to in parentheses"));
        }
        Ok(query)
    }

    fn set_operator(&mut self) -> Option<SetOperator> {
        let start = self.peek().span;
        let kind = self.eat_one_of(&SET_OPERATORS)?;
        let all = self.eat_one_of(&[("all", true), ("distinct", false)]).unwrap_or(false);
        Some(SetOperator { kind, all, span: self.span_from(start) })
    }

    fn arrangement(&mut self) -> Result<Arrangement> {
        if let Some(sort_by) = self.after("order by", Self::sort_keys)? {
            return Ok(Arrangement { distribute_by: Vec::new(), sort_by, total: true });
        }
        if let Some(keys) = self.after("cluster by", Self::keys)? {
            let sort_by = keys.iter().cloned().map(SortKey::ascending).collect();
            return Ok(Arrangement { distribute_by: keys, sort_by, total: false });
        }
        let distribute_by = self.after("distribute by", Self::keys)?.unwrap_or_default();
        let sort_by = self.after("sort by", Self::sort_keys)?.unwrap_or_default();
        Ok(Arrangement { distribute_by, sort_by, total: false })
    }

    /// A list that Hive lets stand in parentheses, as in `GROUP BY (a, b)`.
    pub(super) fn loose_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let following = self.peek_at(self.past_parentheses(0));
        let ends =
            ["", ")", ";", "with", "grouping", "having", "order", "sort", "limit", "union", "insert", "rows", "range"];
        let enclosed = self.at("(") && !self.at_subquery(0) && ends.iter().any(|end| following.is(end));
        if enclosed { self.parenthesized_list(item) } else { self.list(item) }
    }

    pub(super) fn keys(&mut self) -> Result<Vec<Expr>> {
        self.loose_list(Self::expr)
    }

    pub(super) fn sort_keys(&mut self) -> Result<Vec<SortKey>> {
        self.loose_list(|p| {
            let expr = p.expr()?;
            let descending = p.eat_one_of(&[("asc", false), ("desc", true)]).unwrap_or(false);
            let nulls_first = p.eat_one_of(&[("nulls first", true), ("nulls last", false)]);
            Ok(SortKey { expr, descending, nulls_first })
        })
    }

    fn limit(&mut self) -> Result<Option<Limit>> {
        if self.eat("all") {
            return Ok(None);
        }
        let first = self.count()?;
        Ok(Some(match self.after(",", Self::count)? {
            Some(count) => Limit { skip: first, count },
            None => Limit { skip: self.after("offset", Self::count)?.unwrap_or(0), count: first },
        }))
    }
}
