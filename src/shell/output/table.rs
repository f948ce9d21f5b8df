//! A boxed table for the terminal.

use std::ops::Range;

use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{CellAlignment, ContentArrangement, Table, TableComponent};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::{Cells, Layout};
use crate::shell::terminal::visible;
use crate::types::Column;

/// A long result is drawn as several tables of this many rows, so that it streams.
const ROWS_PER_TABLE: usize = 1000;

pub struct Boxed<'a> {
    columns: &'a [Column],
    width: Option<u16>,
    /// The cells that wait to be drawn, row by row from the heading on, and their text end to end.
    cells: Vec<Cell>,
    text: Vec<u8>,
    drawn: bool,
}

struct Cell {
    place: Range<usize>,
    /// On the screen.
    width: usize,
}

impl<'a> Boxed<'a> {
    pub fn new(columns: &'a [Column], width: Option<u16>) -> Self {
        let mut table = Self { columns, width, cells: Vec::new(), text: Vec::new(), drawn: false };
        columns.iter().for_each(|column| table.add(|text| text.extend_from_slice(column.name.as_bytes())));
        table
    }

    /// Adds a cell, as text whose width does not depend on where it stands.
    #[inline]
    fn add(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        write(&mut self.text);
        let mut width = self.text.len() - start;
        if !self.text[start..].iter().all(|byte| (b' '..=b'~').contains(byte)) {
            let shown = visible(&String::from_utf8_lossy(&self.text[start..])).replace('\t', "^I");
            width = shown.width();
            self.text.splice(start.., shown.into_bytes());
        }
        self.cells.push(Cell { place: start..self.text.len(), width });
    }

    fn draw(&mut self, out: &mut Vec<u8>) {
        let widest =
            |column: usize| self.cells.iter().skip(column).step_by(self.columns.len()).map(|cell| cell.width).max();
        let widths = (0..self.columns.len()).map(|column| widest(column).unwrap_or(0).max(1)).collect_vec();
        let total = widths.iter().map(|width| width + 3).sum::<usize>() + 1;
        if self.width.is_some_and(|width| total > width.into()) || self.text.contains(&b'\n') {
            self.draw_wrapped(out);
        } else {
            self.draw_plainly(&widths, out);
        }
        self.cells.truncate(self.columns.len());
        self.text.truncate(self.cells.last().map_or(0, |cell| cell.place.end));
        self.drawn = true;
    }

    fn draw_wrapped(&self, out: &mut Vec<u8>) {
        let text = |cell: &Cell| String::from_utf8_lossy(&self.text[cell.place.clone()]);
        let (heading, body) = self.cells.split_at(self.columns.len());
        let mut table = Table::new();
        table.load_preset(UTF8_FULL_CONDENSED).set_style(TableComponent::VerticalLines, '│');
        table.set_header(heading.iter().map(text)).add_rows(body.chunks(heading.len()).map(|row| row.iter().map(text)));
        if let Some(width) = self.width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        for (drawn, _) in table.column_iter_mut().zip(self.columns).filter(|(_, column)| column.data_type.is_numeric())
        {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
        out.extend_from_slice(format!("{table}\n").as_bytes());
    }

    /// The same, in a tenth of the time, where each row takes one line.
    fn draw_plainly(&self, widths: &[usize], out: &mut Vec<u8>) {
        let rule = |[left, line, joint, right]: [&str; 4]| {
            format!("{left}{}{right}\n", widths.iter().map(|width| line.repeat(width + 2)).format(joint)).into_bytes()
        };
        out.extend(rule(["┌", "─", "┬", "┐"]));
        for (number, row) in self.cells.chunks(widths.len()).enumerate() {
            for (cell, width, column) in itertools::izip!(row, widths, self.columns) {
                out.extend_from_slice("│".as_bytes());
                let start = out.len() + 1 + if column.data_type.is_numeric() { width - cell.width } else { 0 };
                out.resize(out.len() + width - cell.width + cell.place.len() + 2, b' ');
                out[start..][..cell.place.len()].copy_from_slice(&self.text[cell.place.clone()]);
            }
            out.extend_from_slice("│\n".as_bytes());
            if number == 0 {
                out.extend(rule(["╞", "═", "╪", "╡"]));
            }
        }
        out.extend(rule(["└", "─", "┴", "┘"]));
    }
}

impl Layout for Boxed<'_> {
    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        for row in 0..cells.batch.num_rows() {
            cells.formatters.iter().for_each(|formatter| self.add(|text| formatter.write(row, text)));
            if self.cells.len() > ROWS_PER_TABLE * self.columns.len() {
                self.draw(out);
            }
        }
    }

    fn end(&mut self, out: &mut Vec<u8>) {
        if !self.drawn || self.cells.len() > self.columns.len() {
            self.draw(out);
        }
    }
}
