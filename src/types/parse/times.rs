//! Dates, timestamps and intervals from text.

use super::{digits_value, split_digits, split_sign, trim};
use crate::types::Zone;
use crate::types::calendar::{Civil, SECONDS_PER_DAY, checked_timestamp, join_seconds, lenient_days, midnight};

/// Days since 1970. As in Hive 3.1, `2024-02-30` is 1 March, and whatever follows a space is ignored.
#[inline]
pub fn date(text: &[u8]) -> Option<i32> {
    plain_date(text).or_else(|| unusual_date(text))
}

/// Only the usual spelling, and only a day that every year has.
#[inline]
pub fn plain_date(text: &[u8]) -> Option<i32> {
    const LAST_DAYS: [u32; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *text else { return None };
    let [century, year, month, day] = digit_pairs([y1, y2, y3, y4, m1, m2, d1, d2])?;
    let last_day = *LAST_DAYS.get(month.wrapping_sub(1) as usize)?;
    (1..=last_day).contains(&day).then(|| Civil { year: (century * 100 + year) as i32, month, day }.days())
}

/// A date in a file. Unlike [`date`], it makes nothing of `15-03-24` or `0000-00-00`.
#[inline]
pub fn stored_date(text: &[u8]) -> Option<i32> {
    plain_date(text).or_else(|| unusual_date(with_full_date(text)?))
}

/// A timestamp in a file. Its date is as in [`stored_date`], and a time of day that cannot be read is not midnight.
#[inline(always)]
pub fn stored_timestamp(text: &[u8]) -> Option<i128> {
    plain_timestamp(text).or_else(|| unusual_timestamp(with_full_date(text)?, None))
}

/// A timestamp with local time zone in a file. Its date is as in [`stored_date`].
pub fn stored_timestamp_local_tz(text: &[u8], zone: Zone) -> Option<i128> {
    timestamp_local_tz(with_full_date(text)?, zone)
}

/// The text, if it starts with a year of four digits or more, a month and a day.
#[inline(never)]
fn with_full_date(text: &[u8]) -> Option<&[u8]> {
    let (year, rest) = split_digits(split_sign(trim(text)).1);
    let mut rest = Cursor(rest);
    let (month, day) = (rest.after(b'-')?.number(2)?, rest.after(b'-')?.number(2)?);
    (year.len() >= 4 && (1..=12).contains(&month) && (1..=31).contains(&day)).then_some(text)
}

/// Whether the text names a day or a time that does not exist, and so is read as a later one.
pub fn rolls_over(text: &[u8]) -> bool {
    let mut cursor = Cursor(trim(text));
    let Some([year, month, day]) = cursor.date_fields() else { return false };
    let is_real_day = lenient_days(year, month, day).is_some_and(|days| i64::from(Civil::from_days(days).day) == day);
    let clock = cursor.0.get(1..).and_then(|time| Cursor(time).clock());
    !is_real_day || clock.is_some_and(|clock| !is_time_of_day(clock))
}

#[inline]
fn is_time_of_day([hour, minute, second]: [i64; 3]) -> bool {
    hour < 24 && minute < 60 && second < 60
}

/// Checks and converts four two-digit numbers at once.
#[inline]
fn digit_pairs(text: [u8; 8]) -> Option<[u32; 4]> {
    let digits = u64::from_le_bytes(text) ^ 0x3030_3030_3030_3030;
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = digits * 10 + (digits >> 8);
    Some([0, 16, 32, 48].map(|shift| u32::from((pairs >> shift) as u8)))
}

#[inline(never)]
fn unusual_date(text: &[u8]) -> Option<i32> {
    let mut cursor = Cursor(trim(text));
    cursor.date().filter(|_| matches!(cursor.0, [] | [b' ', ..]))
}

/// Nanoseconds since 1970. Also reads a bare date and ISO 8601, and ignores a zone.
#[inline(always)]
pub fn timestamp(text: &[u8]) -> Option<i128> {
    plain_timestamp(text).or_else(|| unusual_timestamp(text, Some(0)))
}

/// Only the usual spelling, with a date as in [`plain_date`] and a time that exists.
#[inline(always)]
pub fn plain_timestamp(text: &[u8]) -> Option<i128> {
    let (date, time) = text.split_at_checked(10)?;
    let [b' ', h1, h2, b':', m1, m2, b':', s1, s2, ref rest @ ..] = *time else { return None };
    let [hour, minute, second, _] = digit_pairs([h1, h2, m1, m2, s1, s2, b'0', b'0'])?;
    let seconds = i64::from(plain_date(date)?) * SECONDS_PER_DAY + i64::from(hour * 3600 + minute * 60 + second);
    let mut rest = Cursor(rest);
    let nanos = rest.fraction()?;
    (rest.0.is_empty() && is_time_of_day([hour, minute, second].map(i64::from))).then(|| join_seconds(seconds, nanos))
}

/// Follows `TimestampUtils.stringToTimestamp`, whose last resort is the date at `fallback_time`.
#[inline(never)]
fn unusual_timestamp(text: &[u8], fallback_time: Option<i128>) -> Option<i128> {
    let mut cursor = Cursor(trim(text));
    let day = midnight(cursor.date()?);
    let time = match cursor.0 {
        [] => 0,
        [b' ', rest @ ..] => {
            let mut rest = Cursor(rest);
            rest.time().filter(|_| rest.0.is_empty() || rest.zone().is_some()).or(fallback_time)?
        }
        [b'T', h1, h2, b':', m1, m2] => Cursor(&[*h1, *h2, b':', *m1, *m2, b':', b'0']).time()?,
        [b'T', rest @ ..] => {
            let mut rest = Cursor(rest);
            rest.time().filter(|_| rest.0.is_empty())?
        }
        _ => return None,
    };
    checked_timestamp(day + time)
}

/// Nanoseconds since 1970 in UTC. Text that names no zone is in `zone`.
pub fn timestamp_local_tz(text: &[u8], zone: Zone) -> Option<i128> {
    let mut cursor = Cursor(trim(text));
    let mut local = midnight(cursor.date()?);
    if let [b' ', rest @ ..] = cursor.0
        && rest.first().is_some_and(u8::is_ascii_digit)
    {
        cursor.0 = rest;
        local += cursor.time()?;
    }
    let zone = if cursor.0.is_empty() { zone } else { cursor.zone()? };
    checked_timestamp(zone.to_utc(local))
}

/// Months, from `[-]years-months`.
pub fn interval_year_month(text: &[u8]) -> Option<i32> {
    let (negative, unsigned) = split_sign(trim(text));
    let mut cursor = Cursor(unsigned);
    let (years, months) = (cursor.number(9)?, cursor.after(b'-')?.number(9)?);
    let total = i32::try_from(years * 12 + months).ok().filter(|_| months < 12 && cursor.0.is_empty())?;
    Some(if negative { -total } else { total })
}

/// Nanoseconds, from `[-]days hours:minutes:seconds[.fraction]`.
pub fn interval_day_time(text: &[u8]) -> Option<i128> {
    let (negative, unsigned) = split_sign(trim(text));
    let mut cursor = Cursor(unsigned);
    let days = i32::try_from(cursor.number(10)?).ok()?;
    let [hour, minute, second] = cursor.after(b' ')?.clock()?;
    let total = midnight(days) + join_seconds(hour * 3600 + minute * 60 + second, cursor.fraction()?);
    (is_time_of_day([hour, minute, second]) && cursor.0.is_empty()).then_some(if negative { -total } else { total })
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn after(&mut self, symbol: u8) -> Option<&mut Self> {
        self.0 = self.0.strip_prefix(&[symbol])?;
        Some(self)
    }

    fn number(&mut self, max_digits: usize) -> Option<i64> {
        let digits;
        (digits, self.0) = split_digits(self.0);
        digits_value(digits).filter(|_| (1..=max_digits).contains(&digits.len())).map(|value| value as i64)
    }

    fn date_fields(&mut self) -> Option<[i64; 3]> {
        let sign = if self.after(b'-').is_some() { -1 } else { 1 };
        Some([sign * self.number(10)?, self.after(b'-')?.number(2)?, self.after(b'-')?.number(2)?])
    }

    fn date(&mut self) -> Option<i32> {
        self.date_fields().and_then(|[year, month, day]| lenient_days(year, month, day))
    }

    fn clock(&mut self) -> Option<[i64; 3]> {
        Some([self.number(2)?, self.after(b':')?.number(2)?, self.after(b':')?.number(2)?])
    }

    fn time(&mut self) -> Option<i128> {
        let [hour, minute, second] = self.clock()?;
        Some(join_seconds(hour * 3600 + minute * 60 + second, self.fraction()?))
    }

    /// The nanoseconds of an optional fraction, less any digits past the ninth.
    #[inline]
    fn fraction(&mut self) -> Option<u32> {
        let Some(text) = self.0.strip_prefix(b".") else { return Some(0) };
        let digits;
        (digits, self.0) = split_digits(text);
        let digit = |place| digits.get(place).map_or(0, |digit: &u8| u32::from(digit - b'0'));
        (!digits.is_empty()).then(|| (0..9).fold(0, |nanos, place| nanos * 10 + digit(place)))
    }

    fn zone(&self) -> Option<Zone> {
        Zone::named(std::str::from_utf8(trim(self.0)).ok()?)
    }
}
