//! An expression of a plan, written as HiveQL in the user's own names.

use std::collections::HashMap;

use arrow::datatypes::DataType;
use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{Aggregate, Case, Expr, Operator, SortExpr};
use itertools::Itertools;

use crate::analyzer::{Legend, label};
use crate::functions::{KernelFunction, Lambda, Typed};
use crate::syntax::quoting::{plain_name, quote_string};
use crate::types::text::Formatter;
use crate::types::{Field, Type};

/// How tightly a piece of text holds together, so that parentheses go only where they are needed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Or,
    And,
    Not,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

#[derive(Clone)]
pub struct Text(String, Level);

impl Text {
    pub fn atom(text: impl Into<String>) -> Self {
        Self(text.into(), Level::Atom)
    }

    fn at_least(self, level: Level) -> String {
        if self.1 >= level { self.0 } else { format!("({})", self.0) }
    }

    fn above(self, level: Level) -> String {
        if self.1 > level { self.0 } else { format!("({})", self.0) }
    }
}

pub struct Writer<'a> {
    legend: &'a Legend,
    /// For a column that the user has no name for, what computes it.
    pub definitions: HashMap<String, Text>,
    /// Columns have their table in front.
    pub qualifies: bool,
}

/// Whether the user has a name for this column of the plan. `_c0` is one only to Hive.
pub fn is_named(plan_name: &str) -> bool {
    let name = label(plan_name);
    !name.is_empty() && name.strip_prefix("_c").is_none_or(|rest| rest.parse::<usize>().is_err())
}

impl<'a> Writer<'a> {
    pub fn new(legend: &'a Legend) -> Self {
        Self { legend, definitions: HashMap::new(), qualifies: false }
    }

    pub fn sql(&self, expr: &Expr) -> String {
        self.text(expr).0
    }

