//! A summary of a join's held keys. A scan on the other side tests its rows with it, and so need not decode, group or
//! join those that cannot match.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use datafusion_common::hash_utils::{RandomState, create_hashes};

use crate::error::Result;
use crate::exec::operators::keys::{Span, is_countable};

const KEYS_PER_WORD: usize = 3;
/// An exact summary may have this many bits, or this many for each key.
const FEW_BITS: u64 = 1 << 23;
const BITS_PER_KEY: u64 = 256;
/// After this many rows, a filter that has passed most of them stops testing.
const TRIAL_ROWS: usize = 1 << 16;

/// Passes everything until it is filled.
#[derive(Default)]
pub struct KeyFilter {
    summary: OnceLock<Summary>,
    tested: AtomicUsize,
    passed: AtomicUsize,
}

enum Summary {
    /// A bit for each integer of the span, and then one that is clear for all the others.
    Exact { span: Span, words: Vec<u64>, holds_null: bool },
    /// A Bloom filter, in which a key sets three bits of one word.
    Hashed(Vec<u64>),
}

impl KeyFilter {
    pub fn fill(&self, keys: &[ArrayRef]) -> Result<()> {
        let summary = Summary::exact(keys)?.map_or_else(|| Summary::hashed(keys), Ok)?;
        self.summary.get_or_init(|| summary);
        Ok(())
    }

    /// False for keys that are certainly not held.
    pub fn test(&self, keys: &ArrayRef) -> Result<BooleanArray> {
        let tested = self.tested.load(Relaxed);
        let is_worthwhile = tested < TRIAL_ROWS || self.passed.load(Relaxed) < tested / 4 * 3;
        let Some(summary) = self.summary.get().filter(|_| is_worthwhile) else {
            return Ok(BooleanBuffer::new_set(keys.len()).into());
        };
        let passes = summary.test(keys)?;
        self.tested.fetch_add(passes.len(), Relaxed);
        self.passed.fetch_add(passes.count_set_bits(), Relaxed);
        Ok(passes.into())
    }
}

impl Summary {
    fn exact(keys: &[ArrayRef]) -> Result<Option<Self>> {
        if !keys.first().is_some_and(|keys| is_countable(keys.data_type())) {
            return Ok(None);
        }
        let arrays: Vec<_> = keys.iter().map(integers).collect::<Result<_>>()?;
        let values = || arrays.iter().flatten().flatten();
        let span = Span::EMPTY.with(values());
        if span.len() > FEW_BITS.max(count(keys) as u64 * BITS_PER_KEY) {
            return Ok(None);
        }
        let mut words = vec![0; span.len() as usize / 64 + 1];
        values().map(|key| span.place(key) as usize).for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
        Ok(Some(Self::Exact { span, words, holds_null: keys.iter().any(|keys| keys.null_count() > 0) }))
    }

    fn hashed(keys: &[ArrayRef]) -> Result<Self> {
        let mut words = vec![0; count(keys) / KEYS_PER_WORD + 1];
        for keys in keys {
            for hash in hashes(keys)? {
                let (word, bits) = place(hash, words.len());
                words[word] |= bits;
            }
        }
        Ok(Self::Hashed(words))
    }

    fn test(&self, keys: &ArrayRef) -> Result<BooleanBuffer> {
        Ok(match self {
            Self::Exact { span, words, holds_null } => {
                let (keys, span, beyond) = (integers(keys)?, *span, span.len());
                let passes = BooleanArray::from_unary(&keys, |key| {
                    let bit = span.place(key).min(beyond) as usize;
                    words[bit / 64] >> (bit % 64) & 1 == 1
                });
                match keys.nulls() {
                    Some(valid) if *holds_null => passes.values() | &!valid.inner(),
                    Some(valid) => passes.values() & valid.inner(),
                    None => passes.values().clone(),
                }
            }
            Self::Hashed(words) => {
                let hashes = hashes(keys)?;
                BooleanBuffer::collect_bool(hashes.len(), |row| {
                    let (word, bits) = place(hashes[row], words.len());
                    words[word] & bits == bits
                })
            }
        })
    }
}

fn count(keys: &[ArrayRef]) -> usize {
    keys.iter().map(|keys| keys.len()).sum()
}

fn integers(keys: &ArrayRef) -> Result<Int64Array> {
    Ok(cast(keys, &DataType::Int64)?.as_primitive().clone())
}

fn hashes(keys: &ArrayRef) -> Result<Vec<u64>> {
    let mut hashes = vec![0; keys.len()];
    create_hashes([keys], &RandomState::with_seed(2), &mut hashes)?;
    Ok(hashes)
}

fn place(hash: u64, words: usize) -> (usize, u64) {
    let bit = |shift: u32| 1 << ((hash >> shift) % u64::from(u64::BITS));
    ((((hash >> 32) * words as u64) >> 32) as usize, bit(0) | bit(6) | bit(12))
}
