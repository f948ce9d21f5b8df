//! Printing and parsing agree with each other, with Rust's own, and with chrono.

use chrono::{DateTime, Datelike};
use hivesh::types::calendar::{Civil, iso_week, join_seconds};
use hivesh::types::{Zone, parse, print};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::{any_second, for_random, printed};

#[test]
fn floating_point_round_trips() {
    for_random(|random| {
        let amount = random.random_range(-2_000_000_000i64..2_000_000_000) as f64 / 100.0;
        for double in [f64::from_bits(random.random()), random.random::<i64>() as f64, amount] {
            let text = printed(|out| print::double(double, out));
            assert_eq!(format!("{:?}", parse::double(text.as_bytes())), format!("{:?}", Some(double)), "{text}");
        }
        for float in [f32::from_bits(random.random()), random.random::<i64>() as f32, amount as f32] {
            let text = printed(|out| print::float(float, out));
            assert_eq!(format!("{:?}", parse::float(text.as_bytes())), format!("{:?}", Some(float)), "{text}");
        }
    });
}

#[test]
fn amounts_print_with_their_shortest_digits() {
    for_random(|random| {
        let amount = f64::from(random.random_range(-999_999_999..=999_999_999)) / 10f64.powi(random.random_range(2..5));
        assert_eq!(printed(|out| print::double(amount, out)), format!("{amount:?}"));
    });
}

#[test]
fn large_doubles_print_with_their_shortest_digits() {
    for_random(|random| {
        let value = f64::from(random.random_range(10..2000)) * 10f64.powi(random.random_range(6..12)) + 0.25;
        for value in [value, -value.floor()] {
            let shortest = format!("{value:E}");
            let expected = if shortest.contains('.') { shortest } else { shortest.replace('E', ".0E") };
            assert_eq!(printed(|out| print::double(value, out)), expected);
        }
    });
}

#[test]
fn small_numbers_print_with_their_shortest_digits() {
    let java = |text: String| if text.contains('.') { text.replace('e', "E") } else { text.replace('e', ".0E") };
    for_random(|random| {
        let digits = random.random_range(1..1000) * [1, -1, 1_234_567][random.random_range(0..3)];
        let double: f64 =
            format!("{digits}e-{}", random.random_range(if digits < 1000 { 6 } else { 13 }..30)).parse().unwrap();
        assert_eq!(printed(|out| print::double(double, out)), java(format!("{double:e}")));
        assert_eq!(printed(|out| print::float(double as f32 / 2.0, out)), java(format!("{:e}", double as f32 / 2.0)));
    });
}

#[test]
fn numbers_parse_as_rust_parses_them() {
    for_random(|random| {
        let digits = (random.random::<i64>() >> random.random_range(0..64)).to_string();
        assert_eq!(parse::integer::<i64>(digits.as_bytes()), digits.parse().ok());
        assert_eq!(parse::integer::<i16>(digits.as_bytes()), digits.parse().ok());
        let text = format!("{digits}.{}", random.random::<u32>() >> random.random_range(0..32));
        assert_eq!(parse::integer::<i64>(text.as_bytes()), digits.parse().ok());
        assert_eq!(parse::double(text.as_bytes()), text.parse().ok());
        assert_eq!(parse::float(text.as_bytes()), text.parse().ok());
    });
}

#[test]
fn decimals_round_trip() {
    for_random(|random| {
        let precision = random.random_range(1..=38u8);
        let scale = random.random_range(0..=precision);
        let value = random.random::<i128>() % 10i128.pow(precision.into());
        let text = printed(|out| print::decimal(value, scale, out));
        assert_eq!(parse::decimal(text.as_bytes(), precision, scale), Some(value), "{text}");
        assert_eq!(parse::decimal(format!("{value}e-{scale}").as_bytes(), precision, scale), Some(value), "{text}");
    });
}

#[test]
fn dates_and_timestamps_agree_with_chrono() {
    for_random(|random| {
        let (second, nanos) = (any_second(random), random.random_range(0..100_000_000) * 10 + 1);
        let time = DateTime::from_timestamp(second, nanos).unwrap();
        let (days, text) = (second.div_euclid(86_400) as i32, time.format("%Y-%m-%d %H:%M:%S%.9f").to_string());
        assert_eq!(printed(|out| print::timestamp(join_seconds(second, nanos), out)), text);
        assert_eq!(parse::timestamp(text.as_bytes()), Some(join_seconds(second, nanos)));
        assert_eq!(parse::timestamp(text.replace(' ', "T").as_bytes()), Some(join_seconds(second, nanos)));
        assert_eq!(parse::date(&text.as_bytes()[..10]), Some(days));
        assert_eq!(Civil::from_days(days), Civil { year: time.year(), month: time.month(), day: time.day() });
        assert_eq!(iso_week(days), time.iso_week().week());
    });
}

#[test]
fn intervals_round_trip() {
    for_random(|random| {
        let (months, nanos) = (random.random_range(-99_999..99_999), random.random::<i64>().into());
        assert_eq!(
            parse::interval_year_month(printed(|out| print::interval_year_month(months, out)).as_bytes()),
            Some(months)
        );
        assert_eq!(
            parse::interval_day_time(printed(|out| print::interval_day_time(nanos, out)).as_bytes()),
            Some(nanos)
        );
    });
}

/// The answers are those that `java.time.ZonedDateTime.of` documents.
#[test]
fn skipped_and_repeated_hours_take_the_earlier_offset() {
    let zone = Zone::named("America/New_York").unwrap();
    let utc =
        |text: &str| printed(|out| print::timestamp(parse::timestamp_local_tz(text.as_bytes(), zone).unwrap(), out));
    assert_eq!(utc("2024-03-10 02:30:00"), "2024-03-10 07:30:00");
    assert_eq!(utc("2024-03-10 03:30:00"), "2024-03-10 07:30:00");
    assert_eq!(utc("2024-11-03 01:30:00"), "2024-11-03 05:30:00");
    assert_eq!(utc("2500-07-01 12:00:00"), "2500-07-01 16:00:00");
    assert_eq!(utc("2024-11-03 01:30:00 GMT+8"), "2024-11-02 17:30:00");
}

#[test]
fn no_text_makes_a_parser_panic() {
    let pieces = ["9", "0", "12", "99999999999", "-", "-", "+", ".", "e", ":", " ", "T", "2024-01-01", "GMT", "é", "d"];
    for_random(|random| {
        let text: String = (0..random.random_range(0..10)).map(|_| *pieces.choose(random).unwrap()).collect();
        let bytes = text.as_bytes();
        assert!(parse::integer::<i64>(bytes).is_none() || parse::double(bytes).is_some(), "{text}");
        assert!(parse::decimal(bytes, 38, 18).is_none() || parse::float(bytes).is_some(), "{text}");
        assert!(parse::date(bytes).is_none() || parse::timestamp(bytes).is_some(), "{text}");
        assert!(parse::timestamp_local_tz(bytes, Zone::UTC).is_none() || parse::double(bytes).is_none(), "{text}");
        assert!(parse::interval_year_month(bytes).is_none() || parse::interval_day_time(bytes).is_none(), "{text}");
    });
}
