//! Walks JSON text in place, with the leniency that Hive gives Jackson: a string may hold control characters and escape
//! any character, and whatever follows the outermost value is ignored.

mod scanner;
mod shape;

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use crate::types::{find_either, parse, print};
use scanner::Scanner;
pub use shape::Shape;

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
        Scanner::new(self).object(0, visit)
    }

    /// Whether another object follows the first, when that is valid.
    pub fn has_second_object(self) -> bool {
        let mut scanner = Scanner::new(self);
        scanner.value(0).is_some() && self.0[scanner.at..].contains('{')
    }

    /// `None` unless this is a valid array.
    pub fn elements(self) -> Option<Vec<Self>> {
        let mut elements = Vec::new();
        Scanner::new(self).array(0, |element| elements.push(element)).map(|()| elements)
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
            b'[' | b'{' if self.is_compact() => Some(Cow::Borrowed(self.0)),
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

    /// Whether [`Self::write`] is sure to give the text as it stands, as it does for most that a program wrote.
    fn is_compact(self) -> bool {
        let is_plain = |text: &str| text.bytes().all(|byte| byte >= b' ' && byte != b'\\');
        // The parts and their punctuation add up to the whole only if there are no blanks.
        let (mut length, mut are_compact, mut seen) = (1, true, [false; 256]);
        let mut add = |extra: usize, is_compact: bool, value: Self| {
            (length, are_compact) = (length + extra + value.0.len(), are_compact && is_compact && value.is_compact());
        };
        let walked = match self.0.as_bytes()[0] {
            b'"' => return is_plain(self.0),
            b'[' => Scanner::new(self).array(0, |element| add(",".len(), true, element)),
            b'{' => self.members(|key, value| {
                let may_repeat =
                    std::mem::replace(&mut seen[usize::from(FixedState::default().hash_one(&key) as u8)], true);
                add(key.len() + r#""":,"#.len(), !may_repeat && is_plain(&key), value);
            }),
            _ => return !self.is_fraction() && self.0 != "-0",
        };
        walked.is_some() && are_compact && length.max(2) == self.0.len()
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

/// The escapes have been checked. Half a surrogate pair becomes `?`.
fn with_escapes_replaced(content: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(content.len()), content);
    while let Some(at) = find_either(rest.as_bytes(), 0, [b'\\'; 2]) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.get(..6).is_some_and(|escape| escape.starts_with("\\u")) {
            let units = std::iter::from_fn(|| {
                let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
                rest = after;
                u16::from_str_radix(digits, 16).ok()
            });
            text.extend(char::decode_utf16(units).map(|character| character.unwrap_or('?')));
            continue;
        }
        let mut escaped = rest[1..].chars();
        text.extend(escaped.next().map(|character| match character {
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }));
        rest = escaped.as_str();
    }
    text + rest
}
