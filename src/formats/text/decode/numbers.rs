//! Parses plain numbers of up to sixteen bytes, eight digits at a time, with no branch on their length.
//!
//! Any other spelling gives `None`, and goes to `types::parse`.

use fearless_simd::{Level, dispatch};

use crate::formats::text::Extent;

const POWERS_OF_TEN: [u64; 17] = {
    let mut powers = [1; 17];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Digits with the place of the point: `-12.5` is minus 125 with a scale of 1.
#[derive(Clone, Copy)]
pub struct Plain {
    negative: bool,
    digits: u64,
    scale: usize,
}

impl Plain {
    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        (self.scale == 0).then_some(if self.negative { -(self.digits as i64) } else { self.digits as i64 })
    }

    /// Both the digits and the power of ten are exact as doubles, so that one division rounds correctly.
    #[inline(always)]
    pub fn double(self) -> Option<f64> {
        let magnitude = self.digits as i64 as f64 / POWERS_OF_TEN[self.scale] as i64 as f64;
        (self.digits < 1 << 53).then_some(f64::from_bits(magnitude.to_bits() | u64::from(self.negative) << 63))
    }

    /// Leaves rounding to the general parser. `limit` is ten to the precision.
    #[inline(always)]
    pub fn decimal(self, limit: u128, scale: u8) -> Option<i128> {
        let factor = *POWERS_OF_TEN.get(usize::from(scale).checked_sub(self.scale)?)?;
        let magnitude = u128::from(self.digits) * u128::from(factor);
        (magnitude < limit).then_some(if self.negative { -(magnitude as i128) } else { magnitude as i128 })
    }
}

/// What became of a field's last eight bytes: the digits in the low half, then the scale, then two flags.
#[derive(Clone, Copy)]
pub struct Short(u64);

impl Short {
    const NEGATIVE: u64 = 1 << 40;
    const FAILED: u64 = 1 << 41;

    /// Tries every field as a number of up to eight bytes, several fields to an instruction.
    pub fn all(data: &[u8], fields: &[Extent]) -> Vec<Self> {
        let last_word = |field: &Extent| ending_with(data, *field).map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes));
        let mut shorts = Vec::from_iter(fields.iter().map(last_word).map(Self));
        dispatch!(Level::new(), _ => {
            for (short, field) in shorts.iter_mut().zip(fields) {
                *short = Self::parse(short.0, field.len.into());
            }
        });
        shorts
    }

    /// Has no branch and no look-up, so that the compiler can give each field one lane of a vector.
    #[inline(always)]
    fn parse(word: u64, len: u64) -> Self {
        let start = (64 - 8 * len.clamp(1, 8)) & 63;
        let values = (word ^ repeated(b'0')) & u64::MAX << start;
        let negative = (values >> start) & 0xFF == u64::from(b'-' ^ b'0');
        let values = if negative { values & 0xFFFF_FFFF_FFFF_FF00 << start } else { values };

        let points = zero_bytes(values ^ repeated(b'.' ^ b'0'));
        let point = (points & points.wrapping_neg()) >> 7;
        let (before, through) = if point == 0 { (0, 0) } else { (point - 1, (point << 8).wrapping_sub(1)) };
        let digits = (values & before) << 8 | values & !through;
        let mut scale = if point == 0 { 0 } else { !through & repeated(1) };
        for shift in [32, 16, 8] {
            scale += scale >> shift;
        }

        let has_digits = len > u64::from(negative) + u64::from(point != 0);
        let failed = if has_digits & (len <= 8) & are_digits(digits) { 0 } else { Self::FAILED };
        Self(combine_digits(digits) | (scale & 7) << 32 | if negative { Self::NEGATIVE } else { 0 } | failed)
    }

    /// The number in the field that this came from.
    #[inline(always)]
    pub fn plain(self, data: &[u8], field: Extent) -> Option<Plain> {
        if self.0 & Self::FAILED != 0 {
            return long(data, field);
        }
        Some(Plain {
            negative: self.0 & Self::NEGATIVE != 0,
            digits: self.0 & 0xFFFF_FFFF,
            scale: (self.0 >> 32 & 7) as usize,
        })
    }
}

/// Joins the field's last eight bytes to those before them. Only one part can have the point, and only the first a sign.
#[inline(never)]
fn long(data: &[u8], field: Extent) -> Option<Plain> {
    let head_len = u64::from(field.len).checked_sub(8).filter(|len| (1..=8).contains(len))?;
    let bytes = u128::from_le_bytes(*ending_with(data, field)?);
    let (head, tail) = (bytes as u64, (bytes >> 64) as u64);
    let has_point = |word: u64, len: u64| zero_bytes(word ^ repeated(b'.')) >> (64 - 8 * len) != 0;
    let (point_in_head, point_in_tail) = (has_point(head, head_len), has_point(tail, 8));
    let (head, tail) = (Short::parse(head, head_len).0, Short::parse(tail, 8).0);
    if head & Short::FAILED != 0 || tail & (Short::FAILED | Short::NEGATIVE) != 0 || (point_in_head && point_in_tail) {
        return None;
    }
    Some(Plain {
        negative: head & Short::NEGATIVE != 0,
        digits: (head & 0xFFFF_FFFF) * POWERS_OF_TEN[8 - usize::from(point_in_tail)] + (tail & 0xFFFF_FFFF),
        scale: (if point_in_head { (head >> 32 & 7) + 8 } else { tail >> 32 & 7 }) as usize,
    })
}

#[inline(always)]
fn ending_with<const N: usize>(data: &[u8], field: Extent) -> Option<&[u8; N]> {
    data.get(..field.range().end)?.last_chunk()
}

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The high bit of each byte that is zero.
#[inline(always)]
fn zero_bytes(word: u64) -> u64 {
    !(((word & repeated(0x7F)) + repeated(0x7F)) | word) & repeated(0x80)
}

#[inline(always)]
fn are_digits(values: u64) -> bool {
    (values | values.wrapping_add(repeated(0x7F - 9))) & repeated(0x80) == 0
}

/// Combines eight bytes of 0 to 9, the most significant first: in pairs, then in fours, then all.
#[inline(always)]
fn combine_digits(values: u64) -> u64 {
    let pairs = (values.wrapping_mul(10).wrapping_add(values >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    ((fours & 0xFFFF) * 10_000 + (fours >> 32)) & 0xFFFF_FFFF
}
