//! `format_number`, and the patterns of `java.text.DecimalFormat`.

use std::fmt::Write;

use super::digits::Digits;
use super::value::{Rows, Value};
use crate::functions::framework::prelude::*;
use crate::types::Rounding;

/// `DecimalFormat` shows no more places of a double than this.
const MAX_PLACES: usize = 340;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["format_number"],
    signature: Generic(&[
        numeric("number"),
        Param::new("format", "an integer or a string", |found| found.is_integer() || found.is_string()),
    ]),
    doc: "The number with commas between thousands and that many decimal places, or laid out by a constant pattern of \
          Java's DecimalFormat. Halves round to even.",
    examples: &[("format_number(1234567.891, 2), format_number(0.256, '0.0%')", "1,234,567.89\t25.6%")],
    body: Scalar(format_number),
}];

fn format_number(mut call: Call) -> Result<Typed> {
    if call.data_type(1).is_string() && call.constant(1).is_none() {
        return Err(call.wrong_type(1, "an integer or a constant string"));
    }
    let pattern = call.constant_text(1).map(DecimalFormat::new).transpose()?;
    match call.data_type(0) {
        HiveType::Decimal(..) => call.convert(0, &HiveType::String)?,
        HiveType::Float => call.convert(0, &HiveType::Double)?,
        _ => {}
    }
    call.kernel(HiveType::String, move |args| {
        let (mut rows, mut grouped) = (Rows::new(args)?, DecimalFormat::new("#,##0")?);
        args.write_rows(|out, row| match (rows.get(row), &pattern) {
            ([Value::Null, _], _) => Ok(false),
            ([number, _], Some(pattern)) => Ok(pattern.write(out, number).is_ok()),
            ([number, Value::Integer(places, _)], None) => {
                let places = usize::try_from(*places)
                    .map_err(|_| Error::execution("The number of places must not be negative"))?;
                (grouped.least_places, grouped.most_places) = (places.min(MAX_PLACES), places.min(MAX_PLACES));
                Ok(grouped.write(out, number).is_ok())
            }
            _ => Ok(false),
        })
    })
}

#[derive(Default)]
struct DecimalFormat {
    /// The prefix and the suffix.
    positive: [String; 2],
    negative: [String; 2],
    least_whole: usize,
    most_whole: usize,
    least_places: usize,
    most_places: usize,
    group: usize,
    /// The least digits in the exponent, if there is one.
    exponent: Option<usize>,
    /// The number is shown times ten to this power.
    power: i32,
}

impl DecimalFormat {
    fn new(pattern: &str) -> Result<Self> {
        if pattern.is_empty() {
            return Ok(Self { most_places: MAX_PLACES, ..Self::new("#,###")? });
        }
        let mut format = Self::default();
        let (positive, number, rest) = format.subpattern(pattern);
        let (negative, ..) = format.subpattern(rest);
        let is_own = !rest.is_empty() && negative != positive;
        format.negative = if is_own { negative } else { [format!("-{}", positive[0]), positive[1].clone()] };
        format.positive = positive;
        format.with_digits(&number).ok_or_else(|| Error::execution(format!("Malformed pattern '{pattern}'")))
    }

    /// Reads the part between prefix and suffix, such as `#,##0.00`.
    fn with_digits(mut self, number: &str) -> Option<Self> {
        let (mantissa, exponent) = number.split_once('E').map_or((number, None), |(left, right)| (left, Some(right)));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = whole.replace(',', "");
        let is_misplaced = fraction.contains(['.', ',']) || fraction.contains("#0") || digits.contains("0#");
        if is_misplaced || whole.ends_with(',') || exponent == Some("") {
            return None;
        }
        self.exponent = exponent.map(str::len);
        self.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        (self.most_whole, self.most_places) = (digits.len(), fraction.len());
        (self.least_whole, self.least_places) = (digits.matches('0').count(), fraction.matches('0').count());
        // With a point and no zero, Java takes the digit next to the point as one.
        if mantissa.contains('.') && !mantissa.contains('0') {
            (self.least_whole, self.least_places) = if digits.is_empty() { (0, 1) } else { (1, 0) };
        }
        Some(self)
    }

