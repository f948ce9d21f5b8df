//! Writes rows to staging, and plans the moves and the changes to the catalog that put them in a table.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use itertools::Itertools;

use super::statistics::{self, Totals};
use super::target::partition_limit;
use super::{Mode, Target};
use crate::commands::part::Part;
use crate::commands::{Context, tables};
use crate::error::{Error, Result};
use crate::exec::Batches;
use crate::exec::write::{self, Buckets, Destination, WrittenFile, WrittenPartition};
use crate::formats::acid::Snapshot;
use crate::formats::registry::TEXTFILE;
use crate::formats::{Layout, ReadRequest, Split};
use crate::plan::Query;
use crate::settings::keys;
use crate::types::HiveType;
use crate::warehouse::{FileStatus, Location, Partition, Transaction};

pub struct Loader<'a> {
    pub(super) context: &'a Context,
    pub(super) transaction: &'a mut Transaction,
    /// The folders that the statement has filled so far, whose listings are thus out of date.
    filled: HashSet<Location>,
    replaced: Replaced,
}

/// The files whose rows `UPDATE`, `DELETE` or `MERGE` gives anew, and the partitions that they are in.
#[derive(Default)]
pub struct Replaced {
    pub files: HashSet<PathBuf>,
    pub partitions: Vec<Partition>,
}

impl<'a> Loader<'a> {
    pub fn new(context: &'a Context, transaction: &'a mut Transaction) -> Self {
        Self { context, transaction, filled: HashSet::new(), replaced: Replaced::default() }
    }

    /// Makes the rows that are appended take the place of these files.
    pub fn replacing(self, replaced: Replaced) -> Self {
        Self { replaced, ..self }
    }

    /// The rows of a query; none if statements are only being checked.
    pub fn start(&self, query: Query) -> Result<Vec<Batches>> {
        let context = self.context;
        if context.check_only { Ok(Vec::new()) } else { query.start_parallel(&context.planner(), &context.engine) }
    }

    /// Stores rows that have the target's columns and types, from streams that are all drained at once.
    pub fn load(
        &mut self,
        target: &Target,
        streams: Vec<impl Iterator<Item = Result<RecordBatch>> + Send>,
    ) -> Result<()> {
        let Target { table, mode, .. } = target;
        let model = self.model(target)?;
        let layout = Layout { columns: table.storage.columns.clone(), ..model.layout(self.context)? };
        let Some(destination) = self.destination(&layout, model.folder()?)? else {
            return self
                .fill_all(target, Vec::from_iter(target.dynamic_keys().is_empty().then(WrittenPartition::default)));
        };
        let destination = Destination {
            partition_keys: target.dynamic_keys().to_vec(),
            buckets: buckets(&model, &layout),
            needs_file: *mode != Mode::Append,
            ..destination
        };
        let written = write::write(streams, &destination)?;
        if written.is_empty() && layout.settings.get(&keys::ERROR_ON_EMPTY_PARTITION) {
            let hint = format!("To allow it: set {}=false;", keys::ERROR_ON_EMPTY_PARTITION.name());
            return Err(Error::execution("This query creates no partitions").hint(hint));
        }
        self.context.monitor.info(match mode {
            Mode::Create => format!("Moving data to directory {}", table.folder()?),
            _ => format!("Loading data to table {target}"),
        });
        self.fill_all(target, written)
    }

