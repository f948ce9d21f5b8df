//! Reads a time by a pattern.

use std::sync::LazyLock;

use chrono::{Datelike, Utc};

use super::{DatePattern, MONTHS, Part, WEEKDAYS, week_start};
use crate::types::Zone;
use crate::types::calendar::{Civil, SECONDS_PER_DAY, checked_days, checked_timestamp, join_seconds, lenient_days};

/// Abbreviations of zones, in minutes east of Greenwich.
const ZONE_NAMES: &[(&str, i32)] = &[
    ("AEDT", 660),
    ("AEST", 600),
    ("AKDT", -480),
    ("AKST", -540),
    ("BST", 60),
    ("CDT", -300),
    ("CEST", 120),
    ("CET", 60),
    ("CST", -360),
    ("EDT", -240),
    ("EEST", 180),
    ("EET", 120),
    ("EST", -300),
    ("GMT", 0),
    ("HKT", 480),
    ("HST", -600),
    ("JST", 540),
    ("KST", 540),
    ("MDT", -360),
    ("MSK", 180),
    ("MST", -420),
    ("PDT", -420),
    ("PST", -480),
    ("SGT", 480),
    ("UTC", 0),
];

/// A year of two digits is in the hundred years from this one.
static CENTURY_START: LazyLock<i64> = LazyLock::new(|| i64::from(Utc::now().year()) - 80);

impl DatePattern {
    /// The instant in nanoseconds, as `SimpleDateFormat` reads it: what follows the pattern is ignored, 30 February is
    /// in March, and a time that names no zone is in `zone`.
    pub fn parse_leniently(&self, text: &str, zone: Zone) -> Option<i128> {
        if let Some(local) = self.template.as_ref().and_then(|template| template.read(text.as_bytes())) {
            return Some(join_seconds(local - i64::from(zone.offset_of_local(local)), 0));
        }
        let fields = self.fields(text.as_bytes())?;
        let local = fields.seconds()?;
        let offset = fields.offset.unwrap_or_else(|| zone.offset_of_local(local));
        checked_timestamp(join_seconds(local - i64::from(offset), 0) + i128::from(fields.millis) * 1_000_000)
    }

    /// A timestamp, as the SerDe property `timestamp.formats` reads it: the whole text must be a time that exists, and
    /// `S` is a fraction, of which milliseconds are kept.
    pub fn parse(&self, text: &[u8]) -> Option<i128> {
        let mut fields = self.fields(text).filter(|fields| fields.rest.is_empty())?;
        fields.year = fields.week_year.take().unwrap_or(fields.year);
        let date = Civil::from_days(lenient_days(fields.year, fields.month, fields.day)?);
        let exists = (i64::from(date.month), i64::from(date.day)) == (fields.month, fields.day)
            && (0..24).contains(&fields.hour())
            && [fields.minute, fields.second].iter().all(|value| (0..60).contains(value));
        let millis = i128::from(fields.millis) * 1000 / 10i128.pow(fields.fraction_digits);
        let seconds = fields.seconds().filter(|_| exists)? - i64::from(fields.offset.unwrap_or(0));
        Some(join_seconds(seconds, 0) + millis * 1_000_000)
    }

    fn fields<'a>(&self, text: &'a [u8]) -> Option<Fields<'a>> {
        let mut fields = Fields { rest: text, year: 1970, month: 1, day: 1, ..Fields::default() };
        for (index, part) in self.parts.iter().enumerate() {
            match *part {
                Part::Literal(byte) => fields.rest = fields.rest.strip_prefix(&[byte])?,
                Part::Field(letter, count) if part.is_number() => {
                    // A number is as wide as its letters only when another follows with nothing between.
                    let abuts = self.parts.get(index + 1).is_some_and(|next| next.is_number());
                    fields.read_number(letter, count, if abuts { count } else { usize::MAX })?;
                }
                Part::Field(letter, count) => fields.read_word(letter, count)?,
            }
        }
        Some(fields)
    }
}

/// What has been read, and the text that has not.
#[derive(Default)]
struct Fields<'a> {
    rest: &'a [u8],
    before_christ: bool,
    year: i64,
    month: i64,
    day: i64,
    has_day: bool,
    day_of_year: Option<i64>,
    week_year: Option<i64>,
    week: Option<i64>,
    days_after_sunday: i64,
    hour_of_day: Option<i64>,
    hour_of_half_day: i64,
    afternoon: bool,
    minute: i64,
    second: i64,
    millis: i64,
    fraction_digits: u32,
    offset: Option<i32>,
}

