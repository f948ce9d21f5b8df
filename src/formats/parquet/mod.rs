//! Parquet files, through the `parquet` crate, with the types laid out as Hive lays them out.

mod column;
mod flat;
mod footer;
mod int96;
mod read;
mod schema;
mod source;
mod values;
mod write;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parquet::errors::ParquetError;

use super::writer::Output;
use super::{Format, Layout, ReadRequest, Reader, Split};
use crate::error::{Error, Result};
use crate::types::Column;

/// The key in a file's metadata for the zone from which its timestamps were converted to UTC.
const WRITER_ZONE: &str = "writer.time.zone";

pub struct Parquet;

impl Format for Parquet {
    fn file_columns(&self, file: &Split) -> Result<Vec<Column>> {
        footer::columns_of(file)
    }

    fn reader(&self, request: ReadRequest) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(read::ParquetReader::new(request)?))
    }

    fn output(&self, layout: &Layout) -> Result<Arc<dyn Output>> {
        Ok(Arc::new(write::ParquetOutput::new(layout)?))
    }
}

/// The crate trusts some of the lengths in a file, and panics if they are wrong.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged("it cannot be decoded")))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::execution(format!("Damaged Parquet file: {}", cause.to_string().replace("Parquet error: ", "")))
}

fn miscounted() -> Error {
    damaged("its pages do not hold the number of rows that its footer gives")
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(cause) => Self::execution(cause),
            error => Self::execution(error),
        }
    }
}
