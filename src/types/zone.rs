//! Time zones, by Java's names and with Java's answers for skipped and repeated hours.

use std::cell::Cell;
use std::fmt;
use std::sync::LazyLock;

use chrono::{DateTime, Local, Offset, TimeZone};
use chrono_tz::{OffsetName, Tz};
use serde::{Deserialize, Serialize};

use super::calendar::{Civil, SECONDS_PER_DAY, join_seconds, new_year, split_days, split_seconds, weekday};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Zone {
    Named(Tz),
    /// Seconds east of Greenwich.
    Fixed(i32),
}

/// `ZoneId.SHORT_IDS`, less those that the zone database has itself.
const SHORT_NAMES: &[(&str, Tz)] = &[
    ("ACT", Tz::Australia__Darwin),
    ("AET", Tz::Australia__Sydney),
    ("AGT", Tz::America__Argentina__Buenos_Aires),
    ("ART", Tz::Africa__Cairo),
    ("AST", Tz::America__Anchorage),
    ("BET", Tz::America__Sao_Paulo),
    ("BST", Tz::Asia__Dhaka),
    ("CAT", Tz::Africa__Harare),
    ("CNT", Tz::America__St_Johns),
    ("CST", Tz::America__Chicago),
    ("CTT", Tz::Asia__Shanghai),
    ("EAT", Tz::Africa__Addis_Ababa),
    ("ECT", Tz::Europe__Paris),
    ("IET", Tz::America__Indiana__Indianapolis),
    ("IST", Tz::Asia__Kolkata),
    ("JST", Tz::Asia__Tokyo),
    ("MIT", Tz::Pacific__Apia),
    ("NET", Tz::Asia__Yerevan),
    ("NST", Tz::Pacific__Auckland),
    ("PLT", Tz::Asia__Karachi),
    ("PNT", Tz::America__Phoenix),
    ("PRT", Tz::America__Puerto_Rico),
    ("PST", Tz::America__Los_Angeles),
    ("SST", Tz::Pacific__Guadalcanal),
    ("VST", Tz::Asia__Ho_Chi_Minh),
];

impl Zone {
    pub const UTC: Self = Self::Named(Tz::UTC);

    /// The zone that `$TZ` names, or else the machine's. One that has no name, such as `CST-8`, is its present offset.
    pub fn system() -> Self {
        static SYSTEM: LazyLock<Zone> = LazyLock::new(|| {
            let name = std::env::var("TZ").ok().or_else(|| iana_time_zone::get_timezone().ok()).unwrap_or_default();
            let name = name.trim_start_matches(':');
            let name = name.rsplit_once("zoneinfo/").map_or(name, |(_, name)| name);
            name.parse().map_or_else(|_| Zone::Fixed(Local::now().offset().local_minus_utc()), Zone::Named)
        });
        *SYSTEM
    }

