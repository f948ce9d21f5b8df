//! `ADD PARTITION` and `DROP PARTITION`.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Scalar, StringViewArray};
use arrow::compute::kernels::cmp;
use arrow::compute::{and_kleene, is_not_null, is_null};
use itertools::{Itertools, izip};

use crate::commands::partition_spec::key_index;
use crate::commands::{Context, tables};
use crate::error::{Error, Result};
use crate::syntax::ast::{self, BinaryOperator};
use crate::types::{self, Column, HiveType};
use crate::warehouse::{DEFAULT_PARTITION, Location, Partition, PartitionFilter, Table, Transaction, partition_name};

pub(super) fn add(
    context: &Context,
    name: &ast::TableName,
    specs: &[(ast::PartitionSpec, Option<ast::Text>)],
    if_not_exists: bool,
) -> Result<()> {
    let (table, mut transaction) = context.write_table(name)?;
    let wanted: Vec<Partition> =
        specs.iter().map(|(spec, path)| new_partition(context, &table, spec, path.as_ref())).try_collect()?;
    let names = context.known_names(&table, &wanted)?;
    let existing = context.metastore()?.partitions_by_names(&table, &names)?;
    let mut taken: HashSet<String> = existing.into_iter().map(|partition| partition.name).collect();
    let mut added = Vec::new();
    for (partition, name, (spec, _)) in izip!(wanted, names, specs) {
        if taken.insert(name.clone()) {
            added.push(partition);
        } else if !if_not_exists {
            let error = Error::ddl(format!("AlreadyExistsException(message:Partition already exists: {name})"));
            return Err(error.at(spec.span).hint("Write ADD IF NOT EXISTS PARTITION to allow that."));
        }
    }
    if added.is_empty() {
        return Ok(());
    }
    // That the table is out of reach was said when it was created.
    let (namespace, root) = (transaction.namespace(), table.location.as_ref());
    let is_known =
        |folder: &Location| root.is_some_and(|root| root.contains(folder)) && namespace.out_of_reach(folder).is_some();
    let folders = added.iter().filter_map(|partition| partition.location.as_ref());
    let folders = folders.filter(|folder| !is_known(folder)).collect_vec();
    context.create_folders(&mut transaction, &folders)?;
    transaction.put_partitions(&table, added);
    transaction.commit()
}

fn new_partition(
    context: &Context,
    table: &Table,
    spec: &ast::PartitionSpec,
    path: Option<&ast::Text>,
) -> Result<Partition> {
    let mut partition = table.new_partition(context.partition_values(table, spec)?);
    tables::touch(&mut partition.properties);
    if let Some(path) = path {
        let root =
            table.folder().map_err(|_| Error::semantic("LOCATION clause illegal for view partition").at(path.span))?;
        let is_relative = !path.value.is_empty() && Location::parse(&path.value).is_err();
        partition.location = Some(if is_relative { root.join(&path.value) } else { context.location(path, false)? });
    }
    Ok(partition)
}

pub(super) fn drop(
    context: &Context,
    name: &ast::TableName,
    filters: &[ast::PartitionFilter],
    if_exists: bool,
    purge: bool,
) -> Result<()> {
    let (table, mut transaction) = context.write_table(name)?;
    let mut chosen = BTreeSet::new();
    for filter in filters {
        let matches = matching(context, &table, filter)?;
        if matches.is_empty() && !context.may_be_missing(if_exists) {
            let message = format!("Partition not found {}", context.text_at(filter.span));
            return Err(Error::numbered(10006, message).at(filter.span));
        }
        chosen.extend(matches);
    }
    let names = Vec::from_iter(chosen);
    if names.is_empty() {
        return Ok(());
    }
    if purge || table.has_flag("auto.purge") {
        transaction.purge();
    }
    if tables::owns_files(&table) {
        remove_folders(&mut transaction, &table, &context.metastore()?.partitions_by_names(&table, &names)?)?;
    }
    transaction.drop_partitions(&table, names.clone());
    transaction.commit()?;
    names.iter().for_each(|name| context.monitor.info(format!("Dropped the partition {name}")));
    Ok(())
}

fn remove_folders(transaction: &mut Transaction, table: &Table, partitions: &[Partition]) -> Result<()> {
    for folder in partitions.iter().filter_map(|partition| partition.location.as_ref()) {
        if transaction.namespace().out_of_reach(folder).is_none() {
            transaction.remove_folder(folder)?;
            transaction.remove_empty_parents(folder, table.folder()?)?;
        }
    }
    Ok(())
}

/// The names of the partitions that meet every condition of the filter.
fn matching(context: &Context, table: &Table, filter: &ast::PartitionFilter) -> Result<Vec<String>> {
    let names = context.metastore()?.partition_names(table, &exact_values(context, table, filter)?)?;
    let mut matches = BooleanArray::from(vec![true; names.len()]);
    for (column, operator, literal) in &filter.conditions {
        let index = key_index(table, column)?;
        let key = &table.partition_keys[index];
        let typed = |texts: StringViewArray| {
            types::cast(&(Arc::new(texts) as ArrayRef), &HiveType::String, &key.data_type, context.settings.zone())
        };
        let texts =
            names.iter().map(|name| partition_name::values(name).nth(index).filter(|value| value != DEFAULT_PARTITION));
        let texts: StringViewArray = texts.collect();
        let wanted = context.partition_value(key, literal)?;
        let met = if wanted == DEFAULT_PARTITION {
            compare_with_default(&texts, *operator)
        } else {
            compare(&typed(texts)?, *operator, &Scalar::new(typed(StringViewArray::from_iter_values([wanted]))?))
        };
        matches = and_kleene(&matches, &met.map_err(|error| error.at(literal.span))?)?;
    }
    Ok(names.into_iter().zip(&matches).filter(|(_, is_met)| *is_met == Some(true)).map(|(name, _)| name).collect())
}

/// The part of a filter that the metastore can apply. Only a string has just one spelling.
fn exact_values(context: &Context, table: &Table, filter: &ast::PartitionFilter) -> Result<PartitionFilter> {
    let value = |key: &Column| {
        let mut equalities = filter.conditions.iter().filter(|(_, operator, _)| *operator == BinaryOperator::Equal);
        let found = equalities.find(|(column, ..)| column.name == key.name && key.data_type == HiveType::String);
        found.map(|(.., literal)| context.partition_value(key, literal)).transpose()
    };
    table.partition_keys.iter().map(value).try_collect().map(PartitionFilter)
}

fn compare(values: &ArrayRef, operator: BinaryOperator, wanted: &Scalar<ArrayRef>) -> Result<BooleanArray> {
    let kernel = match operator {
        BinaryOperator::Equal | BinaryOperator::NullSafeEqual => cmp::eq,
        BinaryOperator::NotEqual => cmp::neq,
        BinaryOperator::Less => cmp::lt,
        BinaryOperator::LessOrEqual => cmp::lt_eq,
        BinaryOperator::Greater => cmp::gt,
        BinaryOperator::GreaterOrEqual => cmp::gt_eq,
        other => return Err(Error::unsupported(format!("'{}' in DROP PARTITION", other.name()))),
    };
    Ok(kernel(values, wanted)?)
}

fn compare_with_default(values: &StringViewArray, operator: BinaryOperator) -> Result<BooleanArray> {
    match operator {
        BinaryOperator::Equal => Ok(is_null(values)?),
        BinaryOperator::NotEqual => Ok(is_not_null(values)?),
        _ => Err(Error::semantic("Only '=' or '!=' is allowed for the default partition")),
    }
}
