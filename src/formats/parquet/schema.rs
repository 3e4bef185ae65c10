//! Parquet schemas: the one that Hive would write for a table, and a file's own as the crate must see it.

use std::sync::Arc;

use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::{Type as Node, TypePtr};

use super::INT96_SIZE;
use crate::error::Result;
use crate::formats::writer::{unstorable_type, write_failed};
use crate::types::{Field, Type};

pub const HIVE_ROOT: &str = "hive_schema";

pub fn of_table(columns: &[Field]) -> Result<TypePtr> {
    let root = Node::group_type_builder(HIVE_ROOT).with_fields(nodes(columns)?);
    root.build().map(Arc::new).map_err(write_failed)
}

fn nodes(fields: &[Field]) -> Result<Vec<TypePtr>> {
    fields.iter().map(|field| node(&field.name, &field.ty, Repetition::OPTIONAL)).collect()
}

fn node(name: &str, ty: &Type, repetition: Repetition) -> Result<TypePtr> {
    let leaf = |physical, converted| {
        Node::primitive_type_builder(name, physical).with_repetition(repetition).with_converted_type(converted)
    };
    let group = |name, repetition, converted, fields| {
        Node::group_type_builder(name)
            .with_repetition(repetition)
            .with_converted_type(converted)
            .with_fields(fields)
            .build()
    };
    let collection = |converted, entry_name, entry| {
        group(
            name,
            repetition,
            converted,
            vec![Arc::new(group(entry_name, Repetition::REPEATED, ConvertedType::NONE, entry)?)],
        )
    };
    let built = match ty {
        Type::Boolean => leaf(Physical::BOOLEAN, ConvertedType::NONE).build(),
        Type::TinyInt => leaf(Physical::INT32, ConvertedType::INT_8).build(),
        Type::SmallInt => leaf(Physical::INT32, ConvertedType::INT_16).build(),
        Type::Int => leaf(Physical::INT32, ConvertedType::NONE).build(),
        Type::BigInt => leaf(Physical::INT64, ConvertedType::NONE).build(),
        Type::Float => leaf(Physical::FLOAT, ConvertedType::NONE).build(),
        Type::Double => leaf(Physical::DOUBLE, ConvertedType::NONE).build(),
        Type::String | Type::Char(_) | Type::Varchar(_) => leaf(Physical::BYTE_ARRAY, ConvertedType::UTF8).build(),
        Type::Binary => leaf(Physical::BYTE_ARRAY, ConvertedType::NONE).build(),
        Type::Date => leaf(Physical::INT32, ConvertedType::DATE).build(),
        Type::Timestamp => leaf(Physical::INT96, ConvertedType::NONE).build(),
        // Hive 2 reads no decimals that are stored as integers.
        Type::Decimal(precision, scale) => leaf(Physical::FIXED_LEN_BYTE_ARRAY, ConvertedType::DECIMAL)
            .with_length((10_u128.pow((*precision).into()).ilog2() + 2).div_ceil(8) as i32)
            .with_precision((*precision).into())
            .with_scale((*scale).into())
            .build(),
        Type::Array(item) => {
            collection(ConvertedType::LIST, "list", vec![node("element", item, Repetition::OPTIONAL)?])
        }
        Type::Map(key, value) => {
            let entry = vec![node("key", key, Repetition::REQUIRED)?, node("value", value, Repetition::OPTIONAL)?];
            collection(ConvertedType::MAP, "key_value", entry)
        }
        Type::Struct(fields) => group(name, repetition, ConvertedType::NONE, nodes(fields)?),
        Type::Void | Type::IntervalYearMonth | Type::IntervalDayTime => return Err(unstorable_type(ty, "Parquet")),
    };
    built.map(Arc::new).map_err(write_failed)
}

/// The same schema with twelve bytes for each `INT96`. Narrow unsigned integers get all 32 bits that they are stored
/// in, since some writers put larger values there.
pub fn for_crate(node: &TypePtr) -> ParquetResult<TypePtr> {
    let info = node.get_basic_info();
    let leaf = |physical| Node::primitive_type_builder(info.name(), physical).with_repetition(info.repetition());
    Ok(Arc::new(match node.as_ref() {
        Node::GroupType { basic_info, fields } => Node::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(for_crate).collect::<Result<_, _>>()?,
        },
        Node::PrimitiveType { physical_type: Physical::INT96, .. } => {
            leaf(Physical::FIXED_LEN_BYTE_ARRAY).with_length(INT96_SIZE).build()?
        }
        _ if matches!(info.converted_type(), ConvertedType::UINT_8 | ConvertedType::UINT_16) => {
            leaf(Physical::INT32).with_converted_type(ConvertedType::UINT_32).build()?
        }
        _ => return Ok(node.clone()),
    }))
}
