//! Why a field that is in its right place is not a value of its column's type.

use super::cause::{Cause, set_property};
use crate::formats::Layout;
use crate::types::{HiveType, parse};

const WORDS_FOR_NULL: [&str; 10] =
    ["null", "none", "nil", "na", "n/a", "#n/a", "nan", "-", "0000-00-00", "0000-00-00 00:00:00"];

pub fn cause(layout: &Layout, column: usize, text: &str) -> Cause {
    let (name, data_type) = (&layout.columns[column].name, &layout.columns[column].data_type);
    let convert = |expression: String| format!("Declare {name} as a string, and convert it with {expression}.");
    if let Some(cause) = rolled_over(name, data_type, text).or_else(|| cut_to_integer(name, data_type, text)) {
        return cause;
    }
    let (reason, fix) = if WORDS_FOR_NULL.iter().any(|word| word.eq_ignore_ascii_case(text)) {
        ("", format!("If that means NULL: {}", set_property(layout, "serialization.null.format", text)))
    } else if data_type.is_datetime() {
        let pattern = date_pattern(text);
        let mut fix = match (&pattern, data_type) {
            (Some(pattern), HiveType::Timestamp) => {
                format!("To read it so: {}", set_property(layout, "timestamp.formats", pattern))
            }
            (Some(pattern), _) => convert(format!("to_date(from_unixtime(unix_timestamp({name}, '{pattern}')))")),
            (None, _) => convert(format!("from_unixtime(unix_timestamp({name}, 'its pattern'))")),
        };
        if pattern.is_some_and(|pattern| pattern.starts_with("MM/dd")) {
            fix += " If the day comes first, write dd/MM instead.";
        }
        let is_date = *data_type == HiveType::Date;
        (if is_date { ": dates are spelt 2024-12-31" } else { ": timestamps are spelt 2024-12-31 23:59:59" }, fix)
    } else if *data_type == HiveType::Boolean {
        let is_short = ["0", "1", "t", "f"].iter().any(|short| short.eq_ignore_ascii_case(text));
        let setting = "To accept 1, 0, t and f: SET hive.lazysimple.extended_boolean_literal=true;";
        (": only true and false are", if is_short { setting.to_owned() } else { convert("CASE".to_owned()) })
    } else if text.trim() != text {
        (": it has blanks around it", convert(format!("cast(trim({name}) as {data_type})")))
    } else if data_type.is_numeric() && parse::double(text.as_bytes()).is_some() {
        (": it is out of range, or has an exponent", format!("Give {name} a wider type with ALTER TABLE … CHANGE."))
    } else if data_type.is_numeric() && has_decimal_comma(text) {
        (": the decimal sign is '.'", convert(format!("cast(translate({name}, ',.', '.') as {data_type})")))
    } else if data_type.is_numeric() && is_decorated_number(text) {
        let digits = format!("cast(regexp_replace({name}, '[^-0-9.]', '') as {data_type})");
        (": a number has no unit and no separator of thousands", convert(digits))
    } else {
        ("", format!("Correct the file, or declare {name} as a string."))
    };
    Cause::new(format!("has '{text:.40}' for {name}, which is not a valid {data_type}{reason}"), fix)
}

fn rolled_over(name: &str, data_type: &HiveType, text: &str) -> Option<Cause> {
    let text = Some(text).filter(|text| data_type.is_datetime() && parse::rolls_over(text.as_bytes()))?;
    parse::stored_timestamp(text.as_bytes())?;
    let what = format!("has '{text:.40}' for {name}, which does not exist, and so rolls over to a later {data_type}");
    Some(Cause::new(what, format!("Correct the file, or declare {name} as a string.")))
}

fn cut_to_integer(name: &str, data_type: &HiveType, text: &str) -> Option<Cause> {
    let text = Some(text).filter(|text| data_type.is_integer() && parse::has_fraction(text.as_bytes()))?;
    let whole: i64 = parse::integer(text.as_bytes())?;
    let what = format!("has '{text:.40}' for {name}, which is read as {whole}, since {data_type} has no fraction");
    let fix = format!(
        "To keep the fraction, make {name} a decimal. \
         If '.' separates thousands, declare {name} as a string, and convert it with cast(replace({name}, '.', '') as {data_type})."
    );
    Some(Cause::new(what, fix))
}

/// As in `$1,200` and `12 kg`, where dropping the rest loses no sign.
fn is_decorated_number(text: &str) -> bool {
    let is_unit = |symbol: char| symbol.is_alphabetic() || " %$€£¥".contains(symbol);
    let digits = text.trim_matches(is_unit).replace([',', '\'', ' ', '\u{a0}'], "");
    parse::double(digits.as_bytes()).is_some()
}

/// As in `12,5` and `1.234,56`, but not `1,234`.
fn has_decimal_comma(text: &str) -> bool {
    text.rsplit_once(',').is_some_and(|(whole, fraction)| {
        fraction.bytes().all(|byte| byte.is_ascii_digit()) && (fraction.len() != 3 || whole.contains('.'))
    })
}

/// The Java pattern of a numeric date, with or without a time.
fn date_pattern(text: &str) -> Option<String> {
    let (date, time) = text.split_once(' ').map_or((text, None), |(date, time)| (date, Some(time)));
    let symbol = date.chars().find(|symbol| "/.-".contains(*symbol)).unwrap_or('/');
    let parts: Vec<u64> = date.split(symbol).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let date = match parts[..] {
        [_] if date.len() == 8 => "yyyyMMdd".to_owned(),
        [_] if date.len() == 14 => "yyyyMMddHHmmss".to_owned(),
        [1000..=9999, _, _] => format!("yyyy{symbol}MM{symbol}dd"),
        [first, _, 1000..=9999] if first > 12 || symbol != '/' => format!("dd{symbol}MM{symbol}yyyy"),
        [_, _, 1000..=9999] => "MM/dd/yyyy".to_owned(),
        _ => return None,
    };
    let Some(time) = time.map(str::to_uppercase) else { return Some(date) };
    let (hour, half) = if time.ends_with(" AM") || time.ends_with(" PM") { ("hh", " a") } else { ("HH", "") };
    match time.split(':').count() {
        2 => Some(format!("{date} {hour}:mm{half}")),
        3 => Some(format!("{date} {hour}:mm:ss{half}")),
        _ => None,
    }
}
