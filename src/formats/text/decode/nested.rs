//! Arrays, maps, structs and unions. Each is split into its parts, and those of all rows are then decoded together.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int8Array, make_comparator};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{SortOptions, filter};

use super::Decoding;
use crate::error::Result;
use crate::formats::text::Extent;
use crate::types::{self, Column, HiveType, find_either, parse};

/// The parts of `whole` between separators that no escape precedes. There is always at least one.
pub fn split_unescaped(data: &[u8], whole: Extent, separator: u8, escape: Option<u8>) -> impl Iterator<Item = Extent> {
    let (mut start, text) = (whole.range().start, whole.get(data).map(|_| &data[..whole.range().end]));
    std::iter::from_fn(move || {
        let text = text.filter(|text| start <= text.len())?;
        let mut from = start;
        let end = loop {
            match find_either(text, from, [separator, escape.unwrap_or(separator)]) {
                Some(at) if text[at] != separator => from = at + 2,
                found => break found.unwrap_or(text.len()),
            }
        };
        let part = Extent::new(start..end);
        start = end + 1;
        Some(part)
    })
}

fn present(fields: &[Extent]) -> Option<NullBuffer> {
    fields.iter().any(|field| field.is_null()).then(|| fields.iter().map(|field| !field.is_null()).collect())
}

/// A map without the entries whose key is NULL or repeats an earlier one of the same row.
pub fn tidy_map(offsets: &[i32], keys: &ArrayRef, values: &ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let compare = make_comparator(keys, keys, SortOptions::default())?;
    let mut kept = vec![false; keys.len()];
    let mut entries = Vec::new();
    let lengths = offsets.windows(2).map(|bounds| {
        entries.clear();
        entries.extend((bounds[0] as usize..bounds[1] as usize).filter(|&entry| keys.is_valid(entry)));
        entries.sort_by(|&a, &b| compare(a, b));
        entries.dedup_by(|a, b| compare(*a, *b).is_eq());
        entries.iter().for_each(|&entry| kept[entry] = true);
        entries.len()
    });
    let offsets = OffsetBuffer::from_lengths(lengths);
    let kept = BooleanArray::from(kept);
    types::map_array(offsets, filter(keys, &kept)?, filter(values, &kept)?, nulls)
}

impl Decoding<'_> {
    fn split(&self, whole: Extent, depth: usize) -> impl Iterator<Item = Extent> {
        split_unescaped(self.data, whole, self.options.separators[depth], self.options.escape)
    }

    /// What precedes the first separator, and all that follows it.
    fn split_once(&self, whole: Extent, depth: usize) -> (Extent, Extent) {
        match self.split(whole, depth).next() {
            Some(first) if first.len < whole.len => {
                (self.nullable(first), self.nullable(Extent::new(first.range().end + 1..whole.range().end)))
            }
            _ => (self.nullable(whole), Extent::NULL),
        }
    }

    /// The items of all the collections, and where each collection's start. Empty text has no items.
    fn items(&self, fields: &[Extent], depth: usize) -> (Vec<Extent>, Vec<i32>) {
        let mut items = Vec::with_capacity(fields.len());
        let ends = fields.iter().map(|&field| {
            if field.len > 0 {
                items.extend(self.split(field, depth));
            }
            items.len() as i32
        });
        let offsets = std::iter::once(0).chain(ends).collect();
        (items, offsets)
    }

    pub(super) fn arrays(&self, item: &HiveType, fields: &[Extent], depth: usize) -> Result<ArrayRef> {
        let (mut items, offsets) = self.items(fields, depth);
        self.mark_nulls(&mut items);
        types::list_array(OffsetBuffer::new(offsets.into()), self.at_depth(item, &items, depth + 1)?, present(fields))
    }

    pub(super) fn maps(&self, key: &HiveType, value: &HiveType, fields: &[Extent], depth: usize) -> Result<ArrayRef> {
        let (entries, offsets) = self.items(fields, depth);
        let (keys, values): (Vec<_>, Vec<_>) = entries.iter().map(|&entry| self.split_once(entry, depth + 1)).unzip();
        let (keys, values) = (self.at_depth(key, &keys, depth + 2)?, self.at_depth(value, &values, depth + 2)?);
        tidy_map(&offsets, &keys, &values, present(fields))
    }

    pub(super) fn structs(&self, members: &[Column], fields: &[Extent], depth: usize) -> Result<ArrayRef> {
        let mut parts = vec![vec![Extent::NULL; fields.len()]; members.len()];
        for (row, &field) in fields.iter().enumerate() {
            for (member, mut part) in self.split(field, depth).take(members.len()).enumerate() {
                if self.options.last_column_takes_rest && member + 1 == members.len() {
                    part = Extent::new(part.range().start..field.range().end);
                }
                parts[member][row] = self.nullable(part);
            }
        }
        let values =
            members.iter().zip(parts).map(|(member, parts)| self.at_depth(&member.data_type, &parts, depth + 1));
        types::struct_array(members, values.collect::<Result<_>>()?, present(fields))
    }

    pub(super) fn unions(&self, alternatives: &[HiveType], fields: &[Extent], depth: usize) -> Result<ArrayRef> {
        let mut parts = vec![vec![Extent::NULL; fields.len()]; alternatives.len()];
        let tags = Int8Array::from_iter(fields.iter().enumerate().map(|(row, &field)| {
            let (tag, value) = self.split_once(field, depth);
            let tag = parse::integer::<i8>(tag.get(self.data)?)?;
            parts.get_mut(usize::try_from(tag).ok()?)?[row] = value;
            Some(tag)
        }));
        let nulls = arrow::array::Array::nulls(&tags).cloned();
        let values =
            alternatives.iter().zip(parts).map(|(data_type, parts)| self.at_depth(data_type, &parts, depth + 1));
        let values = std::iter::once(Ok(Arc::new(tags) as ArrayRef)).chain(values).collect::<Result<_>>()?;
        types::struct_array(&HiveType::union_fields(alternatives), values, nulls)
    }
}
