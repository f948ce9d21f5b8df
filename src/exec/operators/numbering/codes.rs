//! Gives each value of a key column 128 bits that are equal only for equal values, and turns them back into a column.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BooleanArray, ByteView, MAX_INLINE_VIEW_LEN, StringViewArray, make_array,
};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::{ArrowNativeType, DataType};
use datafusion::error::Result;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

/// No number of 38 digits has this code, and no string's view.
const NULL: u128 = 1 << 127;
/// Long strings are kept in blocks of about this size, since a view's offset has only 32 bits.
const BLOCK_BYTES: usize = 16 << 20;

pub struct Coder {
    data_type: DataType,
    long_strings: Dictionary,
}

impl Coder {
    /// Floats have no code, since their equal values can differ in their bits.
    pub fn new(data_type: &DataType) -> Option<Self> {
        use DataType::{Boolean, Date32, Decimal128, Int8, Int16, Int32, Int64, Utf8View};
        matches!(data_type, Boolean | Int8 | Int16 | Int32 | Int64 | Date32 | Decimal128(..) | Utf8View)
            .then(|| Self { data_type: data_type.clone(), long_strings: Dictionary::default() })
    }

    pub fn emptied(&self) -> Self {
        Self { data_type: self.data_type.clone(), long_strings: Dictionary::default() }
    }

    pub fn size(&self) -> usize {
        self.long_strings.size()
    }

    pub fn encode<'a>(&mut self, array: &'a ArrayRef) -> Cow<'a, [u128]> {
        fn widened<T: ArrowNativeType + Into<u128>>(array: &ArrayRef) -> Cow<'static, [u128]> {
            array.to_data().buffer::<T>(0)[..array.len()].iter().map(|&bits| bits.into()).collect()
        }
        let mut codes = match self.data_type.primitive_width() {
            Some(1) => widened::<u8>(array),
            Some(2) => widened::<u16>(array),
            Some(4) => widened::<u32>(array),
            Some(8) => widened::<u64>(array),
            Some(_) => widened::<u128>(array),
            None if self.data_type == DataType::Boolean => array.as_boolean().values().iter().map(u128::from).collect(),
            None => self.long_strings.views_of(array.as_string_view()),
        };
        if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
            let codes = codes.to_mut();
            (!nulls.inner()).set_indices().for_each(|row| codes[row] = NULL);
        }
        codes
    }

    /// Forgets the long strings, which now belong to the array.
    pub fn decode(&mut self, mut codes: Vec<u128>) -> Result<ArrayRef> {
        fn narrowed<T: ArrowNativeType>(codes: &[u128], narrow: impl Fn(u128) -> T) -> Buffer {
            Buffer::from_vec(Vec::from_iter(codes.iter().copied().map(narrow)))
        }
        let nulls = codes.contains(&NULL).then(|| NullBuffer::from_iter(codes.iter().map(|&code| code != NULL)));
        codes.iter_mut().filter(|code| **code == NULL).for_each(|code| *code = 0);
        let rows = codes.len();
        let values = match self.data_type.primitive_width() {
            Some(1) => narrowed(&codes, |code| code as u8),
            Some(2) => narrowed(&codes, |code| code as u16),
            Some(4) => narrowed(&codes, |code| code as u32),
            Some(8) => narrowed(&codes, |code| code as u64),
            Some(_) => Buffer::from_vec(codes),
            None if self.data_type == DataType::Boolean => {
                return Ok(Arc::new(BooleanArray::new(codes.iter().map(|&code| code == 1).collect(), nulls)));
            }
            None => {
                let blocks = std::mem::take(&mut self.long_strings).blocks.into_iter().map(Buffer::from_vec);
                return Ok(Arc::new(StringViewArray::try_new(codes.into(), Vec::from_iter(blocks), nulls)?));
            }
        };
        Ok(make_array(ArrayData::builder(self.data_type.clone()).len(rows).nulls(nulls).add_buffer(values).build()?))
    }
}

/// One copy of each string that is too long to lie inside its view.
#[derive(Default)]
struct Dictionary {
    views: HashTable<u128>,
    blocks: Vec<Vec<u8>>,
}

impl Dictionary {
    /// A short string's own view is its code. A long one's is the view of our copy.
    fn views_of<'a>(&mut self, strings: &'a StringViewArray) -> Cow<'a, [u128]> {
        if strings.data_buffers().is_empty() {
            return Cow::Borrowed(strings.views());
        }
        let code = |(row, &view): (usize, &u128)| {
            let is_long = view as u32 > MAX_INLINE_VIEW_LEN && strings.is_valid(row);
            if is_long { self.view_of(strings.value(row).as_bytes()) } else { view }
        };
        strings.views().iter().enumerate().map(code).collect()
    }

    fn view_of(&mut self, text: &[u8]) -> u128 {
        let Self { views, blocks } = self;
        let hash = FixedState::default().hash_one(text);
        if let Some(&view) = views.find(hash, |&view| text_of(blocks, view) == text) {
            return view;
        }
        if blocks.last().is_none_or(|block| block.len() > BLOCK_BYTES) {
            blocks.push(Vec::new());
        }
        let index = blocks.len() - 1;
        let place = ByteView::new(text.len() as u32, &text[..4]).with_buffer_index(index as u32);
        let view = place.with_offset(blocks[index].len() as u32).as_u128();
        blocks[index].extend_from_slice(text);
        views.insert_unique(hash, view, |&view| FixedState::default().hash_one(text_of(blocks, view)));
        view
    }

    fn size(&self) -> usize {
        self.views.capacity() * size_of::<u128>() + self.blocks.iter().map(Vec::capacity).sum::<usize>()
    }
}

fn text_of(blocks: &[Vec<u8>], view: u128) -> &[u8] {
    let view = ByteView::from(view);
    &blocks[view.buffer_index as usize][view.offset as usize..][..view.length as usize]
}
