//! Reads ORC files: only the columns that are wanted, of only the stripes that can hold a wanted row.

mod bounds;
mod columns;
mod conversion;
mod file;
mod runs;
mod stream;
mod transactional;

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use orc_rust::proto::StripeInformation;

use super::{damaged, schema};
use crate::error::Result;
use crate::formats::columnar::{BATCH_ROWS, Evolution, Matching, Pruner};
use crate::formats::{Batches, ReadRequest, Reader, Split, batch};
use crate::settings::keys;
use crate::types::{Column, HiveType};
use columns::Decoder;
use file::OrcFile;
use transactional::{Deletions, Visibility};

pub struct OrcReader {
    request: ReadRequest,
    schema: SchemaRef,
    pruner: Pruner,
    deletions: Deletions,
}

/// A file's number for a column, and the type that it has there.
type Source = (u32, HiveType);

/// How one file holds the columns that are wanted.
struct Plan {
    file: OrcFile,
    sources: Vec<Option<Source>>,
    evolution: Evolution,
    visibility: Option<Visibility>,
}

impl OrcReader {
    pub fn new(request: ReadRequest) -> Self {
        Self { schema: request.schema(), pruner: Pruner::new(&request), request, deletions: Deletions::default() }
    }

    fn plan(&self, split: &Split) -> Result<Plan> {
        let layout = &self.request.layout;
        let file = OrcFile::open(split)?;
        let (id, row) = transactional::row_of(&file.root);
        let HiveType::Struct(stored) = row else { return Err(damaged("its rows are not structs")) };
        let is_forced = layout.flag(keys::ORC_BY_POSITION.name()) || layout.settings.get(&keys::ORC_BY_POSITION);
        let matching = if is_forced || has_no_names(stored) { Matching::Position } else { Matching::Name };
        let numbered = schema::numbered_children(row, id);
        let source = |&position: &usize| {
            let (id, data_type) = numbered[matching.find(stored, &layout.columns, position)?];
            Some((id, data_type.clone()))
        };
        Ok(Plan {
            sources: self.request.projection.iter().map(source).collect(),
            evolution: Evolution { fields: Matching::Name, zone: layout.settings.zone(), own_rule: conversion::step },
            visibility: self.deletions.visibility(&file, split, layout)?,
            file,
        })
    }

    /// The stripes to read, each with the number of its first row in the file.
    fn stripes(&self, plan: &Plan, split: &Split) -> Result<Vec<(StripeInformation, u64)>> {
        let all = &plan.file.footer.stripes;
        let keeps = self.keeps(plan)?;
        let first_rows =
            all.iter().scan(0, |rows, stripe| Some(std::mem::replace(rows, *rows + stripe.number_of_rows())));
        let stripes = all.iter().cloned().zip(first_rows).zip(keeps);
        Ok(stripes
            .filter(|((stripe, _), keep)| *keep && split.range.contains(&stripe.offset()))
            .map(|(stripe, _)| stripe)
            .collect())
    }

    fn keeps(&self, plan: &Plan) -> Result<Vec<bool>> {
        let rows: Vec<_> = plan.file.footer.stripes.iter().map(StripeInformation::number_of_rows).collect();
        let is_useful =
            self.request.filter.is_some() && plan.file.writer_version >= bounds::FIRST_TRUSTED_WRITER_VERSION;
        let statistics = if is_useful { plan.file.stripe_statistics()? } else { Vec::new() };
        let java_version = (plan.file.footer.writer() == 0).then_some(plan.file.writer_version);
        Ok(self.pruner.keeps(rows.clone(), &|position| {
            let (id, data_type) = plan.sources[position].as_ref()?;
            let is_usable =
                statistics.len() == rows.len() && *data_type == self.request.columns().nth(position)?.data_type;
            let stripes =
                statistics.iter().zip(&rows).map(|(all, &rows)| Some((all.col_stats.get(*id as usize)?, rows)));
            bounds::bounds(&stripes.collect::<Option<Vec<_>>>().filter(|_| is_usable)?, data_type, java_version)
        }))
    }

    fn read_stripe(
        self: Arc<Self>,
        plan: Arc<Plan>,
        information: &StripeInformation,
        first_row: u64,
    ) -> Result<Batches> {
        let stripe = plan.file.stripe(information)?;
        let decoder =
            |source: &Option<Source>| source.as_ref().map(|(id, data_type)| columns::decoder(&stripe, *id, data_type));
        let mut decoders: Vec<_> =
            plan.sources.iter().map(|source| decoder(source).transpose()).collect::<Result<_>>()?;
        let mut visible = plan.visibility.as_ref().map(|visibility| visibility.rows(&stripe, first_row)).transpose()?;
        Ok(Box::new(batch_sizes(information).map(move |rows| {
            let batch = self.decode(&plan, &mut decoders, rows)?;
            match &mut visible {
                Some(visible) => Ok(filter_record_batch(&batch, &visible(rows)?)?),
                None => Ok(batch),
            }
        })))
    }

    fn decode(&self, plan: &Plan, decoders: &mut [Option<Decoder>], rows: usize) -> Result<RecordBatch> {
        let column =
            |((decoder, source), column): ((&mut Option<Decoder>, &Option<Source>), &Column)| -> Result<ArrayRef> {
                let stored = decoder.as_mut().map(|decoder| decoder(rows)).transpose()?;
                plan.evolution.column(
                    stored.as_ref().zip(source.as_ref().map(|(_, data_type)| data_type)),
                    column,
                    rows,
                )
            };
        let columns = decoders.iter_mut().zip(&plan.sources).zip(self.request.columns()).map(column);
        batch(&self.schema, columns.collect::<Result<_>>()?, rows)
    }
}

/// Before version 2, Hive named a file's columns `_col0`, `_col1` and so on.
fn has_no_names(columns: &[Column]) -> bool {
    columns.iter().all(|column| column.name.strip_prefix("_col").is_some_and(|number| number.parse::<u32>().is_ok()))
}

fn batch_sizes(stripe: &StripeInformation) -> impl Iterator<Item = usize> + use<> {
    let rows = stripe.number_of_rows() as usize;
    (0..rows).step_by(BATCH_ROWS).map(move |start| BATCH_ROWS.min(rows - start))
}

impl Reader for OrcReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        // Hive leaves a file of no bytes for a bucket with no rows.
        if split.file_size == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let plan = Arc::new(self.plan(split)?);
        Ok(Box::new(self.stripes(&plan, split)?.into_iter().flat_map(move |(stripe, first_row)| {
            let batches = Arc::clone(&self).read_stripe(Arc::clone(&plan), &stripe, first_row);
            batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        })))
    }

    fn splits(&self, _path: &Path) -> bool {
        true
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
