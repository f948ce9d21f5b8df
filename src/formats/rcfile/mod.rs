//! Hive's RCFile: groups of rows, each a key that gives the length of every cell, and then the cells column by column.

mod key;
mod read;
mod write;

use std::sync::Arc;

use super::registry::Serde;
use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader};
use crate::error::{Error, Result};

/// With the format's version.
const MAGIC: [u8; 4] = *b"RCF\x01";
const COLUMN_COUNT_KEY: &str = "hive.io.rcfile.column.number";

pub struct RcFile;

impl Format for RcFile {
    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(read::RcReader::new(request)?))
    }

    fn output(&self, layout: &Layout) -> Result<Arc<dyn Output>> {
        Ok(Arc::new(write::RcOutput::new(layout)?))
    }
}

/// Whether cells are binary rather than text.
fn is_binary(layout: &Layout) -> Result<bool> {
    match layout.serde()? {
        Serde::LazyBinaryColumnar => Ok(true),
        Serde::Columnar => Ok(false),
        other => Err(Error::unsupported(format!("RCFile with {}", other.class())).hint(format!(
            "ALTER TABLE {} SET SERDE '{}';",
            layout.table_name(),
            Serde::Columnar.class()
        ))),
    }
}
