use crate::settings::{Settings, Value};
use crate::types::Zone;

keys! {
    /// The session's time zone, such as `Asia/Shanghai` or `GMT+8`. `LOCAL` is `$TZ`, or else the machine's.
    TIME_ZONE: Zone = "hive.local.time.zone", "LOCAL";
    /// A timestamp that stands in for the clock, so that tests of scripts give the same answer each day.
    FROZEN_CLOCK: String = "hive.test.currenttimestamp", "";
    /// Take an integer that is cast to a timestamp as seconds, instead of milliseconds.
    INTEGER_TIMESTAMPS_IN_SECONDS: bool = "hive.int.timestamp.conversion.in.seconds", "false";
    /// Only with `more` does a simple query print a decimal constant without trailing zeros, as Hive's fetch task does.
    FETCH_CONVERSION: String = "hive.fetch.task.conversion", "more", of ["none", "minimal", "more"];
    /// Refuse to compare a `bigint` with a string, which goes through a double and is inexact above 2⁵³.
    STRICT_TYPE_SAFETY: bool = "hive.strict.checks.type.safety", "false";
    /// From `0.13` on, dividing two integers gives a decimal instead of a double.
    COMPATIBILITY: String = "hive.compat", "0.12", of ["0.12", "0.13", "latest"];
}

impl Value for Zone {
    const EXPECTED: &'static str = "a time zone, such as Europe/Paris, GMT+8 or LOCAL";

    fn parse(text: &str) -> Option<Self> {
        if text.is_empty() || text.eq_ignore_ascii_case("local") { Some(Self::system()) } else { Self::named(text) }
    }
}

impl Settings {
    pub fn zone(&self) -> Zone {
        self.get(&TIME_ZONE)
    }
}
