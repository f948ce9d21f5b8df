//! Walks JSON text in place, with the leniency that Hive gives Jackson: a string may hold control characters and escape
//! any character, and whatever follows the outermost value is ignored.

use std::borrow::Cow;

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use crate::types::{find_either, parse, print};

const MAX_DEPTH: usize = 500;

/// The text of one value, from its first byte.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    /// Nothing is checked until [`Self::members`] or [`Self::elements`] walks it.
    pub fn document(text: &'a str) -> Self {
        Self(text.trim_ascii_start())
    }

    /// As it is written.
    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_null(self) -> bool {
        self.0.starts_with('n')
    }

    /// Visits each key and value. `None` unless this is a valid object.
    #[inline]
    pub fn members(self, visit: impl FnMut(Cow<'a, str>, Self)) -> Option<()> {
        Scanner { text: self.0, at: 0 }.object(0, visit)
    }

    /// Whether another object follows the first, when that is valid.
    pub fn has_second_object(self) -> bool {
        let mut scanner = Scanner { text: self.0, at: 0 };
        scanner.value(0).is_some() && self.0[scanner.at..].contains('{')
    }

    /// `None` unless this is a valid array.
    pub fn elements(self) -> Option<Vec<Self>> {
        let mut elements = Vec::new();
        Scanner { text: self.0, at: 0 }.array(0, |element| elements.push(element)).map(|()| elements)
    }

    /// The last value that has this key.
    #[inline]
    pub fn member(self, key: &str) -> Option<Self> {
        let mut found = None;
        self.members(|name, value| found = if name == key { Some(value) } else { found })?;
        found
    }

    /// A string's content, or any other value as compact JSON. `None` for `null`.
    #[inline]
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.0.as_bytes().first()? {
            b'n' => None,
            b'"' => Some(unescaped(&self.0[1..self.0.len() - 1])),
            b'[' | b'{' => rendered(|out| self.write(out)),
            _ if self.is_fraction() => rendered(|out| self.write(out)),
            _ => Some(Cow::Borrowed(if self.0 == "-0" { "0" } else { self.0 })),
        }
    }

    /// Values as one compact array.
    pub fn array_text(elements: &[Self]) -> Option<Cow<'a, str>> {
        rendered(|out| write_array(elements, out))
    }

    fn is_fraction(self) -> bool {
        !self.0.starts_with(['t', 'f']) && self.0.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
    }

    fn write(self, out: &mut Vec<u8>) -> Option<()> {
        match self.0.as_bytes().first()? {
            b'"' => serde_json::to_writer(out, &self.text()).ok()?,
            b'[' => write_array(&self.elements()?, out)?,
            b'{' => {
                let mut members = IndexMap::with_hasher(FixedState::default());
                self.members(|key, value| _ = members.insert(key, value))?;
                write_list(*b"{}", members, out, |(key, value), out| {
                    serde_json::to_writer(&mut *out, &key).ok()?;
                    out.push(b':');
                    value.write(out)
                })?;
            }
            _ if self.is_fraction() => print::double(parse::double(self.0.as_bytes())?, out),
            _ => out.extend_from_slice(self.text().as_deref().unwrap_or("null").as_bytes()),
        }
        Some(())
    }
}

fn rendered(write: impl FnOnce(&mut Vec<u8>) -> Option<()>) -> Option<Cow<'static, str>> {
    let mut out = Vec::with_capacity(128);
    write(&mut out)?;
    String::from_utf8(out).ok().map(Cow::Owned)
}

fn write_array(elements: &[Json], out: &mut Vec<u8>) -> Option<()> {
    write_list(*b"[]", elements, out, |element, out| element.write(out))
}

fn write_list<T>(
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>) -> Option<()>,
) -> Option<()> {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        write(item, out)?;
    }
    out.push(close);
    Some(())
}

#[inline]
fn unescaped(content: &str) -> Cow<'_, str> {
    if find_either(content.as_bytes(), 0, [b'\\'; 2]).is_some() {
        Cow::Owned(with_escapes_replaced(content))
    } else {
        Cow::Borrowed(content)
    }
}

fn with_escapes_replaced(content: &str) -> String {
    let (mut units, mut rest) = (Vec::with_capacity(content.len()), content.chars());
    while let Some(character) = rest.next() {
        let character = match (character == '\\').then(|| rest.next()).flatten() {
            Some('u') => {
                units.extend(u16::from_str_radix(&rest.by_ref().take(4).collect::<String>(), 16));
                continue;
            }
            Some('b') => '\u{8}',
            Some('f') => '\u{c}',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            other => other.unwrap_or(character),
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    char::decode_utf16(units).map(|character| character.unwrap_or('?')).collect()
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn skip(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let start = self.at;
        while self.peek().is_some_and(&wanted) {
            self.at += 1;
        }
        self.at - start
    }

    #[inline]
    fn eat(&mut self, wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.peek().is_some_and(wanted);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn skip_blanks(&mut self) {
        self.skip(|byte| byte <= b' ' && matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    #[inline]
    fn token(&mut self, token: u8) -> Option<()> {
        self.skip_blanks();
        self.eat(|byte| byte == token).then_some(())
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
    fn object(&mut self, depth: usize, mut visit: impl FnMut(Cow<'a, str>, Json<'a>)) -> Option<()> {
        self.list(*b"{}", depth, |scanner| {
            let (key, has_escapes) = scanner.string()?;
            scanner.token(b':')?;
            visit(if has_escapes { unescaped(key) } else { Cow::Borrowed(key) }, scanner.value(depth)?);
            Some(())
        })
    }

    fn array(&mut self, depth: usize, mut visit: impl FnMut(Json<'a>)) -> Option<()> {
        self.list(*b"[]", depth, |scanner| scanner.value(depth).map(&mut visit))
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Option<Json<'a>> {
        self.skip_blanks();
        let start = self.at;
        match self.peek()? {
            b'"' => _ = self.string()?,
            b'-' | b'0'..=b'9' => self.number()?,
            _ => self.other_value(depth + 1)?,
        }
        self.text.get(start..self.at).map(Json)
    }

    fn other_value(&mut self, depth: usize) -> Option<()> {
        match self.peek()? {
            b'{' => self.object(depth, |_, _| {}),
            b'[' => self.array(depth, |_| {}),
            _ => {
                let rest = &self.text.as_bytes()[self.at..];
                self.at += ["true", "false", "null"].iter().find(|word| rest.starts_with(word.as_bytes()))?.len();
                Some(())
            }
        }
    }

    /// The content, and whether it holds an escape.
    #[inline(always)]
    fn string(&mut self) -> Option<(&'a str, bool)> {
        self.token(b'"')?;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            self.at = find_either(self.text.as_bytes(), self.at, *b"\"\\")?;
            match self.text.as_bytes().get(self.at..)? {
                [b'"', ..] => break,
                [_, b'u', rest @ ..] if !rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => return None,
                [_, _, ..] => (self.at, has_escapes) = (self.at + 2, true),
                _ => return None,
            }
        }
        self.at += 1;
        Some((self.text.get(start..self.at - 1)?, has_escapes))
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        let digits = |scanner: &mut Self| (scanner.skip(|byte| byte.is_ascii_digit()) > 0).then_some(());
        self.eat(|byte| byte == b'-');
        if !self.eat(|byte| byte == b'0') {
            digits(self)?;
        }
        if self.eat(|byte| byte == b'.') {
            digits(self)?;
        }
        if self.eat(|byte| matches!(byte, b'e' | b'E')) {
            self.eat(|byte| matches!(byte, b'+' | b'-'));
            digits(self)?;
        }
        Some(())
    }
}
