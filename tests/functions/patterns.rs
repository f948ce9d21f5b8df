//! `LIKE` agrees with its definition, and regular expressions with the `regex` crate.

use hivesh::java_regex::{Groups, JavaRegex};
use itertools::Itertools;
use rand::prelude::*;

use super::{random_text, with_table};
use crate::support::random::seeds;

fn is_like(text: &[char], pattern: &[char]) -> bool {
    match (pattern, text) {
        ([], _) => text.is_empty(),
        (['%', rest @ ..], _) => (0..=text.len()).any(|skipped| is_like(&text[skipped..], rest)),
        (_, []) => false,
        (['\\', wanted @ ('%' | '_'), rest @ ..], [first, others @ ..]) => wanted == first && is_like(others, rest),
        ([wanted, rest @ ..], [first, others @ ..]) => (wanted == first || *wanted == '_') && is_like(others, rest),
    }
}

#[test]
fn like_with_a_pattern_in_each_row() {
    let mut random = StdRng::seed_from_u64(5);
    let pieces = ["a", "a", "数", "%", "%", "_", "\\", "."];
    let pairs = (0..2000).map(|_| [4, 4].map(|most| random_text(&mut random, &pieces, most))).collect_vec();
    let sandbox = with_table("s string, p string", pairs.iter().map(|pair| pair.join("\t")));
    let lines = pairs
        .iter()
        .map(|[text, pattern]| format!("{}\n", is_like(&text.chars().collect_vec(), &pattern.chars().collect_vec())));
    assert_eq!(sandbox.ok("select s like p from t"), lines.collect::<String>());
}

#[test]
fn any_pattern_compiles_or_is_refused_and_finds_whole_characters() {
    let pieces = r"a 数 . ^ $ | ( ) (? (?: (?= (?<! (?i) (?m) (?x) [ ] [^ - && * + ? {2} { \ \1 \b \d \Q \E \x \u \p{L} \k< \0 #";
    let pieces = pieces.split(' ').collect_vec();
    let mut random = StdRng::seed_from_u64(11);
    let regexes = (0..3000).filter_map(|_| JavaRegex::new(&random_text(&mut random, &pieces, 6)).ok()).collect_vec();
    assert!(regexes.len() > 500);
    for (regex, text) in regexes.iter().cartesian_product(["", "a数a1", "数-a\n"]) {
        let found = regex.capture(text, 0, &mut Groups::default()).unwrap();
        assert_eq!(found.is_some(), regex.is_found(text).unwrap(), "{regex:?}");
        assert!(regex.split(text).all(|part| text.contains(part.unwrap())));
    }
}

/// Syntax that means the same to Java and to the `regex` crate, on text with no line ends.
fn random_pattern(random: &mut StdRng, depth: usize) -> String {
    let atom = |random: &mut StdRng| match random.random_range(0..if depth == 0 { 6 } else { 9 }) {
        0 => return (*["^", "$", r"\b", r"\B", ""].choose(random).unwrap()).to_owned(),
        ..6 => (*["a", "b", "数", ".", "[ab]", "[^a]", "[b-é]", "[数 ]", "(?:ab)"].choose(random).unwrap()).to_owned(),
        6 => format!("({})", random_pattern(random, depth - 1)),
        _ => format!("({}|{})", random_pattern(random, depth - 1), random_pattern(random, depth - 1)),
    } + ["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?", "{2,}"].choose(random).unwrap();
    (0..random.random_range(1..4)).map(|_| atom(random)).collect()
}

#[test]
fn matches_and_groups_are_those_of_the_automata() {
    for (_, mut random) in seeds(400) {
        let pattern = random_pattern(&mut random, 2);
        let (ours, plain) = (JavaRegex::new(&pattern).unwrap(), regex::Regex::new(&pattern).unwrap());
        for most in [0, 3, 3, 8, 8, 8, 20, 20, 300] {
            let text = random_text(&mut random, &["a", "a", "b", "é", "数", " "], most);
            let from = text.floor_char_boundary(random.random_range(0..3));
            let (mut groups, expected) = (Groups::default(), plain.captures_at(&text, from));
            let whole = expected.as_ref().map(|groups| groups.get_match().range());
            assert_eq!(ours.capture(&text, from, &mut groups).unwrap(), whole, "{pattern} in '{text}' from {from}");
            assert_eq!(ours.find(&text, from).unwrap(), whole, "{pattern} in '{text}' from {from}");
            for (number, group) in expected.iter().flat_map(|groups| groups.iter().enumerate()) {
                let place = |part: &str| part.as_bytes().as_ptr_range();
                let (found, expected) = (groups.text(&text, number), group.map(|group| group.as_str()));
                assert_eq!(found.map(place), expected.map(place), "group {number} of {pattern} in '{text}'");
            }
        }
    }
}

#[test]
fn a_pattern_that_would_backtrack_for_ever_is_matched() {
    let (regex, text) = (JavaRegex::new("(a|aa)+(b)|(c)").unwrap(), "a".repeat(5000) + "c");
    let mut groups = Groups::default();
    assert_eq!(regex.capture(&text, 0, &mut groups).unwrap(), Some(5000..5001));
    assert_eq!([1, 2, 3].map(|group| groups.text(&text, group)), [None, None, Some("c")]);
}
