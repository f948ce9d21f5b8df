//! Sorting the elements of arrays.

use arrow::array::{Array, AsArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{LexicographicalComparator, SortColumn, take};

use super::elements;
use crate::functions::framework::prelude::*;
use crate::types::list_array;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["sort_array"],
        signature: Generic(&[array("array")]),
        doc: "The array in ascending order, with NULL first.",
        examples: &[("sort_array(array(3, null, 1))", "[null,1,3]")],
        body: Scalar(|call| {
            let returns @ HiveType::Array(_) = call.data_type(0).clone() else {
                return Err(call.wrong_type(0, "an array"));
            };
            call.kernel(returns, |args| sorted(&args.array(0)?, |items| vec![items.clone()], false))
        }),
    },
    Function {
        names: &["sort_array_by"],
        signature: Generic(&[array("structs"), text("field").repeated()]),
        doc: "An array of structs in the order of the named fields. A last argument of 'ASC' or 'DESC' gives the direction.",
        examples: &[("sort_array_by(array(struct(1), struct(2)), 'col1', 'desc')", r#"[{"col1":2},{"col1":1}]"#)],
        body: Scalar(sort_by_fields),
    },
];

fn sort_by_fields(call: Call) -> Result<Typed> {
    let returns = call.data_type(0).clone();
    let HiveType::Array(element) = &returns else { return Err(call.wrong_type(0, "an array of structs")) };
    let HiveType::Struct(fields) = &**element else { return Err(call.wrong_type(0, "an array of structs")) };
    let name =
        |index| call.constant_text(index).map(str::to_lowercase).ok_or_else(|| call.wrong_type(index, "a constant"));
    let mut names = (1..call.args.len()).map(name).collect::<Result<Vec<_>>>()?;
    let has_several = names.len() > 1;
    let descending =
        names.pop_if(|last| has_several && (last == "asc" || last == "desc")).is_some_and(|last| last == "desc");
    let position = |name: &String| {
        let missing = || call.wrong_arguments(format!("cannot find field {name}"));
        fields.iter().position(|field| field.name.eq_ignore_ascii_case(name)).ok_or_else(missing)
    };
    let positions = names.iter().map(position).collect::<Result<Vec<_>>>()?;
    call.kernel(returns, move |args| {
        let keys = |items: &ArrayRef| positions.iter().map(|at| items.as_struct().column(*at).clone()).collect();
        sorted(&args.array(0)?, keys, descending)
    })
}

/// Sorts each list, stably, by the columns that `keys` picks from the elements.
fn sorted(array: &ArrayRef, keys: impl Fn(&ArrayRef) -> Vec<ArrayRef>, descending: bool) -> Result<ArrayRef> {
    let items = array.as_list::<i32>().values();
    let keys: Vec<_> = keys(items).into_iter().map(|values| SortColumn { values, options: None }).collect();
    let comparator = LexicographicalComparator::try_new(&keys)?;
    let elements = elements(array);
    let mut order = Vec::with_capacity(items.len());
    let offsets = OffsetBuffer::from_lengths((0..array.len()).map(|row| {
        let start = order.len();
        order.extend(elements(row).unwrap_or_default().map(|item| item as u32));
        order[start..].sort_by(|a, b| {
            let (a, b) = if descending { (b, a) } else { (a, b) };
            comparator.compare(*a as usize, *b as usize)
        });
        order.len() - start
    }));
    list_array(offsets, take(items, &UInt32Array::from(order), None)?, array.nulls().cloned())
}
