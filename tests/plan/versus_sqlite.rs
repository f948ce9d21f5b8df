//! Random queries must give SQLite's rows, however they are run.

use itertools::Itertools;
use rusqlite::Connection;

use super::random_queries::{Generator, TABLES};
use crate::support::Sandbox;
use crate::support::random::seeds;

const QUERIES: usize = 150;
const END: &str = "end of rows";

fn text(value: Option<i64>) -> String {
    value.map_or("NULL".to_owned(), |value| value.to_string())
}

/// Fills the same tables in both engines. Each has three files, so that it can be read in several streams.
fn fill(sandbox: &Sandbox, sqlite: &Connection, generator: &mut Generator) {
    for (table, rows_per_file) in TABLES.into_iter().zip([1, 2, 4]) {
        let create = format!("create table {table} (a int, b int, c int, padding string)");
        sqlite.execute(&create, []).unwrap();
        sandbox.ok(&create);
        for file in 0..3 {
            let rows =
                (0..rows_per_file).map(|_| [(); 3].map(|()| text(generator.number().map(i64::from)))).collect_vec();
            for row in &rows {
                sqlite.execute(&format!("insert into {table} values ({}, null)", row.join(", ")), []).unwrap();
            }
            // A scan gives a stream of its own only to a file of some size, so a column pads each line.
            let padding = "x".repeat(64 << 10);
            let lines = rows.iter().map(|row| format!("{}\x01{padding}\n", row.join("\x01").replace("NULL", "\\N")));
            std::fs::write(sandbox.table_dir(table).join(file.to_string()), lines.collect::<String>()).unwrap();
        }
    }
}

fn compare(seed: u64, settings: &str) {
    let (sandbox, sqlite, mut generator) =
        (Sandbox::new(), Connection::open_in_memory().unwrap(), Generator::new(seed));
    fill(&sandbox, &sqlite, &mut generator);
    let queries = (0..QUERIES).map(|_| generator.query(2)).collect_vec();
    let script = queries.iter().map(|query| format!("{query}; select '{END}';\n")).join("");
    let script = sandbox.write("queries.hql", format!("{settings}\n{script}"));
    let outcome = sandbox.with_args(&["-S", "-f", script.to_str().unwrap()]);
    let end = format!("{END}\n");
    let mut answers = outcome.stdout.split_inclusive(&end).map(|rows| rows.lines().filter(|row| *row != END));
    for query in &queries {
        let mut statement = sqlite.prepare(query).unwrap_or_else(|error| panic!("{query}\n{error}"));
        let rows = statement.query_map([], |row| Ok((0..3).map(|index| text(row.get_unwrap(index))).join("\t")));
        let expected = rows.unwrap().map(Result::unwrap).sorted().collect_vec();
        let answer = answers.next().unwrap_or_else(|| panic!("{query}\n{}", outcome.stderr));
        assert_eq!(answer.sorted().collect_vec(), expected, "{query}\n{}", outcome.stderr);
    }
}

fn compare_all(first_seed: u64, settings: &str) {
    seeds(1).for_each(|(seed, _)| compare(first_seed + 2 * seed, settings));
}

#[test]
fn on_one_thread() {
    compare_all(0, "set hivesh.threads=1;");
}

#[test]
fn on_several_threads() {
    compare_all(1, "set hivesh.threads=3; set hivesh.parallel.threshold=0;");
}
