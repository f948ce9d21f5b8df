//! Cuts text at the matches of a regular expression.

use arrow::buffer::OffsetBuffer;
use indexmap::IndexMap;

use crate::functions::framework::prelude::*;
use crate::functions::framework::{Compiled, Output};
use crate::java_regex::JavaRegex;
use crate::types::{TextBuilder, map_array};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["split"],
        signature: Generic(&[printable("text"), printable("pattern")]),
        doc: "An array of the parts around the matches of a Java regular expression, empty ones included.",
        examples: &[("split('a,b,,c', ','), split('a|b', '[|]')", "[\"a\",\"b\",\"\",\"c\"]\t[\"a\",\"b\"]")],
        body: Scalar(|call| call.compiling_kernel(1, JavaRegex::new, HiveType::array(HiveType::String), split)),
    },
    Function {
        names: &["str_to_map"],
        signature: Method(&[text("text"), text("pair_pattern").optional(), text("key_pattern").optional()]),
        doc: "A map of the pairs in text. Regular expressions separate pairs (',' if omitted) and key from value (':').",
        examples: &[("str_to_map('a=1&b=2', '&', '=')", r#"{"a":"1","b":"2"}"#)],
        body: Scalar(|call| {
            let pattern = |index, default| JavaRegex::new(call.constant_text(index).unwrap_or(default));
            let (pairs, keys) = (pattern(1, ",")?, pattern(2, ":")?);
            call.kernel(HiveType::map(HiveType::String, HiveType::String), move |args| str_to_map(args, &pairs, &keys))
        }),
    },
];

fn split(args: &Args, regexes: &mut Compiled<JavaRegex>) -> Result<ArrayRef> {
    type Parts = List<Vec<&'static str>>;
    let (texts, patterns) = (args.reader::<&str>(0)?, args.reader::<&str>(1)?);
    let mut builder = Parts::builder(args.rows());
    for row in 0..args.rows() {
        match texts(row).zip(patterns(row)) {
            Some((text, pattern)) => List(regexes.get(pattern)?.split(text)).append_to(&mut builder)?,
            None => Parts::append_null(&mut builder),
        }
    }
    Parts::finish(builder, args.returns())
}

/// `pairs` and `keys` serve wherever the argument is a constant, omitted or NULL.
fn str_to_map(args: &Args, pairs: &JavaRegex, keys: &JavaRegex) -> Result<ArrayRef> {
    let varying = |index: usize| args.all().get(index).is_some_and(|arg| !arg.is_constant);
    let (texts, pair_patterns, key_patterns) = (args.reader(0)?, args.reader(1)?, args.reader(2)?);
    let (mut pair_regexes, mut key_regexes) =
        (Compiled::new(None, &JavaRegex::new), Compiled::new(None, &JavaRegex::new));
    let (mut all_keys, mut all_values) =
        (TextBuilder::with_capacity(args.rows()), TextBuilder::with_capacity(args.rows()));
    let mut lengths = Vec::with_capacity(args.rows());
    let (mut parts, mut entries) = (Vec::new(), IndexMap::<_, _, foldhash::fast::RandomState>::default());
    for row in 0..args.rows() {
        let pairs = pair_patterns(row).filter(|_| varying(1)).map_or(Ok(pairs), |pattern| pair_regexes.get(pattern))?;
        let keys = key_patterns(row).filter(|_| varying(2)).map_or(Ok(keys), |pattern| key_regexes.get(pattern))?;
        // NULL gives an empty map.
        if let Some(text) = texts(row) {
            pairs.split(text).try_for_each(|part| part.map(|part| parts.push(part)))?;
            while !text.is_empty() && parts.pop_if(|last| last.is_empty()).is_some() {}
        }
        for part in parts.drain(..) {
            // As in `split`, an empty match at the very start divides nothing.
            let found = match keys.find(part, 0)? {
                Some(found) if found.end == 0 => keys.find(part, JavaRegex::resume(part, &found))?,
                found => found,
            };
            match found {
                Some(found) => entries.insert(&part[..found.start], Some(&part[found.end..])),
                None => entries.insert(part, None),
            };
        }
        lengths.push(entries.len());
        for (key, value) in entries.drain(..) {
            all_keys.append(key)?;
            value.append_to(&mut all_values)?;
        }
    }
    map_array(OffsetBuffer::from_lengths(lengths), all_keys.finish(), all_values.finish(), None)
}
