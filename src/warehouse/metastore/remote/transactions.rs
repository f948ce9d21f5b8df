//! Asks which of Hive's transactions, and which writes to a table, have been committed.

use itertools::Itertools;

use super::client::{Client, Failure, RESULT, arguments};
use super::fetching::TableName;
use crate::error::{Error, Result};
use crate::warehouse::thrift::{Record, Value};
use crate::warehouse::{Committed, Ids};

impl Client {
    pub fn committed(&self, (database, table): &TableName) -> Result<Committed> {
        let transactions = ids(self.ask("get_open_txns", &Record::new())?.record(RESULT), [1, 2, 4]);
        let request = arguments([Value::of_texts([format!("{database}.{table}")]), as_text(&transactions).into()]);
        let writes = match self.ask("get_valid_write_ids", &arguments([request.into()])) {
            Err(Failure::Unknown(_)) => None,
            reply => {
                let missing = || Error::ddl(format!("The Hive Metastore has no write ids for {database}.{table}"));
                Some(ids(reply?.record(RESULT).records(1).next().ok_or_else(missing)?, [2, 3, 5]))
            }
        };
        Ok(Committed { transactions, writes })
    }
}

/// From the fields for the highest id, those below it that are not committed, and a bit for each that is aborted.
fn ids(record: &Record, [highest, uncommitted, aborted]: [i16; 3]) -> Ids {
    let bits = record.get(aborted).map_or(&[][..], Value::bytes);
    let is_aborted = |index: usize| bits.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1);
    let numbers = record.items(uncommitted).iter().filter_map(Value::integer).enumerate();
    let (aborted, open) = numbers.partition_map(|(index, id)| match is_aborted(index) {
        true => itertools::Either::Left(id),
        false => itertools::Either::Right(id),
    });
    Ids { highest: record.integer(highest).unwrap_or_default(), open, aborted }
}

/// The form of Hive's `ValidReadTxnList`.
fn as_text(Ids { highest, open, aborted }: &Ids) -> String {
    format!("{highest}:{}:{}:{}", open.first().unwrap_or(&i64::MAX), open.iter().join(","), aborted.iter().join(","))
}
