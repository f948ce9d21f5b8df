//! Sign, size, remainder, histogram buckets and random numbers.

use std::cmp::Ordering;

use parking_lot::Mutex;
use rand::Rng;

use crate::functions::framework::prelude::*;
use crate::functions::java::JavaRandom;
use crate::functions::operators::{number, positive_remainder};
use crate::types::{comparison_type, decimal};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["abs"],
        signature: Generic(&[number("x")]),
        doc: "The absolute value.",
        examples: &[("abs(-3)", "3"), ("abs('-2')", "2.0")],
        body: Scalar(absolute),
    },
    Function {
        names: &["sign"],
        signature: Method(&[number("x")]),
        doc: "-1, 0 or 1: an int for a decimal, and otherwise a double.",
        examples: &[("sign(-4)", "-1.0"), ("sign(2.5)", "1")],
        body: Scalar(sign),
    },
    Function {
        names: &["pmod"],
        signature: Method(&[number("a"), number("b")]),
        doc: "The remainder of a divided by b, with the sign of b.",
        examples: &[("pmod(-7, 3)", "2")],
        body: Scalar(positive_remainder),
    },
    Function {
        names: &["width_bucket"],
        signature: Generic(&[numeric("x"), numeric("start"), numeric("end"), numeric("buckets").to(&HiveType::Int)]),
        doc: "Which of so many equal buckets from start to end holds x, counting from 1; 0 before them and buckets + 1 after.",
        examples: &[("width_bucket(5, 0, 10, 5)", "3")],
        body: Scalar(width_bucket),
    },
    Function {
        names: &["rand"],
        signature: Method(&[bigint("seed").optional()]),
        doc: "A random double from 0 up to 1. A seed gives the sequence of Java's Random.",
        examples: &[("rand(1)", "0.7308781907032909"), ("rand() < 1", "true")],
        body: Scalar(random),
    },
];

fn absolute(mut call: Call) -> Result<Typed> {
    match call.data_type(0).clone() {
        returns @ HiveType::Decimal(..) => call.kernel(returns, |args| args.map(i128::wrapping_abs)),
        HiveType::BigInt => call.kernel(HiveType::BigInt, |args| args.map(i64::wrapping_abs)),
        small if small.is_integer() => {
            call.convert(0, &HiveType::Int)?;
            call.kernel(HiveType::Int, |args| args.map(i32::wrapping_abs))
        }
        _ => {
            call.convert(0, &HiveType::Double)?;
            call.kernel(HiveType::Double, |args| args.map(f64::abs))
        }
    }
}

fn sign(mut call: Call) -> Result<Typed> {
    if matches!(call.data_type(0), HiveType::Decimal(..)) {
        return call.kernel(HiveType::Int, |args| args.map(|x: i128| x.signum() as i32));
    }
    call.convert(0, &HiveType::Double)?;
    call.kernel(HiveType::Double, |args| {
        args.map(|x: f64| f64::from(x.partial_cmp(&0.0).unwrap_or(Ordering::Less) as i8))
    })
}

fn width_bucket(mut call: Call) -> Result<Typed> {
    let common = call.joined_type(0..3, comparison_type)?;
    let common = if common.is_floating() { HiveType::Double } else { decimal::common(&common, &common) };
    (0..3).try_for_each(|index| call.convert(index, &common))?;
    if common == HiveType::Double {
        let share = |part: f64, whole: f64, buckets: i32| Some((f64::from(buckets) * part / whole) as i32);
        return call.kernel(HiveType::Int, move |args| {
            args.map(|x: f64, start: f64, end: f64, buckets: i32| {
                bucket([x, start, end], buckets, || share(x - start, end - start, buckets))
            })
        });
    }
    call.kernel(HiveType::Int, |args| {
        args.map(|x: i128, start: i128, end: i128, buckets: i32| {
            bucket([x, start, end], buckets, || {
                Some((x.checked_sub(start)?.checked_mul(buckets.into())? / end.checked_sub(start)?) as i32)
            })
        })
    })
}

/// `passed` gives the number of whole buckets before an `x` that is inside the range.
fn bucket<T: PartialOrd>(
    [x, start, end]: [T; 3],
    buckets: i32,
    passed: impl Fn() -> Option<i32>,
) -> Result<Option<i32>> {
    if buckets <= 0 {
        return Err(Error::execution("numBuckets in width_bucket function must be above 0"));
    }
    if start == end {
        return Err(Error::execution("maxValue cannot be equal to minValue in width_bucket function"));
    }
    let precedes = |a: &T, b: &T| if start < end { a < b } else { a > b };
    Ok(if precedes(&x, &start) {
        Some(0)
    } else if precedes(&x, &end) {
        passed().map(|passed| passed + 1)
    } else {
        buckets.checked_add(1)
    })
}

fn random(call: Call) -> Result<Typed> {
    if call.args.is_empty() {
        return call.volatile_kernel(HiveType::Double, |args| {
            let mut generator = rand::rng();
            args.map_rows(|_| generator.random::<f64>())
        });
    }
    // As in Hive, the first row's seed starts one sequence that the later rows continue.
    let shared = Mutex::new(None);
    call.volatile_kernel(HiveType::Double, move |args| {
        let mut generator = shared.lock();
        args.map(|seed: Option<i64>| generator.get_or_insert_with(|| JavaRandom::new(seed.unwrap_or(0))).next_double())
    })
}
