//! Random statements and undos, checked against a map of tables and a stack of its earlier values.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use super::state::State;
use crate::support::Sandbox;

const NAMES: [&str; 3] = ["t0", "t1", "t2"];
const PROCESSES: usize = 4;
const STATEMENTS_PER_PROCESS: usize = 40;

/// The rows of each partition of each table.
type Tables = BTreeMap<&'static str, BTreeMap<u8, Vec<u32>>>;

/// A statement that succeeds and changes something, and makes the same change in the model.
fn change(tables: &mut Tables, rng: &mut StdRng) -> String {
    let name = NAMES[rng.random_range(0..NAMES.len())];
    let free_name = NAMES.into_iter().find(|name| !tables.contains_key(name));
    let Some(table) = tables.get_mut(name) else {
        tables.insert(name, BTreeMap::new());
        return format!("create table {name} (id int) partitioned by (p int)");
    };
    let (p, q, id) = (rng.random_range(0..3), rng.random_range(3..5), rng.random_range(0..1000));
    let filled = table.iter().filter(|(_, rows)| !rows.is_empty()).map(|(p, _)| *p).choose(rng);
    match (rng.random_range(0..10), filled, free_name) {
        (0, ..) => {
            tables.remove(name);
            format!("drop table {name}")
        }
        (1, _, Some(new_name)) => {
            let moved = tables.remove(name).unwrap();
            tables.insert(new_name, moved);
            format!("alter table {name} rename to {new_name}")
        }
        (2, Some(p), _) => {
            table.remove(&p);
            format!("alter table {name} drop partition (p={p})")
        }
        (3, Some(_), _) => {
            table.values_mut().for_each(Vec::clear);
            format!("truncate table {name}")
        }
        (4, Some(p), _) if !table.contains_key(&q) => {
            let moved = table.remove(&p).unwrap();
            table.insert(q, moved);
            format!("alter table {name} partition (p={p}) rename to partition (p={q})")
        }
        (5, Some(p), _) => {
            table.insert(p, Vec::new());
            format!("dfs -rm /user/hive/warehouse/{name}/p={p}/*")
        }
        (6, ..) => {
            table.extend([(p, vec![id]), (q, vec![id])]);
            format!("insert overwrite table {name} partition (p) values ({id}, {p}), ({id}, {q})")
        }
        (7, ..) => {
            table.entry(p).or_default().push(7);
            format!("load data local inpath 'seven.txt' into table {name} partition (p={p})")
        }
        _ => {
            table.entry(p).or_default().push(id);
            format!("insert into {name} partition (p={p}) values ({id})")
        }
    }
}

/// Statements that show every table, and what they must print.
fn inspection(tables: &Tables) -> (String, String) {
    let mut script = "show tables;\n".to_owned();
    let mut expected: String = tables.keys().map(|name| format!("{name}\n")).collect();
    for (name, table) in tables {
        script += &format!("show partitions {name}; select p, id from {name} order by p, id;\n");
        expected.extend(table.keys().map(|p| format!("p={p}\n")));
        for (p, rows) in table {
            expected.extend(itertools::sorted(rows).map(|id| format!("{p}\t{id}\n")));
        }
    }
    (script, expected)
}

fn follows_the_model(seed: u64) {
    let mut rng = StdRng::seed_from_u64(seed);
    let sandbox = Sandbox::new();
    sandbox.write("seven.txt", "7\n");
    let empty = State::of(&sandbox);
    let (mut tables, mut earlier) = (Tables::new(), Vec::new());
    for _ in 0..PROCESSES {
        let (mut script, mut expected) =
            ("set hive.exec.dynamic.partition.mode=nonstrict;\n".to_owned(), String::new());
        for _ in 0..STATEMENTS_PER_PROCESS {
            if let Some(previous) = earlier.pop_if(|_| rng.random_ratio(1, 3)) {
                tables = previous;
                script += "undo;\n";
            } else {
                earlier.push(tables.clone());
                script += &(change(&mut tables, &mut rng) + ";\n");
            }
            let (statements, output) = inspection(&tables);
            script += &statements;
            expected += &output;
        }
        let printed = sandbox.ok(&script);
        let printed: Vec<_> = printed.lines().filter(|line| !line.starts_with("Deleted ")).collect();
        assert_eq!(printed, expected.lines().collect::<Vec<_>>(), "{script}");
    }
    sandbox.ok(&"undo;".repeat(earlier.len()));
    assert_eq!(State::of(&sandbox), empty);
    assert!(sandbox.fails("undo").contains("nothing to undo"));
}

#[test]
fn random_statements_and_undos_follow_the_model() {
    (0..3).for_each(follows_the_model);
}
