//! Rounding a double gives what rounding its printed digits gives.

use hivesh::types::{Rounding, parse};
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
