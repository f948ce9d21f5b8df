//! A table in Markdown.

use super::{Cells, Layout};
use crate::types::Column;

pub struct Markdown<'a>(pub &'a [Column]);

impl Layout for Markdown<'_> {
    fn begin(&mut self, out: &mut Vec<u8>) {
        write_row(self.0, out, |column, out| out.extend_from_slice(escaped(&column.name).as_bytes()));
        write_row(self.0, out, |column, out| out.extend(if column.data_type.is_numeric() { b"--:" } else { b"---" }));
    }

    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        for row in 0..cells.batch.num_rows() {
            write_row(&cells.formatters, out, |formatter, out| {
                let start = out.len();
                formatter.write(row, out);
                if !out[start..].iter().all(|byte| byte.is_ascii_alphanumeric() || b" -.:".contains(byte)) {
                    let text = out.split_off(start);
                    out.extend_from_slice(escaped(&String::from_utf8_lossy(&text)).as_bytes());
                }
            });
        }
    }
}

fn write_row<T>(cells: &[T], out: &mut Vec<u8>, write: impl Fn(&T, &mut Vec<u8>)) {
    for cell in cells {
        out.extend_from_slice(b"| ");
        write(cell, out);
        out.push(b' ');
    }
    out.extend_from_slice(b"|\n");
}

/// Text that renders as itself, not as markup.
fn escaped(text: &str) -> String {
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
