//! The least and the greatest value.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{UInt64Array, make_comparator};
use arrow::compute::take;
use arrow::datatypes::{Float32Type, Float64Type};
use datafusion_expr::AggregateUDF;
use datafusion_functions_aggregate::min_max::{max_udaf, min_udaf};

use crate::functions::framework::prelude::*;
use crate::functions::framework::{Aggregation, Fold, Keep};

const ORDERED: &[Param] = &[Param::new("value", "a type that has an order", is_ordered)];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["min"],
        signature: Generic(ORDERED),
        doc: "The least value. Arrays and structs compare element by element, with NULL last.",
        examples: &[("min(x), min(struct(-x, x)).col2 from (select explode(array(5, 7)) x) t", "5\t7")],
        body: Aggregate(|call| Ok(extreme::<false>(call, min_udaf()))),
    },
    Function {
        names: &["max"],
        signature: Generic(ORDERED),
        doc: "The greatest value. Arrays and structs compare element by element, and NaN is above every number.",
        examples: &[("max(x) from (select explode(array('10', '9')) x) t", "9")],
        body: Aggregate(|call| Ok(extreme::<true>(call, max_udaf()))),
    },
];

fn is_ordered(data_type: &HiveType) -> bool {
    match data_type {
        HiveType::Map(..) => false,
        HiveType::Array(element) => is_ordered(element),
        HiveType::Struct(fields) => fields.iter().all(|field| is_ordered(&field.data_type)),
        HiveType::Union(alternatives) => alternatives.iter().all(is_ordered),
        _ => true,
    }
}

fn extreme<const GREATEST: bool>(call: Call, native: Arc<AggregateUDF>) -> Aggregation {
    let order = if GREATEST { Ordering::Greater } else { Ordering::Less };
    let returns = call.data_type(0).clone();
    // DataFusion's result with NaN depends on the order of the rows, and it compares nested values one at a time.
    match returns {
        HiveType::Float => call.folding::<BestFloat<GREATEST>, _>(returns, |[best, seen]| (seen > 0.0).then_some(best)),
        HiveType::Double => {
            call.folding::<BestDouble<GREATEST>, _>(returns, |[best, seen]| (seen > 0.0).then_some(best))
        }
        _ => {
            let is_native = returns.is_primitive() && !returns.is_string() && returns != HiveType::Void;
            let best = call.reducing(returns, Keep::Best(order), move |args, ranges| best(&args[0], ranges, order));
            if is_native { best.natively(native) } else { best }
        }
    }
}

/// Keeps a queue of the rows that may yet be the best of some range, with the best in front.
fn best(values: &ArrayRef, ranges: &[Range<usize>], order: Ordering) -> Result<ArrayRef> {
    let compare = make_comparator(values, values, Keep::Best(order).sort_options())?;
    let (mut queue, mut next) = (VecDeque::new(), 0);
    let best_of = |range: &Range<usize>| {
        while queue.pop_front_if(|row| *row < range.start).is_some() {}
        for row in next.max(range.start)..range.end {
            while queue.pop_back_if(|earlier| compare(row, *earlier) == order).is_some() {}
            queue.push_back(row);
        }
        next = range.end;
        queue.front().map(|&row| row as u64)
    };
    Ok(take(values, &ranges.iter().map(best_of).collect::<UInt64Array>(), None)?)
}

/// The state is the best value so far, and 1 once there is one. The order is that of Java's `Double.compare`.
macro_rules! best {
    ($name:ident, $arrow:ty, $number:ty) => {
        struct $name<const GREATEST: bool>;

        impl<const GREATEST: bool> Fold for $name<GREATEST> {
            type Number = $arrow;
            type Input = [$number; 1];
            type State = [$number; 2];

            #[inline]
            fn add(state: &mut Self::State, [value]: Self::Input) {
                let value = if value.is_nan() { <$number>::NAN } else { value };
                let order = value.total_cmp(&state[0]);
                if state[1] == 0.0 || if GREATEST { order.is_gt() } else { order.is_lt() } {
                    *state = [value, 1.0];
                }
            }

            fn merge(state: &mut Self::State, [value, seen]: Self::State) {
                if seen > 0.0 {
                    Self::add(state, [value]);
                }
            }
        }
    };
}

best!(BestFloat, Float32Type, f32);
best!(BestDouble, Float64Type, f64);
