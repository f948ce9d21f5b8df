//! An array of objects, one to a line. Hive's own text for nested values will not do: `{1:NaN}` is not JSON.

use arrow::array::{Array, AsArray};
use arrow::buffer::NullBuffer;

use super::{Cells, Layout};
use crate::types::{Column, Formatter, HiveType, Zone};

pub struct Json<'a> {
    columns: &'a [Column],
    empty: bool,
}

impl<'a> Json<'a> {
    pub fn new(columns: &'a [Column]) -> Self {
        Self { columns, empty: true }
    }
}

impl Layout for Json<'_> {
    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>) {
        let object = Encoder { nulls: None, shape: Shape::object(self.columns, cells.batch.columns(), cells.zone) };
        for row in 0..cells.batch.num_rows() {
            out.extend_from_slice(if std::mem::take(&mut self.empty) { b"[\n" } else { b",\n" });
            object.write(row, out);
        }
    }

    fn end(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(if self.empty { b"[]\n" } else { b"\n]\n" });
    }
}

struct Encoder<'a> {
    nulls: Option<NullBuffer>,
    shape: Shape<'a>,
}

enum Shape<'a> {
    /// A number or a boolean.
    Bare(Formatter<'a>),
    Text(Formatter<'a>),
    List(&'a [i32], Box<Encoder<'a>>),
    Map(&'a [i32], Formatter<'a>, Box<Encoder<'a>>),
    /// Each field's name is already quoted.
    Object(Vec<(String, Encoder<'a>)>),
}

impl<'a> Shape<'a> {
    fn object(fields: &'a [Column], arrays: &'a [arrow::array::ArrayRef], zone: Zone) -> Self {
        let fields = fields.iter().zip(arrays).map(|(field, array)| {
            (serde_json::json!(field.name).to_string(), Encoder::new(array, &field.data_type, zone))
        });
        Self::Object(fields.collect())
    }
}

impl<'a> Encoder<'a> {
    fn new(array: &'a dyn Array, data_type: &'a HiveType, zone: Zone) -> Self {
        let shape = match data_type {
            HiveType::Array(element) => {
                let list = array.as_list::<i32>();
                Shape::List(list.value_offsets(), Box::new(Self::new(list.values(), element, zone)))
            }
            HiveType::Map(key, value) => {
                let map = array.as_map();
                let values = Box::new(Self::new(map.values(), value, zone));
                Shape::Map(map.value_offsets(), Formatter::new(map.keys(), key, zone), values)
            }
            HiveType::Struct(fields) => Shape::object(fields, array.as_struct().columns(), zone),
            _ if data_type.is_numeric() || *data_type == HiveType::Boolean => {
                Shape::Bare(Formatter::new(array, data_type, zone))
            }
            _ => Shape::Text(Formatter::new(array, data_type, zone)),
        };
        Self { nulls: array.logical_nulls(), shape }
    }

    fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return out.extend_from_slice(b"null");
        }
        let items = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match &self.shape {
            Shape::Bare(formatter) => {
                let start = out.len();
                formatter.write(row, out);
                if out[start..].ends_with(b"NaN") || out[start..].ends_with(b"Infinity") {
                    quote(start, out);
                }
            }
            Shape::Text(formatter) => write_text(formatter, row, out),
            Shape::List(offsets, elements) => {
                enclose(*b"[]", items(offsets), out, |item, out| elements.write(item, out))
            }
            Shape::Map(offsets, keys, values) => enclose(*b"{}", items(offsets), out, |item, out| {
                write_text(keys, item, out);
                out.push(b':');
                values.write(item, out);
            }),
            Shape::Object(fields) => enclose(*b"{}", fields, out, |(name, field), out| {
                out.extend_from_slice(name.as_bytes());
                out.push(b':');
                field.write(row, out);
            }),
        }
    }
}

fn write_text(formatter: &Formatter<'_>, row: usize, out: &mut Vec<u8>) {
    let start = out.len();
    formatter.write(row, out);
    quote(start, out);
}

fn quote(start: usize, out: &mut Vec<u8>) {
    if out[start..].iter().all(|byte| (b' '..=b'~').contains(byte) && !b"\"\\".contains(byte)) {
        out.insert(start, b'"');
        return out.push(b'"');
    }
    let text = out.split_off(start);
    serde_json::to_writer(out, &String::from_utf8_lossy(&text)).expect("a string always fits in a Vec");
}

fn enclose<T>(
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(close);
}
