//! Columns of strings and binaries, as views that point into the file where they can.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, make_view};
use arrow::buffer::Buffer;
use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::columns::{Context, Nulls, Pushed, Scalars};
use super::fault::Flaw;
use super::records::NULL_CELL;
use crate::columns::bytes::{INLINE, view_of};
use crate::types::{Type, fit_text};

/// The text of a piece.
#[derive(Clone, Default)]
pub struct Source {
    pub text: Buffer,
    /// Whether arrays may point into it. Otherwise one short column would keep all of it in memory.
    pub is_shared: bool,
}

pub struct Strings {
    ty: Type,
    views: Vec<u128>,
    nulls: Nulls,
    source: Source,
    /// The long values that are not in a shared source.
    copied: Vec<u8>,
    /// Whether every cell is its own value, unless it has an escape or is not UTF-8.
    is_plain: bool,
}

impl Strings {
    pub fn new(ty: &Type, rows: usize, source: &Source) -> Self {
        Self {
            ty: ty.clone(),
            views: Vec::with_capacity(rows),
            nulls: Nulls::default(),
            source: source.clone(),
            copied: Vec::new(),
            is_plain: *ty == Type::String,
        }
    }

    #[inline]
    fn push_value(&mut self, value: &[u8]) {
        let (text, length) = (self.source.text.as_slice(), value.len());
        let offset = (value.as_ptr() as usize).wrapping_sub(text.as_ptr() as usize);
        let view = if offset < text.len() && (self.source.is_shared || length <= INLINE as usize) {
            view_of(text, 1, offset, length)
        } else if length <= INLINE as usize {
            make_view(value, 0, 0)
        } else {
            self.copied.extend_from_slice(value);
            make_view(value, 0, (self.copied.len() - length) as u32)
        };
        self.views.push(view);
    }

    #[inline(never)]
    fn push_with_care(&mut self, cell: &[u8], context: &Context) -> Pushed {
        if cell == NULL_CELL {
            if context.has_null_strings {
                self.push_null()
            } else {
                self.views.push(0)
            }
            return Ok(());
        }
        let bytes = unescape(cell, context.escape);
        if self.ty == Type::Binary {
            self.push_value(from_base64(&bytes, context.careful).as_deref().unwrap_or(&bytes));
            return Ok(());
        }
        let text = match simdutf8::basic::from_utf8(&bytes) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) if context.careful => return Err(Flaw::new(cell, &self.ty)),
            Err(_) => String::from_utf8_lossy(&bytes),
        };
        let kept = fit_text(&text, &self.ty);
        if context.careful && text[kept.len()..].contains(|cut| cut != ' ') {
            return Err(Flaw::new(cell, &self.ty));
        }
        self.push_value(kept.as_bytes());
        Ok(())
    }
}

impl Scalars for Strings {
    #[inline(always)]
    fn push(&mut self, cell: &[u8], context: &mut Context) -> Pushed {
        let is_value = self.is_plain && context.is_utf8 && cell != NULL_CELL;
        if !is_value || context.escape.is_some_and(|escape| cell.contains(&escape)) {
            return self.push_with_care(cell, context);
        }
        self.push_value(cell);
        Ok(())
    }

    #[inline]
    fn push_null(&mut self) {
        self.nulls.add(self.views.len());
        self.views.push(0);
    }

    fn pop_null(&mut self) -> bool {
        self.nulls.pop_from(&mut self.views)
    }

    fn finish(mut self: Box<Self>) -> ArrayRef {
        let nulls = self.nulls.finish(self.views.len());
        self.copied.shrink_to_fit();
        // DataFusion hashes and compares faster when an array has no buffers at all.
        let buffers = match self.views.iter().any(|view| *view as u32 > INLINE) {
            true => [Buffer::from_vec(self.copied)]
                .into_iter()
                .chain(self.source.is_shared.then_some(self.source.text))
                .collect(),
            false => Vec::new(),
        };
        // SAFETY: each view was made from the bytes that it names, in `copied` or in the source.
        let binaries = unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers.into(), nulls) };
        if self.ty == Type::Binary {
            return Arc::new(binaries);
        }
        // SAFETY: each value was checked, or was cut out of checked text between whole characters.
        Arc::new(unsafe { binaries.to_string_view_unchecked() })
    }
}

fn unescape(cell: &[u8], escape: Option<u8>) -> Cow<'_, [u8]> {
    let Some(escape) = escape.filter(|escape| cell.contains(escape)) else { return cell.into() };
    let mut bytes = cell.iter().copied();
    let next = || match bytes.next()? {
        byte if byte != escape => Some(byte),
        _ => Some(match bytes.next().unwrap_or(escape) {
            b'n' => b'\n',
            b'r' => b'\r',
            escaped => escaped,
        }),
    };
    std::iter::from_fn(next).collect()
}

/// Hive decodes any text that has only letters of base 64 in it, such as `hello`. A careful reading wants real base 64.
fn from_base64(text: &[u8], careful: bool) -> Option<Vec<u8>> {
    const LAX: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let strict = base64::prelude::BASE64_STANDARD.decode(text).ok();
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/-_= \t".contains(byte);
    if strict.is_some() || careful || !text.iter().all(is_letter) {
        return strict;
    }
    let standard = |byte: &u8| match byte {
        b' ' | b'\t' => None,
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        byte => Some(*byte),
    };
    let mut letters: Vec<u8> = text.iter().take_while(|byte| **byte != b'=').filter_map(standard).collect();
    letters.truncate(letters.len() - usize::from(letters.len() % 4 == 1));
    GeneralPurpose::new(&STANDARD, LAX).decode(letters).ok()
}
