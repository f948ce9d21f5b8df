//! Chooses the partitions that a scan reads, from their names alone.

use std::borrow::Cow;

use arrow::array::AsArray;
use datafusion_expr::{BinaryExpr, Expr, Operator};
use itertools::Itertools;

use crate::error::{Error, Result};
use crate::exec::operators::evaluate;
use crate::exec::scan::key_values;
use crate::formats::batch;
use crate::plan::exprs::{all_of, implied, reads_only, terms};
use crate::plan::lower::Layout;
use crate::plan::{Catalog, ColumnId, ColumnSet, Columns, Planner, Scan};
use crate::settings::keys;
use crate::types::HiveType;
use crate::warehouse::{Partition, PartitionFilter, Table, partition_name};

pub fn prune(scan: &mut Scan, planner: &Planner<'_>, columns: &Columns) -> Result<()> {
    if !scan.table.is_partitioned() {
        return Ok(());
    }
    let (table, name) = (&scan.table, scan.table.full_name());
    let keys = &scan.partition_keys().to_vec();
    let key_set: ColumnSet = keys.iter().copied().collect();
    scan.partition_filters = scan.filters.iter().filter_map(|filter| implied(filter, &key_set)).collect();
    scan.filters.retain(|filter| !reads_only(filter, &key_set));
    // A recipe names the partitions itself.
    if matches!(planner.catalog, Catalog::Recorded(_)) {
        return Ok(());
    }
    if scan.partition_filters.is_empty() {
        let what = "Queries against partitioned tables without a partition filter";
        planner.settings().allow(&keys::STRICT_PARTITION_FILTER, what).map_err(|error| error.context(&name))?;
    }
    scan.partitions = matching_partitions(planner, table, keys, &scan.partition_filters, columns)?;
    match usize::try_from(planner.settings().get(&keys::PARTITION_LIMIT)) {
        Ok(limit) if scan.partitions.len() > limit => {
            let count = scan.partitions.len();
            let message = format!("Number of partitions scanned (={count}) on table '{name}' exceeds limit (={limit})");
            Err(Error::semantic(message).hint(format!("The limit is {}.", keys::PARTITION_LIMIT.name())))
        }
        _ => Ok(()),
    }
}

/// `keys` are the table's partition columns, and all that `predicates` read.
fn matching_partitions(
    planner: &Planner<'_>,
    table: &Table,
    keys: &[ColumnId],
    predicates: &[Expr],
    columns: &Columns,
) -> Result<Vec<Partition>> {
    let metastore = planner.warehouse.metastore()?;
    if predicates.is_empty() {
        return metastore.partitions(table, &PartitionFilter::ALL);
    }
    let predicate = all_of(predicates.iter().cloned());
    let conjuncts = terms(predicate.clone(), Operator::And);
    // Other types have several spellings of one value, such as `7` and `07`.
    let exact_text = |key: &ColumnId| {
        let is_text = columns[*key].data_type == HiveType::String;
        conjuncts.iter().find_map(|term| required_text(term, *key)).filter(|_| is_text)
    };
    let names = metastore.partition_names(table, &PartitionFilter(keys.iter().map(exact_text).collect()))?;

    let layout = Layout::new(columns.schema(keys))?;
    let typed = |(key, texts): (&ColumnId, Vec<_>)| key_values(texts, &columns[*key], planner.settings());
    let values = keys.iter().zip(value_texts(&names, keys.len())).map(typed).try_collect()?;
    let verdicts = evaluate(&layout.compile(&predicate)?, &batch(layout.schema(), values, names.len())?)?;
    let chosen = names.into_iter().zip(verdicts.as_boolean()).filter(|(_, verdict)| *verdict == Some(true));
    metastore.partitions_by_names(table, &chosen.map(|(name, _)| name).collect_vec())
}

fn required_text(predicate: &Expr, key: ColumnId) -> Option<String> {
    let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = predicate else { return None };
    let (_, value) =
        [(left, right), (right, left)].into_iter().find(|(column, _)| ColumnId::of(column) == Some(key))?;
    Some(value.as_literal()?.try_as_str()??.to_owned())
}

/// For each key, its value in each partition.
fn value_texts(names: &[String], keys: usize) -> Vec<Vec<Option<Cow<'_, str>>>> {
    let mut texts = vec![Vec::with_capacity(names.len()); keys];
    for name in names {
        let mut values = partition_name::values(name);
        texts.iter_mut().for_each(|texts| texts.push(values.next()));
    }
    texts
}
