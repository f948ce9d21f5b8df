//! The names that an expression may use.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::plan::Output;
use crate::syntax::ast;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visibility {
    Plain,
    /// A star stands for it in the select list, but not in a call such as `hash(*)`.
    PartitionKey,
    /// No star stands for it, as with `INPUT__FILE__NAME`.
    Virtual,
    /// `USING` has merged it with another, so it is reached only through its table.
    Merged,
}

#[derive(Clone, Default)]
pub struct Scope {
    columns: Vec<(Output, Visibility)>,
    by_name: HashMap<String, Vec<usize>>,
    /// Present after `GROUP BY`.
    pub(super) groups: Option<Groups>,
    /// The select list, for `HAVING` and `ORDER BY`.
    pub(super) aliases: Option<Aliases>,
    /// Aggregates, window calls and subqueries that an operator below has computed, by their address in the syntax tree.
    lifted: HashMap<usize, Typed>,
    /// Whether a name that one subquery gives twice is an error. As in Hive, in `ON` and `WHERE` it means the first.
    pub(super) refuses_repeats: bool,
}

#[derive(Clone, Default)]
pub(super) struct Groups {
    /// What each key is before grouping, and after.
    pub keys: Vec<(Typed, Typed)>,
    pub key_positions: HashMap<Typed, usize>,
    /// Whether some key is more than a column.
    pub has_computed_keys: bool,
    /// `GROUPING__ID`, if there are grouping sets.
    pub mask: Option<Typed>,
}

impl Groups {
    pub fn after(&self, before: &Typed) -> Option<Typed> {
        self.key_positions.get(before).map(|&position| self.keys[position].1.clone())
    }
}

#[derive(Clone)]
pub(super) struct Aliases {
    pub outputs: Vec<Output>,
    /// Whether they are for `ORDER BY`, where an alias hides a column of its name.
    pub for_ordering: bool,
}

impl Scope {
    pub fn of_values(values: impl IntoIterator<Item = (String, Typed)>) -> Self {
        let mut scope = Self::default();
        values.into_iter().for_each(|(name, value)| scope.add(Output::new(name, value), Visibility::Plain));
        scope
    }

    /// The columns of one table or subquery.
    pub(super) fn of_table(alias: &str, columns: impl IntoIterator<Item = Output>) -> Self {
        let (mut scope, table) = (Self::default(), Arc::<str>::from(alias));
        for column in columns {
            scope.add(Output { table: Some(Arc::clone(&table)), ..column }, Visibility::Plain);
        }
        scope
    }

    pub(super) fn add(&mut self, column: Output, visibility: Visibility) {
        self.by_name.entry(column.name.clone()).or_default().push(self.columns.len());
        self.columns.push((column, visibility));
    }

    pub(super) fn append(&mut self, other: Self) {
        other.columns.into_iter().for_each(|(column, visibility)| self.add(column, visibility));
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = (&str, &mut Typed)> {
        self.columns.iter_mut().map(|(column, _)| (column.name.as_str(), &mut column.value))
    }

    pub(super) fn mark_merged(&mut self, name: &str) {
        self.by_name.get(name).into_iter().flatten().for_each(|&index| self.columns[index].1 = Visibility::Merged);
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter_map(|(column, _)| column.table.as_deref()).dedup()
    }

    pub(super) fn has_table(&self, table: &str) -> bool {
        self.tables().any(|known| known == table)
    }

    /// What `*` or `table.*` stands for.
    pub(super) fn star<'a>(&'a self, table: Option<&'a str>) -> impl Iterator<Item = &'a Output> {
        let starred = self.columns.iter().filter(move |(column, visibility)| match table {
            Some(table) => *visibility != Visibility::Virtual && column.table.as_deref() == Some(table),
            None => matches!(visibility, Visibility::Plain | Visibility::PartitionKey),
        });
        starred.map(|(column, _)| column)
    }

    pub(super) fn is_partition_key(&self, wanted: &Output) -> bool {
        let mut named = self.by_name.get(&wanted.name).into_iter().flatten().map(|&index| &self.columns[index]);
        named.any(|(column, visibility)| std::ptr::eq(column, wanted) && *visibility == Visibility::PartitionKey)
    }

    /// The column called `name` or `table.name`. It is an error for several to be.
    pub(super) fn column(&self, table: Option<&str>, name: &ast::Ident) -> Result<Option<&Output>> {
        let named = self.by_name.get(&name.name).into_iter().flatten().map(|&index| &self.columns[index]);
        let matches = named.filter(|(column, visibility)| match table {
            Some(table) => column.table.as_deref() == Some(table),
            None => *visibility != Visibility::Merged,
        });
        let is_repeat = |first: &&Output, other: &&Output| !self.refuses_repeats && first.table == other.table;
        only(matches.map(|(column, _)| column).dedup_by(is_repeat), name)
    }

    /// Only keys outlive `GROUP BY`, so a name that several tables have is clear if just one of them is a key.
    pub(super) fn sole_key(&self, name: &str) -> Option<Typed> {
        let groups = self.groups.as_ref()?;
        self.by_name
            .get(name)?
            .iter()
            .filter_map(|&index| groups.after(&self.columns[index].0.value))
            .exactly_one()
            .ok()
    }

    pub(super) fn is_ordering(&self) -> bool {
        self.aliases.as_ref().is_some_and(|aliases| aliases.for_ordering)
    }

    /// The first item of the select list that is called `name`.
    pub(super) fn alias(&self, name: &str) -> Option<Typed> {
        Some(self.aliases.as_ref()?.outputs.iter().find(|output| output.name == name)?.value.clone())
    }

    /// Every name that could have been meant.
    pub(super) fn candidates<'a>(&'a self, table: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        let aliases = self.aliases.iter().flat_map(|aliases| &aliases.outputs).filter(move |_| table.is_none());
        self.star(table).chain(aliases).map(|column| column.name.as_str()).unique()
    }

    pub(super) fn lift(&mut self, expr: &ast::Expr, value: Typed) {
        self.lifted.insert(std::ptr::from_ref(expr).addr(), value);
    }

    pub(super) fn lifted(&self, expr: &ast::Expr) -> Option<&Typed> {
        self.lifted.get(&std::ptr::from_ref(expr).addr())
    }
}

fn only<'a>(mut matches: impl Iterator<Item = &'a Output>, name: &ast::Ident) -> Result<Option<&'a Output>> {
    let Some(first) = matches.next() else { return Ok(None) };
    let Some(other) = matches.find(|other| other.value != first.value || other.table != first.table) else {
        return Ok(Some(first));
    };
    let error = match (&first.table, &other.table) {
        (Some(one), Some(another)) if one != another => {
            Error::semantic(format!("Column {name} Found in more than One Tables/Subqueries"))
                .hint(format!("Write {one}.{name} or {another}.{name}."))
        }
        _ => Error::numbered(10007, format!("Ambiguous column reference {name}"))
            .hint("Give the subquery's columns different aliases."),
    };
    Err(error.at(name.span))
}
