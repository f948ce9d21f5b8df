use crate::error::{Error, Result};
use crate::settings::{ByteSize, Key, Settings};

keys! {
    /// Threads that one statement computes on. 0 means one for each core.
    THREADS: usize = "hivesh.threads", "0";
    /// Memory that a statement's sorts, groupings and joins may hold before they spill to disk.
    /// 0 means half of the machine's or container's memory.
    MEMORY_LIMIT: ByteSize = "hivesh.memory.limit", "0";
    /// Folder for spilled rows. If empty, the system's temporary folder.
    SPILL_FOLDER: String = "hivesh.spill.dir", "";
    /// A table smaller than this is read on one thread, which is quicker than starting more.
    PARALLEL_THRESHOLD: ByteSize = "hivesh.parallel.threshold", "1MB";
    /// Whether a number in GROUP BY means a position in the select list.
    GROUP_BY_POSITION: bool = "hive.groupby.position.alias", "false";
    /// Whether a number in ORDER BY means a position in the select list.
    ORDER_BY_POSITION: bool = "hive.orderby.position.alias", "true";
    /// Turns on positions in both GROUP BY and ORDER BY.
    GROUP_AND_ORDER_BY_POSITION: bool = "hive.groupby.orderby.position.alias", "false";
    /// What the name of a select item with no alias begins with. Its position follows.
    ALIAS_PREFIX: String = "hive.autogen.columnalias.prefix.label", "_c";
    /// With `none`, a name in backquotes in the select list is a regular expression over column names.
    QUOTED_IDENTIFIERS: String = "hive.support.quoted.identifiers", "column", of ["column", "none"];
    /// `strict` turns on all the `hive.strict.checks`, and `nonstrict` turns them off.
    MAPRED_MODE: String = "hive.mapred.mode", "";
    /// Refuses a query that reads a partitioned table with no filter on its partitions.
    STRICT_PARTITION_FILTER: bool = "hive.strict.checks.no.partition.filter", "false";
    /// Refuses ORDER BY without LIMIT.
    STRICT_ORDER_BY: bool = "hive.strict.checks.orderby.no.limit", "false";
    /// Refuses a join with no condition.
    STRICT_CARTESIAN_PRODUCT: bool = "hive.strict.checks.cartesian.product", "false";
    /// The most partitions of one table that a query may read. -1 means any number.
    PARTITION_LIMIT: i64 = "hive.limit.query.max.table.partition", "-1";
    /// Whether TRANSFORM escapes tabs, line ends and backslashes in the values that it exchanges with a script.
    TRANSFORM_ESCAPE: bool = "hive.transform.escape.input", "false";
}

impl Settings {
    /// Refuses `what` if its `hive.strict.checks` key is on.
    pub fn allow(&self, check: &Key<bool>, what: &str) -> Result<()> {
        let is_strict = match self.get(&MAPRED_MODE).as_str() {
            "" => self.get(check),
            mode => mode.eq_ignore_ascii_case("strict"),
        };
        if !is_strict {
            return Ok(());
        }
        let hint = format!("To allow it: set {}=false; set {}=nonstrict;", check.name(), MAPRED_MODE.name());
        Err(Error::semantic(format!("{what} are disabled for safety reasons")).hint(hint))
    }
}
