//! `DISTRIBUTE BY` with a set number of reducers, each of which writes a file of its own in Hive.

use crate::error::Result;
use crate::exec::write::Buckets;
use crate::plan::{Edit, Planner, Query};
use crate::settings::keys;
use crate::types::hash;

/// More would only fill the folder with empty files. It is Hive's default for `hive.exec.reducers.max`.
const MOST_REDUCERS: usize = 1009;

/// The query with what it is distributed by as further columns, and the files that these choose among.
pub(super) fn with_reducers(query: Query, planner: &Planner) -> Result<(Query, Option<Buckets>)> {
    let settings = &planner.environment.settings;
    let counts = [&keys::REDUCERS, &keys::OLD_REDUCERS].map(|key| settings.get(key));
    let count = counts.into_iter().find_map(|count| usize::try_from(count).ok().filter(|&count| count > 0));
    let Some(count) = count else { return Ok((query, None)) };
    let (width, query) = (query.outputs().len(), query.edited(Edit::AddDistribution, planner)?);
    let columns = Vec::from_iter(query.columns().into_iter().map(|column| column.data_type).enumerate().skip(width));
    let (count, version) = (count.min(MOST_REDUCERS), hash::Version::Java(settings.zone()));
    Ok((query, (!columns.is_empty()).then_some(Buckets { count, columns, version, are_all_written: true })))
}
