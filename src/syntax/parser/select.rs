//! One `SELECT` block, from its list to `QUALIFY`.

use super::Parser;
use crate::error::{Result, Span};
use crate::syntax::ast::{Expr, GroupBy, Grouping, Name, Relation, Select, SelectItem, Transform, Window};
use crate::syntax::tokens::Kind;
use crate::types::{Field, Type};

/// Words that can be names, but that start a clause where an alias could stand.
const CLAUSE_STARTS: [&str; 18] = [
    "left join",
    "left outer",
    "left semi",
    "left anti",
    "right join",
    "right outer",
    "semi join",
    "anti join",
    "natural",
    "using",
    "limit",
    "minus",
    "qualify",
    "window",
    "tablesample (",
    "pivot (",
    "row format",
    "order",
];

impl Parser<'_> {
    /// `from` is the `FROM` clause if it came first.
    pub(super) fn select(&mut self, from: Option<Relation>) -> Result<Box<Select>> {
        let mut select = Box::<Select>::default();
        let start = self.peek().span;
        if self.eat("map") || self.eat("reduce") {
            select.items = self.list(|p| p.argument().map(SelectItem::from))?;
            select.transform = Some(self.transform(start)?);
        } else {
            self.expect("select")?;
            select.distinct = self.eat_one_of(&[("distinct", true), ("all", false)]).unwrap_or(false);
            let following = self.peek_at(self.past_parentheses(1));
            if self.at("transform (") && ["using", "row", "recordwriter"].iter().any(|word| following.is(word)) {
                self.advance();
                select.items = self.parenthesized_list(|p| p.argument().map(SelectItem::from))?;
                select.transform = Some(self.transform(start)?);
            } else {
                select.items = self.list(Self::select_item)?;
            }
        }
        select.from = match from {
            Some(from) => Some(self.with_lateral_views(from)?),
            None => self.after("from", Self::relation)?,
        };
        select.filter = self.after("where", Self::expr)?;
        select.group_by = self.after("group by", Self::group_by)?;
        select.having = self.after("having", Self::expr)?;
        select.windows = self.after("window", |p| p.list(Self::named_window))?.unwrap_or_default();
        select.qualify = self.after("qualify", Self::expr)?;
        Ok(select)
    }

    pub(super) fn select_item(&mut self) -> Result<SelectItem> {
        let expr = self.argument()?;
        let aliases = if self.at("as (") {
            self.advance();
            self.parenthesized_list(Self::name)?
        } else {
            self.alias_name()?.into_iter().collect()
        };
        Ok(SelectItem { expr, aliases })
    }

    /// `AS name`, or a name that does not start the next clause.
    pub fn alias_name(&mut self) -> Result<Option<Name>> {
        if self.eat("as") {
            return self.name().map(Some);
        }
        // Reserved words are tried too, so that they are suggested when one is misspelt.
        let starts_clause = ["from", "where", "join", "group", "having", "union", "on", "lateral", "map", "reduce"]
            .into_iter()
            .chain(CLAUSE_STARTS)
            .any(|phrase| self.at(phrase));
        (self.at_name() && !starts_clause && !self.peek_at(1).is("by")).then(|| self.name()).transpose()
    }

    fn named_window(&mut self) -> Result<(Name, Window)> {
        let name = self.name()?;
        self.expect("as")?;
        Ok((name, self.window()?))
    }

    fn transform(&mut self, start: Span) -> Result<Transform> {
        let input = self.row_format()?;
        self.after("recordwriter", Self::string)?;
        self.expect("using")?;
        let span = self.peek().span;
        let command = self.string()?;
        let columns = self.after("as", |p| {
            if p.at("(") { p.parenthesized_list(Self::script_column) } else { p.list(Self::script_column) }
        })?;
        let output = self.row_format()?;
        self.after("recordreader", Self::string)?;
        Ok(Transform { command, input, columns: columns.unwrap_or_default(), output, span: start.to(span) })
    }

    fn script_column(&mut self) -> Result<Field> {
        let name = self.name()?;
        let typed = self.peek().kind == Kind::Word
            && self.at_name()
            && !self.peek_at(1).is("by")
            && !CLAUSE_STARTS.into_iter().chain(["recordreader"]).any(|phrase| self.at(phrase));
        Ok(Field::new(name.text, if typed { self.data_type()? } else { Type::String }))
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        let start = self.peek().span;
        let mut elements = if self.eat("( )") { Vec::new() } else { self.loose_list(Self::grouping)? };
        let mut declared = Vec::new();
        let plain_keys = |elements: &[Grouping]| -> Option<Vec<Expr>> {
            elements
                .iter()
                .map(|element| if let Grouping::Key(key) = element { Some(key.clone()) } else { None })
                .collect()
        };
        if let Some(keys) = plain_keys(&elements) {
            let one_each = || keys.iter().map(|key| vec![key.clone()]).collect();
            if self.eat("with rollup") {
                elements = vec![Grouping::Rollup(one_each())];
            } else if self.eat("with cube") {
                elements = vec![Grouping::Cube(one_each())];
            } else if self.at("grouping sets") {
                (elements, declared) = (vec![self.grouping()?], keys);
            }
        }
        Ok(GroupBy { elements, declared, span: self.span_from(start) })
    }

    fn grouping(&mut self) -> Result<Grouping> {
        let kind: fn(_) -> _ = if self.eat("grouping sets") {
            Grouping::Sets
        } else if self.at("rollup (") && self.eat("rollup") {
            Grouping::Rollup
        } else if self.at("cube (") && self.eat("cube") {
            Grouping::Cube
        } else {
            return Ok(Grouping::Key(self.expr()?));
        };
        Ok(kind(self.parenthesized_list(Self::grouping_set)?))
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        let following = self.peek_at(self.past_parentheses(0));
        if self.eat("( )") {
            Ok(Vec::new())
        } else if self.at("(") && (following.is(",") || following.is(")")) {
            self.parenthesized_list(Self::expr)
        } else {
            Ok(vec![self.expr()?])
        }
    }
}
