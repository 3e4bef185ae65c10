//! A partition, and its name: the path of its folder below the table's.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::{Location, Properties};
use crate::execution::writing::DEFAULT_PARTITION;
use crate::formats::DataFile;
use crate::types::Field;

/// A table's partitions by name. A table without partition columns has one, whose name is empty.
pub type Partitions = BTreeMap<String, Partition>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Partition {
    /// The text of each value, as its column's type prints it.
    pub values: Vec<Option<String>>,
    /// Which of the table's `layouts` it has, if not the table's own.
    pub layout: Option<usize>,
    /// The folder that has its files. Without one, they are `held`.
    pub location: Option<Location>,
    #[serde(skip)]
    pub held: Vec<Arc<DataFile>>,
    /// What `ANALYZE` counted, until the next write.
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    pub statistics: Properties,
}

/// Such as `dt=2024-01-01/city=a%2Fb`.
pub fn partition_name(columns: &[Field], values: &[Option<String>]) -> String {
    let level = |(column, value): (&Field, &Option<String>)| {
        format!("{}={}", escape(&column.name), escape(value.as_deref().unwrap_or(DEFAULT_PARTITION)))
    };
    columns.iter().zip(values).map(level).join("/")
}

/// The value of `column` that the name of a folder gives.
pub fn value_in_folder_name(column: &str, folder: &str) -> Option<String> {
    let (key, value) = folder.split_once('=')?;
    let unescape = |text| percent_decode_str(text).decode_utf8().ok();
    (unescape(key)?.to_lowercase() == column).then(|| unescape(value).map(String::from))?
}

/// Hive's escaping, after which `text` is one name in a path and nothing more.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_control() || r##""#%'*/:=?\{[]^"##.contains(c) {
            _ = write!(escaped, "%{:02X}", c as u32);
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use super::*;
    use crate::types::Type;

    proptest::proptest! {
        #[test]
        fn any_value_is_one_folder_and_reads_back(value in r"[\x00-\x7f中./%]{1,12}") {
            let name = partition_name(&[Field::new("p", Type::String)], &[Some(value.clone())]);
            let components: Vec<_> = Path::new(&name).components().collect();
            proptest::prop_assert_eq!(components, [Component::Normal(name.as_ref())]);
            proptest::prop_assert_eq!(value_in_folder_name("p", &name), Some(value));
        }
    }
}
