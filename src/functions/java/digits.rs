//! A number as decimal digits, which both of Java's number formatters round and lay out.

/// The size of a number, which is `0.digits` times ten to the power `point`.
#[derive(Clone)]
pub struct Digits {
    /// In ASCII, with no zero at either end.
    digits: Vec<u8>,
    point: i64,
}

impl Digits {
    /// Reads digits with an optional sign, point and exponent.
    pub fn parse(text: &str) -> Self {
        let (mantissa, exponent) =
            text.trim_start_matches('-').split_once(['e', 'E']).unwrap_or((text.trim_start_matches('-'), "0"));
        let mut digits: Vec<_> = mantissa.bytes().filter(u8::is_ascii_digit).collect();
        let zeros = digits.iter().take_while(|digit| **digit == b'0').count();
        digits.drain(..zeros);
        let whole = mantissa.bytes().position(|byte| byte == b'.').unwrap_or(mantissa.len());
        Self { digits, point: whole as i64 - zeros as i64 + exponent.parse().unwrap_or(0) }.trimmed()
    }

    fn trimmed(mut self) -> Self {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        Self { point: if self.is_zero() { 1 } else { self.point }, ..self }
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// The power of ten of the first digit.
    pub fn exponent(&self) -> i64 {
        self.point - 1
    }

    /// Multiplied by ten to that power.
    pub fn shifted(self, power: i64) -> Self {
        Self { point: self.point + power, ..self }.trimmed()
    }

    pub fn is_halfway(&self, places: usize) -> bool {
        self.digits.last() == Some(&b'5') && self.places() == places + 1
    }

    /// Rounds to that many decimal places. Halfway goes up, or else to the even digit.
    pub fn rounded(mut self, places: usize, half_up: bool) -> Self {
        let Ok(kept) = usize::try_from(self.point + places as i64) else { return Self::parse("0") };
        let is_even = kept == 0 || self.digits.get(kept - 1).is_none_or(|digit| digit % 2 == 0);
        let up = self.digits.get(kept) >= Some(&b'5') && (half_up || !self.is_halfway(places) || !is_even);
        self.digits.truncate(kept);
        if up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            }
        }
        self.trimmed()
    }

    /// How many digits follow the point.
    pub fn places(&self) -> usize {
        (self.digits.len() as i64 - self.point).max(0) as usize
    }

    /// How many digits precede the point.
    pub fn whole_digits(&self) -> usize {
        if self.is_zero() { 0 } else { self.point.max(0) as usize }
    }

    /// Writes `whole` digits, with a comma between each `group` of them unless that is 0, then any `places`.
    pub fn write(&self, out: &mut String, whole: usize, group: usize, places: usize) {
        let digit = |index: i64| {
            usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or('0', |digit| char::from(*digit))
        };
        for left in (1..=whole).rev() {
            out.extend((left < whole && group > 0 && left % group == 0).then_some(','));
            out.push(digit(self.point - left as i64));
        }
        out.extend((places > 0).then_some('.'));
        out.extend((0..places as i64).map(|place| digit(self.point + place)));
    }
}
