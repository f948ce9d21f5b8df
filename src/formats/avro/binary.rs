//! Avro's binary encoding of numbers, strings and blocks of items.

use crate::error::{Error, Result};

pub const LONGEST_LONG: usize = 10;

/// Items of type `null` take no bytes, so a block's size alone does not bound its count.
const MOST_EMPTY_ITEMS: usize = 1 << 20;

#[cold]
pub fn damaged(cause: &str) -> Error {
    Error::execution(format!("the Avro data is damaged: {cause}"))
}

#[inline]
pub fn write_long(value: i64, out: &mut Vec<u8>) {
    let mut rest = ((value << 1) ^ (value >> 63)) as u64;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline]
pub fn write_count(count: usize, out: &mut Vec<u8>) {
    write_long(count as i64, out);
}

#[inline]
pub fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_count(bytes.len(), out);
    out.extend_from_slice(bytes);
}

/// Writes the items of an array or map, as one block.
pub fn write_items<T, E>(
    items: impl ExactSizeIterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>) -> Result<(), E>,
) -> Result<(), E> {
    if items.len() > 0 {
        write_count(items.len(), out);
    }
    for item in items {
        write(item, out)?;
    }
    out.push(0);
    Ok(())
}

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn long(&mut self) -> Result<i64> {
        let signed = |zigzag: u64| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
        if let [only @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return Ok(signed((*only).into()));
        }
        let mut zigzag = 0;
        for (index, byte) in self.0.iter().take(LONGEST_LONG).enumerate() {
            zigzag |= u64::from(byte & 0x7f) << (7 * index);
            if *byte < 0x80 {
                self.0 = &self.0[index + 1..];
                return Ok(signed(zigzag));
            }
        }
        Err(damaged("a number does not end"))
    }

    #[inline]
    pub fn length(&mut self) -> Result<usize> {
        usize::try_from(self.long()?).map_err(|_| damaged("a length is negative"))
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| damaged("a value runs past the end of its block"))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("`take` gives that many bytes"))
    }

    /// A `fixed` of this size, or else `bytes`.
    #[inline]
    pub fn bytes(&mut self, size: Option<usize>) -> Result<&'a [u8]> {
        let length = size.map_or_else(|| self.length(), Ok)?;
        self.take(length)
    }

    /// The branch of a union, or the symbol of an enum.
    #[inline]
    pub fn choice<'b, T>(&mut self, choices: &'b [T]) -> Result<&'b T> {
        choices.get(self.length()?).ok_or_else(|| damaged("a union or enum has no such index"))
    }

    /// Calls `read` for each item of an array or map.
    pub fn items(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            let count = self.long()?;
            if count == 0 {
                return Ok(());
            } else if count < 0 {
                // The block's size in bytes follows.
                self.long()?;
            }
            self.repeat(count.unsigned_abs() as usize, &mut read)?;
        }
    }

    #[inline]
    pub fn repeat(&mut self, count: usize, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if count > self.0.len() + MOST_EMPTY_ITEMS {
            return Err(damaged("a block counts more items than it can hold"));
        }
        (0..count).try_for_each(|_| read(self))
    }
}
