//! `murmur_hash`: the 32-bit MurmurHash3 of each value's bytes, combined as Hive does.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{Date32Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};

use crate::error::Result;
use crate::functions::adapters::{Batch, Lists};
use crate::functions::{Call, Scalar};
use crate::types::Type;

const SEED: u32 = 104_729;

type Hasher<'a> = Box<dyn Fn(usize) -> i32 + 'a>;

pub fn bind(call: &Call) -> Result<Scalar> {
    let types = call.types();
    // Hive hashes the other types by the layout of its own objects in memory.
    if !types.iter().all(|ty| hasher(&arrow::array::new_empty_array(&ty.arrow()), ty).is_some()) {
        return Err(call.mismatch());
    }
    Ok(Scalar::kernel(types.clone(), Type::Int, move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let columns = batch.arrays().iter().zip(&types);
        let hashers: Vec<_> =
            columns.filter_map(|(array, ty)| Some((hasher(array, ty)?, Batch::row_mask(array)))).collect();
        batch.values(|row| combine(hashers.iter().map(|(hash, mask)| hash(row & mask))))
    }))
}

fn combine(hashes: impl Iterator<Item = i32>) -> i32 {
    hashes.fold(0, |sum, hash| sum.wrapping_mul(31).wrapping_add(hash))
}

fn hasher<'a>(array: &'a ArrayRef, ty: &Type) -> Option<Hasher<'a>> {
    let hash: Hasher = match ty {
        Type::Void => Box::new(|_| 0),
        Type::Boolean => Box::new(|row| array.as_boolean().value(row).into()),
        Type::TinyInt => Box::new(|row| array.as_primitive::<Int8Type>().value(row).into()),
        Type::SmallInt => Box::new(|row| murmur3(&array.as_primitive::<Int16Type>().value(row).to_be_bytes())),
        Type::Int => Box::new(|row| murmur3(&array.as_primitive::<Int32Type>().value(row).to_be_bytes())),
        Type::BigInt => Box::new(|row| murmur3(&array.as_primitive::<Int64Type>().value(row).to_be_bytes())),
        Type::Date => Box::new(|row| murmur3(&array.as_primitive::<Date32Type>().value(row).to_be_bytes())),
        // Hive takes the bits as an integer, and converts that to a float again.
        Type::Float => Box::new(|row| {
            murmur3(&(array.as_primitive::<Float32Type>().value(row).to_bits() as i32 as f32).to_be_bytes())
        }),
        Type::Double => Box::new(|row| {
            murmur3(&(array.as_primitive::<Float64Type>().value(row).to_bits() as i64 as f64).to_be_bytes())
        }),
        Type::Binary => Box::new(|row| murmur3(array.as_binary_view().value(row))),
        _ if ty.is_string() => Box::new(|row| murmur3(array.as_string_view().value(row).as_bytes())),
        Type::Array(element) => {
            let lists = Lists::new(array).ok()?;
            let hashes: Vec<_> = (0..lists.elements.len()).map(hasher(&lists.elements, element)?).collect();
            Box::new(move |row| combine(hashes[lists.range(row)].iter().copied()))
        }
        Type::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields);
            let hashers: Vec<_> = columns.map(|(column, field)| hasher(column, &field.ty)).collect::<Option<_>>()?;
            Box::new(move |row| combine(hashers.iter().map(|hash| hash(row))))
        }
        _ => return None,
    };
    Some(Box::new(move |row| if array.is_null(row) { 0 } else { hash(row) }))
}

fn murmur3(bytes: &[u8]) -> i32 {
    seeded_murmur3(bytes, SEED) as i32
}

fn seeded_murmur3(bytes: &[u8], seed: u32) -> u32 {
    let scramble = |word: u32| word.wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593);
    let absorb = |hash: u32, word: &[u8; 4]| {
        (hash ^ scramble(u32::from_le_bytes(*word))).rotate_left(13).wrapping_mul(5).wrapping_add(0xE654_6B64)
    };
    let (words, tail) = bytes.as_chunks();
    let tail = tail.iter().rev().fold(0, |word, byte| word << 8 | u32::from(*byte));
    let mut hash = words.iter().fold(seed, absorb) ^ scramble(tail) ^ bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    hash ^ hash >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_published_values() {
        assert_eq!(seeded_murmur3(b"", 1), 0x514E_28B7);
        assert_eq!(seeded_murmur3(b"Hello, world!", 0x9747_B28C), 0x2488_4CBA);
    }
}
