//! Functions that look inside nested values.

use std::sync::Arc;

use arrow::array::{Array, AsArray, UInt32Array, make_comparator};
use arrow::buffer::OffsetBuffer;
use arrow::compute::kernels::cmp::not_distinct;
use arrow::compute::{SortOptions, is_not_null, is_null, nullif, take};
use datafusion_expr::Expr;

use super::elements;
use crate::functions::Environment;
use crate::functions::framework::prelude::*;
use crate::types::{Column, comparison_type, converts_implicitly, list_array, map_array, struct_array};

const COLLECTION: Param =
    Param::new("collection", "an array or a map", |found| matches!(found, HiveType::Array(_) | HiveType::Map(..)));

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["index"],
        signature: Generic(&[any("collection"), any("key")]),
        doc: "`collection[key]` is an array's element, counting from 0, or a map's value; NULL if there is none.",
        examples: &[("array(1, 2)[1]", "2"), ("map('a', 1)['b']", "NULL")],
        body: Scalar(index),
    },
    Function {
        names: &["size"],
        signature: Generic(&[COLLECTION]),
        doc: "The number of elements in an array or map; -1 for NULL.",
        examples: &[("size(array(1, 2))", "2"), ("size(null)", "-1")],
        body: Kernel(HiveType::Int, size),
    },
    Function {
        names: &["array_contains"],
        signature: Generic(&[array("array"), any("value")]),
        doc: "Whether the array holds the value; false if either is NULL.",
        examples: &[("array_contains(array(1, 2), 2)", "true")],
        body: Scalar(contains),
    },
    Function {
        names: &["map_keys"],
        signature: Generic(&[map("map")]),
        doc: "The keys of a map, as an array; empty for NULL.",
        examples: &[("map_keys(map('a', 1, 'b', 2))", r#"["a","b"]"#)],
        body: Scalar(|call| map_part(call, 0)),
    },
    Function {
        names: &["map_values"],
        signature: Generic(&[map("map")]),
        doc: "The values of a map, as an array; empty for NULL.",
        examples: &[("map_values(map('a', 1, 'b', 2))", "[1,2]")],
        body: Scalar(|call| map_part(call, 1)),
    },
    Function {
        names: &["extract_union"],
        signature: Generic(&[any("value"), int("tag").optional()]),
        doc: "A union's alternative with the given tag, or else the value with each union in it as a struct of tag_0, tag_1, ...",
        examples: &[
            ("extract_union(create_union(0, 5, 'a'))", r#"{"tag_0":5,"tag_1":null}"#),
            ("extract_union(create_union(0, 5, 'a'), 0)", "5"),
        ],
        body: Scalar(extract_union),
    },
];

/// `value.name`: a struct's field, or from an array of structs the array of that field.
pub fn field(value: Typed, name: &str, environment: &Environment) -> Result<Typed> {
    let Some(fields) = struct_fields(&value.data_type) else {
        let found = &value.data_type;
        return Err(Error::numbered(
            10042,
            format!(". Operator is only supported on struct or list of struct types, not {found}"),
        ));
    };
    let names = || fields.iter().map(|field| &field.name);
    let missing = || Error::semantic(format!("cannot find field {name} in {}", value.data_type)).suggest(name, names());
    let index = names().position(|known| known.eq_ignore_ascii_case(name)).ok_or_else(missing)?;
    field_at(value, index, environment)
}

fn struct_fields(data_type: &HiveType) -> Option<&[Column]> {
    match data_type {
        HiveType::Struct(fields) => Some(fields),
        HiveType::Array(element) if !matches!(**element, HiveType::Array(_)) => struct_fields(element),
        _ => None,
    }
}

/// [`field`], by position.
pub fn field_at(value: Typed, index: usize, environment: &Environment) -> Result<Typed> {
    let field = struct_fields(&value.data_type).and_then(|fields| fields.get(index)).cloned();
    let Column { name, data_type, .. } = field.ok_or_else(|| Error::internal("A struct lacks a field"))?;
    if let Expr::ScalarFunction(built) = &value.expr
        && matches!(built.name(), "struct" | "named_struct")
    {
        return Ok(Typed::new(built.args[index].clone(), data_type));
    }
    let returns = if matches!(value.data_type, HiveType::Array(_)) { HiveType::array(data_type) } else { data_type };
    // The name is an argument so that `EXPLAIN` can show it.
    let call = Call::new(".", vec![value, Typed::string(name)], environment).distinguished_by(index);
    call.kernel(returns, move |args| {
        let array = args.array(0)?;
        match array.as_list_opt::<i32>() {
            Some(list) => list_array(list.offsets().clone(), child(list.values(), index)?, list.nulls().cloned()),
            None => child(&array, index),
        }
    })
}

/// A field of a struct, NULL wherever the struct is.
fn child(array: &ArrayRef, index: usize) -> Result<ArrayRef> {
    let column = array.as_struct().column(index);
    Ok(if array.null_count() == 0 || column.data_type().is_null() {
        column.clone()
    } else {
        nullif(column, &is_null(array)?)?
    })
}

fn index(mut call: Call) -> Result<Typed> {
    match call.data_type(0).clone() {
        HiveType::Array(element) if converts_implicitly(call.data_type(1), &HiveType::Int) => {
            call.convert(1, &HiveType::Int)?;
            call.kernel(*element, element_at)
        }
        HiveType::Array(_) => {
            Err(Error::semantic("Not proper type for index of ARRAY. Currently, only integer type is supported"))
        }
        HiveType::Map(key, value) if converts_implicitly(call.data_type(1), &key) => {
            call.convert(1, &key)?;
            call.kernel(*value, |args| {
                let map = args.get(0).values.as_map();
                Ok(take(map.values(), &positions(args, map.keys())?, None)?)
            })
        }
        HiveType::Map(..) => Err(Error::numbered(10032, "MAP key type does not match index expression type")),
        other => Err(Error::numbered(10033, format!("[] not valid on non-collection types: {other}"))),
    }
}

fn element_at(args: &Args) -> Result<ArrayRef> {
    let (lists, index) = (args.get(0), args.reader::<i32>(1)?);
    let elements = elements(&lists.values);
    let position = |row| Some(elements(lists.index(row))?.nth(index(row)?.try_into().ok()?)? as u32);
    Ok(take(lists.values.as_list::<i32>().values(), &(0..args.rows()).map(position).collect::<UInt32Array>(), None)?)
}

/// For each row, where the second argument is among `items`, the elements or keys of the first.
fn positions(args: &Args, items: &ArrayRef) -> Result<UInt32Array> {
    let (collections, wanted) = (args.get(0), args.get(1));
    let elements = elements(&collections.values);
    let is_wanted: Box<dyn Fn(usize, usize) -> bool> = if wanted.is_constant && !items.data_type().is_nested() {
        let matches = not_distinct(items, wanted)?.into_parts().0;
        Box::new(move |item, _| matches.value(item))
    } else {
        let order = make_comparator(items, &wanted.values, SortOptions::default())?;
        Box::new(move |item, wanted| order(item, wanted).is_eq())
    };
    let nulls = wanted.values.logical_nulls();
    let position = |row| {
        let wanted = Some(wanted.index(row)).filter(|at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(*at)))?;
        Some(elements(collections.index(row))?.find(|item| is_wanted(*item, wanted))? as u32)
    };
    Ok((0..args.rows()).map(position).collect())
}

fn size(args: &Args) -> Result<ArrayRef> {
    let collections = args.get(0);
    if collections.values.data_type().is_null() {
        return args.map_rows(|_| -1);
    }
    let elements = elements(&collections.values);
    args.map_rows(|row| elements(collections.index(row)).map_or(-1, |range| range.len() as i32))
}

fn contains(mut call: Call) -> Result<Typed> {
    let (HiveType::Array(element), false) = (call.data_type(0), *call.data_type(1) == HiveType::Void) else {
        return Ok(Typed::literal(false, HiveType::Boolean));
    };
    let common =
        comparison_type(element, call.data_type(1)).filter(|_| element.is_string() == call.data_type(1).is_string());
    let common = common.ok_or_else(|| call.wrong_type(1, element))?;
    call.convert(1, &common)?;
    call.convert(0, &HiveType::array(common))?;
    call.kernel(HiveType::Boolean, |args| {
        let found = positions(args, args.get(0).values.as_list::<i32>().values())?;
        Ok(Arc::new(is_not_null(&found)?))
    })
}

/// The keys (part 0) or the values (part 1) of a map.
fn map_part(call: Call, part: usize) -> Result<Typed> {
    let HiveType::Map(key, value) = call.data_type(0).clone() else { return Err(call.wrong_type(0, "a map")) };
    call.kernel(HiveType::Array(if part == 0 { key } else { value }), move |args| {
        let array = args.array(0)?;
        let (map, elements) = (array.as_map(), elements(&array));
        if map.null_count() == 0 {
            return list_array(map.offsets().clone(), map.entries().column(part).clone(), None);
        }
        // A NULL map counts as empty, but Arrow lets it keep entries.
        let ranges = || (0..map.len()).map(|row| elements(row).unwrap_or_default());
        let kept: UInt32Array = ranges().flatten().map(|entry| entry as u32).collect();
        let offsets = OffsetBuffer::from_lengths(ranges().map(|range| range.len()));
        list_array(offsets, take(map.entries().column(part), &kept, None)?, None)
    })
}

fn extract_union(call: Call) -> Result<Typed> {
    let from = call.data_type(0).clone();
    if call.args.len() == 1 {
        let to = without_unions(&from);
        if to == from {
            return Err(call.wrong_arguments("no union is in it"));
        }
        return call.kernel(to, move |args| unions_as_structs(&args.array(0)?, &from));
    }
    let HiveType::Union(alternatives) = from else { return Err(call.wrong_type(0, "a union")) };
    let tag =
        call.constant_integer(1).and_then(|tag| usize::try_from(tag).ok()).filter(|tag| *tag < alternatives.len());
    let tag =
        tag.ok_or_else(|| call.wrong_arguments(format!("tag must be a constant below {}", alternatives.len())))?;
    call.kernel(alternatives[tag].clone(), move |args| child(&args.array(0)?, tag + 1))
}

fn without_unions(data_type: &HiveType) -> HiveType {
    let field = |name: String, data_type| Column::new(name, without_unions(data_type));
    match data_type {
        HiveType::Array(element) => HiveType::array(without_unions(element)),
        HiveType::Map(key, value) => HiveType::map((**key).clone(), without_unions(value)),
        HiveType::Struct(fields) => {
            HiveType::Struct(fields.iter().map(|old| field(old.name.clone(), &old.data_type)).collect())
        }
        HiveType::Union(alternatives) => HiveType::Struct(
            alternatives.iter().enumerate().map(|(tag, old)| field(format!("tag_{tag}"), old)).collect(),
        ),
        _ => data_type.clone(),
    }
}

/// The values of [`without_unions`].
fn unions_as_structs(array: &ArrayRef, data_type: &HiveType) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    let (skipped, parts): (usize, Vec<&HiveType>) = match data_type {
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            return list_array(list.offsets().clone(), unions_as_structs(list.values(), element)?, nulls);
        }
        HiveType::Map(_, value) => {
            let map = array.as_map();
            return map_array(
                map.offsets().clone(),
                map.keys().clone(),
                unions_as_structs(map.values(), value)?,
                nulls,
            );
        }
        HiveType::Struct(fields) => (0, fields.iter().map(|field| &field.data_type).collect()),
        HiveType::Union(alternatives) => (1, alternatives.iter().collect()),
        _ => return Ok(array.clone()),
    };
    let columns =
        array.as_struct().columns()[skipped..].iter().zip(parts).map(|(column, part)| unions_as_structs(column, part));
    struct_array(struct_fields(&without_unions(data_type)).unwrap_or_default(), columns.collect::<Result<_>>()?, nulls)
}
