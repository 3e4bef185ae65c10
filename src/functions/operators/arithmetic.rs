//! Arithmetic and bitwise operators. Integers wrap, and dividing by zero gives NULL.

use datafusion::logical_expr::{Operator, binary_expr};

use super::{decimals, intervals};
use crate::error::Result;
use crate::functions::adapters::value;
use crate::functions::{Call, Function, Scalar, Typed};
use crate::types::{Type, common_type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Has the sign of the dividend.
    Remainder,
    /// Has the sign of the divisor.
    Modulus,
}

pub(super) fn functions() -> Vec<Function> {
    let binary = |symbol, help, operation: Operation| {
        Function::scalar(format!("a {symbol} b"), help, move |call| operation.bind(call)).named(symbol)
    };
    let bits = |symbol, help, operator| {
        Function::scalar(format!("a {symbol} b"), help, move |call| bitwise(call, operator)).named(symbol)
    };
    vec![
        binary("+", "The sum of two numbers, or a date or time moved by an interval.", Operation::Add)
            .example("1 + 2.5, date '2024-01-31' + interval 1 month", "3.5\t2024-02-29"),
        binary("-", "The difference of two numbers, or the interval between two times.", Operation::Subtract)
            .example("1 - 3, date '2024-03-01' - date '2024-02-01'", "-2\t29 00:00:00.000000000"),
        binary("*", "The product.", Operation::Multiply).example("6 * 7", "42"),
        binary("/", "The quotient: a double unless one side is a decimal, and NULL if b is 0.", Operation::Divide)
            .example("7 / 2, 1 / 0", "3.5\tNULL"),
        binary("%", "The remainder, with the sign of a.", Operation::Remainder).alias("mod").example("-7 % 3", "-1"),
        Function::scalar("a div b", "The whole part of the quotient, as a bigint.", whole_quotient)
            .named("div")
            .example("7 div 2", "3"),
        Function::scalar("negative(x)", "The same as -x.", negative).example("negative(3)", "-3"),
        Function::scalar("positive(x)", "The same as +x.", positive).example("positive('3')", "3.0"),
        bits("&", "The bits that are set in both integers.", Operator::BitwiseAnd).example("12 & 10", "8"),
        bits("|", "The bits that are set in either integer.", Operator::BitwiseOr).example("12 | 10", "14"),
        bits("^", "The bits that are set in just one integer.", Operator::BitwiseXor).example("12 ^ 10", "6"),
        Function::scalar("~a", "The integer with each bit flipped.", flip_bits).named("~").example("~0", "-1"),
    ]
}

/// The type in which argument `index` is calculated with: text and a bare NULL count as doubles.
pub fn number_type(call: &Call, index: usize) -> Result<Type> {
    match call.ty(index)? {
        ty if ty.is_numeric() => Ok(ty.clone()),
        ty if ty.is_string() || *ty == Type::Void => Ok(Type::Double),
        _ => Err(call.mismatch()),
    }
}

impl Operation {
    pub fn bind(self, call: &Call) -> Result<Scalar> {
        call.arity(2..=2)?;
        if let Some(temporal) = intervals::arithmetic(self, call)? {
            return Ok(temporal);
        }
        let ty = common_type(&number_type(call, 0)?, &number_type(call, 1)?).ok_or_else(|| call.mismatch())?;
        match self {
            _ if matches!(ty, Type::Decimal(..)) => decimals::arithmetic(self, call),
            Operation::Add => lowered(call, Operator::Plus, ty),
            Operation::Subtract => lowered(call, Operator::Minus, ty),
            Operation::Multiply => lowered(call, Operator::Multiply, ty),
            Operation::Divide => Ok(value(|a: f64, b: f64| (b != 0.0).then(|| a / b))),
            Operation::Remainder | Operation::Modulus => remainder(call, &ty, self == Operation::Modulus),
        }
    }
}

fn lowered(call: &Call, operator: Operator, ty: Type) -> Result<Scalar> {
    let [a, b] = call.exactly()?;
    let expr = binary_expr(a.clone().cast(&ty)?.expr, operator, b.clone().cast(&ty)?.expr);
    Ok(Scalar::Lowered(Typed::folded(expr, ty)))
}

fn remainder(call: &Call, ty: &Type, modulus: bool) -> Result<Scalar> {
    macro_rules! integer {
        ($type:ty) => {
            value(move |a: $type, b: $type| {
                let rest = (b != 0).then(|| a.wrapping_rem(b))?;
                Some(if modulus { rest.wrapping_add(b).wrapping_rem(b) } else { rest })
            })
        };
    }
    macro_rules! float {
        ($type:ty) => {
            value(move |a: $type, b: $type| (b != 0.0).then(|| if modulus { (a % b + b) % b } else { a % b }))
        };
    }
    match ty {
        Type::Double => Ok(float!(f64)),
        Type::Float => Ok(float!(f32)),
        Type::BigInt => Ok(integer!(i64)),
        _ => integer!(i32).cast(call, ty),
    }
}

fn whole_quotient(call: &Call) -> Result<Scalar> {
    let [a, b] = call.exactly()?;
    match common_type(&a.ty, &b.ty) {
        Some(ty @ Type::Decimal(..)) => {
            let quotient = value(|a: i128, b: i128| i64::try_from(a.checked_div(b)?).ok());
            Ok(quotient.taking(0, ty.clone()).taking(1, ty))
        }
        _ => integer_type(call).map(|_| value(|a: i64, b: i64| (b != 0).then(|| a.wrapping_div(b)))),
    }
}

fn positive(call: &Call) -> Result<Scalar> {
    let [x] = call.exactly()?;
    let ty = if x.ty.is_interval() || x.ty == Type::Void { x.ty.clone() } else { number_type(call, 0)? };
    Ok(Scalar::Lowered(x.clone().cast(&ty)?))
}

/// Not DataFusion's `Negative`, which its simplifier takes for a bitwise NOT.
fn negative(call: &Call) -> Result<Scalar> {
    let [x] = call.exactly()?;
    let negated = match x.ty {
        Type::Void => return positive(call),
        Type::TinyInt | Type::SmallInt => return value(|x: i32| -x).cast(call, &x.ty),
        Type::Int | Type::IntervalYearMonth => value(|x: i32| x.wrapping_neg()),
        Type::BigInt => value(|x: i64| x.wrapping_neg()),
        Type::Float => value(|x: f32| if x.is_nan() { x } else { -x }),
        Type::Decimal(..) | Type::IntervalDayTime => value(|x: i128| x.wrapping_neg()),
        _ => return number_type(call, 0).map(|_| value(|x: f64| if x.is_nan() { x } else { -x })),
    };
    Ok(negated.taking(0, x.ty.clone()).returning(x.ty.clone()))
}

/// The widest type among the arguments, which must all be integers.
fn integer_type(call: &Call) -> Result<Type> {
    match call.args.iter().try_fold(Type::Void, |ty, arg| common_type(&ty, &arg.ty)) {
        Some(Type::Void) => Ok(Type::Int),
        ty => ty.filter(Type::is_integer).ok_or_else(|| call.mismatch()),
    }
}

fn bitwise(call: &Call, operator: Operator) -> Result<Scalar> {
    lowered(call, operator, integer_type(call)?)
}

fn flip_bits(call: &Call) -> Result<Scalar> {
    value(|x: i64| !x).cast(call, &integer_type(call)?)
}
