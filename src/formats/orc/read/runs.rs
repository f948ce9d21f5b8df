//! Decoders for ORC's runs of bytes, booleans and integers.

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;

use super::stream::Stream;
use crate::error::Result;
use crate::formats::orc::damaged;
use crate::formats::orc::integers::{DIRECT, MIN_REPEAT, PATCHED_BASE, SHORT_REPEAT, Sign, WIDTHS, width_code};

/// Appends the values of the next run.
type DecodeRun<T> = fn(&mut Stream, Sign, &mut Vec<T>) -> Result<()>;

pub struct Runs<T> {
    stream: Stream,
    sign: Sign,
    decode: DecodeRun<T>,
    /// What the last run held beyond what was asked for.
    ahead: Vec<T>,
    /// Values to pass over first.
    skipped: usize,
}

impl<T> Runs<T> {
    fn new(stream: Stream, sign: Sign, decode: DecodeRun<T>) -> Self {
        Self { stream, sign, decode, ahead: Vec::new(), skipped: 0 }
    }

    pub fn skipping(self, skipped: usize) -> Self {
        Self { skipped, ..self }
    }

    pub fn read(&mut self, count: usize) -> Result<Vec<T>> {
        if let skipped @ 1.. = std::mem::take(&mut self.skipped) {
            self.read(skipped)?;
        }
        let mut values = std::mem::take(&mut self.ahead);
        while values.len() < count {
            (self.decode)(&mut self.stream, self.sign, &mut values)?;
        }
        self.ahead = values.split_off(count);
        Ok(values)
    }
}

impl Runs<u8> {
    pub fn bytes(stream: Stream) -> Self {
        Self::new(stream, Sign::Unsigned, |stream, _, out| byte_run(stream, out))
    }
}

impl Runs<i64> {
    pub fn integers(stream: Stream, sign: Sign, is_version_2: bool) -> Self {
        Self::new(stream, sign, if is_version_2 { version_2_run } else { version_1_run })
    }
}

pub struct Booleans {
    bytes: Runs<u8>,
    ahead: BooleanBuffer,
    skipped: usize,
}

impl Booleans {
    pub fn new(bytes: Runs<u8>, skipped_bits: usize) -> Self {
        Self { bytes, ahead: BooleanBuffer::new_unset(0), skipped: skipped_bits }
    }

    pub fn read(&mut self, count: usize) -> Result<BooleanBuffer> {
        if let skipped @ 1.. = std::mem::take(&mut self.skipped) {
            self.read(skipped)?;
        }
        let mut bytes = self.bytes.read(count.saturating_sub(self.ahead.len()).div_ceil(8))?;
        bytes.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        let mut bits = BooleanBufferBuilder::new(count + 8);
        bits.append_buffer(&self.ahead);
        bits.append_packed_range(0..bytes.len() * 8, &bytes);
        let bits = bits.finish();
        self.ahead = bits.slice(count, bits.len() - count);
        Ok(bits.slice(0, count))
    }
}

fn byte_run(stream: &mut Stream, out: &mut Vec<u8>) -> Result<()> {
    match stream.byte()? {
        header @ ..0x80 => out.resize(out.len() + usize::from(header) + MIN_REPEAT, stream.byte()?),
        header => out.extend_from_slice(stream.take(header.wrapping_neg().into())?),
    }
    Ok(())
}

fn version_1_run(stream: &mut Stream, sign: Sign, out: &mut Vec<i64>) -> Result<()> {
    match stream.byte()? {
        header @ ..0x80 => {
            let step = stream.byte()? as i8;
            progression(varint(stream, sign)?, step.into(), usize::from(header) + MIN_REPEAT, out);
        }
        header => {
            for _ in 0..header.wrapping_neg() {
                out.push(varint(stream, sign)?);
            }
        }
    }
    Ok(())
}

