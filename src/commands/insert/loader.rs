//! Writes rows to staging, and plans the moves and the changes to the catalog that put them in a table.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::RecordBatch;
use itertools::Itertools;

use super::statistics::{self, Totals};
use super::target::partition_limit;
use super::{Mode, Target};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::exec::Batches;
use crate::exec::write::{self, Buckets, Destination, WrittenFile, WrittenPartition};
use crate::formats::acid::Snapshot;
use crate::formats::{self, Layout, ReadRequest, Split};
use crate::plan::Query;
use crate::settings::keys;
use crate::types::HiveType;
use crate::warehouse::{DEFAULT_PARTITION, FileStatus, Location, Partition, Properties, Storage, Table, Transaction};

pub struct Loader<'a> {
    pub(super) context: &'a Context,
    pub(super) transaction: &'a mut Transaction,
    /// The folders that the statement has filled so far, whose listings are thus out of date.
    filled: HashSet<Location>,
}

impl<'a> Loader<'a> {
    pub fn new(context: &'a Context, transaction: &'a mut Transaction) -> Self {
        Self { context, transaction, filled: HashSet::new() }
    }

    /// The rows of a query; none if statements are only being checked.
    pub fn start(&self, query: Query) -> Result<Vec<Batches>> {
        let context = self.context;
        if context.check_only { Ok(Vec::new()) } else { query.start_parallel(&context.planner(), &context.engine) }
    }

    /// Stores rows that have the target's columns and types, from streams that are all drained at once.
    pub fn load(&mut self, target: &Target, streams: Vec<impl Iterator<Item = Result<RecordBatch>> + Send>) -> Result<()> {
        let Target { table, mode, .. } = target;
        let is_static = target.dynamic_keys().is_empty();
        // New files must read like those that a partition has already.
        let appended = match (mode, is_static && table.is_partitioned()) {
            (Mode::Append, true) => self.context.metastore()?.partition(table, &target.values)?,
            _ => None,
        };
        let layout = Layout::of(table, appended.as_ref(), &self.context.settings);
        let layout = Layout { columns: table.storage.columns.clone(), ..layout };
        let mut written = Vec::new();
        if let Some(destination) = self.destination(&layout, appended.as_ref().map_or(table.folder(), Partition::folder)?)? {
            let destination = Destination {
                partition_keys: target.dynamic_keys().to_vec(),
                buckets: self.buckets(table, appended.as_ref().map_or(&table.storage, |partition| &partition.storage)),
                needs_file: *mode != Mode::Append,
                ..destination
            };
            written = write::write(streams, &destination)?;
        } else if is_static {
            written.push(WrittenPartition::default());
        }
        self.context.monitor.info(match mode {
            Mode::Create => format!("Moving data to directory {}", table.folder()?),
            _ => format!("Loading data to table {target}"),
        });
        if table.is_partitioned() { self.fill_partitions(target, written) } else { self.fill_table(target, written) }
    }

    /// For one plain run of files that are bound for `folder`. `None` if statements are only being checked.
    pub(super) fn destination(&mut self, layout: &Layout, folder: &Location) -> Result<Option<Destination>> {
        let output = layout.format()?.output(layout)?;
        if self.context.check_only {
            return Ok(None);
        }
        Ok(Some(Destination {
            output,
            staging: self.transaction.staging(folder)?,
            columns: layout.columns.clone(),
            partition_keys: Vec::new(),
            buckets: None,
            check_partitions: Box::new(partition_limit(&layout.settings)),
            needs_file: true,
            zone: layout.settings.zone(),
        }))
    }

    fn buckets(&self, table: &Table, storage: &Storage) -> Option<Buckets> {
        let buckets = storage.buckets.as_ref()?;
        let position = |name: &String| table.storage.columns.iter().position(|column| column.name == *name);
        let columns = buckets.columns.iter().filter_map(position).collect_vec();
        let version = table.bucket_hash(self.context.settings.zone());
        (!columns.is_empty()).then_some(Buckets { count: buckets.count as usize, columns, version })
    }

    fn fill_table(&mut self, target: &Target, written: Vec<WrittenPartition>) -> Result<()> {
        let mut table = target.table.clone();
        let files = written.into_iter().flat_map(|whole| whole.files).collect();
        self.fill(target, None, files, &mut table.properties)?;
        self.transaction.alter_table(&target.table, table);
        Ok(())
    }

    fn fill_partitions(&mut self, target: &Target, written: Vec<WrittenPartition>) -> Result<()> {
        let Target { table, mode, .. } = target;
        if written.is_empty() && self.context.settings.get(&keys::ERROR_ON_EMPTY_PARTITION) && !self.context.check_only {
            let hint = format!("To allow it: set {}=false;", keys::ERROR_ON_EMPTY_PARTITION.name());
            return Err(Error::execution("This query creates no partitions").hint(hint));
        }
        let fresh: Vec<_> = written.iter().map(|part| self.new_partition(target, &part.values)).try_collect()?;
        let names = fresh.iter().map(|partition| partition.name.clone()).collect_vec();
        let existing = if *mode == Mode::Create { Vec::new() } else { self.context.metastore()?.partitions_by_names(table, &names)? };
        self.report(target, &existing)?;
        let mut existing: HashMap<_, _> = existing.into_iter().map(|partition| (partition.name.clone(), partition)).collect();
        let mut partitions = Vec::new();
        for (fresh, written) in fresh.into_iter().zip(written) {
            let mut partition = existing.remove(&fresh.name).unwrap_or(fresh);
            if *mode != Mode::Append {
                partition.storage = Arc::clone(&table.storage);
            } else if partition.storage.buckets != table.storage.buckets && !target.dynamic_keys().is_empty() {
                Arc::make_mut(&mut partition.storage).buckets = None;
            }
            let mut properties = std::mem::take(&mut partition.properties);
            self.fill(target, Some(&partition), written.files, &mut properties)?;
            partitions.push(Partition { properties, ..partition });
        }
        self.transaction.put_partitions(table, partitions);
        Ok(())
    }

