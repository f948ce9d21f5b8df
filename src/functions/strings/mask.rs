//! Hides some or all of a value.

use std::ops::Range;

use itertools::Itertools;

use super::char_count;
use crate::functions::framework::prelude::*;
use crate::functions::{bind, operators};
use crate::types::calendar::{Civil, lenient_days};

/// As an argument, leaves that kind of character or that part of a date as it is.
const UNMASKED: i64 = -1;
const DEFAULT_COUNT: i64 = 4;

const WHOLE: &[Param] = &[
    primitive("value"),
    primitive("upper").optional(),
    primitive("lower").optional(),
    primitive("digit").optional(),
    primitive("other").optional(),
    primitive("number").optional(),
    primitive("day").optional(),
    primitive("month").optional(),
    primitive("year").optional(),
];
const PARTIAL: &[Param] = &[WHOLE[0], primitive("n").optional(), primitive("replacement").optional().repeated()];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["mask"],
        signature: Generic(WHOLE),
        doc: "Replaces upper-case letters with X, lower-case ones with x and digits with n, an integer's digits with 1, and a \
              date's parts with their first value. The other arguments choose the replacements, and -1 keeps that kind.",
        examples: &[("mask('Ab-12'), mask('Ab-12', 'U', -1, '#'), mask(2024)", "Xx-nn\tUb-##\t1111")],
        body: Scalar(|call| masked(call, 1, |_, length| 0..length)),
    },
    Function {
        names: &["mask_first_n"],
        signature: Generic(PARTIAL),
        doc: "Masks the first n characters or digits (4 if omitted). The replacements are as for mask.",
        examples: &[("mask_first_n('1234-5678', 4)", "nnnn-5678")],
        body: Scalar(|call| masked(call, 2, |n, _| 0..n)),
    },
    Function {
        names: &["mask_last_n"],
        signature: Generic(PARTIAL),
        doc: "Masks the last n characters or digits (4 if omitted). The replacements are as for mask.",
        examples: &[("mask_last_n('1234-5678', 4)", "1234-nnnn")],
        body: Scalar(|call| masked(call, 2, |n, length| length.saturating_sub(n)..length)),
    },
    Function {
        names: &["mask_show_first_n"],
        signature: Generic(PARTIAL),
        doc: "Masks all but the first n characters or digits (4 if omitted). The replacements are as for mask.",
        examples: &[("mask_show_first_n('Abcd1234', 2)", "Abxxnnnn")],
        body: Scalar(|call| masked(call, 2, |n, length| n..length)),
    },
    Function {
        names: &["mask_show_last_n"],
        signature: Generic(PARTIAL),
        doc: "Masks all but the last n characters or digits (4 if omitted). The replacements are as for mask.",
        examples: &[("mask_show_last_n('13800000101', 4)", "nnnnnnn0101")],
        body: Scalar(|call| masked(call, 2, |n, length| 0..length.saturating_sub(n))),
    },
    Function {
        names: &["mask_hash"],
        signature: Generic(&[primitive("value")]),
        doc: "The SHA-256 digest of a string, in hexadecimal; NULL for any other type.",
        examples: &[("substr(mask_hash('hive'), 1, 8)", "7640da40")],
        body: Scalar(|mut call| {
            if !call.data_type(0).is_string() {
                return Typed::null(call.data_type(0).clone());
            }
            call.args.push(Typed::literal(256, HiveType::Int));
            bind("sha2", call.args, call.environment)
        }),
    },
];

/// `None` keeps the original.
struct Replacements {
    upper: Option<char>,
    lower: Option<char>,
    digit: Option<char>,
    other: Option<char>,
    number: i64,
    day: Option<i64>,
    month: Option<i64>,
    year: Option<i64>,
}

/// A constant integer, or a string that spells one.
fn number_at(call: &Call, index: usize) -> Option<i64> {
    call.constant_integer(index).or_else(|| call.constant_text(index)?.parse().ok())
}

