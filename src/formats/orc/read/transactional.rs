//! The rows of Hive's transactional tables. Each is wrapped in an event, which a later event for the same row replaces.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Int32Array, Int64Array, StructArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use foldhash::HashMap;
use itertools::izip;
use parking_lot::Mutex;

use super::batch_sizes;
use super::columns::{Decoder, decoder};
use super::file::{OrcFile, Stripe};
use crate::error::{Error, Result};
use crate::formats::acid::{Folder, Snapshot, Writes, row_id_column};
use crate::formats::{Layout, Split};
use crate::types::{Column, HiveType};
use crate::warehouse::{Committed, FilePath, FileStatus, Ids};

/// The fields of an event before `row`.
const FIELDS: [(&str, HiveType); 5] = [
    ("operation", HiveType::Int),
    ("originalTransaction", HiveType::BigInt),
    ("bucket", HiveType::Int),
    ("rowId", HiveType::BigInt),
    ("currentTransaction", HiveType::BigInt),
];
const INSERT: i64 = 0;
/// Only Hive 1 and 2 write these. Later versions write a deletion and an insertion.
const UPDATE: i64 = 1;
const DELETE: i64 = 2;
/// The top bits of `bucket` in Hive 3, which then keeps the bucket's number above the statement's 16 bits.
const BUCKET_CODEC_V1: i64 = 1 << 29;
const MOST_BUCKETS: i64 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct RowId {
    write: i64,
    bucket: i64,
    row: i64,
}

impl RowId {
    fn new(write: i64, bucket: i64, row: i64) -> Self {
        Self { write, bucket: if bucket < BUCKET_CODEC_V1 { BUCKET_CODEC_V1 | bucket << 16 } else { bucket }, row }
    }

    /// Stands for the run of 64 rows that this one is in, and gives its bit there.
    fn in_run(self) -> (Self, u64) {
        (Self { row: self.row >> 6, ..self }, 1 << (self.row & 63))
    }
}

#[derive(Clone, Copy)]
struct Event {
    id: RowId,
    operation: i64,
    write: i64,
}

type Events = Box<dyn FnMut(usize) -> Result<Vec<Event>> + Send>;
/// Says which of the next rows still exist.
pub type Visible = Box<dyn FnMut(usize) -> Result<BooleanArray> + Send>;

/// The number and the type of the struct that holds a table's columns.
pub fn row_of(root: &HiveType) -> (u32, &HiveType) {
    match root {
        HiveType::Struct(fields) if fields.len() == FIELDS.len() + 1 => {
            let matches = |(field, (name, data_type)): (&Column, &(&str, HiveType))| {
                field.name.eq_ignore_ascii_case(name) && field.data_type == *data_type
            };
            if fields.iter().zip(&FIELDS).all(matches) {
                (fields.len() as u32, &fields[FIELDS.len()].data_type)
            } else {
                (0, root)
            }
        }
        _ => (0, root),
    }
}

fn has_events(file: &OrcFile) -> bool {
    row_of(&file.root).0 != 0
}

fn stored_events(stripe: &Stripe, group: usize) -> Result<Events> {
    let decoders = FIELDS.iter().zip(1..).map(|((_, data_type), id)| decoder(stripe, id, data_type, group));
    let mut decoders: Vec<_> = decoders.collect::<Result<_>>()?;
    Ok(Box::new(move |rows| {
        let mut field = |position: usize| -> Result<_> {
            Ok(cast(&decoders[position](rows)?, &DataType::Int64)?.as_primitive::<Int64Type>().values().to_vec())
        };
        let events = izip!(field(0)?, field(1)?, field(2)?, field(3)?, field(4)?);
        Ok(events
            .map(|(operation, first, bucket, row, write)| Event {
                id: RowId::new(first, bucket, row),
                operation,
                write,
            })
            .collect())
    }))
}

/// What has changed in one table or partition.
#[derive(Default)]
struct History {
    /// A bit for each deleted row, by [`RowId::in_run`].
    deleted: HashMap<RowId, u64>,
    /// The last write that updated each row in place.
    updated: HashMap<RowId, i64>,
    /// A plain file's rows have no stored identity. They are numbered on from those of the bucket's earlier files.
    first_ids: HashMap<FilePath, RowId>,
    /// The writes that count, if the files hold others too.
    committed: Option<Ids>,
}

impl History {
    fn load(root: &FilePath, committed: Option<&Committed>) -> Result<Self> {
        let Snapshot { data, deletions, is_mixed, .. } = Snapshot::of_committed(root, committed)?;
        let committed = committed.filter(|_| is_mixed).map(|committed| committed.writes().clone());
        let (mut history, mut numbered) = (Self { committed, ..Self::default() }, HashMap::<RowId, i64>::default());
        for status in deletions.into_iter().chain(data).filter(|status| status.len > 0) {
            let in_file = |error: Error| error.context(status.path.display());
            let file = OrcFile::open(&Split::whole(status.path.clone(), status.len)).map_err(in_file)?;
            if has_events(&file) {
                history.add(&file).map_err(in_file)?;
            } else {
                let origin = origin_of(&status, root);
                let rows = numbered.entry(origin).or_default();
                history.first_ids.insert(status.path, RowId { row: *rows, ..origin });
                *rows = rows.wrapping_add_unsigned(file.footer.number_of_rows());
            }
        }
        Ok(history)
    }

