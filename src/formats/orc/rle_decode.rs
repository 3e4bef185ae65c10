//! Decodes ORC's run-length encodings of bytes, booleans and integers.

use arrow::buffer::BooleanBuffer;

use super::compression::Stream;
use crate::error::Result;

/// No run of any encoding takes more bytes.
const LONGEST_RUN: usize = 6 << 10;

/// Decodes one run, of values that are signed or not.
type RunDecoder<T> = fn(&mut &[u8], bool, &mut Vec<T>) -> Option<()>;

pub struct Runs<T> {
    stream: Stream,
    decode_run: RunDecoder<T>,
    is_signed: bool,
    /// What is left of the last run.
    left: Vec<T>,
}

impl<T> Runs<T> {
    /// Memory grows with what the stream really holds, whatever a corrupt file claims as `count`.
    pub fn take(&mut self, count: usize) -> Result<Vec<T>> {
        let mut values = std::mem::take(&mut self.left);
        values.reserve(count.min(1 << 16) + 512);
        while values.len() < count {
            self.stream.with_next(LONGEST_RUN, |bytes| (self.decode_run)(bytes, self.is_signed, &mut values))?;
        }
        self.left = values.split_off(count);
        Ok(values)
    }
}

impl Runs<u8> {
    pub fn of_bytes(stream: Stream) -> Self {
        Self { stream, decode_run: byte_run, is_signed: false, left: Vec::new() }
    }
}

impl Runs<bool> {
    pub fn of_booleans(stream: Stream) -> Self {
        Self { stream, decode_run: boolean_run, is_signed: false, left: Vec::new() }
    }

    pub fn take_bits(&mut self, count: usize) -> Result<BooleanBuffer> {
        let values = self.take(count)?;
        Ok(BooleanBuffer::collect_bool(count, |index| values[index]))
    }
}

impl Runs<i64> {
    pub fn of_integers(stream: Stream, is_version_2: bool, is_signed: bool) -> Self {
        Self { stream, decode_run: if is_version_2 { run_v2 } else { run_v1 }, is_signed, left: Vec::new() }
    }
}

fn byte_run(bytes: &mut &[u8], _: bool, into: &mut Vec<u8>) -> Option<()> {
    match *bytes.split_off_first()? as i8 {
        repeats @ 0.. => into.extend(std::iter::repeat_n(*bytes.split_off_first()?, repeats as usize + 3)),
        literals => into.extend_from_slice(bytes.split_off(..usize::from(literals.unsigned_abs()))?),
    }
    Some(())
}

fn boolean_run(bytes: &mut &[u8], _: bool, into: &mut Vec<bool>) -> Option<()> {
    let mut packed = Vec::new();
    byte_run(bytes, false, &mut packed)?;
    into.extend(packed.into_iter().flat_map(|byte| [7, 6, 5, 4, 3, 2, 1, 0].map(|bit| byte >> bit & 1 == 1)));
    Some(())
}

