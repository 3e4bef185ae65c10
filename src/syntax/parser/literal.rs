//! Literals, intervals among them.

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::ast::{Expr, ExprKind, Literal};
use crate::syntax::tokens::Kind;
use crate::types::Type;

const UNITS: [&str; 7] = ["year", "month", "week", "day", "hour", "minute", "second"];

impl Parser<'_> {
    pub(super) fn literal(&mut self) -> Result<Option<Expr>> {
        let (token, next) = (self.peek(), self.peek_at(1));
        let literal = match token.kind {
            Kind::Number => Literal::Number(self.advance().text.into()),
            Kind::String => Literal::String(self.string()?),
            Kind::Word if self.eat("null") => Literal::Null,
            Kind::Word if self.eat("true") => Literal::Boolean(true),
            Kind::Word if self.eat("false") => Literal::Boolean(false),
            Kind::Word if self.at_interval() => return self.interval().map(Some),
            Kind::Word if token.text.starts_with('_') => match self.encoded_string()? {
                Some(text) => Literal::String(text),
                None => return Ok(None),
            },
            Kind::Word if next.kind == Kind::String => {
                match self.eat_one_of(&[("date", Type::Date), ("timestamp", Type::Timestamp)]) {
                    Some(ty) => Literal::Typed(ty, self.string()?),
                    None => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let literal = Expr::literal(literal, self.span_from(token.span));
        Ok(Some(if token.kind == Kind::Word { literal } else { self.with_interval_unit(literal) }))
    }

    /// `_UTF-8 0xE4B8AD`: bytes in a named character set.
    fn encoded_string(&mut self) -> Result<Option<String>> {
        let mut length = 1;
        while self.peek_at(length).is("-") {
            length += 2;
        }
        let bytes = self.peek_at(length);
        let Some(digits) = bytes.text.strip_prefix("0x") else { return Ok(None) };
        let name = self.peek().span.to(self.peek_at(length - 1).span);
        let encoding = encoding_rs::Encoding::for_label(&self.source(name).as_bytes()[1..])
            .ok_or_else(|| Error::syntax("this is not a known character set").at(name))?;
        let decoded = hex::decode(digits).map_err(|error| Error::syntax(error.to_string()).at(bytes.span))?;
        (0..=length).for_each(|_| _ = self.advance());
        Ok(Some(encoding.decode_without_bom_handling(&decoded).0.into_owned()))
    }

    /// A column may be called `interval`, too.
    fn at_interval(&self) -> bool {
        let signed = self.peek_at(1).is("-") || self.peek_at(1).is("+");
        let amount = self.peek_at(1 + usize::from(signed));
        let is_amount = if signed {
            amount.kind == Kind::Number && unit_of(self.peek_at(3).text).is_some()
        } else {
            matches!(amount.kind, Kind::Number | Kind::String) || amount.is("(")
        };
        self.peek().is("interval") && is_amount
    }

    /// `INTERVAL 1 DAY`, `INTERVAL '1-2' YEAR TO MONTH`, and Spark's `INTERVAL 1 DAY 2 HOURS` and `INTERVAL '1 day'`.
    fn interval(&mut self) -> Result<Expr> {
        let start = self.advance().span;
        let mut parts = Vec::new();
        while parts.is_empty() || (self.peek().kind == Kind::Number && unit_of(self.peek_at(1).text).is_some()) {
            let amount = self.interval_amount()?;
            match (self.interval_unit(), &amount.kind) {
                (Some(unit), _) => parts.push(interval_of(unit, amount)),
                (None, ExprKind::Literal(Literal::String(text))) => {
                    let words: Vec<_> = text.split_whitespace().collect();
                    let part =
                        |pair: &[&str]| Some(interval_of(unit_of(pair.get(1)?)?, Expr::string(pair[0], amount.span)));
                    let inside = words.chunks(2).map(part).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
                    parts.extend(inside.ok_or_else(|| self.expected("a unit such as DAY"))?);
                }
                (None, _) => return Err(self.expected("a unit such as DAY")),
            }
        }
        let span = self.span_from(start);
        let mut sum = parts.remove(0);
        for part in parts {
            self.deepen()?;
            sum = Expr::call("+", vec![sum, part], span);
        }
        Ok(Expr::new(sum.kind, span))
    }

    fn interval_amount(&mut self) -> Result<Expr> {
        let start = self.peek().span;
        if self.at("(") {
            return self.parenthesized(Self::expr);
        }
        if self.peek().kind == Kind::String {
            return Ok(Expr::string(self.string()?, start));
        }
        let sign = self.eat_one_of(&[("-", "-"), ("+", "")]).unwrap_or_default();
        Ok(Expr::string(format!("{sign}{}", self.advance().text), self.span_from(start)))
    }

    fn interval_unit(&mut self) -> Option<&'static str> {
        let ranges = ["year to month", "day to second"];
        ranges.into_iter().find(|range| self.eat(range)).or_else(|| {
            let unit = unit_of(self.peek().text)?;
            self.advance();
            Some(unit)
        })
    }

    /// `30 DAYS` is an interval in Hive even without the word `INTERVAL`.
    pub(super) fn with_interval_unit(&mut self, amount: Expr) -> Expr {
        let is_alias = unit_of(self.peek().text) == Some("week");
        match (!is_alias).then(|| self.interval_unit()).flatten() {
            Some(unit) => Expr { span: self.span_from(amount.span), ..interval_of(unit, amount) },
            None => amount,
        }
    }
}

fn unit_of(word: &str) -> Option<&'static str> {
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    UNITS.into_iter().find(|unit| singular.eq_ignore_ascii_case(unit))
}

fn interval_of(unit: &str, amount: Expr) -> Expr {
    let span = amount.span;
    Expr::call("internal_interval", vec![Expr::string(unit, span), amount], span)
}
