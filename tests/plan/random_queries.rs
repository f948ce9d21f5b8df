//! Random queries in the SQL that Hive and SQLite share, over tables of three nullable integers.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub const TABLES: [&str; 3] = ["r", "s", "t"];
const COLUMNS: [&str; 3] = ["a", "b", "c"];

pub struct Generator {
    random: StdRng,
    aliases: usize,
    /// Whether a subquery's condition is being written.
    in_subquery: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { random: StdRng::seed_from_u64(seed), aliases: 0, in_subquery: false }
    }

    /// A value for a table or a constant. Few values make many matches.
    pub fn number(&mut self) -> Option<i32> {
        self.random.random_ratio(5, 6).then(|| self.random.random_range(0..5))
    }

    /// A query whose columns are `a`, `b` and `c`.
    pub fn query(&mut self, depth: u32) -> String {
        if depth > 0 && self.random.random_ratio(1, 6) {
            let operator = self.pick(&["union all", "union", "intersect", "except"]);
            return format!("{} {operator} {}", self.select(depth - 1), self.select(depth - 1));
        }
        self.select(depth)
    }

    fn select(&mut self, depth: u32) -> String {
        let (from, tables) = self.source(depth);
        let filter =
            if self.random.random() { format!(" where {}", self.condition(&tables, depth)) } else { String::new() };
        let (key, other) = (self.column(&tables), self.column(&tables));
        let (items, rest) = match self.random.random_range(0..8) {
            0 => {
                let having = format!(" group by {key} having {} > 1 or {key} = 1", self.aggregate(&tables));
                ([key, self.aggregate(&tables), self.aggregate(&tables)], having)
            }
            1 => ([key.clone(), other.clone(), self.aggregate(&tables)], format!(" group by {key}, {other}")),
            2 => ([(); 3].map(|()| self.aggregate(&tables)), String::new()),
            3 => {
                let function = self.pick(&["rank()", "dense_rank()", "count(*)", &format!("sum({other})")]);
                let direction = self.pick(&["asc", "desc"]);
                let window = format!("{function} over (partition by {key} order by {other} {direction})");
                ([key, other, window], String::new())
            }
            _ => ([key, self.value(&tables, 0), self.value(&tables, depth)], String::new()),
        };
        let distinct = self.pick(&["", "", "", "distinct "]);
        let [a, b, c] = items;
        format!("select {distinct}{a} as a, {b} as b, {c} as c from {from}{filter}{rest}")
    }

    /// A `FROM` clause, and the aliases in it.
    fn source(&mut self, depth: u32) -> (String, Vec<String>) {
        let (mut from, alias) = self.table(depth);
        let mut tables = vec![alias];
        for _ in 0..self.random.random_range(0..=depth.min(2)) {
            let (table, alias) = self.table(depth - 1);
            let key = format!("{} = {}", self.column(&tables), self.column(std::slice::from_ref(&alias)));
            tables.push(alias);
            let kind = self.pick(&["join", "join", "left join", "right join", "full join"]);
            let other = self.condition(&tables, 0);
            let condition = self.pick(&[&key, &key, &format!("{key} and {other}"), &other]);
            from = format!("{from} {kind} {table} on {condition}");
        }
        (from, tables)
    }

    fn table(&mut self, depth: u32) -> (String, String) {
        self.aliases += 1;
        let alias = format!("x{}", self.aliases);
        let nested = depth > 0 && self.random.random_ratio(1, 3);
        let table = if nested { format!("({})", self.query(depth - 1)) } else { self.pick(&TABLES) };
        (format!("{table} {alias}"), alias)
    }

    fn condition(&mut self, tables: &[String], depth: u32) -> String {
        let not = self.pick(&["", "not "]);
        match self.random.random_range(0..if depth > 0 { 10 } else { 7 }) {
            0 => format!("{} is {not}null", self.value(tables, 0)),
            1 => format!("{} {not}in (1, 3)", self.value(tables, 0)),
            2 | 3 => {
                let operator = self.pick(&["and", "or"]);
                format!("{not}({} {operator} {})", self.condition(tables, depth), self.condition(tables, 0))
            }
            7 => format!("{not}exists ({})", self.subquery(tables, depth - 1, false)),
            8 | 9 => format!("{} {not}in ({})", self.value(tables, 0), self.subquery(tables, depth - 1, false)),
            _ => {
                let operator = self.pick(&["=", "=", "<", "<=", "<>"]);
                format!("{} {operator} {}", self.column(tables), self.value(tables, depth))
            }
        }
    }

    /// One column, in at most one row if `scalar`. It may read the `outer` tables.
    fn subquery(&mut self, outer: &[String], depth: u32, scalar: bool) -> String {
        let (from, alias) = self.table(0);
        let inner = [alias];
        let visible = [outer, &inner, &inner].concat();
        let link = format!("{} {} {}", self.column(&inner), self.pick(&["=", "=", "<"]), self.column(outer));
        let nested = std::mem::replace(&mut self.in_subquery, true);
        let (own, any) = (self.condition(&inner, 0), self.condition(&visible, depth));
        self.in_subquery = nested;
        let filter = self.pick(&[&own, &link, &format!("{link} and {any}"), &any]);
        let (column, total) = (self.column(&inner), self.aggregate(&inner));
        let (item, rest) = match self.random.random_range(0..if scalar { 3 } else { 7 }) {
            0 => (total, String::new()),
            1 => (format!("{total} + {}", self.column(outer)), " having count(*) <> 1".to_owned()),
            // A limit cannot depend on a query that is two levels out.
            2 if nested => (total, String::new()),
            2 => (column.clone(), format!(" order by {column} desc limit 1")),
            3 => (total, format!(" group by {column}")),
            _ => (self.value(&visible, 0), String::new()),
        };
        format!("select {item} from {from} where {filter}{rest}")
    }

    fn value(&mut self, tables: &[String], depth: u32) -> String {
        match self.random.random_range(0..if depth > 0 { 9 } else { 7 }) {
            0 | 1 => self.number().map_or("cast(null as int)".to_owned(), |number| number.to_string()),
            2 => format!("coalesce({}, 2)", self.column(tables)),
            3 => format!("({} + {})", self.column(tables), self.column(tables)),
            7 => format!("({})", self.subquery(tables, depth - 1, true)),
            8 => {
                let condition = self.condition(tables, depth);
                format!("case when {condition} then 1 when not ({condition}) then 0 end")
            }
            _ => self.column(tables),
        }
    }

    fn aggregate(&mut self, tables: &[String]) -> String {
        match self.pick(&["count(*)", "count(", "count(distinct ", "sum(", "sum(distinct ", "min(", "max("]) {
            whole if whole.ends_with(')') => whole,
            start => format!("{start}{})", self.column(tables)),
        }
    }

    fn column(&mut self, tables: &[String]) -> String {
        let table = tables.choose(&mut self.random).unwrap();
        format!("{table}.{}", self.pick(&COLUMNS))
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        (*choices.choose(&mut self.random).unwrap()).to_owned()
    }
}
