//! Whatever its arguments, a function gives an answer or a user's error, and never an internal one.

use hivesh::functions::{self, Function, Kind};
use itertools::Itertools;
use rand::prelude::*;

use crate::support::Sandbox;

const CALLS_EACH: usize = 6;

/// Each is tried as a constant and as a column.
const VALUES: [&str; 22] = [
    "null",
    "true",
    "0",
    "2",
    "-2147483647 - 1",
    "-9223372036854775807 - 1",
    "0.5",
    "99999999999999999999999999999999999999BD",
    "double('NaN')",
    "-1e308",
    "''",
    "'数%s[😀'",
    "'2024-02-29 01:02:03'",
    "cast('a' as char(3))",
    "cast(null as string)",
    "unhex('ff00')",
    "date '9999-12-31'",
    "timestamp '0001-01-01 00:00:00'",
    "array('a', null)",
    "array(named_struct('a', 1))",
    "map('a', 1)",
    "struct(1, null)",
];

fn random_query(function: &Function, random: &mut StdRng) -> String {
    let declared = function.signature.params().len();
    let count = if random.random_bool(0.7) { declared } else { random.random_range(0..=declared + 1) };
    let values = (0..count).map(|_| *VALUES.choose(random).unwrap()).enumerate().collect_vec();
    let columns = values.iter().map(|(index, value)| format!(", if(x > 1, null, {value}) as c{index}")).join("");
    let mut argument =
        |&(index, value): &(usize, &str)| if random.random() { value.to_owned() } else { format!("c{index}") };
    let arguments = values.iter().map(&mut argument).join(", ");
    let is_windowed = function.kind() == Kind::Window || (function.kind() == Kind::Aggregate && random.random());
    let over = if is_windowed { "over (order by x rows 1 preceding)" } else { "" };
    let rows = format!("select x{columns} from (select explode(array(1, 2)) x) r");
    format!("select `{}`({arguments}) {over} from ({rows}) t;\n", function.name())
}

#[test]
fn no_call_causes_an_internal_error() {
    let mut random = StdRng::seed_from_u64(1);
    let named = functions::all().filter(|function| function.name().starts_with(char::is_alphabetic));
    let calls = named.flat_map(|function| std::iter::repeat_n(function, CALLS_EACH));
    let script = calls.map(|function| random_query(function, &mut random)).join("");
    let outcome = Sandbox::new().run(&format!("set hive.cli.errors.ignore=true;\n{script}"));
    let internal = outcome.stderr.lines().filter(|line| line.to_lowercase().contains("internal error")).collect_vec();
    assert!(internal.is_empty() && !outcome.stdout.is_empty(), "{internal:#?}");
}
