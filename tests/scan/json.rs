//! JSON lines, whose strings are passed a window at a time and whose keys are remembered, against serde_json.

use arrow::array::AsArray;
use hivesh::formats::registry::Serde;
use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::Value;

use super::{layout, random_text, read_file, request};
use crate::support::random::seeds;

const PIECES: &[&[u8]] =
    &[b"a", b"u", b"some plain text", br"\\", br#"\""#, br"\n", br"\u00e9", br"\ud83d\udc1d", b"}", "数".as_bytes()];
const KEYS: &[&str] = &[r#""c0":"#, r#" "c0" : "#, r#""c1":"#, r#""c0 and a name that is long":"#, r#""\u00630":"#];
const OTHERS: &[&str] = &["0", "-12", "123456789012345678901.5e-3", "null", r#"[1,{"c0":"no"}]"#];
const FAULTS: &[&str] = &[r#""\u12""#, r#""open\""#, "01", "1.", "-", r#""a" "b""#, ""];

#[test]
fn lines_are_read_or_refused_as_a_parser_would() {
    let mut layout = layout(&["string"], &[]);
    layout.serde = Serde::Json.class().to_owned();
    for (seed, mut random) in seeds(400) {
        let mut keys = Vec::from_iter((0..3).map(|_| *KEYS.choose(&mut random).unwrap()));
        let lines = Vec::from_iter((0..8).map(|_| {
            keys[random.random_range(0..3)] = KEYS.choose(&mut random).unwrap();
            let count = random.random_range(0..=3);
            let mut members = keys[..count].iter().map(|key| match random.random_range(0..100) {
                0..2 => format!("{key}{}", FAULTS.choose(&mut random).unwrap()),
                2..50 if key.contains("c1") => format!("{key}{}", OTHERS.choose(&mut random).unwrap()),
                _ => format!("{key}\"{}\"", String::from_utf8(random_text(&mut random, PIECES, 0..12)).unwrap()),
            });
            format!("{{{}}}", members.join(","))
        }));
        let first = |line: &String| Some(serde_json::from_str::<Value>(line).ok()?["c0"].as_str().map(str::to_owned));
        let expected: Option<Vec<_>> = lines.iter().map(first).collect();
        let batch = read_file(&request(&layout), "", lines.join("\n").as_bytes(), &[]).ok();
        let found =
            batch.map(|batch| batch.column(0).as_string_view().iter().map(|text| text.map(str::to_owned)).collect());
        assert_eq!(found, expected, "seed {seed}: {lines:?}");
    }
}
