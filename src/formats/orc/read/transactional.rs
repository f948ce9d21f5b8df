//! The rows of Hive's transactional tables. Each is wrapped in an event, which a later event for the same row replaces.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{AsArray, BooleanArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use foldhash::HashMap;
use itertools::izip;
use parking_lot::Mutex;

use super::batch_sizes;
use super::columns::decoder;
use super::file::{OrcFile, Stripe};
use crate::error::Result;
use crate::formats::acid::{Folder, Snapshot};
use crate::formats::{Layout, Split};
use crate::types::HiveType;
use crate::warehouse::FileStatus;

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
/// The top bits of `bucket` in Hive 3, which then keeps the bucket's number above the statement's 16 bits.
const BUCKET_CODEC_V1: i64 = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct RowId {
    write: i64,
    bucket: i64,
    row: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    write: i64,
    operation: i64,
}

type Events = Box<dyn FnMut(usize) -> Result<Vec<(RowId, Change)>> + Send>;
/// Says which of the next rows still exist.
pub type Visible = Box<dyn FnMut(usize) -> Result<BooleanArray> + Send>;

/// The number and the type of the struct that holds a table's columns.
pub fn row_of(root: &HiveType) -> (u32, &HiveType) {
    match root {
        HiveType::Struct(fields) if fields.len() == FIELDS.len() + 1 => {
            let matches = |(field, (name, data_type)): (&crate::types::Column, &(&str, HiveType))| {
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

fn events(stripe: &Stripe, group: usize) -> Result<Events> {
    let decoders = FIELDS.iter().zip(1..).map(|((_, data_type), id)| decoder(stripe, id, data_type, group));
    let mut decoders: Vec<_> = decoders.collect::<Result<_>>()?;
    Ok(Box::new(move |rows| {
        let mut field = |position: usize| -> Result<_> {
            Ok(cast(&decoders[position](rows)?, &DataType::Int64)?.as_primitive::<Int64Type>().values().to_vec())
        };
        let events = izip!(field(0)?, field(1)?, field(2)?, field(3)?, field(4)?);
        Ok(events
            .map(|(operation, first, bucket, row, write)| (RowId::new(first, bucket, row), Change { write, operation }))
            .collect())
    }))
}

impl RowId {
    fn new(write: i64, bucket: i64, row: i64) -> Self {
        Self { write, bucket: if bucket < BUCKET_CODEC_V1 { BUCKET_CODEC_V1 | bucket << 16 } else { bucket }, row }
    }
}

/// What has changed in one table or partition.
struct History {
    data: Vec<FileStatus>,
    /// The last change to each row that was updated or deleted.
    latest: HashMap<RowId, Change>,
}

impl History {
    fn load(root: &Path) -> Result<Self> {
        let Snapshot { data, deletions, is_layered } = Snapshot::of(root)?;
        let mut history = Self { data: Vec::new(), latest: HashMap::default() };
        for status in deletions.iter().chain(&data).filter(|status| is_layered && status.len > 0) {
            history.add(&open(status)?).map_err(|error| error.context(status.path.display()))?;
        }
        Ok(Self { data, ..history })
    }

    fn add(&mut self, file: &OrcFile) -> Result<()> {
        let operations = file.footer.statistics.get(1).and_then(|all| all.int_statistics.as_ref());
        if !has_events(file) || operations.is_some_and(|operations| operations.maximum == Some(INSERT)) {
            return Ok(());
        }
        for stripe in &file.footer.stripes {
            let mut events = events(&file.stripe(stripe)?, 0)?;
            for rows in batch_sizes(stripe.number_of_rows()) {
                for (id, change) in events(rows)?.into_iter().filter(|(_, change)| change.operation != INSERT) {
                    self.latest.entry(id).and_modify(|latest| *latest = change.max(*latest)).or_insert(change);
                }
            }
        }
        Ok(())
    }

    /// A plain file's rows have no stored identity. They are numbered on from those of the bucket's earlier files.
    fn first_id(&self, path: &Path, folder: Option<Folder>) -> Result<RowId> {
        let bucket_of = |path: &Path| path.file_name()?.to_str()?.split('_').next()?.parse::<i64>().ok();
        let is_earlier = |other: &&FileStatus| {
            other.len > 0 && bucket_of(&other.path) == bucket_of(path) && folder_of(&other.path).1 == folder
        };
        let earlier = self.data.iter().take_while(|other| other.path != path).filter(is_earlier);
        let row = earlier.map(|other| Ok(open(other)?.footer.number_of_rows() as i64)).sum::<Result<_>>()?;
        let (write, statement) = match folder {
            None => (0, 0),
            Some(Folder::Base(write)) => (write, 0),
            Some(Folder::Delta { first, statement, .. }) => (first, statement.unwrap_or_default()),
        };
        let id = RowId::new(write as i64, bucket_of(path).unwrap_or_default() % (1 << 12), row);
        Ok(RowId { bucket: id.bucket | statement as i64, ..id })
    }
}

fn open(status: &FileStatus) -> Result<OrcFile> {
    OrcFile::open(&Split::whole(status.path.clone(), status.len)).map_err(|error| error.context(status.path.display()))
}

/// The folder of the table or partition that a file belongs to, and Hive's folder between the two.
fn folder_of(file: &Path) -> (&Path, Option<Folder>) {
    let parent = file.parent().unwrap_or(file);
    let folder = parent.file_name().and_then(|name| Folder::named(name.to_str()?));
    (folder.and(parent.parent()).unwrap_or(parent), folder)
}

/// The histories that a scan has loaded, by folder.
#[derive(Default)]
pub struct Deletions(Mutex<HashMap<PathBuf, Arc<History>>>);

impl Deletions {
    /// `None` if every row of the file exists.
    pub fn visibility(&self, file: &OrcFile, split: &Split, layout: &Layout) -> Result<Option<Visibility>> {
        let (root, folder) = folder_of(&split.path);
        if folder.is_none() && !layout.flag("transactional") {
            return Ok(None);
        }
        let mut histories = self.0.lock();
        if !histories.contains_key(root) {
            histories.insert(root.to_owned(), Arc::new(History::load(root)?));
        }
        let history = Arc::clone(&histories[root]);
        if history.latest.is_empty() {
            return Ok(None);
        }
        let first_id = (!has_events(file)).then(|| history.first_id(&split.path, folder)).transpose()?;
        Ok(Some(Visibility { history, first_id }))
    }
}

pub struct Visibility {
    history: Arc<History>,
    /// For a plain file.
    first_id: Option<RowId>,
}

impl Visibility {
    /// From the start of a row group, which is at `first_row` of the file.
    pub fn rows(&self, stripe: &Stripe, group: usize, first_row: u64) -> Result<Visible> {
        let history = Arc::clone(&self.history);
        if let Some(first) = self.first_id {
            let mut ids = (first.row + first_row as i64..).map(move |row| RowId { row, ..first });
            return Ok(Box::new(move |rows| {
                Ok(Vec::from_iter(ids.by_ref().take(rows).map(|id| !history.latest.contains_key(&id))).into())
            }));
        }
        let mut events = events(stripe, group)?;
        Ok(Box::new(move |rows| {
            let exists = |(id, change): (RowId, Change)| {
                history.latest.get(&id).is_none_or(|&latest| latest == change && change.operation == UPDATE)
            };
            Ok(Vec::from_iter(events(rows)?.into_iter().map(exists)).into())
        }))
    }
}
