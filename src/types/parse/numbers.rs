//! Integers, floating-point numbers and decimals from text.

use super::{digits_value, split_digits, split_sign, trim};
use crate::types::decimal::{FLOAT_POWERS, POWERS, checked_mul, fit, rescale};

/// The most digits that always fit in an `i64`.
const SAFE_DIGITS: usize = 18;

/// Drops a fraction, so `7.9` is 7. Blanks, exponents and values out of range give `None`.
#[inline]
pub fn integer<T: TryFrom<i64>>(text: &[u8]) -> Option<T> {
    let (negative, digits) = split_sign(text);
    if !(1..=SAFE_DIGITS).contains(&digits.len()) {
        return unusual_integer(text)?.try_into().ok();
    }
    let mut value = 0i64;
    for byte in digits {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            return unusual_integer(text)?.try_into().ok();
        }
        value = value * 10 + i64::from(digit);
    }
    (if negative { -value } else { value }).try_into().ok()
}

#[inline(never)]
fn unusual_integer(text: &[u8]) -> Option<i64> {
    let (negative, unsigned) = split_sign(text);
    let (whole, _, []) = split_number(unsigned)? else { return None };
    let value = i128::from(digits_value(whole)?);
    (if negative { -value } else { value }).try_into().ok()
}

/// Whether [`integer`] would lose a part of the number.
pub fn has_fraction(text: &[u8]) -> bool {
    split_number(split_sign(text).1).is_some_and(|(_, fraction, _)| fraction.iter().any(|digit| *digit != b'0'))
}

/// The digits before and after the point, of which there must be some, and the text that follows.
fn split_number(text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    (whole.len() + fraction.len() > 0).then_some((whole, fraction, rest))
}

/// A short number with no exponent: its sign, its digits as one integer, and how many follow the point.
#[inline]
fn plain_number(text: &[u8]) -> Option<(bool, i64, usize)> {
    let (negative, digits) = split_sign(text);
    if digits.len() > SAFE_DIGITS || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let (mut value, mut scale) = (0i64, 0);
    for (index, byte) in digits.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => value = value * 10 + i64::from(digit),
            _ if *byte == b'.' && scale == 0 => scale = digits.len() - 1 - index,
            _ => return None,
        }
    }
    Some((negative, value, scale))
}

/// Java's `Double.parseDouble`.
#[inline]
pub fn double(text: &[u8]) -> Option<f64> {
    match plain_number(text) {
        // Both operands are exact, so the quotient is correctly rounded.
        Some((negative, digits, scale)) if digits < 1 << f64::MANTISSA_DIGITS => {
            let value = digits as f64 / FLOAT_POWERS[scale];
            Some(if negative { -value } else { value })
        }
        _ => java_float(text),
    }
}

/// Java's `Float.parseFloat`.
#[inline]
pub fn float(text: &[u8]) -> Option<f32> {
    match plain_number(text) {
        Some((negative, digits, scale @ ..=10)) if digits < 1 << f32::MANTISSA_DIGITS => {
            let value = digits as f32 / FLOAT_POWERS[scale] as f32;
            Some(if negative { -value } else { value })
        }
        _ => java_float(text),
    }
}

#[inline(never)]
fn java_float<T: fast_float2::FastFloat>(text: &[u8]) -> Option<T> {
    let text = trim(text);
    let number = match split_sign(text).1 {
        b"NaN" => b"NaN",
        b"Infinity" | [.., b'0'..=b'9' | b'.'] => text,
        [.., b'0'..=b'9' | b'.', b'd' | b'D' | b'f' | b'F'] => &text[..text.len() - 1],
        _ => return None,
    };
    fast_float2::parse(number).ok()
}

/// The unscaled value, rounded half up. Too many digits before the point give `None`.
#[inline]
pub fn decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    match plain_number(text) {
        Some((negative, digits, found)) if found <= scale.into() && usize::from(scale) - found <= SAFE_DIGITS => {
            let power = POWERS[usize::from(scale) - found] as i64;
            fit(i128::from(if negative { -digits } else { digits }) * i128::from(power), precision)
        }
        Some((negative, digits, found)) => {
            rescale(i128::from(if negative { -digits } else { digits }), found as u8, precision, scale)
        }
        None => unusual_decimal(text, precision, scale),
    }
}

#[inline(never)]
fn unusual_decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let (negative, unsigned) = split_sign(text);
    let (whole, fraction, rest) = split_number(unsigned)?;
    let exponent = match rest {
        [] => 0,
        [b'e' | b'E', exponent @ ..] => std::str::from_utf8(exponent).ok()?.parse::<i16>().ok()?,
        _ => return None,
    };
    let Ok(kept) = usize::try_from(whole.len() as i64 + i64::from(exponent) + i64::from(scale)) else {
        return Some(0);
    };
    let (mut value, mut missing, mut next) = (0, kept, None);
    for digits in [whole, fraction] {
        let (taken, rest) = digits.split_at(missing.min(digits.len()));
        for chunk in taken.chunks(SAFE_DIGITS) {
            let number = chunk.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
            value = checked_mul(value, POWERS[chunk.len()])?.checked_add(number.into())?;
        }
        (missing, next) = (missing - taken.len(), next.or(rest.first()));
    }
    let value = if value == 0 { 0 } else { checked_mul(value, *POWERS.get(missing)?)? };
    let rounded = value.checked_add(i128::from(next >= Some(&b'5')))?;
    fit(if negative { -rounded } else { rounded }, precision)
}