    /// Reads `Asia/Shanghai`, `PST`, `Z`, `+08:00` or `GMT+8`.
    pub fn named(name: &str) -> Option<Self> {
        if name == "Z" {
            return Some(Self::Fixed(0));
        }
        let short = || SHORT_NAMES.iter().find(|(short, _)| *short == name).map(|(_, zone)| *zone);
        let offset = ["GMT", "UTC", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        name.parse().ok().or_else(short).map(Self::Named).or_else(|| parse_offset(offset).map(Self::Fixed))
    }

    /// Seconds east of Greenwich at an instant.
    #[inline]
    pub fn offset_at(self, utc_seconds: i64) -> i32 {
        match self {
            Self::Fixed(offset) => offset,
            Self::Named(Tz::UTC | Tz::Etc__UTC | Tz::GMT) => 0,
            Self::Named(zone) => remembered_offset(zone, utc_seconds),
        }
    }

    /// The offset of a wall-clock time. In a skipped or repeated hour it is the one before the change, as in `java.time`.
    #[inline]
    pub fn offset_of_local(self, local_seconds: i64) -> i32 {
        let before = self.offset_at(local_seconds.saturating_sub(SECONDS_PER_DAY));
        let holds = |offset: i32| self.offset_at(local_seconds.saturating_sub(offset.into())) == offset;
        if holds(before) {
            return before;
        }
        Some(self.offset_at(local_seconds.saturating_add(SECONDS_PER_DAY)))
            .filter(|after| holds(*after))
            .unwrap_or(before)
    }

    /// The wall-clock time at an instant, both in nanoseconds.
    #[inline]
    pub fn to_local(self, utc: i128) -> i128 {
        utc + join_seconds(self.offset_at(split_seconds(utc).0).into(), 0)
    }

    /// The instant of a wall-clock time, both in nanoseconds.
    #[inline]
    pub fn to_utc(self, local: i128) -> i128 {
        local - join_seconds(self.offset_of_local(split_seconds(local).0).into(), 0)
    }

    /// Such as `PDT`, or `GMT+08:00` for a zone that has no letters.
    pub fn abbreviation_at(self, utc_seconds: i64) -> String {
        let letters = match self {
            Self::Named(zone) => rule_at(zone, utc_seconds).abbreviation().map(str::to_owned),
            Self::Fixed(_) => None,
        };
        letters.unwrap_or_else(|| Self::Fixed(self.offset_at(utc_seconds)).to_string())
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.to_string()
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or(name)
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Named(zone) => f.write_str(zone.name()),
            Self::Fixed(0) => f.write_str("GMT"),
            Self::Fixed(offset) => {
                let minutes = offset.abs() / 60;
                write!(f, "GMT{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
            }
        }
    }
}

/// A search of a zone's history is slow, so each thread remembers the offset of the stretches, of a day and a half,
/// that it has met with no change in them.
fn remembered_offset(zone: Tz, utc_seconds: i64) -> i32 {
    const STRETCH: i64 = 1 << 17;
    const SLOTS: usize = 2048;
    /// A zone, a stretch and its offset.
    type Slot = Cell<Option<(Tz, i64, i32)>>;
    thread_local! {
        static SEEN: Box<[Slot]> = vec![Cell::new(None); SLOTS].into();
    }
    let stretch = utc_seconds.div_euclid(STRETCH);
    SEEN.with(|seen| {
        let slot = &seen[(stretch as usize).wrapping_add(zone as usize * 331) % SLOTS];
        if let Some((_, _, offset)) = slot.get().filter(|seen| (seen.0, seen.1) == (zone, stretch)) {
            return offset;
        }
        let offset = |seconds| rule_at(zone, seconds).fix().local_minus_utc();
        let first = offset(stretch * STRETCH);
        if first != offset(stretch * STRETCH + (STRETCH - 1)) {
            return offset(utc_seconds);
        }
        slot.set(Some((zone, stretch, first)));
        first
    })
}

fn rule_at(zone: Tz, utc_seconds: i64) -> <Tz as TimeZone>::Offset {
    let tabled = DateTime::from_timestamp(within_table(utc_seconds), 0).unwrap_or_default();
    zone.offset_from_utc_datetime(&tabled.naive_utc())
}

/// The table of changes ends in 2099, so a later time stands for the same time of a year with the same calendar.
fn within_table(seconds: i64) -> i64 {
    let year = Civil::from_days(split_days(seconds).0).year;
    let calendar = |year| (weekday(new_year(year)), new_year(year + 1) - new_year(year));
    match (2072..=2099).find(|twin| year > 2099 && calendar(*twin) == calendar(year)) {
        Some(twin) => seconds - i64::from(new_year(year) - new_year(twin)) * SECONDS_PER_DAY,
        None => seconds,
    }
}

/// Reads `+8`, `+08`, `+0800`, `+8:00` or `+08:00`.
fn parse_offset(text: &str) -> Option<i32> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = text.strip_prefix(['+', '-']).filter(|rest| rest.bytes().all(|b| b.is_ascii_digit() || b == b':'))?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at(digits.len() - 2),
        None => (digits, "0"),
    };
    let (hours, minutes) = (hours.parse::<i32>().ok()?, minutes.parse::<i32>().ok()?);
    (hours < 24 && minutes < 60).then(|| sign * (hours * 3600 + minutes * 60))
}