#[inline]
pub fn varint(bytes: &mut &[u8]) -> Option<u128> {
    let mut value = 0;
    for shift in (0..128).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[inline]
fn integer(raw: u64, is_signed: bool) -> i64 {
    if is_signed { (raw >> 1) as i64 ^ -((raw & 1) as i64) } else { raw as i64 }
}

fn arithmetic(first: i64, step: i64, count: usize, into: &mut Vec<i64>) {
    into.extend((0..count as i64).map(|index| first.wrapping_add(step.wrapping_mul(index))));
}

fn run_v1(bytes: &mut &[u8], is_signed: bool, into: &mut Vec<i64>) -> Option<()> {
    match *bytes.split_off_first()? as i8 {
        repeats @ 0.. => {
            let step = *bytes.split_off_first()? as i8;
            arithmetic(integer(varint(bytes)? as u64, is_signed), step.into(), repeats as usize + 3, into);
        }
        literals => {
            for _ in literals..0 {
                into.push(integer(varint(bytes)? as u64, is_signed));
            }
        }
    }
    Some(())
}

/// The bits of a value, by the code in a run's header.
pub const WIDTHS: [usize; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

const SHORT_REPEAT: u8 = 0;
pub const DIRECT: u8 = 1;
const PATCHED_BASE: u8 = 2;
pub const DELTA: u8 = 3;

fn run_v2(bytes: &mut &[u8], is_signed: bool, into: &mut Vec<i64>) -> Option<()> {
    let header = *bytes.split_off_first()?;
    if header >> 6 == SHORT_REPEAT {
        let value = unpack(bytes, 8 * usize::from((header >> 3) + 1), 1)?.next()?;
        arithmetic(integer(value, is_signed), 0, usize::from(header & 7) + 3, into);
        return Some(());
    }
    let code = usize::from(header >> 1 & 31);
    let count = (usize::from(header & 1) << 8 | usize::from(*bytes.split_off_first()?)) + 1;
    match header >> 6 {
        DIRECT => into.extend(unpack(bytes, WIDTHS[code], count)?.map(|raw| integer(raw, is_signed))),
        PATCHED_BASE => patched_base(bytes, WIDTHS[code], count, into)?,
        _ => {
            let (first, step) = (integer(varint(bytes)? as u64, is_signed), integer(varint(bytes)? as u64, true));
            if code == 0 {
                arithmetic(first, step, count, into);
                return Some(());
            }
            let mut value = first.wrapping_add(step);
            into.extend([first, value]);
            into.extend(unpack(bytes, WIDTHS[code], count.checked_sub(2)?)?.map(|size| {
                value = if step < 0 { value.wrapping_sub(size as i64) } else { value.wrapping_add(size as i64) };
                value
            }));
        }
    }
    Some(())
}

/// Narrow offsets from a base, and a list of the high bits of the few that are wider.
fn patched_base(bytes: &mut &[u8], width: usize, count: usize, into: &mut Vec<i64>) -> Option<()> {
    let [sizes, patches] = [*bytes.split_off_first()?, *bytes.split_off_first()?].map(usize::from);
    let (base_width, patch_width, gap_width) = (8 * ((sizes >> 5) + 1), WIDTHS[sizes & 31], (patches >> 5) + 1);
    let (base, sign) = (unpack(bytes, base_width, 1)?.next()?, 1 << (base_width - 1));
    let base = if base & sign == 0 { base as i64 } else { -((base ^ sign) as i64) };
    let mut offsets: Vec<u64> = unpack(bytes, width, count)?.collect();
    let entry_width = WIDTHS.into_iter().find(|width| *width >= patch_width + gap_width)?;
    let mut at = 0;
    for entry in unpack(bytes, entry_width, patches & 31)? {
        at += (entry >> patch_width) as usize;
        *offsets.get_mut(at)? |= (entry & ((1 << patch_width) - 1)).checked_shl(width as u32)?;
    }
    into.extend(offsets.into_iter().map(|offset| base.wrapping_add(offset as i64)));
    Some(())
}

/// Takes `count` values of `width` bits, the high bits first.
#[inline]
fn unpack<'a>(bytes: &mut &'a [u8], width: usize, count: usize) -> Option<impl Iterator<Item = u64> + use<'a>> {
    let all = *bytes;
    bytes.split_off(..(width * count).div_ceil(8))?;
    Some((0..count).map(move |index| {
        // A width above 32 is whole bytes, so no value spans more than eight.
        let (rest, skipped) = (&all[index * width / 8..], index * width % 8);
        let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
        u64::from_be_bytes(word) << skipped >> (64 - width)
    }))
}

#[cfg(test)]
mod tests {
    use orc_rust::proto::CompressionKind;
    use proptest::prelude::*;

    use super::super::rle_encode;
    use super::*;

    fn stream(bytes: &[u8]) -> Stream {
        Stream::new(bytes.to_vec().into(), CompressionKind::None)
    }

    #[test]
    fn decodes_the_runs_that_only_other_writers_make() {
        let decode =
            |bytes: &[u8], is_version_2, count| Runs::of_integers(stream(bytes), is_version_2, false).take(count);
        assert_eq!(decode(&[1, 0xfe, 9, 0xfe, 5, 0x80, 1], false, 6).unwrap(), [9, 7, 5, 3, 5, 128]);
        // Deltas of four bits: 10, then +1, +2, +15.
        assert_eq!(decode(&[0xc6, 3, 10, 2, 0x2f], true, 4).unwrap(), [10, 11, 13, 28]);
        // A base of -5 and offsets of four bits, the third patched with 3 << 4.
        assert_eq!(decode(&[0x86, 3, 0x01, 0x21, 0x85, 0x01, 0x23, 0xb0], true, 4).unwrap(), [-5, -4, 45, -2]);
        assert!(decode(&[0xc6, 3, 10, 2], true, 4).is_err());
    }

    proptest! {
        #[test]
        fn integers_read_back(runs in prop::collection::vec((any::<i64>(), 0..64u32, -3..3i64, 1..700usize), 0..6)) {
            let run = |&(first, shift, step, count): &(i64, u32, i64, usize)| {
                let count = if count % 2 == 0 { count } else { count % 12 };
                (0..count as i64).map(move |index| (first >> shift).wrapping_add(step * index))
            };
            let values: Vec<i64> = runs.iter().flat_map(run).collect();
            for is_signed in [true, false] {
                let bytes = rle_encode::integers(&values, is_signed);
                let mut runs = Runs::of_integers(stream(&bytes), true, is_signed);
                prop_assert_eq!(&runs.take(values.len()).unwrap(), &values);
            }
        }

        #[test]
        fn bytes_read_back(runs in prop::collection::vec((0..4u8, prop_oneof![1..4usize, 1..300usize]), 0..200)) {
            let values: Vec<u8> = runs.iter().flat_map(|&(byte, count)| std::iter::repeat_n(byte, count)).collect();
            prop_assert_eq!(Runs::of_bytes(stream(&rle_encode::bytes(&values))).take(values.len()).unwrap(), values);
        }
    }
}
