//! Replaces and rearranges characters.

use foldhash::HashMap;

use super::search::find;
use crate::functions::framework::prelude::*;
use crate::types::print::push_ascii;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["replace"],
        signature: Method(&[string("text"), string("old"), string("new")]),
        doc: "Replaces every occurrence of old with new.",
        examples: &[("replace('a.b.c', '.', '-')", "a-b-c")],
        body: Kernel(HiveType::String, |args| args.write(replace)),
    },
    Function {
        names: &["translate"],
        signature: Generic(&[text("text"), text("from"), text("to")]),
        doc: "Replaces each character of from with the one at the same place in to, or removes it if to is too short.",
        examples: &[("translate('abcabc', 'ab', 'x')", "xcxc")],
        body: Kernel(HiveType::String, translate),
    },
    Function {
        names: &["reverse"],
        signature: Method(&[string("text")]),
        doc: "The characters in reverse order.",
        examples: &[("reverse('上海')", "海上")],
        body: Kernel(HiveType::String, |args| args.write(reverse)),
    },
];

fn reverse(out: &mut String, text: &str) {
    if !text.is_ascii() {
        return out.extend(text.chars().rev());
    }
    let (head, words) = text.as_bytes().as_rchunks();
    words.iter().rev().for_each(|word| push_ascii(out, u64::from_le_bytes(*word).to_be_bytes().into_iter()));
    push_ascii(out, head.iter().copied().rev());
}

fn replace(out: &mut String, mut text: &str, old: &str, new: &str) {
    if old.is_empty() {
        return out.push_str(&text.replace(old, new));
    }
    while let Some(at) = find(text, old) {
        out.push_str(&text[..at]);
        out.push_str(new);
        text = &text[at + old.len()..];
    }
    out.push_str(text);
}

fn translate(args: &Args) -> Result<ArrayRef> {
    let (texts, from, to) = (args.reader::<&str>(0)?, args.reader::<&str>(1)?, args.reader::<&str>(2)?);
    let varies = !args.get(1).is_constant || !args.get(2).is_constant;
    let (mut table, mut is_set) = (Table::default(), false);
    args.write_rows(|out, row| {
        if varies || !is_set {
            table.set(from(row)?, to(row)?);
            is_set = true;
        }
        table.write(out, texts(row)?);
        Some(())
    })
}

/// What each character of `from` becomes; `None` removes it.
struct Table {
    /// Whether a character of `from` begins with each byte.
    begins: [bool; 256],
    ascii: [Option<char>; 128],
    others: HashMap<char, Option<char>>,
}

impl Default for Table {
    fn default() -> Self {
        Self { begins: [false; 256], ascii: [None; 128], others: HashMap::default() }
    }
}

impl Table {
    fn set(&mut self, from: &str, to: &str) {
        self.begins.fill(false);
        self.others.clear();
        for ((at, old), new) in from.char_indices().zip(to.chars().map(Some).chain(std::iter::repeat(None))) {
            let is_first = !std::mem::replace(&mut self.begins[usize::from(from.as_bytes()[at])], true);
            // The first mention of a character wins.
            match self.ascii.get_mut(old as usize) {
                Some(known) if is_first => *known = new,
                Some(_) => {}
                None => _ = self.others.entry(old).or_insert(new),
            }
        }
    }

    /// What lies between the characters that change is copied whole.
    fn write(&self, out: &mut String, mut text: &str) {
        while let Some(at) = text.bytes().position(|byte| self.begins[usize::from(byte)]) {
            out.push_str(&text[..at]);
            let mut rest = text[at..].chars();
            let new = |old: char| {
                self.ascii.get(old as usize).or_else(|| self.others.get(&old)).map_or(Some(old), |new| *new)
            };
            if let Some(new) = rest.next().and_then(new) {
                out.push(new);
            }
            text = rest.as_str();
        }
        out.push_str(text);
    }
}
