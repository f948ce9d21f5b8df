//! An argument as Java code would see it, for functions that take values of any type.

use std::borrow::Cow;

use crate::functions::bind;
use crate::functions::framework::Input;
use crate::functions::framework::prelude::*;
use crate::types::print;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Boolean(bool),
    /// With its width in bits.
    Integer(i64, u32),
    Float(f32),
    Double(f64),
    Text(Cow<'a, str>),
}

impl Value<'_> {
    /// What `String.valueOf` gives.
    pub fn text(&self) -> Cow<'_, str> {
        let mut out = Vec::new();
        match *self {
            Self::Null => return "null".into(),
            Self::Text(ref text) => return Cow::Borrowed(text),
            Self::Boolean(value) => return if value { "true" } else { "false" }.into(),
            Self::Integer(value, _) => return itoa::Buffer::new().format(value).to_owned().into(),
            Self::Float(value) => print::float(value, &mut out),
            Self::Double(value) => print::double(value, &mut out),
        }
        String::from_utf8(out).unwrap_or_default().into()
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(value, _) => Some(value as f64),
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            _ => None,
        }
    }

    /// An integer's bits, with no sign.
    pub fn unsigned(&self) -> Option<u64> {
        let Self::Integer(value, bits) = *self else { return None };
        Some(value as u64 & (u64::MAX >> (64 - bits)))
    }

    /// `Object.hashCode`.
    pub fn hash_code(&self) -> i32 {
        let folded = |bits: u64| (bits ^ (bits >> 32)) as i32;
        match *self {
            Self::Null => 0,
            Self::Boolean(value) => {
                if value {
                    1231
                } else {
                    1237
                }
            }
            Self::Integer(value, 64) => folded(value as u64),
            Self::Integer(value, _) => value as i32,
            Self::Float(value) => value.to_bits() as i32,
            Self::Double(value) => folded(value.to_bits()),
            Self::Text(ref text) => {
                text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
            }
        }
    }
}

/// Converts the arguments to the types that [`Rows`] reads: a decimal becomes a double, and a date or binary its text.
pub fn convert_arguments(call: &mut Call) -> Result<()> {
    for index in 0..call.args.len() {
        match call.data_type(index) {
            HiveType::Decimal(..) => call.convert(index, &HiveType::Double)?,
            // Java sees a char with its padding.
            &HiveType::Char(width) => {
                let padded =
                    vec![call.args[index].clone(), Typed::literal(width as i32, HiveType::Int), Typed::string(" ")];
                call.args[index] = bind("rpad", padded, call.environment)?;
            }
            plain if plain.is_numeric() || *plain == HiveType::Boolean => {}
            _ => call.convert(index, &HiveType::String)?,
        }
    }
    Ok(())
}

type Reader<'a> = Box<dyn Fn(usize, &mut Value<'a>) + 'a>;

/// Reads all the arguments of a row.
pub struct Rows<'a> {
    readers: Vec<Reader<'a>>,
    values: Vec<Value<'a>>,
}

impl<'a> Rows<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        use arrow::datatypes::DataType::*;
        let readers = args.all().iter().enumerate().map(|(index, arg)| match arg.values.data_type() {
            Boolean => reader(args, index, Value::Boolean),
            Int8 => reader(args, index, |value: i8| Value::Integer(value.into(), 8)),
            Int16 => reader(args, index, |value: i16| Value::Integer(value.into(), 16)),
            Int32 => reader(args, index, |value: i32| Value::Integer(value.into(), 32)),
            Int64 => reader(args, index, |value: i64| Value::Integer(value, 64)),
            Float32 => reader(args, index, Value::Float),
            Float64 => reader(args, index, Value::Double),
            _ => reader(args, index, |text: &'a str| Value::Text(text.into())),
        });
        Ok(Self { readers: readers.collect::<Result<_>>()?, values: vec![Value::Null; args.all().len()] })
    }

    pub fn get(&mut self, row: usize) -> &[Value<'a>] {
        self.readers.iter().zip(&mut self.values).for_each(|(read, value)| read(row, value));
        &self.values
    }
}

fn reader<'a, T: Input<'a> + 'a>(
    args: &'a Args,
    index: usize,
    wrap: impl Fn(T) -> Value<'a> + 'a,
) -> Result<Reader<'a>> {
    let read = args.reader(index)?;
    Ok(Box::new(move |row, value| *value = read(row).map_or(Value::Null, &wrap)))
}
