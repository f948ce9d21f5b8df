//! JsonSerDe: one object to a line, whose members are matched to columns by name, in any letter case.
//!
//! A value stays raw text until its column is decoded, so members that the query does not need are only skipped.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, Int8Array, RecordBatch};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::SchemaRef;
use foldhash::fast::FixedState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::regex::java_booleans;
use super::{Deserializer, Faults};
use crate::error::{Error, Result};
use crate::formats::json::{Json, Shape};
use crate::formats::text::decode::tidy_map;
use crate::formats::text::openx::{self, OpenX};
use crate::formats::text::{Decoding, Extent, TextOptions};
use crate::formats::{ReadRequest, batch};
use crate::types::{self, Column, HiveType};

pub struct JsonLines {
    options: TextOptions,
    /// With each one's position in the table.
    columns: Vec<(usize, Column)>,
    schema: SchemaRef,
    openx: Option<OpenX>,
}

impl JsonLines {
    pub fn new(request: &ReadRequest, options: &TextOptions) -> Self {
        let columns = request.projection.iter().copied().zip(request.columns().cloned()).collect();
        Self { options: options.verbatim(), columns, schema: request.schema(), openx: OpenX::of(&request.layout) }
    }
}

impl Deserializer for JsonLines {
    fn rows(&self, data: &[u8], rows: &[Extent], faults: &mut Faults) -> Result<RecordBatch> {
        let whole = simdutf8::basic::from_utf8(data).unwrap_or_default();
        let objects = rows.iter().map(|row| {
            let Some(text) = whole.get(row.range()).or_else(|| str::from_utf8(&data[row.range()]).ok()) else {
                faults.fatal = Some(row.start);
                return Err(Error::execution("Bad JSON: the text is not UTF-8"));
            };
            let is_passed =
                |line: Json| self.openx.as_ref().map_or(line.raw().is_empty(), |openx| openx.passes_over(line));
            let object = Some(Json::document(text)).filter(|&line| !is_passed(line));
            faults
                .untidy
                .extend(self.columns.first().filter(|_| object.is_none()).map(|(position, _)| (row.start, *position)));
            Ok(object)
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        faults.untidy.extend(crowded_rows(data, rows, &objects).map(|start| (start, 0)));
        let wanted = Vec::from_iter(self.columns.iter().map(|(position, column)| (*position, column)));
        let arrays =
            Values { options: &self.options, openx: self.openx.as_ref(), data, faults }.members(&wanted, &objects)?;
        batch(&self.schema, arrays, rows.len())
    }
}

/// `None` where the value is missing or `null`.
type Value<'a> = Option<Json<'a>>;

/// Decodes the JSON values that lie in `data`.
struct Values<'a> {
    options: &'a TextOptions,
    openx: Option<&'a OpenX>,
    data: &'a [u8],
    faults: &'a mut Faults,
}

impl Values<'_> {
    fn column(&mut self, data_type: &HiveType, values: &[Value<'_>]) -> Result<ArrayRef> {
        let mut values = Cow::Borrowed(values);
        if self.openx.is_some() && !data_type.is_primitive() {
            values.to_mut().iter_mut().for_each(|value| _ = value.take_if(|value| openx::is_blank(*value)));
        }
        let values = &*values;
        match data_type {
            HiveType::Array(item) => self.arrays(item, values),
            HiveType::Map(key, value) => self.maps(key, value, values),
            HiveType::Struct(members) => {
                let arrays = self.members(&Vec::from_iter(members.iter().enumerate()), values)?;
                types::struct_array(members, arrays, present(values))
            }
            HiveType::Union(_) if self.openx.is_some() => Err(Error::unsupported("A union under the OpenX SerDe")),
            HiveType::Union(alternatives) => self.unions(alternatives, values),
            _ => self.scalars(data_type, values),
        }
    }

    /// One array for each wanted member.
    fn members(&mut self, wanted: &[(usize, &Column)], objects: &[Value<'_>]) -> Result<Vec<ArrayRef>> {
        let columns = match self.openx {
            Some(openx) => self.picked_by(openx, wanted, objects)?,
            None => self.picked_by_name(wanted, objects)?,
        };
        let arrays = wanted.iter().zip(columns).map(|((_, column), values)| {
            self.column(&column.data_type, &values).map_err(|error| error.context(&column.name))
        });
        arrays.collect()
    }

    fn picked_by<'j>(
        &mut self,
        openx: &OpenX,
        wanted: &[(usize, &Column)],
        objects: &[Value<'j>],
    ) -> Result<Vec<Vec<Value<'j>>>> {
        let (pick, mut columns) = (openx.picker(wanted), vec![vec![None; objects.len()]; wanted.len()]);
        for (row, object) in objects.iter().enumerate().filter_map(|(row, object)| Some((row, (*object)?))) {
            let values = pick(object).ok_or_else(|| self.malformed(object, "an object"))?;
            columns.iter_mut().zip(values).for_each(|(column, value)| column[row] = value.and_then(unless_null));
        }
        Ok(columns)
    }

    fn picked_by_name<'j>(
        &mut self,
        wanted: &[(usize, &Column)],
        objects: &[Value<'j>],
    ) -> Result<Vec<Vec<Value<'j>>>> {
        let mut columns = vec![vec![None; objects.len()]; wanted.len()];
        let mut shape = Shape::default();
        for (row, object) in objects.iter().enumerate().filter_map(|(row, object)| Some((row, (*object)?))) {
            let keep = |column: Option<usize>, value| {
                column.into_iter().for_each(|column| columns[column][row] = unless_null(value))
            };
            let walked = shape.walk(object, |name| column_named(wanted, name), keep);
            walked.ok_or_else(|| self.malformed(object, "an object"))?;
        }
        Ok(columns)
    }

