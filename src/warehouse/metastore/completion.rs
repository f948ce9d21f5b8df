//! Finds partition values between two key presses, however many partitions there are.

use std::collections::BTreeSet;

use rusqlite::params;

use super::encoding::text;
use super::reading::NamePattern;
use super::{PartitionFilter, Store};
use crate::error::Result;
use crate::warehouse::{Table, partition_name};

const NAMES: &str = "SELECT PART_NAME FROM PARTITIONS WHERE TBL_ID = ?1 AND PART_NAME >= ?2 AND PART_NAME < ?3";
/// How many names are looked at.
const BUDGET: usize = 12_000;
/// A jump in the index costs about as much as this many steps along it.
const STEPS_PER_JUMP: usize = 4;

impl Store {
    /// Walks the names from the last, which is the latest day, and jumps over those that only repeat a value.
    pub(super) fn values_for_completion(
        &self,
        table: &Table,
        filter: &PartitionFilter,
        level: usize,
        start: &str,
    ) -> Result<Vec<String>> {
        let pattern = NamePattern::new(table, filter);
        let table_id = self.table_id(&table.database, &table.name)?;
        let start = if start.is_empty() { start.into() } else { partition_name::escape(start) };
        let wanted = format!("{}={start}", partition_name::escape(&table.partition_keys[level].name));
        let leading = pattern.leading_levels();
        let mut low: String = leading.iter().flat_map(|folder| [folder, "/"]).collect();
        if leading.len() == level {
            low += &wanted;
        }
        let mut high = Some(format!("{low}{}", char::MAX));

        let mut folders = BTreeSet::new();
        let mut note = |name: &str| {
            let folder = name.split('/').nth(level).filter(|folder| folder.starts_with(&wanted));
            let new = folder.filter(|folder| pattern.matches(name) && !folders.contains(*folder));
            folders.extend(new.map(str::to_owned));
        };
        // With both ends, what the values found have in common is what all of them have.
        self.first(&format!("{NAMES} ORDER BY 1"), params![table_id, low, high], |row| text(row, 0).map(&mut note))?;
        let mut backwards = self.connection.prepare_cached(&format!("{NAMES} ORDER BY 1 DESC"))?;
        let mut spent = 0;
        while let Some(end) = high.take() {
            let mut rows = backwards.query(params![table_id, low, end])?;
            let (mut parent, mut repeats) = (String::new(), 0);
            while high.is_none()
                && spent < BUDGET
                && let Some(row) = rows.next()?
            {
                let name = text(row, 0)?;
                note(name);
                spent += 1;
                let Some((slash, _)) = name.match_indices('/').nth(level) else { continue };
                repeats = if parent == name[..=slash] { repeats + 1 } else { 1 };
                name[..=slash].clone_into(&mut parent);
                if repeats == STEPS_PER_JUMP {
                    high = Some(parent.clone());
                    spent += STEPS_PER_JUMP;
                }
            }
        }
        Ok(folders.iter().flat_map(|folder| partition_name::values(folder)).map(String::from).collect())
    }
}
