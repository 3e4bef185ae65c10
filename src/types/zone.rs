//! Time zones, under the names that Java gives them.

use std::fmt;
use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDateTime, Offset, TimeZone};
use chrono_tz::{OffsetName, TZ_VARIANTS, Tz};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Zone {
    /// Seconds east of Greenwich.
    Fixed(i32),
    Region(Tz),
}

/// The three-letter names that Java keeps from before there were regions.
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

const DAY: i64 = 86_400;

impl Zone {
    pub const UTC: Zone = Zone::Fixed(0);

    /// The zone in `TZ`, or else the machine's, or else UTC.
    pub fn local() -> Zone {
        static LOCAL: LazyLock<Zone> = LazyLock::new(|| {
            let name = std::env::var("TZ").ok().or_else(|| iana_time_zone::get_timezone().ok()).unwrap_or_default();
            let name = name.trim_start_matches(':');
            Zone::parse(name.rsplit_once("zoneinfo/").map_or(name, |(_, name)| name)).unwrap_or(Zone::UTC)
        });
        *LOCAL
    }

    pub fn named(name: &str) -> Result<Zone> {
        let unknown = || Error::semantic(format!("there is no time zone `{name}`"));
        Zone::parse(name).ok_or_else(|| unknown().suggesting(name, TZ_VARIANTS.iter().map(|zone| zone.name())))
    }

    /// Reads `Asia/Shanghai`, `PST`, `UTC`, `GMT+8` or `-05:30`.
    pub fn parse(name: &str) -> Option<Zone> {
        let name = name.strip_prefix("Etc/").filter(|rest| ["UTC", "GMT"].contains(rest)).unwrap_or(name);
        match ["GMT", "UTC", "UT", "Z"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name) {
            "" if !name.is_empty() => Some(Zone::UTC),
            offset if offset.starts_with(['+', '-']) => parse_offset(offset).map(Zone::Fixed),
            _ => {
                let short = SHORT_NAMES.iter().find(|(short, _)| *short == name).map(|(_, zone)| *zone);
                short.or_else(|| name.parse().ok()).map(Zone::Region)
            }
        }
    }

    /// How many seconds the zone's clocks are ahead of UTC at `utc` seconds since 1970.
    #[inline]
    pub fn offset(self, utc: i64) -> i32 {
        match self {
            Zone::Fixed(offset) => offset,
            Zone::Region(region) => region.offset_from_utc_datetime(&within_rules(utc)).fix().local_minus_utc(),
        }
    }

    #[inline]
    pub fn to_local(self, utc: i64) -> i64 {
        utc.saturating_add(self.offset(utc).into())
    }

    /// As in Hive, a time that the clocks skip or show twice is read as the later of its two possible instants.
    #[inline]
    pub fn to_utc(self, local: i64) -> i64 {
        let read_with = |offset: i32| local.saturating_sub(offset.into());
        if let Zone::Fixed(offset) = self {
            return read_with(offset);
        }
        let (before, after) = (self.offset(local.saturating_sub(DAY)), self.offset(local.saturating_add(DAY)));
        read_with(if before != after && self.offset(read_with(after)) == after { after } else { before })
    }

    /// Such as `CST` or `GMT+08:00`.
    pub fn abbreviation(self, utc: i64) -> String {
        let Zone::Region(region) = self else { return self.to_string() };
        let offset = region.offset_from_utc_datetime(&within_rules(utc));
        offset.abbreviation().map_or_else(|| Zone::Fixed(self.offset(utc)).to_string(), str::to_owned)
    }
}

/// The tables of transitions end with 2099. A later instant follows the last year that has the same calendar.
fn within_rules(utc: i64) -> NaiveDateTime {
    let instant = DateTime::from_timestamp(utc, 0).unwrap_or_default().naive_utc();
    if instant.year() < 2100 {
        return instant;
    }
    let mut alike = (2072..2100).filter_map(|year| instant.with_year(year));
    alike.rfind(|earlier| earlier.weekday() == instant.weekday()).unwrap_or(instant)
}

/// Reads a sign and then `8`, `08`, `8:30`, `830` or `0830`.
fn parse_offset(text: &str) -> Option<i32> {
    let (sign, digits) = text.split_at(1);
    let packed = || if digits.len() > 2 { digits.split_at_checked(digits.len() - 2) } else { Some((digits, "00")) };
    let (hours, minutes) = digits.split_once(':').or_else(packed)?;
    let number = |text: &str| text.parse::<u8>().ok().filter(|_| !text.starts_with('+')).map(i32::from);
    let (hours, minutes) = (number(hours).filter(|n| *n < 24)?, number(minutes).filter(|n| *n < 60)?);
    Some((hours * 3600 + minutes * 60) * if sign == "-" { -1 } else { 1 })
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.to_string()
    }
}

impl TryFrom<String> for Zone {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Zone::named(&name)
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Zone::Region(region) => f.write_str(region.name()),
            Zone::Fixed(0) => f.write_str("UTC"),
            Zone::Fixed(offset) => {
                let (sign, minutes) = (if *offset < 0 { '-' } else { '+' }, offset.abs() / 60);
                write!(f, "GMT{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_offsets() {
        for (name, hours) in
            [("GMT+8", 8.0), ("-05:30", -5.5), ("UTC", 0.0), ("PRC", 8.0), ("PST", -8.0), ("Zulu", 0.0)]
        {
            assert_eq!(f64::from(Zone::parse(name).unwrap().offset(0)) / 3600.0, hours, "{name}");
        }
        assert_eq!(["", "GMT+24", "+8:60", "Mars/Olympus"].map(Zone::parse), [None; 4]);
    }

    #[test]
    fn skipped_and_repeated_times_are_the_later_instant() {
        let zone = Zone::parse("America/New_York").unwrap();
        let hours_behind = |clock: &str| {
            let local = clock.parse::<NaiveDateTime>().unwrap().and_utc().timestamp();
            (zone.to_utc(local) - local) / 3600
        };
        let clocks = ["2024-03-10T02:30:00", "2024-03-10T03:00:00", "2024-11-03T01:30:00", "2024-11-03T02:00:00"];
        assert_eq!(clocks.map(hours_behind), [5, 4, 5, 5]);
        assert_eq!(hours_behind("2500-07-01T00:00:00"), 4);
    }
}
