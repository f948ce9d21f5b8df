//! Character sets, under Java's names.

use std::borrow::Cow;

use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};

/// `encoding_rs` follows the web's standard, which gives the first three names other meanings than Java does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    Ascii,
    Latin1,
    /// Big-endian unless a byte order mark says otherwise, and written with one.
    Utf16,
    Other(&'static Encoding),
}

impl Charset {
    pub const UTF_8: Self = Self::Other(UTF_8);

    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "ascii" | "usascii" => Self::Ascii,
            "iso88591" | "88591" | "latin1" | "l1" => Self::Latin1,
            "utf16" => Self::Utf16,
            _ => Self::Other(
                Encoding::for_label_no_replacement(name.as_bytes())
                    .ok_or_else(|| Error::unsupported(format!("The character set '{name}'")))?,
            ),
        })
    }

    /// Malformed bytes become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Ascii => bytes.iter().map(|&byte| if byte.is_ascii() { byte.into() } else { '\u{fffd}' }).collect(),
            Self::Latin1 => encoding_rs::mem::decode_latin1(bytes),
            Self::Utf16 => UTF_16BE.decode(bytes).0,
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }

    /// `None` if the set lacks one of the characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = text.encode_utf16();
        match self {
            Self::Ascii => text.is_ascii().then(|| text.into()),
            Self::Latin1 => text.chars().map(|character| u8::try_from(character).ok()).collect(),
            Self::Utf16 => {
                Some((!text.is_empty()).then_some(0xFEFF).into_iter().chain(units).flat_map(u16::to_be_bytes).collect())
            }
            Self::Other(encoding) if encoding == UTF_16BE => Some(units.flat_map(u16::to_be_bytes).collect()),
            Self::Other(encoding) if encoding == UTF_16LE => Some(units.flat_map(u16::to_le_bytes).collect()),
            Self::Other(encoding) => {
                let mut encoder = encoding.new_encoder();
                let mut bytes =
                    Vec::with_capacity(encoder.max_buffer_length_from_utf8_without_replacement(text.len())?);
                let (result, _) = encoder.encode_from_utf8_to_vec_without_replacement(text, &mut bytes, true);
                (result == EncoderResult::InputEmpty).then_some(bytes)
            }
        }
    }
}
