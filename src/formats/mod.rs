//! Bytes to batches and back. A [`Format`] is found from a table's [`Layout`] in the [`registry`].

pub mod acid;
pub mod avro;
pub mod codec;
pub(crate) mod columnar;
mod fit;
mod hadoop;
mod input;
pub mod json;
mod layout;
mod lazy_binary;
pub mod orc;
pub mod parquet;
pub mod rcfile;
mod reader;
pub mod registry;
mod row_format;
pub mod sequence;
mod stages;
pub mod text;
pub(crate) mod values;
pub mod writer;

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::types::Column;
pub use fit::{check_load, format_of};
pub use layout::{Layout, is_text_serde_option};
pub use reader::{Batches, Filter, ReadRequest, Reader, Split, all_of, batch, columns_of, renumbered, selection};
pub use row_format::{SERIALIZATION_FORMAT, set_row_format};

/// A kind of file. Implementations hold no state: all that varies is in the [`Layout`].
pub trait Format: Send + Sync {
    /// The columns that the SerDe imposes, if they are not simply those declared: Avro's come from its schema, and
    /// OpenCSVSerde makes every column a string. Fails if the SerDe's properties are wrong.
    fn own_columns(&self, _layout: &Layout) -> Result<Option<Vec<Column>>> {
        Ok(None)
    }

    /// The columns that a file says it has.
    fn file_columns(&self, _file: &Split) -> Result<Vec<Column>> {
        Err(Error::semantic("This format does not record the names and types of its columns"))
    }

    /// Prepares to read any number of files that have the request's layout.
    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>>;

    /// Prepares to write any number of files that have this layout.
    fn output(&self, layout: &Layout) -> Result<Arc<dyn writer::Output>>;
}