impl Fields<'_> {
    fn skip_blanks(&mut self) -> usize {
        let blanks = self.rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        self.rest = &self.rest[blanks..];
        blanks
    }

    fn eat(&mut self, word: &str) -> bool {
        let split =
            self.rest.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        split.map(|(_, rest)| self.rest = rest).is_some()
    }

    /// A number of at most `width` digits, and how many it has.
    #[inline]
    fn digits(&mut self, width: usize) -> Option<(i64, usize)> {
        let (mut value, mut count) = (0, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest
            && count < width.min(12)
        {
            (value, count, self.rest) = (value * 10 + i64::from(digit - b'0'), count + 1, rest);
        }
        (count > 0).then_some((value, count))
    }

    #[inline]
    fn read_number(&mut self, letter: u8, count: usize, width: usize) -> Option<()> {
        let width = width.saturating_sub(self.skip_blanks());
        let negative = self.eat("-");
        let (size, digits) = self.digits(width.saturating_sub(negative.into()))?;
        let value = if negative { -size } else { size };
        let year = || match count <= 2 && digits == 2 && !negative {
            true => *CENTURY_START + (value - *CENTURY_START).rem_euclid(100),
            false => value,
        };
        match letter {
            b'y' => (self.year, self.week_year) = (year(), None),
            b'Y' => self.week_year = Some(year()),
            b'M' | b'L' => self.month = value,
            b'd' => (self.day, self.has_day, self.day_of_year) = (value, true, None),
            b'D' => self.day_of_year = Some(value),
            b'w' => self.week = Some(value),
            b'u' => self.days_after_sunday = value.rem_euclid(7),
            b'H' => self.hour_of_day = Some(value),
            b'k' => self.hour_of_day = Some(if value == 24 { 0 } else { value }),
            b'K' => self.hour_of_half_day = value,
            b'h' => self.hour_of_half_day = if value == 12 { 0 } else { value },
            b'm' => self.minute = value,
            b's' => self.second = value,
            b'S' => (self.millis, self.fraction_digits) = (value, digits as u32),
            _ => {}
        }
        Some(())
    }

    fn read_word(&mut self, letter: u8, count: usize) -> Option<()> {
        self.skip_blanks();
        match letter {
            b'M' | b'L' => self.month = self.name(&MONTHS)? + 1,
            b'E' => self.days_after_sunday = (self.name(&WEEKDAYS)? + 1) % 7,
            b'G' => self.before_christ = self.name(&["AD", "BC"])? == 1,
            b'a' => self.afternoon = self.name(&["AM", "PM"])? == 1,
            b'X' if self.eat("Z") => self.offset = Some(0),
            b'X' => self.offset = Some(self.signed_offset(count > 1, count == 3)?),
            _ => self.offset = Some(self.zone()?),
        }
        Some(())
    }

    /// Which of `names` comes next, in full or as its first three letters.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let capitalised =
            |at: usize, byte: &u8| if at == 0 { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
        let short: [u8; 3] = std::array::from_fn(|at| self.rest.get(at).map_or(0, |byte| capitalised(at, byte)));
        let index = names.iter().position(|name| match name.as_bytes().first_chunk() {
            Some(start) => *start == short && (self.eat(name) || self.eat(&name[..3])),
            None => self.eat(name),
        });
        index.map(|index| index as i64)
    }

    fn zone(&mut self) -> Option<i32> {
        match ZONE_NAMES.iter().find(|(name, _)| self.eat(name)) {
            Some(("GMT", _)) if matches!(self.rest, [b'+' | b'-', ..]) => self.signed_offset(true, true),
            Some((_, minutes)) => Some(minutes * 60),
            None => self.signed_offset(true, false),
        }
    }

    fn signed_offset(&mut self, has_minutes: bool, has_colon: bool) -> Option<i32> {
        let sign = if self.eat("-") { -1 } else { self.eat("+").then_some(1)? };
        let (hours, _) = self.digits(2)?;
        if has_colon && !self.eat(":") {
            return None;
        }
        let (minutes, _) = if has_minutes { self.digits(2)? } else { (0, 0) };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
    }

    fn hour(&self) -> i64 {
        self.hour_of_day.unwrap_or(self.hour_of_half_day + if self.afternoon { 12 } else { 0 })
    }

    fn days(&self) -> Option<i32> {
        let year = if self.before_christ { 1 - self.year } else { self.year };
        // With `Y`, Java goes by the week alone, whatever month and day were read.
        let by_week = self.week_year.or(self.week.filter(|_| !self.has_day).and(Some(year)));
        match (by_week, self.day_of_year) {
            (Some(year), _) => {
                let first = week_start(lenient_days(year, 1, 1)?);
                checked_days(i64::from(first) + (self.week.unwrap_or(1) - 1) * 7 + self.days_after_sunday)
            }
            (None, Some(day)) => lenient_days(year, 1, day),
            (None, None) => lenient_days(year, self.month, self.day),
        }
    }

    fn seconds(&self) -> Option<i64> {
        Some(i64::from(self.days()?) * SECONDS_PER_DAY + self.hour() * 3600 + self.minute * 60 + self.second)
    }
}
