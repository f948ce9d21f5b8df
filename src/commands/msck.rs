//! `MSCK`: compares the metastore's partitions with the folders, and can make them agree.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Context, Rows};
use crate::error::{Error, Result};
use crate::settings::keys;
use crate::syntax::ast;
use crate::warehouse::{self, Location, Partition, PartitionFilter, Table, Transaction, partition_name};

/// How a table's partitions differ from its folders.
#[derive(Default)]
pub(super) struct Differences {
    /// Folders that no partition has, as the partitions that they would be.
    pub unknown: Vec<Partition>,
    /// The names of partitions whose folder is gone.
    pub missing: Vec<String>,
    /// What lies among the folders, but cannot be a partition.
    pub strays: Vec<Location>,
}

pub(super) fn recover(context: &Context, name: &ast::TableName) -> Result<Rows> {
    run(context, &ast::Msck { repair: true, table: Some(name.clone()), partition: None, add: true, drop: false })
}

pub(super) fn run(context: &Context, statement: &ast::Msck) -> Result<Rows> {
    let (tables, mut transaction) = context.write(|claims| {
        let tables = match &statement.table {
            Some(name) => vec![context.table(name)?],
            None => context.tables_in(&context.database)?,
        };
        tables.iter().for_each(|table| claims.write_table(table));
        Ok(tables)
    })?;
    let mut report = Report::default();
    for table in tables.iter().filter(|table| table.location.is_some() && !context.check_only) {
        if warehouse::status(&transaction.namespace().path(table.folder()?)?)?.is_none() {
            report.missing_tables.push(table.name.clone());
        }
        let differences = compare(context, table, &context.partition_filter(table, statement.partition.as_ref())?)?;
        check_strays(context, &differences.strays)?;
        report.add(table, differences, statement, &mut transaction);
    }
    if !report.repairs.is_empty() {
        transaction.commit()?;
    }
    Ok(report.into_rows())
}

#[derive(Default)]
struct Report {
    missing_tables: Vec<String>,
    unknown_partitions: Vec<String>,
    missing_partitions: Vec<String>,
    repairs: Vec<String>,
}

impl Report {
    /// Notes a table's differences, and plans the repairs that the statement asks for.
    fn add(&mut self, table: &Table, differences: Differences, statement: &ast::Msck, transaction: &mut Transaction) {
        let label = |name: &String| format!("{}:{name}", table.name);
        let unknown = differences.unknown.iter().map(|partition| label(&partition.name)).collect_vec();
        let missing = differences.missing.iter().map(label).collect_vec();
        if statement.repair && statement.add {
            self.repairs.extend(unknown.iter().map(|label| format!("Repair: Added partition to metastore {label}")));
            transaction.put_partitions(table, differences.unknown);
        }
        if statement.repair && statement.drop {
            let dropped = |label| format!("Repair: Dropped partition from metastore hive.{}.{label}", table.database);
            self.repairs.extend(missing.iter().map(dropped));
            transaction.drop_partitions(table, differences.missing);
        }
        self.unknown_partitions.extend(unknown);
        self.missing_partitions.extend(missing);
    }

    fn into_rows(self) -> Rows {
        let findings = [
            ("Tables missing on filesystem:", self.missing_tables),
            ("Partitions not in metastore:", self.unknown_partitions),
            ("Partitions missing from filesystem:", self.missing_partitions),
        ];
        let findings = findings.into_iter().filter(|(_, names)| !names.is_empty());
        let lines = findings.map(|(heading, names)| format!("{heading}\t{}", names.join("\t")));
        Rows::lines("result", lines.chain(self.repairs))
    }
}

fn check_strays(context: &Context, strays: &[Location]) -> Result<()> {
    let key = &keys::MSCK_PATH_VALIDATION;
    match strays.first() {
        Some(stray) if context.settings.get(key) == "throw" => {
            Err(Error::ddl(format!("Unexpected {stray}: MSCK expects only folders named KEY=VALUE here"))
                .hint(format!("To pass over it: set {}=skip;", key.name())))
        }
        _ => Ok(()),
    }
}

pub(super) fn compare(context: &Context, table: &Table, filter: &PartitionFilter) -> Result<Differences> {
    let mut differences = Differences::default();
    if !table.is_partitioned() {
        return Ok(differences);
    }
    let known = context.metastore()?.partitions(table, &PartitionFilter::ALL)?;
    let is_wanted = |values: &[String]| super::partition_lookup::admits(filter, values, &table.partition_keys);
    let wanted = known.iter().filter(|partition| is_wanted(&partition.values));
    let found = context.look_in(wanted.clone().map(Partition::folder), warehouse::status)?;
    differences
        .missing
        .extend(wanted.zip(found).filter(|(_, found)| found.is_none()).map(|(gone, _)| gone.name.clone()));
    walk(
        context,
        table,
        &known.iter().filter_map(|partition| partition.location.as_ref()).collect(),
        &mut differences,
    )?;
    let mut names: HashSet<String> = known.iter().map(|partition| partition.name.clone()).collect();
    differences.unknown.retain(|partition| is_wanted(&partition.values) && names.insert(partition.name.clone()));
    Ok(differences)
}

/// Finds the folders that are not `known`, one level of keys at a time.
fn walk(context: &Context, table: &Table, known: &HashSet<&Location>, differences: &mut Differences) -> Result<()> {
    let mut folders = vec![(table.folder()?.clone(), Vec::new())];
    for key in &table.partition_keys {
        let listings = context.look_in(folders.iter().map(|(folder, _)| Ok(folder)), warehouse::list)?;
        for ((folder, values), entries) in std::mem::take(&mut folders).into_iter().zip(listings) {
            for entry in entries {
                let name = entry.name();
                let child = folder.join(&name);
                let level = partition_name::split_level(&name).filter(|(written, value)| {
                    entry.is_folder && !value.is_empty() && written.to_lowercase() == key.name
                });
                match level {
                    _ if known.contains(&child) => {}
                    Some((_, value)) => folders.push((child, [values.as_slice(), &[value.into_owned()]].concat())),
                    None if warehouse::is_hidden(&*name) || known.iter().any(|known| child.contains(known)) => {}
                    None => differences.strays.push(child),
                }
            }
        }
    }
    let partition = |(folder, values)| Partition { location: Some(folder), ..table.new_partition(values) };
    differences.unknown.extend(folders.into_iter().map(partition));
    Ok(())
}
