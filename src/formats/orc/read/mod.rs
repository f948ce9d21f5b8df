//! Reads ORC files: only the columns that are wanted, of only the stripes and row groups that can hold a wanted row.

mod bounds;
mod columns;
mod conversion;
mod cursor;
mod file;
mod runs;
mod stream;
mod transactional;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter;
use orc_rust::proto::{ColumnStatistics, StripeInformation};

use super::{damaged, schema};
use crate::error::Result;
use crate::formats::acid::row_id_column;
use crate::formats::columnar::{BATCH_ROWS, Evolution, Matching, Pruner, in_turn};
use crate::formats::stages::Stages;
use crate::formats::values::Values;
use crate::formats::{Batches, ReadRequest, Reader, Split};
use crate::settings::keys;
use crate::types::{Column, HiveType};
use file::{OrcFile, Stripe};
use transactional::{Histories, Versions};

pub struct OrcReader {
    request: ReadRequest,
    stages: Stages,
    pruner: Pruner,
    histories: Histories,
}

/// A file's number for a column, and the type that it has there.
type Source = (u32, HiveType);
/// The number of a file's whole row, which stands for `ROW__ID`.
const ROW_ID: u32 = 0;

/// How one file holds the columns that are wanted.
struct Plan {
    file: OrcFile,
    sources: Vec<Option<Source>>,
    evolution: Evolution,
    /// Whether there is a filter, and the file's statistics can be trusted to answer it.
    skips: bool,
    versions: Option<Versions>,
}

impl OrcReader {
    pub fn new(request: ReadRequest) -> Result<Self> {
        Ok(Self {
            stages: Stages::new(&request)?,
            pruner: Pruner::new(&request),
            request,
            histories: Histories::default(),
        })
    }

    fn plan(&self, split: &Split) -> Result<Plan> {
        let layout = &self.request.layout;
        let file = OrcFile::open(split)?;
        let (id, row) = transactional::row_of(&file.root);
        let HiveType::Struct(stored) = row else { return Err(damaged("its rows are not structs")) };
        let is_forced = layout.flag(keys::ORC_BY_POSITION.name()) || layout.settings.get(&keys::ORC_BY_POSITION);
        let matching = if is_forced || has_no_names(stored) { Matching::Position } else { Matching::Name };
        let numbered = schema::numbered_children(row, id);
        let row_id = row_id_column();
        let source = |&position: &usize| {
            if layout.columns[position] == row_id {
                return Some((ROW_ID, row_id.data_type.clone()));
            }
            let (id, data_type) = numbered[matching.find(stored, &layout.columns, position)?];
            Some((id, data_type.clone()))
        };
        Ok(Plan {
            sources: self.request.projection.iter().map(source).collect(),
            evolution: Evolution { fields: Matching::Name, zone: layout.settings.zone(), own_rule: conversion::step },
            skips: self.request.filter.is_some() && file.writer_version >= bounds::FIRST_TRUSTED_WRITER_VERSION,
            versions: self.histories.of(
                &file,
                split,
                layout,
                self.request.columns().any(|column| *column == row_id),
            )?,
            file,
        })
    }

    /// The stripes to read, each with the number of its first row in the file.
    fn stripes(&self, plan: &Plan, split: &Split) -> Result<Vec<(StripeInformation, u64)>> {
        let all = &plan.file.footer.stripes;
        let statistics = if plan.skips { plan.file.stripe_statistics()? } else { Vec::new() };
        let keeps = self.keeps(plan, all.iter().map(StripeInformation::number_of_rows).collect(), &|id| {
            statistics.iter().map(|stripe| stripe.col_stats.get(id as usize).cloned()).collect()
        });
        let first_rows =
            all.iter().scan(0, |rows, stripe| Some(std::mem::replace(rows, *rows + stripe.number_of_rows())));
        let stripes = all.iter().cloned().zip(first_rows).zip(keeps);
        Ok(stripes
            .filter(|((stripe, _), keep)| *keep && split.range.contains(&stripe.offset()))
            .map(|(stripe, _)| stripe)
            .collect())
    }

    /// Whether each stripe or row group must be read, given its rows and the statistics of a column in each.
    fn keeps(
        &self,
        plan: &Plan,
        rows: Vec<u64>,
        statistics: &dyn Fn(u32) -> Option<Vec<ColumnStatistics>>,
    ) -> Vec<bool> {
        let java_version = (plan.file.footer.writer() == 0).then_some(plan.file.writer_version);
        self.pruner.keeps(rows.clone(), &|position| {
            let (id, data_type) = plan.sources[position].as_ref().filter(|_| plan.skips)?;
            let is_unchanged = *data_type == self.request.columns().nth(position)?.data_type;
            let statistics = statistics(*id).filter(|statistics| is_unchanged && statistics.len() == rows.len())?;
            bounds::bounds(&statistics, &rows, data_type, java_version)
        })
    }

