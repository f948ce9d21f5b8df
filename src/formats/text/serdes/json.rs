//! JsonSerDe: one object to a line, whose members are matched to columns by name, in any letter case.
//!
//! A value stays raw text until its column is decoded, so members that the query does not need are only skipped.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, RecordBatch};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::SchemaRef;
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::regex::java_booleans;
use super::{Deserializer, Faults};
use crate::error::{Error, Result};
use crate::formats::text::decode::{present, tidy_map};
use crate::formats::text::{Decoding, Extent, TextOptions};
use crate::formats::{ReadRequest, batch};
use crate::types::{self, Column, HiveType};

pub struct Json {
    options: TextOptions,
    /// With each one's position in the table.
    columns: Vec<(usize, Column)>,
    schema: SchemaRef,
}

impl Json {
    pub fn new(request: &ReadRequest, options: &TextOptions) -> Self {
        let columns = request.projection.iter().copied().zip(request.columns().cloned()).collect();
        Self { options: options.verbatim(), columns, schema: request.schema() }
    }
}

impl Deserializer for Json {
    fn rows(&self, data: &[u8], rows: &[Extent], faults: &mut Faults) -> Result<RecordBatch> {
        let objects = Vec::from_iter(rows.iter().map(|&row| {
            if !data[row.range()].trim_ascii().is_empty() {
                return row;
            }
            faults.untidy.extend(self.columns.first().map(|(position, _)| (row.start, *position)));
            Extent::NULL
        }));
        let wanted = Vec::from_iter(self.columns.iter().map(|(position, column)| (*position, column)));
        let arrays = Values { options: &self.options, data, faults }.members(&wanted, &objects)?;
        batch(&self.schema, arrays, rows.len())
    }
}

/// Decodes the JSON values that lie in `data`.
struct Values<'a> {
    options: &'a TextOptions,
    data: &'a [u8],
    faults: &'a mut Faults,
}

