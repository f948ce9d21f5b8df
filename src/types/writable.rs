//! Binary forms from Hadoop's and Hive's `Writable` classes, which hashes and file formats share.

use super::calendar::split_seconds;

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
    let reversed = (0..9).fold(0, |reversed, place| reversed * 10 + i64::from(fraction / 10u32.pow(place) % 10));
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
