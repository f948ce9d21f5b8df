//! Words: how they sound, how they differ, and where they end.

use std::sync::LazyLock;

use regex::Regex;

use super::char_count;
use crate::functions::framework::prelude::*;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["levenshtein"],
        signature: Generic(&[text("left"), text("right")]),
        doc: "The fewest insertions, deletions and replacements of one character that turn left into right.",
        examples: &[("levenshtein('kitten', 'sitting')", "3")],
        body: Kernel(HiveType::Int, |args| {
            let mut places = [0; 256];
            args.map(|left: &str, right: &str| levenshtein(left, right, &mut places) as i32)
        }),
    },
    Function {
        names: &["soundex"],
        signature: Generic(&[text("text")]),
        doc: "The American Soundex code of the letters; NULL if one is not from A to Z.",
        examples: &[("soundex('Tymczak')", "T522")],
        body: Kernel(HiveType::String, |args| args.write(soundex)),
    },
    Function {
        names: &["sentences"],
        signature: Generic(&[printable("text"), printable("language").optional(), printable("country").optional()]),
        doc: "An array of the sentences, each an array of its words. The rules are the same for every language.",
        examples: &[("sentences('Hello there. How are you?')", r#"[["Hello","there"],["How","are","you"]]"#)],
        body: Scalar(|call| {
            call.kernel(HiveType::array(HiveType::array(HiveType::String)), |args| args.map(sentences))
        }),
    },
];

/// Myers's method, which keeps a column of the table of distances in the bits of two words.
///
/// `places` is all zeros before and after. Meanwhile it has, for each byte, its places in the shorter text.
fn levenshtein(left: &str, right: &str, places: &mut [u64; 256]) -> usize {
    let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    let length = char_count(short);
    if !(1..=u64::BITS as usize).contains(&length) {
        return strsim::levenshtein(short, long);
    }
    let bits = || short.chars().zip((0..length).map(|place| 1_u64 << place));
    bits().filter(|(letter, _)| letter.is_ascii()).for_each(|(letter, bit)| places[letter as usize] |= bit);
    let (mut rises, mut falls) = (u64::MAX, 0_u64);
    for letter in long.chars() {
        let equal = match letter.is_ascii() {
            true => places[letter as usize],
            false => bits().filter(|(other, _)| *other == letter).map(|(_, bit)| bit).sum(),
        };
        let unchanged = (((equal & rises).wrapping_add(rises)) ^ rises) | equal | falls;
        let (gains, losses) = ((falls | !(unchanged | rises)) << 1 | 1, (rises & unchanged) << 1);
        (rises, falls) = (losses | !(unchanged | gains), gains & unchanged);
    }
    short.bytes().for_each(|byte| places[usize::from(byte)] = 0);
    let count = |bits: u64| (bits << (u64::BITS as usize - length)).count_ones() as usize;
    char_count(long) + count(rises) - count(falls)
}

fn soundex(out: &mut String, text: &str) -> Option<()> {
    const CODES: &[u8; 26] = b"01230120022455012623010202";
    let (start, mut last) = (out.len(), None);
    for letter in text.chars().filter(|letter| letter.is_alphabetic()).map(|letter| letter.to_ascii_uppercase()) {
        if out.len() == start + 4 {
            break;
        }
        let code = char::from(*CODES.get((letter as usize).checked_sub('A' as usize)?)?);
        match last {
            None => out.push(letter),
            Some(_) if matches!(letter, 'H' | 'W') => continue,
            Some(last) => out.extend((code != '0' && code != last).then_some(code)),
        }
        last = Some(code);
    }
    out.push_str(if last.is_none() { "" } else { &"0000"[out.len() - start..] });
    Some(())
}

/// As Java's `BreakIterator` has it, a full stop ends a sentence only before a space and what is not in lower case.
static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"([!?。！？][!?。！？.\p{Pe}\p{Pf}"']*\s*)|(\.[.\p{Pe}\p{Pf}"']*\s+)[^\p{Ll}\p{Nd}\s]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Letters and digits, which single marks may join. A sign that leads a number belongs to it.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let letters = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}]]+";
    let (word, number) = (format!(r#"{letters}(?:[\p{{Pd}}\p{{Pc}}"'.]{letters})*"#), r#"\d+(?:["',.]\d+)*[%&]?"#);
    let pattern =
        format!(r"(?:{word}|{number}|[$#£€¥]{number})(?:{word}|{number})*|\p{{Han}}+|\p{{Hiragana}}+|\p{{Katakana}}+");
    Regex::new(&pattern).expect("the pattern is valid")
});

fn sentences(mut text: &str) -> List<Vec<List<Vec<&str>>>> {
    let mut sentences = Vec::new();
    while !text.is_empty() {
        let end = SENTENCE_END.captures(text).and_then(|found| found.get(1).or(found.get(2)));
        let (sentence, rest) = text.split_at(end.map_or(text.len(), |end| end.end()));
        let words = WORD.find_iter(sentence).map(|word| word.as_str());
        sentences.push(List(words.filter(|word| word.starts_with(char::is_alphanumeric)).collect()));
        text = rest;
    }
    List(sentences)
}
