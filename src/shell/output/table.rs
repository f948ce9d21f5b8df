//! Grids: a boxed table for the terminal, and Markdown.

use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{CellAlignment, ContentArrangement, Table, TableComponent};

use super::{Cells, Layout};
use crate::shell::terminal::visible;
use crate::types::Column;

/// A long result is drawn as several tables of this many rows, so that it streams.
const ROWS_PER_TABLE: usize = 1000;

pub struct Boxed<'a> {
    columns: &'a [Column],
    width: Option<u16>,
    pending: Vec<Vec<String>>,
    drawn: bool,
}

impl<'a> Boxed<'a> {
    pub fn new(columns: &'a [Column], width: Option<u16>) -> Self {
        Self { columns, width, pending: Vec::new(), drawn: false }
    }

    fn draw(&mut self, out: &mut Vec<u8>) {
        let mut table = Table::new();
        table.load_preset(UTF8_FULL_CONDENSED).set_style(TableComponent::VerticalLines, '│');
        table.set_header(self.columns.iter().map(|column| measurable(&column.name))).add_rows(self.pending.drain(..));
        if let Some(width) = self.width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        for (drawn, _) in table.column_iter_mut().zip(self.columns).filter(|(_, column)| column.data_type.is_numeric())
        {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
        out.extend_from_slice(format!("{table}\n").as_bytes());
        self.drawn = true;
    }
}

impl Layout for Boxed<'_> {
    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        for row in 0..cells.batch.num_rows() {
            self.pending.push((0..self.columns.len()).map(|column| measurable(&cells.text(row, column))).collect());
            if self.pending.len() == ROWS_PER_TABLE {
                self.draw(out);
            }
        }
    }

    fn end(&mut self, out: &mut Vec<u8>) {
        if !self.drawn || !self.pending.is_empty() {
            self.draw(out);
        }
    }
}

/// Text whose width on the screen does not depend on where it stands.
fn measurable(text: &str) -> String {
    visible(text).replace('\t', "^I")
}

pub struct Markdown<'a>(pub &'a [Column]);

impl Layout for Markdown<'_> {
    fn begin(&mut self, out: &mut Vec<u8>) {
        markdown_row(self.0.iter().map(|column| markdown_text(&column.name)), out);
        markdown_row(self.0.iter().map(|column| if column.data_type.is_numeric() { "--:" } else { "---" }), out);
    }

    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        for row in 0..cells.batch.num_rows() {
            markdown_row((0..self.0.len()).map(|column| markdown_text(&cells.text(row, column))), out);
        }
    }
}

fn markdown_row(cells: impl Iterator<Item = impl AsRef<str>>, out: &mut Vec<u8>) {
    for cell in cells {
        out.extend(["| ", cell.as_ref(), " "].iter().flat_map(|part| part.bytes()));
    }
    out.extend_from_slice(b"|\n");
}

/// Text that renders as itself, not as markup.
fn markdown_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            '\r' => {}
            // Within a word an underscore starts no emphasis, and most column names have one.
            '_' if previous.is_alphanumeric() => escaped.push(c),
            '\\' | '|' | '`' | '*' | '_' | '[' | '<' | '&' | '~' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}
