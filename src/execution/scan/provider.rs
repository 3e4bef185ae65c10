//! Plans a scan: prunes partitions, and deals the files out to the cores in order.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, ScalarValue, Statistics, TableReference};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::execution::context::ExecutionProps;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{
    Expr, LogicalPlan, Projection, TableProviderFilterPushDown, TableScan, TableScanBuilder, TableType,
};
use datafusion::physical_expr::create_physical_expr;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};

use super::snapshot::{PartitionSnapshot, TableSnapshot};
use super::source::{ScannedFile, TableSource};
use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::types::{Field, Type, arrow_fields};

/// Fewer rows than this are not worth another core.
const LEAST_ROWS_A_CORE: usize = 50_000;

/// A scan of `snapshot` whose columns are unqualified and called `names`: one for each data column, then one for each
/// partition column, and last one for the virtual `input__file__name`.
pub fn plan(snapshot: TableSnapshot, names: Vec<String>) -> Result<LogicalPlan> {
    let scan = table_scan(snapshot, &names, None, None)?;
    // DataFusion qualifies the columns of every scan, and only an alias takes that off.
    let columns = scan.schema().columns().into_iter().zip(names).map(|(column, name)| Expr::Column(column).alias(name));
    Ok(LogicalPlan::Projection(Projection::try_new(columns.collect(), Arc::new(scan))?))
}

pub fn table_scan(
    snapshot: TableSnapshot,
    names: &[String],
    projection: Option<Vec<usize>>,
    fetch: Option<usize>,
) -> Result<LogicalPlan> {
    let types = snapshot.columns.iter().chain(&snapshot.partition_columns).map(|field| &field.ty);
    let fields: Vec<_> =
        names.iter().zip(types.chain([&Type::String])).map(|(name, ty)| Field::new(name, ty.clone())).collect();
    let table = TableReference::bare(snapshot.name.as_str());
    let provider = Provider { schema: Arc::new(Schema::new(arrow_fields(&fields))), snapshot: Arc::new(snapshot) };
    let scan = TableScanBuilder::new(table, provider_as_source(Arc::new(provider)));
    Ok(LogicalPlan::TableScan(scan.with_projection(projection).with_fetch(fetch).build()?))
}

pub fn cores_for(rows: usize, cores: usize) -> usize {
    (rows / LEAST_ROWS_A_CORE).clamp(1, cores)
}

/// Stretch number `share`, of so many `shares`, of the files that `scan` reads.
pub fn share_of(scan: &TableScan, (share, shares): (usize, usize)) -> Result<TableSnapshot> {
    let (whole, partitions) = snapshot_of(scan).ok_or_else(|| Error::internal("a scan lost its table"))?;
    let files = deal(list_files(&whole, &partitions)?, shares).swap_remove(share);
    let partitions = files.chunk_by(|a, b| a.0.partition == b.0.partition).map(|files| {
        let PartitionSnapshot { values, format, columns, .. } = &whole.partitions[files[0].0.partition];
        let files: Vec<_> =
            files.iter().map(|(scanned, stretch)| Arc::new(scanned.file.part(stretch.clone()))).collect();
        PartitionSnapshot {
            values: values.clone(),
            format: format.clone(),
            columns: columns.clone(),
            files: files.into(),
        }
    });
    Ok(TableSnapshot {
        name: whole.name.clone(),
        columns: whole.columns.clone(),
        partition_columns: whole.partition_columns.clone(),
        partitions: partitions.collect(),
        cache: whole.cache.clone(),
    })
}

/// The table that `scan` reads, and the positions of the partitions that its filters leave.
pub fn snapshot_of(scan: &TableScan) -> Option<(Arc<TableSnapshot>, Vec<usize>)> {
    let provider = source_as_provider(&scan.source).ok()?;
    let provider = provider.downcast_ref::<Provider>()?;
    Some((provider.snapshot.clone(), provider.prune(&scan.filters).ok()?))
}

/// About how many rows `scan` gives, in the partitions that its filters leave.
pub fn estimated_rows(scan: &TableScan) -> Option<usize> {
    let (snapshot, partitions) = snapshot_of(scan)?;
    Some(list_files(&snapshot, &partitions).ok()?.iter().map(|file| file.rows).sum())
}

#[derive(Debug)]
struct Provider {
    snapshot: Arc<TableSnapshot>,
    schema: SchemaRef,
}

impl Provider {
    fn partition_schema(&self) -> Schema {
        Schema::new(&self.schema.fields()[self.snapshot.columns.len()..][..self.snapshot.partition_columns.len()])
    }

