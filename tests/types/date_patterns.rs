//! Java's date patterns agree with chrono's, and read back what they write.

use chrono::DateTime;
use hivesh::types::calendar::{checked_timestamp, join_seconds};
use hivesh::types::{DatePattern, Zone, parse};
use rand::prelude::*;

use super::{any_second, for_random};

fn formatted(pattern: &DatePattern, instant: i128, zone: Zone) -> String {
    let mut text = String::new();
    pattern.format(instant, zone, &mut text);
    text
}

#[test]
fn fields_agree_with_chrono() {
    let pattern = DatePattern::new("yyyy yy MM MMM MMMM dd DDD E EEEE u a HH hh mm ss Z XXX").unwrap();
    let zone = chrono_tz::Australia::Adelaide;
    for_random(|random| {
        let second = random.random_range(0..4_000_000_000);
        let time = DateTime::from_timestamp(second, 0).unwrap().with_timezone(&zone);
        let expected = time.format("%Y %y %m %b %B %d %j %a %A %u %p %H %I %M %S %z %:z").to_string();
        assert_eq!(formatted(&pattern, join_seconds(second, 0), Zone::Named(zone)), expected);
    });
}

#[test]
fn what_is_written_reads_back() {
    let patterns =
        ["yyyyMMddHHmmssSSS", "EEE, d MMMM yyyy h:m:s.S a Z", "yyyy'年'D kk:mm:ss,SSSXXX", "YYYY w u K a m s S"];
    let patterns = patterns.map(|pattern| DatePattern::new(pattern).unwrap());
    for_random(|random| {
        let zone = Zone::Fixed(random.random_range(-48..48) * 900);
        let instant = join_seconds(any_second(random) / 10 * 9, random.random_range(0..1000) * 1_000_000);
        for pattern in &patterns {
            let text = formatted(pattern, instant, zone);
            assert_eq!(pattern.parse_leniently(&text, zone), Some(instant), "{text}");
        }
    });
}

#[test]
fn any_pattern_and_text_give_a_time_in_range_or_none() {
    const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX'- :.+0时q";
    const PIECES: [&str; 16] = [
        "",
        " ",
        "-",
        "+",
        ":",
        "0",
        "13",
        "99999",
        "2147483648",
        "9223372036854775807",
        "Z",
        "GMT",
        "PM",
        "BC",
        "Sept",
        "İ",
    ];
    let letters = Vec::from_iter(LETTERS.split_inclusive(|_| true));
    for_random(|random| {
        let runs =
            (0..random.random_range(0..8)).map(|_| letters.choose(random).unwrap().repeat(random.random_range(1..6)));
        let written: String = runs.collect();
        let Ok(pattern) = DatePattern::new(&written) else {
            return assert!(written.contains(['q', '\'']) || written.contains("XXXX"), "{written}");
        };
        let zones = [Zone::Fixed(random.random_range(-64_800..=64_800)), Zone::Named(chrono_tz::Australia::Lord_Howe)];
        let zone = *zones.choose(random).unwrap();
        let mut text =
            formatted(&pattern, join_seconds(any_second(random), random.random_range(0..1_000_000_000)), zone);
        for _ in 0..4 {
            for instant in [pattern.parse_leniently(&text, zone), pattern.parse(text.as_bytes())].into_iter().flatten()
            {
                assert_eq!(checked_timestamp(instant), Some(instant), "{written}: {text}");
                formatted(&pattern, instant, zone);
            }
            let start = text.floor_char_boundary(random.random_range(0..=text.len()));
            let end = text.floor_char_boundary(start + random.random_range(0..4));
            text.replace_range(start..end, PIECES.choose(random).unwrap());
        }
    });
}

#[test]
fn a_table_format_takes_only_whole_and_real_times() {
    let pattern = DatePattern::new("dd/MM/yyyy HH:mm:ss.SSS").unwrap();
    assert_eq!(pattern.parse(b"29/02/2024 13:14:15.5"), parse::timestamp(b"2024-02-29 13:14:15.5"));
    for wrong in ["30/02/2024 13:14:15.5", "29/02/2024 24:14:15.5", "29/02/2024 13:14:15.5 x", "29/02/2024"] {
        assert_eq!(pattern.parse(wrong.as_bytes()), None, "{wrong}");
    }
}

#[test]
fn patterns_of_fixed_width_agree_with_chrono() {
    let pattern = DatePattern::new("dd/MM/yyyy 时HHmm:ss").unwrap();
    for_random(|random| {
        let second = any_second(random);
        let expected = DateTime::from_timestamp(second, 0).unwrap().format("%d/%m/%Y 时%H%M:%S").to_string();
        assert_eq!(formatted(&pattern, join_seconds(second, 0), Zone::UTC), expected);
        assert_eq!(pattern.parse_leniently(&expected, Zone::UTC), Some(join_seconds(second, 0)));
    });
}
