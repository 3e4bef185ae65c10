//! The `FROM` clause: tables, joins and lateral views.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{
    Alias, Body, Expr, Join, JoinCondition, JoinKind, LateralView, Pivot, Query, Relation, Sample, SelectItem,
    UniqueJoinSide,
};

const JOINS: [(&str, JoinKind); 14] = [
    (",", JoinKind::Inner),
    ("join", JoinKind::Inner),
    ("inner join", JoinKind::Inner),
    ("cross join", JoinKind::Inner),
    ("left join", JoinKind::Left),
    ("left outer join", JoinKind::Left),
    ("right join", JoinKind::Right),
    ("right outer join", JoinKind::Right),
    ("full join", JoinKind::Full),
    ("full outer join", JoinKind::Full),
    ("left semi join", JoinKind::Semi),
    ("semi join", JoinKind::Semi),
    ("left anti join", JoinKind::Anti),
    ("anti join", JoinKind::Anti),
];

impl Parser<'_> {
    /// What follows `FROM`.
    pub fn relation(&mut self) -> Result<Relation> {
        if self.eat("uniquejoin") {
            return Ok(Relation::UniqueJoin(self.list(Self::unique_join_side)?));
        }
        self.nested(|p| {
            let mut left = p.join_operand()?;
            loop {
                p.deepen()?;
                let start = p.peek().span;
                if p.eat(", lateral table") || p.eat("lateral table") {
                    left = p.lateral_values(left)?;
                    continue;
                }
                if p.at("lateral view") {
                    left = p.with_lateral_views(left)?;
                    continue;
                }
                if p.eat("pivot") {
                    left = p.pivot(left)?;
                    continue;
                }
                let natural = p.eat("natural");
                let Some(kind) = p.eat_one_of(&JOINS) else {
                    return if natural { Err(p.expected("JOIN")) } else { Ok(left) };
                };
                let span = p.span_from(start);
                let right = p.join_operand()?;
                let (right, condition) =
                    if natural { (right, JoinCondition::Natural) } else { p.join_condition(right)? };
                left = Relation::Join(Box::new(Join { left, right, kind, condition, span }));
            }
        })
    }

    /// Lateral views between a table and its `ON` belong to that table.
    fn join_condition(&mut self, mut right: Relation) -> Result<(Relation, JoinCondition)> {
        if self.at_lateral_views_before_condition() {
            right = self.with_lateral_views(right)?;
        }
        let condition = if self.eat("on") {
            JoinCondition::On(self.expr()?)
        } else if self.eat("using") {
            JoinCondition::Using(self.parenthesized_list(Self::name)?)
        } else {
            JoinCondition::None
        };
        Ok((right, condition))
    }

    fn at_lateral_views_before_condition(&mut self) -> bool {
        let mut ahead = 0;
        let ends = ["", ")", "on", "using", "join", "where", "select", "insert", "group", "union"];
        while self.at("lateral view") && !ends.iter().any(|end| self.peek_at(ahead).is(end)) {
            ahead = if self.peek_at(ahead).is("(") { self.past_parentheses(ahead) } else { ahead + 1 };
        }
        ahead > 0 && (self.peek_at(ahead).is("on") || self.peek_at(ahead).is("using"))
    }

    /// A table, a subquery or a table-generating function, with its alias.
    pub fn join_operand(&mut self) -> Result<Relation> {
        let start = self.peek().span;
        if self.at("table ( values") {
            self.advance();
        }
        let query = if self.at_subquery(0) {
            self.parenthesized(Self::query)?
        } else if self.at("(") {
            return self.parenthesized(Self::relation);
        } else if self.eat("values") {
            Query::new(Body::Values(self.rows()?), self.span_from(start))
        } else if self.peek_at(1).is("(") && !self.peek_at(3).is("=") {
            let call = self.expr()?;
            let view = LateralView { input: None, outer: false, call, alias: self.alias()? };
            return Ok(Relation::LateralView(Box::new(view)));
        } else {
            return self.table();
        };
        Ok(Relation::Subquery { query: Box::new(query), alias: self.alias()? })
    }

    fn table(&mut self) -> Result<Relation> {
        let name = self.table_name()?;
        if self.at("(") {
            // Properties for this one reading only tune it.
            self.properties()?;
        }
        let sample = |p: &mut Self| p.after("tablesample", |p| p.parenthesized(Self::sample));
        let (before, alias) = (sample(self)?, self.alias()?);
        Ok(Relation::Table { name, sample: before.or(sample(self)?), alias })
    }

    fn alias(&mut self) -> Result<Option<Alias>> {
        let Some(name) = self.alias_name()? else { return Ok(None) };
        let has_columns = self.at("(") && !self.at_subquery(0);
        let columns = if has_columns { self.parenthesized_list(Self::name)? } else { Vec::new() };
        Ok(Some(Alias { name, columns }))
    }

    fn sample(&mut self) -> Result<Sample> {
        let start = self.peek();
        if self.eat("bucket") {
            let number = self.count()?;
            self.expect("out of")?;
            let of = self.count()?;
            let span = self.span_from(start.span);
            if !(1..=of).contains(&number) {
                return Err(Error::semantic(format!("there is no bucket {number} among {of}")).at(span));
            }
            let on = self.after("on", |p| p.list(Self::expr))?.unwrap_or_default();
            return Ok(Sample::Bucket { number, of, on, span });
        }
        if self.peek_at(1).is("percent") {
            let percent = start.text.parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
            let percent = percent.ok_or_else(|| self.expected("a number from 0 to 100"))?;
            self.advance();
            self.advance();
            return Ok(Sample::Percent(percent));
        }
        for (unit, shift) in [('b', 0), ('k', 10), ('m', 20), ('g', 30)] {
            let digits = start.text.strip_suffix([unit, unit.to_ascii_uppercase()]);
            if let Some(size) = digits.and_then(|digits| digits.parse::<usize>().ok()) {
                self.advance();
                return Ok(Sample::Bytes(size.saturating_mul(1 << shift)));
            }
        }
        let rows = self.count()?;
        self.expect("rows")?;
        Ok(Sample::Rows(rows))
    }

    pub(super) fn with_lateral_views(&mut self, mut input: Relation) -> Result<Relation> {
        while self.eat("lateral view") {
            self.deepen()?;
            let outer = self.eat("outer");
            let call = self.operand()?;
            if self.at("as") && !self.peek_at(2).is("as") {
                let help = "name the view, then its columns: LATERAL VIEW explode(items) t AS item";
                return Err(self.expected("a name for the lateral view").with_help(help));
            }
            self.eat("as");
            let name = self.name()?;
            let columns = match self.alias_name()? {
                Some(first) => {
                    [first].into_iter().chain(self.after(",", |p| p.list(Self::name))?.unwrap_or_default()).collect()
                }
                None => Vec::new(),
            };
            let view = LateralView { input: Some(input), outer, call, alias: Some(Alias { name, columns }) };
            input = Relation::LateralView(Box::new(view));
        }
        Ok(input)
    }

    /// `LATERAL TABLE (VALUES ...)` is a lateral view of `inline`.
    fn lateral_values(&mut self, input: Relation) -> Result<Relation> {
        let at = self.peek().span;
        let rows = self.parenthesized(|p| p.expect("values").and_then(|()| p.rows()))?;
        let structs = rows.into_iter().map(|row| Expr::call("struct", row, at)).collect();
        let call = Expr::call("inline", vec![Expr::call("array", structs, at)], at);
        Ok(Relation::LateralView(Box::new(LateralView {
            input: Some(input),
            outer: false,
            call,
            alias: self.alias()?,
        })))
    }

    fn pivot(&mut self, input: Relation) -> Result<Relation> {
        let start = self.peek().span;
        self.expect("(")?;
        let aggregates = self.list(|p| {
            let expr = p.expr()?;
            let aliases = if p.at("for") { Vec::new() } else { p.alias_name()?.into_iter().collect() };
            Ok(SelectItem { expr, aliases })
        })?;
        self.expect("for")?;
        let keys = if self.at("(") { self.parenthesized_list(Self::name)? } else { vec![self.name()?] };
        self.expect("in")?;
        let values = self.parenthesized_list(Self::select_item)?;
        self.expect(")")?;
        let span = self.span_from(start);
        Ok(Relation::Pivot(Box::new(Pivot { input, aggregates, keys, values, alias: self.alias()?, span })))
    }

    fn unique_join_side(&mut self) -> Result<UniqueJoinSide> {
        let preserve = self.eat("preserve");
        let name = self.table_name()?;
        let alias = self.alias_name()?.map(|name| Alias { name, columns: Vec::new() });
        let keys = self.parenthesized_list(Self::expr)?;
        Ok(UniqueJoinSide { relation: Relation::Table { name, sample: None, alias }, keys, preserve })
    }
}
