//! The streaming histogram of Ben-Haim and Tom-Tov, as in Hive's `NumericHistogram`.

use std::ops::Range;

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

/// Gives the histograms of a series of ranges. One that extends the last, as a running frame does, goes on from it.
pub struct Histogram<'a> {
    values: &'a [f64],
    limit: usize,
    rows: Range<usize>,
    bins: Vec<Bin>,
    random: JavaRandom,
}

impl<'a> Histogram<'a> {
    pub fn new(values: &'a [f64], limit: usize) -> Self {
        Self { values, limit, rows: 0..0, bins: Vec::new(), random: JavaRandom::new(SEED) }
    }

    /// Whether Hive's method is affordable for so many more values.
    pub fn can_stream(&self, count: usize) -> bool {
        count.saturating_mul(self.limit) <= STREAMING_BUDGET
    }

    /// At most `limit` bins in ascending order. Each different value has its own while there is room.
    pub fn of(&mut self, rows: Range<usize>) -> &[Bin] {
        if rows.start != self.rows.start {
            (self.rows, self.random) = (rows.start..rows.start, JavaRandom::new(SEED));
            self.bins.clear();
        }
        let added = &self.values[self.rows.end..rows.end];
        if self.can_stream(added.len()) {
            added.iter().for_each(|&value| self.add(value));
        } else {
            self.bins = sorted(&self.values[rows.clone()], self.limit);
        }
        self.rows = rows;
        &self.bins
    }

    fn add(&mut self, value: f64) {
        let bins = &mut self.bins;
        match bins.binary_search_by(|bin| bin.centre.total_cmp(&value)) {
            Ok(index) => bins[index].height += 1.0,
            Err(index) => bins.insert(index, Bin { centre: value, height: 1.0 }),
        }
        if bins.len() > self.limit {
            let index = closest_pair(bins, &mut self.random);
            bins[index] = bins[index].joined(bins[index + 1]);
            bins.remove(index + 1);
        }
    }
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

    /// The value that is `above` rows into this bin, given the centre of the one before.
    pub fn interpolated(self, previous: Option<f64>, above: f64) -> f64 {
        previous.map_or(self.centre, |low| low + above * (self.centre - low) / self.height)
    }
}

/// Interpolates within the bin where the running total reaches `fraction` of `count`, the sum of the heights.
pub fn quantile(bins: &[Bin], count: usize, fraction: f64) -> f64 {
    let (total, mut below, mut previous) = (count as f64, 0.0, None);
    for bin in bins {
        if (below + bin.height) / total >= fraction {
            return bin.interpolated(previous, fraction * total - below);
        }
        (below, previous) = (below + bin.height, Some(bin.centre));
    }
    f64::NAN
}
