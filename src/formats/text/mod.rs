//! Text files, one row to a line.

mod options;
pub mod write;

use std::sync::Arc;

use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader};
use crate::error::Result;
pub use options::{Charset, TextOptions};

pub struct Text;

impl Format for Text {
    fn reader(&self, _request: ReadRequest) -> Result<Arc<dyn Reader>> {
        todo!()
    }

    fn output(&self, _layout: &Layout) -> Result<Arc<dyn Output>> {
        todo!()
    }
}
