//! A row's place in its partition.

use std::iter::repeat_n;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrowPrimitiveType, AsArray, Int32Array, PrimitiveArray};
use arrow::datatypes::{Float64Type, Int32Type};

use crate::functions::framework::prelude::*;
use crate::functions::framework::{Over, Partitions};

/// Hive accepts arguments to these functions, and ranks by the `ORDER BY` keys all the same.
const IGNORED: &[Param] = &[any("ignored").optional().repeated()];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["row_number"],
        signature: Generic(&[]),
        doc: "The row's number in its partition, from 1.",
        examples: &[("row_number() over (order by x) from (select explode(array(5, 5, 7)) x) t", "1\n2\n3")],
        body: Window(|call, over| numbering(call, over, HiveType::Int, row_number)),
    },
    Function {
        names: &["rank"],
        signature: Generic(IGNORED),
        doc: "One more than the number of rows that sort before this one: ties leave gaps.",
        examples: &[("rank() over (order by x) from (select explode(array(5, 5, 7)) x) t", "1\n1\n3")],
        body: Window(|call, over| {
            numbering(call, over, HiveType::Int, |partitions| {
                by_peers::<Int32Type>(partitions, |partition, peers| (peers.start - partition.start + 1) as i32)
            })
        }),
    },
    Function {
        names: &["dense_rank"],
        signature: Generic(IGNORED),
        doc: "One more than the number of different sort keys before this row's: ties leave no gaps.",
        examples: &[("dense_rank() over (order by x) from (select explode(array(5, 5, 7)) x) t", "1\n1\n2")],
        body: Window(|call, over| {
            numbering(call, over, HiveType::Int, |partitions| {
                let mut rank = 0;
                by_peers::<Int32Type>(partitions, |partition, peers| {
                    rank = if peers.start == partition.start { 1 } else { rank + 1 };
                    rank
                })
            })
        }),
    },
    Function {
        names: &["percent_rank"],
        signature: Generic(IGNORED),
        doc: "The share of the partition's other rows that sort before this one.",
        examples: &[("percent_rank() over (order by x) from (select explode(array(5, 5, 7)) x) t", "0.0\n0.0\n1.0")],
        body: Window(|call, over| {
            numbering(call, over, HiveType::Double, |partitions| {
                by_peers::<Float64Type>(partitions, |partition, peers| {
                    (peers.start - partition.start) as f64 / (partition.len() - 1).max(1) as f64
                })
            })
        }),
    },
    Function {
        names: &["cume_dist"],
        signature: Generic(IGNORED),
        doc: "The share of the partition's rows that sort before or with this one.",
        examples: &[("cume_dist() over (order by x) from (select explode(array(5, 7)) x) t", "0.5\n1.0")],
        body: Window(|call, over| {
            numbering(call, over, HiveType::Double, |partitions| {
                by_peers::<Float64Type>(partitions, |partition, peers| {
                    (peers.end - partition.start) as f64 / partition.len() as f64
                })
            })
        }),
    },
    Function {
        names: &["ntile"],
        signature: Generic(&[int("buckets")]),
        doc: "The row's bucket, from 1, when the partition is cut into buckets of nearly equal size, larger ones first.",
        examples: &[("ntile(2) over (order by x) from (select explode(array(5, 6, 7)) x) t", "1\n1\n2")],
        body: Window(|call, over| call.window_kernel(HiveType::Int, Over { frame: None, ..over }, ntile)),
    },
];

fn numbering(
    mut call: Call,
    over: Over,
    returns: HiveType,
    kernel: impl Fn(&Partitions) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Typed> {
    call.args.clear();
    call.window_kernel(returns, Over { frame: None, ..over }, kernel)
}

fn by_peers<T: ArrowPrimitiveType>(
    partitions: &Partitions,
    mut value: impl FnMut(&Range<usize>, &Range<usize>) -> T::Native,
) -> Result<ArrayRef> {
    let mut values = Vec::with_capacity(partitions.rows());
    partitions.for_each_peers(|partition, peers| values.extend(repeat_n(value(partition, &peers), peers.len())))?;
    Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
}

fn row_number(partitions: &Partitions) -> Result<ArrayRef> {
    let mut numbers = Vec::with_capacity(partitions.rows());
    partitions.ranges().iter().for_each(|partition| numbers.extend(1..partition.len() as i32 + 1));
    Ok(Arc::new(Int32Array::from(numbers)))
}

/// A partition's first row says how many buckets it has.
fn ntile(partitions: &Partitions) -> Result<ArrayRef> {
    let counts = partitions.args()[0].as_primitive::<Int32Type>();
    let mut numbers = Vec::with_capacity(partitions.rows());
    for partition in partitions.ranges() {
        let buckets =
            Some(counts.value(partition.start)).filter(|buckets| *buckets > 0 && counts.is_valid(partition.start));
        let buckets = buckets.ok_or_else(|| Error::execution("ntile needs at least one bucket"))? as usize;
        let (size, larger) = (partition.len() / buckets, partition.len() % buckets);
        for bucket in 0..buckets.min(partition.len()) {
            numbers.extend(repeat_n(bucket as i32 + 1, size + usize::from(bucket < larger)));
        }
    }
    Ok(Arc::new(Int32Array::from(numbers)))
}
