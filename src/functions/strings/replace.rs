//! Replaces and rearranges characters.

use foldhash::HashMap;

use super::search::find;
use crate::functions::framework::prelude::*;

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
        body: Kernel(HiveType::String, |args| {
            args.write(|out: &mut String, text: &str| out.extend(text.chars().rev()))
        }),
    },
];

fn replace(out: &mut String, mut text: &str, old: &str, new: &str) {
    if old.is_empty() {
        return out.push_str(&text.replace(old, new));
    }
    while let Some(at) = find(text, old) {
        out.extend([&text[..at], new]);
        text = &text[at + old.len()..];
    }
    out.push_str(text);
}

fn translate(args: &Args) -> Result<ArrayRef> {
    let (texts, from, to) = (args.reader::<&str>(0)?, args.reader::<&str>(1)?, args.reader::<&str>(2)?);
    let varies = !args.get(1).is_constant || !args.get(2).is_constant;
    let mut table = None;
    args.write_rows(|out, row| {
        if varies || table.is_none() {
            table = Some(Table::new(from(row)?, to(row)?));
        }
        let table = table.as_ref()?;
        out.extend(texts(row)?.chars().filter_map(|character| table.get(character)));
        Some(())
    })
}

/// What each character becomes; `None` removes it.
struct Table {
    ascii: [Option<char>; 128],
    others: HashMap<char, Option<char>>,
}

impl Table {
    fn new(from: &str, to: &str) -> Self {
        let mut table =
            Self { ascii: std::array::from_fn(|code| Some(char::from(code as u8))), others: HashMap::default() };
        let pairs: Vec<_> = from.chars().zip(to.chars().map(Some).chain(std::iter::repeat(None))).collect();
        // The first mention of a character wins.
        for (old, new) in pairs.into_iter().rev() {
            *table.ascii.get_mut(old as usize).unwrap_or_else(|| table.others.entry(old).or_default()) = new;
        }
        table
    }

    #[inline]
    fn get(&self, character: char) -> Option<char> {
        self.ascii.get(character as usize).or_else(|| self.others.get(&character)).map_or(Some(character), |new| *new)
    }
}
