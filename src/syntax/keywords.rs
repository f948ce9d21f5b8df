//! Hive 3.1's keywords, in upper case.

/// These are names only in backquotes. Sorted, for binary search.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "ALL", "ALTER", "AND", "ANY", "APPLICATION", "ARRAY", "AS", "AUTHORIZATION", "BETWEEN", "BIGINT", "BINARY",
    "BOOLEAN", "BOTH", "BY", "CASE", "CAST", "CHAR", "COLUMN", "COMMIT", "CONF", "CONSTRAINT", "CREATE", "CROSS",
    "CUBE", "CURRENT", "CURRENT_DATE", "CURRENT_TIMESTAMP", "CURSOR", "DATABASE", "DATE", "DEC", "DECIMAL", "DELETE",
    "DESCRIBE", "DISTINCT", "DIV", "DOUBLE", "DROP", "ELSE", "END", "EXCEPT", "EXCHANGE", "EXISTS", "EXTENDED",
    "EXTERNAL", "EXTRACT", "FALSE", "FETCH", "FLOAT", "FLOOR", "FOLLOWING", "FOR", "FORCE", "FOREIGN", "FROM", "FULL",
    "FUNCTION", "GRANT", "GROUP", "GROUPING", "HAVING", "IF", "IMPORT", "IN", "INNER", "INSERT", "INT", "INTEGER",
    "INTERSECT", "INTERVAL", "INTO", "IS", "JOIN", "LATERAL", "LEFT", "LESS", "LIKE", "LOCAL", "MACRO", "MAP", "MERGE",
    "MINUS", "MORE", "NONE", "NOT", "NULL", "NUMERIC", "OF", "ON", "ONLY", "OR", "ORDER", "OUT", "OUTER", "OVER",
    "PARTITION", "PERCENT", "PRECEDING", "PRECISION", "PRESERVE", "PRIMARY", "PROCEDURE", "RANGE", "READS", "REDUCE",
    "REFERENCES", "REGEXP", "REVOKE", "RIGHT", "RLIKE", "ROLLBACK", "ROLLUP", "ROW", "ROWS", "SELECT", "SET",
    "SMALLINT", "START", "SYNC", "TABLE", "TABLESAMPLE", "THEN", "TIME", "TIMESTAMP", "TIMESTAMPLOCALTZ", "TO",
    "TRANSFORM", "TRIGGER", "TRUE", "TRUNCATE", "UNBOUNDED", "UNION", "UNIQUE", "UNIQUEJOIN", "UPDATE", "USER", "USING",
    "VALUES", "VARCHAR", "WHEN", "WHERE", "WINDOW", "WITH",
];

/// The commoner of the keywords that are also names.
#[rustfmt::skip]
const UNRESERVED: &[&str] = &[
    "ADD", "AFTER", "ANALYZE", "ARCHIVE", "ASC", "AVRO", "BUCKET", "BUCKETS", "CASCADE", "CHANGE", "CHECK", "CLUSTER",
    "CLUSTERED", "COLLECTION", "COLUMNS", "COMMENT", "COMPACT", "COMPUTE", "CONCATENATE", "DATA", "DATABASES",
    "DBPROPERTIES", "DEFAULT", "DEFINED", "DELIMITED", "DEPENDENCY", "DESC", "DIRECTORIES", "DIRECTORY", "DISABLE",
    "DISTRIBUTE", "ENABLE", "ESCAPED", "EXPLAIN", "EXPORT", "FIELDS", "FILEFORMAT", "FIRST", "FORMAT", "FORMATTED",
    "FUNCTIONS", "HISTORY", "INPATH", "INPUTFORMAT", "ITEMS", "JSONFILE", "KEY", "KEYS", "LAST", "LIMIT", "LINES",
    "LOAD", "LOCATION", "LOCKS", "MATCHED", "MATERIALIZED", "MSCK", "NOSCAN", "NULLS", "OFFSET", "ORC", "OUTPUTFORMAT",
    "OVERWRITE", "OWNER", "PARQUET", "PARTITIONED", "PARTITIONS", "PURGE", "RCFILE", "REBUILD", "RENAME", "REPAIR",
    "REPLACE", "RESTRICT", "SCHEMA", "SCHEMAS", "SEMI", "SEQUENCEFILE", "SERDE", "SERDEPROPERTIES", "SETS", "SHOW",
    "SKEWED", "SORT", "SORTED", "STATISTICS", "STORED", "STRING", "STRUCT", "TABLES", "TBLPROPERTIES", "TEMPORARY",
    "TERMINATED", "TEXTFILE", "TINYINT", "TOUCH", "TRANSACTIONAL", "UNDO", "UNIONTYPE", "UNSET", "USE", "VIEW", "VIEWS",
    "WAREHOUSE",
];

pub fn is_reserved(word: &str) -> bool {
    let upper = word.bytes().map(|byte| byte.to_ascii_uppercase());
    RESERVED.binary_search_by(|keyword| keyword.bytes().cmp(upper.clone())).is_ok()
}

/// The words worth completing and highlighting.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    RESERVED.iter().chain(UNRESERVED).copied()
}
