//! Checks JSON text, and finds where each value ends. Strings and numbers are passed many bytes at a time, since the
//! processor cannot predict their lengths.

use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::{Json, unescaped};

const MAX_DEPTH: usize = 500;
const WINDOW: usize = 16;

/// A bit for each byte of a window.
struct Marks {
    quotes: u32,
    backslashes: u32,
    letters_u: u32,
}

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(json: Json<'a>) -> Self {
        Self { text: json.0, at: 0 }
    }

    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn eat(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.peek().is_some_and(wanted);
        if found {
            self.at += 1;
        }
        found
    }

    #[inline]
    pub fn skip_blanks(&mut self) {
        while self.eat(|byte| byte <= b' ' && matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {}
    }

    #[inline]
    pub fn token(&mut self, token: u8) -> Option<()> {
        let eat = |scanner: &mut Self| scanner.eat(|byte| byte == token);
        if !eat(self) {
            self.skip_blanks();
            eat(self).then_some(())?;
        }
        Some(())
    }

    #[inline]
    fn list(
        &mut self,
        [open, close]: [u8; 2],
        depth: usize,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.token(open).filter(|()| depth < MAX_DEPTH)?;
        if self.token(close).is_some() {
            return Some(());
        }
        loop {
            item(self)?;
            if self.token(b',').is_none() {
                return self.token(close);
            }
        }
    }

    #[inline]
    pub fn object(&mut self, depth: usize, mut visit: impl FnMut(Cow<'a, str>, Json<'a>)) -> Option<()> {
        self.list(*b"{}", depth, |scanner| {
            visit(scanner.key()?, scanner.value(depth)?);
            Some(())
        })
    }

    /// Passes the colon too.
    #[inline(always)]
    pub fn key(&mut self) -> Option<Cow<'a, str>> {
        self.token(b'"')?;
        let start = self.at;
        let has_escapes = self.rest_of_string()?;
        let key = self.text.get(start..self.at - 1)?;
        self.token(b':')?;
        Some(if has_escapes { unescaped(key) } else { Cow::Borrowed(key) })
    }

    pub fn array(&mut self, depth: usize, mut visit: impl FnMut(Json<'a>)) -> Option<()> {
        self.list(*b"[]", depth, |scanner| scanner.value(depth).map(&mut visit))
    }

    #[inline(always)]
    pub fn value(&mut self, depth: usize) -> Option<Json<'a>> {
        self.skip_blanks();
        let start = self.at;
        match self.peek()? {
            b'"' => {
                self.at += 1;
                self.rest_of_string()?;
            }
            b'-' | b'0'..=b'9' => self.number()?,
            _ => self.at = self.past_other_value(depth + 1)?,
        }
        self.text.get(start..self.at).map(Json)
    }

    /// Works on a copy, so that the caller's scanner can stay in registers.
    fn past_other_value(mut self, depth: usize) -> Option<usize> {
        match self.peek()? {
            b'{' => self.object(depth, |_, _| {})?,
            b'[' => self.array(depth, |_| {})?,
            _ => {
                let rest = &self.text.as_bytes()[self.at..];
                self.at += ["true", "false", "null"].iter().find(|word| rest.starts_with(word.as_bytes()))?.len();
            }
        }
        Some(self.at)
    }

    /// Passes the closing quote, and says whether there may have been an escape.
    #[inline(always)]
    fn rest_of_string(&mut self) -> Option<bool> {
        let (bytes, mut has_escapes) = (self.text.as_bytes(), false);
        while self.at < bytes.len() {
            let Marks { mut quotes, backslashes, letters_u } = Marks::at(bytes, self.at);
            let through_first = |bits: u32| bits ^ bits.wrapping_sub(1);
            let mut step = WINDOW;
            if backslashes & through_first(quotes) != 0 {
                let escaped = escaped_by(backslashes);
                (quotes, has_escapes) = (quotes & !escaped, true);
                check_code_units(&bytes[self.at..], escaped & letters_u & through_first(quotes))?;
                // An escape in the last byte is left for the next window.
                step -= (escaped >> WINDOW) as usize;
            }
            if quotes != 0 {
                self.at += quotes.trailing_zeros() as usize + 1;
                return Some(has_escapes);
            }
            self.at += step;
        }
        None
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        self.eat(|byte| byte == b'-');
        if !self.eat(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.eat(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.eat(|byte| matches!(byte, b'e' | b'E')) {
            self.eat(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Some(())
    }

    /// Passes one or more.
    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        if let Some(word) = self.text.as_bytes().get(start..)?.first_chunk() {
            let values = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b'0'; 8]);
            let others = (values | values.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
            self.at += others.trailing_zeros() as usize / 8;
        }
        while self.eat(|byte| byte.is_ascii_digit()) {}
        (self.at > start).then_some(())
    }
}

impl Marks {
    /// Of the window from `at` on. Near the end, the last whole window stands in.
    #[inline(always)]
    fn at(bytes: &[u8], at: usize) -> Self {
        match (bytes[at..].first_chunk(), bytes.last_chunk()) {
            (Some(window), _) => Self::of(window, 0),
            (None, Some(last)) => Self::of(last, at + WINDOW - bytes.len()),
            (None, None) => Self::of(&padded(bytes), at),
        }
    }

    #[inline(always)]
    fn of(window: &[u8; WINDOW], skipped: usize) -> Self {
        // Choosing wider instructions at run time would cost more than one window saves.
        dispatch!(Level::baseline(), simd => {
            let window = u8x16::load_array_ref(simd, window);
            let bits = |byte: u8| window.simd_eq(byte).to_bitmask() as u32 >> skipped;
            Self { quotes: bits(b'"'), backslashes: bits(b'\\'), letters_u: bits(b'u') }
        })
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; WINDOW] {
    std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
}

/// The bytes that follow an odd number of backslashes, found by one subtraction as in simdjson.
#[inline(always)]
fn escaped_by(backslashes: u32) -> u32 {
    const ODD: u32 = 0xAAAA_AAAA;
    (backslashes << 1 | ODD).wrapping_sub(backslashes) ^ ODD ^ backslashes
}

/// Four hexadecimal digits must follow each marked byte.
#[inline(always)]
fn check_code_units(bytes: &[u8], mut marks: u32) -> Option<()> {
    while marks != 0 {
        let digits = bytes[marks.trailing_zeros() as usize + 1..].first_chunk::<4>()?;
        digits.iter().all(u8::is_ascii_hexdigit).then_some(())?;
        marks &= marks - 1;
    }
    Some(())
}