    pub fn list<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        exprs.into_iter().map(|expr| self.sql(expr)).join(", ")
    }

    pub fn conjunction<'e>(&self, conditions: impl IntoIterator<Item = &'e Expr>) -> String {
        conditions.into_iter().cloned().reduce(Expr::and).map(|all| self.sql(&all)).unwrap_or_default()
    }

    pub fn sort_keys(&self, keys: &[SortExpr]) -> String {
        let key = |key: &SortExpr| {
            let (direction, nulls) =
                (if key.asc { "ASC" } else { "DESC" }, if key.nulls_first { "FIRST" } else { "LAST" });
            format!("{} {direction} NULLS {nulls}", self.sql(&key.expr))
        };
        keys.iter().map(key).join(", ")
    }

    /// The name of a column, without its table.
    pub fn name(&self, plan_name: &str) -> String {
        let name = label(plan_name);
        plain_name(name.split_once('.').map_or(name, |(_, column)| column)).into()
    }

    /// The call that makes the column `plan_name`, up to its closing parenthesis, and its `FILTER`.
    pub fn call(
        &self,
        plan_name: &str,
        args: &[Expr],
        distinct: bool,
        order_by: &[SortExpr],
        filter: Option<&Expr>,
    ) -> String {
        let called = self.legend.functions.get(plan_name);
        let name = called.map_or("aggregate", |called| &called.name);
        let constants = called.iter().flat_map(|called| &called.constants).map(|constant| self.constant(constant));
        let written = args.iter().take(called.map_or(usize::MAX, |called| called.arity));
        let mut inside = written.map(|arg| self.sql(without_widening(arg))).chain(constants).join(", ");
        if inside.is_empty() && name == "count" {
            inside.push('*');
        }
        if !order_by.is_empty() {
            inside = format!("{inside} ORDER BY {}", self.sort_keys(order_by));
        }
        let filter = filter.map(|filter| format!(" FILTER (WHERE {})", self.sql(filter))).unwrap_or_default();
        format!("{name}({}{inside}){filter}", if distinct { "DISTINCT " } else { "" })
    }

    pub fn constant(&self, value: &Typed) -> String {
        self.typed(value).0
    }

    pub fn function_of(&self, plan_name: &str) -> Option<&str> {
        self.legend.functions.get(plan_name).map(|called| called.name.as_str())
    }

    #[recursive::recursive]
    pub fn text(&self, expr: &Expr) -> Text {
        let operand = |expr: &Expr| self.text(expr).above(Level::Comparison);
        let test = |expr: &Expr, test: &str| Text(format!("{} IS {test}", operand(expr)), Level::Comparison);
        let not = |negated: bool| if negated { "NOT " } else { "" };
        match expr {
            Expr::Alias(alias) => match alias.expr.as_ref() {
                Expr::AggregateFunction(AggregateFunction { params, .. }) => Text::atom(self.call(
                    &alias.name,
                    &params.args,
                    params.distinct,
                    &params.order_by,
                    params.filter.as_deref(),
                )),
                aliased => self.text(aliased),
            },
            Expr::Column(column) | Expr::OuterReferenceColumn(_, column) => self.column(column),
            Expr::Literal(value, _) => literal(value, &type_of_arrow(&value.data_type())),
            Expr::BinaryExpr(binary) => {
                let (symbol, level) = operator(binary.op);
                infix(
                    self.beside(&binary.left, &binary.right),
                    &symbol,
                    self.beside(&binary.right, &binary.left),
                    level,
                )
            }
            Expr::Not(inner) => Text(format!("NOT {}", operand(inner)), Level::Not),
            Expr::Negative(inner) => Text(format!("-{}", self.text(inner).at_least(Level::Atom)), Level::Product),
            Expr::IsNull(inner) | Expr::IsUnknown(inner) => test(inner, "NULL"),
            Expr::IsNotNull(inner) | Expr::IsNotUnknown(inner) => test(inner, "NOT NULL"),
            Expr::IsTrue(inner) => test(inner, "TRUE"),
            Expr::IsFalse(inner) => test(inner, "FALSE"),
            Expr::IsNotTrue(inner) => test(inner, "NOT TRUE"),
            Expr::IsNotFalse(inner) => test(inner, "NOT FALSE"),
            Expr::Like(like) => {
                let word = format!("{}{}", not(like.negated), if like.case_insensitive { "ILIKE" } else { "LIKE" });
                infix(self.text(&like.expr), &word, self.text(&like.pattern), Level::Comparison)
            }
            Expr::Between(between) => {
                let [low, high] =
                    [&between.low, &between.high].map(|end| self.beside(end, &between.expr).above(Level::Comparison));
                Text(
                    format!("{} {}BETWEEN {low} AND {high}", operand(&between.expr), not(between.negated)),
                    Level::Comparison,
                )
            }
            Expr::InList(list) => {
                let items = list.list.iter().map(|item| self.beside(item, &list.expr).0).join(", ");
                Text(format!("{} {}IN ({items})", operand(&list.expr), not(list.negated)), Level::Comparison)
            }
            Expr::Case(case) => self.case(case),
            Expr::Cast(cast) if cast.expr.to_string() == Aggregate::INTERNAL_GROUPING_ID => Text::atom("grouping__id"),
            Expr::Cast(cast) => cast_text(self.text(&cast.expr), &type_of_arrow(cast.field.data_type())),
            Expr::TryCast(cast) => cast_text(self.text(&cast.expr), &type_of_arrow(cast.field.data_type())),
            Expr::ScalarFunction(call) => match KernelFunction::of(expr) {
                Some((function, args)) => self.kernel(function, args),
                None => Text::atom(format!("{}({})", call.name(), self.list(&call.args))),
            },
            other => Text::atom(other.to_string()),
        }
    }

    fn column(&self, column: &Column) -> Text {
        if let Some(definition) = self.definitions.get(&column.name) {
            return definition.clone();
        }
        if !self.qualifies {
            return Text::atom(self.name(&column.name));
        }
        let qualified = self.legend.qualified.get(&column.name).map_or(label(&column.name), String::as_str);
        Text::atom(qualified.splitn(2, '.').map(plain_name).join("."))
    }

    fn typed(&self, value: &Typed) -> Text {
        value.constant().map_or_else(|| self.text(&value.expr), |constant| literal(constant, &value.ty))
    }

    /// `expr`, which has the type of `other`. A constant alone does not say whether it is a timestamp or a decimal.
    fn beside(&self, expr: &Expr, other: &Expr) -> Text {
        let ty = match other {
            Expr::Column(column) => self.legend.types.get(&column.name),
            _ => KernelFunction::of(other).map(|(function, _)| &function.returns),
        };
        match (expr.as_literal(), ty) {
            (Some(value), Some(ty)) if value.data_type() == ty.arrow() => literal(value, ty),
            _ => self.text(expr),
        }
    }

    fn case(&self, case: &Case) -> Text {
        let operand = case.expr.iter().map(|operand| self.sql(operand));
        let branches =
            case.when_then_expr.iter().map(|(when, then)| format!("WHEN {} THEN {}", self.sql(when), self.sql(then)));
        let is_null = |expr: &Expr| expr.as_literal().is_some_and(ScalarValue::is_null);
        let otherwise =
            case.else_expr.iter().filter(|value| !is_null(value)).map(|value| format!("ELSE {}", self.sql(value)));
        Text::atom(format!("CASE {} END", operand.chain(branches).chain(otherwise).join(" ")))
    }

    fn kernel(&self, function: &KernelFunction, args: &[Expr]) -> Text {
        let typed = |(arg, ty): (&Expr, &Type)| self.typed(&Typed::new(arg.clone(), ty.clone()));
        let mut texts = args.iter().zip(&function.params).map(typed).collect_vec();
        if let Some((lambda, _)) = &function.lambda {
            let captured = texts.split_off(texts.len() - lambda.captured.len());
            texts.push(self.lambda(lambda, captured));
        }
        let level = match function.name.as_str() {
            "+" | "-" => Some(Level::Sum),
            "*" | "/" | "%" | "div" => Some(Level::Product),
            "&" | "|" | "^" => Some(Level::Bits),
            "=" | "!=" | "<" | "<=" | ">" | ">=" | "<=>" | "like" | "ilike" | "rlike" => Some(Level::Comparison),
            _ => None,
        };
        match (function.name.as_str(), &texts[..], level) {
            (name, [left, right], Some(level)) => infix(left.clone(), &name.to_uppercase(), right.clone(), level),
            ("cast" | "number_or_zero", [value], _) => cast_text(value.clone(), &function.returns),
            ("negative", [value], _) => Text(format!("-{}", value.clone().at_least(Level::Atom)), Level::Product),
            ("index", [list, index], _) => Text::atom(format!("{}[{}]", list.clone().at_least(Level::Atom), index.0)),
            ("field_of", [value, name], _) => {
                Text::atom(format!("{}.{}", value.0, plain_name(name.0.trim_matches('\''))))
            }
            // Kernels that stand for a part of something that the user wrote.
            ("only_value" | "if_true", [value, ..], _) => value.clone(),
            ("row", ..) => Text(texts.iter().map(|text| &text.0).join(", "), Level::Or),
            ("split_spaces", [count], _) => Text::atom(format!("split(space({}), ' ')", count.0)),
            (name, ..) => Text::atom(format!("{name}({})", texts.iter().map(|text| &text.0).format(", "))),
        }
    }

    fn lambda(&self, lambda: &Lambda, captured: Vec<Text>) -> Text {
        let columns = lambda.captured.iter().map(|(column, _)| column.expr.to_string());
        let inside = Writer { legend: self.legend, definitions: columns.zip(captured).collect(), qualifies: false };
        let params = inside.list(lambda.params.iter().map(|param| &param.expr));
        let params = if lambda.params.len() == 1 { params } else { format!("({params})") };
        Text(format!("{params} -> {}", inside.typed(&lambda.body).0), Level::Or)
    }
}

