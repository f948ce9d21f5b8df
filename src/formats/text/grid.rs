//! Where every field of some delimited rows lies.

use memchr::memchr;

use super::decode::split_unescaped;
use super::marks::{self, Census};
use super::{Extent, TextOptions};

/// Field `c` of row `r` starts at `starts[r * stride + c]`, and ends `gap` bytes before the next entry. A missing field
/// starts where the next one does. This is `LazyStruct`'s own layout.
#[derive(Default)]
pub struct Grid {
    starts: Vec<u32>,
    stride: usize,
    gap: u32,
    rows: usize,
    columns: usize,
    /// Whether every row is known to have one field for each column.
    exact: bool,
    /// The memory of an earlier `starts`, to be used again.
    spare: Vec<u32>,
}

impl Grid {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn row_start(&self, row: usize) -> u32 {
        self.starts[row * self.stride]
    }

    #[inline]
    pub fn field(&self, row: usize, column: usize) -> Extent {
        let index = row * self.stride + column;
        between(self.starts[index], self.starts[index + 1], self.gap)
    }

    /// Replaces `fields` with those of a column, in the chosen rows or else in all.
    pub fn column(&self, column: usize, chosen: Option<&[u32]>, fields: &mut Vec<Extent>) {
        let (starts, stride, gap) = (self.starts.get(column..).unwrap_or_default(), self.stride, self.gap);
        let field = move |row: usize| {
            let bounds = &starts[row * stride..row * stride + 2];
            between(bounds[0], bounds[1], gap)
        };
        fields.resize(chosen.map_or(self.rows, <[u32]>::len), Extent::NULL);
        match chosen {
            None => fields.iter_mut().enumerate().for_each(|(row, slot)| *slot = field(row)),
            Some(rows) => fields.iter_mut().zip(rows).for_each(|(slot, &row)| *slot = field(row as usize)),
        }
    }

    pub fn is_exact(&self) -> bool {
        self.exact
    }

    /// Whether a column suffers from its row's being blank, or having too few or too many fields.
    pub fn misfits(&self, row: usize, column: usize, data: &[u8]) -> bool {
        let field = self.field(row, column);
        match column + 1 == self.columns {
            _ if field.is_null() => true,
            true => self.has_surplus(row, data),
            false => column == 0 && field.len == 0 && self.field(row, 1).is_null(),
        }
    }

    /// Whether a field that is not empty follows the last column's. Many programs end each line with a separator.
    fn has_surplus(&self, row: usize, data: &[u8]) -> bool {
        let last = self.field(row, self.columns - 1);
        let Some(&[separator, next]) = data.get(last.range().end..).and_then(<[u8]>::first_chunk) else { return false };
        !b"\r\n".contains(&separator) && ![b'\r', b'\n', separator].contains(&next)
    }

    /// Indexes a block of lines.
    pub fn index_lines(&mut self, block: &[u8], columns: usize, options: &TextOptions) {
        let separator = options.separators[0];
        let mut census = marks::find(block, separator, &mut self.starts);
        if let Some(escape) = options.escape.filter(|&escape| memchr(escape, block).is_some()) {
            census.starts = self.drop_escaped(block, census.starts, escape);
        }
        self.gap = 1;
        match self.uniform_width(block, &census) {
            Some(width) if width == columns || (width > columns && !options.last_column_takes_rest) => {
                self.rows = census.line_feeds;
                self.stride = (census.starts - 1) / self.rows;
                (self.columns, self.exact) = (columns, width == columns);
            }
            _ => self.square_up(block, census.starts, columns, options.last_column_takes_rest),
        }
    }

    /// The number of fields, if every line has the same number and the same line end. The marks are then a grid already.
    fn uniform_width(&self, block: &[u8], census: &Census) -> Option<usize> {
        let marks = &self.starts[1..census.starts];
        let stride = marks.len().checked_div(census.line_feeds)?;
        let mut line_ends = marks.chunks_exact(stride).map(|line| line[stride - 1] as usize);
        if marks.len() != stride * census.line_feeds {
            None
        } else if census.carriage_returns == 0 {
            line_ends.all(|end| block[end - 1] == b'\n').then_some(stride)
        } else {
            (census.carriage_returns == census.line_feeds && line_ends.all(|end| block[..end].ends_with(b"\r\n")))
                .then_some(stride - 1)
        }
    }

    /// Forgets the separators that follow an odd number of escapes, and returns how many starts remain.
    fn drop_escaped(&mut self, block: &[u8], count: usize, escape: u8) -> usize {
        let mut kept = 1;
        for index in 1..count {
            let (field_start, mark) = (self.starts[kept - 1] as usize, self.starts[index] as usize - 1);
            let escapes = block[field_start..mark].iter().rev().take_while(|&&byte| byte == escape).count();
            if escapes % 2 == 0 || matches!(block[mark], b'\n' | b'\r') {
                self.starts[kept] = self.starts[index];
                kept += 1;
            }
        }
        kept
    }

    /// Pads short lines and cuts long ones.
    fn square_up(&mut self, block: &[u8], count: usize, columns: usize, last_takes_rest: bool) {
        let marks = std::mem::replace(&mut self.starts, std::mem::take(&mut self.spare));
        self.restart(columns, 1);
        let mut first = 0;
        for last in 1..count {
            let through_mark = &block[..marks[last] as usize];
            match through_mark {
                [.., b'\r', b'\n'] => {}
                [.., b'\n' | b'\r'] => self.push_row(marks[first..last].iter().copied(), marks[last], last_takes_rest),
                _ => continue,
            }
            first = last;
        }
        self.spare = marks;
    }

    /// Indexes rows one by one. They may hold line ends, and a `long_separator` replaces the usual one.
    pub fn index_rows(
        &mut self,
        data: &[u8],
        rows: &[Extent],
        columns: usize,
        long_separator: Option<&[u8]>,
        options: &TextOptions,
    ) {
        let gap = long_separator.map_or(1, <[u8]>::len) as u32;
        let finder = long_separator.map(memchr::memmem::Finder::new);
        self.restart(columns, gap);
        for &row in rows {
            let past_end = row.start + row.len + gap;
            if let Some(finder) = &finder {
                let starts = finder.find_iter(&data[row.range()]).map(|at| row.start + at as u32 + gap);
                self.push_row(std::iter::once(row.start).chain(starts), past_end, options.last_column_takes_rest);
            } else {
                let fields = split_unescaped(data, row, options.separators[0], options.escape);
                self.push_row(fields.map(|field| field.start), past_end, options.last_column_takes_rest);
            }
        }
    }

    fn restart(&mut self, columns: usize, gap: u32) {
        self.starts.clear();
        (self.columns, self.stride, self.gap, self.rows, self.exact) = (columns, columns + 1, gap, 0, false);
    }

    fn push_row(&mut self, starts: impl Iterator<Item = u32>, past_end: u32, last_takes_rest: bool) {
        self.rows += 1;
        self.starts.extend(starts.take(self.stride - usize::from(last_takes_rest)));
        self.starts.resize(self.rows * self.stride, past_end);
    }
}

#[inline(always)]
fn between(start: u32, next_start: u32, gap: u32) -> Extent {
    (next_start - start).checked_sub(gap).map_or(Extent::NULL, |len| Extent { start, len })
}
