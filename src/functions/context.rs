//! What a function may know about the statement that calls it.

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use crate::error::Result;
use crate::settings::Settings;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Context {
    pub time_zone: Tz,
    /// The statement's start: every call of `current_timestamp` in it agrees.
    pub now: DateTime<Utc>,
    pub database: String,
}

impl Context {
    pub fn new(_settings: &Settings, database: &str) -> Result<Self> {
        Ok(Self { time_zone: Tz::UTC, now: Utc::now(), database: database.into() })
    }
}
