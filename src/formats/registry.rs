//! The names by which the metastore and `STORED AS` know each format and SerDe.

use super::{Format, Layout, avro, orc, parquet, rcfile, sequence, text};
use crate::error::{Error, Result};

/// What `STORED AS name` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredAs {
    /// The usual name comes first.
    pub names: &'static [&'static str],
    pub input_format: &'static str,
    pub output_format: &'static str,
    /// Used unless the table names its own.
    pub serde: Serde,
}

pub const TEXTFILE: StoredAs = StoredAs {
    names: &["TEXTFILE"],
    input_format: "org.apache.hadoop.mapred.TextInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
    serde: Serde::LazySimple,
};

pub const JSONFILE: StoredAs = StoredAs { names: &["JSONFILE"], serde: Serde::Json, ..TEXTFILE };

pub const SEQUENCEFILE: StoredAs = StoredAs {
    names: &["SEQUENCEFILE"],
    input_format: "org.apache.hadoop.mapred.SequenceFileInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
    serde: Serde::LazySimple,
};

pub const RCFILE: StoredAs = StoredAs {
    names: &["RCFILE"],
    input_format: "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
    serde: Serde::LazyBinaryColumnar,
};

pub const ORC: StoredAs = StoredAs {
    names: &["ORC", "ORCFILE"],
    input_format: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
    serde: Serde::Orc,
};

pub const PARQUET: StoredAs = StoredAs {
    names: &["PARQUET", "PARQUETFILE"],
    input_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
    serde: Serde::Parquet,
};

pub const AVRO: StoredAs = StoredAs {
    names: &["AVRO", "AVROFILE"],
    input_format: "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
    serde: Serde::Avro,
};

pub const STORED_AS: &[StoredAs] = &[TEXTFILE, JSONFILE, SEQUENCEFILE, RCFILE, ORC, PARQUET, AVRO];

impl StoredAs {
    pub fn named(name: &str) -> Option<Self> {
        STORED_AS.iter().copied().find(|format| format.names.iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    pub fn with_input_format(class: &str) -> Option<Self> {
        STORED_AS.iter().copied().find(|format| format.input_format == class)
    }
}

/// The table property that holds the class after `STORED BY`.
pub const STORAGE_HANDLER: &str = "storage_handler";

/// The format that reads and writes a layout's files.
pub fn find(layout: &Layout) -> Result<&'static dyn Format> {
    if let Some(handler) = layout.property(STORAGE_HANDLER) {
        return Err(Error::unsupported(format!("The storage handler {handler}")));
    }
    match StoredAs::with_input_format(&layout.input_format) {
        Some(TEXTFILE) => Ok(&text::Text),
        Some(SEQUENCEFILE) => Ok(&sequence::SequenceFile),
        Some(RCFILE) => Ok(&rcfile::RcFile),
        Some(AVRO) => Ok(&avro::Avro),
        Some(ORC) => Ok(&orc::Orc),
        Some(PARQUET) => Ok(&parquet::Parquet),
        _ => Err(Error::unsupported(format!("The input format {}", layout.input_format))),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serde {
    LazySimple,
    OpenCsv,
    Json,
    OpenXJson,
    Regex,
    /// Unlike the built-in one, it gives only strings, and can write.
    ContribRegex,
    MultiDelimit,
    LazyBinary,
    Columnar,
    LazyBinaryColumnar,
    Orc,
    Parquet,
    Avro,
}

/// Where a SerDe has several names, the usual one comes first.
const SERDE_CLASSES: &[(Serde, &str)] = &[
    (Serde::LazySimple, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"),
    (Serde::LazySimple, "org.apache.hadoop.hive.serde2.MetadataTypedColumnsetSerDe"),
    (Serde::OpenCsv, "org.apache.hadoop.hive.serde2.OpenCSVSerde"),
    (Serde::Json, "org.apache.hadoop.hive.serde2.JsonSerDe"),
    (Serde::Json, "org.apache.hive.hcatalog.data.JsonSerDe"),
    (Serde::OpenXJson, "org.openx.data.jsonserde.JsonSerDe"),
    (Serde::Regex, "org.apache.hadoop.hive.serde2.RegexSerDe"),
    (Serde::ContribRegex, "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"),
    (Serde::MultiDelimit, "org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe"),
    (Serde::MultiDelimit, "org.apache.hadoop.hive.serde2.MultiDelimitSerDe"),
    (Serde::LazyBinary, "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"),
    (Serde::Columnar, "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"),
    (Serde::LazyBinaryColumnar, "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe"),
    (Serde::Orc, "org.apache.hadoop.hive.ql.io.orc.OrcSerde"),
    (Serde::Parquet, "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"),
    (Serde::Avro, "org.apache.hadoop.hive.serde2.avro.AvroSerDe"),
];

impl Serde {
    pub fn from_class(class: &str) -> Result<Self> {
        match SERDE_CLASSES.iter().find(|(_, known)| *known == class) {
            Some((serde, _)) => Ok(*serde),
            None => Err(Error::unsupported(format!("The SerDe {class}"))
                .suggest(class, SERDE_CLASSES.iter().map(|(_, known)| known))),
        }
    }

    /// Whether its files say what columns they hold, and so are read by the table's, not by the partition's.
    pub fn describes_columns(self) -> bool {
        matches!(self, Self::Orc | Self::Parquet | Self::Avro)
    }

    pub fn class(self) -> &'static str {
        SERDE_CLASSES.iter().find(|(serde, _)| *serde == self).map_or("", |(_, class)| class)
    }
}
