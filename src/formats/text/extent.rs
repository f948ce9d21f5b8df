//! Where a row or a field lies in a buffer.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub start: u32,
    pub len: u32,
}

impl Extent {
    /// A field that is missing, or that spells NULL.
    pub const NULL: Self = Self { start: 0, len: u32::MAX };

    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, len: range.len() as u32 }
    }

    /// Where `part`, which must be a slice of `data`, lies in it.
    pub fn within(data: &[u8], part: &[u8]) -> Self {
        let start = part.as_ptr().addr() - data.as_ptr().addr();
        Self::new(start..start + part.len())
    }

    /// Adds `bytes` to `data`, and says where.
    pub fn append(data: &mut Vec<u8>, bytes: &[u8]) -> Self {
        data.extend_from_slice(bytes);
        Self::new(data.len() - bytes.len()..data.len())
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.len == Self::NULL.len
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// `None` for NULL.
    #[inline]
    pub fn get(self, data: &[u8]) -> Option<&[u8]> {
        data.get(self.range())
    }

    /// The `N` bytes from the start on, which may run past the end. One wide load is quicker than a loop whose length
    /// the processor cannot predict.
    #[inline]
    pub fn window<const N: usize>(self, data: &[u8]) -> Option<&[u8; N]> {
        data.get(self.start as usize..self.start as usize + N)?.try_into().ok()
    }
}
