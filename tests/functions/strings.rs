//! The string functions' short cuts agree with their plain definitions, in any alphabet.

use itertools::Itertools;
use md5::{Digest, Md5};
use rand::prelude::*;

use super::{printed, random_text, with_table};

const PIECES: &[&str] = &["a", "a", "B", "é", "Ж", "数", "🐝", "ß", "Σ", "-", "abcdefghij"];

/// Checks `call` on random `a`, `b` and `c`, and a small `n`.
fn agrees(call: &str, plain: impl Fn(&[String; 3], i32) -> String) {
    let mut random = StdRng::seed_from_u64(3);
    let row = |_| ([30, 12, 3].map(|most| random_text(&mut random, PIECES, most)), random.random_range(-9..40));
    let rows = (0..500).map(row).collect_vec();
    let lines = rows.iter().map(|(texts, n)| format!("{}\t{n}", texts.join("\t")));
    let output = with_table("a string, b string, c string, n int", lines).ok(&format!("select {call} from t"));
    for (found, (texts, n)) in output.lines().zip_eq(&rows) {
        assert_eq!(found, plain(texts, *n), "{call} of {texts:?} and {n}");
    }
}

#[test]
fn levenshtein() {
    agrees("levenshtein(a, b), levenshtein(concat(b, a), a)", |[a, b, _], _| {
        format!("{}\t{}", strsim::levenshtein(a, b), b.chars().count())
    });
}

#[test]
fn translate() {
    agrees("translate(a, b, c)", |[a, b, c], _| {
        let new = |old| b.chars().position(|known| known == old).map_or(Some(old), |at| c.chars().nth(at));
        a.chars().filter_map(new).collect()
    });
}

#[test]
fn substr() {
    agrees("substr(b, n, 4)", |[_, b, _], n| {
        let skipped = if n < 0 { b.chars().count() as i32 + n } else { (n - 1).max(0) };
        b.chars().skip(usize::try_from(skipped).unwrap_or(usize::MAX)).take(4).collect()
    });
}

#[test]
fn padding_and_reversing() {
    agrees("rpad(b, abs(n), concat('-', c)), reverse(c)", |[_, b, c], n| {
        let padded: String = b.chars().chain(format!("-{c}").chars().cycle()).take(n.unsigned_abs() as usize).collect();
        format!("{padded}\t{}", c.chars().rev().join(""))
    });
}

#[test]
fn choices_of_texts_and_numbers() {
    let call = "if(n < 0, a, 'a constant that is long'), case n when 1 then a when 2 then null else b end, \
                coalesce(if(n < 5, null, n), 7), greatest(a, b, c)";
    agrees(call, |texts @ [a, b, _], n| {
        let chosen = [a, "NULL"].get(n.wrapping_sub(1) as usize).copied().unwrap_or(b);
        let (first, number) = (if n < 0 { a } else { "a constant that is long" }, if n < 5 { 7 } else { n });
        format!("{first}\t{chosen}\t{number}\t{}", texts.iter().max().unwrap())
    });
}

#[test]
fn the_case_of_every_character() {
    let texts = ('\u{a0}'..='\u{1ffff}').map(|character| format!("é{character}")).collect_vec();
    let output = with_table("s string", texts.clone()).ok("select upper(s), lower(s) from t");
    for (found, text) in output.lines().zip_eq(texts) {
        assert_eq!(found, format!("{}\t{}", text.to_uppercase(), text.to_lowercase()));
    }
}

#[test]
fn md5_of_every_length() {
    let texts = (0..200).chain([5000, 1, 64]).map(|length| ('a'..='z').cycle().take(length).join("")).collect_vec();
    let output = with_table("s string", texts.clone()).ok("select md5(s) from t");
    assert_eq!(output.lines().collect_vec(), texts.iter().map(|text| hex::encode(Md5::digest(text))).collect_vec());
}

#[test]
fn repeated_values_have_their_own_results() {
    let mut random = StdRng::seed_from_u64(9);
    let mut value = |row: i64| random.random_bool(0.9).then(|| random.random_range(0..1 + row / 20));
    let values = (0..40_000).map(&mut value).collect_vec();
    let sandbox = with_table(
        "s string, n int, b bigint",
        values.iter().map(|value| vec![printed(*value).replace("NULL", r"\N"); 3].join("\t")),
    );
    let expected = values.iter().map(|value| {
        let reversed = printed(value.map(|value| value.to_string().chars().rev().join("")));
        format!("{reversed}\t{}\t{}", printed(value.map(|value| format!("{value:X}"))), value.unwrap_or(-1))
    });
    let output = sandbox.ok("select reverse(s), hex(b), nvl(n, -1) from t");
    output.lines().zip_eq(expected).for_each(|(found, expected)| assert_eq!(found, expected));
}

#[test]
fn a_uuid_is_of_version_four() {
    let text = crate::support::Sandbox::new().ok("select uuid()");
    let parsed = uuid::Uuid::parse_str(text.trim()).unwrap();
    assert_eq!((parsed.to_string().as_str(), parsed.get_version_num()), (text.trim(), 4));
}
