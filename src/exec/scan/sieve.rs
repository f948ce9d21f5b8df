//! Dynamic partition pruning: a join tells the scan which keys it has, and partitions that match none go unread.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, RecordBatch};
use arrow::row::{RowConverter, SortField};
use datafusion_physical_expr::PhysicalExpr;
use foldhash::HashMap;

use crate::error::Result;

/// Shared by a scan and by a join above it that drops the scan's unmatched rows.
#[derive(Clone, Debug)]
pub struct Sieve {
    /// The join key of each partition.
    keys: ArrayRef,
    passed: Arc<OnceLock<Vec<bool>>>,
}

impl Sieve {
    /// `key` is over the columns of `partitions`, which has a row for each.
    pub fn new(key: &dyn PhysicalExpr, partitions: &RecordBatch) -> Result<Self> {
        Ok(Self { keys: key.evaluate(partitions)?.into_array(partitions.num_rows())?, passed: Arc::default() })
    }

    /// Gives all the keys of the join's other side. If the scan starts before this, it reads every partition.
    pub fn admit(&self, other_keys: &[ArrayRef]) -> Result<()> {
        // Zero and minus zero are equal, but have different bytes.
        if self.keys.data_type().is_floating() {
            return Ok(());
        }
        let converter = RowConverter::new(vec![SortField::new(self.keys.data_type().clone())])?;
        let keys = converter.convert_columns(&[Arc::clone(&self.keys)])?;
        let mut matched: HashMap<&[u8], bool> = keys.iter().map(|key| (key.data(), false)).collect();
        for array in other_keys {
            for key in &converter.convert_columns(std::slice::from_ref(array))? {
                if let Some(is_matched) = matched.get_mut(key.data()) {
                    *is_matched = true;
                }
            }
        }
        self.passed.get_or_init(|| keys.iter().map(|key| matched[key.data()]).collect());
        Ok(())
    }

    pub fn passes(&self, partition: usize) -> bool {
        self.passed.get().is_none_or(|passed| passed[partition])
    }
}
