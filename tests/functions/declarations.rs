//! Every declaration is complete, and its examples are true.

use hivesh::functions;
use itertools::Itertools;

use crate::support::{Sandbox, assert_page_is_current};

#[test]
fn every_example_prints_what_it_says() {
    const MARK: &str = "-- next --";
    let examples: Vec<_> = functions::all().flat_map(|function| function.examples).collect();
    let script = examples.iter().map(|(example, _)| format!("select {example};\nselect '{MARK}';\n")).join("");
    let outcome = Sandbox::new().run(&format!("set hive.cli.errors.ignore=true;\n{script}"));
    let outputs: Vec<_> = outcome.stdout.split_terminator(&format!("{MARK}\n")).collect();
    assert_eq!(outputs.len(), examples.len(), "{}", outcome.stderr);
    let mut wrong = examples.iter().zip(outputs).filter(|((_, expected), output)| *output != format!("{expected}\n"));
    let report = wrong
        .by_ref()
        .map(|((example, expected), output)| format!("{example}: {output:?}, not {expected:?}"))
        .join("\n");
    assert!(report.is_empty(), "{report}\n{}", outcome.stderr);
}

#[test]
fn every_function_has_a_sentence_and_an_example() {
    for function in functions::all() {
        assert!(function.doc.ends_with('.') && !function.examples.is_empty(), "{}", function.name());
    }
}

#[test]
fn names_are_unique_and_in_lower_case() {
    assert_eq!(functions::names().duplicates().collect_vec(), Vec::<&str>::new());
    assert_eq!(functions::names().find(|name| *name != name.to_lowercase()), None);
}

#[test]
fn the_reference_page_is_current() {
    assert_page_is_current("docs/functions.md", &functions::reference_page());
}
