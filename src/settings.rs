//! The session's configuration and variables: what `SET`, `--hiveconf` and `--hivevar` write.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use clap::ValueEnum;

use crate::error::{Error, Result};

pub const BATCH_ROWS: &str = "hivelite.batch.rows";
pub const OPTIMIZE: &str = "hivelite.optimize";
pub const CLUSTER_TASK_ROWS: &str = "hivelite.cluster.task.rows";

/// The keys that change what hivelite does, with their defaults. Any other key is kept and changes nothing.
pub const DEFAULTS: &[(&str, &str)] = &[
    ("hive.cli.errors.ignore", "false"),
    ("hive.cli.print.current.db", "false"),
    ("hive.cli.print.header", "false"),
    ("hive.cli.prompt", "hive"),
    ("hive.default.fileformat", "TextFile"),
    ("hive.default.nulls.last", "false"),
    ("hive.exec.drop.ignorenonexistent", "true"),
    ("hive.int.timestamp.conversion.in.seconds", "false"),
    ("hive.local.time.zone", "LOCAL"),
    ("hive.resultset.use.unique.column.names", "true"),
    ("hive.support.quoted.identifiers", "column"),
    ("hive.test.currenttimestamp", ""),
    ("hive.transform.escape.input", "false"),
    ("hive.variable.substitute", "true"),
    (BATCH_ROWS, "auto"),
    (CLUSTER_TASK_ROWS, "250000"),
    ("hivelite.max.rows", "auto"),
    ("hivelite.max.width", "auto"),
    (OPTIMIZE, "true"),
    ("hivelite.outputformat", "table"),
    ("hivelite.text.exact", "false"),
];

type Values = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    configuration: Values,
    /// What `RESET` goes back to.
    initial: Values,
    /// Under their full names: `hivevar:day`, `system:user.name`.
    variables: Values,
}

impl Settings {
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.configuration.insert(key.into(), value.into());
    }

    /// Sets a value that outlasts `RESET`, as `--hiveconf` does.
    pub fn set_initial(&mut self, key: &str, value: &str) {
        self.initial.insert(key.into(), value.into());
        self.set(key, value);
    }

    pub fn reset(&mut self, key: &str) {
        match self.initial.get(key) {
            Some(initial) => self.configuration.insert(key.into(), initial.clone()),
            None => self.configuration.remove(key),
        };
    }

    pub fn reset_all(&mut self) {
        self.configuration = self.initial.clone();
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.configuration.get(key).map(String::as_str).or_else(|| default(key))
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Whether `key` was given a value, even if that is its default.
    pub fn is_set(&self, key: &str) -> bool {
        self.configuration.contains_key(key)
    }

    /// The keys that were given a value and those that have a default, in order.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.configuration.keys().map(String::as_str).chain(DEFAULTS.iter().map(|(key, _)| *key));
        keys.collect::<BTreeSet<_>>().into_iter()
    }

    /// `name` starts with its namespace, `hivevar:` or `system:`.
    pub fn define(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.variables.insert(name.into(), value.into());
    }

    /// What was defined, by full name.
    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.variables
    }
}

fn default(key: &str) -> Option<&'static str> {
    DEFAULTS.iter().find(|(known, _)| *known == key).map(|(_, value)| *value)
}

/// Refuses a value that one of hivelite's own keys cannot have. Hive's keys take anything, as they do in Hive.
pub fn check(key: &str, value: &str) -> Result<()> {
    let wanted = match default(key) {
        _ if !key.starts_with("hivelite.") => return Ok(()),
        Some("true" | "false") if value.to_lowercase().parse::<bool>().is_err() => "true or false".into(),
        Some("auto") if value != "auto" && value.parse::<usize>().is_err() => {
            "auto, a number, or 0 for no limit".into()
        }
        _ if key == CLUSTER_TASK_ROWS && value.parse::<NonZeroUsize>().is_err() => "a number of rows".into(),
        _ if key == OutputFormat::KEY && OutputFormat::from_str(value, true).is_err() => {
            format!("one of {}", OutputFormat::names().join(", "))
        }
        _ => return Ok(()),
    };
    Err(Error::semantic(format!("{key} cannot be `{value}`: it is {wanted}")))
}

/// How the shell prints rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum OutputFormat {
    Table,
    Vertical,
    #[value(alias = "csv")]
    Csv2,
    #[value(alias = "tsv")]
    Tsv2,
    Json,
    Markdown,
    Hive,
}

impl OutputFormat {
    pub const KEY: &str = "hivelite.outputformat";

    pub fn of(settings: &Settings) -> Self {
        settings.get(Self::KEY).and_then(|name| Self::from_str(name, true).ok()).unwrap_or(Self::Table)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn names() -> Vec<String> {
        Self::value_variants().iter().map(|format| format.name()).collect()
    }
}
