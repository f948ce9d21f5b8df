//! The streaming histogram of Ben-Haim and Tom-Tov, as in Hive's `NumericHistogram`.

use crate::functions::java::JavaRandom;

/// Hive's seed for choosing among equally close bins.
const SEED: i64 = 31183;
/// Hive's method scans every bin for each new value. Beyond this many steps, the values are sorted instead.
const STREAMING_BUDGET: usize = 20_000_000;

#[derive(Clone, Copy)]
pub struct Bin {
    pub centre: f64,
    pub height: f64,
}

/// At most `limit` bins in ascending order. Each different value has its own while there is room.
pub fn histogram(values: &[f64], limit: usize) -> Vec<Bin> {
    if values.len() > limit && values.len().saturating_mul(limit) <= STREAMING_BUDGET {
        streamed(values, limit)
    } else {
        sorted(values, limit)
    }
}

fn streamed(values: &[f64], limit: usize) -> Vec<Bin> {
    let mut random = JavaRandom::new(SEED);
    let mut bins: Vec<Bin> = Vec::new();
    for &value in values {
        match bins.binary_search_by(|bin| bin.centre.total_cmp(&value)) {
            Ok(index) => bins[index].height += 1.0,
            Err(index) => bins.insert(index, Bin { centre: value, height: 1.0 }),
        }
        if bins.len() > limit {
            let index = closest_pair(&bins, &mut random);
            bins[index] = bins[index].joined(bins[index + 1]);
            bins.remove(index + 1);
        }
    }
    bins
}

fn closest_pair(bins: &[Bin], random: &mut JavaRandom) -> usize {
    let (mut closest, mut least, mut ties) = (0, f64::INFINITY, 1.0);
    for (index, gap) in bins.windows(2).map(|pair| pair[1].centre - pair[0].centre).enumerate() {
        if gap < least {
            (closest, least, ties) = (index, gap, 1.0);
        } else if gap == least {
            ties += 1.0;
            if random.next_double() <= 1.0 / ties {
                closest = index;
            }
        }
    }
    closest
}

/// Starts from a bin for each different value, and joins the closest in rounds.
fn sorted(values: &[f64], limit: usize) -> Vec<Bin> {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let runs = values.chunk_by(|left, right| left.total_cmp(right).is_eq());
    let mut bins: Vec<_> = runs.map(|run| Bin { centre: run[0], height: run.len() as f64 }).collect();
    while bins.len() > limit {
        bins = with_closest_joined(&bins, (bins.len() - limit).min(bins.len().div_ceil(3)));
    }
    bins
}

/// Joins up to `count` pairs of neighbours, chosen among the `count` closest.
fn with_closest_joined(bins: &[Bin], mut count: usize) -> Vec<Bin> {
    let mut gaps: Vec<_> = bins.windows(2).map(|pair| pair[1].centre - pair[0].centre).collect();
    let widest = *gaps.select_nth_unstable_by(count - 1, f64::total_cmp).1;
    let mut joined = Vec::with_capacity(bins.len());
    let mut bins = bins.iter().copied().peekable();
    while let Some(bin) = bins.next() {
        let next = bins.next_if(|next| count > 0 && (next.centre - bin.centre).total_cmp(&widest).is_le());
        count -= usize::from(next.is_some());
        joined.push(next.map_or(bin, |next| bin.joined(next)));
    }
    joined
}

impl Bin {
    fn joined(self, next: Self) -> Self {
        let height = self.height + next.height;
        Self { centre: self.centre * (self.height / height) + next.centre / height * next.height, height }
    }
}

/// Interpolates within the bin where the running total reaches `fraction` of the whole.
pub fn quantile(bins: &[Bin], fraction: f64) -> Option<f64> {
    let total: f64 = bins.iter().map(|bin| bin.height).sum();
    let (mut below, mut previous) = (0.0, None);
    for bin in bins {
        if (below + bin.height) / total >= fraction {
            let between = |low: f64| low + (fraction * total - below) * (bin.centre - low) / bin.height;
            return Some(previous.map_or(bin.centre, between));
        }
        (below, previous) = (below + bin.height, Some(bin.centre));
    }
    None
}
