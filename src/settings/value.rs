//! The types that a setting can have.

use std::time::Duration;

pub trait Value: Sized {
    /// Completes "KEY expects …".
    const EXPECTED: &'static str;

    fn parse(text: &str) -> Option<Self>;
}

impl Value for String {
    const EXPECTED: &'static str = "text";

    fn parse(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }
}

impl Value for char {
    const EXPECTED: &'static str = "one character";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Value for bool {
    const EXPECTED: &'static str = "BOOLEAN type value";

    fn parse(text: &str) -> Option<Self> {
        text.to_ascii_lowercase().parse().ok()
    }
}

impl Value for i64 {
    const EXPECTED: &'static str = "INT type value";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

impl Value for usize {
    const EXPECTED: &'static str = "INT type value, not negative";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSize(pub u64);

impl Value for ByteSize {
    const EXPECTED: &'static str = "a size, such as 512MB or 4GB";

    fn parse(text: &str) -> Option<Self> {
        let (number, unit) = quantity(text)?;
        let power = ["", "k", "m", "g", "t"].iter().position(|prefix| *prefix == unit.trim_end_matches('b'))?;
        number.checked_mul(1 << (10 * power)).map(Self)
    }
}

impl Value for Duration {
    const EXPECTED: &'static str = "a time, such as 30s, 10min, 12h or 7d";

    fn parse(text: &str) -> Option<Self> {
        let (number, unit) = quantity(text)?;
        let millis = match unit.as_str() {
            "ms" | "msec" => 1,
            "" | "s" | "sec" | "second" | "seconds" => 1000,
            "m" | "min" | "minute" | "minutes" => 60_000,
            "h" | "hour" | "hours" => 3_600_000,
            "d" | "day" | "days" => 86_400_000,
            _ => return None,
        };
        number.checked_mul(millis).map(Self::from_millis)
    }
}

fn quantity(text: &str) -> Option<(u64, String)> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim().to_ascii_lowercase()))
}