fn version_2_run(stream: &mut Stream, sign: Sign, out: &mut Vec<i64>) -> Result<()> {
    let header = stream.byte()?;
    if header >> 6 == SHORT_REPEAT {
        let value = sign.decode(stream.big_endian(usize::from(header >> 3 & 7) + 1)?);
        out.resize(out.len() + usize::from(header & 7) + MIN_REPEAT, value);
        return Ok(());
    }
    let code = usize::from(header >> 1 & 31);
    let length = (usize::from(header & 1) << 8 | usize::from(stream.byte()?)) + 1;
    match header >> 6 {
        DIRECT => unpack(stream, WIDTHS[code], length, out, |stored| sign.decode(stored)),
        PATCHED_BASE => patched_run(stream, WIDTHS[code], length, out),
        _ => delta_run(stream, sign, code, length, out),
    }
}

fn delta_run(stream: &mut Stream, sign: Sign, code: usize, length: usize, out: &mut Vec<i64>) -> Result<()> {
    let first = varint(stream, sign)?;
    let step = varint(stream, Sign::Signed)?;
    if code == 0 {
        progression(first, step, length, out);
        return Ok(());
    }
    let mut last = first.wrapping_add(step);
    out.extend([first, last]);
    unpack(stream, WIDTHS[code], length.saturating_sub(2), out, |size| {
        last = if step < 0 { last.wrapping_sub(size as i64) } else { last.wrapping_add(size as i64) };
        last
    })
}

/// Offsets from a base, packed narrowly, with the high bits of the few wide ones in a list of patches.
fn patched_run(stream: &mut Stream, width: u32, length: usize, out: &mut Vec<i64>) -> Result<()> {
    let (third, fourth) = (stream.byte()?, stream.byte()?);
    let (base_bytes, patch_width) = (usize::from(third >> 5) + 1, WIDTHS[usize::from(third & 31)]);
    let (gap_width, patch_count) = (u32::from(fourth >> 5) + 1, usize::from(fourth & 31));
    if patch_width + gap_width > u64::BITS {
        return Err(damaged("a patch is wider than 64 bits"));
    }
    let (base, sign_bit) = (stream.big_endian(base_bytes)?, 1 << (base_bytes * 8 - 1));
    let base = if base & sign_bit == 0 { base as i64 } else { -((base & !sign_bit) as i64) };
    let mut position = out.len();
    unpack(stream, width, length, out, |offset| base.wrapping_add(offset as i64))?;
    let mut patches = Vec::new();
    unpack(stream, WIDTHS[width_code(patch_width + gap_width)], patch_count, &mut patches, |patch| patch as i64)?;
    for patch in patches.into_iter().map(|patch| patch as u64) {
        position = position.saturating_add((patch >> patch_width) as usize);
        let value = out.get_mut(position).ok_or_else(|| damaged("a patch lies outside its run"))?;
        *value = value.wrapping_add((patch & ((1 << patch_width) - 1)).unbounded_shl(width) as i64);
    }
    Ok(())
}

fn varint(stream: &mut Stream, sign: Sign) -> Result<i64> {
    Ok(sign.decode(stream.varint()? as u64))
}

fn progression(first: i64, step: i64, length: usize, out: &mut Vec<i64>) {
    out.extend((0..length as i64).map(|index| first.wrapping_add(step.wrapping_mul(index))));
}

/// Appends `count` numbers of `width` bits each, most significant bit first.
fn unpack(
    stream: &mut Stream,
    width: u32,
    count: usize,
    out: &mut Vec<i64>,
    mut convert: impl FnMut(u64) -> i64,
) -> Result<()> {
    let width = width as usize;
    let bytes = stream.take((count * width).div_ceil(8))?;
    // Widths above 32 are whole bytes, so a number never spans more than eight.
    out.extend((0..count).map(|index| {
        let rest = &bytes[index * width / 8..];
        let word = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 8];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        convert(u64::from_be_bytes(word) << (index * width % 8) >> (64 - width))
    }));
    Ok(())
}
