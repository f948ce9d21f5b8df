//! The three statements in one form, and Hive's rules for them (`UpdateDeleteSemanticAnalyzer`).

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::syntax::ast::{self, Assignment, Expr, Ident, MergeAction, Relation, TableName};
use crate::warehouse::Table;

#[derive(Clone)]
pub struct Change<'a> {
    pub table: &'a TableName,
    pub(super) alias: &'a Ident,
    /// What `MERGE` joins the table to.
    pub(super) source: Option<&'a Relation>,
    /// The `WHERE` or `ON` that chooses rows.
    pub(super) condition: Option<&'a Expr>,
    /// The first that applies to a chosen row decides what becomes of it.
    pub(super) edits: Vec<Edit<'a>>,
    /// For the rows of the source that match none of the table's.
    pub(super) additions: Vec<Addition<'a>>,
}

#[derive(Clone)]
pub(super) struct Edit<'a> {
    pub condition: Option<&'a Expr>,
    /// `None` deletes the row.
    pub assignments: Option<&'a [Assignment]>,
}

#[derive(Clone)]
pub(super) struct Addition<'a> {
    pub condition: Option<&'a Expr>,
    /// Empty for all.
    pub columns: &'a [Ident],
    pub values: &'a [Expr],
}

impl<'a> Change<'a> {
    pub fn update(update: &'a ast::Update) -> Self {
        Self::simple(&update.table, update.filter.as_ref(), Some(&update.assignments))
    }

    pub fn delete(delete: &'a ast::Delete) -> Self {
        Self::simple(&delete.table, delete.filter.as_ref(), None)
    }

    fn simple(table: &'a TableName, condition: Option<&'a Expr>, assignments: Option<&'a [Assignment]>) -> Self {
        let edits = vec![Edit { condition: None, assignments }];
        Self { table, alias: &table.name, source: None, condition, edits, additions: Vec::new() }
    }

    pub fn merge(merge: &'a ast::Merge) -> Self {
        let (mut edits, mut additions) = (Vec::new(), Vec::new());
        for clause in &merge.clauses {
            let condition = clause.condition.as_ref();
            match &clause.action {
                MergeAction::Update(assignments) => edits.push(Edit { condition, assignments: Some(assignments) }),
                MergeAction::Delete => edits.push(Edit { condition, assignments: None }),
                MergeAction::Insert { columns, values } => additions.push(Addition { condition, columns, values }),
            }
        }
        let alias = merge.alias.as_ref().unwrap_or(&merge.table.name);
        Self { table: &merge.table, alias, source: Some(&merge.source), condition: Some(&merge.on), edits, additions }
    }

    pub(super) fn inserts(&self) -> bool {
        !self.additions.is_empty()
    }

    pub(super) fn check(&self, table: &Table) -> Result<()> {
        self.check_clauses().and_then(|()| self.check_table(table)).map_err(|error| error.at(self.table.span()))?;
        for assignment in self.edits.iter().filter_map(|edit| edit.assignments).flatten() {
            check_assigned(&assignment.column, table).map_err(|error| error.at(assignment.column.span))?;
        }
        self.additions.iter().try_for_each(|addition| addition.check(table))
    }

    fn check_clauses(&self) -> Result<()> {
        let updates = self.edits.iter().filter(|edit| edit.assignments.is_some()).count();
        let at_most_one = |clause| format!("MERGE statement can have at most 1 WHEN {clause} clause");
        match &self.edits[..] {
            _ if updates > 1 => Err(Error::numbered(10406, at_most_one("MATCHED ... UPDATE"))),
            edits if edits.len() - updates > 1 => Err(Error::numbered(10405, at_most_one("MATCHED ... DELETE"))),
            _ if self.additions.len() > 1 => Err(Error::semantic(at_most_one("NOT MATCHED"))),
            [Edit { condition: None, .. }, _] => Err(Error::numbered(
                10404,
                "MERGE statement with both UPDATE and DELETE clauses requires \"AND <boolean>\" on the 1st WHEN MATCHED clause",
            )),
            _ => Ok(()),
        }
    }

    fn check_table(&self, table: &Table) -> Result<()> {
        let name = table.full_name();
        let attempt = format!("Attempt to do update or delete on table {name} that is");
        if table.view.is_some() {
            Err(Error::numbered(10090, "A view cannot be used as target table for UPDATE, DELETE or MERGE"))
        } else if self.edits.is_empty() {
            Ok(())
        } else if !table.has_flag("transactional") {
            let hint = format!("Make it so: ALTER TABLE {name} SET TBLPROPERTIES ('transactional'='true');");
            Err(Error::numbered(10297, format!("{attempt} not transactional")).hint(hint))
        } else if !table.is_updatable() {
            Err(Error::numbered(10414, format!("{attempt} insert-only transactional")))
        } else {
            Ok(())
        }
    }
}

fn check_assigned(column: &Ident, table: &Table) -> Result<()> {
    let name = &column.name;
    if table.partition_keys.iter().any(|key| key.name == *name) {
        Err(Error::numbered(10292, "Updating values of partition columns is not supported"))
    } else if table.storage.buckets.as_ref().is_some_and(|buckets| buckets.columns.contains(name)) {
        Err(Error::numbered(10302, format!("Updating values of bucketing columns is not supported.  Column {name}.")))
    } else {
        check_exists(column, table, "set clause")
    }
}

fn check_exists(column: &Ident, table: &Table, clause: &str) -> Result<()> {
    let names = || table.all_columns().map(|column| &column.name);
    if names().contains(&column.name) {
        return Ok(());
    }
    let message = format!("Target column \"{column}\" of {clause} is not found in table \"{}\".", table.full_name());
    Err(Error::numbered(10408, message).at(column.span).suggest(&column.name, names()))
}

impl Addition<'_> {
    fn check(&self, table: &Table) -> Result<()> {
        self.columns.iter().try_for_each(|column| check_exists(column, table, "insert clause"))?;
        if let Some(column) = self.columns.iter().duplicates_by(|column| &column.name).next() {
            return Err(Error::semantic(format!("Duplicate column name {column} in the insert clause")).at(column.span));
        }
        let wanted = if self.columns.is_empty() { table.all_columns().count() } else { self.columns.len() };
        match self.values {
            [first, ..] if self.values.len() != wanted => {
                let counts = format!("'{}' takes {wanted} columns, but VALUES has {}", table.name, self.values.len());
                let problem = "Cannot insert into target table because column number/types are different";
                Err(Error::numbered(10044, format!("{problem}: {counts}")).at(first.span))
            }
            _ => Ok(()),
        }
    }
}