    fn new_partition(&self, target: &Target, dynamic: &[String]) -> Result<Partition> {
        let mut values = target.values.clone();
        for (value, key) in dynamic.iter().zip(target.dynamic_keys()) {
            let is_padded = matches!(key.data_type, HiveType::Decimal(..)) && value != DEFAULT_PARTITION;
            let respelled = if is_padded { self.context.respell(value, &key.data_type)? } else { None };
            values.push(respelled.unwrap_or_else(|| value.clone()));
        }
        Ok(target.table.new_partition(values))
    }

    /// Says what the statement does to the partitions that were there before it, or refuses to mix formats in one.
    fn report(&self, target: &Target, existing: &[Partition]) -> Result<()> {
        const NAMES_SHOWN: usize = 10;
        let (storage, monitor) = (&target.table.storage, &self.context.monitor);
        if target.mode != Mode::Append {
            let names = existing.iter().take(NAMES_SHOWN).map(|partition| &partition.name).format(", ");
            match existing.len() {
                0 => {}
                count @ ..=NAMES_SHOWN => monitor.info(format!("Replacing {count} partition(s): {names}")),
                count => monitor.info(format!("Replacing {count} partition(s): {names}, ...")),
            }
            return Ok(());
        }
        let is_foreign = |old: &&Partition| {
            (&old.storage.input_format, &old.storage.serde, &old.storage.serde_properties)
                != (&storage.input_format, &storage.serde, &storage.serde_properties)
        };
        if let Some(old) = existing.iter().find(is_foreign).filter(|_| !target.dynamic_keys().is_empty()) {
            return Err(Error::execution(format!("Partition {} is stored in another format than its table", old.name))
                .hint("Name all its values in the PARTITION clause, or replace it with INSERT OVERWRITE."));
        }
        if let Some(old) = existing.iter().find(|old| old.storage.columns.len() < storage.columns.len()) {
            monitor.notice(format!(
                "Partition {} has fewer columns than its table, and the others will read as NULL. To give it them all, \
                 use ALTER TABLE ... REPLACE COLUMNS (...) CASCADE.",
                old.name
            ));
        }
        Ok(())
    }

    /// Plans the files of one folder, and brings the figures among its `properties` up to date.
    fn fill(&mut self, target: &Target, partition: Option<&Partition>, mut files: Vec<WrittenFile>, properties: &mut Properties) -> Result<()> {
        let table = &target.table;
        let folder = partition.map_or(table.folder(), Partition::folder)?;
        let mut kept = Vec::new();
        if target.mode != Mode::Overwrite {
            let snapshot = Snapshot::of(&self.transaction.namespace().path(folder)?)?;
            if table.has_flag("immutable") && !snapshot.data.is_empty() {
                let problem = "Inserting into a non-empty immutable table is not allowed";
                return Err(Error::numbered(10256, format!("{problem} {}", table.name)));
            }
            if snapshot.is_layered {
                files.splice(..0, self.compact(table, partition, &snapshot.data)?);
                self.transaction.clear_folder(folder)?;
            } else {
                kept = snapshot.data;
            }
        } else {
            self.transaction.clear_folder(folder)?;
        }
        let is_text = table.storage.input_format == formats::registry::TEXTFILE.input_format;
        let totals = Totals::of_written(&files, is_text).plus(Totals::of_kept(&kept, properties));
        let is_known = self.filled.insert(folder.clone()) && self.context.settings.get(&keys::GATHER_STATISTICS);
        statistics::record(properties, Totals { rows: totals.rows.filter(|_| is_known), ..totals });
        self.publish(files, folder)
    }

    pub(super) fn publish(&mut self, files: Vec<WrittenFile>, folder: &Location) -> Result<()> {
        if files.is_empty() {
            self.transaction.create_folder(folder)?;
        }
        files.into_iter().try_for_each(|file| self.transaction.add_file(file.staged, folder, &file.name))
    }

    /// Rewrites Hive's `base_` and `delta_` folders as plain files, since a plain file beside a base does not count.
    fn compact(&mut self, table: &Table, partition: Option<&Partition>, files: &[FileStatus]) -> Result<Vec<WrittenFile>> {
        let layout = Layout::of(table, partition, &self.context.settings);
        let Some(destination) = self.destination(&layout, partition.map_or(table.folder(), Partition::folder)?)? else {
            return Ok(Vec::new());
        };
        let buckets = self.buckets(table, partition.map_or(&table.storage, |partition| &partition.storage));
        let reader = layout.format()?.reader(ReadRequest::all(layout, self.context.monitor.clone()))?;
        let monitor = &self.context.monitor;
        let rows = files.iter().flat_map(|file| {
            let batches = Arc::clone(&reader).read(&Split::whole(file.path.clone(), file.len));
            let batches = batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
            batches.map(|batch| monitor.check_cancelled().and(batch).map_err(|error| error.context(file.path.display())))
        });
        Ok(write::write(vec![rows], &Destination { buckets, ..destination })?.into_iter().flat_map(|whole| whole.files).collect())
    }
}
