keys! {
    /// The format of a table that is created with no `STORED AS`.
    DEFAULT_FILE_FORMAT: String = "hive.default.fileformat", "textfile",
        of ["textfile", "sequencefile", "rcfile", "orc", "parquet"];
    /// The same for managed tables only. `none` defers to `hive.default.fileformat`.
    DEFAULT_MANAGED_FILE_FORMAT: String = "hive.default.fileformat.managed", "none",
        of ["none", "textfile", "sequencefile", "rcfile", "orc", "parquet"];
    /// The SerDe of a table that is `STORED AS RCFILE`.
    DEFAULT_RCFILE_SERDE: String =
        "hive.default.rcfile.serde", "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";
    /// The SerDe of a text or SequenceFile table that names none.
    DEFAULT_SERDE: String = "hive.default.serde", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
    /// Properties that every new table gets, as `key=value,key=value`.
    DEFAULT_PROPERTIES: String = "hive.table.parameters.default", "";
    /// Make every new managed ORC table transactional.
    CREATE_AS_ACID: bool = "hive.create.as.acid", "false";
    /// `json` makes `SHOW DATABASES`, `TABLES` and `PARTITIONS`, and a plain `DESCRIBE`, give one JSON document.
    DDL_OUTPUT_FORMAT: String = "hive.ddl.output.format", "text", of ["text", "json"];
    /// The format of a materialized view that is created with no `STORED AS`.
    MATERIALIZED_VIEW_FILE_FORMAT: String = "hive.materializedview.fileformat", "orc",
        of ["textfile", "sequencefile", "rcfile", "orc", "parquet"];
    /// More table properties for `CREATE TABLE LIKE` to copy, separated by commas.
    LIKE_PROPERTIES: String = "hive.ddl.createtablelike.properties.whitelist", "";
    /// Dropping a table, view, partition or function that does not exist is no error, even without `IF EXISTS`.
    DROP_IGNORES_MISSING: bool = "hive.exec.drop.ignorenonexistent", "true";
    /// Refuse to give a column a type that its values do not convert to.
    DISALLOW_INCOMPATIBLE_TYPE_CHANGES: bool = "hive.metastore.disallow.incompatible.col.type.changes", "true";
    /// Refuse to reorder or drop the columns of an ORC table, or to change its format.
    SCHEMA_EVOLUTION: bool = "hive.exec.schema.evolution", "true";
    /// What `MSCK` does about a file or folder that cannot be a partition. `skip` and `ignore` both pass over it.
    MSCK_PATH_VALIDATION: String = "hive.msck.path.validation", "throw", of ["throw", "skip", "ignore"];
    /// `SHOW PARTITIONS` prints values as they are, without the `%XX` of their folders' names.
    DECODE_PARTITION_NAMES: bool = "hive.decode.partition.name", "false";
    /// `DESCRIBE` lists the partition columns again in a section of their own.
    DISPLAY_PARTITION_COLUMNS_SEPARATELY: bool = "hive.display.partition.cols.separately", "true";
}
