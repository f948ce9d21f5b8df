//! Searches for a byte that is probably near, where a call to `memchr` would cost more than the search.

const LOW_BITS: u64 = u64::from_le_bytes([0x01; 8]);
const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);

/// The first place at or after `from` that holds the byte, however far that may be.
#[inline(always)]
pub fn find_byte(bytes: &[u8], from: usize, wanted: u8) -> Option<usize> {
    const NEAR: usize = 32;
    match bytes.get(from..)? {
        far if far.len() > NEAR => Some(from + memchr::memchr(wanted, far)?),
        _ => find_either(bytes, from, [wanted; 2]),
    }
}

/// The first place at or after `from` that holds one of two bytes. It tests eight bytes at a time.
#[inline(always)]
pub fn find_either(bytes: &[u8], mut from: usize, wanted: [u8; 2]) -> Option<usize> {
    let Some(last) = bytes.last_chunk() else {
        return (from..bytes.len()).find(|&at| bytes[at] == wanted[0] || bytes[at] == wanted[1]);
    };
    // The lowest bit set marks the first match; those above it may be false.
    let marks = |word: u64| {
        let zeros = |byte: u8| {
            let difference = word ^ (LOW_BITS * u64::from(byte));
            difference.wrapping_sub(LOW_BITS) & !difference & HIGH_BITS
        };
        zeros(wanted[0]) | zeros(wanted[1])
    };
    while from < bytes.len() {
        let word = match bytes[from..].first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => u64::from_le_bytes(*last) >> (8 * (from + 8 - bytes.len())),
        };
        match marks(word) {
            0 => from += 8,
            marks => return Some(from + marks.trailing_zeros() as usize / 8).filter(|at| *at < bytes.len()),
        }
    }
    None
}
