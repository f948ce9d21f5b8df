use crate::settings::{Settings, Value};
use crate::types::Zone;

keys! {
    /// The session's time zone, such as `Asia/Shanghai` or `GMT+8`. `LOCAL` is `$TZ`, or else the machine's.
    TIME_ZONE: Zone = "hive.local.time.zone", "LOCAL";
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