/// An aggregate widens its integers, which changes no value and is not worth showing.
fn without_widening(expr: &Expr) -> &Expr {
    match expr {
        Expr::Cast(cast) if *cast.field.data_type() == DataType::Int64 => &cast.expr,
        _ => expr,
    }
}

fn infix(left: Text, symbol: &str, right: Text, level: Level) -> Text {
    let left = if matches!(level, Level::Comparison | Level::Bits) { left.above(level) } else { left.at_least(level) };
    let right = if level <= Level::And { right.at_least(level) } else { right.above(level) };
    Text(format!("{left} {symbol} {right}"), level)
}

fn operator(operator: Operator) -> (String, Level) {
    let level = match operator {
        Operator::Or => Level::Or,
        Operator::And => Level::And,
        Operator::IsNotDistinctFrom => return ("<=>".into(), Level::Comparison),
        Operator::BitwiseXor => return ("^".into(), Level::Bits),
        Operator::BitwiseAnd | Operator::BitwiseOr | Operator::BitwiseShiftRight | Operator::StringConcat => {
            Level::Bits
        }
        Operator::Plus | Operator::Minus => Level::Sum,
        Operator::Multiply | Operator::Divide | Operator::Modulo => Level::Product,
        _ => Level::Comparison,
    };
    (operator.to_string(), level)
}

fn cast_text(value: Text, ty: &Type) -> Text {
    Text::atom(format!("CAST({} AS {ty})", value.0))
}

/// `value` as a result would show it.
pub fn shown(value: &ScalarValue, ty: &Type) -> String {
    let mut text = String::new();
    if let Ok(array) = value.to_array() {
        Formatter::new(&array, ty).write(0, &mut text);
    }
    text
}

fn literal(value: &ScalarValue, ty: &Type) -> Text {
    if value.is_null() {
        return Text::atom("NULL");
    }
    let text = shown(value, ty);
    Text::atom(match ty {
        Type::Date => format!("DATE '{text}'"),
        Type::Timestamp => format!("TIMESTAMP '{text}'"),
        Type::IntervalYearMonth => format!("INTERVAL '{text}' YEAR TO MONTH"),
        Type::IntervalDayTime => format!("INTERVAL '{text}' DAY TO SECOND"),
        _ if ty.is_string() || *ty == Type::Binary => quote_string(&text),
        _ => text,
    })
}

/// The likeliest Hive type of values carried as `carrier`.
pub fn type_of_arrow(carrier: &DataType) -> Type {
    Type::PLAIN.into_iter().find(|ty| ty.arrow() == *carrier).unwrap_or_else(|| match carrier {
        DataType::Decimal128(precision, scale) => Type::Decimal(*precision, *scale as u8),
        DataType::List(element) => Type::array(type_of_arrow(element.data_type())),
        DataType::Struct(fields) => Type::Struct(
            fields.iter().map(|field| Field::new(field.name(), type_of_arrow(field.data_type()))).collect(),
        ),
        _ => Type::Void,
    })
}
