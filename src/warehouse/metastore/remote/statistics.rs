//! Column statistics, which the server keeps apart from their table or partition, in a struct for each family of types.

use std::collections::HashMap;

use num_bigint::BigInt;

use super::client::{Client, RESULT, arguments};
use super::edit::Edit;
use super::fetching::TableName;
use super::sending::{Call, Work};
use crate::error::Result;
use crate::types::{Column, HiveType, parse, print};
use crate::warehouse::thrift::{Record, Value};
use crate::warehouse::{ColumnStatistics, now};

/// Hive 4 keeps each engine's statistics apart. Earlier versions pass over the field.
const ENGINE: &str = "hive";

/// The fields of a `ColumnStatisticsObj`.
const COLUMN: i16 = 1;
const DATA: i16 = 3;

/// The members of the union `ColumnStatisticsData`.
const BOOLEAN: i16 = 1;
const LONG: i16 = 2;
const DOUBLE: i16 = 3;
const STRING: i16 = 4;
const BINARY: i16 = 5;
const DECIMAL: i16 = 6;
const DATE: i16 = 7;

impl Client {
    /// Those of the columns that have any, by name. With no `partition`, the table's own.
    pub fn statistics(
        &self,
        table: &TableName,
        partition: &str,
        columns: &[String],
    ) -> Result<HashMap<String, Record>> {
        let request = arguments([(&table.0).into(), (&table.1).into(), Value::of_texts(columns)]);
        let found = if partition.is_empty() {
            let reply = self.ask("get_table_statistics_req", &arguments([request.with(6, ENGINE).into()]))?;
            reply.record(RESULT).items(1).to_vec()
        } else {
            let request = request.with(4, Value::of_texts([partition])).with(7, ENGINE);
            let reply = self.ask("get_partitions_statistics_req", &arguments([request.into()]))?;
            reply.record(RESULT).entries(1).iter().flat_map(|(_, found)| found.items()).cloned().collect()
        };
        Ok(found.iter().map(Value::record).map(|found| (found.text(COLUMN), found.clone())).collect())
    }
}

pub fn calls(Edit { table: (database, table), partition, .. }: &Edit, work: &Work) -> Vec<Call> {
    let is_table = partition.is_empty();
    let delete = |(column, _): &(String, Record)| match is_table {
        true => {
            ("delete_table_column_statistics", arguments([database.into(), table.into(), column.into(), ENGINE.into()]))
        }
        false => {
            let request = arguments([database.into(), table.into(), partition.into(), column.into(), ENGINE.into()]);
            ("delete_partition_column_statistics", request)
        }
    };
    let mut calls: Vec<_> = work.dropped.iter().map(delete).collect();
    if !work.created.is_empty() {
        let owner = arguments([is_table.into(), database.into(), table.into()]);
        let owner = owner.with_optional(4, (!is_table).then_some(partition)).with(5, now());
        let statistics = arguments([owner.into(), Value::of_records(work.created.clone())]).with(4, ENGINE);
        let method = if is_table { "update_table_column_statistics" } else { "update_partition_column_statistics" };
        calls.push((method, arguments([statistics.into()])));
    }
    calls
}

/// `None` for a timestamp, whose struct differs between versions of Hive, and for a type that has no statistics.
pub fn encode(column: &Column, figures: &ColumnStatistics) -> Option<Record> {
    let count = |count: Option<i64>| Value::I64(count.unwrap_or_default());
    let bounds = |read: &dyn Fn(&[u8]) -> Option<Value>| {
        let [min, max] = [&figures.min, &figures.max].map(|text| read(text.as_ref()?.as_bytes()));
        Record::new().with_optional(1, min).with_optional(2, max).with(4, count(figures.distinct))
    };
    let lengths = arguments([count(figures.max_length), figures.average_length.unwrap_or_default().into()]);
    let date = |text: &[u8]| Some(arguments([i64::from(parse::date(text)?).into()]).into());
    let (member, data) = match &column.data_type {
        HiveType::Boolean => (BOOLEAN, arguments([count(figures.trues), count(figures.falses)])),
        HiveType::Binary => (BINARY, lengths),
        HiveType::Date => (DATE, bounds(&date)),
        &HiveType::Decimal(precision, scale) => {
            let decimal = |text: &[u8]| {
                let digits = BigInt::from(parse::decimal(text, precision, scale)?).to_signed_bytes_be();
                Some(Record::new().with(1, Value::Bytes(digits)).with(3, i16::from(scale)).into())
            };
            (DECIMAL, bounds(&decimal))
        }
        other if other.is_string() => (STRING, lengths.with(4, count(figures.distinct))),
        other if other.is_integer() => (LONG, bounds(&|text| parse::integer::<i64>(text).map(Value::I64))),
        other if other.is_floating() => (DOUBLE, bounds(&|text| parse::double(text).map(Value::Double))),
        _ => return None,
    };
    let data = Record::new().with(member, data.with(3, count(figures.nulls)));
    Some(arguments([(&column.name).into(), column.data_type.to_string().into(), data.into()]))
}

pub fn decode(statistics: &Record) -> ColumnStatistics {
    let Some((&member, data)) = statistics.record(DATA).0.first_key_value() else { return ColumnStatistics::default() };
    let data = data.record();
    let counts = ColumnStatistics { nulls: data.integer(3), distinct: data.integer(4), ..ColumnStatistics::default() };
    match (member, data.get(2)) {
        (BOOLEAN, _) => ColumnStatistics { trues: data.integer(1), falses: data.integer(2), ..counts },
        (STRING | BINARY, Some(&Value::Double(average))) => {
            ColumnStatistics { max_length: data.integer(1), average_length: Some(average), ..counts }
        }
        _ => {
            let [min, max] = [1, 2].map(|field| bound(member, data.get(field)?));
            ColumnStatistics { min, max, ..counts }
        }
    }
}

fn bound(member: i16, value: &Value) -> Option<String> {
    let (mut text, parts) = (Vec::new(), value.record());
    match (member, value) {
        (LONG, Value::I64(number)) => print::integer(*number, &mut text),
        (DOUBLE, Value::Double(number)) => print::double(*number, &mut text),
        (DATE, _) => print::date(crate::types::calendar::checked_days(parts.integer(1)?)?, &mut text),
        (DECIMAL, _) => {
            let digits = BigInt::from_signed_bytes_be(parts.get(1)?.bytes()).try_into().ok()?;
            print::decimal(digits, u8::try_from(parts.integer(3)?).ok().filter(|scale| *scale <= 38)?, &mut text);
        }
        _ => return None,
    }
    String::from_utf8(text).ok()
}
