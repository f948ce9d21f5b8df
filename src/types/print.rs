//! One value as text, appended to a buffer.

use std::fmt::LowerExp;

use super::calendar::{Civil, NANOS_PER_DAY, split_days, split_seconds};
use super::decimal::{div_rem, power};
use super::{Zone, parse};

/// Java prints numbers of this size without an exponent.
const PLAIN: std::ops::Range<f64> = 1e-3..1e7;

#[inline]
pub fn boolean(value: bool, out: &mut Vec<u8>) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

#[inline]
pub fn integer(value: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// `value` with zeros before it, up to `width` digits.
#[inline]
pub fn padded(value: impl itoa::Integer, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits.as_bytes());
}

#[inline]
pub(super) fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8]
}

#[inline]
fn sign(negative: bool, out: &mut Vec<u8>) {
    if negative {
        out.push(b'-');
    }
}

/// Java's `Double.toString`.
#[inline]
pub fn double(value: f64, out: &mut Vec<u8>) {
    let size = value.abs();
    if (PLAIN.end..1e15).contains(&size) {
        return large(value, out);
    }
    if !PLAIN.contains(&size) {
        return scientific(value, f64::MANTISSA_DIGITS, value.is_subnormal(), out);
    }
    // Most stored doubles are amounts, for which the search for the shortest digits can be skipped.
    let cents = (size * 100.0 + 0.5) as u32;
    if f64::from(cents) / 100.0 != size {
        return out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes());
    }
    sign(value < 0.0, out);
    integer(cents / 100, out);
    let [tenths, hundredths] = two_digits(cents % 100);
    out.extend_from_slice(&[b'.', tenths, hundredths]);
    out.truncate(out.len() - usize::from(hundredths == b'0'));
}

/// [`scientific`], without its allocations, for the sizes that `ryu` prints with no exponent.
fn large(value: f64, out: &mut Vec<u8>) {
    sign(value < 0.0, out);
    let mut buffer = ryu::Buffer::new();
    let (whole, fraction) = buffer.format_finite(value.abs()).split_once('.').unwrap_or_default();
    let shortest = out.len() + "1.0".len();
    for part in [&whole[..1], ".", &whole[1..], fraction] {
        out.extend_from_slice(part.as_bytes());
    }
    while out.len() > shortest && out.pop_if(|digit| *digit == b'0').is_some() {}
    out.push(b'E');
    integer(whole.len() - 1, out);
}

/// Java's `Float.toString`.
#[inline]
pub fn float(value: f32, out: &mut Vec<u8>) {
    if PLAIN.contains(&value.abs().into()) {
        out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes());
    } else {
        scientific(value, f32::MANTISSA_DIGITS, value.is_subnormal(), out);
    }
}

#[inline(never)]
fn scientific(value: impl Into<f64> + LowerExp + Copy, mantissa_bits: u32, subnormal: bool, out: &mut Vec<u8>) {
    let wide: f64 = value.into();
    let size = wide.abs();
    sign(wide.is_sign_negative() && !wide.is_nan(), out);
    if size == 0.0 || !size.is_finite() {
        let word = match size {
            0.0 => "0.0",
            f64::INFINITY => "Infinity",
            _ => "NaN",
        };
        return out.extend_from_slice(word.as_bytes());
    }
    let mut text = if size.fract() == 0.0 && size < i64::MAX as f64 {
        format!("{:e}", significant_digits(size as u64, mantissa_bits))
    } else {
        format!("{value:e}")
    };
    if subnormal && !text.contains('.') {
        text = format!("{value:.1e}");
    } else if size > i64::MAX as f64 && lies_halfway(&text, size) {
        text = Some(format!("{size:.15e}"))
            .filter(|text| text.parse() == Ok(size))
            .unwrap_or_else(|| format!("{size:.16e}"));
    }
    let (digits, exponent) = text.trim_start_matches('-').split_once('e').unwrap_or_default();
    let point = if digits.len() == 1 { ".0" } else { "" };
    out.extend([digits, point, "E", exponent].iter().flat_map(|part| part.bytes()));
}

