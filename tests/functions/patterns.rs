//! `LIKE` agrees with its definition, and no regular expression can cause a panic.

use hivesh::java_regex::{Groups, JavaRegex};
use itertools::Itertools;
use rand::prelude::*;

use super::with_table;

fn random_text(random: &mut StdRng, pieces: &[&str], most: usize) -> String {
    (0..random.random_range(0..=most)).map(|_| *pieces.choose(random).unwrap()).collect()
}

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
