//! What a write asks of its rows and its files. It is plain data, so that an executor can be sent it.

use arrow::array::{Array, AsArray, RecordBatch, UInt32Array};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::settings::keys;
use crate::types::{Column, HiveType, hash};

/// Each row holds the layout's columns, then the keys of its partition, then any that only rules or buckets read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scheme {
    pub layout: Layout,
    /// Only those whose values come from the rows.
    pub partition_keys: Vec<Column>,
    pub buckets: Option<Buckets>,
    pub rules: Vec<Rule>,
    /// How many partitions are only being written afresh, and so do not count towards the limit.
    pub rewritten_partitions: usize,
    /// Whether there must be a file even if there are no rows.
    pub needs_file: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Buckets {
    pub count: usize,
    /// The position in a row, and the type, of each column that is hashed.
    pub columns: Vec<(usize, HiveType)>,
    pub version: hash::Version,
    /// Whether one that gets no rows still gets a file.
    pub are_all_written: bool,
}

/// A constraint, and the column that shows whether a row meets it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    pub position: usize,
    pub kind: RuleKind,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum RuleKind {
    NotNull { column: String },
    Check { condition: String },
}

impl Scheme {
    /// For one plain run of files.
    pub fn plain(layout: Layout) -> Self {
        let (partition_keys, rules) = Default::default();
        Self { layout, partition_keys, buckets: None, rules, rewritten_partitions: 0, needs_file: true }
    }

    /// Refuses more dynamic partitions than the settings allow, and says how to allow them.
    pub(super) fn check_partitions(&self, count: usize) -> Result<()> {
        let keys = [&keys::MAX_DYNAMIC_PARTITIONS, &keys::MAX_DYNAMIC_PARTITIONS_PER_NODE];
        let limits = keys.map(|key| (key.name(), self.layout.settings.get(key)));
        let most = limits[0].1.min(limits[1].1);
        if count.saturating_sub(self.rewritten_partitions) <= most {
            return Ok(());
        }
        let message = format!(
            "Fatal error occurred when node tried to create too many dynamic partitions. The maximum number of dynamic \
             partitions is controlled by {} and {}. Maximum was set to {most} partitions per node",
            limits[0].0, limits[1].0
        );
        let enough = (most * 10).max(1000);
        let fixes = limits.iter().filter(|(_, limit)| *limit < enough).map(|(name, _)| format!("set {name}={enough};"));
        Err(Error::numbered(20004, message).hint(format!("If so many are meant, run: {}", fixes.format(" "))))
    }
}

impl Buckets {
    pub fn of_rows(&self, rows: &RecordBatch) -> UInt32Array {
        let keys = self.columns.iter().map(|(position, data_type)| (rows.column(*position), data_type));
        let codes = hash::hash_rows(keys, self.version).into_iter();
        UInt32Array::from_iter_values(codes.map(|code| hash::bucket_of(code, self.count) as u32))
    }
}

impl Rule {
    pub(super) fn check(&self, batch: &RecordBatch) -> Result<()> {
        let values = batch.column(self.position);
        let breach = match &self.kind {
            RuleKind::NotNull { column } if values.logical_null_count() > 0 => format!("Column {column} would be NULL"),
            RuleKind::Check { condition } if values.as_boolean().false_count() > 0 => {
                format!("A row fails CHECK ({condition})")
            }
            _ => return Ok(()),
        };
        Err(Error::execution(format!("Either CHECK or NOT NULL constraint violated! {breach}")))
    }
}
