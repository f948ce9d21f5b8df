//! Walks many objects that mostly have the same members in the same order. The text between two values is compared with
//! the last object's, and parsed only if it differs.

use super::Json;
use super::scanner::Scanner;

/// What was made of each key of the last object.
pub struct Shape<'a, T> {
    members: Vec<(Lead<'a>, T)>,
}

/// The text before a value, such as `,"name":`.
struct Lead<'a> {
    text: &'a [u8],
    /// Its first bytes as one number, and the bits of that which they fill.
    start: u128,
    mask: u128,
}

impl<T> Default for Shape<'_, T> {
    fn default() -> Self {
        Self { members: Vec::new() }
    }
}

impl<'a, T: Copy> Shape<'a, T> {
    /// As [`Json::members`], but each value comes with what `meaning` made of its key.
    #[inline]
    pub fn walk(
        &mut self,
        object: Json<'a>,
        meaning: impl Fn(&str) -> T,
        mut visit: impl FnMut(T, Json<'a>),
    ) -> Option<()> {
        let (mut scanner, bytes, mut place) = (Scanner::new(object), object.raw().as_bytes(), 0);
        loop {
            let start = scanner.at;
            match self.members.get(place) {
                Some((lead, _)) if lead.begins(bytes.get(start..)?) => scanner.at += lead.text.len(),
                _ => {
                    if place == 0 {
                        scanner.token(b'{')?;
                    }
                    if scanner.token(b'}').is_some() {
                        return Some(());
                    }
                    if place > 0 {
                        scanner.token(b',')?;
                    }
                    let meant = meaning(&scanner.key()?);
                    self.members.truncate(place);
                    self.members.push((Lead::new(&bytes[start..scanner.at]), meant));
                }
            }
            visit(self.members[place].1, scanner.value(0)?);
            place += 1;
        }
    }
}

impl<'a> Lead<'a> {
    fn new(text: &'a [u8]) -> Self {
        let number =
            |byte: fn(u8) -> u8| u128::from_le_bytes(std::array::from_fn(|at| text.get(at).copied().map_or(0, byte)));
        Self { text, start: number(|byte| byte), mask: number(|_| u8::MAX) }
    }

    #[inline(always)]
    fn begins(&self, rest: &[u8]) -> bool {
        match rest.first_chunk() {
            Some(&start) if self.text.len() <= start.len() => u128::from_le_bytes(start) & self.mask == self.start,
            _ => rest.starts_with(self.text),
        }
    }
}
