//! ORC files. Only the messages of the footer come from `orc-rust`: its reader panics on damaged files, and its writer
//! has no decimals, nested types or statistics.

mod compression;
mod integers;
mod lzo;
mod read;
mod schema;
mod timestamp;
mod write;

use std::fmt::Display;
use std::sync::Arc;

use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader, Split};
use crate::error::{Error, Result};
use crate::types::Column;
use crate::types::print;

/// A file begins with these bytes, and its postscript repeats them.
const MAGIC: &str = "ORC";

pub struct Orc;

impl Format for Orc {
    fn file_columns(&self, file: &Split) -> Result<Vec<Column>> {
        read::columns_of(file)
    }

    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(read::OrcReader::new(request)?))
    }

    fn output(&self, layout: &Layout) -> Result<Arc<dyn Output>> {
        Ok(Arc::new(write::OrcOutput::new(layout)?))
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::execution(format!("Damaged ORC file: {cause}"))
}

fn decimal_text(value: i128, scale: u8) -> String {
    let mut text = Vec::new();
    print::decimal(value, scale, &mut text);
    String::from_utf8_lossy(&text).into_owned()
}
