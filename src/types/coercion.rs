//! The type in which values of two types meet.

use super::{Field, Type, decimal};

/// The type that holds values of both: for the branches of `CASE`, the elements of an array, the sides of a `UNION`.
pub fn common_type(a: &Type, b: &Type) -> Option<Type> {
    match (a, b) {
        _ if a.is_string() && b.is_numeric() || a.is_numeric() && b.is_string() => Some(Type::String),
        _ if a.is_string() && is_moment(b) || is_moment(a) && b.is_string() => Some(Type::String),
        _ => within_family(a, b, common_type),
    }
}

/// The type in which `=` and `<` compare the two. Text is read as a value of the other side's kind.
pub fn comparison_type(a: &Type, b: &Type) -> Option<Type> {
    let reads_text = |ty: &Type| is_moment(ty) || ty.is_interval();
    let converts_to_double =
        |ty: &Type| ty.is_numeric() || ty.is_string() || matches!(ty, Type::Boolean | Type::Timestamp);
    within_family(a, b, comparison_type).or_else(|| match (a, b) {
        (text, other) | (other, text) if text.is_string() && (reads_text(other) || *other == Type::Binary) => {
            Some(other.clone())
        }
        (Type::Date, other) | (other, Type::Date) if converts_to_double(other) => Some(Type::String),
        _ => (converts_to_double(a) && converts_to_double(b)).then_some(Type::Double),
    })
}

fn is_moment(ty: &Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp)
}

/// The wider of two types of one kind. The parts of nested types meet by the rule `parts`.
fn within_family(a: &Type, b: &Type, parts: fn(&Type, &Type) -> Option<Type>) -> Option<Type> {
    Some(match (a, b) {
        _ if a == b => a.clone(),
        (Type::Void, other) | (other, Type::Void) => other.clone(),
        (Type::Char(x), Type::Char(y)) => Type::Char(*x.max(y)),
        (Type::Varchar(x), Type::Varchar(y)) => Type::Varchar(*x.max(y)),
        _ if a.is_string() && b.is_string() => Type::String,
        _ if a.is_numeric() && b.is_numeric() => wider_number(a, b)?,
        _ if is_moment(a) && is_moment(b) => Type::Timestamp,
        (Type::Array(x), Type::Array(y)) => Type::array(parts(x, y)?),
        (Type::Map(key, value), Type::Map(other_key, other_value)) => {
            Type::map(parts(key, other_key)?, parts(value, other_value)?)
        }
        (Type::Struct(xs), Type::Struct(ys)) if xs.len() == ys.len() => {
            let fields = xs.iter().zip(ys).map(|(x, y)| Some(Field::new(&x.name, parts(&x.ty, &y.ty)?)));
            Type::Struct(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

fn wider_number(a: &Type, b: &Type) -> Option<Type> {
    if let Some(float) = [Type::Double, Type::Float].into_iter().find(|float| a == float || b == float) {
        return Some(float);
    }
    let ((a_precision, a_scale), (b_precision, b_scale)) = (decimal::digits(a)?, decimal::digits(b)?);
    if a.is_integer() && b.is_integer() {
        return Some(if a_precision > b_precision { a.clone() } else { b.clone() });
    }
    // Where 38 digits cannot hold both, the fraction gives way.
    let whole = (a_precision - a_scale).max(b_precision - b_scale);
    let scale = a_scale.max(b_scale).min(Type::MAX_PRECISION - whole);
    Some(Type::Decimal(whole + scale, scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_widen() {
        assert_eq!(common_type(&Type::Int, &Type::Decimal(2, 1)), Some(Type::Decimal(11, 1)));
        assert_eq!(common_type(&Type::Decimal(38, 0), &Type::Decimal(38, 20)), Some(Type::Decimal(38, 0)));
        assert_eq!(common_type(&Type::BigInt, &Type::Float), Some(Type::Float));
        assert_eq!(common_type(&Type::Boolean, &Type::Int), None);
    }

    #[test]
    fn text_holds_other_values_and_compares_as_them() {
        assert_eq!(common_type(&Type::Int, &Type::Varchar(3)), Some(Type::String));
        assert_eq!(comparison_type(&Type::Int, &Type::Varchar(3)), Some(Type::Double));
        assert_eq!(comparison_type(&Type::String, &Type::Date), Some(Type::Date));
        assert_eq!(comparison_type(&Type::array(Type::Int), &Type::Int), None);
    }
}
