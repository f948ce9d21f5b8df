//! Reads Parquet files: only the columns that are wanted, of only the row groups that can hold a wanted row.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Schema};
use itertools::Itertools;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Type as Physical;
use parquet::file::metadata::{FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::column::{Chunk, ColumnReader};
use super::values::{Interpreter, primitive_type};
use super::{WRITER_ZONE, damaged, int96, miscounted};
use crate::error::{Error, Result};
use crate::formats::columnar::{BATCH_ROWS, Bounds, Evolution, Matching, Pruner, in_turn, wrong_format};
use crate::formats::stages::Stages;
use crate::formats::values::Values;
use crate::formats::{Batches, ReadRequest, Reader, Split};
use crate::settings::keys;
use crate::types::{Column, HiveType, Zone};
use crate::warehouse::OpenFile;

pub struct ParquetReader {
    request: ReadRequest,
    stages: Stages,
    pruner: Pruner,
    evolution: Evolution,
}

/// How one file holds the columns that are wanted.
struct Plan {
    file: OpenFile,
    metadata: ArrowReaderMetadata,
    /// For each wanted column.
    sources: Vec<Option<Source>>,
    int96_zone: Zone,
}

/// A column of a file.
struct Source {
    root: usize,
    /// The positions of its leaves, and their true physical types.
    leaves: Vec<(usize, Physical)>,
}

impl Plan {
    fn announce(&self, groups: &[usize]) {
        let chunks = |&group: &usize| {
            let leaves = self.sources.iter().flatten().flat_map(|source| &source.leaves);
            let ranges =
                leaves.map(move |&(leaf, _)| self.metadata.metadata().row_group(group).column(leaf).byte_range());
            ranges.map(|(start, length)| start..start.saturating_add(length))
        };
        self.file.plan_reads(groups.iter().map(chunks));
    }
}

impl ParquetReader {
    pub fn new(request: ReadRequest) -> Result<Self> {
        let layout = &request.layout;
        let key = &keys::PARQUET_BY_POSITION;
        let matching =
            if layout.flag(key.name()) || layout.settings.get(key) { Matching::Position } else { Matching::Name };
        let evolution = Evolution::new(matching, layout.settings.zone());
        Ok(Self { stages: Stages::new(&request)?, pruner: Pruner::new(&request), request, evolution })
    }

    fn plan(&self, file: OpenFile) -> Result<Plan> {
        let stored = footer(&file)?;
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
        Ok(Plan {
            file,
            sources: self.request.projection.iter().map(source).collect(),
            int96_zone: self.int96_zone(stored.file_metadata())?,
            metadata: arrow_metadata(stored)?,
        })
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

    fn row_groups(&self, plan: &Plan, split: &Split) -> Result<Vec<usize>> {
        let groups = plan.metadata.metadata().row_groups();
        let rows = groups.iter().map(|group| group.num_rows() as u64).collect();
        let keeps = self.pruner.keeps(rows, &|position| {
            bounds(
                &plan.metadata,
                plan.sources[position].as_ref()?.root,
                &self.request.columns().nth(position)?.data_type,
            )
        });
        let starts: Vec<_> = groups.iter().map(|group| start_of(group, split.file_size)).collect::<Result<_>>()?;
        Ok((0..groups.len()).filter(|&group| keeps[group] && split.range.contains(&starts[group])).collect())
    }

    fn read_group(self: Arc<Self>, plan: Arc<Plan>, group: usize) -> Result<Batches> {
        let total = usize::try_from(plan.metadata.metadata().row_group(group).num_rows()).map_err(|_| miscounted())?;
        let reader = |source: &Source| {
            let (file, metadata) = (plan.file.clone(), plan.metadata.clone());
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
        let plan = Arc::new(guarded(|| self.plan(split.open()?))?);
        let groups = guarded(|| self.row_groups(&plan, split).inspect(|groups| plan.announce(groups)))?;
        Ok(in_turn(groups, move |group| Arc::clone(&self).read_group(Arc::clone(&plan), group)))
    }

    fn applies_filter(&self) -> bool {
        true
    }

    fn splits(&self, _file: &Split) -> bool {
        true
    }

    fn estimate_rows(&self, file: &Split) -> Option<u64> {
        guarded(|| footer(&file.open()?)).ok()?.file_metadata().num_rows().try_into().ok()
    }
}

pub fn columns_of(file: &Split) -> Result<Vec<Column>> {
    guarded(|| {
        let stored = footer(&file.open()?)?;
        let leaves =
            stored.file_metadata().schema_descr().columns().iter().map(|leaf| leaf.physical_type()).collect_vec();
        let mut interpreter = Interpreter { leaves: &mut leaves.into_iter(), zone: Zone::UTC };
        let column = |field: &FieldRef| {
            let (_, data_type) = interpreter.interpret(&arrow::array::new_empty_array(field.data_type()))?;
            Ok(Column::new(field.name(), data_type))
        };
        arrow_metadata(stored)?.schema().fields().iter().map(column).collect()
    })
}

fn footer(file: &OpenFile) -> Result<ParquetMetaData> {
    let mut magic = [0; 4];
    if file.read_exact_at(&mut magic, 0).is_err() || !matches!(&magic, b"PAR1" | b"PARE") {
        return Err(wrong_format("a Parquet"));
    }
    ParquetMetaDataReader::new().parse_and_finish(file).map_err(damaged)
}

/// Asks the crate for INT96 as bytes and for strings as views, whatever Arrow schema the writer left in the file.
fn arrow_metadata(stored: ParquetMetaData) -> Result<ArrowReaderMetadata> {
    let file = stored.file_metadata();
    let descriptor = Arc::new(int96::disguise(file.schema_descr())?);
    let view = |field: &FieldRef| match field.data_type() {
        DataType::Utf8 => field.as_ref().clone().with_data_type(DataType::Utf8View),
        DataType::Binary => field.as_ref().clone().with_data_type(DataType::BinaryView),
        _ => field.as_ref().clone(),
    };
    let schema = Schema::new(parquet_to_arrow_schema(&descriptor, None)?.fields().iter().map(view).collect_vec());
    let file = FileMetaData::new(file.version(), file.num_rows(), None, None, descriptor, None);
    let metadata = ParquetMetaData::new(file, stored.into_builder().take_row_groups());
    Ok(ArrowReaderMetadata::try_new(Arc::new(metadata), ArrowReaderOptions::new().with_schema(Arc::new(schema)))?)
}

fn start_of(group: &RowGroupMetaData, file_size: u64) -> Result<u64> {
    let start = group.columns().first().map_or(0, |column| column.data_page_offset());
    u64::try_from(start).ok().filter(|&start| start < file_size).ok_or_else(|| damaged("a row group lies outside it"))
}

/// Floating-point bounds leave out NaN, and old writers ordered bytes as signed, so neither is trusted.
fn bounds(metadata: &ArrowReaderMetadata, root: usize, data_type: &HiveType) -> Option<Bounds> {
    let field = metadata.schema().field(root);
    let stored = primitive_type(field.data_type())?;
    let is_ordered = stored.is_integer() || matches!(stored, HiveType::Decimal(..) | HiveType::String | HiveType::Date);
    if !is_ordered || stored != *data_type || field.data_type().is_unsigned_integer() {
        return None;
    }
    let converter = StatisticsConverter::try_new(field.name(), metadata.schema(), metadata.parquet_schema()).ok()?;
    let converter = converter.with_missing_null_counts_as_zero(false);
    let (groups, leaf) = (metadata.metadata().row_groups(), converter.parquet_column_index()?);
    let mut statistics = groups.iter().filter_map(|group| group.column(leaf).statistics());
    if statistics
        .any(|own| own.is_min_max_deprecated() && !matches!(own.physical_type(), Physical::INT32 | Physical::INT64))
    {
        return None;
    }
    Some(Bounds {
        min: cast(&converter.row_group_mins(groups).ok()?, &data_type.arrow()).ok()?,
        max: cast(&converter.row_group_maxes(groups).ok()?, &data_type.arrow()).ok()?,
        nulls: converter.row_group_null_counts(groups).ok()?,
    })
}

/// The crate trusts some of the lengths in a file, and panics if they are wrong.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("it cannot be decoded")))
}
