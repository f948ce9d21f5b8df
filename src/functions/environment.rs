//! What a function may know of the session that calls it.

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use crate::settings::Settings;

/// Fixed for one statement.
#[derive(Clone, Debug)]
pub struct Environment {
    pub settings: Settings,
    pub zone: Tz,
    /// When the statement began.
    pub now: DateTime<Utc>,
    pub database: String,
    pub user: String,
}
