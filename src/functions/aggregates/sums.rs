//! Counts, sums and averages.

use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type, i256};
use datafusion_functions_aggregate::count::count_udaf;
use datafusion_functions_aggregate::sum::sum_udaf;

use super::{measure, summable};
use crate::functions::framework::prelude::*;
use crate::functions::framework::{Aggregation, Fold};
use crate::types::decimal;

/// The digits that a sum of decimals gains.
const SUM_DIGITS: u8 = 10;
/// The decimal places that an average of decimals gains.
const AVERAGE_PLACES: u8 = 4;

const PAIR: &[Param] = &[measure("y"), measure("x")];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["count"],
        signature: Generic(&[any("value").optional().repeated()]),
        doc: "The number of rows in which no value is NULL. count(*) counts every row.",
        examples: &[("count(*), count(x), count(distinct x) from (select explode(array(5, 5, null)) x) t", "3\t2\t1")],
        body: Aggregate(|call| Ok(count(call).natively(count_udaf()))),
    },
    Function {
        names: &["sum"],
        signature: Generic(&[summable("value")]),
        doc: "The sum: a bigint for integers, a decimal with ten more digits for decimals, and otherwise a double.",
        examples: &[("sum(x), sum(x * 1.5) from (select explode(array(1, 2)) x) t", "3\t4.5")],
        body: Aggregate(sum),
    },
    Function {
        names: &["avg"],
        signature: Generic(&[summable("value")]),
        doc: "The mean: a decimal with four more places for decimals, and otherwise a double.",
        examples: &[("avg(x), avg(x * 1.5) from (select explode(array(1, 2)) x) t", "1.5\t2.25000")],
        body: Aggregate(|call| average(call, 0)),
    },
    Function {
        names: &["regr_count"],
        signature: Generic(PAIR),
        doc: "The number of rows in which neither y nor x is NULL.",
        examples: &[("regr_count(y, x) from (select stack(2, 1, 2, 3, null) as (y, x)) t", "1")],
        body: Aggregate(|call| Ok(count(call))),
    },
    Function {
        names: &["regr_avgx"],
        signature: Generic(PAIR),
        doc: "The mean of x over the rows in which neither y nor x is NULL.",
        examples: &[("regr_avgx(y, x) from (select stack(2, 1, 2, null, 4) as (y, x)) t", "2.0")],
        body: Aggregate(|call| Ok(average(call, 1)?.reading(&[1, 0]))),
    },
    Function {
        names: &["regr_avgy"],
        signature: Generic(PAIR),
        doc: "The mean of y over the rows in which neither y nor x is NULL.",
        examples: &[("regr_avgy(y, x) from (select stack(2, 1, 2, 3, null) as (y, x)) t", "1.0")],
        body: Aggregate(|call| average(call, 0)),
    },
];

fn count(call: Call) -> Aggregation {
    call.folding::<Count, _>(HiveType::BigInt, |[count]| count)
}

fn sum(mut call: Call) -> Result<Aggregation> {
    match *call.data_type(0) {
        HiveType::Decimal(precision, scale) => Ok(sum_of_decimals(call, precision, scale)),
        ref integer if integer.is_integer() => {
            call.convert(0, &HiveType::BigInt)?;
            let finish = |[sum, count]: [i64; 2]| (count > 0).then_some(sum);
            Ok(call.folding::<IntegerSum, _>(HiveType::BigInt, finish).natively(sum_udaf()))
        }
        _ => {
            call.args[0] = addend(call.clone())?;
            // DataFusion's sum adds in lanes, which rounds differently from Hive's.
            Ok(call.folding::<DoubleSum, _>(HiveType::Double, |[sum, count]| (count > 0.0).then_some(sum)))
        }
    }
}

/// `GenericUDAFSum` notes that it has seen a string before it parses it, so one that is no number counts as 0.
fn addend(mut call: Call) -> Result<Typed> {
    let value = call.args[0].clone();
    call.convert(0, &HiveType::Double)?;
    if !value.data_type.is_string() {
        return Ok(call.args.swap_remove(0));
    }
    call.args.push(value);
    call.name = "number_or_zero";
    call.kernel(HiveType::Double, |args| args.map(|number: Option<f64>, _: &str| number.unwrap_or(0.0)))
}

fn sum_of_decimals(call: Call, precision: u8, scale: u8) -> Aggregation {
    let can_overflow = precision + SUM_DIGITS > HiveType::MAX_PRECISION;
    let precision = (precision + SUM_DIGITS).min(HiveType::MAX_PRECISION);
    let finish = move |[sum, count]: [i128; 2]| decimal::fit(sum, precision).filter(|_| count > 0);
    let sum = call.folding::<DecimalSum, _>(HiveType::Decimal(precision, scale), finish);
    if can_overflow { sum } else { sum.natively(sum_udaf()) }
}

fn average(mut call: Call, index: usize) -> Result<Aggregation> {
    let HiveType::Decimal(precision, scale) = *call.data_type(index) else {
        call.convert(index, &HiveType::Double)?;
        return Ok(call.folding::<DoubleSum, _>(HiveType::Double, |[sum, count]| (count > 0.0).then(|| sum / count)));
    };
    let places = AVERAGE_PLACES.min(HiveType::MAX_PRECISION - precision);
    let shift = i256::from(10_i32.pow(places.into()));
    Ok(call.folding::<DecimalSum, _>(HiveType::Decimal(precision + places, scale + places), move |[sum, count]| {
        let half = i256::from_i128(count / 2 * sum.signum());
        (count > 0).then(|| (i256::from_i128(sum) * shift + half) / i256::from_i128(count))?.to_i128()
    }))
}

struct Count;

impl Fold for Count {
    type Number = Int64Type;
    type Input = [i64; 0];
    type State = [i64; 1];

    fn add([count]: &mut Self::State, []: Self::Input) {
        *count += 1;
    }

    fn merge([count]: &mut Self::State, [more]: Self::State) {
        *count += more;
    }
}

/// The state is the sum and the count.
macro_rules! sum {
    ($name:ident, $arrow:ty, $number:ty, |$state:pat_param, $later:pat_param| $merged:expr) => {
        struct $name;

        impl Fold for $name {
            type Number = $arrow;
            type Input = [$number; 1];
            type State = [$number; 2];

            #[inline]
            fn add(state: &mut Self::State, [value]: Self::Input) {
                Self::merge(state, [value, 1_u8.into()]);
            }

            #[inline]
            fn merge(state: &mut Self::State, $later: Self::State) {
                let $state = *state;
                *state = $merged;
            }
        }
    };
}

sum!(IntegerSum, Int64Type, i64, |[sum, count], [value, more]| [sum.wrapping_add(value), count + more]);
sum!(DoubleSum, Float64Type, f64, |[sum, count], [value, more]| [sum + value, count + more]);
// Overflow makes the count negative for good, and so the result NULL.
sum!(DecimalSum, Decimal128Type, i128, |[sum, count], [value, more]| match sum.checked_add(value) {
    Some(sum) => [sum, count.saturating_add(more)],
    None => [0, i128::MIN],
});
