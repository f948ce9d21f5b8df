//! A line per row: Hive's tabs, Beeline's `csv2`, `tsv2` and `dsv`, and `csv` for spreadsheets.

use super::{Cells, Layout};
use crate::settings::{Settings, keys};
use crate::types::Column;

/// A spreadsheet computes a cell that begins with one of these.
const FORMULA_STARTS: &[u8] = b"=+-@\t\r";

#[derive(Clone, Copy, PartialEq)]
enum Escaping {
    None,
    LineBreaks,
    /// RFC 4180.
    Quotes,
    /// Quotes, an empty field for NULL, and an apostrophe before text that looks like a formula.
    Spreadsheet,
}

pub struct Delimited<'a> {
    columns: &'a [Column],
    separator: String,
    header: bool,
    escaping: Escaping,
}

impl<'a> Delimited<'a> {
    pub fn hive(columns: &'a [Column], settings: &Settings) -> Self {
        let escaping = if settings.get(&keys::ESCAPE_LINE_BREAKS) { Escaping::LineBreaks } else { Escaping::None };
        Self { columns, separator: "\t".into(), header: settings.get(&keys::PRINT_HEADER), escaping }
    }

    pub fn beeline(columns: &'a [Column], separator: char, settings: &Settings) -> Self {
        let escaping = if settings.get(&keys::DISABLE_QUOTING) { Escaping::None } else { Escaping::Quotes };
        Self { columns, separator: separator.into(), header: true, escaping }
    }

    pub fn spreadsheet(columns: &'a [Column]) -> Self {
        Self { columns, separator: ",".into(), header: true, escaping: Escaping::Spreadsheet }
    }

    /// Escapes, in place, the field that runs from `start` to the end of `out`.
    fn escape(&self, start: usize, is_number: bool, out: &mut Vec<u8>) {
        if self.escaping == Escaping::LineBreaks {
            return substitute(start, out, &[(b'\n', b"\\n"), (b'\r', b"\\r")]);
        }
        if self.escaping == Escaping::Spreadsheet && !is_number && is_formula(&out[start..]) {
            out.insert(start, b'\'');
        }
        // Spreadsheets in some locales split at a semicolon or a tab, whatever the file's separator.
        let breaks_field = |byte: &u8| b"\"\r\n;\t".contains(byte) || *byte == self.separator.as_bytes()[0];
        if out.len() == start || out[start..].iter().any(breaks_field) {
            substitute(start, out, &[(b'"', b"\"\"")]);
            out.insert(start, b'"');
            out.push(b'"');
        }
    }

    fn end_field(&self, column: usize, out: &mut Vec<u8>) {
        match self.separator.as_bytes() {
            _ if column + 1 == self.columns.len() => out.push(b'\n'),
            [byte] => out.push(*byte),
            bytes => out.extend_from_slice(bytes),
        }
    }
}

impl Layout for Delimited<'_> {
    fn begin(&mut self, out: &mut Vec<u8>) {
        for (index, column) in self.columns.iter().enumerate().filter(|_| self.header) {
            let start = out.len();
            out.extend_from_slice(column.name.as_bytes());
            if self.escaping != Escaping::None {
                self.escape(start, false, out);
            }
            self.end_field(index, out);
        }
    }

    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        for row in 0..cells.batch.num_rows() {
            for (column, formatter) in cells.formatters.iter().enumerate() {
                if self.escaping != Escaping::Spreadsheet || !formatter.is_null(row) {
                    let start = out.len();
                    formatter.write(row, out);
                    if self.escaping != Escaping::None {
                        self.escape(start, self.columns[column].data_type.is_numeric(), out);
                    }
                }
                self.end_field(column, out);
            }
        }
    }
}

fn is_formula(field: &[u8]) -> bool {
    field.iter().find(|byte| **byte != b' ').is_some_and(|byte| FORMULA_STARTS.contains(byte))
}

fn substitute(start: usize, out: &mut Vec<u8>, replacements: &[(u8, &[u8])]) {
    for byte in out.split_off(start) {
        match replacements.iter().find(|(replaced, _)| *replaced == byte) {
            Some((_, replacement)) => out.extend_from_slice(replacement),
            None => out.push(byte),
        }
    }
}
