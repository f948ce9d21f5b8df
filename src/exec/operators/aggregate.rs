//! Grouping: each stream reduces its own rows, and the partial results then meet by key.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::physical_expr::aggregate::AggregateFunctionExpr;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};

use super::flow::{Flow, Formula};

impl Flow {
    /// The named keys of each group, then its aggregates. With no keys there is exactly one row.
    pub fn aggregate(
        self,
        keys: Vec<(Formula, String)>,
        functions: Vec<Arc<AggregateFunctionExpr>>,
        threads: usize,
    ) -> Result<Self> {
        let (schema, keyless) = (self.schema(), keys.is_empty());
        let groups = if keyless { PhysicalGroupBy::default() } else { PhysicalGroupBy::new_single(keys) };
        let filters = vec![None; functions.len()];
        let stage = |mode, groups, input: Self| {
            AggregateExec::try_new(mode, groups, functions.clone(), filters.clone(), input.0, Arc::clone(&schema))
        };
        if self.streams() == 1 {
            return Ok(Self(Arc::new(stage(AggregateMode::Single, groups, self)?)));
        }
        let final_groups = groups.as_final();
        let partial = Self(Arc::new(stage(AggregateMode::Partial, groups, self)?));
        let last = if keyless {
            stage(AggregateMode::Final, final_groups, partial.gather(threads))?
        } else {
            let shuffled = partial.shuffle(final_groups.input_exprs(), threads)?;
            stage(AggregateMode::FinalPartitioned, final_groups, shuffled)?
        };
        Ok(Self(Arc::new(last)))
    }
}
