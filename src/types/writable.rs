//! Binary forms from Hadoop's and Hive's `Writable` classes, which hashes and file formats share.

use super::calendar::{NANOS_PER_SECOND, split_seconds};

/// Hadoop's variable-length integer: one byte if small, or else a byte for sign and length, and then the bytes.
pub fn write_vlong(value: i64, out: &mut Vec<u8>) {
    if (-112..=127).contains(&value) {
        return out.push(value as u8);
    }
    let (marker, magnitude) = if value < 0 { (-120i8, !value) } else { (-112, value) };
    let skipped = magnitude.leading_zeros() as usize / 8;
    out.push((marker - (8 - skipped) as i8) as u8);
    out.extend_from_slice(&magnitude.to_be_bytes()[skipped..]);
}

/// `TimestampWritableV2`: 31 bits of seconds, then if needed the fraction's digits reversed, and the other seconds.
pub fn write_timestamp(nanos: i128, out: &mut Vec<u8>) {
    let (seconds, fraction) = split_seconds(nanos);
    let reversed = i64::from(reverse_digits(fraction));
    let high_seconds = seconds >> 31;
    let continues = u32::from(reversed != 0 || high_seconds != 0) << 31;
    out.extend_from_slice(&(seconds as u32 & 0x7fff_ffff | continues).to_be_bytes());
    if high_seconds != 0 {
        write_vlong(!reversed, out);
        write_vlong(high_seconds, out);
    } else if reversed != 0 {
        write_vlong(reversed, out);
    }
}

/// The size of the variable-length integer that starts with this byte.
pub fn vlong_size(first: u8) -> usize {
    match first as i8 {
        -112.. => 1,
        marker @ -120..=-113 => (-111 - marker) as usize,
        marker => (-119 - marker) as usize,
    }
}

/// Takes what [`write_vlong`] wrote from the front of `bytes`.
#[inline]
pub fn read_vlong(bytes: &mut &[u8]) -> Option<i64> {
    let first = *bytes.split_off_first()?;
    if first as i8 >= -112 {
        return Some((first as i8).into());
    }
    let magnitude =
        bytes.split_off(..vlong_size(first) - 1)?.iter().fold(0, |value, byte| value << 8 | i64::from(*byte));
    Some(if (first as i8) < -120 { !magnitude } else { magnitude })
}

/// Takes what [`write_timestamp`] wrote from the front of `bytes`.
pub fn read_timestamp(bytes: &mut &[u8]) -> Option<i128> {
    let first = i32::from_be_bytes(bytes.split_off(..4)?.try_into().ok()?);
    let second = if first < 0 { read_vlong(bytes)? } else { 0 };
    let (reversed, high_seconds) = if second < 0 { (!second, read_vlong(bytes)?) } else { (second, 0) };
    let seconds = i128::from(high_seconds) << 31 | i128::from(first & 0x7fff_ffff);
    Some(seconds * NANOS_PER_SECOND + i128::from(reverse_digits(u32::try_from(reversed).ok()?)))
}

/// The nine digits of a fraction in reverse order, which makes a round one short.
fn reverse_digits(fraction: u32) -> u32 {
    if fraction == 0 { 0 } else { (0..9).fold(0, |reversed, place| reversed * 10 + fraction / 10u32.pow(place) % 10) }
}

/// What Java's `BigInteger.toByteArray` keeps of a big-endian number: the fewest bytes that still show its sign.
pub fn big_integer_bytes(bytes: &[u8; 16]) -> &[u8] {
    let value = i128::from_be_bytes(*bytes);
    let sign_bits = if value < 0 { value.leading_ones() } else { value.leading_zeros() };
    &bytes[(sign_bits as usize - 1) / 8..]
}

/// Big-endian two's complement. `None` if it is empty or too large.
pub fn read_big_integer(bytes: &[u8]) -> Option<i128> {
    let sign = -i128::from(*bytes.first()? >> 7);
    bytes.iter().try_fold(sign, |value, byte| value.checked_mul(256).map(|value| value | i128::from(*byte)))
}
