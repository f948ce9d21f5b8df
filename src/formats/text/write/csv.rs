//! The rows of OpenCSVSerde: every value is quoted, and NULL is nothing at all.

use arrow::array::RecordBatch;

use super::serializer::{Framing, WriteRow, broken_row};
use crate::error::Result;
use crate::formats::Layout;
use crate::settings::keys;
use crate::types::{Column, Formatter, Zone};

pub struct Csv {
    columns: Vec<Column>,
    separator: char,
    quote: char,
    /// `None` for the default, with which opencsv doubles a quote when it writes but honours a backslash when it reads.
    escape: Option<char>,
    /// Hadoop splits a file into lines before the SerDe sees any quotes.
    refuses_line_breaks: bool,
    zone: Zone,
}

impl Csv {
    pub fn new(layout: &Layout, framing: Framing) -> Self {
        let letter = |name| layout.property(name).and_then(|text| text.chars().next());
        Self {
            columns: layout.columns.clone(),
            separator: letter("separatorChar").unwrap_or(','),
            quote: letter("quoteChar").unwrap_or('"'),
            escape: letter("escapeChar").filter(|&escape| escape != '"'),
            refuses_line_breaks: framing == Framing::Lines && layout.settings.get(&keys::CHECK_SEPARATORS),
            zone: layout.settings.zone(),
        }
    }

    pub fn rows<'a>(&'a self, batch: &'a RecordBatch) -> WriteRow<'a> {
        let columns = batch.columns().iter().zip(&self.columns);
        let columns: Vec<_> =
            columns.map(|(array, column)| Formatter::new(array, &column.data_type, self.zone)).collect();
        // Only a value with one of these bytes needs a closer look.
        let letters = [self.quote, self.escape(), '\n', '\r'].map(u32::from);
        let is_special: [bool; 256] = std::array::from_fn(|byte| byte >= 0x80 || letters.contains(&(byte as u32)));
        Box::new(move |row, out| {
            for (position, formatter) in columns.iter().enumerate() {
                if position > 0 {
                    push(self.separator, out);
                }
                if formatter.is_null(row) {
                    continue;
                }
                push(self.quote, out);
                let start = out.len();
                formatter.write_value(row, out);
                if out[start..].iter().fold(false, |any, &byte| any | is_special[usize::from(byte)]) {
                    self.write_escaped(&String::from_utf8_lossy(&out.split_off(start)), position, out)?;
                }
                push(self.quote, out);
            }
            Ok(())
        })
    }

    /// Hive leaves a backslash single under the default, and then drops it when it reads the value.
    fn escape(&self) -> char {
        self.escape.unwrap_or('\\')
    }

    fn write_escaped(&self, value: &str, position: usize, out: &mut Vec<u8>) -> Result<()> {
        for letter in value.chars() {
            if letter == self.quote {
                push(self.escape.unwrap_or(self.quote), out);
            } else if letter == self.escape() {
                push(letter, out);
            } else if self.refuses_line_breaks && matches!(letter, '\n' | '\r') {
                return Err(broken_row(
                    &self.columns[position].name,
                    b"\n",
                    value.as_bytes(),
                    "Replace the line breaks",
                ));
            }
            push(letter, out);
        }
        Ok(())
    }
}

#[inline(always)]
fn push(letter: char, out: &mut Vec<u8>) {
    match letter.is_ascii() {
        true => out.push(letter as u8),
        false => out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}
