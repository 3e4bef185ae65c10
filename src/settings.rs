//! The session's configuration: what `SET` and `--hiveconf` write.

use std::collections::BTreeMap;

/// The keys that change what hivelite does, with their defaults. Any other key is kept and changes nothing.
pub const DEFAULTS: &[(&str, &str)] = &[
    ("hive.cli.errors.ignore", "false"),
    ("hive.default.nulls.last", "false"),
    ("hive.local.time.zone", "LOCAL"),
    ("hive.support.quoted.identifiers", "column"),
    ("hive.test.currenttimestamp", ""),
    ("hivelite.text.exact", "false"),
];

#[derive(Clone, Debug, Default)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.0.insert(key.into(), value.into());
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let default = || DEFAULTS.iter().find(|(known, _)| *known == key).map(|(_, value)| *value);
        self.0.get(key).map(String::as_str).or_else(default)
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}
