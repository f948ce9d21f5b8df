//! Functions that build nested values.

use arrow::array::{Array, AsArray, BooleanArray, make_comparator, new_empty_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{SortOptions, interleave, nullif};
use arrow::datatypes::{DataType, Int8Type};

use crate::functions::framework::prelude::*;
use crate::types::{Column, common_type, list_array, map_array, struct_array};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["array"],
        signature: Generic(&[any("element").optional().repeated()]),
        doc: "An array of the arguments, in their common type.",
        examples: &[("array(1, 2.5D)", "[1.0,2.5]"), ("array()", "[]")],
        body: Scalar(build_array),
    },
    Function {
        names: &["map"],
        signature: Generic(&[any("key, value").optional().repeated()]),
        doc: "A map of the given keys and values. A repeated key takes its last value, and a NULL key is left out.",
        examples: &[("map('a', 1, 'b', 2)", r#"{"a":1,"b":2}"#)],
        body: Scalar(build_map),
    },
    Function {
        names: &["struct"],
        signature: Generic(&[any("value").repeated()]),
        doc: "A struct whose fields are named col1, col2 and so on.",
        examples: &[("struct(1, 'a')", r#"{"col1":1,"col2":"a"}"#)],
        body: Scalar(|call| {
            let names = (1..=call.args.len()).map(|number| format!("col{number}")).collect();
            build_struct(call, names)
        }),
    },
    Function {
        names: &["named_struct"],
        signature: Generic(&[any("name, value").repeated()]),
        doc: "A struct with the given fields. The names must be constants.",
        examples: &[("named_struct('n', 1, 's', 'a')", r#"{"n":1,"s":"a"}"#)],
        body: Scalar(named_struct),
    },
    Function {
        names: &["create_union"],
        signature: Generic(&[int("tag"), any("alternative").repeated()]),
        doc: "A union that holds the alternative which tag picks, counting from 0.",
        examples: &[("create_union(1, 5, 'a')", r#"{1:"a"}"#)],
        body: Scalar(build_union),
    },
];

/// Converts some arguments to their common type. As in Hive, that is `string` if nothing says otherwise.
fn element_type(call: &mut Call, mut indexes: impl Iterator<Item = usize> + Clone) -> Result<HiveType> {
    let common = call.joined_type(indexes.clone(), common_type)?.or(HiveType::String);
    indexes.try_for_each(|index| call.convert(index, &common))?;
    Ok(common)
}

/// The values at each pair of an argument and a row.
fn gather(
    args: &Args,
    picks: impl Iterator<Item = (usize, usize)>,
    first: usize,
    step: usize,
    data_type: &DataType,
) -> Result<ArrayRef> {
    let sources: Vec<_> = args.all().iter().skip(first).step_by(step).collect();
    if sources.is_empty() {
        return Ok(new_empty_array(data_type));
    }
    let picks: Vec<_> = picks.map(|(source, row)| (source, sources[source].index(row))).collect();
    Ok(interleave(&sources.iter().map(|arg| arg.values.as_ref()).collect::<Vec<_>>(), &picks)?)
}

fn build_array(mut call: Call) -> Result<Typed> {
    let count = call.args.len();
    let element = element_type(&mut call, 0..count)?;
    let layout = element.arrow();
    call.kernel(HiveType::array(element), move |args| {
        let picks = (0..args.rows()).flat_map(|row| (0..count).map(move |source| (source, row)));
        list_array(OffsetBuffer::from_repeated_length(count, args.rows()), gather(args, picks, 0, 1, &layout)?, None)
    })
}

fn build_map(mut call: Call) -> Result<Typed> {
    let count = call.args.len();
    if !count.is_multiple_of(2) {
        return Err(call.wrong_count());
    }
    if let Some(index) = (0..count).step_by(2).find(|index| !call.data_type(*index).is_primitive()) {
        return Err(call.wrong_type(index, "a primitive type"));
    }
    let key = element_type(&mut call, (0..count).step_by(2))?;
    let value = element_type(&mut call, (1..count).step_by(2))?;
    let (key_layout, value_layout, pairs) = (key.arrow(), value.arrow(), count / 2);
    call.kernel(HiveType::map(key, value), move |args| {
        let all_keys = (0..args.rows()).flat_map(|row| (0..pairs).map(move |pair| (pair, row)));
        let all_keys = gather(args, all_keys, 0, 2, &key_layout)?;
        let order = make_comparator(&all_keys, &all_keys, SortOptions::default())?;
        // Each entry is the pair that first has its key, the pair that last has it, and the row.
        let mut entries: Vec<(usize, usize, usize)> = Vec::with_capacity(all_keys.len());
        let offsets = OffsetBuffer::from_lengths((0..args.rows()).map(|row| {
            let (start, base) = (entries.len(), row * pairs);
            for pair in 0..pairs {
                match entries[start..].iter_mut().find(|(first, ..)| order(base + first, base + pair).is_eq()) {
                    Some((_, last, _)) => *last = pair,
                    None => entries.push((pair, pair, row)),
                }
            }
            entries.len() - start
        }));
        let keys = gather(args, entries.iter().map(|(first, _, row)| (*first, *row)), 0, 2, &key_layout)?;
        let values = gather(args, entries.iter().map(|(_, last, row)| (*last, *row)), 1, 2, &value_layout)?;
        map_array(offsets, keys, values, None)
    })
}

fn named_struct(mut call: Call) -> Result<Typed> {
    if !call.args.len().is_multiple_of(2) {
        return Err(call.wrong_count());
    }
    let name = |index| {
        call.constant_text(index).map(str::to_lowercase).ok_or_else(|| call.wrong_type(index, "a constant string"))
    };
    let names = (0..call.args.len()).step_by(2).map(name).collect::<Result<_>>()?;
    call.args = call.args.into_iter().skip(1).step_by(2).collect();
    build_struct(call, names)
}

fn build_struct(call: Call, names: Vec<String>) -> Result<Typed> {
    let fields: Vec<_> =
        names.into_iter().zip(call.types()).map(|(name, field)| Column::new(name, field.clone())).collect();
    call.kernel(HiveType::Struct(fields.clone()), move |args| struct_array(&fields, args.arrays()?, None))
}

fn build_union(mut call: Call) -> Result<Typed> {
    call.convert(0, &HiveType::TinyInt)?;
    let alternatives: Vec<_> = call.types().skip(1).cloned().collect();
    let fields = HiveType::union_fields(&alternatives);
    call.kernel(HiveType::Union(alternatives), move |args| {
        let mut columns = args.arrays()?;
        let tags = columns[0].as_primitive::<Int8Type>().clone();
        let count = columns.len() - 1;
        if let Some(tag) = tags.iter().flatten().find(|tag| !(0..count).contains(&(*tag as usize))) {
            return Err(Error::execution(format!(
                "create_union has no alternative {tag}: tags run from 0 to {}",
                count - 1
            )));
        }
        for (tag, column) in columns[1..].iter_mut().enumerate() {
            *column = nullif(column, &BooleanArray::from_unary(&tags, |chosen| chosen as usize != tag))?;
        }
        struct_array(&fields, columns, tags.nulls().cloned())
    })
}
