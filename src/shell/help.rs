//! `help`: the sections of the manual's pages on statements, queries and the shell.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::functions;

const PAGES: [&str; 3] = [
    include_str!("../../docs/statements.md"),
    include_str!("../../docs/queries.md"),
    include_str!("../../docs/shell.md"),
];

const INTRODUCTION: &str = "\
End each statement with a semicolon. Tab completes, Ctrl-R searches the history, and quit; leaves.

    create table visits (page string, hits int) partitioned by (dt string);
    insert into visits partition (dt = '2024-03-01') values ('/home', 3);
    select page, sum(hits) from visits where dt >= '2024-03' group by page;

Type help and a statement's first words, as in help load; or one of these topics:
";

struct Section {
    title: &'static str,
    body: &'static str,
}

fn sections() -> impl Iterator<Item = Section> {
    let sections = PAGES.iter().flat_map(|page| page.split("\n## ").skip(1));
    sections.filter_map(|section| section.split_once('\n')).map(|(title, body)| Section { title, body })
}

pub fn topics() -> impl Iterator<Item = String> {
    sections().map(|section| section.title.replace('`', "").to_lowercase())
}

pub fn text(topic: &str) -> Result<String> {
    let topic = topic.split_whitespace().join(" ").to_lowercase();
    if topic.is_empty() {
        return Ok(format!("{INTRODUCTION}\n{}\n", topics().map(|topic| format!("    {topic}")).join("\n")));
    }
    let titled = |section: &Section| section.title.replace('`', "").to_lowercase().contains(&topic);
    let shows = |section: &Section| {
        section.body.lines().any(|line| line.trim_start_matches("hive> ").to_lowercase().starts_with(&topic))
    };
    let mut found = sections().filter(titled).collect_vec();
    if found.is_empty() {
        found.extend(sections().filter(shows));
    }
    if found.is_empty() {
        let error = Error::command(format!("There is no help on '{topic}'"));
        return Err(match functions::find(&topic) {
            Some(_) => error.hint(format!("Try: describe function extended {topic};")),
            None => error.hint("help; lists the topics."),
        });
    }
    Ok(found.iter().map(plain).join("\n"))
}

/// A section with its examples indented instead of fenced.
fn plain(section: &Section) -> String {
    let mut in_example = false;
    let lines = section.body.trim().lines().filter_map(|line| {
        let is_fence = line.starts_with("```");
        in_example ^= is_fence;
        (!is_fence).then(|| format!("{}{line}\n", if in_example { "    " } else { "" }))
    });
    format!("{}\n\n{}", section.title.to_uppercase(), lines.collect::<String>())
}
