//! A line per value, and a blank line after each row, as in Beeline.

use unicode_width::UnicodeWidthStr;

use super::{Cells, Layout};
use crate::types::Column;

pub struct Vertical {
    labels: Vec<String>,
}

impl Vertical {
    pub fn new(columns: &[Column]) -> Self {
        let width = columns.iter().map(|column| column.name.width()).max().unwrap_or_default() + 2;
        let label = |column: &Column| format!("{}{}", column.name, " ".repeat(width - column.name.width()));
        Self { labels: columns.iter().map(label).collect() }
    }
}

impl Layout for Vertical {
    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        for row in 0..cells.batch.num_rows() {
            for (label, formatter) in self.labels.iter().zip(&cells.formatters) {
                out.extend_from_slice(label.as_bytes());
                formatter.write(row, out);
                out.push(b'\n');
            }
            out.push(b'\n');
        }
    }
}
