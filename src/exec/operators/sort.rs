//! Sorting, which spills when memory is short.

use std::sync::Arc;

use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;

use super::flow::Flow;

impl Flow {
    /// One stream in the order of `keys`. Only the first `fetch` rows are kept, if given.
    pub fn sort(self, keys: Vec<PhysicalSortExpr>, fetch: Option<usize>) -> Self {
        let Some(ordering) = LexOrdering::new(keys.clone()) else { return self.at_most(1) };
        let sorted = self.sort_each(keys, fetch);
        if sorted.streams() == 1 {
            return sorted;
        }
        let merge = SortPreservingMergeExec::new(ordering, sorted.0).with_round_robin_repartition(false);
        Self(Arc::new(merge.with_fetch(fetch)))
    }

    pub(super) fn sort_each(self, keys: Vec<PhysicalSortExpr>, fetch: Option<usize>) -> Self {
        match LexOrdering::new(keys) {
            Some(ordering) => {
                Self(Arc::new(SortExec::new(ordering, self.0).with_preserve_partitioning(true).with_fetch(fetch)))
            }
            None => self,
        }
    }
}
