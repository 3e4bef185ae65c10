//! Type names.

use std::ops::RangeInclusive;

use super::Parser;
use crate::error::{Error, Result};
use crate::syntax::tokens::Kind;
use crate::types::{Field, Type};

const PLAIN: [(&str, Type); 19] = [
    ("string", Type::String),
    ("int", Type::Int),
    ("bigint", Type::BigInt),
    ("double precision", Type::Double),
    ("double", Type::Double),
    ("boolean", Type::Boolean),
    ("date", Type::Date),
    ("timestamp", Type::Timestamp),
    ("tinyint", Type::TinyInt),
    ("smallint", Type::SmallInt),
    ("float", Type::Float),
    ("binary", Type::Binary),
    ("integer", Type::Int),
    ("long", Type::BigInt),
    ("short", Type::SmallInt),
    ("byte", Type::TinyInt),
    ("real", Type::Float),
    ("interval_year_month", Type::IntervalYearMonth),
    ("interval_day_time", Type::IntervalDayTime),
];

/// Types of MySQL and Oracle, from which tables are often copied.
const FOREIGN: [(&str, &str); 8] = [
    ("datetime", "timestamp"),
    ("text", "string"),
    ("longtext", "string"),
    ("varchar2", "varchar"),
    ("number", "decimal"),
    ("signed", "bigint"),
    ("bool", "boolean"),
    ("blob", "binary"),
];

/// Arrow walks a type recursively at every step, so types have a limit of their own.
const MAX_TYPE_DEPTH: usize = 64;

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<Type> {
        let start = self.peek().span;
        let ty = self.type_within(MAX_TYPE_DEPTH)?;
        if ty == Type::Timestamp && self.eat("with local time zone") {
            let error = Error::semantic("TIMESTAMP WITH LOCAL TIME ZONE is not supported");
            return Err(error.at(self.span_from(start)).with_help("use TIMESTAMP"));
        }
        Ok(ty)
    }

    fn type_within(&mut self, depth: usize) -> Result<Type> {
        let start = self.peek().span;
        let Some(depth) = depth.checked_sub(1) else {
            return Err(Error::limit(format!("the type nests more than {MAX_TYPE_DEPTH} levels deep")).at(start));
        };
        if let Some(ty) = self.eat_one_of(&PLAIN) {
            if self.at("(") && self.peek_at(1).kind == Kind::Number {
                let error = Error::syntax(format!("{ty} takes no length")).at(self.peek().span);
                return Err(error.with_help("only decimal, char and varchar do"));
            }
            return Ok(ty);
        }
        if self.eat("decimal") || self.eat("numeric") || self.eat("dec") {
            return self.decimal();
        }
        if (self.at("char") || self.at("varchar")) && !self.peek_at(1).is("(") {
            let error = Error::syntax(format!("{} needs a length", self.peek().text)).at(start);
            return Err(error.with_help("give one in parentheses, or write string"));
        }
        if self.eat("char") {
            return Ok(Type::Char(self.parenthesized(|p| p.size("a char's length", 1..=255))? as u32));
        }
        if self.eat("varchar") {
            return Ok(Type::Varchar(self.parenthesized(|p| p.size("a varchar's length", 1..=65535))? as u32));
        }
        let ty = if self.eat("array <") {
            Type::array(self.type_within(depth)?)
        } else if self.eat("map <") {
            let key = self.type_within(depth)?;
            self.expect(",")?;
            Type::map(key, self.type_within(depth)?)
        } else if self.eat("struct <") {
            Type::Struct(self.list(|p| p.struct_field(depth))?)
        } else if self.at("uniontype") {
            return Err(Error::semantic("UNIONTYPE is not supported").at(start).with_help("use a STRUCT"));
        } else {
            let error = self.expected("a type");
            return Err(match FOREIGN.iter().find(|(word, _)| self.peek().is(word)) {
                Some((_, own)) => error.with_help(format!("Hive's name for it is {own}")),
                None => error,
            });
        };
        self.expect(">")?;
        Ok(ty)
    }

    fn decimal(&mut self) -> Result<Type> {
        if !self.eat("(") {
            return Ok(Type::Decimal(10, 0));
        }
        let precision = self.size("a decimal's precision", 1..=Type::MAX_PRECISION.into())?;
        let scale = self.after(",", |p| p.size("this decimal's scale", 0..=precision))?.unwrap_or(0);
        self.expect(")")?;
        Ok(Type::Decimal(precision as u8, scale as u8))
    }

    fn size(&mut self, what: &str, allowed: RangeInclusive<usize>) -> Result<usize> {
        let span = self.peek().span;
        let size = self.count()?;
        let refusal = || Error::semantic(format!("{what} is from {} to {}", allowed.start(), allowed.end())).at(span);
        allowed.contains(&size).then_some(size).ok_or_else(refusal)
    }

    fn struct_field(&mut self, depth: usize) -> Result<Field> {
        let name = self.name_as_written()?;
        self.eat(":");
        let ty = self.type_within(depth)?;
        self.after("comment", Self::string)?;
        Ok(Field::new(name.text, ty))
    }
}
