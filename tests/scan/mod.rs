//! Reading text: the fast paths against plain ones, on seeded random input.

mod files;
mod grouping;
mod json;
mod keys;
mod notices;
mod numbers;
mod pruning;
mod rows;

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use hivesh::error::Result;
use hivesh::formats::registry::TEXTFILE;
use hivesh::formats::{Layout, ReadRequest, Split};
use hivesh::monitor::Monitor;
use hivesh::settings::Settings;
use hivesh::types::Column;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::support::random::seeds;

fn random_text(random: &mut StdRng, pieces: &[&[u8]], count: Range<usize>) -> Vec<u8> {
    (0..random.random_range(count)).flat_map(|_| pieces.choose(random).unwrap().iter().copied()).collect()
}

fn layout(types: &[&str], properties: &[(&str, &str)]) -> Layout {
    let columns = types.iter().enumerate().map(|(index, name)| Column::new(format!("c{index}"), name.parse().unwrap()));
    let mut layout = Layout::new(TEXTFILE, columns.collect(), &Settings::default());
    layout.properties.extend(properties.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())));
    layout
}

fn request(layout: &Layout) -> ReadRequest {
    ReadRequest::all(layout.clone(), Monitor::default())
}

/// Reads a file whose name ends with `suffix`, in ranges that meet at the `cuts`.
fn read_file(request: &ReadRequest, suffix: &str, bytes: &[u8], cuts: &[u64]) -> Result<RecordBatch> {
    let mut file = tempfile::NamedTempFile::with_suffix(suffix)?;
    file.write_all(bytes)?;
    let reader = request.layout.format()?.reader(request.clone())?;
    let whole = Split::whole(file.path().to_owned(), bytes.len() as u64);
    let bounds = [&[0], cuts, &[whole.file_size]].concat();
    let mut batches = Vec::new();
    for range in bounds.windows(2).filter(|range| range[0] < range[1]) {
        for batch in Arc::clone(&reader).read(&Split { range: range[0]..range[1], ..whole.clone() })? {
            batches.push(batch?);
        }
    }
    Ok(concat_batches(&batches.first().map_or_else(|| request.schema(), RecordBatch::schema), &batches)?)
}

fn read(layout: &Layout, bytes: &[u8]) -> RecordBatch {
    read_file(&request(layout), "", bytes, &[]).unwrap()
}

/// Hadoop's lines, found the plainest way.
fn plain_lines(text: &[u8]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = (start..text.len()).find(|&at| b"\r\n".contains(&text[at])).unwrap_or(text.len());
        lines.push(start..end);
        start = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
    }
    lines
}
