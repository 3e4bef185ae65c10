//! Operators, with Hive's precedence.

use super::Parser;
use crate::error::{Result, Span};
use crate::syntax::ast::{Expr, ExprKind, Literal, Name};
use crate::syntax::tokens::Kind;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Loosest,
    Or,
    And,
    Not,
    Equality,
    Comparison,
    BitOr,
    BitAnd,
    Concat,
    Sum,
    Product,
    BitXor,
}

/// How each is written, the function that it calls, and its level.
const INFIX: [(&str, &str, Level); 22] = [
    ("=", "=", Level::Equality),
    ("and", "and", Level::And),
    ("or", "or", Level::Or),
    ("==", "=", Level::Equality),
    ("!=", "!=", Level::Equality),
    ("<>", "!=", Level::Equality),
    ("<=>", "<=>", Level::Equality),
    ("<", "<", Level::Comparison),
    ("<=", "<=", Level::Comparison),
    (">", ">", Level::Comparison),
    (">=", ">=", Level::Comparison),
    ("+", "+", Level::Sum),
    ("-", "-", Level::Sum),
    ("*", "*", Level::Product),
    ("/", "/", Level::Product),
    ("%", "%", Level::Product),
    ("div", "div", Level::Product),
    ("||", "concat", Level::Concat),
    ("|", "|", Level::BitOr),
    ("&", "&", Level::BitAnd),
    ("^", "^", Level::BitXor),
    ("&&", "and", Level::And),
];

const OPPOSITES: [(&str, &str); 6] = [("=", "!="), ("!=", "="), ("<", ">="), ("<=", ">"), (">", "<="), (">=", "<")];

const MATCHERS: [(&str, &str); 4] = [("like", "like"), ("ilike", "ilike"), ("rlike", "rlike"), ("regexp", "rlike")];

