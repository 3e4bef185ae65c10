//! Builds the queries that statements ask of their own accord.

use crate::catalog::DEFAULT_PARTITION;
use crate::error::Span;
use crate::syntax::ast::{
    Alias, Body, Expr, ExprKind, GroupBy, Grouping, Literal, Name, Query, Relation, Select, SelectItem,
};
use crate::types::Type;

/// Makes nodes that all point at one place in the user's statement.
#[derive(Clone, Copy)]
pub struct Tree(pub Span);

impl Tree {
    pub fn name(self, text: &str) -> Name {
        Name::new(text, self.0)
    }

    pub fn column(self, name: &str) -> Expr {
        Expr::name(self.name(name))
    }

    pub fn column_of(self, table: &str, name: &str) -> Expr {
        self.column(table).field(self.name(name))
    }

    pub fn call(self, function: &str, args: impl Into<Vec<Expr>>) -> Expr {
        Expr::call(function, args.into(), self.0)
    }

    pub fn string(self, text: &str) -> Expr {
        Expr::string(text, self.0)
    }

    pub fn literal(self, literal: Literal) -> Expr {
        Expr::literal(literal, self.0)
    }

    pub fn number(self, number: usize) -> Expr {
        self.literal(Literal::Number(number.to_string()))
    }

    pub fn cast(self, value: Expr, ty: &Type) -> Expr {
        let span = value.span;
        Expr::new(ExprKind::Cast(Box::new(value), ty.clone()), span)
    }

    pub fn count(self) -> Expr {
        self.call("count", [self.number(1)])
    }

    /// None if there are no `conditions`.
    pub fn all(self, conditions: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        conditions.into_iter().reduce(|left, right| self.call("and", [left, right]))
    }

    /// The value of a partition column as the partition's name has it, before escaping.
    pub fn partition_text(self, column: Expr) -> Expr {
        self.call("nvl", [self.cast(column, &Type::String), self.string(DEFAULT_PARTITION)])
    }

    pub fn named(self, value: Expr, name: &str) -> SelectItem {
        SelectItem { expr: value, aliases: vec![self.name(name)] }
    }

    pub fn select<I: Into<SelectItem>>(
        self,
        items: impl IntoIterator<Item = I>,
        from: Relation,
        filter: Option<Expr>,
    ) -> Query {
        self.query(Select {
            items: items.into_iter().map(I::into).collect(),
            from: Some(from),
            filter,
            ..Select::default()
        })
    }

    /// Each distinct row of `keys`, followed by how often it occurs.
    pub fn counts(self, keys: Vec<Expr>, from: Relation, filter: Option<Expr>) -> Query {
        let items = keys.iter().cloned().chain([self.count()]).map(SelectItem::from).collect();
        let elements: Vec<_> = keys.into_iter().map(Grouping::Key).collect();
        let group_by = (!elements.is_empty()).then(|| GroupBy { elements, declared: Vec::new(), span: self.0 });
        self.query(Select { items, from: Some(from), filter, group_by, ..Select::default() })
    }

    pub fn query(self, select: Select) -> Query {
        Query::new(Body::Select(Box::new(select)), self.0)
    }

    pub fn alias(self, name: &str) -> Alias {
        Alias { name: self.name(name), columns: Vec::new() }
    }

    pub fn subquery(self, query: Query, alias: Alias) -> Relation {
        Relation::Subquery { query: Box::new(query), alias: Some(alias) }
    }
}
