//! Scans, and how many streams they are read in.

use itertools::Itertools;

use super::sieves::Sieves;
use super::{Layout, Lowering, Order};
use crate::error::{Error, Result};
use crate::exec::operators::Flow;
use crate::exec::scan::ScanRequest;
use crate::plan::exprs::{all_of, columns_in, constant_truth};
use crate::plan::{ColumnSet, Files, Portion, Scan};
use crate::settings::keys;

/// When streams are consumed in turn, each reads about this much, so that its rows can wait in memory.
const BYTES_PER_ORDERED_STREAM: u64 = 4 << 20;
/// Opening a partition's files takes about as long as reading this much.
const BYTES_PER_PARTITION: u64 = 16 << 10;

impl Lowering<'_> {
    pub(super) fn scan(&mut self, scan: &Scan, wanted: &ColumnSet, order: Order) -> Result<Flow> {
        let files = scan.files.as_deref().ok_or_else(|| Error::internal("A query was not opened"))?;
        let Sieves { partitions: sieves, filters: key_filters } = std::mem::take(self.sieves_on(scan));
        let filters = [&scan.filters[..], &key_filters].concat();
        let tested = columns_in(&filters);
        let mut projection = scan.columns.iter().positions(|id| wanted.contains(id)).collect_vec();
        let kept_columns = projection.len();
        projection.extend(scan.columns.iter().positions(|id| tested.contains(id) && !wanted.contains(id)));
        let ids = projection.iter().map(|&position| scan.columns[position]).collect_vec();
        let (layout, schema) = (Layout::new(self.columns.schema(&ids))?, self.columns.schema(&ids[..kept_columns]));
        if scan.filters.iter().any(|filter| constant_truth(filter) == Some(false)) {
            return Ok(Flow::from_batches(schema, Vec::new()));
        }
        let filter = (!filters.is_empty()).then(|| layout.compile(&all_of(filters))).transpose()?;
        let flow = if let Some(portion) = scan.portion {
            let rows = rows_in(portion, files);
            let request = ScanRequest {
                kept_columns: ids.len(),
                projection,
                limit: Some(rows),
                streams: 1,
                ..ScanRequest::default()
            };
            let flow = Flow::new(files.scan.plan(&request)?).limit(0, rows);
            filter.into_iter().try_fold(flow, |flow, filter| flow.filter(filter, (0..kept_columns).collect()))?
        } else {
            let limit = order.limit();
            let work = files.scan.bytes() + scan.partitions.len() as u64 * BYTES_PER_PARTITION;
            let ends_soon = limit.is_some() && scan.filters.is_empty();
            let (part, streams) = if ends_soon { (None, 1) } else { (self.divide(work), self.streams(work, order)) };
            let one_row_per_file = order == Order::Distinct && ids.iter().all(|id| scan.partition_keys().contains(id));
            let request =
                ScanRequest { projection, filter, kept_columns, limit, one_row_per_file, part, streams, sieves };
            Flow::new(files.scan.plan(&request)?)
        };
        self.parallel |= flow.streams() > 1;
        Ok(flow.project(schema, (0..kept_columns).map(|position| layout.column(position)).collect()))
    }

    fn streams(&self, work: u64, order: Order) -> usize {
        let threads = self.limits.threads;
        match order {
            _ if threads == 1 || work < self.planner.settings().get(&keys::PARALLEL_THRESHOLD).0 => 1,
            Order::First(_) | Order::Kept => threads.max((work / BYTES_PER_ORDERED_STREAM) as usize),
            Order::Any | Order::Distinct => threads,
        }
    }
}

/// Rounded up: as in Hive, a sample is at least as large as was asked for.
fn rows_in(portion: Portion, files: &Files) -> usize {
    let share = match portion {
        Portion::Percent(percent) => percent / 100.0,
        Portion::Bytes(bytes) => bytes as f64 / files.scan.bytes().max(1) as f64,
    };
    if share >= 1.0 { usize::MAX / 2 } else { (files.rows() as f64 * share).ceil() as usize }
}