    fn arrays(&mut self, item: &HiveType, arrays: &[Value<'_>]) -> Result<ArrayRef> {
        let mut items = Vec::new();
        let mut offsets = vec![0];
        for &array in arrays {
            if let Some(array) = array {
                // OpenX takes any other value for an array of one.
                let elements = array.elements().or_else(|| self.openx.map(|_| vec![array]));
                items.extend(elements.ok_or_else(|| self.malformed(array, "an array"))?.into_iter().map(unless_null));
            }
            offsets.push(items.len() as i32);
        }
        types::list_array(OffsetBuffer::new(offsets.into()), self.column(item, &items)?, present(arrays))
    }

    fn maps(&mut self, key_type: &HiveType, value_type: &HiveType, objects: &[Value<'_>]) -> Result<ArrayRef> {
        let (mut names, mut keys, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut entries = IndexMap::<_, _, FixedState>::default();
        let mut offsets = vec![0];
        for &object in objects {
            if let Some(object) = object {
                let walked = object.members(|name, value| match self.openx {
                    Some(openx) => _ = entries.insert(openx.folded(name), value),
                    None => _ = entries.insert(name, value),
                });
                walked.ok_or_else(|| self.malformed(object, "an object"))?;
            }
            for (name, value) in entries.drain(..) {
                keys.push(Extent::append(&mut names, name.as_bytes()));
                values.push(unless_null(value));
            }
            offsets.push(keys.len() as i32);
        }
        tidy_map(&offsets, &self.parsed(key_type, &names, &keys)?, &self.column(value_type, &values)?, present(objects))
    }

    /// Each is an object whose one key is its tag.
    fn unions<'j>(&mut self, alternatives: &[HiveType], objects: &[Value<'j>]) -> Result<ArrayRef> {
        let tags = Vec::from_iter((0..alternatives.len()).map(|tag| tag.to_string()));
        let mut tag_of = |object: Json<'j>| {
            let tag = tags.iter().position(|tag| object.member(tag).is_some());
            tag.map(|tag| tag as i8).ok_or_else(|| self.malformed(object, "an object with a union's tag"))
        };
        let chosen: Int8Array =
            objects.iter().map(|object| object.map(&mut tag_of).transpose()).collect::<Result<_>>()?;
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(chosen.clone())];
        for (tag, alternative) in alternatives.iter().enumerate() {
            let value = |(object, own): (&Value<'j>, Option<i8>)| {
                object.filter(|_| own == Some(tag as i8))?.member(&tags[tag]).and_then(unless_null)
            };
            arrays.push(self.column(alternative, &Vec::from_iter(objects.iter().zip(&chosen).map(value)))?);
        }
        types::struct_array(&HiveType::union_fields(alternatives), arrays, present(objects))
    }

    /// The values' texts: where they lie if none needs rewriting, and otherwise in a copy.
    fn texts(&self, data_type: &HiveType, values: &[Value<'_>]) -> (Cow<'_, [u8]>, Vec<Extent>) {
        let mut fields = Vec::with_capacity(values.len());
        let in_place = |value| match scalar_text(value, data_type) {
            Cow::Borrowed(text) if self.openx.is_none() => Some(Extent::within(self.data, text.as_bytes())),
            _ => None,
        };
        fields.extend(values.iter().map_while(|value| value.map_or(Some(Extent::NULL), in_place)));
        if fields.len() == values.len() {
            return (self.data.into(), fields);
        }
        let mut texts = Vec::new();
        let mut append = |value| {
            let respelled = self.openx.and_then(|_| openx::respelled(value, data_type));
            Extent::append(&mut texts, respelled.unwrap_or_else(|| scalar_text(value, data_type)).as_bytes())
        };
        fields = values.iter().map(|value| value.map_or(Extent::NULL, &mut append)).collect();
        (texts.into(), fields)
    }

    fn scalars(&mut self, data_type: &HiveType, values: &[Value<'_>]) -> Result<ArrayRef> {
        let (texts, fields) = self.texts(data_type, values);
        let array = self.parsed(data_type, &texts, &fields)?;
        // A decimal that does not fit is NULL, as everywhere. Anything else that cannot be read stops Hive.
        let may_be_lost = array.null_count() > 0 && !matches!(data_type, HiveType::Decimal(..));
        match (0..values.len()).filter(|&row| may_be_lost && array.is_null(row)).find_map(|row| values[row]) {
            None => Ok(array),
            Some(lost) => Err(self.fail(lost, format!("{:.60} cannot be read as {data_type}", lost.raw()))),
        }
    }

    fn parsed(&self, data_type: &HiveType, texts: &[u8], fields: &[Extent]) -> Result<ArrayRef> {
        match data_type {
            HiveType::Boolean => Ok(java_booleans(texts, fields)),
            HiveType::Binary => Ok(Arc::new(BinaryViewArray::from_iter(fields.iter().map(|field| field.get(texts))))),
            _ => Decoding::new(self.options, texts).column(data_type, fields),
        }
    }

    /// The walk says only that it failed, so a parser that explains itself is asked why.
    fn malformed(&mut self, value: Json<'_>, expected: &str) -> Error {
        let cause = match serde_json::from_str::<serde::de::IgnoredAny>(value.raw()) {
            Ok(_) => format!("{expected} was expected"),
            Err(error) => error.to_string().replace("line 1 ", ""),
        };
        self.fail(value, format!("Bad JSON ({cause}): {:.60}", value.raw()))
    }

    fn fail(&mut self, value: Json<'_>, message: String) -> Error {
        self.faults.fatal = Some(Extent::within(self.data, value.raw().as_bytes()).start);
        Error::execution(message)
    }
}

/// The rows that hold several objects with no line end between them, of which only the first is read.
fn crowded_rows(data: &[u8], rows: &[Extent], objects: &[Value<'_>]) -> impl Iterator<Item = u32> {
    let seams = memchr::memmem::find_iter(data, b"}{");
    let suspects = seams.filter_map(|at| rows.partition_point(|row| row.start as usize <= at).checked_sub(1)).dedup();
    suspects.filter(|&row| objects[row].is_some_and(Json::has_second_object)).map(|row| rows[row].start)
}

/// A column may also go by its position, as `_col0`.
fn column_named(wanted: &[(usize, &Column)], name: &str) -> Option<usize> {
    let is_named = |column: &Column| {
        column.name.eq_ignore_ascii_case(name)
            || (!name.is_ascii() && column.name.to_lowercase() == name.to_lowercase())
    };
    wanted.iter().position(|(_, column)| is_named(column)).or_else(|| {
        let number = name.strip_prefix("_col")?.parse::<usize>().ok()?;
        wanted.iter().position(|(position, _)| *position == number)
    })
}

#[inline]
fn scalar_text<'a>(value: Json<'a>, data_type: &HiveType) -> Cow<'a, str> {
    let raw = value.raw();
    if raw.starts_with('"') {
        return value.text().unwrap_or_default();
    }
    // Jackson reads `1e3` as an integer too.
    let has_exponent = data_type.is_integer() && raw.bytes().any(|byte| byte.eq_ignore_ascii_case(&b'e'));
    let number = has_exponent.then(|| types::parse::double(raw.as_bytes())).flatten();
    number.map_or(raw.into(), |number| number.trunc().to_string().into())
}

fn unless_null(value: Json<'_>) -> Value<'_> {
    Some(value).filter(|value| !value.is_null())
}

fn present(values: &[Value<'_>]) -> Option<NullBuffer> {
    Some(values.iter().map(Option::is_some).collect())
}
