//! Splitting lines into fields, and filtering while decoding.

use std::sync::Arc;

use arrow::array::{Array, AsArray};
use datafusion_expr::Operator;
use datafusion_physical_expr::conjunction;
use datafusion_physical_expr::expressions::{BinaryExpr, col, lit};
use hivesh::formats::registry::Serde;
use hivesh::formats::text::{Extent, RowDecoder};
use hivesh::formats::{Filter, ReadRequest};
use itertools::Itertools;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::{layout, plain_lines, random_text, read, read_file, request, seeds};

const TYPES: &[&str] = &[
    "string",
    "int",
    "double",
    "boolean",
    "char(3)",
    "varchar(2)",
    "binary",
    "date",
    "timestamp",
    "decimal(4,1)",
    "array<string>",
    "map<int,string>",
    "struct<a:int,b:array<string>>",
    "uniontype<int,string>",
];

const PIECES: &[&[u8]] = &[
    b"1",
    b"0",
    b"-7.25",
    b"true",
    b"2024-02-29",
    b" ",
    b"\\",
    b"\\N",
    b"\x02",
    b"\x03",
    b"\"",
    "数".as_bytes(),
    b"\xe6",
    b"\x95\xb0",
    b"a string that is too long for a view",
];

/// Lines that mostly, or always, have the same number of fields and the same line end.
fn random_lines(random: &mut StdRng) -> Vec<u8> {
    let ends: [&[u8]; 3] = [b"\n", b"\r\n", b"\r"];
    let (usual_width, usual_end) = (random.random_range(1..7), *ends.choose(random).unwrap());
    let disorder = *[0.0, 0.0, 0.05, 0.5].choose(random).unwrap();
    let mut text = Vec::new();
    for _ in 0..random.random_range(1..60) {
        let width = if random.random_bool(disorder) { random.random_range(1..7) } else { usual_width };
        text.extend(Vec::from_iter((0..width).map(|_| random_text(random, PIECES, 0..4))).join(&b','));
        text.extend(if random.random_bool(disorder) { *ends.choose(random).unwrap() } else { usual_end });
    }
    text
}

#[test]
fn strings_are_the_fields_between_separators() {
    let layout = layout(&["string"; 4], &[("field.delim", ",")]);
    for (seed, mut random) in seeds(300) {
        let text = random_lines(&mut random);
        let batch = read(&layout, &text);
        for (column, array) in batch.columns().iter().enumerate() {
            array.to_data().validate_full().unwrap();
            let field = |line: std::ops::Range<usize>| text[line].split(|&byte| byte == b',').nth(column);
            let expected = plain_lines(&text).into_iter().map(field);
            let expected = expected.map(|field| field.filter(|field| field != b"\\N").map(String::from_utf8_lossy));
            let actual = array.as_string_view().iter().map(|text| text.map(Into::into));
            assert_eq!(actual.collect_vec(), expected.collect_vec(), "seed {seed}");
        }
    }
}

#[test]
fn indexing_a_block_agrees_with_splitting_each_row() {
    let optional =
        [("escape.delim", "\\"), ("serialization.last.column.takes.rest", "true"), ("serialization.null.format", "")];
    for (seed, mut random) in seeds(600) {
        let types = Vec::from_iter((0..random.random_range(1..6)).map(|_| *TYPES.choose(&mut random).unwrap()));
        let properties = optional.into_iter().filter(|_| random.random_bool(0.4)).chain([("field.delim", ",")]);
        let layout = layout(&types, &properties.collect_vec());
        let text = random_lines(&mut random);
        let rows = plain_lines(&text).into_iter().map(Extent::new).collect_vec();
        let batch = read(&layout, &text);
        batch.columns().iter().for_each(|array| array.to_data().validate_full().unwrap());
        assert_eq!(batch, RowDecoder::new(&request(&layout)).unwrap().decode(&text, &rows).unwrap(), "seed {seed}");
    }
}

#[test]
fn filtering_in_stages_agrees_with_filtering_afterwards() {
    let layout = layout(&["int"; 4], &[("field.delim", ",")]);
    let schema = request(&layout).schema();
    for (seed, mut random) in seeds(200) {
        let text = random_text(&mut random, &[b"1,", b"2,", b"3,", b"4,", b",", b"2\n"], 1..400);
        let conditions = (0..random.random_range(1..5)).map(|_| {
            let column = col(&format!("c{}", random.random_range(0..4)), &schema).unwrap();
            let operator = *[Operator::Lt, Operator::GtEq, Operator::NotEq].choose(&mut random).unwrap();
            Arc::new(BinaryExpr::new(column, operator, lit(random.random_range(1..5)))) as _
        });
        let filter = Filter { predicate: conjunction(conditions), kept_columns: random.random_range(0..5) };
        let staged = read_file(&ReadRequest { filter: Some(filter.clone()), ..request(&layout) }, "", &text, &[]);
        assert_eq!(staged.unwrap(), filter.apply(&read(&layout, &text)).unwrap(), "seed {seed}");
    }
}

#[test]
fn other_serdes_give_a_row_for_each_line_or_an_error() {
    let json: &[&[u8]] =
        &[b"{\"c0\":", b"{", b"}", b"[", b"]", b",\"c1\":", b":", b",", b"null", b"\"\\u00e9\"", b"\n"];
    let pieces = [PIECES, json, json].concat();
    for (seed, mut random) in seeds(1000) {
        let serde = *[Serde::OpenCsv, Serde::Json, Serde::Regex, Serde::MultiDelimit].choose(&mut random).unwrap();
        let mut choose = || if serde == Serde::OpenCsv { "string" } else { *TYPES.choose(&mut random).unwrap() };
        let mut layout = layout(&[choose(), choose()], &[("field.delim", "\":"), ("input.regex", "(.*?),(1)?.*")]);
        layout.serde = serde.class().to_owned();
        let text = random_text(&mut random, &pieces, 1..12);
        match read_file(&request(&layout), "", &text, &[]) {
            Ok(batch) => assert_eq!(batch.num_rows(), plain_lines(&text).len(), "seed {seed}"),
            Err(error) => assert_eq!(serde, Serde::Json, "seed {seed}: {error}"),
        }
    }
}
