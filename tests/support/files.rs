//! Writes and reads single files through the library.

use std::fs::File;
use std::path::Path;

use arrow::array::RecordBatch;
use hivesh::error::Result;
use hivesh::formats::{Layout, ReadRequest, Split};
use hivesh::monitor::Monitor;
use hivesh::types::{Column, Formatter, Zone};

/// Ends a block after every other batch.
pub fn write(layout: &Layout, batches: &[RecordBatch], path: &Path) -> Result<()> {
    let mut writer = layout.format()?.output(layout)?.create(Box::new(File::create(path)?))?;
    for pair in batches.chunks(2) {
        pair.iter().try_for_each(|batch| writer.write(batch))?;
        writer.flush()?;
    }
    writer.finish()
}

/// Reads the file in `pieces` byte ranges, if its format allows that.
pub fn read(request: ReadRequest, path: &Path, pieces: u64) -> Result<Vec<RecordBatch>> {
    let (reader, file_size) = (request.layout.format()?.reader(request)?, path.metadata()?.len());
    let pieces = if reader.splits(&Split::whole(path.to_owned(), file_size))? { pieces } else { 1 };
    let mut batches = Vec::new();
    for piece in 0..pieces {
        let range = file_size * piece / pieces..file_size * (piece + 1) / pieces;
        for batch in reader.clone().read(&Split { range, ..Split::whole(path.to_owned(), file_size) })? {
            batches.push(batch?);
        }
    }
    Ok(batches)
}

pub fn read_all(layout: &Layout, path: &Path, pieces: u64) -> Result<Vec<RecordBatch>> {
    read(ReadRequest::all(layout.clone(), Monitor::default()), path, pieces)
}

/// The rows as the screen shows them, which tells all values apart but NaNs.
pub fn lines(columns: &[Column], batches: &[RecordBatch]) -> Vec<Vec<Option<String>>> {
    let rows = |batch: &RecordBatch| {
        let columns = batch.columns().iter().zip(columns);
        let columns: Vec<_> =
            columns.map(|(array, column)| Formatter::new(array, &column.data_type, Zone::UTC)).collect();
        Vec::from_iter((0..batch.num_rows()).map(|row| columns.iter().map(|column| column.text(row)).collect()))
    };
    batches.iter().flat_map(rows).collect()
}
