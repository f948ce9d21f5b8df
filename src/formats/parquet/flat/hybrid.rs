//! Parquet's mix of repeats and bit-packed runs, which holds dictionary codes and tells values from NULLs.

use bytes::Bytes;

/// Numbers are packed in groups of this many, which fill whole bytes.
const GROUP: usize = 8;

pub struct Hybrid {
    bytes: Bytes,
    width: usize,
    /// Where the next run starts.
    next: usize,
    run: Run,
    /// How many of the run's numbers are unread.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeat(u32),
    /// With the place, in bits, of the next number.
    Packed(usize),
}

impl Hybrid {
    pub fn new(bytes: Bytes, width: u8) -> Option<Self> {
        (u32::from(width) <= u32::BITS).then(|| Self {
            bytes,
            width: width.into(),
            next: 0,
            run: Run::Repeat(0),
            left: 0,
        })
    }

    /// Whether the next `count` numbers are one repeat of `number`. If so, it passes them.
    pub fn skip_repeat(&mut self, number: u32, count: usize) -> bool {
        let repeats =
            self.fill().is_some() && self.left >= count && matches!(self.run, Run::Repeat(own) if own == number);
        self.left -= if repeats { count } else { 0 };
        repeats
    }

    /// Passes `count` numbers, and gives those at the rising positions `picks`, or else all. `None` if there are too few.
    pub fn read(&mut self, count: usize, mut picks: Option<&[u32]>) -> Option<Vec<u32>> {
        let (mut numbers, mut done) = (Vec::with_capacity(picks.map_or(count, <[u32]>::len)), 0);
        while done < count {
            self.fill()?;
            let (length, width, bytes) = (self.left.min(count - done), self.width, &self.bytes[..]);
            let picked = picks.as_mut().and_then(|picks| {
                let within = picks[..picks.len().min(length)].partition_point(|&pick| (pick as usize) < done + length);
                picks.split_off(..within)
            });
            match (self.run, picked) {
                (Run::Repeat(number), _) => numbers.resize(numbers.len() + picked.map_or(length, <[u32]>::len), number),
                (Run::Packed(bit), None) => unpack(bytes, bit, width, length, &mut numbers),
                (Run::Packed(bit), Some(picked)) => numbers
                    .extend(picked.iter().map(|&pick| number_at(bytes, bit + (pick as usize - done) * width, width))),
            }
            if let Run::Packed(bit) = &mut self.run {
                *bit += length * width;
            }
            (self.left, done) = (self.left - length, done + length);
        }
        Some(numbers)
    }

    /// Moves to a run that has numbers left.
    fn fill(&mut self) -> Option<()> {
        while self.left == 0 {
            let rest = self.bytes.get(self.next..)?;
            let digits = &rest[..=rest.iter().take(5).position(|&byte| byte < 0x80)?];
            let header = digits.iter().rev().fold(0, |header, &byte| header << 7 | usize::from(byte & 0x7f));
            let (start, room) = (self.next + digits.len(), rest.len() - digits.len());
            if header & 1 == 0 {
                let size = Some(self.width.div_ceil(8)).filter(|&size| size <= room)?;
                (self.run, self.left) = (Run::Repeat(number_at(&self.bytes, start * 8, size * 8)), header >> 1);
                self.next = start + size;
            } else {
                // Some writers leave out the padding of the last group.
                let held = (room * 8).checked_div(self.width).unwrap_or(usize::MAX);
                (self.run, self.left) = (Run::Packed(start * 8), held.min((header >> 1) * GROUP));
                self.next = start + (header >> 1) * self.width;
            }
        }
        Some(())
    }
}

#[inline(always)]
fn number_at(bytes: &[u8], bit: usize, width: usize) -> u32 {
    let rest = &bytes[bit / 8..];
    let short = || rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let word = rest.first_chunk().map_or_else(short, |word| u64::from_le_bytes(*word));
    (word >> (bit % 8) & ((1 << width) - 1)) as u32
}

/// Appends `count` numbers: whole groups with code that is compiled for their width, and the rest one by one.
fn unpack(bytes: &[u8], bit: usize, width: usize, count: usize, numbers: &mut Vec<u32>) {
    let start = numbers.len();
    numbers.resize(start + count, 0);
    let unaligned = (0..count).take_while(|index| !(bit + index * width).is_multiple_of(8)).count();
    let (groups, packed) = (numbers[start + unaligned..].as_chunks_mut().0, &bytes[(bit + unaligned * width) / 8..]);
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width => unpack_groups::<$width>(packed, groups),)*
                _ => 0,
            }
        };
    }
    let grouped = GROUP * by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);
    for index in (0..unaligned).chain(unaligned + grouped..count) {
        numbers[start + index] = number_at(bytes, bit + index * width, width);
    }
}

/// Gives how many groups it filled. It leaves those so near the end that a wide load would pass it.
fn unpack_groups<const WIDTH: usize>(packed: &[u8], groups: &mut [[u32; GROUP]]) -> usize {
    for (index, group) in groups.iter_mut().enumerate() {
        let Some(window) = packed.get(index * WIDTH..index * WIDTH + WIDTH + size_of::<u64>()) else { return index };
        *group = std::array::from_fn(|place| number_at(window, place * WIDTH, WIDTH));
    }
    groups.len()
}
