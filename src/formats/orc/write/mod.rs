//! Writes ORC files. Rows wait as Arrow arrays until there is a stripe of them, which is then encoded column by column.

mod columns;
mod runs;
mod statistics;
mod streams;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat;
use orc_rust::proto::{self, CompressionKind, stream};
use prost::Message;

use super::compression::{Compression, MAX_BLOCK_BYTES};
use super::{MAGIC, schema};
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::formats::columnar::{compacted, size_property};
use crate::formats::writer::{FileWriter, Output, Sink};
use crate::settings::keys;
use crate::types::{Column, HiveType};
use columns::EncodedColumn;
use statistics::Statistics;

const DEFAULT_BLOCK_BYTES: usize = 256 << 10;
const DEFAULT_STRIPE_BYTES: usize = 64 << 20;
const DEFAULT_GROUP_ROWS: usize = 10_000;
/// The format of Hive 0.12, which is still the current one.
const FORMAT_VERSION: [u32; 2] = [0, 12];
/// No registered writer has this number, so readers work around none of their bugs.
const WRITER: u32 = u32::MAX;
/// The first version that writers other than Java's may claim.
const WRITER_VERSION: u32 = 6;

#[derive(Clone)]
pub struct OrcOutput {
    columns: Arc<[Column]>,
    types: Arc<[proto::Type]>,
    compression: Compression,
    stripe_bytes: usize,
    group_rows: usize,
}

impl OrcOutput {
    pub fn new(layout: &Layout) -> Result<Self> {
        let mut types = Vec::new();
        schema::flatten(&HiveType::Struct(layout.columns.clone()), &mut types)?;
        let block_bytes = size_property(layout, "orc.compress.size", DEFAULT_BLOCK_BYTES)?.min(MAX_BLOCK_BYTES);
        Ok(Self {
            columns: layout.columns.as_slice().into(),
            types: types.into(),
            compression: Compression { kind: codec(layout)?, block_bytes },
            stripe_bytes: size_property(layout, "orc.stripe.size", DEFAULT_STRIPE_BYTES)?.min(DEFAULT_STRIPE_BYTES),
            group_rows: size_property(layout, "orc.row.index.stride", DEFAULT_GROUP_ROWS)?,
        })
    }

    fn pack(&self, message: &impl Message) -> Result<Vec<u8>> {
        Ok(self.compression.compress(message.encode_to_vec())?.bytes)
    }
}

fn codec(layout: &Layout) -> Result<CompressionKind> {
    let (key, old_key) = (&keys::ORC_COMPRESSION, &keys::OLD_ORC_COMPRESSION);
    let name = layout.property(key.name()).map_or_else(|| layout.settings.get(key), str::to_owned);
    let name = if name.is_empty() { layout.settings.get(old_key) } else { name };
    CompressionKind::from_str_name(&name.to_uppercase()).ok_or_else(|| {
        Error::unsupported(format!("The ORC codec '{name}'")).suggest(&name, old_key.declaration.choices)
    })
}

impl Output for OrcOutput {
    fn create(&self, sink: Sink) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(OrcWriter {
            output: self.clone(),
            sink,
            length: 0,
            pending: Vec::new(),
            pending_bytes: 0,
            stripes: Vec::new(),
            stripe_statistics: Vec::new(),
            file_statistics: vec![Statistics::default(); self.types.len()],
        }))
    }
}

struct OrcWriter {
    output: OrcOutput,
    sink: Sink,
    length: u64,
    pending: Vec<RecordBatch>,
    pending_bytes: usize,
    stripes: Vec<proto::StripeInformation>,
    stripe_statistics: Vec<proto::StripeStatistics>,
    file_statistics: Vec<Statistics>,
}

/// The index streams of a stripe, or its data streams.
#[derive(Default)]
struct Section {
    streams: Vec<proto::Stream>,
    bytes: Vec<u8>,
}

impl Section {
    fn add(&mut self, kind: stream::Kind, column: usize, bytes: &[u8]) {
        let length = Some(bytes.len() as u64);
        self.streams.push(proto::Stream { kind: Some(kind.into()), column: Some(column as u32), length });
        self.bytes.extend(bytes);
    }
}

#[derive(Default)]
struct Stripe {
    index: Section,
    data: Section,
    encodings: Vec<proto::ColumnEncoding>,
    statistics: Vec<Statistics>,
}

impl Stripe {
    fn add(&mut self, column: EncodedColumn, output: &OrcOutput) -> Result<()> {
        let id = self.encodings.len();
        let entry =
            |group: &Statistics| proto::RowIndexEntry { positions: Vec::new(), statistics: Some(group.to_proto()) };
        let mut entries: Vec<_> = column.statistics.iter().map(entry).collect();
        for stream in column.streams {
            let compressed = output.compression.compress(stream.bytes)?;
            for (entry, (offset, skipped)) in entries.iter_mut().zip(stream.starts) {
                entry.positions.extend(compressed.position(offset).into_iter().chain(skipped));
            }
            self.data.add(stream.kind, id, &compressed.bytes);
        }
        self.index.add(stream::Kind::RowIndex, id, &output.pack(&proto::RowIndex { entry: entries })?);
        let kind = Some(column.encoding.into());
        self.encodings.push(proto::ColumnEncoding {
            kind,
            dictionary_size: column.dictionary_size,
            bloom_encoding: None,
        });
        self.statistics.push(column.statistics.into_iter().fold(Statistics::default(), Statistics::merge));
        Ok(())
    }
}

