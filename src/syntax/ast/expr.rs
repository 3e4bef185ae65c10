//! Expressions.

use super::{Name, Query, SortKey};
use crate::error::Span;
use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// A column, or the table in front of one.
    Name(Name),
    /// `a.b`: a table's column or a struct's field.
    Field(Box<Expr>, Name),
    /// `*` or `a.*`.
    Star(Option<Box<Expr>>),
    /// A function or an operator. `CASE`, `IN`, `BETWEEN` and `a[i]` are calls too, as in Hive.
    Call(Box<Call>),
    Cast(Box<Expr>, Type),
    /// A query that gives one value.
    Subquery(Box<Query>),
    Exists(Box<Query>),
    /// `value op ANY (query)`. `IN` is `= ANY`, and `ALL` is the negation of an `ANY`.
    Any {
        value: Box<Expr>,
        operator: &'static str,
        query: Box<Query>,
    },
    Lambda(Vec<Name>, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// As written, with its suffix.
    Number(String),
    String(String),
    /// `DATE '...'` or `TIMESTAMP '...'`.
    Typed(Type, String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Name,
    pub args: Vec<Expr>,
    pub distinct: bool,
    /// Inside the parentheses, or in `WITHIN GROUP`.
    pub order_by: Vec<SortKey>,
    pub within_group: bool,
    pub ignore_nulls: bool,
    pub filter: Option<Expr>,
    pub over: Option<Window>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    /// The named window that this one is, or adds to.
    pub base: Option<Name>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// `ROWS`, as against `RANGE`.
    pub rows: bool,
    pub start: Bound,
    pub end: Bound,
    pub span: Span,
}

/// One end of a frame. No distance means `UNBOUNDED`.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Preceding(Option<Expr>),
    CurrentRow,
    Following(Option<Expr>),
}

impl Call {
    pub fn new(name: Name, args: Vec<Expr>) -> Self {
        let (distinct, within_group, ignore_nulls) = (false, false, false);
        Self { name, args, distinct, order_by: Vec::new(), within_group, ignore_nulls, filter: None, over: None }
    }
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn literal(literal: Literal, span: Span) -> Self {
        Self::new(ExprKind::Literal(literal), span)
    }

    pub fn string(text: impl Into<String>, span: Span) -> Self {
        Self::literal(Literal::String(text.into()), span)
    }

    pub fn name(name: Name) -> Self {
        let span = name.span;
        Self::new(ExprKind::Name(name), span)
    }

    /// A call of the function or operator `name`, written at `at`. It spans its arguments too.
    pub fn call(name: &str, args: Vec<Expr>, at: Span) -> Self {
        let span = args.iter().fold(at, |span, arg| span.to(arg.span));
        Self::new(ExprKind::Call(Box::new(Call::new(Name::new(name, at), args))), span)
    }

    pub fn field(self, name: Name) -> Self {
        let span = self.span.to(name.span);
        Self::new(ExprKind::Field(Box::new(self), name), span)
    }

    pub fn negated(self) -> Self {
        let span = self.span;
        Self::call("not", vec![self], span)
    }

    pub fn as_call(&self) -> Option<&Call> {
        if let ExprKind::Call(call) = &self.kind { Some(call) } else { None }
    }

    /// The conditions that `AND` joins here.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match self.as_call() {
            Some(call) if call.name.text == "and" => call.args.iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// The expressions directly inside this one. Those of a subquery belong to that query.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Field(inner, _) | ExprKind::Cast(inner, _) | ExprKind::Lambda(_, inner) => vec![inner],
            ExprKind::Any { value, .. } => vec![value],
            ExprKind::Call(call) => {
                let keys = call.order_by.iter().map(|key| &key.expr);
                let window = call.over.iter().flat_map(Window::exprs);
                call.args.iter().chain(keys).chain(&call.filter).chain(window).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn any(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }
}

impl Window {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.expr))
    }
}
