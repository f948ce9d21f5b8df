//! Rows from arrays, maps and lists of arguments.

use std::iter::repeat_n;
use std::sync::Arc;

use arrow::array::{Array, AsArray, UInt64Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{is_null, nullif, take};

use super::column;
use crate::functions::bind;
use crate::functions::framework::GeneratedColumn;
use crate::functions::framework::prelude::*;
use crate::types::list_array;

const COLLECTION: &[Param] =
    &[Param::new("collection", "an array or a map", |found| matches!(found, HiveType::Array(_) | HiveType::Map(..)))];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["explode"],
        signature: Generic(COLLECTION),
        doc: "A row for each element of an array, or for each key and value of a map.",
        examples: &[("explode(array('a', 'b'))", "a\nb"), ("explode(map('a', 1))", "a\t1")],
        body: Generator(|call, _| explode(&call, "col")),
    },
    Function {
        names: &["posexplode"],
        signature: Generic(COLLECTION),
        doc: "Like explode, with each element's position, from 0, in a first column.",
        examples: &[("posexplode(array('a', 'b'))", "0\ta\n1\tb")],
        body: Generator(|call, _| posexplode(&call)),
    },
    Function {
        names: &["inline"],
        signature: Generic(&[array("structs")]),
        doc: "A row for each struct in an array, with a column for each field.",
        examples: &[("inline(array(struct('a', 1), struct('b', 2)))", "a\t1\nb\t2")],
        body: Generator(|call, _| inline(&call)),
    },
    Function {
        names: &["stack"],
        signature: Generic(&[int("rows"), any("value").repeated()]),
        doc: "Lays the values out in that many rows, from left to right. NULL fills the last.",
        examples: &[("stack(2, 'a', 1, 'b')", "a\t1\nb\tNULL")],
        body: Generator(|call, _| stack(&call)),
    },
    Function {
        names: &["replicate_rows"],
        signature: Generic(&[bigint("count"), any("value").repeated()]),
        doc: "All the arguments as a row, that many times.",
        examples: &[("replicate_rows(2L, 'a')", "2\ta\n2\ta")],
        body: Generator(|call, _| replicate_rows(&call)),
    },
];

fn explode(call: &Call, element: &str) -> Result<Vec<GeneratedColumn>> {
    let part = |name, function| column(name, bind(function, call.args.clone(), call.environment)?);
    match call.data_type(0) {
        HiveType::Array(_) => Ok(vec![column(element, call.args[0].clone())?]),
        HiveType::Map(..) => Ok(vec![part("key", "map_keys")?, part("value", "map_values")?]),
        _ => Err(call.wrong_type(0, "an array or a map")),
    }
}

fn posexplode(call: &Call) -> Result<Vec<GeneratedColumn>> {
    let mut columns = explode(call, "val")?;
    let size = bind("size", call.args.clone(), call.environment)?;
    let positions = Call::new("positions", vec![size], call.environment)
        .kernel(HiveType::array(HiveType::Int), |args| args.map(|size: i32| List(0..size)))?;
    columns.insert(0, column("pos", positions)?);
    Ok(columns)
}

pub fn inline(call: &Call) -> Result<Vec<GeneratedColumn>> {
    let refusal = || call.wrong_type(0, "an array of structs");
    let HiveType::Array(element) = call.data_type(0) else { return Err(refusal()) };
    let HiveType::Struct(fields) = &**element else { return Err(refusal()) };
    let columns = fields.iter().enumerate().map(|(index, field)| {
        let each = Call::new("field_of_each", vec![call.args[0].clone(), Typed::string(&field.name)], call.environment);
        let array = each.distinguished_by(index).kernel(HiveType::array(field.data_type.clone()), move |args| {
            let lists = args.array(0)?;
            let (_, offsets, structs, nulls) = lists.as_list::<i32>().clone().into_parts();
            let values = structs.as_struct().column(index);
            let is_settled = structs.null_count() == 0 || values.data_type().is_null();
            list_array(
                offsets,
                if is_settled { Arc::clone(values) } else { nullif(values, &is_null(&structs)?)? },
                nulls,
            )
        })?;
        column(&field.name, array)
    });
    columns.collect()
}

fn stack(call: &Call) -> Result<Vec<GeneratedColumn>> {
    let rows = call.constant_count(0, 1)?.unwrap_or(1);
    let width = call.args[1..].len().div_ceil(rows);
    let columns = (0..width).map(|index| {
        let mut values: Vec<_> = call.args[1..].iter().skip(index).step_by(width).cloned().collect();
        let mut types = values.iter().map(|value| &value.data_type).filter(|found| **found != HiveType::Void);
        if let Some((first, other)) = types.next().and_then(|first| Some((first, types.find(|other| *other != first)?)))
        {
            let message =
                format!("The values in column {} of stack must have one type, but are {first} and {other}", index + 1);
            return Err(Error::semantic(message).hint("Cast them to the same type."));
        }
        values.resize(rows, Typed::null(HiveType::Void)?);
        column(format!("col{index}"), bind("array", values, call.environment)?)
    });
    columns.collect()
}

fn replicate_rows(call: &Call) -> Result<Vec<GeneratedColumn>> {
    let columns = call.args.iter().enumerate().map(|(index, value)| {
        let copies = Call::new(call.name, vec![call.args[0].clone(), value.clone()], call.environment);
        column(format!("col{index}"), copies.kernel(HiveType::array(value.data_type.clone()), copies_of)?)
    });
    columns.collect()
}

fn copies_of(args: &Args) -> Result<ArrayRef> {
    let (count, values) = (args.reader::<i64>(0)?, args.get(1));
    let counts: Vec<_> = (0..args.rows()).map(|row| count(row).unwrap_or(0).max(0) as usize).collect();
    if counts.iter().try_fold(0_i32, |total, &count| total.checked_add(count.try_into().ok()?)).is_none() {
        return Err(Error::execution("Too many rows to replicate"));
    }
    let offsets = OffsetBuffer::from_lengths(counts.iter().copied());
    let rows = counts.iter().enumerate().flat_map(|(row, &count)| repeat_n(values.index(row) as u64, count));
    list_array(offsets, take(&values.values, &UInt64Array::from(Vec::from_iter(rows)), None)?, None)
}
