//! The edits that each statement made on the server, in a file named by its number.
//!
//! An edit is on disk before it is sent. The file of a statement that is not in the history is thus the journal of an
//! interrupted commit, and any other is what `UNDO` needs. Each holds Thrift structs, one after another.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::PathBuf;

use thrift::protocol::{TBinaryInputProtocol, TBinaryOutputProtocol};

use super::client::arguments;
use super::edit::{Edit, Kind, Object};
use crate::warehouse::thrift::{Record, Value};

pub struct Ledger(pub PathBuf);

/// One statement's file, being written.
pub struct Page {
    file: File,
    last_start: u64,
}

impl Ledger {
    pub fn path(&self, commit: i64) -> PathBuf {
        self.0.join(commit.to_string())
    }

    pub fn create(&self, commit: i64) -> io::Result<Page> {
        fs::create_dir_all(&self.0)?;
        let file = File::create(self.path(commit))?;
        self.sync().map(|()| Page { file, last_start: 0 })
    }

    /// An edit that was cut short was never sent.
    pub fn read(&self, commit: i64) -> io::Result<Vec<Edit>> {
        let bytes = match fs::read(self.path(commit)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let mut input = TBinaryInputProtocol::new(bytes.as_slice(), true);
        Ok(std::iter::from_fn(|| decode(&Record::read(&mut input).ok()?)).collect())
    }

    /// Synced, since the next statement takes the same number, and must not be credited with these edits.
    pub fn remove(&self, commit: i64) -> io::Result<()> {
        fs::remove_file(self.path(commit)).and_then(|()| self.sync())
    }

    pub fn retain(&self, is_needed: impl Fn(i64) -> bool) -> io::Result<()> {
        for entry in fs::read_dir(&self.0)? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().parse().is_ok_and(|commit| !is_needed(commit)) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        File::open(&self.0)?.sync_all()
    }
}

impl Page {
    pub fn append(&mut self, edit: &Edit) -> io::Result<()> {
        let mut bytes = Vec::new();
        encode(edit).write(&mut TBinaryOutputProtocol::new(&mut bytes, true)).map_err(io::Error::other)?;
        self.last_start = self.file.stream_position()?;
        self.file.write_all(&bytes)?;
        self.file.sync_data()
    }

    /// Takes back the last edit, which the server has refused. To reverse it might remove another client's like object.
    pub fn retract(self) -> io::Result<()> {
        self.file.set_len(self.last_start).and_then(|()| self.file.sync_data())
    }
}

fn encode(Edit { kind, table, partition, objects }: &Edit) -> Record {
    let object = |Object { name, before, after }: &Object| {
        Record::new().with(1, name).with_optional(2, before.clone()).with_optional(3, after.clone())
    };
    let objects = Value::of_records(objects.iter().map(object));
    arguments([(*kind as i32).into(), (&table.0).into(), (&table.1).into(), partition.into(), objects])
}

fn decode(edit: &Record) -> Option<Edit> {
    let object = |object: &Record| {
        let [before, after] = [2, 3].map(|field| object.get(field).map(Value::record).cloned());
        Object { name: object.text(1), before, after }
    };
    Some(Edit {
        kind: *Kind::ALL.get(edit.integer(1)? as usize)?,
        table: (edit.text(2), edit.text(3)),
        partition: edit.text(4),
        objects: edit.records(5).map(object).collect(),
    })
}
