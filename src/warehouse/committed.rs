//! Which of Hive's own transactions and writes count, as a Hive Metastore reports them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The state of Hive's transactions when a table was looked up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Committed {
    pub transactions: Ids,
    /// The table's own series of ids. Hive 2 has none, and names a write by its transaction.
    pub writes: Option<Ids>,
}

/// Every id up to the highest is committed, but for the open and the aborted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ids {
    pub highest: i64,
    pub open: BTreeSet<i64>,
    pub aborted: BTreeSet<i64>,
}

impl Committed {
    pub fn writes(&self) -> &Ids {
        self.writes.as_ref().unwrap_or(&self.transactions)
    }
}

impl Ids {
    pub fn is_committed(&self, id: i64) -> bool {
        id <= self.highest && !self.open.contains(&id) && !self.aborted.contains(&id)
    }

    /// How many of the ids from `first` to `last` are committed.
    pub fn committed_among(&self, first: i64, last: i64) -> u64 {
        let range = first..=last.min(self.highest);
        if range.is_empty() {
            return 0;
        }
        let uncommitted = self.open.range(range.clone()).chain(self.aborted.range(range.clone())).count();
        range.end().abs_diff(first).saturating_add(1).saturating_sub(uncommitted as u64)
    }
}
