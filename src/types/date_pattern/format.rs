//! Writes a time by a pattern.

use super::{DatePattern, MONTHS, Part, WEEKDAYS, week_start};
use crate::types::calendar::{Civil, new_year, split_days, split_seconds, weekday};
use crate::types::{Zone, print};

impl DatePattern {
    /// Appends what a clock in `zone` shows at an instant given in nanoseconds.
    pub fn format(&self, utc: i128, zone: Zone, out: &mut String) {
        // SAFETY: what is appended is ASCII, or else all the bytes of a character of the pattern, in order.
        let out = unsafe { out.as_mut_vec() };
        let (instant, nanos) = split_seconds(utc);
        let offset = zone.offset_at(instant);
        let (days, second_of_day) = split_days(instant + i64::from(offset));
        let time = Time { days, date: Civil::from_days(days), second_of_day, millis: nanos / 1_000_000 };
        if let (Some(template), 1..=9999) = (&self.template, time.date.year) {
            return template.write(time.date, second_of_day, out);
        }
        for part in &self.parts {
            match *part {
                Part::Literal(byte) => out.push(byte),
                Part::Field(b'M' | b'L', count @ 3..) => name(MONTHS[time.date.month as usize - 1], count, out),
                Part::Field(b'E', count) => name(WEEKDAYS[weekday(days) as usize], count, out),
                Part::Field(b'G', _) => out.extend_from_slice(if time.date.year > 0 { b"AD" } else { b"BC" }),
                Part::Field(b'a', _) => out.extend_from_slice(if second_of_day < 12 * 3600 { b"AM" } else { b"PM" }),
                Part::Field(b'z', _) => out.extend_from_slice(zone.abbreviation_at(instant).as_bytes()),
                Part::Field(b'X', _) if offset == 0 => out.push(b'Z'),
                Part::Field(b'X', count) => write_offset(offset, count, out),
                Part::Field(b'Z', _) => write_offset(offset, 2, out),
                Part::Field(letter @ (b'y' | b'Y'), 2) => print::padded(time.number(letter) % 100, 2, out),
                Part::Field(letter, count) => print::padded(time.number(letter), count, out),
            }
        }
    }
}

struct Time {
    days: i32,
    date: Civil,
    second_of_day: u32,
    millis: u32,
}

impl Time {
    #[inline]
    fn number(&self, letter: u8) -> u32 {
        let hour = self.second_of_day / 3600;
        // A week belongs to the year in which it ends.
        let week_year = || Civil::from_days(week_start(self.days) + 6);
        let week_since = |first_day: i32| self.days.abs_diff(week_start(first_day)) / 7 + 1;
        match letter {
            b'y' => self.date.year_of_era(),
            b'M' | b'L' => self.date.month,
            b'd' => self.date.day,
            b'H' => hour,
            b'm' => self.second_of_day / 60 % 60,
            b's' => self.second_of_day % 60,
            b'S' => self.millis,
            b'k' => (hour + 23) % 24 + 1,
            b'K' => hour % 12,
            b'h' => (hour + 11) % 12 + 1,
            b'Y' => week_year().year_of_era(),
            b'w' => week_since(new_year(week_year().year)),
            b'W' => week_since(Civil { day: 1, ..self.date }.days()),
            b'D' => self.days.abs_diff(new_year(self.date.year)) + 1,
            b'F' => self.date.day.div_ceil(7),
            _ => weekday(self.days) + 1,
        }
    }
}

fn name(name: &str, count: usize, out: &mut Vec<u8>) {
    out.extend_from_slice(if count < 4 { &name[..3] } else { name }.as_bytes());
}

/// `+08`, `+0800` or `+08:00`, for one, two or three letters.
fn write_offset(seconds: i32, count: usize, out: &mut Vec<u8>) {
    let minutes = seconds.unsigned_abs() / 60;
    out.push(if seconds < 0 { b'-' } else { b'+' });
    print::padded(minutes / 60, 2, out);
    if count == 3 {
        out.push(b':');
    }
    if count > 1 {
        print::padded(minutes % 60, 2, out);
    }
}
