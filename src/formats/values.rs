//! A column's values as a file holds them: spelled out, or as places in a dictionary. A filter tests each word of a
//! dictionary once, however many rows have it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::UInt32Type;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::error::Result;
use crate::types::Column;

/// A dictionary is tested whole if it has at most this many words for each row at hand. Later rows share the cost.
const WORDS_PER_ROW: usize = 4;

#[derive(Clone)]
pub struct Values {
    /// Of `UInt32` if there is a dictionary.
    array: ArrayRef,
    dictionary: Option<Arc<Dictionary>>,
}

pub struct Dictionary {
    words: ArrayRef,
    /// By test: whether each word passes, and then whether NULL does. `None` if the test failed.
    verdicts: Mutex<HashMap<usize, Option<Vec<bool>>>>,
}

impl Dictionary {
    pub fn new(words: ArrayRef) -> Arc<Self> {
        Arc::new(Self { words, verdicts: Mutex::default() })
    }

    fn judge(&self, test: impl FnOnce(ArrayRef) -> Result<Vec<u32>>) -> Result<Vec<bool>> {
        let mut verdicts = vec![false; self.words.len() + 1];
        let passed = test(concat(&[&self.words, &new_null_array(self.words.data_type(), 1)])?)?;
        passed.into_iter().for_each(|word| verdicts[word as usize] = true);
        Ok(verdicts)
    }
}

impl Values {
    pub fn plain(array: ArrayRef) -> Self {
        Self { array, dictionary: None }
    }

    /// Of a column that the file lacks.
    pub fn missing(column: &Column, rows: usize) -> Self {
        Self::plain(new_null_array(&column.data_type.arrow(), rows))
    }

    /// `None` if a code lies outside the dictionary.
    pub fn coded(codes: Vec<u32>, dictionary: &Arc<Dictionary>) -> Option<Self> {
        let words = u32::try_from(dictionary.words.len()).ok()?;
        let strays = codes.iter().fold(false, |strays, &code| strays | (code >= words));
        (!strays).then(|| Self { array: Arc::new(UInt32Array::from(codes)), dictionary: Some(Arc::clone(dictionary)) })
    }

    /// One run of values after another.
    pub fn join(mut runs: Vec<Self>) -> Result<Self> {
        if runs.len() == 1 {
            return Ok(runs.remove(0));
        }
        let address = |run: &Self| run.dictionary.as_ref().map(Arc::as_ptr);
        if runs.windows(2).any(|pair| address(&pair[0]) != address(&pair[1])) {
            runs.iter_mut().try_for_each(|run| run.spell_out().map(drop))?;
        }
        let array = concat(&Vec::from_iter(runs.iter().map(|run| run.array.as_ref())))?;
        Ok(Self { array, dictionary: runs.pop().and_then(|run| run.dictionary) })
    }

    /// `rearrange` may move, drop or add rows. Only if they are plain may it look at their values.
    pub fn map(self, rearrange: impl FnOnce(ArrayRef) -> Result<ArrayRef>) -> Result<Self> {
        Ok(Self { array: rearrange(self.array)?, ..self })
    }

    /// The `chosen` rows, or else all.
    pub fn pick(self, chosen: Option<&[u32]>) -> Result<Self> {
        let Some(chosen) = chosen else { return Ok(self) };
        self.map(|array| Ok(take(&array, &UInt32Array::from(chosen.to_vec()), None)?))
    }

    pub fn spell_out(&mut self) -> Result<ArrayRef> {
        if let Some(dictionary) = self.dictionary.take() {
            self.array = match dictionary.words.is_empty() {
                true => new_null_array(dictionary.words.data_type(), self.array.len()),
                false => take(&dictionary.words, &self.array, None)?,
            };
        }
        Ok(Arc::clone(&self.array))
    }

    /// The rows that pass the test with this number, if a dictionary can tell. `test` gives the values that pass.
    ///
    /// A test that fails tells nothing, since only a row that is no longer wanted may have the word that it failed on.
    pub fn passing_by_dictionary(
        &self,
        number: usize,
        test: impl FnOnce(ArrayRef) -> Result<Vec<u32>>,
    ) -> Option<Vec<u32>> {
        let dictionary = self.dictionary.as_ref()?;
        let (codes, mut known) = (self.array.as_primitive::<UInt32Type>(), dictionary.verdicts.lock());
        if !known.contains_key(&number) && dictionary.words.len() > codes.len() * WORDS_PER_ROW {
            return None;
        }
        let verdicts = known.entry(number).or_insert_with(|| dictionary.judge(test).ok()).as_deref()?;
        Some(match codes.null_count() {
            0 => positions(codes.values().iter().map(|&code| verdicts[code as usize])),
            _ => positions(codes.iter().map(|code| verdicts[code.map_or(verdicts.len() - 1, |code| code as usize)])),
        })
    }
}

/// Where the truths are, found with no branch to mispredict.
pub fn positions(truths: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let (mut positions, mut count) = (vec![0; truths.len()], 0);
    for (position, truth) in truths.enumerate() {
        positions[count] = position as u32;
        count += usize::from(truth);
    }
    positions.truncate(count);
    positions
}

/// Puts the values where `present` is set, and NULLs between them.
pub fn spread(values: ArrayRef, present: BooleanBuffer) -> Result<ArrayRef> {
    if values.len() == present.len() {
        return Ok(values);
    }
    if values.is_empty() {
        return Ok(new_null_array(values.data_type(), present.len()));
    }
    let mut indices = vec![0; present.len()];
    present.set_indices().zip(0..).for_each(|(row, index)| indices[row] = index);
    Ok(take(&values, &UInt32Array::new(indices.into(), Some(NullBuffer::new(present))), None)?)
}
