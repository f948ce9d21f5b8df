//! The JDK methods that scripts commonly call. Each lookup gives `None` if no method has that name and those arguments.

use std::borrow::Cow;
use std::time::Duration;

use chrono::Utc;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::value::Value::{self, Boolean, Double, Float, Integer, Text};
use crate::functions::session::write_uuid;
use crate::types::{Charset, parse};

/// `None` where Java throws or returns nothing.
pub type Outcome<'a> = Option<Value<'a>>;

fn text<'a>(text: impl Into<Cow<'a, str>>) -> Outcome<'a> {
    Some(Text(text.into()))
}

/// Wraps around, as Java's arithmetic and narrowing do.
fn integer(value: i64, bits: u32) -> Outcome<'static> {
    Some(Integer(value << (64 - bits) >> (64 - bits), bits))
}

pub fn of_class<'a>(class: &str, method: &str, args: &'a [Value<'a>]) -> Option<Outcome<'a>> {
    Some(match (class, method, args) {
        ("java.lang.Math" | "java.lang.StrictMath", ..) => return of_math(method, args),
        ("java.lang.Integer", ..) => return of_integers(32, method, args),
        ("java.lang.Long", ..) => return of_integers(64, method, args),
        ("java.lang.String", "valueOf", [value]) => text(value.text()),
        // Hive calls a method that is not static on a new, empty string.
        ("java.lang.String", ..) => return of_string("", method, args),
        ("java.lang.Double", "valueOf" | "parseDouble", [value]) => parse::double(value.text().as_bytes()).map(Double),
        ("java.lang.Double", "toString", [value]) => Some(Double(value.number()?)),
        ("java.lang.Double", "isNaN", [value]) => Some(Boolean(value.number()?.is_nan())),
        ("java.lang.Boolean", "valueOf" | "parseBoolean", [value]) => {
            Some(Boolean(value.text().eq_ignore_ascii_case("true")))
        }
        ("java.lang.System", "currentTimeMillis", []) => integer(Utc::now().timestamp_millis(), 64),
        ("java.lang.Thread", "sleep", [Integer(millis, _)]) => {
            std::thread::sleep(Duration::from_millis(u64::try_from(*millis).unwrap_or(0)));
            None
        }
        ("java.util.UUID", "randomUUID", []) => {
            let mut uuid = String::new();
            write_uuid(&mut uuid);
            text(uuid)
        }
        ("java.util.UUID", "fromString", [Text(uuid)]) => {
            uuid::Uuid::try_parse(uuid).ok().and_then(|uuid| text(uuid.to_string()))
        }
        ("java.net.URLEncoder", "encode", [Text(plain), charset @ ..]) => {
            charset_of(charset).and_then(|charset| url_encoded(plain, charset))
        }
        ("java.net.URLDecoder", "decode", [Text(coded), charset @ ..]) => {
            charset_of(charset).and_then(|charset| url_decoded(coded, charset))
        }
        _ => return None,
    })
}

pub fn of_value<'a>(value: &'a Value<'a>, method: &str, args: &'a [Value<'a>]) -> Option<Outcome<'a>> {
    let narrowed = |bits| match *value {
        Integer(value, _) => integer(value, bits),
        _ if bits == 64 => integer(value.number()? as i64, bits),
        _ => integer((value.number()? as i32).into(), bits),
    };
    Some(match (method, args) {
        _ if *value == Value::Null => None,
        ("toString", []) => text(value.text()),
        ("hashCode", []) => integer(value.hash_code().into(), 32),
        ("equals", [other]) => Some(Boolean(value == other)),
        _ if let Text(receiver) = value => return of_string(receiver, method, args),
        ("byteValue", []) => narrowed(8),
        ("shortValue", []) => narrowed(16),
        ("intValue", []) => narrowed(32),
        ("longValue", []) => narrowed(64),
        ("floatValue", []) => Some(Float(value.number()? as f32)),
        ("doubleValue", []) => Some(Double(value.number()?)),
        _ => return None,
    })
}

fn of_string<'a>(receiver: &'a str, method: &str, args: &'a [Value<'a>]) -> Option<Outcome<'a>> {
    // Java's positions count UTF-16 units.
    let units = |part: &str| part.encode_utf16().count() as i64;
    let position = |at: Option<usize>| integer(at.map_or(-1, |at| units(&receiver[..at])), 32);
    let substring = |start: i64, end: i64| {
        let units: Vec<_> = receiver.encode_utf16().collect();
        text(String::from_utf16_lossy(units.get(usize::try_from(start).ok()?..usize::try_from(end).ok()?)?))
    };
    Some(match (method, args) {
        ("isEmpty", []) => Some(Boolean(receiver.is_empty())),
        ("length", []) => integer(units(receiver), 32),
        ("toUpperCase", []) => text(receiver.to_uppercase()),
        ("toLowerCase", []) => text(receiver.to_lowercase()),
        ("trim", []) => text(receiver.trim_matches(|character| character <= ' ')),
        ("concat", [Text(other)]) => text([receiver, other].concat()),
        ("contains", [Text(other)]) => Some(Boolean(receiver.contains(&**other))),
        ("startsWith", [Text(other)]) => Some(Boolean(receiver.starts_with(&**other))),
        ("endsWith", [Text(other)]) => Some(Boolean(receiver.ends_with(&**other))),
        ("equalsIgnoreCase", [Text(other)]) => Some(Boolean(receiver.to_lowercase() == other.to_lowercase())),
        ("indexOf", [Text(other)]) => position(receiver.find(&**other)),
        ("lastIndexOf", [Text(other)]) => position(receiver.rfind(&**other)),
        ("replace", [Text(old), Text(new)]) => text(receiver.replace(&**old, new)),
        ("substring", [Integer(start, _)]) => substring(*start, units(receiver)),
        ("substring", [Integer(start, _), Integer(end, _)]) => substring(*start, *end),
        _ => return None,
    })
}

