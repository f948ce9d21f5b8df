//! `SHOW LOCKS`, `TRANSACTIONS` and `COMPACTIONS`: what other processes are doing.

use crate::commands::{Context, Rows};
use crate::error::Result;
use crate::syntax::ast;

pub(super) fn locks(
    context: &Context,
    database: Option<&ast::Ident>,
    target: Option<&ast::TableOrPartition>,
    extended: bool,
) -> Result<Rows> {
    let table = target.map(|target| context.table(&target.table)).transpose()?.map(|table| table.full_name());
    let is_wanted = |name: &str| {
        table.iter().all(|table| table == name)
            && database.iter().all(|database| name.split('.').next() == Some(&database.name))
    };
    let mut rows = Vec::new();
    for holder in context.warehouse.lock_holders()? {
        for (name, is_written) in holder.names().into_iter().filter(|(name, _)| is_wanted(name)) {
            rows.push([name.replace('.', "@"), if is_written { "EXCLUSIVE" } else { "SHARED" }.to_owned()]);
            if extended {
                let details =
                    [format!("LOCK_PROCESS:{}", holder.process), format!("LOCK_QUERYSTRING:{}", holder.statement)];
                rows.extend(details.map(|detail| [detail, " ".to_owned()]));
            }
        }
    }
    Ok(Rows::text(["tab_name", "mode"], rows))
}

/// A transaction is a statement that is changing something. As in Hive, the first row is a heading.
pub(super) fn transactions(context: &Context) -> Result<Rows> {
    let holders = context.warehouse.lock_holders()?.into_iter();
    let writers = holders.filter(|holder| holder.names().iter().any(|(_, is_written)| *is_written));
    let rows = writers
        .map(|holder| [holder.ticket.to_string(), "OPEN".to_owned(), holder.process.to_string(), holder.statement]);
    let heading = ["Transaction ID", "Transaction State", "Process", "Statement"].map(str::to_owned);
    Ok(Rows::text(["txnid", "state", "process", "statement"], [heading].into_iter().chain(rows)))
}

/// Only the heading: a compaction is over when its statement is.
pub(super) fn compactions() -> Rows {
    Rows::text(
        [
            "compactionid",
            "dbname",
            "tabname",
            "partname",
            "type",
            "state",
            "workerid",
            "starttime",
            "duration",
            "hadoopjobid",
        ],
        [[
            "CompactionId",
            "Database",
            "Table",
            "Partition",
            "Type",
            "State",
            "Worker",
            "Start Time",
            "Duration(ms)",
            "HadoopJobId",
        ]],
    )
}
