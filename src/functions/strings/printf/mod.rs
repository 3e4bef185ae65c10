//! `printf`, with the conversions of Java's `Formatter`.

mod numbers;
mod template;

use std::fmt::Write;
use std::iter::repeat_n;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type};
use itertools::Itertools;

use self::template::{Piece, Specifier};
use super::chars;
use crate::error::{Error, Result};
use crate::functions::adapters::{Batch, Compiled, check_bytes};
use crate::functions::dates::Pattern;
use crate::functions::{Call, Scalar};
use crate::types::text::Formatter;
use crate::types::{Type, Zone, cast};

pub fn bind(call: &Call) -> Result<Scalar> {
    call.arity(1..)?;
    let template = Compiled::new(call, 0, template::parse)?;
    let param = |(at, ty): (usize, Type)| if at == 0 || ty.is_string() { Type::String } else { ty };
    let params: Vec<_> = call.types().into_iter().enumerate().map(param).collect();
    let (types, zone) = (params.clone(), call.context.time_zone);
    Ok(Scalar::kernel(params, Type::String, move |args, rows| {
        let batch = Batch::new(args, rows, &[false, true])?;
        let (format, mut template, mut text) = (batch.column::<&str>(0)?, template.clone(), String::new());
        let values = batch.arrays().iter().zip(&types).skip(1).map(|(array, ty)| Argument::new(array, ty, zone));
        let values: Vec<_> = values.try_collect()?;
        batch.write(|out: &mut String, row| {
            for piece in template.get(format.get(row))?.iter() {
                match piece {
                    Piece::Text(text) => out.push_str(text),
                    Piece::Value(specifier) => {
                        let missing = || Error::execution(format!("printf has no value for `{}`", specifier.source));
                        text.clear();
                        values.get(specifier.argument).ok_or_else(missing)?.write(row, specifier, &mut text)?;
                        justify(out, &text, specifier)?;
                    }
                }
            }
            Ok(())
        })
    }))
}

fn justify(out: &mut String, text: &str, specifier: &Specifier) -> Result<()> {
    check_bytes(out.len() + text.len().max(specifier.width))?;
    let spaces = repeat_n(' ', specifier.width.saturating_sub(chars::length(text) as usize));
    let (before, after) = if specifier.has('-') { (None, Some(spaces)) } else { (Some(spaces), None) };
    out.extend(before.into_iter().flatten());
    if specifier.upper_case {
        out.extend(text.chars().flat_map(char::to_uppercase))
    } else {
        out.push_str(text)
    }
    out.extend(after.into_iter().flatten());
    Ok(())
}

struct Argument<'a> {
    ty: &'a Type,
    /// As a bigint, a double or a timestamp if it is any kind of those.
    widened: ArrayRef,
    formatter: Formatter<'a>,
    zone: Zone,
}

impl<'a> Argument<'a> {
    fn new(array: &'a ArrayRef, ty: &'a Type, zone: Zone) -> Result<Self> {
        let wide = match ty {
            _ if ty.is_integer() => &Type::BigInt,
            _ if ty.is_numeric() => &Type::Double,
            Type::Date => &Type::Timestamp,
            _ => ty,
        };
        // A float is widened bit for bit, as Java does, and not by way of its text.
        let widened =
            if *ty == Type::Float { arrow::compute::cast(array, &wide.arrow())? } else { cast(array, ty, wide)? };
        Ok(Self { ty, widened, formatter: Formatter::new(array, ty), zone })
    }

    fn write(&self, row: usize, specifier: &Specifier, out: &mut String) -> Result<()> {
        let row = row & Batch::row_mask(&self.widened);
        let is_null = *self.ty == Type::Void || self.widened.is_null(row);
        let integer = self.widened.as_primitive_opt::<Int64Type>().map(|values| values.value(row));
        let double = self.widened.as_primitive_opt::<Float64Type>().map(|values| values.value(row));
        let refusal = || Error::execution(format!("printf cannot write {} as `{}`", self.ty, specifier.source));
        match (specifier.conversion, integer, double) {
            ('b', ..) if is_null || *self.ty != Type::Boolean => out.push_str(if is_null { "false" } else { "true" }),
            _ if is_null => out.push_str("null"),
            ('b' | 's', ..) => self.write_text(row, double, out),
            ('c', Some(code), _) => out.push(u32::try_from(code).ok().and_then(char::from_u32).ok_or_else(refusal)?),
            ('h', Some(value), _) => {
                let _ =
                    write!(out, "{:x}", (if *self.ty == Type::BigInt { value ^ (value >> 32) } else { value }) as u32);
            }
            ('h', ..) if self.ty.is_string() => {
                let units = self.widened.as_string_view().value(row).encode_utf16();
                let _ = write!(
                    out,
                    "{:x}",
                    units.fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
                );
            }
            ('d' | 'o' | 'x', Some(value), _) => {
                numbers::integer(value, self.ty.arrow().primitive_width().unwrap_or(8), specifier, out);
                return Ok(());
            }
            ('a' | 'e' | 'f' | 'g', _, Some(value)) => {
                numbers::double(value, specifier, out);
                return Ok(());
            }
            ('t', ..) if matches!(self.ty, Type::Date | Type::Timestamp) => {
                let pattern: &Pattern = specifier.date_pattern.as_ref().ok_or_else(refusal)?;
                pattern.write_local(self.widened.as_primitive::<Decimal128Type>().value(row), self.zone, out);
            }
            _ => return Err(refusal()),
        }
        out.truncate(chars::offset(out, specifier.precision.unwrap_or(usize::MAX)));
        Ok(())
    }

    fn write_text(&self, row: usize, double: Option<f64>, out: &mut String) {
        match (self.ty, double) {
            (Type::Decimal(..), Some(value)) => crate::types::text::write_double(value, out),
            (Type::Binary, _) => {
                let _ = write!(out, "{:02x}", self.widened.as_binary_view().value(row).iter().format(" "));
            }
            _ => self.formatter.write(row, out),
        }
    }
}
