//! Opens the lines of a split: decompressed, without a byte order mark, header or footer.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use memchr::memchr2;

use super::TextOptions;
use super::lines::{Blocks, line_end_length};
use crate::error::{Error, Result};
use crate::formats::Split;
use crate::formats::codec::Codec;
use crate::formats::fit::{SIGNATURE_BYTES, check_is_text};
use crate::types::Charset;
use crate::warehouse::OpenFile;

const LONGEST_MARK: usize = 3;

/// Whether lines can be found from the middle of the file.
pub fn splits(split: &Split, options: &TextOptions) -> Result<bool> {
    if Codec::of_file(&split.path).is_some() || options.footer_lines > 0 || options.record_delimiter.is_some() {
        return Ok(false);
    }
    let mut start = [0; LONGEST_MARK];
    split.open()?.read_at(&mut start, 0)?;
    Ok(wide_encoding(&start, options).is_none())
}

/// The lines that start within the split, and the charset that they are still in.
pub fn open(split: &Split, options: &TextOptions) -> Result<(Blocks, Option<Charset>)> {
    let file = split.open()?;
    let end = next_line_start(&file, split.range.end, split.file_size)?;
    if split.range.start == 0 {
        file.plan_run(0..end);
        return from_start(Part { file, unread: 0..end }, Codec::of_file(&split.path), options);
    }
    let start = next_line_start(&file, split.range.start, split.file_size)?.max(header_end(split, options)?);
    let size = end.saturating_sub(start);
    file.plan_run(start..end);
    Ok((Blocks::new(Box::new(Part { file, unread: start..start + size }), start, Some(size), options), options.charset))
}

fn from_start(part: Part, codec: Option<Codec>, options: &TextOptions) -> Result<(Blocks, Option<Charset>)> {
    let (mut input, size): (Box<dyn Read + Send>, _) = match codec {
        Some(codec) => (codec.decoder(part)?, None),
        None => {
            let size = part.unread.end;
            // The buffer lets a small file be read in one call, although its start is looked at first.
            (Box::new(BufReader::with_capacity(size.min(4096) as usize, part)), Some(size))
        }
    };
    let mut start = Vec::with_capacity(SIGNATURE_BYTES as usize);
    input.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut start)?;
    check_is_text(&start)?;
    let wide = wide_encoding(&start, options);
    let mark = Encoding::for_bom(&start).filter(|(encoding, _)| *encoding == UTF_8 || wide.is_some());
    let mark_length = mark.map_or(0, |(_, length)| length);
    let input = Cursor::new(start.split_off(mark_length)).chain(input);
    let (blocks, charset) = match wide {
        Some(encoding) => (Blocks::new(Box::new(Utf16::new(input, encoding)), 0, None, options), None),
        None => (Blocks::new(Box::new(input), mark_length as u64, size, options), options.charset),
    };
    Ok((blocks.skipping(options.header_lines, options.footer_lines), charset))
}

/// UTF-16, if the file's mark or the table says so. Its line ends cannot be found until it is decoded.
fn wide_encoding(start: &[u8], options: &TextOptions) -> Option<&'static Encoding> {
    // With a separator such as the Icelandic thorn, 0xFE, the same bytes can start an ordinary row.
    let marked = Encoding::for_bom(start).filter(|_| options.separators[0] < 0xFE).map(|(encoding, _)| encoding);
    let declared = match options.charset {
        Some(Charset::Other(encoding)) => Some(encoding),
        Some(Charset::Utf16) => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    marked.or(declared).filter(|encoding| !encoding.is_ascii_compatible())
}

fn header_end(split: &Split, options: &TextOptions) -> Result<u64> {
    if options.header_lines == 0 {
        return Ok(0);
    }
    let (mut blocks, _) = from_start(Part { file: split.open()?, unread: 0..split.file_size }, None, options)?;
    Ok(blocks.next_block()?.map_or(split.file_size, |block| block.offset))
}

/// The first offset from `offset` on, which is not 0, at which a line starts.
fn next_line_start(file: &OpenFile, offset: u64, file_size: u64) -> io::Result<u64> {
    let mut position = offset.saturating_sub(1);
    while position + 1 < file_size {
        let mut buffer = [0; 4096];
        let count = buffer.len().min((file_size - position) as usize);
        Part { file: file.clone(), unread: position..file_size }.read_exact(&mut buffer[..count])?;
        // The last byte is looked at only as the LF of a CRLF.
        match memchr2(b'\n', b'\r', &buffer[..count - 1]) {
            Some(end) => return Ok(position + (end + line_end_length(&buffer[end..count])) as u64),
            None => position += count as u64 - 1,
        }
    }
    Ok(file_size)
}

/// Bytes that the file had when it was listed. Text has no trailer, so only their count shows that it was cut since.
struct Part {
    file: OpenFile,
    unread: Range<u64>,
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.unread.end - self.unread.start).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.file.read_at(&mut buffer[..wanted], self.unread.start)?;
        if count == 0 {
            let error = Error::execution("The file became shorter while it was being read");
            return Err(error.hint("Run the statement again once no other program is writing to the file.").into());
        }
        self.unread.start += count as u64;
        Ok(count)
    }
}

/// Reads UTF-16 as UTF-8.
struct Utf16<R> {
    input: R,
    /// `None` once the input has ended.
    decoder: Option<encoding_rs::Decoder>,
    decoded: Cursor<String>,
}

impl<R: Read> Utf16<R> {
    const CHUNK: usize = 16 << 10;

    fn new(input: R, encoding: &'static Encoding) -> Self {
        Self { input, decoder: Some(encoding.new_decoder_without_bom_handling()), decoded: Cursor::default() }
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let (Some(decoder), []) = (&mut self.decoder, self.decoded.fill_buf()?) {
            let mut chunk = vec![0; Self::CHUNK];
            let count = self.input.read(&mut chunk)?;
            let mut text = String::with_capacity(4 * Self::CHUNK);
            let _all_read = decoder.decode_to_string(&chunk[..count], &mut text, count == 0);
            self.decoded = Cursor::new(text);
            if count == 0 {
                self.decoder = None;
            }
        }
        self.decoded.read(buffer)
    }
}
