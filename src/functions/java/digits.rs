//! A number as decimal digits, which both of Java's number formatters round and lay out.

use super::value::Value;
use crate::types::Rounding;
use crate::types::decimal::div_rem;
use crate::types::print::push_ascii;

/// The size of a number, which is `digits` divided by ten to the power `scale`.
#[derive(Clone, Copy)]
pub struct Digits {
    /// With no zero at the end, unless it is zero.
    digits: i128,
    scale: i64,
}

impl Digits {
    fn new(mut digits: i128, mut scale: i64) -> Self {
        while digits != 0
            && let (tens, 0) = div_rem(digits, 10)
        {
            (digits, scale) = (tens, scale - 1);
        }
        Self { digits, scale: if digits == 0 { 0 } else { scale } }
    }

    /// Of an integer, a finite double as Java prints it, or the text of a decimal.
    pub fn of(number: &Value) -> Self {
        match *number {
            Value::Integer(value, _) => Self::new(value.unsigned_abs().into(), 0),
            Value::Double(value) if (f64::MIN_POSITIVE..1e15).contains(&value.abs()) => {
                Self::parse(zmij::Buffer::new().format_finite(value))
            }
            _ => Self::parse(&number.text()),
        }
    }

    /// Reads up to 38 significant digits, with an optional sign, point and exponent.
    pub fn parse(text: &str) -> Self {
        let (mut digits, mut scale, mut is_fraction) = (0_i128, 0, false);
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => {
                    digits = digits.wrapping_mul(10).wrapping_add((byte - b'0').into());
                    scale += i64::from(is_fraction);
                }
                b'e' | b'E' => return Self::new(digits, scale - text[at + 1..].parse().unwrap_or(0)),
                _ => is_fraction |= byte == b'.',
            }
        }
        Self::new(digits, scale)
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    /// The power of ten of the first digit.
    pub fn exponent(self) -> i64 {
        i64::from(self.digits.checked_ilog10().unwrap_or(0)) - self.scale
    }

    /// Multiplied by ten to that power.
    pub fn shifted(self, power: i64) -> Self {
        if self.is_zero() { self } else { Self { scale: self.scale - power, ..self } }
    }

    pub fn is_halfway(self, places: usize) -> bool {
        self.places() == places + 1 && div_rem(self.digits, 10).1 == 5
    }

    pub fn rounded(self, places: usize, rounding: Rounding) -> Self {
        match self.places().saturating_sub(places) {
            0 => self,
            dropped => Self::new(rounding.drop_digits(self.digits, dropped as u64), places as i64),
        }
    }

    /// How many digits follow the point.
    pub fn places(self) -> usize {
        self.scale.max(0) as usize
    }

    /// How many digits precede the point.
    pub fn whole_digits(self) -> usize {
        if self.is_zero() { 0 } else { (self.exponent() + 1).max(0) as usize }
    }

    /// Writes `whole` digits, with a comma between each `group` of them unless that is 0, then any `places`.
    pub fn write(self, out: &mut String, whole: usize, group: usize, places: usize) {
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(self.digits) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(self.digits),
        };
        let point = digits.len() as i64 - self.scale;
        // A place before the first digit wraps around to beyond the last.
        let digit = |index: i64| digits.as_bytes().get(index as usize).copied().unwrap_or(b'0');
        let (mut left, group) = (whole as i64, if group == 0 { whole.max(1) } else { group } as i64);
        while left > 0 {
            let rest = (left - 1) / group * group;
            push_ascii(out, (point - left..point - rest).map(digit));
            out.push_str(if rest > 0 { "," } else { "" });
            left = rest;
        }
        out.push_str(if places > 0 { "." } else { "" });
        push_ascii(out, (point..point + places as i64).map(digit));
    }
}
