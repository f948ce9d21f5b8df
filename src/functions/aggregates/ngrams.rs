//! The commonest runs of words. Hive estimates their frequencies; these are exact.

use std::cmp::Reverse;
use std::ops::Range;

use arrow::array::{Array, AsArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use foldhash::fast::RandomState;
use itertools::Itertools;

use crate::functions::framework::prelude::*;
use crate::functions::framework::{Aggregation, Keep, Output};
use crate::types::{Column, list_array, struct_array};

const WORDS: Param = Param::new("words", "an array of strings, or an array of those", |found| match found {
    HiveType::Array(element) => **element == HiveType::String || **element == HiveType::array(HiveType::String),
    _ => false,
});

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["ngrams"],
        signature: Generic(&[WORDS, integer("n"), integer("k"), integer("precision").optional()]),
        doc: "The k commonest runs of n words, with their frequencies.",
        examples: &[("ngrams(sentences('a b a b c'), 2, 1)", r#"[{"ngram":["a","b"],"estfrequency":2.0}]"#)],
        body: Aggregate(|call| {
            let length = call.constant_count(1, 1)?.unwrap_or(1);
            commonest(call, Context { length, words: Vec::new() })
        }),
    },
    Function {
        names: &["context_ngrams"],
        signature: Generic(&[WORDS, array("context"), integer("k"), integer("precision").optional()]),
        doc: "The k commonest fillings of the NULLs in context, with their frequencies.",
        examples: &[(
            "context_ngrams(sentences('a b a b a c'), array('a', null), 1)",
            r#"[{"ngram":["b"],"estfrequency":2.0}]"#,
        )],
        body: Aggregate(|mut call| {
            call.convert(1, &HiveType::array(HiveType::String))?;
            let context = call.required_constant(1)?.to_array()?.as_list::<i32>().value(0);
            if context.null_count() == 0 {
                return Err(call.wrong_arguments("the context needs at least one NULL"));
            }
            let words = context.as_string_view().iter().map(|word| word.map(str::to_owned)).collect();
            commonest(call, Context { length: context.len(), words })
        }),
    },
];

/// A run of words. Those that are `None` or missing are blanks.
struct Context {
    length: usize,
    words: Vec<Option<String>>,
}

impl Context {
    fn word(&self, index: usize) -> Option<&str> {
        self.words.get(index)?.as_deref()
    }

    fn matches(&self, run: &[&str]) -> bool {
        run.iter().enumerate().all(|(index, word)| self.word(index).is_none_or(|expected| expected == *word))
    }

    /// The words in the blanks.
    fn filling<'a>(&self, run: &[&'a str]) -> Vec<&'a str> {
        (0..run.len()).filter(|index| self.word(*index).is_none()).map(|index| run[index]).collect()
    }
}

/// Exact counts have no use for the precision.
fn commonest(call: Call, context: Context) -> Result<Aggregation> {
    let top = call.constant_count(2, 1)?.unwrap_or(1);
    let fields =
        vec![Column::new("ngram", HiveType::array(HiveType::String)), Column::new("estfrequency", HiveType::Double)];
    let aggregation =
        call.reducing(HiveType::array(HiveType::Struct(fields.clone())), Keep::All, move |args, ranges| {
            let mut results = Vec::new();
            for rows in ranges {
                let sentences = sentences(&args[0], rows.clone());
                let runs = sentences.iter().flat_map(|words| words.windows(context.length));
                let counts = runs.filter(|run| context.matches(run)).counts_with_hasher(RandomState::default());
                let commonest = counts.into_iter().map(|(run, count)| (Reverse(count), run)).k_smallest(top);
                results.push(commonest.map(|(count, run)| (count, context.filling(run))).collect_vec());
            }
            let all = || results.iter().flatten();
            let ngrams =
                Output::collect(all().map(|(_, words)| List(words.iter().copied())), &fields[0].data_type.arrow())?;
            let counts = Output::collect(all().map(|(count, _)| count.0 as f64), &fields[1].data_type.arrow())?;
            let valid: NullBuffer = results.iter().map(|result| !result.is_empty()).collect();
            let offsets = OffsetBuffer::from_lengths(results.iter().map(Vec::len));
            list_array(offsets, struct_array(&fields, vec![ngrams, counts], None)?, Some(valid))
        });
    Ok(aggregation.reading(&[0]))
}

/// The innermost arrays under `rows`.
fn sentences(lists: &dyn Array, rows: Range<usize>) -> Vec<Vec<&str>> {
    let Some(lists) = lists.as_list_opt::<i32>() else { return Vec::new() };
    let elements = |row: usize| lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize;
    let rows = rows.filter(|&row| lists.is_valid(row));
    match lists.values().as_string_view_opt() {
        Some(words) => {
            rows.map(|row| elements(row).filter(|&at| words.is_valid(at)).map(|at| words.value(at)).collect()).collect()
        }
        None => rows.flat_map(|row| sentences(lists.values(), elements(row))).collect(),
    }
}