    /// The prefix and suffix, the number's own pattern, and what follows a `;`.
    fn subpattern<'p>(&mut self, pattern: &'p str) -> ([String; 2], String, &'p str) {
        let (mut affixes, mut number, mut quoted) = ([String::new(), String::new()], String::new(), false);
        let mut rest = pattern.chars();
        while let Some(character) = rest.next() {
            let in_number = !number.is_empty() && affixes[1].is_empty();
            let affix = &mut affixes[usize::from(!number.is_empty())];
            match character {
                '\'' if rest.as_str().starts_with('\'') => affix.extend(rest.next()),
                '\'' => quoted = !quoted,
                _ if quoted => affix.push(character),
                ';' => break,
                '#' | '0' | ',' | '.' => number.push(character),
                'E' if in_number => number.push(character),
                '¤' => affix.push('$'),
                '%' | '‰' => {
                    self.power = if character == '%' { 2 } else { 3 };
                    affix.push(character);
                }
                _ => affix.push(character),
            }
        }
        (affixes, number, rest.as_str())
    }

    /// `number` is an integer, a double, or the text of a decimal.
    fn write(&self, out: &mut String, number: &Value) -> std::fmt::Result {
        // A double is scaled in binary, as in Java.
        let (number, power) = match *number {
            Value::Double(value) if value.is_nan() => return out.write_char('\u{fffd}'),
            Value::Double(value) => (&Value::Double(value * 10_f64.powi(self.power)), 0),
            _ => (number, self.power),
        };
        let [prefix, suffix] = if number.number().map_or_else(|| number.text().starts_with('-'), f64::is_sign_negative)
        {
            &self.negative
        } else {
            &self.positive
        };
        out.push_str(prefix);
        let digits = Digits::of(number).shifted(power.into());
        match (number, self.exponent) {
            (Value::Double(value), _) if value.is_infinite() => out.push('∞'),
            (_, Some(width)) => self.write_scientific(out, digits, width)?,
            // The shortest digits of a double may seem to be halfway when the double is not.
            (Value::Double(value), _) if digits.is_halfway(self.most_places) => {
                self.write_plain(out, Digits::parse(&format!("{value:.0$}", self.most_places)));
            }
            _ => self.write_plain(out, digits.rounded(self.most_places, Rounding::HalfEven)),
        }
        out.write_str(suffix)
    }

    fn write_plain(&self, out: &mut String, digits: Digits) {
        let places = digits.places().max(self.least_places);
        let whole = digits.whole_digits().max(self.least_whole).max(usize::from(places == 0));
        digits.write(out, whole, self.group, places);
    }

    fn write_scientific(&self, out: &mut String, digits: Digits, width: usize) -> std::fmt::Result {
        let significant = (self.most_whole + self.most_places).max(1);
        let leading = digits.exponent();
        let digits = digits.shifted(-leading).rounded(significant - 1, Rounding::HalfEven).shifted(leading);
        let is_engineering = self.most_whole > self.least_whole.max(1);
        let exponent = match digits.exponent() {
            _ if digits.is_zero() => 0,
            first if is_engineering => first - first.rem_euclid(self.most_whole as i64),
            first => first + 1 - self.least_whole as i64,
        };
        let mantissa = digits.shifted(-exponent);
        let whole = mantissa.whole_digits().max(self.least_whole);
        let least_places = (self.least_whole + self.least_places).saturating_sub(whole);
        mantissa.write(out, whole, 0, mantissa.places().max(least_places));
        write!(out, "E{}{:0width$}", if exponent < 0 { "-" } else { "" }, exponent.abs())
    }
}
