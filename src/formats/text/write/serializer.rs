//! One row as bytes, in the layout of the table's SerDe and in its encoding.

use arrow::array::RecordBatch;

use super::csv::Csv;
use super::delimited::Delimited;
use super::json;
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::formats::registry::Serde;
use crate::formats::text::TextOptions;
use crate::types::{Charset, Column, Zone};

/// Appends one row of a batch, with no line end.
pub type WriteRow<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> Result<()> + 'a>;

/// What ends a row, and so what a value must not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Lines,
    /// Each row has its own length, as in a SequenceFile.
    Records,
    /// Each field has, as in an RCFile.
    Fields,
}

pub struct Serializer {
    syntax: Syntax,
    charset: Option<Charset>,
}

enum Syntax {
    Delimited(Box<Delimited>),
    Csv(Csv),
    Json(Vec<Column>, Zone),
}

impl Serializer {
    pub fn new(layout: &Layout, framing: Framing) -> Result<Self> {
        let (syntax, charset) = match layout.serde()? {
            Serde::LazySimple | Serde::MultiDelimit | Serde::Columnar => {
                (Syntax::Delimited(Box::new(Delimited::new(layout, framing)?)), TextOptions::new(layout)?.charset)
            }
            Serde::OpenCsv => (Syntax::Csv(Csv::new(layout, framing)), None),
            Serde::Json | Serde::OpenXJson => (Syntax::Json(json::keyed_columns(layout), layout.settings.zone()), None),
            _ => return Err(Error::unsupported(format!("Writing text with {}", layout.serde))),
        };
        if charset.is_some_and(|charset| charset.encode("\n") != Some(b"\n".into())) {
            return Err(Error::unsupported("Writing UTF-16"));
        }
        Ok(Self { syntax, charset })
    }

    pub fn rows<'a>(&'a self, batch: &'a RecordBatch) -> WriteRow<'a> {
        let write_row = match &self.syntax {
            Syntax::Delimited(delimited) => delimited.rows(batch),
            Syntax::Csv(csv) => csv.rows(batch),
            Syntax::Json(columns, zone) => json::rows(batch, columns, *zone),
        };
        let Some(charset) = self.charset else { return write_row };
        Box::new(move |row, out| {
            let start = out.len();
            write_row(row, out)?;
            let line = out.split_off(start);
            encode(&line, charset, out)
        })
    }
}

/// Hive writes `?` for a character that the encoding lacks.
fn encode(line: &[u8], charset: Charset, out: &mut Vec<u8>) -> Result<()> {
    for chunk in line.utf8_chunks() {
        let text = chunk.valid();
        let Some(bytes) = charset.encode(text) else {
            let missing = text.matches(|_| true).find(|letter| charset.encode(letter).is_none()).unwrap_or(text);
            return Err(Error::execution(format!("The table's encoding cannot hold the character '{missing}'"))
                .hint("Set the SerDe property 'serialization.encoding' to 'UTF-8', or to 'GB18030' for Chinese."));
        };
        out.extend(bytes);
        // Only a separator is not UTF-8.
        out.extend(chunk.invalid());
    }
    Ok(())
}

/// The refusal of a value that holds `what`, which a reader would take for the end of its field or row.
pub fn broken_row(column: &str, what: &[u8], value: &[u8], fix: &str) -> Error {
    const SHOWN_CHARS: usize = 60;
    let what = match what {
        b"\n" | b"\r" => "a line break".to_owned(),
        &[byte] if byte != b'\t' && !(b' '..=b'~').contains(&byte) => format!("the separator '\\{byte:03o}'"),
        separator => format!("the separator '{}'", separator.escape_ascii()),
    };
    let value: String = String::from_utf8_lossy(value).chars().take(SHOWN_CHARS).collect();
    Error::execution(format!("A value of column {column} holds {what}, which would break its row: {value:?}"))
        .hint(format!("{fix}, or store the rows as ORC or Parquet."))
}
