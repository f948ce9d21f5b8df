//! The short cut for patterns such as `yyyy-MM-dd HH:mm`, whose digits are always at the same places.

use super::Part;
use crate::types::calendar::{Civil, SECONDS_PER_DAY};
use crate::types::print::two_digits;

/// The century, the year of the century, the month, the day, the hour, the minute and the second.
type Pairs = [u32; 7];

#[derive(Clone, Debug)]
pub struct Template {
    /// The pattern's text, with zeros for digits.
    text: Vec<u8>,
    /// Where each two digits go, and which of the [`Pairs`] they are.
    slots: Vec<(usize, usize)>,
    /// Where the literal text is.
    literals: Vec<usize>,
}

impl Template {
    pub(super) fn new(parts: &[Part]) -> Option<Self> {
        let mut template = Self { text: Vec::new(), slots: Vec::new(), literals: Vec::new() };
        for part in parts {
            let pairs = match *part {
                Part::Literal(byte) if !byte.is_ascii_digit() => {
                    template.literals.push(template.text.len());
                    template.text.push(byte);
                    continue;
                }
                Part::Field(b'y', 4) => 0..=1,
                Part::Field(letter, 2) => {
                    b"MdHms".iter().position(|known| *known == letter).map(|at| at + 2..=at + 2)?
                }
                _ => return None,
            };
            for pair in pairs {
                template.slots.push((template.text.len(), pair));
                template.text.extend_from_slice(b"00");
            }
        }
        Some(template)
    }

    /// The year must have at most four digits.
    #[inline]
    pub fn write(&self, date: Civil, second_of_day: u32, out: &mut Vec<u8>) {
        let (year, minutes) = (date.year_of_era(), second_of_day / 60);
        let pairs: Pairs =
            [year / 100, year % 100, date.month, date.day, minutes / 60, minutes % 60, second_of_day % 60];
        let start = out.len();
        out.extend_from_slice(&self.text);
        for (at, pair) in &self.slots {
            out[start + at..][..2].copy_from_slice(&two_digits(pairs[*pair]));
        }
    }

    /// Seconds since 1970, if `text` has exactly the template's shape.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<i64> {
        if text.len() != self.text.len() || self.literals.iter().any(|at| text[*at] != self.text[*at]) {
            return None;
        }
        let mut pairs: Pairs = [19, 70, 1, 1, 0, 0, 0];
        for (at, pair) in &self.slots {
            let digit = |at: usize| char::from(text[at]).to_digit(10);
            pairs[*pair] = digit(*at)? * 10 + digit(at + 1)?;
        }
        let [century, year, month @ 1..=12, day, hour, minute, second] = pairs else { return None };
        let days = Civil { year: (century * 100 + year) as i32, month, day }.days();
        Some(i64::from(days) * SECONDS_PER_DAY + i64::from(hour * 3600 + minute * 60 + second))
    }
}
