//! OpenCSVSerde, with the quirks of opencsv 2.3's `CSVParser`. A row never spans lines, and only a missing field is NULL.

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;

use super::{Deserializer, Faults, checked_column};
use crate::error::{Error, Result};
use crate::formats::text::{Decoding, Extent, TextOptions};
use crate::formats::{ReadRequest, batch};
use crate::types::HiveType;

pub struct Csv {
    options: TextOptions,
    separator: Vec<u8>,
    quote: u8,
    escape: u8,
    /// How many leading fields are needed.
    width: usize,
    projection: Vec<usize>,
    schema: SchemaRef,
}

impl Csv {
    pub fn new(request: &ReadRequest, options: &TextOptions) -> Result<Self> {
        let first =
            |name, default| request.layout.property(name).and_then(|text| text.chars().next()).unwrap_or(default);
        let ascii = |name, default| {
            let symbol = Some(first(name, default)).filter(char::is_ascii);
            symbol.map(|symbol| symbol as u8).ok_or_else(|| Error::unsupported(format!("A {name} outside ASCII")))
        };
        let separator = first("separatorChar", ',').to_string().into_bytes();
        let quote = ascii("quoteChar", '"')?;
        // The writer's default escape stands for the reader's default.
        let escape = Some(ascii("escapeChar", '"')?).filter(|&escape| escape != b'"').unwrap_or(b'\\');
        if quote == escape || separator == [quote] || separator == [escape] {
            return Err(Error::execution("The separator, quote, and escape characters must be different!"));
        }
        Ok(Self {
            options: options.verbatim(),
            width: request.projection.iter().max().map_or(0, |last| last + 1),
            separator,
            quote,
            escape,
            projection: request.projection.clone(),
            schema: request.schema(),
        })
    }

    /// Appends the line's values to `values`, and lists them in `fields`. A field whose quote is left open is lost.
    fn split(&self, line: &[u8], values: &mut Vec<u8>, fields: &mut Vec<Extent>) {
        let (mut in_quotes, mut in_field) = (false, false);
        let mut start = values.len();
        let mut at = 0;
        while let Some(&byte) = line.get(at) {
            let next = line.get(at + 1).copied();
            let inside = in_quotes || in_field;
            if byte == self.escape {
                if let Some(escaped) = next.filter(|&next| inside && (next == self.quote || next == self.escape)) {
                    values.push(escaped);
                    at += 1;
                }
            } else if byte == self.quote {
                if inside && next == Some(self.quote) {
                    values.push(byte);
                    at += 1;
                } else {
                    self.keep_embedded_quote(line, at, values, start);
                    in_quotes = !in_quotes;
                }
                in_field = !in_field;
            } else if !in_quotes && self.separates(&line[at..]) {
                fields.push(Extent::new(start..values.len()));
                if fields.len() == self.width {
                    return;
                }
                (start, in_field) = (values.len(), false);
                at += self.separator.len() - 1;
            } else {
                let rest = &line[at + 1..];
                let run = memchr::memchr3(self.separator[0], self.quote, self.escape, rest).unwrap_or(rest.len());
                values.extend_from_slice(&line[at..=at + run]);
                in_field = true;
                at += run;
            }
            at += 1;
        }
        if !in_quotes && !line.is_empty() {
            fields.push(Extent::new(start..values.len()));
        }
    }

    fn separates(&self, rest: &[u8]) -> bool {
        rest[0] == self.separator[0] && (self.separator.len() == 1 || rest.starts_with(&self.separator))
    }

    /// A quote in the middle of a field stays in it, unless only blanks came before, which then go too.
    fn keep_embedded_quote(&self, line: &[u8], at: usize, values: &mut Vec<u8>, start: usize) {
        let (before, after) = (&line[..at], &line[at + 1..]);
        if after.is_empty() || self.separates(after) || before.ends_with(&self.separator) {
            return;
        }
        let is_character_start = |byte: &&u8| **byte & 0xC0 != 0x80;
        if before.iter().filter(is_character_start).nth(2).is_none() {
            return;
        }
        if values.len() > start && values[start..].iter().all(u8::is_ascii_whitespace) {
            values.truncate(start);
        } else {
            values.push(self.quote);
        }
    }
}

impl Deserializer for Csv {
    fn rows(&self, data: &[u8], rows: &[Extent], faults: &mut Faults) -> Result<RecordBatch> {
        let mut values = Vec::with_capacity(data.len());
        let mut columns = vec![Vec::with_capacity(rows.len()); self.projection.len()];
        let mut fields = Vec::new();
        for row in rows.iter().filter(|_| !self.projection.is_empty()) {
            fields.clear();
            self.split(&data[row.range()], &mut values, &mut fields);
            for (column, &position) in columns.iter_mut().zip(&self.projection) {
                column.push(fields.get(position).copied().unwrap_or(Extent::NULL));
                if position >= fields.len() {
                    faults.untidy.push((row.start, position));
                }
            }
        }
        let decoding = Decoding::new(&self.options, &values);
        let arrays = columns.iter().zip(&self.projection).map(|(fields, &position)| {
            let mut fault = |row: usize| faults.untidy.push((rows[row].start, position));
            checked_column(&decoding, &values, &HiveType::String, fields, &mut fault)
        });
        batch(&self.schema, arrays.collect::<Result<_>>()?, rows.len())
    }
}