/// Whether `text` is exactly between `size` and the next double, as `1e23` is. Java 8 then prints more digits.
fn lies_halfway(text: &str, size: f64) -> bool {
    let gap = (size.next_up() - size) as u128;
    parse::decimal(text.as_bytes(), 38, 0).is_some_and(|exact| exact.unsigned_abs().abs_diff(size as u128) == gap / 2)
}

/// Java 8 does not look for the shortest digits of a whole number; it rounds off those that the type cannot hold.
fn significant_digits(value: u64, mantissa_bits: u32) -> u64 {
    let noise_bits = value.ilog2().saturating_sub(mantissa_bits + 1);
    let unit = 10u64.pow((1u64 << noise_bits).ilog10());
    (value + unit / 2) / unit * unit
}

/// An unscaled value with exactly `scale` digits after the point.
#[inline]
pub fn decimal(value: i128, scale: u8, out: &mut Vec<u8>) {
    sign(value < 0, out);
    let (whole, fraction) = div_rem(value.saturating_abs(), power(scale));
    let digits = |value: i128, width, out: &mut Vec<u8>| match u64::try_from(value) {
        Ok(small) => padded(small, width, out),
        Err(_) => padded(value, width, out),
    };
    digits(whole, 0, out);
    if scale > 0 {
        out.push(b'.');
        digits(fraction, scale.into(), out);
    }
}

/// A `char(length)`, padded with spaces.
pub fn char(value: &str, length: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(value.as_bytes());
    out.resize(out.len() + (length as usize).saturating_sub(value.chars().count()), b' ');
}

#[inline]
pub fn date(days: i32, out: &mut Vec<u8>) {
    let date @ Civil { month, day, .. } = Civil::from_days(days);
    let year = date.year_of_era();
    if year > 9999 {
        out.push(b'+');
        integer(year / 10_000, out);
    }
    let [[y1, y2], [y3, y4], [m1, m2], [d1, d2]] = [year / 100, year, month, day].map(two_digits);
    out.extend_from_slice(&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2]);
}

#[inline]
fn clock(second_of_day: u32, out: &mut Vec<u8>) {
    let [[h1, h2], [m1, m2], [s1, s2]] =
        [second_of_day / 3600, second_of_day / 60 % 60, second_of_day % 60].map(two_digits);
    out.extend_from_slice(&[b' ', h1, h2, b':', m1, m2, b':', s1, s2]);
}

/// The fraction has no zeros at its end, and is left out if it is zero.
#[inline]
pub fn timestamp(nanos: i128, out: &mut Vec<u8>) {
    let (seconds, fraction) = split_seconds(nanos);
    let (days, second_of_day) = split_days(seconds);
    date(days, out);
    clock(second_of_day, out);
    if fraction != 0 {
        out.push(b'.');
        padded(fraction, 9, out);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

pub fn timestamp_local_tz(nanos: i128, zone: Zone, out: &mut Vec<u8>) {
    timestamp(zone.to_local(nanos), out);
    out.extend_from_slice(if split_seconds(nanos).1 == 0 { b".0 " } else { b" " });
    out.extend_from_slice(zone.to_string().as_bytes());
}

pub fn interval_year_month(months: i32, out: &mut Vec<u8>) {
    sign(months < 0, out);
    integer(months.unsigned_abs() / 12, out);
    out.push(b'-');
    integer(months.unsigned_abs() % 12, out);
}

pub fn interval_day_time(nanos: i128, out: &mut Vec<u8>) {
    sign(nanos < 0, out);
    let (days, time) = div_rem(nanos.saturating_abs(), NANOS_PER_DAY);
    let (seconds, fraction) = split_seconds(time);
    integer(days, out);
    clock(seconds as u32, out);
    out.push(b'.');
    padded(fraction, 9, out);
}

/// `text` in quotes, with JSON's escapes.
pub fn json_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("writing a string to memory cannot fail");
}
