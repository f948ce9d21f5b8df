//! `printf`, and the format strings of `java.util.Formatter`.

use std::fmt::Write;

use super::digits::Digits;
use super::value::{Rows, Value, convert_arguments};
use crate::functions::framework::prelude::*;
use crate::types::Rounding;
use crate::types::print::push_ascii;

const DEFAULT_PRECISION: usize = 6;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["printf"],
    signature: Generic(&[text("format"), primitive("value").optional().repeated()]),
    doc: "The values laid out by a format of Java's Formatter, with the conversions s, b, c, d, o, x, e, f, g, a, h, n and %.",
    examples: &[("printf('%s: %05d, %,.2f', 'a', 42, 1234.5)", "a: 00042, 1,234.50")],
    body: Scalar(|mut call| {
        convert_arguments(&mut call)?;
        call.compiling_kernel(0, Format::new, HiveType::String, |args, formats| {
            let mut rows = Rows::new(args)?;
            args.write_rows(|out, row| match rows.get(row) {
                [Value::Text(format), values @ ..] => formats.get(format)?.write(out, values).map(Some),
                _ => Ok(None),
            })
        })
    }),
}];

struct Format {
    /// Each specifier, after the text before it.
    specifiers: Vec<(String, Specifier)>,
    tail: String,
}

struct Specifier {
    source: String,
    /// From 0. `%%` and `%n` have none.
    argument: Option<usize>,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

/// Takes a number from the front of `text`. Its type keeps a width within reason.
fn take_number(text: &mut &str) -> Option<usize> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let number = digits.parse::<u16>().ok()?;
    *text = rest;
    Some(number.into())
}

impl Format {
    fn new(format: &str) -> Result<Self> {
        let (mut specifiers, mut rest) = (Vec::new(), format);
        let (mut unnumbered, mut previous) = (0.., None);
        while let Some(start) = rest.find('%') {
            let (before, source) = rest.split_at(start);
            let mut specifier = Specifier::parse(source)
                .ok_or_else(|| Error::execution(format!("Unknown format conversion in '{source}'")))?;
            if !matches!(specifier.conversion, 'n' | '%') {
                previous = if specifier.has('<') { previous } else { specifier.argument.or_else(|| unnumbered.next()) };
                specifier.argument = previous;
            }
            rest = &source[specifier.source.len()..];
            specifiers.push((before.to_owned(), specifier));
        }
        Ok(Self { specifiers, tail: rest.to_owned() })
    }

    fn write(&self, out: &mut String, values: &[Value]) -> Result<()> {
        for (before, specifier) in &self.specifiers {
            out.push_str(before);
            let source = &specifier.source;
            let value = specifier.argument.map_or(Some(&Value::Null), |index| values.get(index));
            let value = value.ok_or_else(|| Error::execution(format!("The format has no value for {source}")))?;
            specifier.write(out, value).ok_or_else(|| {
                Error::execution(format!("{source} cannot format {}", value.text()))
                    .hint("%d takes an integer, %f a double or decimal, and %s anything.")
            })?;
        }
        out.push_str(&self.tail);
        Ok(())
    }
}

impl Specifier {
    /// Reads `%[argument$][flags][width][.precision]conversion` from the start of `source`.
    fn parse(source: &str) -> Option<Self> {
        let mut rest = &source[1..];
        let number = take_number(&mut rest).filter(|_| rest.starts_with('$'));
        rest = if number.is_some() { &rest[1..] } else { &source[1..] };
        let flags: String = rest.chars().take_while(|flag| "-#+ 0,(<".contains(*flag)).collect();
        rest = &rest[flags.len()..];
        let width = take_number(&mut rest).unwrap_or(0);
        let precision = rest.strip_prefix('.').and_then(|digits| {
            rest = digits;
            take_number(&mut rest)
        });
        let conversion = rest.chars().next().filter(|conversion| "sSbBcCdoxXeEfgGaAhHn%".contains(*conversion))?;
        let source = source[..=source.len() - rest.len()].to_owned();
        Some(Self {
            source,
            argument: number.and_then(|number| number.checked_sub(1)),
            flags,
            width,
            precision,
            conversion,
        })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.bytes().any(|known| char::from(known) == flag)
    }

    /// `None` if the conversion does not suit the value.
    fn write(&self, out: &mut String, value: &Value) -> Option<()> {
        let start = out.len();
        let zeros_at = self.write_unpadded(out, value)?;
        if self.conversion.is_ascii_uppercase() {
            let upper = out.split_off(start).to_uppercase();
            out.push_str(&upper);
        }
        if self.width > 0 {
            let (at, filler) = match zeros_at.filter(|_| self.has('0')) {
                Some(at) => (at, b'0'),
                None => (if self.has('-') { out.len() } else { start }, b' '),
            };
            let (missing, end) = (self.width.saturating_sub(out[start..].chars().count()), out.len());
            push_ascii(out, std::iter::repeat_n(filler, missing));
            out.extend_from_within(at..end);
            out.drain(at..end);
        }
        Some(())
    }

