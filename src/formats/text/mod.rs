//! Text files, one row to a line.
//!
//! A thread reads its range of a file ([`file`]) into one reused buffer ([`lines`]). One SIMD pass finds every separator
//! ([`marks`]), which places every field ([`grid`]). Only the fields that are needed are then parsed, straight into Arrow
//! ([`decode`]), the filter's first ([`stages`](super::stages)).

mod decode;
mod extent;
mod file;
mod grid;
mod lines;
mod marks;
mod openx;
mod options;
mod reader;
mod serdes;
mod untidy;
pub mod write;

use std::sync::Arc;

use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader};
use crate::error::Result;
use crate::types::Column;
pub use decode::{Decoding, verbatim};
pub use extent::Extent;
pub use options::TextOptions;
pub use serdes::{RowDecoder, own_columns};
pub(super) use untidy::check_sample;
pub use untidy::{REWRITTEN_BY_LOAD, first_lines, guess_encoding, split_fields};

pub struct Text;

impl Format for Text {
    fn own_columns(&self, layout: &Layout) -> Result<Option<Vec<Column>>> {
        own_columns(layout)
    }

    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(reader::TextReader::new(request)?))
    }

    fn output(&self, layout: &Layout) -> Result<Arc<dyn Output>> {
        Ok(Arc::new(write::TextOutput::new(layout)?))
    }
}
