keys! {
    /// How results are printed. `hive` is tab-separated.
    FORMAT: String = "hivesh.format", "hive",
        of ["hive", "table", "vertical", "markdown", "json", "csv", "csv2", "tsv2", "dsv"];
    /// Print the column names before the rows.
    PRINT_HEADER: bool = "hive.cli.print.header", "false";
    /// Name the columns of `*` and `t.a` with their table, as `t.a`.
    UNIQUE_COLUMN_NAMES: bool = "hive.resultset.use.unique.column.names", "true";
}