impl OrcWriter {
    /// Returns how many bytes it wrote.
    fn put(&mut self, bytes: &[u8]) -> Result<u64> {
        self.sink.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(bytes.len() as u64)
    }

    fn start(&mut self) -> Result<()> {
        if self.length == 0 {
            self.put(MAGIC.as_bytes())?;
        }
        Ok(())
    }

    fn encode(&self, batches: &[RecordBatch], rows: usize) -> Result<Stripe> {
        let stride = self.output.group_rows;
        let groups: Vec<_> = (0..rows).step_by(stride).map(|start| start..rows.min(start + stride)).collect();
        let mut stripe = Stripe::default();
        stripe.add(EncodedColumn::opaque(proto::column_encoding::Kind::Direct, Vec::new(), &groups), &self.output)?;
        for (position, column) in self.output.columns.iter().enumerate() {
            let array = concat(&Vec::from_iter(batches.iter().map(|batch| batch.column(position).as_ref())))?;
            let mut encoded = Vec::new();
            columns::encode(&array, &column.data_type, &groups, &mut encoded)?;
            encoded.into_iter().try_for_each(|column| stripe.add(column, &self.output))?;
        }
        Ok(stripe)
    }

    fn write_stripe(&mut self, stripe: Stripe, rows: usize) -> Result<()> {
        let footer = self.output.pack(&proto::StripeFooter {
            streams: [stripe.index.streams, stripe.data.streams].concat(),
            columns: stripe.encodings,
            writer_timezone: Some("UTC".to_owned()),
            ..Default::default()
        })?;
        self.start()?;
        let information = proto::StripeInformation {
            offset: Some(self.length),
            index_length: Some(self.put(&stripe.index.bytes)?),
            data_length: Some(self.put(&stripe.data.bytes)?),
            footer_length: Some(self.put(&footer)?),
            number_of_rows: Some(rows as u64),
            ..Default::default()
        };
        self.stripes.push(information);
        let col_stats = stripe.statistics.iter().map(Statistics::to_proto).collect();
        self.stripe_statistics.push(proto::StripeStatistics { col_stats });
        for (total, more) in self.file_statistics.iter_mut().zip(stripe.statistics) {
            *total = std::mem::take(total).merge(more);
        }
        Ok(())
    }

    fn footer(&self) -> proto::Footer {
        proto::Footer {
            header_length: Some(MAGIC.len() as u64),
            content_length: Some(self.length),
            stripes: self.stripes.clone(),
            types: self.output.types.to_vec(),
            number_of_rows: Some(self.stripes.iter().map(proto::StripeInformation::number_of_rows).sum()),
            statistics: self.file_statistics.iter().map(Statistics::to_proto).collect(),
            row_index_stride: Some(self.output.group_rows as u32),
            writer: Some(WRITER),
            calendar: Some(proto::CalendarKind::ProlepticGregorian.into()),
            software_version: Some(concat!("hivesh ", env!("CARGO_PKG_VERSION")).to_owned()),
            ..Default::default()
        }
    }
}

impl FileWriter for OrcWriter {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let batch = compacted(batch)?;
        self.pending_bytes += batch.get_array_memory_size();
        self.pending.push(batch);
        if self.pending_bytes >= self.output.stripe_bytes { self.flush() } else { Ok(()) }
    }

    fn buffered_bytes(&self) -> usize {
        self.pending_bytes
    }

    fn flush(&mut self) -> Result<()> {
        let batches = std::mem::take(&mut self.pending);
        self.pending_bytes = 0;
        match batches.iter().map(RecordBatch::num_rows).sum() {
            0 => Ok(()),
            rows => self.write_stripe(self.encode(&batches, rows)?, rows),
        }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()?;
        self.start()?;
        let footer = self.output.pack(&self.footer())?;
        let metadata =
            self.output.pack(&proto::Metadata { stripe_stats: std::mem::take(&mut self.stripe_statistics) })?;
        let postscript = proto::PostScript {
            footer_length: Some(footer.len() as u64),
            metadata_length: Some(metadata.len() as u64),
            compression: Some(self.output.compression.kind.into()),
            compression_block_size: Some(self.output.compression.block_bytes as u64),
            version: FORMAT_VERSION.to_vec(),
            writer_version: Some(WRITER_VERSION),
            magic: Some(MAGIC.to_owned()),
            ..Default::default()
        }
        .encode_to_vec();
        let postscript_length = vec![postscript.len() as u8];
        self.put(&[metadata, footer, postscript, postscript_length].concat()).map(drop)
    }
}
