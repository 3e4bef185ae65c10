//! What `DESCRIBE FORMATTED`, `SHOW TBLPROPERTIES` and `SHOW TABLE EXTENDED` tell besides the columns.

use chrono::DateTime;
use itertools::Itertools;

use super::describe::Sheet;
use super::{Scope, partition_spec, show_create};
use crate::catalog::{DEFAULT_PARTITION, Kind, Location, Partition, Properties, Table};
use crate::error::Result;
use crate::formats::Storage;
use crate::syntax::ast::PartitionSpec;
use crate::types::Field;

pub fn url(scope: &Scope, location: Option<&Location>) -> Result<String> {
    location.map_or_else(|| Ok("(in memory)".into()), |location| scope.catalog.files().url(location))
}

/// The table's own properties, and what Hive lists among them.
pub fn properties(scope: &Scope, table: &Table) -> Result<Properties> {
    let mut properties = table.properties.clone();
    properties.extend(table.comment.clone().map(|comment| ("comment".into(), comment)));
    properties.extend((table.kind == Kind::External).then(|| ("EXTERNAL".into(), "TRUE".into())));
    if !table.is_partitioned() {
        properties.extend(scope.catalog.partitions(table)?.values().flat_map(|whole| whole.statistics.clone()));
    }
    Ok(properties)
}

pub fn describe(sheet: &mut Sheet, table: &Table, partition: Option<&Partition>) -> Result<()> {
    match partition {
        Some(partition) => partition_information(sheet, table, partition)?,
        None => table_information(sheet, table)?,
    }
    if let Some(view) = table.view() {
        sheet.section("# View Information");
        for (index, line) in view.sql.lines().enumerate() {
            sheet.padded(&[if index == 0 { "View Original Text:" } else { "" }, line]);
        }
        return Ok(());
    }
    storage_information(sheet, table, &table.layout(partition.and_then(|partition| partition.layout)).storage);
    if !table.constraints.is_empty() {
        sheet.section("# Constraints");
    }
    for constraint in &table.constraints {
        sheet.padded(&[constraint.column.as_ref().unwrap_or(&table.name), &show_create::constraint(constraint)]);
    }
    Ok(())
}

fn table_information(sheet: &mut Sheet, table: &Table) -> Result<()> {
    let scope = sheet.scope;
    let created = DateTime::from_timestamp(table.created, 0).unwrap_or_default().format("%a %b %d %H:%M:%S UTC %Y");
    sheet.section("# Detailed Table Information");
    sheet.padded(&["Database:", &table.database]);
    sheet.padded(&["Owner:", table.owner.as_deref().unwrap_or_default()]);
    sheet.padded(&["CreateTime:", &created.to_string()]);
    if table.view().is_none() {
        sheet.padded(&["Location:", &url(scope, table.location.as_ref())?]);
    }
    let kind = match table.kind {
        Kind::Managed => "MANAGED_TABLE",
        Kind::External => "EXTERNAL_TABLE",
        Kind::View(_) => "VIRTUAL_VIEW",
    };
    sheet.padded(&["Table Type:", kind]);
    let mut properties = properties(scope, table)?;
    if table.is_partitioned() {
        properties.insert("numPartitions".into(), scope.catalog.partitions(table)?.len().to_string());
    }
    sheet.pairs("Table Parameters:", &properties);
    Ok(())
}

fn partition_information(sheet: &mut Sheet, table: &Table, partition: &Partition) -> Result<()> {
    let values = partition.values.iter().map(|value| value.as_deref().unwrap_or(DEFAULT_PARTITION)).join(", ");
    sheet.section("# Detailed Partition Information");
    sheet.padded(&["Partition Value:", &format!("[{values}]")]);
    sheet.padded(&["Database:", &table.database]);
    sheet.padded(&["Table:", &table.name]);
    sheet.padded(&["Location:", &url(sheet.scope, partition.location.as_ref())?]);
    sheet.pairs("Partition Parameters:", &partition.statistics);
    Ok(())
}

fn storage_information(sheet: &mut Sheet, table: &Table, storage: &Storage) {
    let buckets = table.buckets.as_ref();
    let order = |(name, descending): &(String, bool)| format!("Order(col:{name}, order:{})", u8::from(!descending));
    sheet.section("# Storage Information");
    sheet.padded(&["SerDe Library:", &storage.serde]);
    sheet.padded(&["InputFormat:", storage.stored_as.input_format()]);
    sheet.padded(&["OutputFormat:", storage.stored_as.output_format()]);
    sheet.padded(&["Num Buckets:", &buckets.map_or("-1".into(), |buckets| buckets.count.to_string())]);
    sheet
        .padded(&["Bucket Columns:", &format!("[{}]", buckets.iter().flat_map(|buckets| &buckets.columns).join(", "))]);
    let sorted_by = buckets.iter().flat_map(|buckets| &buckets.sorted_by).map(order).join(", ");
    sheet.padded(&["Sort Columns:", &format!("[{sorted_by}]")]);
    if let Some(skew) = &table.skew {
        sheet.padded(&["Skewed By:", skew]);
    }
    sheet.pairs("Storage Desc Params:", &storage.serde_properties);
}

/// The lines of `SHOW TABLE EXTENDED` for one table.
pub fn file_summary(scope: &Scope, table: &Table, spec: &PartitionSpec) -> Result<Vec<String>> {
    let (partitions, mut sizes) = (partition_spec::some(scope, table, spec)?, Vec::new());
    for partition in &partitions {
        sizes.extend(scope.catalog.file_sizes(partition)?);
    }
    let chosen = partitions.first().filter(|_| !spec.parts.is_empty());
    let location = chosen.map_or(&table.location, |partition| &partition.location);
    let fields = |fields: &[Field]| fields.iter().map(|field| format!("{} {}", field.ty, field.name)).join(", ");
    Ok(vec![
        format!("tableName:{}", table.name),
        format!("owner:{}", table.owner.as_deref().unwrap_or_default()),
        format!("location:{}", url(scope, location.as_ref())?),
        format!("inputformat:{}", table.storage.stored_as.input_format()),
        format!("outputformat:{}", table.storage.stored_as.output_format()),
        format!("columns:struct columns {{ {}}}", fields(&table.columns)),
        format!("partitioned:{}", table.is_partitioned()),
        format!("partitionColumns:struct partition_columns {{ {}}}", fields(&table.partition_columns)),
        format!("totalNumberFiles:{}", sizes.len()),
        format!("totalFileSize:{}", sizes.iter().sum::<u64>()),
        format!("maxFileSize:{}", sizes.iter().max().unwrap_or(&0)),
        format!("minFileSize:{}", sizes.iter().min().unwrap_or(&0)),
        String::new(),
    ])
}
