//! From `PARTITION (…)` clauses to the values that the metastore holds.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use itertools::Itertools;

use super::Context;
use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::syntax::ast::{self, ExprKind, Literal, UnaryOperator};
use crate::types::{self, Column, Formatter, HiveType};
use crate::warehouse::{DEFAULT_PARTITION, Partition, PartitionFilter, Table};

impl Context {
    /// For each partition key in the table's order, its value, or `None` if it is dynamic or left out.
    pub(super) fn partition_filter(&self, table: &Table, spec: Option<&ast::PartitionSpec>) -> Result<PartitionFilter> {
        let mut values = vec![None; table.partition_keys.len()];
        let given = spec.iter().flat_map(|spec| &spec.values);
        if let Some(repeated) = given.clone().duplicates_by(|value| &value.column.name).next() {
            let message = format!("Partition column {} is given twice", repeated.column);
            return Err(Error::semantic(message).at(repeated.column.span));
        }
        for ast::PartitionValue { column, value } in given {
            let index = key_index(table, column)?;
            let key = &table.partition_keys[index];
            values[index] = value.as_ref().map(|value| self.partition_value(key, value)).transpose()?;
        }
        Ok(PartitionFilter(values))
    }

    /// The values of a spec that must name one partition, which need not exist.
    pub(super) fn partition_values(&self, table: &Table, spec: &ast::PartitionSpec) -> Result<Vec<String>> {
        let PartitionFilter(values) = self.partition_filter(table, Some(spec))?;
        let complete = |(value, key): (Option<String>, &Column)| {
            value.ok_or_else(|| {
                let message = format!(
                    "Partition spec {} doesn't contain all ({}) partition columns",
                    self.spelled(spec),
                    table.partition_keys.len()
                );
                Error::semantic(message).at(spec.span).hint(format!("Give a value for {}.", key.name))
            })
        };
        values.into_iter().zip(&table.partition_keys).map(complete).collect()
    }

    /// The one partition that a spec names, or else Error 10006.
    pub(super) fn partition(&self, table: &Table, spec: &ast::PartitionSpec) -> Result<Partition> {
        let values = self.partition_values(table, spec)?;
        let found = self.find_partition(table, &values)?;
        // A check makes no dynamic partitions, so any might exist in a real run.
        found
            .or_else(|| self.check_only.then(|| table.new_partition(values)))
            .ok_or_else(|| self.partition_not_found(spec))
    }

    /// The partitions under a spec that may be partial, or else Error 10006. With no spec, all there are.
    pub(super) fn partitions(&self, table: &Table, spec: Option<&ast::PartitionSpec>) -> Result<Vec<Partition>> {
        let partitions = self.matching_partitions(table, &self.partition_filter(table, spec)?)?;
        match spec {
            Some(spec) if partitions.is_empty() && !self.check_only => Err(self.partition_not_found(spec)),
            _ => Ok(partitions),
        }
    }

    pub(super) fn partition_not_found(&self, spec: &ast::PartitionSpec) -> Error {
        Error::numbered(10006, format!("Partition not found {}", self.spelled(spec))).at(spec.span)
    }

    /// A spec as Hive's messages show it: `{dt=2021, hr=null}`.
    fn spelled(&self, spec: &ast::PartitionSpec) -> String {
        let pairs = spec.values.iter().map(|ast::PartitionValue { column, value }| {
            let text = value.as_ref().and_then(|value| self.literal(value).ok());
            format!("{column}={}", text.map_or("null".to_owned(), |(text, _)| text))
        });
        format!("{{{}}}", pairs.format(", "))
    }

