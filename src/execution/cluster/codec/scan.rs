//! A task's share of a table: where its files are or, if only the shell has them, its rows.

use std::sync::Arc;

use datafusion::logical_expr::{LogicalPlan, TableScan};
use indicatif::HumanBytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::value::{Rows, Value};
use super::{Decoder, Encoder, all};
use crate::columns::Block;
use crate::error::{Error, Result};
use crate::execution::scan::{self, PartitionSnapshot, TableSnapshot};
use crate::formats::{FileAddress, Format};
use crate::types::Field;

/// The scheduler holds a job's rows in memory, and a copy for each task that runs.
const MOST_SENT_BYTES: usize = 512 << 20;

#[derive(Serialize, Deserialize)]
pub struct Scan {
    table: String,
    /// Those of the plan, for every column.
    names: Vec<String>,
    columns: Vec<Field>,
    partition_columns: Vec<Field>,
    layouts: Vec<(Format, Vec<Field>)>,
    partitions: Vec<Partition>,
    projection: Option<Vec<usize>>,
    fetch: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Partition {
    values: Vec<Value>,
    layout: usize,
    files: Vec<FileAddress>,
}

impl Encoder<'_> {
    /// None if one of the files is not where an executor can read it.
    pub(super) fn scan(&self, whole: &TableScan) -> Result<Option<Scan>> {
        let share = scan::share_of(whole, self.share)?;
        let (mut layouts, mut partitions) = (Vec::<(Format, Vec<Field>)>::new(), Vec::new());
        for PartitionSnapshot { values, format, columns, files } in &share.partitions {
            let Some(files) = files.get()?.iter().map(|file| file.address()).collect() else { return Ok(None) };
            if layouts.last().is_none_or(|last| (&last.0, &last.1) != (format, columns)) {
                layouts.push((format.clone(), columns.clone()));
            }
            partitions.push(Partition { values: all(values, Value::new)?, layout: layouts.len() - 1, files });
        }
        let TableSnapshot { name: table, columns, partition_columns, .. } = share;
        let (names, projection, fetch) = (names_of(whole), whole.projection.clone(), whole.fetch);
        Ok(Some(Scan { table, names, columns, partition_columns, layouts, partitions, projection, fetch }))
    }

    pub(super) fn scanned_rows(&mut self, whole: &TableScan) -> Result<Vec<Rows>> {
        let share = scan::share_of(whole, self.share)?;
        self.rows(&scan::table_scan(share, &names_of(whole), whole.projection.clone(), whole.fetch)?)
    }

    /// Runs `plan` in the shell.
    pub(super) fn rows(&mut self, plan: &LogicalPlan) -> Result<Vec<Rows>> {
        all(self.engine.run_optimized(plan)?, |batch| {
            let rows = Rows::new(&Block::from(batch?))?;
            self.sent_bytes += rows.size();
            if self.sent_bytes > MOST_SENT_BYTES {
                let most = HumanBytes(MOST_SENT_BYTES as u64);
                let error =
                    Error::limit(format!("the query reads more than {most} of tables that only this shell has"));
                return Err(error.with_help("keep them in a --warehouse on a shared folder, or give them a LOCATION"));
            }
            Ok(rows)
        })
    }
}

impl Decoder<'_> {
    pub(super) fn scan(&self, scan: Scan) -> Result<LogicalPlan> {
        let Scan { table: name, names, columns, partition_columns, layouts, partitions, projection, fetch } = scan;
        let partitions = all(partitions, |Partition { values, layout, files }| {
            let (format, columns) = layouts[layout].clone();
            let files = all(files, |file| file.open().map(Arc::new))?.into();
            Ok(PartitionSnapshot { values: all(values, Value::open)?, format, columns, files })
        })?;
        let snapshot =
            TableSnapshot { name, columns, partition_columns, partitions, cache: self.engine.cache().clone() };
        scan::table_scan(snapshot, &names, projection, fetch)
    }
}

fn names_of(scan: &TableScan) -> Vec<String> {
    scan.source.schema().fields().iter().map(|field| field.name().clone()).collect_vec()
}
