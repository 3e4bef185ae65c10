//! How a table is stored, in the words of its `CREATE TABLE`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const LAZY_SIMPLE_SERDE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
const JSON_SERDE: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
const ORC_SERDE: &str = "org.apache.hadoop.hive.ql.io.orc.OrcSerde";
const PARQUET_SERDE: &str = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storage {
    pub stored_as: StoredAs,
    /// A Java class name.
    pub serde: String,
    /// `ROW FORMAT DELIMITED` is kept here too, under Hive's keys: `field.delim`, `collection.delim`, `mapkey.delim`,
    /// `escape.delim`, `line.delim` and `serialization.null.format`.
    pub serde_properties: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoredAs {
    TextFile,
    Orc,
    Parquet,
}

/// The serdes that hivelite knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SerdeKind {
    Delimited,
    MultiDelimit,
    Csv,
    Json,
    Regex,
    Orc,
    Parquet,
}

impl Default for Storage {
    fn default() -> Self {
        Self::new(StoredAs::TextFile)
    }
}

impl Storage {
    /// The format with its usual serde.
    pub fn new(stored_as: StoredAs) -> Self {
        let serde = match stored_as {
            StoredAs::TextFile => LAZY_SIMPLE_SERDE,
            StoredAs::Orc => ORC_SERDE,
            StoredAs::Parquet => PARQUET_SERDE,
        };
        Self { stored_as, serde: serde.into(), serde_properties: BTreeMap::new() }
    }

    /// What `STORED AS name` means.
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "textfile" => Ok(Self::default()),
            "jsonfile" => Ok(Self { serde: JSON_SERDE.into(), ..Self::default() }),
            "orc" | "orcfile" => Ok(Self::new(StoredAs::Orc)),
            "parquet" | "parquetfile" => Ok(Self::new(StoredAs::Parquet)),
            _ => Err(unsupported_format(&name.to_uppercase())),
        }
    }

    /// Whether every column is a string, whatever type it was declared with. That is so for `OpenCSVSerde`.
    pub fn has_only_strings(&self) -> bool {
        self.serde_kind().is_ok_and(|kind| kind == SerdeKind::Csv)
    }

    /// Goes by the class's own name, since the same serdes ship under several packages.
    pub(super) fn serde_kind(&self) -> Result<SerdeKind> {
        match class_name(&self.serde).as_str() {
            "lazysimpleserde" | "metadatatypedcolumnsetserde" => Ok(SerdeKind::Delimited),
            "multidelimitserde" => Ok(SerdeKind::MultiDelimit),
            "opencsvserde" | "csvserde" => Ok(SerdeKind::Csv),
            "jsonserde" => Ok(SerdeKind::Json),
            "regexserde" => Ok(SerdeKind::Regex),
            "orcserde" => Ok(SerdeKind::Orc),
            "parquethiveserde" => Ok(SerdeKind::Parquet),
            _ => Err(Error::semantic(format!("the serde {} is not supported", self.serde)).with_help(
                "the serdes are LazySimpleSerDe, MultiDelimitSerDe, OpenCSVSerde, JsonSerDe, RegexSerDe, OrcSerde \
                 and ParquetHiveSerDe",
            )),
        }
    }
}

impl StoredAs {
    /// What `STORED AS INPUTFORMAT class` means.
    pub fn from_input_format(class: &str) -> Result<Self> {
        match class_name(class).as_str() {
            "textinputformat" => Ok(Self::TextFile),
            "orcinputformat" => Ok(Self::Orc),
            "mapredparquetinputformat" | "deprecatedparquetinputformat" => Ok(Self::Parquet),
            _ => Err(unsupported_format(class)),
        }
    }

    pub fn input_format(self) -> &'static str {
        match self {
            Self::TextFile => "org.apache.hadoop.mapred.TextInputFormat",
            Self::Orc => "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
            Self::Parquet => "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
        }
    }

    pub fn output_format(self) -> &'static str {
        match self {
            Self::TextFile => "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
            Self::Orc => "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
            Self::Parquet => "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
        }
    }
}

fn class_name(class: &str) -> String {
    class.rsplit('.').next().unwrap_or(class).trim().to_lowercase()
}

fn unsupported_format(name: &str) -> Error {
    Error::semantic(format!("the file format {name} is not supported"))
        .with_help("the formats are TEXTFILE, JSONFILE, ORC and PARQUET")
}
