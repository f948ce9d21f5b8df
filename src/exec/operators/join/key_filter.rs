//! A Bloom filter of a join's held keys. A scan on the other side tests its rows with it, and so need not decode,
//! group or join those that cannot match.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use datafusion_common::hash_utils::{RandomState, create_hashes};

use crate::error::Result;

const KEYS_PER_WORD: usize = 3;
/// After this many rows, a filter that has passed most of them stops testing.
const TRIAL_ROWS: usize = 1 << 16;

/// Passes everything until it is filled.
#[derive(Default)]
pub struct KeyFilter {
    /// A key sets three bits of one word.
    words: OnceLock<Vec<u64>>,
    tested: AtomicUsize,
    passed: AtomicUsize,
}

impl KeyFilter {
    pub fn fill(&self, keys: &[ArrayRef]) -> Result<()> {
        let mut words = vec![0; keys.iter().map(|keys| keys.len()).sum::<usize>() / KEYS_PER_WORD + 1];
        for keys in keys {
            for hash in hashes(keys)? {
                let (word, bits) = place(hash, words.len());
                words[word] |= bits;
            }
        }
        self.words.get_or_init(|| words);
        Ok(())
    }

    /// False for keys that are certainly not held.
    pub fn test(&self, keys: &ArrayRef) -> Result<BooleanArray> {
        let tested = self.tested.load(Relaxed);
        let is_worthwhile = tested < TRIAL_ROWS || self.passed.load(Relaxed) < tested / 2;
        let Some(words) = self.words.get().filter(|_| is_worthwhile) else {
            return Ok(BooleanBuffer::new_set(keys.len()).into());
        };
        let hashes = hashes(keys)?;
        let passes = BooleanBuffer::collect_bool(hashes.len(), |row| {
            let (word, bits) = place(hashes[row], words.len());
            words[word] & bits == bits
        });
        self.tested.fetch_add(passes.len(), Relaxed);
        self.passed.fetch_add(passes.count_set_bits(), Relaxed);
        Ok(passes.into())
    }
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
