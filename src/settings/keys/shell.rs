keys! {
    /// More keys whose values `set` does not show, by the start of their names, separated by commas.
    HIDDEN_KEYS: String = "hive.conf.hidden.list", "";
    /// How results are printed. `hive` is tab-separated; `csv` is safe to open in a spreadsheet.
    FORMAT: String = "hivesh.format", "hive",
        of ["hive", "table", "vertical", "markdown", "json", "csv", "csv2", "tsv2", "dsv"];
    /// The separator of the `dsv` format.
    DSV_DELIMITER: char = "hivesh.format.dsv.delimiter", "|";
    /// Leave values unquoted in `csv2`, `tsv2` and `dsv`, as Beeline does.
    DISABLE_QUOTING: bool = "disable.quoting.for.sv", "true";
    /// At the prompt, show results that are taller than the terminal in `$PAGER`, unless the format is `hive`.
    PAGER: bool = "hivesh.pager", "true";
    /// Print the column names before the rows, in the `hive` format.
    PRINT_HEADER: bool = "hive.cli.print.header", "false";
    /// Print line breaks in values as `\r` and `\n`, in the `hive` format.
    ESCAPE_LINE_BREAKS: bool = "hive.cli.print.escape.crlf", "false";
    /// Name the columns of `*` and `t.a` with their table, as `t.a`.
    UNIQUE_COLUMN_NAMES: bool = "hive.resultset.use.unique.column.names", "true";
    /// The prompt's text.
    PROMPT: String = "hive.cli.prompt", "hive";
    /// Show the current database in the prompt.
    PRINT_DATABASE: bool = "hive.cli.print.current.db", "false";
    /// Go on with a script after a statement fails.
    IGNORE_ERRORS: bool = "hive.cli.errors.ignore", "false";
    /// Hide `OK`, timings and progress, as `-S` does.
    SILENT: bool = "hive.session.silent", "false";
    /// Replace `${…}` in statements.
    SUBSTITUTE: bool = "hive.variable.substitute", "true";
    /// How deeply variables may refer to variables.
    SUBSTITUTE_DEPTH: usize = "hive.variable.substitute.depth", "40";
}