    fn prunes(&self, filter: &Expr) -> bool {
        let (schema, columns) = (self.partition_schema(), filter.column_refs());
        let is_subquery =
            |expr: &Expr| Ok(matches!(expr, Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_)));
        !columns.is_empty()
            && columns.iter().all(|column| schema.fields().find(&column.name).is_some())
            && !filter.is_volatile()
            && !filter.exists(is_subquery).unwrap_or(true)
    }

    fn prune(&self, filters: &[Expr]) -> Result<Vec<usize>> {
        let partitions = &self.snapshot.partitions;
        let filter = conjunction(filters.iter().filter(|filter| self.prunes(filter)).cloned());
        let Some(filter) = filter.filter(|_| !partitions.is_empty()) else {
            return Ok((0..partitions.len()).collect());
        };
        let schema = Arc::new(self.partition_schema());
        let values = |column: usize| ScalarValue::iter_to_array(partitions.iter().map(|p| p.values[column].clone()));
        let batch =
            RecordBatch::try_new(schema.clone(), (0..schema.fields().len()).map(values).collect::<Result<_, _>>()?)?;
        let schema = DFSchema::try_from(schema)?;
        let filter =
            create_physical_expr(&unnormalize_col(filter), &schema, &ExecutionProps::new(), &Default::default())?;
        let passes = filter.evaluate(&batch)?.into_array(partitions.len())?;
        let passes = passes.as_boolean_opt().into_iter().flatten();
        Ok(passes.enumerate().filter(|(_, passes)| *passes == Some(true)).map(|(index, _)| index).collect())
    }
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> datafusion::error::Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Exact, Unsupported};
        Ok(filters.iter().map(|filter| if self.prunes(filter) { Exact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
        let columns = projection.map_or_else(|| (0..self.schema.fields().len()).collect(), <[_]>::to_vec);
        let schema = Arc::new(self.schema.project(&columns)?);
        let files = list_files(&self.snapshot, &self.prune(filters)?)?;
        let rows: usize = files.iter().map(|file| file.rows).sum();
        let cores = cores_for(rows, state.config().target_partitions());
        let statistics = |rows: usize| {
            let row_size: usize = schema.fields().iter().map(|f| f.data_type().primitive_width().unwrap_or(24)).sum();
            Statistics::new_unknown(&schema)
                .with_num_rows(Precision::Inexact(rows))
                .with_total_byte_size(Precision::Inexact(rows.saturating_mul(row_size)))
        };
        let described = |(scanned, stretch): (ScannedFile, Range<u64>)| {
            let file = PartitionedFile::new(scanned.file.name(), scanned.file.size());
            file.with_range(stretch.start as i64, stretch.end as i64).with_extension(scanned)
        };
        let groups = deal(files, cores).into_iter().map(|files| files.into_iter().map(described).collect());
        let groups = groups.map(|files| FileGroup::new(files).with_statistics(Arc::new(statistics(rows / cores))));
        let source = TableSource::new(self.snapshot.clone(), columns, schema.clone());
        let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
            .with_file_groups(groups.collect())
            .with_statistics(statistics(rows))
            .with_limit(limit)
            // A declared partitioning also keeps DataFusion from moving files between the groups.
            .with_output_partitioning(Some(Partitioning::UnknownPartitioning(cores)))
            .with_preserve_order(true)
            .build();
        Ok(DataSourceExec::from_data_source(config))
    }
}

fn list_files(snapshot: &TableSnapshot, partitions: &[usize]) -> Result<Vec<ScannedFile>> {
    let mut scanned: Vec<ScannedFile> = Vec::new();
    for &partition in partitions {
        let PartitionSnapshot { format, columns, files, .. } = &snapshot.partitions[partition];
        let columns = if format.describes_itself() { &snapshot.columns } else { columns };
        let layout = match scanned.last() {
            Some(last) if last.layout.format == *format && last.layout.columns == *columns => last.layout.clone(),
            _ => Layout::new(format.clone(), columns.clone()),
        };
        for file in files.get()?.iter().filter(|file| file.size() > 0) {
            let share = file.stretch().count() as f64 / file.size() as f64;
            let rows = (snapshot.cache.estimated_rows(file, &layout) as f64 * share).ceil() as usize;
            scanned.push(ScannedFile { file: file.clone(), layout: layout.clone(), partition, rows });
        }
    }
    Ok(scanned)
}

/// Cuts the files, laid end to end, into `groups` stretches of equal size.
fn deal(files: Vec<ScannedFile>, groups: usize) -> Vec<Vec<(ScannedFile, Range<u64>)>> {
    let share = files.iter().map(|scanned| scanned.file.stretch().count() as u64).sum::<u64>().div_ceil(groups as u64);
    let mut dealt = vec![Vec::new(); groups];
    let mut before = 0;
    for scanned in files {
        let Range { mut start, end } = scanned.file.stretch();
        while start < end {
            let length = (end - start).min(share - before % share);
            dealt[(before / share) as usize].push((scanned.clone(), start..start + length));
            (start, before) = (start + length, before + length);
        }
    }
    dealt
}