    fn add(&mut self, file: &OrcFile) -> Result<()> {
        let operations = file.footer.statistics.get(1).and_then(|all| all.int_statistics.as_ref());
        if operations.is_some_and(|operations| operations.maximum == Some(INSERT)) {
            return Ok(());
        }
        for stripe in &file.footer.stripes {
            let mut events = stored_events(&file.stripe(stripe)?, 0)?;
            for rows in batch_sizes(stripe.number_of_rows()) {
                events(rows)?.into_iter().for_each(|event| self.record(event));
            }
        }
        Ok(())
    }

    fn record(&mut self, Event { id, operation, write }: Event) {
        if !self.counts(write) {
            return;
        }
        if operation == DELETE {
            let (run, bit) = id.in_run();
            *self.deleted.entry(run).or_default() |= bit;
        } else if operation == UPDATE {
            self.updated.entry(id).and_modify(|latest| *latest = write.max(*latest)).or_insert(write);
        }
    }

    fn counts(&self, write: i64) -> bool {
        self.committed.as_ref().is_none_or(|committed| committed.is_committed(write))
    }

    /// Whether the event holds its row as it is now.
    fn is_current(&self, Event { id, operation, write }: Event) -> bool {
        let (run, bit) = id.in_run();
        self.counts(write)
            && self.deleted.get(&run).is_none_or(|rows| rows & bit == 0)
            && self.updated.get(&id).is_none_or(|&latest| (operation, write) == (UPDATE, latest))
    }
}

/// The first row of a plain file's write and bucket (`OrcRawRecordMerger.TransactionMetaData`).
fn origin_of(file: &FileStatus, root: &FilePath) -> RowId {
    let (write, statement) = match Folder::holding(&file.path, root).map(|folder| folder.writes) {
        None => (0, 0),
        Some(Writes::Base(write)) => (write, 0),
        Some(Writes::Delta { first, statement, .. }) => (first, statement.unwrap_or_default()),
    };
    let bucket = file.name().trim_start_matches("bucket_").split('_').next().and_then(|number| number.parse().ok());
    let id = RowId::new(write, bucket.unwrap_or(0_i64).rem_euclid(MOST_BUCKETS), 0);
    RowId { bucket: id.bucket | statement, ..id }
}

/// The histories of the folders that a scan is reading.
#[derive(Default)]
pub struct Histories(Mutex<HashMap<FilePath, Arc<History>>>);

impl Histories {
    /// `None` if the file is no more than its rows, and their identities are not wanted.
    pub fn of(&self, file: &OrcFile, split: &Split, layout: &Layout, wants_ids: bool) -> Result<Option<Versions>> {
        let parent = split.path.parent().filter(|_| wants_ids);
        let Some(root) = split.layered_in.as_deref().or(parent.as_ref()) else {
            return Ok(None);
        };
        let mut histories = self.0.lock();
        if !histories.contains_key(root) {
            histories.retain(|_, history| Arc::strong_count(history) > 1);
            histories.insert(root.to_owned(), Arc::new(History::load(root, layout.committed.as_deref())?));
        }
        let history = Arc::clone(&histories[root]);
        let first_id = history.first_ids.get(&split.path).copied();
        if first_id.is_none() && !has_events(file) {
            return Err(Error::execution("its folder changed while it was being read"));
        }
        Ok(Some(Versions { history, first_id }))
    }
}

/// Which rows of one file exist, and who they are. Each reading starts at a row group, which is at `first_row` of the file.
pub struct Versions {
    history: Arc<History>,
    /// For a plain file.
    first_id: Option<RowId>,
}

impl Versions {
    /// `None` if every row exists.
    pub fn visible(&self, stripe: &Stripe, group: usize, first_row: u64) -> Result<Option<Visible>> {
        let history = Arc::clone(&self.history);
        if history.deleted.is_empty() && history.updated.is_empty() && history.committed.is_none() {
            return Ok(None);
        }
        let mut events = self.events(stripe, group, first_row)?;
        Ok(Some(Box::new(move |rows| {
            Ok(Vec::from_iter(events(rows)?.into_iter().map(|event| history.is_current(event))).into())
        })))
    }

    /// The values of `ROW__ID`.
    pub fn ids(&self, stripe: &Stripe, group: usize, first_row: u64) -> Result<Decoder> {
        let mut events = self.events(stripe, group, first_row)?;
        let DataType::Struct(fields) = row_id_column().data_type.arrow() else { unreachable!("ROW__ID is a struct") };
        Ok(Box::new(move |rows| {
            let ids = events(rows)?.into_iter().map(|event| event.id);
            let parts: Vec<ArrayRef> = vec![
                Arc::new(Int64Array::from_iter_values(ids.clone().map(|id| id.write))),
                Arc::new(Int32Array::from_iter_values(ids.clone().map(|id| id.bucket as i32))),
                Arc::new(Int64Array::from_iter_values(ids.map(|id| id.row))),
            ];
            Ok(Arc::new(StructArray::try_new(fields.clone(), parts, None)?))
        }))
    }

    fn events(&self, stripe: &Stripe, group: usize, first_row: u64) -> Result<Events> {
        let Some(first) = self.first_id else { return stored_events(stripe, group) };
        let id = move |row| RowId { row: first.row.wrapping_add_unsigned(row), ..first };
        let mut events = (first_row..).map(move |row| Event { id: id(row), operation: INSERT, write: first.write });
        Ok(Box::new(move |rows| Ok(events.by_ref().take(rows).collect())))
    }
}
