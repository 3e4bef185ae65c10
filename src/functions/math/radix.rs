//! Integers as bits and as digits in other bases.

use std::fmt::Write;

use crate::error::Result;
use crate::functions::adapters::{value, write};
use crate::functions::{Call, Dialect, Function, Scalar};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    let shift = |signature, help, narrow: fn(i32, u32) -> i32, wide: fn(i64, u32) -> i64| {
        Function::scalar(signature, help, move |call| {
            Ok(match integer_type(call)? {
                Type::BigInt => value(move |n: i64, bits: i32| wide(n, bits as u32)),
                _ => value(move |n: i32, bits: i32| narrow(n, bits as u32)),
            })
        })
    };
    vec![
        Function::scalar("bin(n)", "The binary digits of a bigint.", |_| {
            Ok(write(|out: &mut String, n: i64| write!(out, "{n:b}").ok()))
        })
        .example("bin(13)", "1101"),
        Function::scalar("bit_count(n)", "The number of bits that are set in a bigint.", |call| {
            integer_type(call).map(|_| value(|n: i64| n.count_ones() as i32))
        })
        .only_in(Dialect::Spark)
        .example("bit_count(13)", "3"),
        Function::scalar(
            "conv(n, from, to)",
            "n in another base, from 2 to 36. It is signed if to is negative.",
            |_| Ok(write(convert)),
        )
        .example("conv('ff', 16, 2), conv(-10, 10, -16)", "11111111\t-A"),
        Function::scalar(
            "hex(x)",
            "The hexadecimal digits of an integer, or of the bytes of text or a binary.",
            to_hex,
        )
        .example("hex(255), hex('Hi')", "FF\t4869"),
        shift("shiftleft(n, bits)", "n with its bits moved left.", i32::wrapping_shl, i64::wrapping_shl)
            .example("shiftleft(3, 2)", "12"),
        shift(
            "shiftright(n, bits)",
            "n with its bits moved right, keeping its sign.",
            i32::wrapping_shr,
            i64::wrapping_shr,
        )
        .example("shiftright(-8, 1)", "-4"),
        shift(
            "shiftrightunsigned(n, bits)",
            "n with its bits moved right and zeros moved in.",
            |n, bits| (n as u32).wrapping_shr(bits) as i32,
            |n, bits| (n as u64).wrapping_shr(bits) as i64,
        )
        .example("shiftrightunsigned(-8, 28)", "15"),
        Function::scalar("unhex(digits)", "The bytes that the digits spell, or NULL if they are not digits.", |_| {
            Ok(write(from_hex))
        })
        .example("unhex('4869')", "Hi"),
    ]
}

fn integer_type<'a>(call: &'a Call) -> Result<&'a Type> {
    Some(call.ty(0)?).filter(|ty| ty.is_integer() || **ty == Type::Void).ok_or_else(|| call.mismatch())
}

fn to_hex(call: &Call) -> Result<Scalar> {
    let ty = call.ty(0)?;
    let of_bytes = |out: &mut String, bytes: &[u8]| out.push_str(&hex::encode_upper(bytes));
    Ok(match ty {
        Type::Binary => write(of_bytes),
        _ if ty.is_integer() => write(|out: &mut String, n: i64| write!(out, "{n:X}").ok()),
        _ => write(move |out: &mut String, text: &str| of_bytes(out, text.as_bytes())),
    })
}

/// An odd number of digits starts with half a byte.
fn from_hex(out: &mut Vec<u8>, digits: &str) -> Option<()> {
    for pair in digits.as_bytes().rchunks(2).rev() {
        out.push(pair.iter().try_fold(0, |byte, digit| Some(byte * 16 + char::from(*digit).to_digit(16)? as u8))?);
    }
    Some(())
}

/// Reads digits up to the first that is not one, into 64 bits that stop at their largest value.
fn convert(out: &mut String, text: &str, from: i32, to: i32) -> Option<()> {
    let (from, base) = (u32::try_from(from).ok()?, to.unsigned_abs());
    if text.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&base) {
        return None;
    }
    let digits = text.strip_prefix('-').unwrap_or(text);
    let digit_values = digits.chars().map_while(|digit| digit.to_digit(from));
    let magnitude = digit_values.fold(0_u64, |sum, digit| sum.saturating_mul(from.into()).saturating_add(digit.into()));
    let (has_minus, top_bit) = (digits.len() < text.len(), (magnitude as i64) < 0);
    let mut rest = match (to < 0, has_minus, top_bit) {
        (true, _, true) | (false, true, false) => magnitude.wrapping_neg(),
        (false, true, true) => u64::MAX,
        _ => magnitude,
    };
    let mut written = Vec::with_capacity(64);
    while rest > 0 || written.is_empty() {
        written.push(char::from_digit((rest % u64::from(base)) as u32, base)?.to_ascii_uppercase());
        rest /= u64::from(base);
    }
    written.extend((to < 0 && (has_minus || top_bit)).then_some('-'));
    out.extend(written.iter().rev());
    Some(())
}
