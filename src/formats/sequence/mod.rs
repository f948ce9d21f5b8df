//! Hadoop's SequenceFile. Hive ignores the keys, and each value is one row in the form of the table's SerDe.

mod read;
mod write;

use std::sync::Arc;

use super::registry::Serde;
use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader, text};
use crate::error::Result;
use crate::types::Column;

/// With the format's version.
pub(super) const MAGIC: [u8; 4] = *b"SEQ\x06";
const TEXT: &str = "org.apache.hadoop.io.Text";
const BYTES_WRITABLE: &str = "org.apache.hadoop.io.BytesWritable";

pub struct SequenceFile;

impl Format for SequenceFile {
    fn own_columns(&self, layout: &Layout) -> Result<Option<Vec<Column>>> {
        text::own_columns(layout)
    }

    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(read::SequenceReader::new(request)?))
    }

    fn output(&self, layout: &Layout) -> Result<Arc<dyn Output>> {
        Ok(Arc::new(write::SequenceOutput::new(layout)?))
    }
}

/// Whether rows are binary rather than text.
fn is_binary(layout: &Layout) -> Result<bool> {
    Ok(layout.serde()? == Serde::LazyBinary)
}