    /// For a number, gives the place where zeros may pad it.
    fn write_unpadded(&self, out: &mut String, value: &Value) -> Option<Option<usize>> {
        let mut text = |text: &str| match self.precision {
            Some(precision) => out.extend(text.chars().take(precision)),
            None => out.push_str(text),
        };
        match (self.conversion.to_ascii_lowercase(), value) {
            ('%', _) => text("%"),
            ('n', _) => text("\n"),
            ('b', _) => text(if matches!(value, Value::Null | Value::Boolean(false)) { "false" } else { "true" }),
            ('s', _) | (_, Value::Null) => text(&value.text()),
            ('h', _) => text(&format!("{:x}", value.hash_code())),
            ('c', Value::Integer(code, ..=32)) => out.push(char::from_u32(u32::try_from(*code).ok()?)?),
            (radix @ ('o' | 'x'), Value::Integer(..)) => {
                out.push_str(if !self.has('#') {
                    ""
                } else if radix == 'o' {
                    "0"
                } else {
                    "0x"
                });
                let (at, bits) = (out.len(), value.unsigned()?);
                if radix == 'o' { write!(out, "{bits:o}") } else { write!(out, "{bits:x}") }.ok()?;
                return Some(Some(at));
            }
            ('d', Value::Integer(..)) | ('e' | 'f' | 'g' | 'a', Value::Float(_) | Value::Double(_)) => {
                return self.write_signed(out, value);
            }
            _ => return None,
        }
        Some(None)
    }

    fn write_signed(&self, out: &mut String, value: &Value) -> Option<Option<usize>> {
        let number = value.number()?;
        let is_negative = number.is_sign_negative() && !number.is_nan();
        let sign =
            if is_negative { ['(', '-'] } else { ['+', ' '] }.into_iter().find(|sign| *sign == '-' || self.has(*sign));
        out.extend(sign.filter(|_| !number.is_nan()));
        let zeros_at = number.is_finite().then_some(out.len());
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let digits = || Digits::of(&Value::Double(number));
        match self.conversion.to_ascii_lowercase() {
            _ if !number.is_finite() => out.push_str(&Value::Double(number.abs()).text()),
            'd' => self.write_fixed(out, Digits::of(value), 0),
            'f' => self.write_fixed(out, digits(), precision),
            'e' => write_scientific(out, digits(), precision)?,
            'g' => {
                let places = precision.max(1) - 1;
                let (mantissa, exponent) = scientific(digits(), places);
                match usize::try_from(places as i64 - exponent) {
                    Ok(places) if exponent >= -4 => self.write_fixed(out, mantissa.shifted(exponent), places),
                    _ => write_scientific(out, digits(), places)?,
                }
            }
            _ => write_hexadecimal(out, number.abs())?,
        }
        out.extend((sign == Some('(')).then_some(')'));
        Some(zeros_at)
    }

    fn write_fixed(&self, out: &mut String, digits: Digits, places: usize) {
        let digits = digits.rounded(places, Rounding::HalfUp);
        digits.write(out, digits.whole_digits().max(1), if self.has(',') { 3 } else { 0 }, places);
    }
}

/// A mantissa with one digit before the point and at most `places` after it, and its exponent.
fn scientific(digits: Digits, places: usize) -> (Digits, i64) {
    let exponent = digits.exponent();
    let mantissa = digits.shifted(-exponent).rounded(places, Rounding::HalfUp);
    let carry = mantissa.exponent();
    (mantissa.shifted(-carry), exponent + carry)
}

fn write_scientific(out: &mut String, digits: Digits, places: usize) -> Option<()> {
    let (mantissa, exponent) = scientific(digits, places);
    mantissa.write(out, 1, 0, places);
    write!(out, "e{exponent:+03}").ok()
}

/// `Double.toHexString`, for a number that is not negative.
fn write_hexadecimal(out: &mut String, number: f64) -> Option<()> {
    let (biased, fraction) = ((number.to_bits() >> 52) as i64, format!("{:013x}", number.to_bits() & ((1 << 52) - 1)));
    let exponent = if number == 0.0 { 0 } else { biased.max(1) - 1023 };
    write!(out, "0x{}.{:0<1}p{exponent}", u8::from(biased > 0), fraction.trim_end_matches('0')).ok()
}
