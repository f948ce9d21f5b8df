//! Java's `SimpleDateFormat` patterns, such as `yyyy-MM-dd HH:mm`, with English names and weeks that begin on Sunday.

mod format;
mod parse;
mod template;

use itertools::Itertools;

use self::template::Template;
use super::calendar::weekday;
use crate::error::{Error, Result};

const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// From Monday, as [`weekday`] counts.
pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Debug)]
pub struct DatePattern {
    parts: Vec<Part>,
    template: Option<Template>,
}

#[derive(Clone, Copy, Debug)]
enum Part {
    /// One byte of UTF-8.
    Literal(u8),
    /// A letter, and how many times it is repeated.
    Field(u8, usize),
}

impl Part {
    fn is_number(self) -> bool {
        match self {
            Self::Field(b'M' | b'L', count) => count < 3,
            Self::Field(letter, _) => !b"GEazZX".contains(&letter),
            Self::Literal(_) => false,
        }
    }
}

impl DatePattern {
    pub fn new(pattern: &str) -> Result<Self> {
        let invalid = |reason: String| Error::execution(format!("{reason} in the date pattern '{pattern}'"));
        let mut parts = Vec::new();
        let mut quoted = false;
        for (count, byte) in pattern.bytes().dedup_with_count() {
            match byte {
                b'\'' => {
                    parts.extend(std::iter::repeat_n(Part::Literal(byte), count / 2));
                    quoted ^= count % 2 == 1;
                }
                _ if quoted || !byte.is_ascii_alphabetic() => {
                    parts.extend(std::iter::repeat_n(Part::Literal(byte), count))
                }
                _ if LETTERS.contains(char::from(byte)) && (byte != b'X' || count < 4) => {
                    parts.push(Part::Field(byte, count))
                }
                _ => {
                    let error = invalid(format!("Illegal pattern character '{}'", char::from(byte)));
                    return Err(error
                        .hint("Put letters that stand for themselves in single quotes, as in \"yyyy-MM-dd'T'HH\"."));
                }
            }
        }
        if quoted {
            Err(invalid("Unterminated quote".into()))
        } else {
            Ok(Self { template: Template::new(&parts), parts })
        }
    }
}

/// The Sunday on or before a day.
fn week_start(days: i32) -> i32 {
    days - ((weekday(days) + 1) % 7) as i32
}
