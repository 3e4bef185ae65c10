//! ORC's types, which a file lists depth first. A type's place in that list is the number of its column.

use orc_rust::proto::{self, r#type::Kind};

use crate::error::Result;
use crate::formats::columnar::corrupt;
use crate::formats::writer::unstorable_type;
use crate::types::{Field, Type};

const DEEPEST: usize = 100;
/// Hive 0.11 wrote decimals with no precision or scale.
const UNSIZED_DECIMAL: Type = Type::Decimal(38, 18);

/// Appends `ty` and the types within it.
pub fn flatten(ty: &Type, types: &mut Vec<proto::Type>) -> Result<()> {
    let mut flat = proto::Type::default();
    let (kind, children) = match ty {
        Type::Boolean => (Kind::Boolean, vec![]),
        Type::TinyInt => (Kind::Byte, vec![]),
        Type::SmallInt => (Kind::Short, vec![]),
        Type::Int => (Kind::Int, vec![]),
        Type::BigInt => (Kind::Long, vec![]),
        Type::Float => (Kind::Float, vec![]),
        Type::Double => (Kind::Double, vec![]),
        Type::String => (Kind::String, vec![]),
        Type::Binary => (Kind::Binary, vec![]),
        Type::Date => (Kind::Date, vec![]),
        Type::Timestamp => (Kind::Timestamp, vec![]),
        Type::Decimal(precision, scale) => {
            (flat.precision, flat.scale) = (Some((*precision).into()), Some((*scale).into()));
            (Kind::Decimal, vec![])
        }
        Type::Char(length) | Type::Varchar(length) => {
            flat.maximum_length = Some(*length);
            (if matches!(ty, Type::Char(_)) { Kind::Char } else { Kind::Varchar }, vec![])
        }
        Type::Array(item) => (Kind::List, vec![item.as_ref()]),
        Type::Map(key, value) => (Kind::Map, vec![key.as_ref(), value.as_ref()]),
        Type::Struct(fields) => {
            flat.field_names = fields.iter().map(|field| field.name.clone()).collect();
            (Kind::Struct, fields.iter().map(|field| &field.ty).collect())
        }
        Type::Void | Type::IntervalYearMonth | Type::IntervalDayTime => return Err(unstorable_type(ty, "ORC")),
    };
    flat.set_kind(kind);
    let place = types.len();
    types.push(flat);
    for child in children {
        let column = types.len() as u32;
        types[place].subtypes.push(column);
        flatten(child, types)?;
    }
    Ok(())
}

/// The columns of a file. This also shows that `types` is a tree. A union, which hivelite lacks, is a struct of its tag
/// and its alternatives.
pub fn columns(types: &[proto::Type]) -> Result<Vec<Field>> {
    match next_type(types, &mut 0, 0) {
        Some(Type::Struct(fields)) if types[0].kind() == Kind::Struct => Ok(fields),
        _ => Err(corrupt("its list of types is malformed")),
    }
}

fn next_type(types: &[proto::Type], next: &mut u32, depth: usize) -> Option<Type> {
    let flat = types.get(*next as usize).filter(|_| depth < DEEPEST)?;
    *next += 1;
    let child = |column: &u32| (column == next).then(|| next_type(types, next, depth + 1))?;
    let children: Vec<Type> = flat.subtypes.iter().map(child).collect::<Option<_>>()?;
    Some(match (Kind::try_from(flat.kind?).ok()?, children.as_slice()) {
        (Kind::Boolean, []) => Type::Boolean,
        (Kind::Byte, []) => Type::TinyInt,
        (Kind::Short, []) => Type::SmallInt,
        (Kind::Int, []) => Type::Int,
        (Kind::Long, []) => Type::BigInt,
        (Kind::Float, []) => Type::Float,
        (Kind::Double, []) => Type::Double,
        (Kind::String, []) => Type::String,
        (Kind::Varchar, []) => Type::Varchar(flat.maximum_length()),
        (Kind::Char, []) => Type::Char(flat.maximum_length()),
        (Kind::Binary, []) => Type::Binary,
        (Kind::Date, []) => Type::Date,
        (Kind::Timestamp | Kind::TimestampInstant, []) => Type::Timestamp,
        (Kind::Decimal, []) => match (flat.precision(), flat.scale()) {
            (0, _) => UNSIZED_DECIMAL,
            (precision @ ..=38, scale) if scale <= precision => Type::Decimal(precision as u8, scale as u8),
            _ => return None,
        },
        (Kind::List, [item]) => Type::array(item.clone()),
        (Kind::Map, [key, value]) => Type::map(key.clone(), value.clone()),
        (Kind::Struct, _) if children.len() == flat.field_names.len() => {
            Type::Struct(flat.field_names.iter().zip(children).map(|(name, ty)| Field::new(name, ty)).collect())
        }
        (Kind::Union, _) => {
            let alternatives = children.into_iter().enumerate().map(|(tag, ty)| Field::new(format!("field{tag}"), ty));
            Type::Struct([Field::new("tag", Type::TinyInt)].into_iter().chain(alternatives).collect())
        }
        _ => return None,
    })
}
