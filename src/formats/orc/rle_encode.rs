//! ORC's run-length encodings of bytes, booleans and integers (version 2, without patches or varying deltas).

use arrow::buffer::BooleanBuffer;

use super::rle_decode::{DELTA, DIRECT, WIDTHS};

const LONGEST_RUN: usize = 512;
/// A shorter progression costs more as a run of its own than among its neighbours.
const SHORTEST_PROGRESSION: usize = 12;

pub fn bytes(values: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let write_literals = |literals: &[u8], out: &mut Vec<u8>| {
        for chunk in literals.chunks(128) {
            out.push((chunk.len() as u8).wrapping_neg());
            out.extend_from_slice(chunk);
        }
    };
    let (mut written, mut at) = (0, 0);
    for run in values.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(130)) {
        if run.len() >= 3 {
            write_literals(&values[written..at], &mut out);
            out.extend([run.len() as u8 - 3, run[0]]);
            written = at + run.len();
        }
        at += run.len();
    }
    write_literals(&values[written..], &mut out);
    out
}

pub fn booleans(values: &BooleanBuffer) -> Vec<u8> {
    let packed = values.sliced();
    bytes(&packed[..values.len().div_ceil(8)].iter().map(|byte| byte.reverse_bits()).collect::<Vec<_>>())
}

#[inline]
pub fn write_varint(mut value: u128, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline]
fn raw(value: i64, is_signed: bool) -> u64 {
    (if is_signed { value << 1 ^ value >> 63 } else { value }) as u64
}

pub fn integers(values: &[i64], is_signed: bool) -> Vec<u8> {
    let mut out = Vec::new();
    let (mut written, mut at) = (0, 0);
    while at + SHORTEST_PROGRESSION <= values.len() {
        let step = values[at + 1].checked_sub(values[at]);
        let pairs = values[at..].windows(2).take(LONGEST_RUN - 1);
        let count = 1 + pairs.take_while(|pair| pair[1].checked_sub(pair[0]) == step).count();
        match step.filter(|_| count >= SHORTEST_PROGRESSION) {
            Some(step) => {
                write_direct(&values[written..at], is_signed, &mut out);
                write_header(DELTA, 0, count, &mut out);
                write_varint(raw(values[at], is_signed).into(), &mut out);
                write_varint(raw(step, true).into(), &mut out);
                (written, at) = (at + count, at + count);
            }
            // Looking only now and then loses at most the start of a progression.
            None => at += SHORTEST_PROGRESSION,
        }
    }
    write_direct(&values[written..], is_signed, &mut out);
    out
}

fn write_header(encoding: u8, width_code: usize, count: usize, out: &mut Vec<u8>) {
    out.extend([encoding << 6 | (width_code as u8) << 1 | ((count - 1) >> 8) as u8, (count - 1) as u8]);
}

fn write_direct(values: &[i64], is_signed: bool, out: &mut Vec<u8>) {
    for run in values.chunks(LONGEST_RUN) {
        let bits = 64 - run.iter().fold(0, |all, value| all | raw(*value, is_signed)).leading_zeros() as usize;
        let code = WIDTHS.partition_point(|width| *width < bits);
        write_header(DIRECT, code, run.len(), out);
        let (width, mut pending, mut pending_bits) = (WIDTHS[code], 0_u128, 0);
        for value in run {
            (pending, pending_bits) = (pending << width | u128::from(raw(*value, is_signed)), pending_bits + width);
            if pending_bits >= 64 {
                pending_bits -= 64;
                out.extend_from_slice(&((pending >> pending_bits) as u64).to_be_bytes());
            }
        }
        out.extend_from_slice(&((pending << (64 - pending_bits)) as u64).to_be_bytes()[..pending_bits.div_ceil(8)]);
    }
}