    /// The row groups of a stripe from the first that can hold a wanted row to the last: the first, and their rows.
    fn wanted_groups(&self, plan: &Plan, stripe: &Stripe, rows: u64) -> (usize, Range<u64>) {
        let stride = u64::from(plan.file.footer.row_index_stride());
        if !plan.skips || !(1..rows).contains(&stride) {
            return (0, 0..rows);
        }
        let groups = stripe.row_index(0).map_or(0, |index| index.len() as u64);
        if groups != rows.div_ceil(stride) {
            return (0, 0..rows);
        }
        let keeps = self.keeps(plan, (0..groups).map(|group| stride.min(rows - group * stride)).collect(), &|id| {
            stripe.row_index(id).ok()?.into_iter().map(|entry| entry.statistics).collect()
        });
        let first = keeps.iter().position(|&keep| keep).unwrap_or(0);
        let end = keeps.iter().rposition(|&keep| keep).map_or(0, |last| last + 1);
        (first, first as u64 * stride..rows.min(end as u64 * stride))
    }

    fn read_stripe(
        self: Arc<Self>,
        plan: Arc<Plan>,
        information: &StripeInformation,
        first_row: u64,
    ) -> Result<Batches> {
        let stripe = plan.file.stripe(information)?;
        let (group, rows) = self.wanted_groups(&plan, &stripe, information.number_of_rows());
        if !rows.is_empty() {
            stripe.announce(plan.sources.iter().flatten().map(|(id, data_type)| (*id, data_type)));
        }
        let decoder = |(id, data_type): &Source| match &plan.versions {
            Some(versions) if *id == ROW_ID => versions.ids(&stripe, group, first_row + rows.start).map(columns::plain),
            _ => columns::as_stored(&stripe, *id, data_type, group),
        };
        let decoders = plan.sources.iter().map(|source| source.as_ref().map(decoder).transpose());
        let mut decoders: Vec<_> = decoders.collect::<Result<_>>()?;
        let visible = plan.versions.as_ref().map(|versions| versions.visible(&stripe, group, first_row + rows.start));
        let mut visible = visible.transpose()?.flatten();
        Ok(Box::new(batch_sizes(rows.end - rows.start).map(move |rows| {
            let values = decoders.iter_mut().map(|decoder| decoder.as_mut().map(|decoder| decoder(rows)).transpose());
            let visible = visible.as_mut().map(|visible| visible(rows)).transpose()?;
            self.select(&plan, values.collect::<Result<_>>()?, visible, rows)
        })))
    }

    /// The visible rows that pass the filter. Every stream has been decoded, since none can be skipped through.
    fn select(
        &self,
        plan: &Plan,
        mut stored: Vec<Option<Values>>,
        visible: Option<BooleanArray>,
        rows: usize,
    ) -> Result<RecordBatch> {
        let rows = visible.as_ref().map_or(rows, BooleanArray::true_count);
        self.stages.run(rows, &mut |position, chosen| {
            let column = &self.request.layout.columns[self.request.projection[position]];
            let Some((mut values, (_, data_type))) = stored[position].take().zip(plan.sources[position].as_ref())
            else {
                return Ok(Values::missing(column, chosen.map_or(rows, <[u32]>::len)));
            };
            if let Some(visible) = &visible {
                values = values.map(|array| Ok(filter(&array, visible)?))?;
            }
            let mut values = values.pick(chosen)?;
            if *data_type == column.data_type {
                return Ok(values);
            }
            let array = values.spell_out()?;
            plan.evolution.column(Some((&array, data_type)), column, array.len()).map(Values::plain)
        })
    }
}

/// Before version 2, Hive named a file's columns `_col0`, `_col1` and so on.
fn has_no_names(columns: &[Column]) -> bool {
    columns.iter().all(|column| column.name.strip_prefix("_col").is_some_and(|number| number.parse::<u32>().is_ok()))
}

fn batch_sizes(rows: u64) -> impl Iterator<Item = usize> {
    (0..rows).step_by(BATCH_ROWS).map(move |start| BATCH_ROWS.min((rows - start) as usize))
}

impl Reader for OrcReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        // Hive leaves a file of no bytes for a bucket with no rows.
        if split.file_size == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let plan = Arc::new(self.plan(split)?);
        Ok(in_turn(self.stripes(&plan, split)?, move |(stripe, first_row)| {
            Arc::clone(&self).read_stripe(Arc::clone(&plan), &stripe, first_row)
        }))
    }

    fn applies_filter(&self) -> bool {
        true
    }

    fn splits(&self, _file: &Split) -> Result<bool> {
        Ok(true)
    }

    fn estimate_rows(&self, file: &Split) -> Option<u64> {
        Some(OrcFile::open(file).ok()?.footer.number_of_rows())
    }
}

pub fn columns_of(file: &Split) -> Result<Vec<Column>> {
    match transactional::row_of(&OrcFile::open(file)?.root) {
        (_, HiveType::Struct(columns)) => Ok(columns.clone()),
        _ => Err(damaged("its rows are not structs")),
    }
}
