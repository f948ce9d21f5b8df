//! One value from its text, as LazySimpleSerDe reads it. `None` is NULL.
//!
//! Each function has an inlined path for the usual spelling and a separate one for all the others.

mod bytes;
mod numbers;
mod times;

pub use self::bytes::base64;
pub use numbers::{decimal, double, float, has_fraction, integer};
pub use times::{
    date, interval_day_time, interval_year_month, plain_date, plain_timestamp, rolls_over, stored_date,
    stored_timestamp, stored_timestamp_local_tz, timestamp, timestamp_local_tz,
};

#[inline]
pub fn boolean(text: &[u8]) -> Option<bool> {
    if text.eq_ignore_ascii_case(b"true") { Some(true) } else { text.eq_ignore_ascii_case(b"false").then_some(false) }
}

/// Java's `String.trim`, which drops control characters too.
#[inline]
pub fn trim(mut text: &[u8]) -> &[u8] {
    while let [..=b' ', rest @ ..] | [rest @ .., ..=b' '] = text {
        text = rest;
    }
    text
}

/// Whether there is a minus, and the text after any sign.
#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

/// The number that `digits` spell, unless it overflows.
fn digits_value(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |value, digit| value.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
}
