//! An open ORC file: its footer, and the streams of each stripe.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use orc_rust::proto::{self, CompressionKind, column_encoding, stream};
use prost::Message;

use super::stream::Stream;
use crate::error::{Error, Result};
use crate::formats::Split;
use crate::formats::columnar::wrong_format;
use crate::formats::orc::compression::{Compression, MAX_BLOCK_BYTES};
use crate::formats::orc::{MAGIC, damaged, schema};
use crate::types::{HiveType, Zone};
use crate::warehouse::OpenFile;

pub struct OrcFile {
    source: Source,
    pub footer: proto::Footer,
    /// The type of a row.
    pub root: HiveType,
    pub writer_version: u32,
    /// Where the statistics of the stripes are.
    metadata: Range<u64>,
}

#[derive(Clone)]
struct Source {
    file: OpenFile,
    compression: Compression,
}

impl Source {
    fn stream(&self, range: Range<u64>) -> Stream {
        Stream::new(self.file.clone(), self.compression, range)
    }
}

impl OrcFile {
    pub fn open(split: &Split) -> Result<Self> {
        let file = split.open()?;
        let (postscript, postscript_start) = postscript(&file, split.file_size)?;
        let kind = CompressionKind::try_from(postscript.compression.unwrap_or_default());
        let kind = kind.map_err(|_| Error::execution("The file's ORC codec is not supported"))?;
        let block_bytes = postscript.compression_block_size.map_or(MAX_BLOCK_BYTES, |bytes| bytes as usize);
        let compression = Compression { kind, block_bytes: block_bytes.min(MAX_BLOCK_BYTES + 1) };
        let source = Source { file, compression };
        let before =
            |end: u64, length| end.checked_sub(length).ok_or_else(|| damaged("its footer is longer than the file"));
        let footer_start = before(postscript_start, postscript.footer_length())?;
        let metadata = before(footer_start, postscript.metadata_length())?..footer_start;
        let footer: proto::Footer = source.stream(footer_start..postscript_start).message()?;
        check_stripes(&footer, metadata.start)?;
        if footer.encryption.as_ref().is_some_and(|encryption| !encryption.variants.is_empty()) {
            return Err(Error::execution("Encrypted ORC columns are not supported"));
        }
        Ok(Self {
            root: schema::parse(&footer.types)?,
            source,
            footer,
            writer_version: postscript.writer_version(),
            metadata,
        })
    }

    /// Empty if the file is too old to have them.
    pub fn stripe_statistics(&self) -> Result<Vec<proto::StripeStatistics>> {
        Ok(self.source.stream(self.metadata.clone()).message::<proto::Metadata>()?.stripe_stats)
    }

    pub fn stripe(&self, information: &proto::StripeInformation) -> Result<Stripe> {
        let footer_start = information.offset() + information.index_length() + information.data_length();
        let footer: proto::StripeFooter =
            self.source.stream(footer_start..footer_start + information.footer_length()).message()?;
        let mut streams = HashMap::default();
        let mut start = information.offset();
        for stream in &footer.streams {
            let end = start.checked_add(stream.length()).filter(|&end| end <= footer_start);
            let end = end.ok_or_else(|| damaged("a stream lies outside its stripe"))?;
            streams.insert((stream.column(), stream.kind.unwrap_or_default()), start..end);
            start = end;
        }
        let is_julian = self.footer.calendar() == proto::CalendarKind::JulianGregorian;
        Ok(Stripe { source: self.source.clone(), streams, footer, is_julian })
    }
}

