//! Encoders for ORC's runs of bytes, booleans and integers. Each call ends its last run.

use crate::formats::orc::integers::{DELTA, DIRECT, MIN_REPEAT, Sign, WIDTHS, width_code};

const MAX_BYTE_REPEAT: usize = 130;
const MAX_BYTE_LITERALS: usize = 128;
const MAX_SHORT_REPEAT: usize = 10;
const MAX_INTEGER_RUN: usize = 512;
/// A shorter progression is not worth interrupting packed values for.
const MIN_PROGRESSION: usize = 8;

pub fn varint(mut value: u128, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn bytes(mut values: &[u8], out: &mut Vec<u8>) {
    let repeats = |values: &[u8]| values.iter().take(MAX_BYTE_REPEAT).take_while(|&&value| value == values[0]).count();
    while !values.is_empty() {
        let mut length = repeats(values);
        if length >= MIN_REPEAT {
            out.extend([(length - MIN_REPEAT) as u8, values[0]]);
        } else {
            let most = values.len().min(MAX_BYTE_LITERALS);
            length = (1..most).find(|&start| repeats(&values[start..]) >= MIN_REPEAT).unwrap_or(most);
            out.push((length as u8).wrapping_neg());
            out.extend(&values[..length]);
        }
        values = &values[length..];
    }
}

/// Version 2, without its patched runs: a block compressor recovers most of what they would save.
pub fn integers(mut values: &[i64], sign: Sign, out: &mut Vec<u8>) {
    while !values.is_empty() {
        let window = &values[..values.len().min(MAX_INTEGER_RUN)];
        let length = if let Some((length, step)) = progression(window) {
            write_progression(window[0], step, length, sign, out);
            length
        } else {
            let length = (1..window.len()).find(|&start| starts_long_progression(&window[start..]));
            let length = length.unwrap_or(window.len());
            write_packed(&window[..length], sign, out);
            length
        };
        values = &values[length..];
    }
}

/// The length and step of the arithmetic progression at the start, if it is worth a run.
fn progression(values: &[i64]) -> Option<(usize, i64)> {
    let step = values.get(1)?.checked_sub(values[0])?;
    let length = 1 + values.windows(2).take_while(|pair| pair[1].checked_sub(pair[0]) == Some(step)).count();
    (length >= MIN_PROGRESSION.min(values.len()).max(MIN_REPEAT)).then_some((length, step))
}

fn starts_long_progression(values: &[i64]) -> bool {
    values.get(..MIN_PROGRESSION).and_then(progression).is_some()
}

fn write_progression(first: i64, step: i64, length: usize, sign: Sign, out: &mut Vec<u8>) {
    let first = sign.encode(first);
    if step == 0 && length <= MAX_SHORT_REPEAT {
        let size = significant_bits(first).div_ceil(8) as usize;
        out.push(((size - 1) << 3 | (length - MIN_REPEAT)) as u8);
        out.extend(&first.to_be_bytes()[8 - size..]);
    } else {
        write_header(DELTA, 0, length, out);
        varint(first.into(), out);
        varint(Sign::Signed.encode(step).into(), out);
    }
}

fn write_packed(values: &[i64], sign: Sign, out: &mut Vec<u8>) {
    let code = width_code(significant_bits(values.iter().fold(0, |all, &value| all | sign.encode(value))));
    write_header(DIRECT, code, values.len(), out);
    let (mut pending, mut bits) = (0_u128, 0);
    for &value in values {
        pending = pending << WIDTHS[code] | u128::from(sign.encode(value));
        bits += WIDTHS[code];
        if bits >= 64 {
            bits -= 64;
            out.extend(((pending >> bits) as u64).to_be_bytes());
        }
    }
    out.extend(&((pending << (64 - bits)) as u64).to_be_bytes()[..bits.div_ceil(8) as usize]);
}

fn write_header(kind: u8, width_code: usize, length: usize, out: &mut Vec<u8>) {
    out.extend((u16::from(kind) << 14 | (width_code as u16) << 9 | (length - 1) as u16).to_be_bytes());
}

fn significant_bits(value: u64) -> u32 {
    (u64::BITS - value.leading_zeros()).max(1)
}
