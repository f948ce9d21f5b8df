//! Random input.

use hivesh::syntax::lexer::{keywords, quote_name, tokenize};
use hivesh::syntax::split::{Splitter, split};
use hivesh::syntax::{parse, parse_expression};
use rand::prelude::*;

use super::outline;
use super::statements::SAMPLES;
use crate::support::random::seeds;

const FRAGMENTS: &[&str] = &[
    "'",
    "\"",
    "`",
    "\\",
    ";",
    "\n",
    "--",
    "/*",
    "*/",
    "//",
    "(",
    ")",
    "[",
    "]",
    "<",
    ">",
    ",",
    ".",
    "*",
    "-",
    "!",
    "${",
    "}",
    "$",
    "_",
    "0x",
    "1e",
    "9",
    "99999999999999999999",
    "\\u",
    "\\0",
    "中",
    "；",
    "İ",
    "😀",
    "\0",
    "\r",
    "set ",
    "_utf-8 ",
];

fn for_each_round(mut check: impl FnMut(&mut StdRng)) {
    seeds(3000).for_each(|(_, mut rng)| check(&mut rng));
}

/// A sample statement with a few tokens dropped, repeated, replaced or glued to odd characters.
fn mutant(rng: &mut StdRng, samples: &[String]) -> String {
    let mut words: Vec<_> = tokenize(samples.choose(rng).unwrap()).map(|token| format!("{} ", token.text)).collect();
    for _ in 0..rng.random_range(1..4) {
        let at = rng.random_range(0..words.len());
        match rng.random_range(0..6) {
            0 => words[at].clear(),
            1 => words.truncate(at + 1),
            2 => words[at] = words.choose(rng).unwrap().clone(),
            3 => words[at] = format!("{} ", keywords().choose(rng).unwrap()),
            4 => words.insert(at, FRAGMENTS.choose_multiple(rng, 3).copied().collect()),
            _ => {
                let cut = words[at].floor_char_boundary(rng.random_range(0..=words[at].len()));
                words[at].insert_str(cut, FRAGMENTS.choose(rng).unwrap());
            }
        }
    }
    words.concat()
}

fn samples() -> Vec<String> {
    split(SAMPLES).into_iter().map(|piece| piece.text).collect()
}

#[test]
fn any_text_gives_a_tree_or_an_error_that_points_into_it() {
    let samples = samples();
    for_each_round(|rng| {
        let text = mutant(rng, &samples);
        if let Err(error) = parse(&text) {
            assert!(error.span().and_then(|span| text.get(span.start..span.end)).is_some(), "{text}: {error:?}");
        }
    });
}

#[test]
fn a_script_splits_the_same_whole_or_line_by_line() {
    let samples = samples();
    for_each_round(|rng| {
        let script = [mutant(rng, &samples), mutant(rng, &samples), mutant(rng, &samples)].join(";\n");
        let mut splitter = Splitter::default();
        let mut pieces: Vec<_> = script.split_inclusive('\n').flat_map(|line| splitter.push(line)).collect();
        pieces.extend(splitter.finish());
        assert_eq!(pieces, split(&script), "{script}");
    });
}

#[test]
fn a_quoted_name_reads_back() {
    for_each_round(|rng| {
        let name: String = FRAGMENTS.choose_multiple(rng, 2).copied().collect();
        assert_eq!(outline(&parse_expression(&quote_name(&name)).unwrap()), name.to_lowercase());
    });
}

/// Hive's left-associative operators, from loosest to tightest.
const LEVELS: &[&[&str]] = &[&["=", "<>", "<=>"], &["|"], &["&"], &["+", "-"], &["*", "/", "%", "div"], &["^"]];

/// A random tree's text, with only the parentheses that it needs at `floor`, and its outline.
fn arithmetic(rng: &mut StdRng, depth: u32, floor: usize) -> (String, String) {
    if depth == 0 || rng.random_ratio(1, 5) {
        let leaf = rng.random_range(0..100).to_string();
        return (leaf.clone(), leaf);
    }
    let level = rng.random_range(0..LEVELS.len());
    let operator = LEVELS[level].choose(rng).unwrap();
    let (left, right) = (arithmetic(rng, depth - 1, level), arithmetic(rng, depth - 1, level + 1));
    let text = format!("{} {operator} {}", left.0, right.0);
    (if level < floor { format!("({text})") } else { text }, format!("({operator} {} {})", left.1, right.1))
}

#[test]
fn a_printed_tree_reads_back() {
    for_each_round(|rng| {
        let (text, tree) = arithmetic(rng, 4, 0);
        assert_eq!(outline(&parse_expression(&text).unwrap()), tree, "{text}");
    });
}
