//! Functions: their declarations, and properties checked against plain models.

mod aggregates;
mod declarations;
mod documents;
mod odd_arguments;
mod patterns;
mod strings;

use rand::prelude::*;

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

fn random_text(random: &mut StdRng, pieces: &[&str], most: usize) -> String {
    (0..random.random_range(0..=most)).map(|_| *pieces.choose(random).unwrap()).collect()
}
