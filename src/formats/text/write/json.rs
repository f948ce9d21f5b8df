//! The rows of JsonSerDe: one object to a line. Unlike the JSON on the screen, it is always valid.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::datatypes::Int8Type;

use super::serializer::WriteRow;
use crate::formats::Layout;
use crate::formats::text::openx::OpenX;
use crate::types::{Column, Formatter, HiveType, Zone, print};

type WriteValue<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// The columns, with the names that are written for them and their fields.
pub fn keyed_columns(layout: &Layout) -> Vec<Column> {
    let columns = layout.columns.iter().map(Column::with_lowercase_fields);
    match OpenX::of(layout) {
        Some(openx) => columns.map(|column| openx.keyed(&column)).collect(),
        None => columns.collect(),
    }
}

pub fn rows<'a>(batch: &'a RecordBatch, columns: &'a [Column], zone: Zone) -> WriteRow<'a> {
    let write_object = object(batch.columns(), columns, zone);
    Box::new(move |row, out| {
        write_object(row, out);
        Ok(())
    })
}

fn object<'a>(arrays: &'a [ArrayRef], fields: &'a [Column], zone: Zone) -> WriteValue<'a> {
    let values: Vec<_> = arrays.iter().zip(fields).map(|(array, field)| value(array, &field.data_type, zone)).collect();
    let label = |field: &Column| {
        let mut label = Vec::new();
        print::json_string(&field.name, &mut label);
        label.push(b':');
        label
    };
    let labels = Vec::from_iter(fields.iter().map(label));
    Box::new(move |row, out| {
        enclose(b"{}", 0..fields.len(), out, |field, out| {
            out.extend_from_slice(&labels[field]);
            values[field](row, out);
        });
    })
}

fn value<'a>(array: &'a ArrayRef, data_type: &'a HiveType, zone: Zone) -> WriteValue<'a> {
    let range = |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
    let write: WriteValue = match data_type {
        HiveType::Struct(fields) => object(array.as_struct().columns(), fields, zone),
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            let write_item = value(list.values(), element, zone);
            Box::new(move |row, out| enclose(b"[]", range(list.value_offsets(), row), out, &write_item))
        }
        HiveType::Map(key, item) => {
            let map = array.as_map();
            let (keys, write_item) = (Formatter::new(map.keys(), key, zone), value(map.values(), item, zone));
            Box::new(move |row, out| {
                enclose(b"{}", range(map.value_offsets(), row), out, |entry, out| {
                    print::json_string(&keys.text(entry).unwrap_or_default(), out);
                    out.push(b':');
                    write_item(entry, out);
                });
            })
        }
        HiveType::Union(alternatives) => {
            let columns = array.as_struct().columns();
            let fields: Vec<_> =
                columns[1..].iter().zip(alternatives).map(|(array, field)| value(array, field, zone)).collect();
            Box::new(move |row, out| {
                let tag = columns[0].as_primitive::<Int8Type>().value(row) as usize;
                enclose(b"{}", tag..fields.len().min(tag.saturating_add(1)), out, |tag, out| {
                    out.extend(format!("\"{tag}\":").bytes());
                    fields[tag](row, out);
                });
            })
        }
        _ => primitive(Formatter::new(array, data_type, zone), data_type),
    };
    let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) else { return write };
    Box::new(move |row, out| if nulls.is_null(row) { out.extend(b"null") } else { write(row, out) })
}

fn primitive<'a>(formatter: Formatter<'a>, data_type: &'a HiveType) -> WriteValue<'a> {
    let (is_bare, is_floating) = (*data_type == HiveType::Binary || data_type.is_interval(), data_type.is_floating());
    Box::new(move |row, out| {
        let start = out.len();
        formatter.write_json(row, out);
        if is_bare || is_floating && !out.last().is_some_and(u8::is_ascii_digit) {
            let bare = out.split_off(start);
            print::json_string(&String::from_utf8_lossy(&bare), out);
        }
    })
}

fn enclose(brackets: &[u8; 2], parts: Range<usize>, out: &mut Vec<u8>, write: impl Fn(usize, &mut Vec<u8>)) {
    out.push(brackets[0]);
    for part in parts.clone() {
        if part > parts.start {
            out.push(b',');
        }
        write(part, out);
    }
    out.push(brackets[1]);
}
