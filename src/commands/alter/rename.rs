//! The actions that move folders: renaming a table or partition, and `EXCHANGE PARTITION`.

use itertools::Itertools;

use super::record_change;
use crate::commands::Context;
use crate::commands::tables::{self, constraints};
use crate::error::{Error, Result};
use crate::syntax::ast;
use crate::warehouse::{Location, Partition, PartitionFilter, Table, TableKind, Transaction};

pub(super) fn table(context: &Context, name: &ast::TableName, new_name: &ast::TableName) -> Result<()> {
    let full_name = |name: &ast::TableName| format!("{}.{}", name.database_or(&context.database), name.name);
    if full_name(name) == full_name(new_name) {
        return Ok(());
    }
    let ((old, new, children), mut transaction) = context.write(|claims| {
        let old = context.claim_table(name, claims)?;
        let (named, database) = context.new_table(new_name)?;
        if let Some(existing) = context.claim_name(new_name, old.temporary, claims)? {
            let message = format!("Unable to alter table. new table {} already exists", existing.full_name());
            return Err(Error::ddl(message).at(new_name.span()));
        }
        let mut new = Table { database: named.database, name: named.name, ..old.clone() };
        if follows_its_name(context, &old, name)? {
            new.location = Some(context.namespace()?.table_location(&database, &new.name)?);
        }
        record_change(&mut new.properties);
        claims.write_table(&new);
        let children = constraints::children(context, &old)?;
        children.iter().for_each(|child| claims.write_table(child));
        Ok((old, new, children))
    })?;
    if let Some((from, to)) = old.location.as_ref().zip(new.location.as_ref()).filter(|(from, to)| from != to) {
        transaction.move_folder(from, to)?;
        let mut partitions = context.metastore()?.partitions(&old, &PartitionFilter::ALL)?;
        for folder in partitions.iter_mut().filter_map(|partition| partition.location.as_mut()) {
            if let Some(relative) = folder.relative_to(from) {
                *folder = to.join(relative);
            }
        }
        transaction.put_partitions(&old, partitions);
    }
    for child in children {
        transaction.alter_table(&child, constraints::with_references_moved(&child, &old, &new));
    }
    transaction.alter_table(&old, constraints::with_references_moved(&new, &old, &new));
    transaction.commit()
}

/// Whether the table's folder moves when it is renamed: it is managed, and lies where its name put it.
fn follows_its_name(context: &Context, table: &Table, name: &ast::TableName) -> Result<bool> {
    let default = context.namespace()?.table_location(&context.database(name.database.as_ref())?, &table.name)?;
    Ok(table.kind != TableKind::External && table.location == Some(default))
}

pub(super) fn partition(context: &Context, statement: &ast::AlterTable, new_spec: &ast::PartitionSpec) -> Result<()> {
    let spec = statement.partition.as_ref().ok_or_else(|| {
        Error::semantic("RENAME PARTITION Missing Source")
            .hint("Write ALTER TABLE t PARTITION (…) RENAME TO PARTITION (…).")
    })?;
    let (table, mut transaction) = context.write_table(&statement.table)?;
    let old = context.partition(&table, spec)?;
    let Partition { name, values, location, .. } = table.new_partition(context.partition_values(&table, new_spec)?);
    if context.metastore()?.partition(&table, &values)?.is_some() {
        return Err(
            Error::ddl(format!("Unable to rename partition. Partition already exists: {name}")).at(new_spec.span)
        );
    }
    let mut new = Partition { name, values, ..old.clone() };
    if table.kind == TableKind::Managed {
        new.location = location;
        move_folder(&mut transaction, &table, old.folder()?, new.folder()?)?;
    }
    transaction.drop_partitions(&table, vec![old.name]);
    transaction.put_partitions(&table, vec![new]);
    transaction.commit()
}

pub(super) fn exchange(
    context: &Context,
    name: &ast::TableName,
    spec: &ast::PartitionSpec,
    source_name: &ast::TableName,
) -> Result<()> {
    let ((target, source), mut transaction) =
        context.write(|claims| Ok((context.claim_table(name, claims)?, context.claim_table(source_name, claims)?)))?;
    check_exchangeable(&target, &source).map_err(|error| error.at(source_name.span()))?;
    let filter = context.partition_filter(&source, Some(spec))?;
    if filter.0.iter().tuple_windows().any(|(parent, child)| parent.is_none() && child.is_some()) {
        return Err(Error::numbered(10234, "Partition values specified are not continuous.").at(spec.span));
    }
    let mut partitions = context.partitions(&source, Some(spec))?;
    if let Some(existing) = context.metastore()?.partition_names(&target, &filter)?.first() {
        return Err(
            Error::numbered(10118, format!("Partition already exists [{}({existing})]", target.name)).at(spec.span)
        );
    }
    transaction.drop_partitions(&source, partitions.iter().map(|partition| partition.name.clone()).collect());
    for partition in &mut partitions {
        let folder = target.folder()?.join(&partition.name);
        move_folder(&mut transaction, &source, partition.folder()?, &folder)?;
        partition.location = Some(folder);
    }
    transaction.put_partitions(&target, partitions);
    transaction.commit()
}

fn check_exchangeable(target: &Table, source: &Table) -> Result<()> {
    if [target, source].iter().any(|table| table.has_flag(tables::TRANSACTIONAL)) {
        return Err(Error::numbered(10236, "Exchange partition is not allowed with transactional tables."));
    }
    let schema = |table: &Table| {
        let columns = table.all_columns().map(|column| (column.name.clone(), column.data_type.clone()));
        (table.partition_keys.len(), columns.collect_vec())
    };
    if schema(target) != schema(source) {
        return Err(Error::numbered(
            10235,
            "Tables have incompatible schemas and their partitions cannot be exchanged.",
        ));
    }
    Ok(())
}

fn move_folder(transaction: &mut Transaction, table: &Table, from: &Location, to: &Location) -> Result<()> {
    if from == to {
        return Ok(());
    }
    transaction.move_folder(from, to)?;
    transaction.remove_empty_parents(from, table.folder()?)
}
