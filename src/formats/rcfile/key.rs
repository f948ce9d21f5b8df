//! A row group's key: its number of rows, and for each column its sizes and the lengths of its cells.

use crate::error::Result;
use crate::formats::hadoop::{damaged, take_counted, take_length, write_counted, write_length};
use crate::types::writable::{read_vlong, write_vlong};

pub struct Key<'a> {
    pub rows: usize,
    pub columns: Vec<ColumnKey<'a>>,
}

pub struct ColumnKey<'a> {
    /// In the file, where it may be compressed.
    pub stored_size: usize,
    pub plain_size: usize,
    /// Each length, followed by the complement of its number of repeats if it has any.
    pub lengths: &'a [u8],
}

/// Consecutive cells of one length.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub length: usize,
    pub cells: usize,
}

impl<'a> Key<'a> {
    pub fn parse(mut bytes: &'a [u8], column_count: usize) -> Result<Self> {
        let bytes = &mut bytes;
        let rows = take_length(bytes)?;
        let column = |_| {
            Ok(ColumnKey {
                stored_size: take_length(bytes)?,
                plain_size: take_length(bytes)?,
                lengths: take_counted(bytes)?,
            })
        };
        Ok(Self { rows, columns: (0..column_count).map(column).collect::<Result<_>>()? })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_length(self.rows, &mut bytes);
        for column in &self.columns {
            write_length(column.stored_size, &mut bytes);
            write_length(column.plain_size, &mut bytes);
            write_counted(column.lengths, &mut bytes);
        }
        bytes
    }
}

impl ColumnKey<'_> {
    /// Fails unless they account for exactly `rows` cells and all the column's bytes.
    pub fn runs(&self, rows: usize) -> Result<Vec<Run>> {
        let wrong = || damaged("the lengths of a column's cells do not add up");
        let (mut bytes, mut runs) = (self.lengths, Vec::<Run>::with_capacity(self.lengths.len()));
        while !bytes.is_empty() {
            match (read_vlong(&mut bytes).and_then(|number| i32::try_from(number).ok()), runs.last_mut()) {
                (Some(length @ 0..), _) => runs.push(Run { length: length as usize, cells: 1 }),
                (Some(repeats), Some(run)) if run.cells == 1 => run.cells += !repeats as usize,
                _ => return Err(wrong()),
            }
        }
        let totals = runs.iter().fold((0_usize, 0_usize), |(cells, size), run| {
            (cells.saturating_add(run.cells), size.saturating_add(run.cells * run.length))
        });
        if totals == (rows, self.plain_size) { Ok(runs) } else { Err(wrong()) }
    }
}

impl Run {
    pub fn write(self, out: &mut Vec<u8>) {
        if self.cells > 0 {
            write_length(self.length, out);
        }
        if self.cells > 1 {
            write_vlong(!(self.cells as i64 - 1), out);
        }
    }
}
