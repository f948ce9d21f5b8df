//! Reads Parquet files: only the columns that are wanted, of only the row groups that can hold a wanted row.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::ArrayRef;
use itertools::Itertools;
use parking_lot::Mutex;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::basic::Type as Physical;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};

use super::column::{Chunk, ColumnReader};
use super::footer::{arrow_metadata, bounds, footer, start_of};
use super::values::Interpreter;
use super::{WRITER_ZONE, guarded, miscounted};
use crate::error::{Error, Result};
use crate::formats::columnar::{BATCH_ROWS, Evolution, Matching, Pruner, in_turn};
use crate::formats::stages::Stages;
use crate::formats::values::Values;
use crate::formats::{Batches, ReadRequest, Reader, Split};
use crate::settings::keys;
use crate::types::{Column, HiveType, Zone};
use crate::warehouse::{FilePath, OpenFile};

/// How many files' plans are kept for their other ranges.
const KEPT_PLANS: usize = 16;

pub struct ParquetReader {
    request: ReadRequest,
    stages: Stages,
    pruner: Pruner,
    evolution: Evolution,
    /// A large file has both a long footer and many ranges. The latest is first.
    plans: Mutex<VecDeque<(FilePath, Arc<Plan>)>>,
}

/// How one file holds the columns that are wanted.
struct Plan {
    metadata: ArrowReaderMetadata,
    /// For each wanted column.
    sources: Vec<Option<Source>>,
    int96_zone: Zone,
    /// The row groups that can hold a wanted row, each with where it starts.
    groups: Vec<(usize, u64)>,
}

/// A column of a file.
struct Source {
    root: usize,
    /// The positions of its leaves, and their true physical types.
    leaves: Vec<(usize, Physical)>,
}

impl Plan {
    /// The split's row groups. The file is told that they will be read.
    fn groups_in(&self, split: &Split, file: &OpenFile) -> Vec<usize> {
        let groups =
            self.groups.iter().filter(|(_, start)| split.range.contains(start)).map(|&(group, _)| group).collect_vec();
        let chunks = |&group: &usize| {
            let leaves = self.sources.iter().flatten().flat_map(|source| &source.leaves);
            let ranges =
                leaves.map(move |&(leaf, _)| self.metadata.metadata().row_group(group).column(leaf).byte_range());
            ranges.map(|(start, length)| start..start.saturating_add(length))
        };
        file.plan_reads(groups.iter().map(chunks));
        groups
    }
}

impl ParquetReader {
    pub fn new(request: ReadRequest) -> Result<Self> {
        let layout = &request.layout;
        let key = &keys::PARQUET_BY_POSITION;
        let matching =
            if layout.flag(key.name()) || layout.settings.get(key) { Matching::Position } else { Matching::Name };
        let evolution = Evolution::new(matching, layout.settings.zone());
        Ok(Self {
            stages: Stages::new(&request)?,
            pruner: Pruner::new(&request),
            request,
            evolution,
            plans: Mutex::default(),
        })
    }

    fn plan_for(&self, split: &Split, file: &OpenFile) -> Result<Arc<Plan>> {
        if let Some((_, plan)) = self.plans.lock().iter().find(|(path, _)| *path == split.path) {
            return Ok(Arc::clone(plan));
        }
        let plan = Arc::new(self.plan(footer(file)?, split.file_size)?);
        if split.range != (0..split.file_size) {
            let mut plans = self.plans.lock();
            plans.push_front((split.path.clone(), Arc::clone(&plan)));
            plans.truncate(KEPT_PLANS);
        }
        Ok(plan)
    }

    fn plan(&self, stored: ParquetMetaData, file_size: u64) -> Result<Plan> {
        let descriptor = stored.file_metadata().schema_descr();
        let names = descriptor
            .root_schema()
            .get_fields()
            .iter()
            .map(|field| Column::new(field.name(), HiveType::Void))
            .collect_vec();
        let leaves = (0..descriptor.num_columns()).map(|leaf| (leaf, descriptor.column(leaf).physical_type()));
        let leaves = leaves.into_group_map_by(|&(leaf, _)| descriptor.get_column_root_idx(leaf));
        let source = |&position| {
            let root = self.evolution.fields.find(&names, &self.request.layout.columns, position)?;
            Some(Source { root, leaves: leaves.get(&root)?.clone() })
        };
        let sources = self.request.projection.iter().map(source).collect_vec();
        let (int96_zone, metadata) = (self.int96_zone(stored.file_metadata())?, arrow_metadata(stored)?);
        Ok(Plan { groups: self.row_groups(&metadata, &sources, file_size)?, metadata, sources, int96_zone })
    }