impl Values<'_> {
    fn column(&mut self, data_type: &HiveType, values: &[Extent]) -> Result<ArrayRef> {
        match data_type {
            HiveType::Array(item) => self.arrays(item, values),
            HiveType::Map(key, value) => self.maps(key, value, values),
            HiveType::Struct(members) => {
                let arrays = self.members(&Vec::from_iter(members.iter().enumerate()), values)?;
                types::struct_array(members, arrays, present(values))
            }
            HiveType::Union(_) => Err(Error::unsupported("A union in JSON")),
            _ => self.scalars(data_type, values),
        }
    }

    /// One array for each wanted member, which may also go by its position, as `_col0`.
    fn members(&mut self, wanted: &[(usize, &Column)], objects: &[Extent]) -> Result<Vec<ArrayRef>> {
        let mut columns = vec![vec![Extent::NULL; objects.len()]; wanted.len()];
        for (row, &object) in objects.iter().enumerate() {
            self.for_each_member(object, &mut |name, value| {
                let by_name = wanted.iter().position(|(_, column)| same_name(&column.name, name));
                let by_position = || {
                    let number = name.strip_prefix("_col")?.parse::<usize>().ok()?;
                    wanted.iter().position(|(position, _)| *position == number)
                };
                if let Some(index) = by_name.or_else(by_position) {
                    columns[index][row] = value;
                }
            })?;
        }
        let arrays = wanted.iter().zip(columns).map(|((_, column), values)| {
            self.column(&column.data_type, &values).map_err(|error| error.context(&column.name))
        });
        arrays.collect()
    }

    fn arrays(&mut self, item: &HiveType, arrays: &[Extent]) -> Result<ArrayRef> {
        let mut items = Vec::new();
        let mut offsets = vec![0];
        for &array in arrays {
            if let Some(text) = array.get(self.data) {
                let raw: Vec<&RawValue> =
                    serde_json::from_slice(text).map_err(|error| self.malformed(array, &error))?;
                items.extend(raw.into_iter().map(|raw| extent(self.data, raw)));
            }
            offsets.push(items.len() as i32);
        }
        types::list_array(OffsetBuffer::new(offsets.into()), self.column(item, &items)?, present(arrays))
    }

    fn maps(&mut self, key_type: &HiveType, value_type: &HiveType, objects: &[Extent]) -> Result<ArrayRef> {
        let (mut names, mut keys, mut values) = (Vec::new(), Vec::<Extent>::new(), Vec::new());
        let mut offsets = vec![0];
        for &object in objects {
            let mut entries = indexmap::IndexMap::<_, _, foldhash::fast::FixedState>::default();
            self.for_each_member(object, &mut |name, value| entries.extend([(name.to_owned(), value)]))?;
            keys.extend(entries.keys().map(|name| Extent::append(&mut names, name.as_bytes())));
            values.extend(entries.values());
            offsets.push(keys.len() as i32);
        }
        tidy_map(&offsets, &self.parsed(key_type, &names, &keys)?, &self.column(value_type, &values)?, present(objects))
    }

    fn scalars(&mut self, data_type: &HiveType, values: &[Extent]) -> Result<ArrayRef> {
        let mut texts = Vec::new();
        let mut fields = Vec::with_capacity(values.len());
        for &value in values {
            fields.push(match value.get(self.data) {
                None => Extent::NULL,
                Some([b'"', inner @ .., b'"']) if !inner.contains(&b'\\') => Extent::append(&mut texts, inner),
                Some(quoted @ [b'"', ..]) => {
                    let text: String = serde_json::from_slice(quoted).map_err(|error| self.malformed(value, &error))?;
                    Extent::append(&mut texts, text.as_bytes())
                }
                // Jackson reads `1e3` as an integer too.
                Some(number @ [b'0'..=b'9' | b'-', ..])
                    if data_type.is_integer() && number.iter().any(|byte| byte.eq_ignore_ascii_case(&b'e')) =>
                {
                    let whole = types::parse::double(number).unwrap_or(f64::NAN).trunc();
                    Extent::append(&mut texts, whole.to_string().as_bytes())
                }
                Some(other) => Extent::append(&mut texts, other),
            });
        }
        let array = self.parsed(data_type, &texts, &fields)?;
        // A decimal that does not fit is NULL, as everywhere. Anything else that cannot be read stops Hive.
        let lost = |&row: &usize| array.is_null(row) && !fields[row].is_null();
        match (0..fields.len()).find(lost).filter(|_| !matches!(data_type, HiveType::Decimal(..))) {
            None => Ok(array),
            Some(row) => {
                self.faults.fatal = Some(values[row].start);
                let text = String::from_utf8_lossy(&self.data[values[row].range()]);
                Err(Error::execution(format!("{text:.60} cannot be read as {data_type}")))
            }
        }
    }

    fn parsed(&self, data_type: &HiveType, texts: &[u8], fields: &[Extent]) -> Result<ArrayRef> {
        match data_type {
            HiveType::Boolean => Ok(java_booleans(texts, fields)),
            HiveType::Binary => Ok(Arc::new(BinaryViewArray::from_iter(fields.iter().map(|field| field.get(texts))))),
            _ => Decoding::new(self.options, texts).column(data_type, fields),
        }
    }

    /// Like Jackson, ignores whatever follows the object.
    fn for_each_member(&mut self, object: Extent, visit: &mut dyn FnMut(&str, Extent)) -> Result<()> {
        let Some(text) = object.get(self.data) else { return Ok(()) };
        let members = Members { data: self.data, visit };
        let outcome = match simdutf8::basic::from_utf8(text) {
            Ok(text) => serde_json::Deserializer::from_str(text).deserialize_map(members),
            Err(_) => Err(serde::de::Error::custom("the text is not UTF-8")),
        };
        outcome.map_err(|error| self.malformed(object, &error))
    }

    fn malformed(&mut self, value: Extent, error: &serde_json::Error) -> Error {
        self.faults.fatal = Some(value.start);
        let text = String::from_utf8_lossy(&self.data[value.range()]);
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        Error::execution(format!("Bad JSON ({cause}): {text:.60}"))
    }
}

fn same_name(column: &str, member: &str) -> bool {
    column.eq_ignore_ascii_case(member) || (!member.is_ascii() && column.to_lowercase() == member.to_lowercase())
}

fn extent(data: &[u8], value: &RawValue) -> Extent {
    if value.get() == "null" { Extent::NULL } else { Extent::within(data, value.get().as_bytes()) }
}

/// Borrowed from the text, unless it has escapes.
#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

struct Members<'a> {
    data: &'a [u8],
    visit: &'a mut dyn FnMut(&str, Extent),
}

impl<'de> Visitor<'de> for Members<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((Name(name), value)) = object.next_entry::<Name<'de>, &'de RawValue>()? {
            (self.visit)(&name, extent(self.data, value));
        }
        Ok(())
    }
}
