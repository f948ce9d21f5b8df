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
}