fn of_integers<'a>(bits: u32, method: &str, args: &[Value]) -> Option<Outcome<'a>> {
    let parsed = |digits: &str, radix: i64| {
        let value = i64::from_str_radix(digits, (2..=36).contains(&radix).then_some(radix as u32)?).ok()?;
        integer(value, bits).filter(|wrapped| *wrapped == Integer(value, bits))
    };
    let unsigned = |value: &i64| Integer(*value, bits).unsigned();
    Some(match (method, args) {
        ("valueOf" | "parseInt" | "parseLong", [Text(digits)]) => parsed(digits, 10),
        ("valueOf" | "parseInt" | "parseLong", [Text(digits), Integer(radix, _)]) => parsed(digits, *radix),
        ("valueOf" | "toString", [Integer(value, _)]) => integer(*value, bits),
        ("toHexString", [Integer(value, _)]) => text(format!("{:x}", unsigned(value)?)),
        ("toOctalString", [Integer(value, _)]) => text(format!("{:o}", unsigned(value)?)),
        ("toBinaryString", [Integer(value, _)]) => text(format!("{:b}", unsigned(value)?)),
        ("bitCount", [Integer(value, _)]) => integer(unsigned(value)?.count_ones().into(), 32),
        _ => return None,
    })
}

fn of_math<'a>(method: &str, args: &[Value]) -> Option<Outcome<'a>> {
    Some(match (method, args) {
        ("random", []) => Some(Double(rand::random())),
        ("abs", [Integer(value, bits)]) => integer(value.wrapping_abs(), *bits.max(&32)),
        ("max", [Integer(left, _), Integer(right, _)]) => integer(*left.max(right), 64),
        ("min", [Integer(left, _), Integer(right, _)]) => integer(*left.min(right), 64),
        ("floorMod", [Integer(left, _), Integer(right, _)]) => {
            let remainder = left.checked_rem(*right).filter(|_| *right != 0);
            remainder
                .and_then(|rest| integer(if rest != 0 && (rest < 0) != (*right < 0) { rest + right } else { rest }, 64))
        }
        ("round", [value]) => {
            let value = value.number()?;
            integer((value.floor() + f64::from(value - value.floor() >= 0.5)) as i64, 64)
        }
        (_, [value]) => Some(Double(unary(method)?(value.number()?))),
        (_, [left, right]) => Some(Double(binary(method)?(left.number()?, right.number()?))),
        _ => return None,
    })
}

fn unary(method: &str) -> Option<fn(f64) -> f64> {
    Some(match method {
        "abs" => f64::abs,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "rint" => f64::round_ties_even,
        "signum" => |value| if value == 0.0 { value } else { value.signum() },
        "sqrt" => f64::sqrt,
        "cbrt" => f64::cbrt,
        "exp" => f64::exp,
        "expm1" => f64::exp_m1,
        "log" => f64::ln,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "toRadians" => |degrees| degrees / 180.0 * std::f64::consts::PI,
        "toDegrees" => |radians| radians * 180.0 / std::f64::consts::PI,
        _ => return None,
    })
}

fn binary(method: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match method {
        "max" => |left, right| if left.is_nan() || left > right { left } else { right },
        "min" => |left, right| if left.is_nan() || left < right { left } else { right },
        "pow" => f64::powf,
        "atan2" => f64::atan2,
        "hypot" => f64::hypot,
        _ => return None,
    })
}

fn charset_of(args: &[Value]) -> Option<Charset> {
    args.first().map_or(Some(Charset::UTF_8), |name| Charset::named(&name.text()).ok())
}

fn url_encoded(plain: &str, charset: Charset) -> Outcome<'static> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');
    let mut coded = String::new();
    for character in plain.chars() {
        match character {
            ' ' => coded.push('+'),
            _ if character.is_ascii() => coded.extend(percent_encode(&[character as u8], RESERVED)),
            _ => {
                let bytes = charset.encode(character.encode_utf8(&mut [0; 4])).unwrap_or_else(|| "?".into());
                coded.extend(bytes.into_iter().map(percent_encoding::percent_encode_byte));
            }
        }
    }
    text(coded)
}

/// Each run of escapes is decoded as bytes, and other characters stand for themselves.
fn url_decoded(coded: &str, charset: Charset) -> Outcome<'static> {
    let (mut plain, mut rest) = (String::new(), coded);
    while let Some(start) = rest.find('%') {
        plain += &rest[..start].replace('+', " ");
        let is_escape =
            |triple: &&[u8]| matches!(triple, [b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        let escapes = rest.as_bytes()[start..].chunks(3).take_while(is_escape).count();
        let (run, after) = rest[start..].split_at((escapes > 0).then_some(3 * escapes)?);
        plain += &charset.decode(&Cow::from(percent_decode_str(run)));
        rest = after;
    }
    text(plain + &rest.replace('+', " "))
}
