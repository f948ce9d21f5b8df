//! Gathers a group's values into an array.

use std::ops::Range;

use arrow::array::UInt64Array;
use arrow::buffer::OffsetBuffer;
use arrow::compute::take;

use crate::functions::framework::prelude::*;
use crate::functions::framework::{Aggregation, Keep, check_elements};
use crate::types::list_array;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["collect_list"],
        signature: Generic(&[any("value")]),
        doc: "An array of the values that are not NULL.",
        examples: &[("collect_list(x) from (select explode(array(7, 5, null, 7)) x) t", "[7,5,7]")],
        body: Aggregate(|call| Ok(collect(call, Keep::All))),
    },
    Function {
        names: &["collect_set"],
        signature: Generic(&[any("value")]),
        doc: "An array of the different values that are not NULL.",
        examples: &[("collect_set(x) from (select explode(array(7, 5, null, 7)) x) t", "[7,5]")],
        body: Aggregate(|call| Ok(collect(call, Keep::Distinct))),
    },
];

fn collect(call: Call, keep: Keep) -> Aggregation {
    let returns = HiveType::array(call.data_type(0).clone());
    call.reducing(returns, keep, |args, ranges| {
        let total: usize = ranges.iter().map(Range::len).sum();
        check_elements(total)?;
        let tiled = total == args[0].len() && ranges.windows(2).all(|pair| pair[0].end == pair[1].start);
        let rows = || ranges.iter().flat_map(|range| range.start as u64..range.end as u64).collect::<Vec<_>>();
        let elements = if tiled { args[0].clone() } else { take(&args[0], &UInt64Array::from(rows()), None)? };
        list_array(OffsetBuffer::from_lengths(ranges.iter().map(Range::len)), elements, None)
    })
}