    /// A literal in the one spelling that the key's type gives it, so that `m='09'` and `m=9` are the same partition.
    pub(super) fn partition_value(&self, key: &Column, value: &ast::Expr) -> Result<String> {
        let (text, written_type) = self.literal(value)?;
        if text == DEFAULT_PARTITION {
            return Ok(text);
        }
        if text.is_empty() && written_type == HiveType::String && key.data_type.is_string() {
            return Err(Error::semantic(format!("partition spec is invalid; field {} is empty", key.name))
                .at(value.span)
                .hint(format!(
                    "Is a variable empty? The partition of NULLs and empty strings is '{DEFAULT_PARTITION}'."
                )));
        }
        let converted = if written_type == HiveType::Void { None } else { self.respell(&text, &written_type)? };
        converted.map(|text| self.respell(&text, &key.data_type)).transpose()?.flatten().ok_or_else(|| {
            let problem = format!("Cannot add partition column {} of type {written_type}", key.name);
            let message = format!("{problem} as it cannot be converted to type {}", key.data_type);
            Error::numbered(10248, message).at(value.span)
        })
    }

    /// The text of the value of `data_type` that `text` stands for, if it stands for one.
    pub(super) fn respell(&self, text: &str, data_type: &HiveType) -> Result<Option<String>> {
        if *data_type == HiveType::String {
            return Ok(Some(text.to_owned()));
        }
        let zone = self.settings.zone();
        let written: ArrayRef = Arc::new(StringViewArray::from_iter_values([text]));
        let value = types::cast(&written, &HiveType::String, data_type, zone)?;
        let text = Formatter::new(&value, data_type, zone).text(0);
        // `HiveDecimal.toString` drops the zeros that pad a value to its scale.
        let is_padded = matches!(data_type, HiveType::Decimal(_, 1..));
        Ok(text.map(|text| if is_padded { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }))
    }

    /// The text of a constant where the grammar allows no other expression, and a type that can hold it.
    pub(super) fn literal(&self, value: &ast::Expr) -> Result<(String, HiveType)> {
        Ok(match &value.kind {
            ExprKind::Literal(Literal::Null) => (String::new(), HiveType::Void),
            ExprKind::Literal(Literal::Boolean(value)) => (value.to_string(), HiveType::Boolean),
            ExprKind::Literal(Literal::Number(text, _)) if text.parse::<i64>().is_ok() => {
                (text.clone(), HiveType::BigInt)
            }
            ExprKind::Literal(Literal::Number(text, _)) => (text.clone(), HiveType::WIDEST_DECIMAL),
            ExprKind::Literal(Literal::String(text)) => (text.clone(), HiveType::String),
            ExprKind::Literal(Literal::Date(text)) => (text.clone(), HiveType::Date),
            ExprKind::Literal(Literal::Timestamp(text)) => (text.clone(), HiveType::Timestamp),
            ExprKind::Literal(Literal::TimestampLocalTz(text)) => (text.clone(), HiveType::TimestampLocalTz),
            ExprKind::Unary { operator: UnaryOperator::Minus, operand } => {
                self.literal(operand).map(|(text, data_type)| (format!("-{text}"), data_type))?
            }
            _ => {
                let Typed { expr, data_type } = self.planner().constant(value)?;
                let array = expr
                    .as_literal()
                    .ok_or_else(|| Error::semantic("A constant is expected here").at(value.span))?
                    .to_array()?;
                (Formatter::new(&array, &data_type, self.settings.zone()).text(0).unwrap_or_default(), data_type)
            }
        })
    }
}

/// The position of a partition key, or else Error 10098.
pub(super) fn key_index(table: &Table, column: &ast::Ident) -> Result<usize> {
    table.partition_keys.iter().position(|key| key.name == column.name).ok_or_else(|| {
        if !table.is_partitioned() {
            return not_partitioned(table).at(column.span);
        }
        let keys = table.partition_keys.iter().map(|key| &key.name);
        Error::numbered(10098, format!("Non-Partition column appears in the partition specification: {column}"))
            .at(column.span)
            .hint(format!("{} is partitioned by ({}).", table.name, keys.format(", ")))
    })
}

pub(super) fn not_partitioned(table: &Table) -> Error {
    Error::numbered(10241, format!("Table {} is not a partitioned table", table.name))
}
