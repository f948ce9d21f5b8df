//! What the reader and the writer of ORC's integer runs share.

/// The bit widths that version 2 can pack, by their five-bit code.
pub const WIDTHS: [u32; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

// The top two bits of a version 2 run.
pub const SHORT_REPEAT: u8 = 0;
pub const DIRECT: u8 = 1;
pub const PATCHED_BASE: u8 = 2;
pub const DELTA: u8 = 3;

/// The fewest values in a repeat. Headers count from here.
pub const MIN_REPEAT: usize = 3;

/// Whether a stream's integers may be negative, and so are zigzag-encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn encode(self, value: i64) -> u64 {
        match self {
            Self::Signed => ((value << 1) ^ (value >> 63)) as u64,
            Self::Unsigned => value as u64,
        }
    }

    pub fn decode(self, stored: u64) -> i64 {
        match self {
            Self::Signed => (stored >> 1) as i64 ^ -((stored & 1) as i64),
            Self::Unsigned => stored as i64,
        }
    }
}

/// The code of the narrowest width that holds `bits`.
pub fn width_code(bits: u32) -> usize {
    WIDTHS.partition_point(|&width| width < bits).min(WIDTHS.len() - 1)
}
