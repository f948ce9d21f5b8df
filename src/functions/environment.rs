//! What a function may know of the session that calls it.

use chrono::Utc;

use crate::settings::Settings;
use crate::settings::keys::FROZEN_CLOCK;
use crate::types::{Zone, parse};

/// Fixed for one statement.
#[derive(Clone, Debug)]
pub struct Environment {
    pub settings: Settings,
    pub zone: Zone,
    /// When the statement began, in nanoseconds since 1970 in UTC. As in Java, the clock counts whole milliseconds.
    pub now: i128,
    pub database: String,
    pub user: String,
}

impl Environment {
    pub fn new(settings: Settings, database: String, user: String) -> Self {
        let zone = settings.zone();
        let frozen = parse::timestamp_local_tz(settings.get(&FROZEN_CLOCK).as_bytes(), zone);
        let now = frozen.unwrap_or_else(|| i128::from(Utc::now().timestamp_millis()) * 1_000_000);
        Self { settings, zone, now, database, user }
    }
}
