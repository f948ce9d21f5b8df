//! The proleptic Gregorian calendar, on days and nanoseconds since 1970.

pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const SECONDS_PER_DAY: i64 = 86_400;
pub const NANOS_PER_DAY: i128 = NANOS_PER_SECOND * SECONDS_PER_DAY as i128;

/// Dates and timestamps stay within this many days of 1970, which is about 140,000 years.
const MAX_DAYS: i64 = 52_000_000;
const MAX_YEAR: i64 = 140_000;
/// Whole 400-year cycles, added so that the arithmetic is unsigned.
const SHIFT_CYCLES: i64 = 14_700;
const SHIFT_YEARS: i64 = 400 * SHIFT_CYCLES;
/// From 1 March of the shifted year 0 to 1970-01-01.
const SHIFT_DAYS: i64 = 719_468 + 146_097 * SHIFT_CYCLES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

impl Civil {
    /// Neri and Schneider's algorithm, which counts years from March.
    #[inline]
    pub fn from_days(days: i32) -> Self {
        let quarter_days = 4 * (i64::from(days) + SHIFT_DAYS) as u64 + 3;
        let century = quarter_days / 146_097;
        let in_century = (quarter_days % 146_097) as u32 | 3;
        let day_of_year = in_century % 1461 / 4;
        let month_and_day = 2141 * day_of_year + 197_913;
        let wraps = day_of_year >= 306;
        Self {
            year: (100 * century as i64 + i64::from(in_century / 1461) - SHIFT_YEARS) as i32 + i32::from(wraps),
            month: (month_and_day >> 16) - if wraps { 12 } else { 0 },
            day: (month_and_day & 0xffff) / 2141 + 1,
        }
    }

    /// `month` must be 1 to 12; a `day` outside the month counts on into its neighbours.
    #[inline]
    pub fn days(self) -> i32 {
        let wraps = self.month <= 2;
        let year = (i64::from(self.year) + SHIFT_YEARS - i64::from(wraps)) as u64;
        let month = self.month + if wraps { 12 } else { 0 };
        let before_year = 1461 * year / 4 - year / 100 + year / 400;
        (before_year as i64 + i64::from((979 * month - 2919) / 32) + i64::from(self.day) - 1 - SHIFT_DAYS) as i32
    }

    /// The year that Java's `yyyy` prints: year 0 is 1 BC.
    #[inline]
    pub fn year_of_era(self) -> u32 {
        self.year.max(1 - self.year) as u32
    }

    #[inline]
    pub fn days_in_month(self) -> u32 {
        match self.month {
            2 => 28 + u32::from(self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    #[inline]
    pub fn is_month_end(self) -> bool {
        self.day == self.days_in_month()
    }

    /// The same day of another month, or that month's last day if it is shorter.
    #[inline]
    pub fn plus_months(self, months: i64) -> Option<Self> {
        let first = month_start(self.year.into(), i64::from(self.month).checked_add(months)?)?;
        Some(Self { day: self.day.min(first.days_in_month()), ..first })
    }
}

#[inline]
fn month_start(year: i64, month: i64) -> Option<Civil> {
    let months = year.checked_mul(12)?.checked_add(month)?.checked_sub(1)?;
    let year = Some(months.div_euclid(12)).filter(|year| year.abs() < MAX_YEAR)? as i32;
    Some(Civil { year, month: months.rem_euclid(12) as u32 + 1, day: 1 })
}

/// Java's lenient reading of a date: month 13 is the next January, and 30 February is in March.
#[inline]
pub fn lenient_days(year: i64, month: i64, day: i64) -> Option<i32> {
    checked_days(day.checked_add(i64::from(month_start(year, month)?.days()) - 1)?)
}

#[inline]
pub fn checked_days(days: i64) -> Option<i32> {
    (-MAX_DAYS..=MAX_DAYS).contains(&days).then_some(days as i32)
}

#[inline]
pub fn checked_timestamp(nanos: i128) -> Option<i128> {
    (nanos.unsigned_abs() <= MAX_DAYS as u128 * NANOS_PER_DAY as u128).then_some(nanos)
}

pub fn new_year(year: i32) -> i32 {
    Civil { year, month: 1, day: 1 }.days()
}

/// Monday is 0.
#[inline]
pub fn weekday(days: i32) -> u32 {
    (i64::from(days) + 3).rem_euclid(7) as u32
}

/// The number of the ISO 8601 week, from 1.
pub fn iso_week(days: i32) -> u32 {
    let thursday = days.saturating_add(3 - weekday(days) as i32);
    thursday.abs_diff(new_year(Civil::from_days(thursday).year)) / 7 + 1
}

/// A timestamp's whole seconds, rounded down, and the nanoseconds after them.
#[inline]
pub fn split_seconds(nanos: i128) -> (i64, u32) {
    // 10⁹ is 2⁹ × 1,953,125: shifting first leaves a 64-bit division, which is many times faster.
    let seconds = ((nanos >> 9) as i64).div_euclid(1_953_125);
    (seconds, (nanos as u32).wrapping_sub((seconds as u32).wrapping_mul(1_000_000_000)))
}

/// The day that a second falls in, and the second of that day.
#[inline]
pub fn split_days(seconds: i64) -> (i32, u32) {
    (seconds.div_euclid(SECONDS_PER_DAY) as i32, seconds.rem_euclid(SECONDS_PER_DAY) as u32)
}

#[inline]
pub fn day_of(nanos: i128) -> i32 {
    split_days(split_seconds(nanos).0).0
}

#[inline]
pub fn midnight(days: i32) -> i128 {
    i128::from(days) * NANOS_PER_DAY
}

#[inline]
pub fn join_seconds(seconds: i64, nanos: u32) -> i128 {
    i128::from(seconds) * NANOS_PER_SECOND + i128::from(nanos)
}