/// The postscript, which is never compressed, and where it starts. Its length is the file's last byte.
fn postscript(file: &OpenFile, size: u64) -> Result<(proto::PostScript, u64)> {
    let mut head = [0; MAGIC.len()];
    if file.read_exact_at(&mut head, 0).is_err() || head != MAGIC.as_bytes() {
        return Err(wrong_format("an ORC"));
    }
    let tail_start = size.saturating_sub(1 + u64::from(u8::MAX));
    let mut tail = vec![0; (size - tail_start) as usize];
    file.read_exact_at(&mut tail, tail_start)?;
    let length = tail.pop().unwrap_or_default().into();
    let postscript = tail.len().checked_sub(length).and_then(|start| proto::PostScript::decode(&tail[start..]).ok());
    // Hive 0.11 wrote no magic here.
    let is_whole = |postscript: &proto::PostScript| {
        postscript.footer_length() > 0 && postscript.magic.as_ref().is_none_or(|magic| magic == MAGIC)
    };
    let postscript =
        postscript.filter(is_whole).ok_or_else(|| damaged("it has no postscript, so it may be cut short"))?;
    Ok((postscript, size - 1 - length as u64))
}

fn check_stripes(footer: &proto::Footer, end: u64) -> Result<()> {
    let (mut free, mut rows) = (0, 0_u64);
    for stripe in &footer.stripes {
        let lengths = [stripe.index_length(), stripe.data_length(), stripe.footer_length()];
        let stripe_end = lengths.into_iter().fold(stripe.offset(), u64::saturating_add);
        if stripe.offset() < free || stripe_end > end {
            return Err(damaged("a stripe lies outside the file"));
        }
        free = stripe_end;
        rows = rows.saturating_add(stripe.number_of_rows());
    }
    if rows == footer.number_of_rows() { Ok(()) } else { Err(damaged("its stripes do not hold all its rows")) }
}

pub struct Stripe {
    source: Source,
    /// By column and kind.
    streams: HashMap<(u32, i32), Range<u64>>,
    footer: proto::StripeFooter,
    /// Whether days before October 1582 are counted in the Julian calendar.
    pub is_julian: bool,
}

impl Stripe {
    pub fn has(&self, column: u32, kind: stream::Kind) -> bool {
        self.streams.contains_key(&(column, kind.into()))
    }

    /// A writer may leave out a stream that is empty.
    pub fn stream(&self, column: u32, kind: stream::Kind) -> Stream {
        self.source.stream(self.streams.get(&(column, kind.into())).cloned().unwrap_or_default())
    }

    /// Says which columns will be read, with all that is nested in them.
    pub fn announce<'t>(&self, columns: impl Iterator<Item = (u32, &'t HiveType)>) {
        let ranges = || {
            let mut ids = Vec::from_iter(columns);
            for next in 0.. {
                let Some(&(id, data_type)) = ids.get(next) else { break };
                ids.extend(schema::numbered_children(data_type, id));
            }
            let ids = HashSet::from_iter(ids.into_iter().map(|(id, _)| id));
            self.streams.iter().filter(move |((id, _), _)| ids.contains(id)).map(|(_, range)| range.clone())
        };
        self.source.file.plan_reads(std::iter::once_with(ranges));
    }

    /// An entry for each row group, or none if the file has no index.
    pub fn row_index(&self, column: u32) -> Result<Vec<proto::RowIndexEntry>> {
        Ok(self.stream(column, stream::Kind::RowIndex).message::<proto::RowIndex>()?.entry)
    }

    pub fn encoding(&self, column: u32) -> Result<(column_encoding::Kind, usize)> {
        let encoding = self.footer.columns.get(column as usize).ok_or_else(|| damaged("a column has no encoding"))?;
        let kind = column_encoding::Kind::try_from(encoding.kind.unwrap_or_default()).map_err(damaged)?;
        Ok((kind, encoding.dictionary_size() as usize))
    }

    /// A writer that named no zone is taken to have been in ours.
    pub fn zone(&self) -> Result<Zone> {
        match self.footer.writer_timezone() {
            "" => Ok(Zone::system()),
            name => {
                Zone::named(name).ok_or_else(|| Error::execution(format!("The writer's time zone, {name}, is unknown")))
            }
        }
    }
}