const TESTS: [(&str, &str); 8] = [
    ("null", "isnull"),
    ("not null", "isnotnull"),
    ("true", "istrue"),
    ("not true", "isnottrue"),
    ("false", "isfalse"),
    ("not false", "isnotfalse"),
    ("unknown", "isnull"),
    ("not unknown", "isnotnull"),
];

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Level::Loosest)
    }

    /// An expression that stops before a comparison, `IN` or `LIKE`.
    pub fn operand(&mut self) -> Result<Expr> {
        self.expr_above(Level::Comparison)
    }

    fn expr_above(&mut self, floor: Level) -> Result<Expr> {
        self.nested(|p| {
            let mut left = p.prefixed()?;
            loop {
                let token = p.peek();
                left = match INFIX.iter().find(|(written, _, level)| *level > floor && p.at(written)) {
                    Some(&(written, function, level)) => p.infix(left, written, function, level)?,
                    None if Level::Comparison > floor && p.at_predicate() => p.predicate(left, token.span)?,
                    None => return Ok(left),
                };
                p.deepen()?;
            }
        })
    }

    fn infix(&mut self, left: Expr, written: &'static str, function: &'static str, level: Level) -> Result<Expr> {
        let at = self.advance().span;
        if let Some((_, opposite)) = OPPOSITES.iter().find(|(comparison, _)| *comparison == function)
            && self.at_subquery(1)
            && let Some(all) = self.quantifier()
        {
            let any = self.any_of_query(left, if all { opposite } else { function })?;
            return Ok(if all { any.negated() } else { any });
        }
        let mut args = vec![left, self.expr_above(level)?];
        // A long chain of these is one call, so that it adds no depth.
        while matches!(level, Level::Or | Level::And | Level::Concat) && self.eat(written) {
            args.push(self.expr_above(level)?);
        }
        Ok(Expr::call(function, args, at))
    }

    /// `ALL`, or `ANY` and its synonym.
    fn quantifier(&mut self) -> Option<bool> {
        self.peek_at(1).is("(").then(|| self.eat_one_of(&[("all", true), ("any", false), ("some", false)])).flatten()
    }

    fn any_of_query(&mut self, value: Expr, operator: &'static str) -> Result<Expr> {
        let query = Box::new(self.parenthesized(Self::query)?);
        let span = self.span_from(value.span);
        Ok(Expr::new(ExprKind::Any { value: Box::new(value), operator, query }, span))
    }

    fn at_predicate(&mut self) -> bool {
        let negated = self.at("not") || self.at("!");
        let word = self.peek_at(negated.into());
        let words = ["in", "between", "like", "ilike", "rlike", "regexp"];
        self.at("is") || words.into_iter().any(|known| if negated { word.is(known) } else { self.at(known) })
    }

    fn predicate(&mut self, value: Expr, at: Span) -> Result<Expr> {
        let start = value.span;
        let negated = self.eat("not") || self.eat("!");
        let mut test = if self.eat("is") {
            self.is_test(value, at)?
        } else if let Some(function) = self.eat_one_of(&MATCHERS) {
            self.pattern_test(value, function, at)?
        } else if self.eat("between") {
            let low = self.operand()?;
            self.expect("and")?;
            Expr::call("between", vec![value, low, self.operand()?], at)
        } else {
            self.expect("in")?;
            if self.at_subquery(0) {
                self.any_of_query(value, "=")?
            } else {
                Expr::call("in", [value].into_iter().chain(self.parenthesized_list(Self::expr)?).collect(), at)
            }
        };
        test.span = self.span_from(start);
        Ok(if negated { test.negated() } else { test })
    }

    fn is_test(&mut self, value: Expr, at: Span) -> Result<Expr> {
        if let Some(function) = self.eat_one_of(&TESTS) {
            return Ok(Expr::call(function, vec![value], at));
        }
        let Some(differs) = self.eat_one_of(&[("distinct from", true), ("not distinct from", false)]) else {
            return Err(self.expected("NULL, NOT NULL, TRUE, FALSE or DISTINCT FROM"));
        };
        let same = Expr::call("<=>", vec![value, self.operand()?], at);
        Ok(if differs { same.negated() } else { same })
    }

    fn pattern_test(&mut self, value: Expr, function: &str, at: Span) -> Result<Expr> {
        let Some(all) = self.quantifier() else {
            return Ok(Expr::call(function, vec![value, self.operand()?], at));
        };
        let mut patterns = self.parenthesized_list(Self::expr)?;
        // In Hive, one NULL among the patterns makes the whole test NULL.
        if let Some(null) = patterns.iter().find(|pattern| pattern.kind == ExprKind::Literal(Literal::Null)) {
            patterns = vec![null.clone()];
        }
        let mut tests: Vec<_> =
            patterns.into_iter().map(|p| Expr::call(function, vec![value.clone(), p], at)).collect();
        Ok(if tests.len() == 1 { tests.remove(0) } else { Expr::call(if all { "and" } else { "or" }, tests, at) })
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let at = self.peek().span;
        if self.eat("not") || self.eat("!") {
            return Ok(Expr::call("not", vec![self.expr_above(Level::Not)?], at));
        }
        match self.eat_one_of(&[("-", "negative"), ("+", "positive"), ("~", "~")]) {
            Some(function) => Ok(Expr::call(function, vec![self.nested(Self::prefixed)?], at)),
            None => self.postfixed(),
        }
    }

    fn postfixed(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        let mut expr = self.primary()?;
        loop {
            let at = self.peek().span;
            if self.eat("[") {
                expr = Expr::call("index", vec![expr, self.expr()?], at);
                self.expect("]")?;
            } else if self.eat(". *") {
                return Ok(Expr::new(ExprKind::Star(Some(Box::new(expr))), self.span_from(start)));
            } else if self.eat(".") {
                expr = expr.field(self.any_name()?);
            } else {
                return Ok(expr);
            }
            expr.span = self.span_from(start);
            self.deepen()?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        if let Some(literal) = self.literal()? {
            return Ok(literal);
        }
        let kind = if self.at_subquery(0) {
            ExprKind::Subquery(Box::new(self.parenthesized(Self::query)?))
        } else if self.at("(") {
            return self.tuple();
        } else if self.eat("case") {
            self.case(start)?.kind
        } else if self.at_subquery(1) && self.eat("exists") {
            ExprKind::Exists(Box::new(self.parenthesized(Self::query)?))
        } else if self.at_name() && self.at_call() {
            self.call()?
        } else if self.at_name() {
            return Ok(Expr::name(self.name()?));
        } else {
            return Err(self.expected("an expression"));
        };
        Ok(Expr::new(kind, self.span_from(start)))
    }

    /// `f(`, or `database.f(` for a permanent function.
    fn at_call(&self) -> bool {
        self.peek_at(1).is("(")
            || (self.peek_at(1).is(".") && self.peek_at(2).kind != Kind::Symbol && self.peek_at(3).is("("))
    }

    /// `(a)`, the struct `(a, b)`, or the interval `(a) DAY`.
    fn tuple(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        let mut items = self.parenthesized_list(Self::expr)?;
        let span = self.span_from(start);
        if items.len() > 1 {
            return Ok(Expr::call("struct", items, span));
        }
        Ok(self.with_interval_unit(Expr::new(items.remove(0).kind, span)))
    }

    fn case(&mut self, at: Span) -> Result<Expr> {
        let mut args = if self.at("when") { Vec::new() } else { vec![self.expr()?] };
        let function = if args.is_empty() { "when" } else { "case" };
        self.expect("when")?;
        loop {
            args.push(self.expr()?);
            self.expect("then")?;
            args.push(self.expr()?);
            if !self.eat("when") {
                break;
            }
        }
        args.extend(self.after("else", Self::expr)?);
        self.expect("end")?;
        Ok(Expr::call(function, args, at))
    }

    /// An expression, or one of the things that only a function or a select list takes: `*` and `x -> ...`.
    pub(super) fn argument(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        if self.eat("*") {
            return Ok(Expr::new(ExprKind::Star(None), start));
        }
        let several = self.at("(");
        if !self.peek_at(if several { self.past_parentheses(0) } else { 1 }).is("->") {
            return self.expr();
        }
        let params: Vec<Name> = if several { self.parenthesized_list(Self::name)? } else { vec![self.name()?] };
        self.expect("->")?;
        Ok(Expr::new(ExprKind::Lambda(params, Box::new(self.expr()?)), self.span_from(start)))
    }
}
