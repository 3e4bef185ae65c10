//! Function calls, with the clauses that aggregates and windows add.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{Bound, Call, Expr, ExprKind, Frame, Literal, Name, SortKey, Window};

/// The fields of `EXTRACT`, and the functions that give them.
const FIELDS: [(&str, &str); 11] = [
    ("year", "year"),
    ("quarter", "quarter"),
    ("month", "month"),
    ("week", "weekofyear"),
    ("day", "day"),
    ("dayofweek", "dayofweek"),
    ("dow", "dayofweek"),
    ("doy", "dayofyear"),
    ("hour", "hour"),
    ("minute", "minute"),
    ("second", "second"),
];

impl Parser<'_> {
    /// `name`, or `database.name` as one name. `first` reads the first word.
    pub(super) fn function_name(&mut self, first: fn(&mut Self) -> Result<Name>) -> Result<Name> {
        let name = first(self)?;
        Ok(match self.after(".", Self::any_name)? {
            Some(inner) => Name::new(format!("{}.{}", name.text, inner.text), name.span.to(inner.span)),
            None => name,
        })
    }

    pub(super) fn call(&mut self) -> Result<ExprKind> {
        let name = self.function_name(Self::name)?;
        if matches!(name.text.as_str(), "cast" | "try_cast") {
            return self.parenthesized(|p| p.cast(&name));
        }
        let mut call = Call::new(name, Vec::new());
        self.parenthesized(|p| p.arguments(&mut call))?;
        if let Some(keys) = self.after("within group", |p| p.parenthesized(Self::order_by))? {
            (call.order_by, call.within_group) = (keys, true);
        }
        if self.eat("filter ( where") {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        call.ignore_nulls |= self.ignores_nulls();
        call.over = self.after("over", Self::window)?;
        Ok(ExprKind::Call(Box::new(call)))
    }

    fn cast(&mut self, name: &Name) -> Result<ExprKind> {
        let value = self.expr()?;
        self.expect("as")?;
        let ty = self.data_type()?;
        if self.at("format") {
            let error = Error::semantic("CAST with a FORMAT is not supported").at(self.span_from(name.span));
            return Err(error.with_help("use date_format, or to_date or to_timestamp with a pattern"));
        }
        Ok(ExprKind::Cast(Box::new(value), ty))
    }

    fn arguments(&mut self, call: &mut Call) -> Result<()> {
        if self.at(")") {
            return Ok(());
        }
        match call.name.text.as_str() {
            "extract" => return self.extract(call),
            "trim" => return self.trim(call),
            "position" => {
                call.name.text = "locate".into();
                call.args = vec![self.operand()?];
                while self.eat("in") || self.eat(",") {
                    call.args.push(self.expr()?);
                }
                return Ok(());
            }
            _ => {}
        }
        call.distinct = self.eat_one_of(&[("distinct", true), ("all", false)]).unwrap_or(false);
        call.args = self.list(Self::argument)?;
        match call.name.text.as_str() {
            "floor" if self.eat("to") => call.name.text = format!("floor_{}", self.any_name()?.text),
            "timestampadd" | "timestampdiff" => {
                if let [Expr { kind, .. }, ..] = &mut call.args[..]
                    && let ExprKind::Name(unit) = kind
                {
                    *kind = ExprKind::Literal(Literal::String(unit.text.clone()));
                }
            }
            "substring" | "substr" if self.eat("from") => {
                call.args.push(self.expr()?);
                call.args.extend(self.after("for", Self::expr)?);
            }
            _ => {}
        }
        call.ignore_nulls = self.ignores_nulls();
        if self.at("order by") {
            call.order_by = self.order_by()?;
        }
        Ok(())
    }

    fn extract(&mut self, call: &mut Call) -> Result<()> {
        call.name.text = self.eat_one_of(&FIELDS).ok_or_else(|| self.expected("a field such as YEAR"))?.into();
        self.expect("from")?;
        call.args = vec![self.expr()?];
        Ok(())
    }

    /// `trim([BOTH | LEADING | TRAILING] [characters] FROM s)`, or an ordinary call.
    fn trim(&mut self, call: &mut Call) -> Result<()> {
        if let Some(function) = self.eat_one_of(&[("both", "trim"), ("leading", "ltrim"), ("trailing", "rtrim")]) {
            call.name.text = function.into();
        }
        if !self.at("from") {
            call.args = self.list(Self::expr)?;
        }
        if let Some(text) = self.after("from", Self::expr)? {
            call.args.insert(0, text);
        }
        Ok(())
    }

    fn ignores_nulls(&mut self) -> bool {
        self.eat_one_of(&[("ignore nulls", true), ("respect nulls", false)]).unwrap_or(false)
    }

    fn order_by(&mut self) -> Result<Vec<SortKey>> {
        self.expect("order by")?;
        self.sort_keys()
    }

    /// What follows `OVER`, or `AS` in a `WINDOW` clause.
    pub(super) fn window(&mut self) -> Result<Window> {
        if !self.at("(") {
            return Ok(Window { base: Some(self.name()?), ..Window::default() });
        }
        self.parenthesized(|p| {
            let mut window = Window::default();
            if p.at_name() && !p.peek_at(1).is("by") && !p.at("rows") && !p.at("range") {
                window.base = Some(p.name()?);
            }
            if p.eat("cluster by") {
                window.partition_by = p.keys()?;
                window.order_by = window.partition_by.iter().cloned().map(SortKey::ascending).collect();
            }
            if p.eat("partition by") || p.eat("distribute by") {
                window.partition_by = p.keys()?;
            }
            if p.eat("order by") || p.eat("sort by") {
                window.order_by = p.sort_keys()?;
            }
            window.frame = p.frame()?;
            Ok(window)
        })
    }

    fn frame(&mut self) -> Result<Option<Frame>> {
        let span = self.peek().span;
        let Some(rows) = self.eat_one_of(&[("rows", true), ("range", false)]) else { return Ok(None) };
        let between = self.eat("between");
        let start = self.bound()?;
        let end = if between { self.expect("and").and_then(|()| self.bound())? } else { Bound::CurrentRow };
        Ok(Some(Frame { rows, start, end, span: self.span_from(span) }))
    }

    fn bound(&mut self) -> Result<Bound> {
        if self.eat("current row") {
            return Ok(Bound::CurrentRow);
        }
        let distance: Option<Expr> = if self.eat("unbounded") { None } else { Some(self.operand()?) };
        match self.eat_one_of(&[("preceding", true), ("following", false)]) {
            Some(true) => Ok(Bound::Preceding(distance)),
            Some(false) => Ok(Bound::Following(distance)),
            None => Err(self.expected("PRECEDING or FOLLOWING")),
        }
    }
}
