//! The Rust types that a kernel can take its arguments as.

use arrow::array::{Array, AsArray, BinaryViewArray, BooleanArray, StringViewArray};
use arrow::buffer::{NullBuffer, ScalarBuffer};

use super::args::Arg;
use crate::error::{Error, Result};
use crate::types::fixed_values;

/// `bool`, `&str`, `&[u8]`, or the number that holds the type: `i32` for a date, `i128` for a decimal or timestamp.
///
/// A row where such an argument is NULL gives NULL with no call. To see NULL take an `Option`, and to allow an omitted
/// argument take an [`Optional`].
pub trait Input<'a>: Sized {
    type Reader;
    const SEES_NULL: bool = false;

    fn reader(arg: Option<&'a Arg>) -> Result<Self::Reader>;
    fn read(reader: &Self::Reader, row: usize) -> Self;
}

/// An argument that may be omitted. NULL still gives NULL.
pub struct Optional<T>(pub Option<T>);

/// Values, and a mask that turns every row number into 0 if they are a constant.
pub struct Masked<T>(T, usize);

fn masked<'a, T>(arg: Option<&'a Arg>, view: impl FnOnce(&'a dyn Array) -> Option<T>) -> Result<Masked<T>> {
    let arg = arg.ok_or_else(|| Error::internal("A function reads an argument that is absent"))?;
    let mistyped = || Error::internal(format!("A function misreads an argument of {}", arg.values.data_type()));
    Ok(Masked(view(arg.values.as_ref()).ok_or_else(mistyped)?, arg.index(usize::MAX)))
}

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl Input<'_> for $number {
            type Reader = Masked<ScalarBuffer<Self>>;

            fn reader(arg: Option<&Arg>) -> Result<Self::Reader> {
                let fits = |array: &dyn Array| array.data_type().primitive_width() == Some(size_of::<Self>());
                masked(arg, |array| fits(array).then(|| fixed_values(array)))
            }

            #[inline]
            fn read(Masked(values, mask): &Self::Reader, row: usize) -> Self {
                values[row & mask]
            }
        }
    )+};
}

numbers!(i8, i16, i32, i64, i128, f32, f64);

macro_rules! others {
    ($($value:ty: $array:ty = $view:ident),+) => {$(
        impl<'a> Input<'a> for $value {
            type Reader = Masked<&'a $array>;

            fn reader(arg: Option<&'a Arg>) -> Result<Self::Reader> {
                masked(arg, |array| array.$view())
            }

            #[inline]
            fn read(Masked(values, mask): &Self::Reader, row: usize) -> Self {
                values.value(row & mask)
            }
        }
    )+};
}

others!(bool: BooleanArray = as_boolean_opt, &'a str: StringViewArray = as_string_view_opt, &'a [u8]: BinaryViewArray = as_binary_view_opt);

/// `None` for NULL, and for an omitted argument.
impl<'a, T: Input<'a>> Input<'a> for Option<T> {
    type Reader = Option<(T::Reader, Masked<Option<&'a NullBuffer>>)>;
    const SEES_NULL: bool = true;

    fn reader(arg: Option<&'a Arg>) -> Result<Self::Reader> {
        let typed = arg.filter(|arg| !arg.values.data_type().is_null());
        typed.map(|_| Ok((T::reader(arg)?, masked(arg, |array| Some(array.nulls()))?))).transpose()
    }

    #[inline]
    fn read(reader: &Self::Reader, row: usize) -> Self {
        let (values, Masked(nulls, mask)) = reader.as_ref()?;
        nulls.is_none_or(|nulls| nulls.is_valid(row & mask)).then(|| T::read(values, row))
    }
}

impl<'a, T: Input<'a>> Input<'a> for Optional<T> {
    type Reader = Option<T::Reader>;

    fn reader(arg: Option<&'a Arg>) -> Result<Self::Reader> {
        arg.map(|_| T::reader(arg)).transpose()
    }

    #[inline]
    fn read(reader: &Self::Reader, row: usize) -> Self {
        Self(reader.as_ref().map(|values| T::read(values, row)))
    }
}