    /// What new files must look like: those of the one partition that they join, or else the table's.
    fn model<'t>(&self, target: &'t Target) -> Result<Part<'t>> {
        let Target { table, values, mode } = target;
        let joins_one = *mode == Mode::Append && table.is_partitioned() && target.dynamic_keys().is_empty();
        Ok(Part {
            table,
            partition: if joins_one { self.context.metastore()?.partition(table, values)? } else { None },
        })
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
            default_value: layout.settings.get(&keys::DEFAULT_PARTITION_NAME),
            buckets: None,
            check_partitions: Box::new(partition_limit(&layout.settings, self.replaced.partitions.len())),
            needs_file: true,
            zone: layout.settings.zone(),
        }))
    }

    fn fill_all(&mut self, target: &Target, written: Vec<WrittenPartition>) -> Result<()> {
        let table = &target.table;
        let partitions = if table.is_partitioned() { self.partitions(target, &written)? } else { Vec::new() };
        let mut partitions = partitions.into_iter();
        written.into_iter().try_for_each(|written| {
            self.fill(Part { table, partition: partitions.next() }, written.files, target.mode)
        })?;
        // These lose files and get no rows.
        for partition in std::mem::take(&mut self.replaced.partitions) {
            if !self.filled.contains(partition.folder()?) {
                self.fill(Part { table, partition: Some(partition) }, Vec::new(), target.mode)?;
            }
        }
        match self.replaced.files.iter().next() {
            Some(file) => Err(Error::execution(format!("{} was removed while it was being rewritten", file.display()))),
            None => Ok(()),
        }
    }

    /// The partitions that got rows, as they will be.
    fn partitions(&self, target: &Target, written: &[WrittenPartition]) -> Result<Vec<Partition>> {
        let Target { table, mode, .. } = target;
        let fresh: Vec<_> = written.iter().map(|part| self.new_partition(target, &part.values)).try_collect()?;
        if *mode == Mode::Create {
            return Ok(fresh);
        }
        let names = fresh.iter().map(|partition| partition.name.clone()).collect_vec();
        let existing = self.context.metastore()?.partitions_by_names(table, &names)?;
        if *mode == Mode::Append {
            self.check_additions(target, &existing)?
        } else {
            self.report_replacements(&existing)
        }
        let mut existing: HashMap<_, _> =
            existing.into_iter().map(|partition| (partition.name.clone(), partition)).collect();
        let settle = |fresh: Partition| {
            let mut partition = existing.remove(&fresh.name).unwrap_or(fresh);
            if *mode == Mode::Overwrite {
                partition.storage = Arc::clone(&table.storage);
            } else if partition.storage.buckets != table.storage.buckets && !target.dynamic_keys().is_empty() {
                Arc::make_mut(&mut partition.storage).buckets = None;
            }
            partition
        };
        Ok(fresh.into_iter().map(settle).collect())
    }

    fn new_partition(&self, target: &Target, dynamic: &[String]) -> Result<Partition> {
        let mut values = target.values.clone();
        for (value, key) in dynamic.iter().zip(target.dynamic_keys()) {
            let is_padded = matches!(key.data_type, HiveType::Decimal(..));
            let respelled = if is_padded { self.context.respell(value, &key.data_type)? } else { None };
            values.push(respelled.unwrap_or_else(|| value.clone()));
        }
        Ok(target.table.new_partition(values))
    }

    fn report_replacements(&self, replaced: &[Partition]) {
        const NAMES_SHOWN: usize = 10;
        let names = replaced.iter().take(NAMES_SHOWN).map(|partition| partition.name.as_str());
        let names = names.chain((replaced.len() > NAMES_SHOWN).then_some("...")).format(", ");
        if !replaced.is_empty() {
            self.context.monitor.info(format!("Replacing {} partition(s): {names}", replaced.len()));
        }
    }

    /// A partition keeps its own format and columns when it gets more rows.
    fn check_additions(&self, target: &Target, existing: &[Partition]) -> Result<()> {
        let (storage, monitor) = (&target.table.storage, &self.context.monitor);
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

    /// Plans the files of one folder, and brings its figures up to date.
    fn fill(&mut self, part: Part, mut files: Vec<WrittenFile>, mode: Mode) -> Result<()> {
        let folder = part.folder()?;
        let mut kept = Snapshot::default();
        if mode != Mode::Overwrite {
            kept = Snapshot::of(&self.transaction.namespace().path(folder)?)?;
        }
        if part.table.has_flag("immutable") && !kept.data.is_empty() {
            let problem = "Inserting into a non-empty immutable table is not allowed";
            return Err(Error::numbered(10256, format!("{problem} {}", part.table.name)));
        }
        let replaced = kept.data.extract_if(.., |file| self.replaced.files.remove(&file.path)).collect_vec();
        if kept.is_layered {
            files.splice(..0, self.compact(&part, &std::mem::take(&mut kept.data))?);
        }
        if mode == Mode::Overwrite || kept.is_layered {
            self.transaction.clear_folder(folder)?;
        } else {
            replaced.into_iter().for_each(|file| self.transaction.delete(file.path));
        }
        let is_text = part.storage().input_format == TEXTFILE.input_format;
        let totals = Totals::of_written(&files, is_text).plus(Totals::of_kept(&kept.data, part.properties()));
        let is_known = self.filled.insert(folder.clone()) && self.context.settings.get(&keys::GATHER_STATISTICS);
        self.publish(files, folder)?;
        part.save(self.transaction, |properties, columns| {
            statistics::record(properties, Totals { rows: totals.rows.filter(|_| is_known), ..totals });
            columns.clear();
            tables::touch(properties);
        });
        Ok(())
    }

    pub(super) fn publish(&mut self, files: Vec<WrittenFile>, folder: &Location) -> Result<()> {
        if files.is_empty() {
            self.transaction.create_folder(folder)?;
        }
        files.into_iter().try_for_each(|file| self.transaction.add_file(file.staged, folder, &file.name))
    }

    /// Rewrites Hive's `base_` and `delta_` folders as plain files, since a plain file beside a base does not count.
    fn compact(&mut self, part: &Part, files: &[FileStatus]) -> Result<Vec<WrittenFile>> {
        let layout = part.layout(self.context)?;
        let Some(destination) = self.destination(&layout, part.folder()?)? else { return Ok(Vec::new()) };
        let buckets = buckets(part, &layout);
        let reader = layout.format()?.reader(ReadRequest::all(layout, self.context.monitor.clone()))?;
        let monitor = &self.context.monitor;
        let rows = files.iter().flat_map(|file| {
            let batches = Arc::clone(&reader).read(&Split::whole(file.path.clone(), file.len));
            let batches = batches.unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
            batches
                .map(|batch| monitor.check_cancelled().and(batch).map_err(|error| error.context(file.path.display())))
        });
        Ok(write::write(vec![rows], &Destination { buckets, ..destination })?
            .into_iter()
            .flat_map(|whole| whole.files)
            .collect())
    }
}

fn buckets(part: &Part, layout: &Layout) -> Option<Buckets> {
    let buckets = part.storage().buckets.as_ref()?;
    let position = |name: &String| layout.columns.iter().position(|column| column.name == *name);
    let columns = buckets.columns.iter().filter_map(position).collect_vec();
    let version = part.table.bucketing_version(layout.settings.zone());
    (!columns.is_empty()).then_some(Buckets { count: buckets.count as usize, columns, version })
}
