mod casts;
mod date_patterns;
mod hashes;
mod names;
mod rounding;
mod text_forms;

use rand::rngs::StdRng;

use crate::support::random::seeds;

/// Runs `check` on many random inputs, the same ones each time.
fn for_random(mut check: impl FnMut(&mut StdRng)) {
    seeds(50).for_each(|(_, mut random)| (0..100).for_each(|_| check(&mut random)));
}

fn printed(print: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    print(&mut out);
    String::from_utf8(out).unwrap()
}

/// A second of the years 1 to 9999.
fn any_second(random: &mut StdRng) -> i64 {
    rand::Rng::random_range(random, -62_135_596_800..=253_402_300_799)
}
