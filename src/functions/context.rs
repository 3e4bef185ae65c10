//! What a function may know about the statement that calls it.

use chrono::{DateTime, NaiveDateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::types::Zone;

const TIME_ZONE: &str = "hive.local.time.zone";
const FIXED_NOW: &str = "hive.test.currenttimestamp";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Context {
    pub time_zone: Zone,
    /// The statement's start: every call of `current_timestamp` in it agrees.
    pub now: DateTime<Utc>,
    pub database: String,
}

impl Context {
    pub fn new(settings: &Settings, database: &str) -> Result<Self> {
        let setting = |key| settings.get(key).map(str::trim).filter(|value| !value.is_empty());
        let time_zone = match setting(TIME_ZONE).filter(|name| !name.eq_ignore_ascii_case("local")) {
            Some(name) => Zone::named(name).map_err(|error| error.within(TIME_ZONE))?,
            None => Zone::local(),
        };
        let now = setting(FIXED_NOW).map_or_else(|| Ok(Utc::now()), |text| instant(text, time_zone))?;
        Ok(Self { time_zone, now, database: database.into() })
    }
}

fn instant(text: &str, zone: Zone) -> Result<DateTime<Utc>> {
    let clock = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").ok().map(|clock| clock.and_utc());
    clock
        .and_then(|clock| DateTime::from_timestamp(zone.to_utc(clock.timestamp()), clock.timestamp_subsec_nanos()))
        .ok_or_else(|| Error::semantic(format!("{FIXED_NOW}: `{text}` is not of the form 2024-01-31 23:59:00")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixed_now_is_read_on_the_sessions_clock() {
        let mut settings = Settings::default();
        settings.set(TIME_ZONE, "Asia/Shanghai");
        settings.set(FIXED_NOW, "1970-01-01 08:00:05");
        assert_eq!(Context::new(&settings, "default").unwrap().now.timestamp(), 5);
        settings.set(TIME_ZONE, "Asia/Shangai");
        assert_eq!(Context::new(&settings, "default").unwrap_err().help(), Some("did you mean `Asia/Shanghai`?"));
    }
}
