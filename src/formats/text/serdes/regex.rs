//! RegexSerDe: each group of `input.regex` is a column, and a line that does not match as a whole is all NULLs.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use arrow::datatypes::SchemaRef;

use super::{Deserializer, Faults, checked_column, missing_property};
use crate::error::{Error, Result};
use crate::formats::registry::Serde;
use crate::formats::text::{Decoding, Extent, TextOptions};
use crate::formats::{Layout, ReadRequest, batch};
use crate::java_regex::{Groups, JavaRegex};
use crate::types::HiveType;

pub struct Pattern {
    options: TextOptions,
    regex: JavaRegex,
    /// With each one's position in the table.
    columns: Vec<(usize, HiveType)>,
    schema: SchemaRef,
}

/// What Hive checks when the table is created.
pub fn check(layout: &Layout) -> Result<()> {
    let only_strings = layout.serde()? == Serde::ContribRegex;
    let allowed = |data_type: &HiveType| data_type.is_primitive() && (!only_strings || *data_type == HiveType::String);
    if let Some((index, column)) = layout.columns.iter().enumerate().find(|(_, column)| !allowed(&column.data_type)) {
        let (serde, name, data_type) = (&layout.serde, &column.name, &column.data_type);
        return Err(Error::ddl(format!("{serde} doesn't allow column [{index}] named {name} with type {data_type}")));
    }
    // The other RegexSerDe needs no pattern to write.
    if only_strings && layout.property("input.regex").is_none() { Ok(()) } else { compile(layout).map(drop) }
}

fn compile(layout: &Layout) -> Result<JavaRegex> {
    let pattern = layout.property("input.regex").ok_or_else(|| missing_property("input.regex"))?;
    let flags = if layout.flag("input.regex.case.insensitive") { "si" } else { "s" };
    JavaRegex::whole(&format!("(?{flags}){pattern}"))
}

impl Pattern {
    pub fn new(request: &ReadRequest, options: &TextOptions) -> Result<Self> {
        let regex = compile(&request.layout)?;
        let (groups, width) = (regex.group_count(), request.layout.columns.len());
        if groups != width && request.layout.serde()? == Serde::Regex {
            return Err(Error::execution("Number of matching groups doesn't match the number of columns")
                .hint(format!("input.regex has {groups} groups, and the table has {width} columns.")));
        }
        let types = request.columns().map(|column| column.data_type.clone());
        let columns = request.projection.iter().copied().zip(types).collect();
        Ok(Self { options: options.verbatim(), regex, columns, schema: request.schema() })
    }
}

impl Deserializer for Pattern {
    fn rows(&self, data: &[u8], rows: &[Extent], faults: &mut Faults) -> Result<RecordBatch> {
        let (mut values, mut groups) = (Vec::new(), Groups::default());
        let mut columns = vec![vec![Extent::NULL; rows.len()]; self.columns.len()];
        for (index, row) in rows.iter().enumerate().filter(|_| !self.columns.is_empty()) {
            let line = String::from_utf8_lossy(&data[row.range()]);
            if self.regex.capture(&line, 0, &mut groups).inspect_err(|_| faults.fatal = Some(row.start))?.is_none() {
                faults.untidy.push((row.start, self.columns[0].0));
                continue;
            }
            for (fields, (position, data_type)) in columns.iter_mut().zip(&self.columns) {
                match groups.text(&line, position + 1) {
                    // Java's `Integer.valueOf` takes no fraction.
                    Some(text) if data_type.is_integer() && text.contains('.') => {
                        faults.untidy.push((row.start, *position))
                    }
                    Some(text) => fields[index] = Extent::append(&mut values, text.as_bytes()),
                    None => {}
                }
            }
        }
        let decoding = Decoding::new(&self.options, &values);
        let arrays = columns.iter().zip(&self.columns).map(|(fields, (position, data_type))| {
            if *data_type == HiveType::Boolean {
                return Ok(java_booleans(&values, fields));
            }
            let mut fault = |row: usize| faults.untidy.push((rows[row].start, *position));
            checked_column(&decoding, &values, data_type, fields, &mut fault)
        });
        batch(&self.schema, arrays.collect::<Result<_>>()?, rows.len())
    }
}

/// To Java's `Boolean.valueOf`, all but `true` is false.
pub fn java_booleans(data: &[u8], fields: &[Extent]) -> ArrayRef {
    Arc::new(BooleanArray::from_iter(fields.iter().map(|field| Some(field.get(data)?.eq_ignore_ascii_case(b"true")))))
}