impl Replacements {
    fn new(call: &Call, first: usize) -> Self {
        let character = |offset, default| match call.constant_integer(first + offset) {
            Some(code) => u32::try_from(code).ok().and_then(char::from_u32),
            None => call.constant_text(first + offset).and_then(|text| text.chars().next()).or(default),
        };
        let part = |offset, allowed: Range<i64>, default| match number_at(call, first + offset) {
            Some(UNMASKED) => None,
            given => Some(given.filter(|given| allowed.contains(given)).unwrap_or(default)),
        };
        Self {
            upper: character(0, Some('X')),
            lower: character(1, Some('x')),
            digit: character(2, Some('n')),
            other: character(3, None),
            number: part(4, 0..10, 1).unwrap_or(1),
            day: part(5, 1..32, 1),
            month: part(6, 0..12, 0).map(|month| month + 1),
            year: part(7, 1..10_000, 1),
        }
    }

    fn character(&self, character: char) -> char {
        let replacement = match character {
            _ if character.is_uppercase() => self.upper,
            _ if character.is_lowercase() => self.lower,
            '0'..='9' | '０'..='９' => self.digit,
            _ => self.other,
        };
        replacement.unwrap_or(character)
    }

    /// `hidden` counts digits from the left.
    fn integer(&self, value: i64, hidden: impl Fn(usize) -> Range<usize>) -> i64 {
        let digits = if value == 0 { String::new() } else { value.unsigned_abs().to_string() };
        let hidden = hidden(digits.len());
        let digit = |(at, digit): (usize, u8)| if hidden.contains(&at) { self.number } else { i64::from(digit - b'0') };
        let digits = digits.bytes().enumerate().map(digit);
        digits.fold(0_i64, |masked, digit| masked.wrapping_mul(10).wrapping_add(digit)).wrapping_mul(value.signum())
    }

    fn date(&self, days: i32) -> Option<i32> {
        let Civil { year, month, day } = Civil::from_days(days);
        lenient_days(
            self.year.unwrap_or(year.into()),
            self.month.unwrap_or(month.into()),
            self.day.unwrap_or(day.into()),
        )
    }
}

/// `hidden` gives the places to mask, from `n` and the value's length. The replacements begin at argument `first`.
fn masked(mut call: Call, first: usize, hidden: fn(usize, usize) -> Range<usize>) -> Result<Typed> {
    let n = number_at(&call, 1).unwrap_or(DEFAULT_COUNT).max(0) as usize;
    let replacements = Replacements::new(&call, first);
    let (returns, environment) = (call.data_type(0).clone(), call.environment);
    if returns.is_string() {
        // A char is masked together with its padding, and a bounded type comes back with its greatest length.
        let (width, returns) = match returns {
            HiveType::Char(width) => (width as usize, HiveType::Char(HiveType::MAX_CHAR_LENGTH)),
            HiveType::Varchar(_) => (0, HiveType::Varchar(HiveType::MAX_VARCHAR_LENGTH)),
            _ => (0, returns),
        };
        call.kernel(returns, move |args| {
            args.write(|out: &mut String, text: &str| {
                let (start, hidden) = (out.len(), hidden(n, char_count(text).max(width)));
                let mask =
                    |(at, character)| if hidden.contains(&at) { replacements.character(character) } else { character };
                out.extend(text.chars().pad_using(width, |_| ' ').enumerate().map(mask));
                out.truncate(if width > 0 { start + out[start..].trim_end_matches(' ').len() } else { out.len() });
            })
        })
    } else if returns.is_integer() {
        call.convert(0, &HiveType::BigInt)?;
        let kernel = move |args: &Args| args.map(|value: i64| replacements.integer(value, |length| hidden(n, length)));
        operators::cast(call.kernel(HiveType::BigInt, kernel)?, &returns, environment)
    } else if returns == HiveType::Date {
        call.kernel(returns, move |args| args.map(|days: i32| replacements.date(days)))
    } else {
        Typed::null(returns)
    }
}
