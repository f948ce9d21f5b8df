//! Bytes that are written as text.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};

/// As Commons Codec reads it: in either alphabet, up to the first `=`, past other characters, and with any bits left over dropped.
pub fn base64(text: &[u8]) -> Option<Vec<u8>> {
    STANDARD.decode(text).ok().or_else(|| lenient_base64(text))
}

fn lenient_base64(text: &[u8]) -> Option<Vec<u8>> {
    const UNPADDED: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let standard = |byte| match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => Some(byte).filter(u8::is_ascii_alphanumeric),
    };
    let mut digits: Vec<_> = text.iter().copied().take_while(|byte| *byte != b'=').filter_map(standard).collect();
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    UNPADDED.decode(digits).ok()
}
