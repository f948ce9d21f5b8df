//! The reference page, made from the declarations.

use itertools::Itertools;

use super::Function;
use super::registry::GROUPS;

const INTRODUCTION: &str = "\
# Functions

<!-- Generated from the declarations in src/functions. -->

The functions and operators of Hive 3.1. `SHOW FUNCTIONS` lists them, and `DESCRIBE FUNCTION EXTENDED name` shows one's
entry. A test runs every example. [Writing functions](writing-functions.md) covers adding one, and their speed.

- A function gives NULL when an argument is NULL, unless its entry says otherwise. An aggregate skips such rows.
- Every aggregate takes `DISTINCT`, and runs over any window frame.
- Positions in a string count characters, from 1.
- Regular expressions and date patterns are Java's. A backslash in a string literal is written twice: `'\\\\d+'`.
";

/// What Hive registers and this program does not, with the reason.
const MISSING: &[(&str, &str)] = &[
    (
        "`$sum0`, `sq_count_check`, `enforce_constraint`, `cardinality_violation`, `bucket_number`, `bloom_filter`, \
         `in_bloom_filter`, `compute_stats`, `get_splits`, `assert_true_oom`",
        "Hive's planner and tests use these internally.",
    ),
    (
        "`current_authorizer`, `current_groups`, `restrict_information_schema`",
        "There is no authorization layer; the file system's permissions apply.",
    ),
    ("`surrogate_key`", "It is made from ACID write ids and task numbers. Use `row_number` or `uuid`."),
    ("`matchpath`, `noop`, `noopwithmap` and their streaming forms", "Partitioned table functions are not supported."),
];

/// The text of `docs/functions.md`.
pub fn reference_page() -> String {
    let contents = GROUPS.iter().map(|(title, _)| format!("[{title}](#{})", anchor(title))).join(" · ");
    let sections = GROUPS.iter().map(|(title, tables)| {
        let entries = tables.iter().copied().flatten().map(entry).join("");
        format!("## {title}\n\n| Function | Result | Example: `SELECT` … | Output |\n|---|---|---|---|\n{entries}")
    });
    let missing = MISSING.iter().map(|(names, reason)| format!("| {names} | {reason} |\n")).join("");
    format!(
        "{INTRODUCTION}\n{contents} · [Missing](#missing)\n\n{}\n## Missing\n\n| Functions | Reason |\n|---|---|\n{missing}",
        sections.format("\n")
    )
}

fn anchor(title: &str) -> String {
    title.to_lowercase().replace(',', "").replace(' ', "-")
}

fn entry(function: &Function) -> String {
    let code = |text: &str| if text.is_empty() { String::new() } else { format!("`{text}`") };
    let usages = function.names.iter().map(|name| code(&function.usage(name))).join("<br>");
    let examples = function.examples.iter().map(|(example, _)| code(example)).join("<br>");
    let rows = function.examples.iter().flat_map(|(_, output)| output.lines());
    let outputs = rows.map(|row| row.split('\t').map(code).join(", ")).join("<br>");
    let doc = function.doc.replace('\\', r"\\").replace('*', r"\*").replace('<', "&lt;").replace('$', r"\$");
    format!("| {} |\n", [usages, doc, examples, outputs].iter().map(|cell| cell.replace('|', r"\|")).format(" | "))
}
