//! How tables are read.

use crate::settings::ByteSize;

keys! {
    /// Text that ends each row of a text file that is read, in place of a line end. A table property of this name outranks it.
    RECORD_DELIMITER: String = "textinputformat.record.delimiter", "";
    /// Whether a filter on a table's one bucketing column skips the other buckets' files. Rows must be in their right buckets.
    BUCKET_PRUNING: bool = "hive.tez.bucket.pruning", "false";
    /// Whether `LOAD` refuses a file that plainly has another format or separator than its table.
    FILE_FORMAT_CHECK: bool = "hive.fileformat.check", "true";
    /// Whether `t`, `f`, `1` and `0` in a text file are booleans, beside `true` and `false`.
    EXTENDED_BOOLEAN_LITERAL: bool = "hive.lazysimple.extended_boolean_literal", "false";
    /// The longest line that a text file may have, up to 1GB. A longer one usually means that the file is not text.
    MAX_LINE_LENGTH: ByteSize = "hivesh.text.max.line.length", "64MB";
    /// Whether a notice explains the NULLs that untidy text causes.
    EXPLAIN_NULLS: bool = "hivesh.text.explain.nulls", "true";
    /// Whether a table's columns are found in ORC files by position, not by name. It is also a table property.
    ORC_BY_POSITION: bool = "orc.force.positional.evolution", "false";
    /// The same for Parquet files.
    PARQUET_BY_POSITION: bool = "parquet.column.index.access", "false";
    /// Whether INT96 timestamps from writers other than Java's are read as they are, with no change of time zone.
    PARQUET_SKIP_CONVERSION: bool = "hive.parquet.timestamp.skip.conversion", "true";
    /// Whether the timestamps of an Avro file that does not name its writer's time zone are read with no change of zone.
    AVRO_SKIP_CONVERSION: bool = "hive.avro.timestamp.skip.conversion", "false";
}
