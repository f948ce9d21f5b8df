//! When what a statement printed counts as what was expected.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::play::{Ending, Outcome};
use crate::syntax::lexer::{TokenKind, tokenize};

const FAILED: &str = "FAILED";

static ESTIMATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"Statistics: Num rows: [0-9]+ Data size: [0-9]+"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"-?[0-9]+\.[0-9]+(?:E-?[0-9]+)?"));
static ERROR_KIND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^FAILED: (ParseException|SemanticException( \[Error [0-9]+\])?)"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are valid")
}

/// The lines of an outcome and of what was expected, each in the order in which they are compared.
pub struct Comparison {
    pub expected: Vec<String>,
    pub actual: Vec<String>,
    failed: bool,
    inexact: Vec<bool>,
}

impl Comparison {
    pub fn new(statement: &str, expected: &[String], outcome: Outcome) -> Self {
        let Ending { error, inexact } = outcome.ending;
        let failed = error.is_some();
        let mut actual = error.map_or(outcome.rows, |error| vec![error]);
        let mut expected = expected.to_vec();
        if !is_ordered(statement) {
            expected.sort();
            actual.sort();
        }
        Self { expected, actual, failed, inexact }
    }

    pub fn holds(&self) -> bool {
        match self.expected.first() {
            Some(error) if error.starts_with(FAILED) => self.failed && self.actual[0].starts_with(error.trim_end()),
            _ => {
                let pairs = || self.expected.iter().zip(&self.actual);
                !self.failed
                    && self.expected.len() == self.actual.len()
                    && pairs().all(|(a, b)| same_row(a, b, &self.inexact))
            }
        }
    }

    /// What to expect from now on. Of an error that is its kind, since positions and wording change freely.
    pub fn into_expected(self) -> Vec<String> {
        if !self.failed {
            return self.actual;
        }
        vec![ERROR_KIND.find(&self.actual[0]).map_or(FAILED, |kind| kind.as_str()).to_owned()]
    }
}

/// Only `ORDER BY` makes the order of a query's rows part of its result.
fn is_ordered(statement: &str) -> bool {
    let mut depth = 0;
    let words = tokenize(statement).filter(|token| token.kind != TokenKind::Comment).filter_map(|token| {
        depth += i32::from(token.text == "(");
        let outermost = depth == 0 || token.text == "(";
        depth -= i32::from(token.text == ")");
        outermost.then(|| token.text.to_ascii_lowercase())
    });
    let words: Vec<_> = words.collect();
    let is_query = words.first().is_some_and(|first| ["select", "with", "from", "("].contains(&first.as_str()));
    !is_query || words.iter().any(|word| word == "order")
}

/// Equal but for trailing blanks, a plan's estimates, and the last digits in the `inexact` columns.
fn same_row(expected: &str, actual: &str, inexact: &[bool]) -> bool {
    let [expected, actual] = [expected, actual].map(|row| row.trim_end_matches([' ', '\t', '\r']));
    if expected == actual {
        return true;
    }
    let [expected, actual] = [expected, actual].map(|row| ESTIMATE.replace_all(row, "Statistics:"));
    let mut fields = expected.split('\t').zip_longest(actual.split('\t')).enumerate();
    fields.all(|(column, pair)| {
        pair.both().is_some_and(|(a, b)| a == b || inexact.get(column) == Some(&true) && same_doubles(a, b))
    })
}

fn same_doubles(expected: &str, actual: &str) -> bool {
    NUMBER.replace_all(expected, "#") == NUMBER.replace_all(actual, "#")
        && NUMBER.find_iter(expected).zip(NUMBER.find_iter(actual)).all(|(a, b)| same_number(a.as_str(), b.as_str()))
}

fn same_number(a: &str, b: &str) -> bool {
    let is_long = a.len().max(b.len()) >= 15 && a.contains('E') == b.contains('E');
    let close = |(a, b): (f64, f64)| (a - b).abs() <= 1e-11 * a.abs().max(b.abs());
    a == b || is_long && a.parse().ok().zip(b.parse().ok()).is_some_and(close)
}