    /// Hive and Spark convert a timestamp to UTC, and Hive since 3.1.2 says from which zone. Other writers store it as it is.
    fn int96_zone(&self, file: &FileMetaData) -> Result<Zone> {
        let named = file.key_value_metadata().into_iter().flatten().find(|pair| pair.key == WRITER_ZONE);
        let is_java = file.created_by().is_some_and(|writer| writer.starts_with("parquet-mr"));
        match named.and_then(|pair| pair.value.as_deref()) {
            Some(name) => {
                Zone::named(name).ok_or_else(|| Error::execution(format!("The writer's time zone, {name}, is unknown")))
            }
            None if is_java || !self.request.layout.settings.get(&keys::PARQUET_SKIP_CONVERSION) => Ok(Zone::system()),
            None => Ok(Zone::UTC),
        }
    }

    fn row_groups(
        &self,
        metadata: &ArrowReaderMetadata,
        sources: &[Option<Source>],
        file_size: u64,
    ) -> Result<Vec<(usize, u64)>> {
        let groups = metadata.metadata().row_groups();
        let rows = groups.iter().map(|group| group.num_rows() as u64).collect();
        let keeps = self.pruner.keeps(rows, &|position| {
            bounds(metadata, sources[position].as_ref()?.root, &self.request.columns().nth(position)?.data_type)
        });
        let starts: Vec<_> = groups.iter().map(|group| start_of(group, file_size)).collect::<Result<_>>()?;
        Ok(starts.into_iter().enumerate().filter(|&(group, _)| keeps[group]).collect())
    }

    fn read_group(self: Arc<Self>, file: &OpenFile, plan: Arc<Plan>, group: usize) -> Result<Batches> {
        let total = usize::try_from(plan.metadata.metadata().row_group(group).num_rows()).map_err(|_| miscounted())?;
        let reader = |source: &Source| {
            let (file, metadata) = (file.clone(), plan.metadata.clone());
            guarded(|| ColumnReader::new(Chunk { file, metadata, group, root: source.root, leaf: source.leaves[0].0 }))
        };
        let mut readers: Vec<_> =
            plan.sources.iter().map(|source| source.as_ref().map(reader).transpose()).try_collect()?;
        Ok(Box::new((0..total).step_by(BATCH_ROWS).map(move |start| {
            let rows = BATCH_ROWS.min(total - start);
            self.stages.run(rows, &mut |position, chosen| {
                let column = &self.request.layout.columns[self.request.projection[position]];
                let Some((reader, source)) = readers[position].as_mut().zip(plan.sources[position].as_ref()) else {
                    return Ok(Values::missing(column, chosen.map_or(rows, <[u32]>::len)));
                };
                guarded(|| {
                    reader.read(start, rows, chosen, &|stored| self.convert(&stored, source, plan.int96_zone, column))
                })
            })
        })))
    }

    fn convert(&self, stored: &ArrayRef, source: &Source, zone: Zone, column: &Column) -> Result<ArrayRef> {
        let leaves = &mut source.leaves.iter().map(|&(_, physical)| physical);
        let (array, data_type) = Interpreter { leaves, zone }.interpret(stored)?;
        self.evolution.column(Some((&array, &data_type)), column, array.len())
    }
}

impl Reader for ParquetReader {
    fn read(self: Arc<Self>, split: &Split) -> Result<Batches> {
        if split.file_size == 0 {
            return Ok(Box::new(std::iter::empty()));
        }
        let file = split.open()?;
        let plan = guarded(|| self.plan_for(split, &file))?;
        let groups = guarded(|| Ok(plan.groups_in(split, &file)))?;
        Ok(in_turn(groups, move |group| Arc::clone(&self).read_group(&file, Arc::clone(&plan), group)))
    }

    fn applies_filter(&self) -> bool {
        true
    }

    fn splits(&self, _file: &Split) -> Result<bool> {
        Ok(true)
    }

    fn estimate_rows(&self, file: &Split) -> Option<u64> {
        guarded(|| footer(&file.open()?)).ok()?.file_metadata().num_rows().try_into().ok()
    }
}
