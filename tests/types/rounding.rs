//! Rounding a double gives what rounding its printed digits gives.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array};
use hivesh::types::{HiveType, Rounding, Zone, cast, decimal, parse};
use rand::Rng;

use super::for_random;

#[test]
fn doubles_round_as_their_digits_do() {
    for_random(|random| {
        let digits = (random.random::<i64>() >> random.random_range(0..64)) / 5 * 5;
        let value: f64 = format!("{digits}e-{}", random.random_range(0..12)).parse().unwrap();
        let places = random.random_range(0..12);
        let rounded = parse::decimal(format!("{value:e}").as_bytes(), 38, places).unwrap();
        let expected: f64 = format!("{rounded}e-{places}").parse().unwrap();
        assert_eq!(Rounding::HalfUp.double(value, places.into()), expected, "{value} to {places}");
    });
}

#[test]
fn doubles_are_cut_as_their_digits_are() {
    for_random(|random| {
        let digits = random.random::<i64>() >> random.random_range(16..64);
        let (scale, places) = (random.random_range(0..12_u32), random.random_range(0..12_u32));
        let value: f64 = format!("{digits}e-{scale}").parse().unwrap();
        let kept = digits / 10_i64.pow(scale.saturating_sub(places));
        let expected: f64 = format!("{kept}e-{}", scale.min(places)).parse().unwrap();
        assert_eq!(Rounding::TowardsZero.double(value, places.into()), expected, "{value} to {places}");
    });
}

#[test]
fn a_decimal_becomes_the_nearest_double() {
    for_random(|random| {
        let (any, scale) = (random.random::<i128>() >> random.random_range(1..128), random.random_range(0..=38));
        let halfway = ((random.random::<i64>() >> 9) | 1) as i128 * decimal::power(scale % 20);
        for (value, scale) in [(any, scale), (halfway + random.random_range(-1..=1), scale % 20)] {
            assert_eq!(decimal::to_double(value, scale), format!("{value}e-{scale}").parse::<f64>().unwrap());
        }
    });
}

#[test]
fn floats_and_doubles_become_the_decimals_that_they_print_as() {
    for_random(|random| {
        let digits = (random.random::<i64>() >> random.random_range(0..64)) / 5 * 5;
        let double: f64 = format!("{digits}e-{}", random.random_range(0..20)).parse().unwrap();
        let to = HiveType::Decimal(38, random.random_range(0..20));
        let converted = |array: &ArrayRef, from, to| cast(array, from, to, Zone::UTC).unwrap();
        let doubles: ArrayRef = Arc::new(Float64Array::from(vec![double]));
        for from in [&HiveType::Double, &HiveType::Float] {
            let values = converted(&doubles, &HiveType::Double, from);
            let texts = converted(&values, from, &HiveType::String);
            assert_eq!(&converted(&values, from, &to), &converted(&texts, &HiveType::String, &to), "{texts:?}");
        }
    });
}
