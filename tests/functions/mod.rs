//! Functions: their declarations, and properties checked against plain models.

mod aggregates;
mod declarations;
mod documents;
mod odd_arguments;
mod patterns;

use crate::support::Sandbox;

/// A sandbox with a table `t` of the tab-separated `rows`.
fn with_table(columns: &str, rows: impl IntoIterator<Item = String>) -> Sandbox {
    let sandbox = Sandbox::new();
    let file = sandbox.write("rows.tsv", rows.into_iter().map(|row| row + "\n").collect::<String>());
    sandbox.ok(&format!(
        "create table t ({columns}) row format delimited fields terminated by '\\t';
         load data local inpath '{}' into table t;",
        file.display()
    ));
    sandbox
}

fn printed(value: Option<impl ToString>) -> String {
    value.map_or("NULL".to_owned(), |value| value.to_string())
}
