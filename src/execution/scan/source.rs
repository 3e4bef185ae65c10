//! Runs a scan: a DataFusion file source that reads through the column cache.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileOpenFuture, FileOpener, FileScanConfig, FileSource};
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result as DataFusionResult;
use datafusion::object_store::ObjectStore;
use datafusion::physical_plan::PhysicalExpr;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use futures::{FutureExt, StreamExt, future, stream};

use super::snapshot::TableSnapshot;
use crate::error::{Error, Result};
use crate::formats::{Batch, DataFile, FieldMatch, Layout, ScanId, conform};

/// A file of the table, as it travels with DataFusion's description of it.
#[derive(Clone, Debug)]
pub(super) struct ScannedFile {
    pub file: Arc<DataFile>,
    pub layout: Arc<Layout>,
    /// Its position in the snapshot.
    pub partition: usize,
    /// An estimate.
    pub rows: usize,
}

#[derive(Clone)]
pub(super) struct TableSource {
    snapshot: Arc<TableSnapshot>,
    /// Positions among the data columns, the partition columns and `input__file__name`.
    columns: Arc<[usize]>,
    schema: TableSchema,
    scan: ScanId,
    metrics: ExecutionPlanMetricsSet,
}

impl TableSource {
    pub fn new(snapshot: Arc<TableSnapshot>, columns: Vec<usize>, schema: SchemaRef) -> Self {
        let scan = snapshot.cache.begin_scan();
        Self { snapshot, columns: columns.into(), schema: schema.into(), scan, metrics: Default::default() }
    }

    /// The wanted data columns that the file's partition has.
    fn stored_columns(&self, scanned: &ScannedFile) -> Vec<usize> {
        let stored = self.snapshot.columns.len().min(scanned.layout.columns.len());
        self.columns.iter().copied().filter(|&column| column < stored).collect()
    }

    fn assemble(&self, scanned: &ScannedFile, batch: Batch) -> Result<RecordBatch> {
        let (rows, mut stored) = (batch.rows, batch.columns.into_iter());
        let data_columns = &self.snapshot.columns;
        let array = |&column: &usize| -> Result<ArrayRef> {
            let Some(field) = data_columns.get(column) else {
                let name = || ScalarValue::Utf8View(Some(scanned.file.name().into()));
                let value = self.snapshot.partitions[scanned.partition].values.get(column - data_columns.len());
                return Ok(value.cloned().unwrap_or_else(name).to_array_of_size(rows)?);
            };
            match scanned.layout.columns.get(column).and_then(|from| Some((from, stored.next()?))) {
                Some((from, array)) => conform(&array, &from.ty, &field.ty, FieldMatch::Position)
                    .map_err(|error| error.within(format_args!("{}: column {}", scanned.file.name(), field.name))),
                None => Ok(new_null_array(&field.ty.arrow(), rows)),
            }
        };
        let arrays = self.columns.iter().map(array).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.table_schema().clone(), arrays, &options)?)
    }
}

impl FileOpener for TableSource {
    fn open(&self, part: PartitionedFile) -> DataFusionResult<FileOpenFuture> {
        let scanned = part.extension::<ScannedFile>().ok_or_else(|| Error::internal("a scan lost its file"))?.clone();
        let (start, end) = part.range();
        let columns = self.stored_columns(&scanned);
        let batches = self.snapshot.cache.read(&scanned.file, &scanned.layout, start..end, &columns, self.scan)?;
        let source = self.clone();
        let batches = batches
            .filter(|batch| !matches!(batch, Ok(Batch { rows: 0, .. })))
            .map(move |batch| Ok(source.assemble(&scanned, batch?)?));
        Ok(future::ok(stream::iter(batches).boxed()).boxed())
    }
}

impl FileSource for TableSource {
    fn create_file_opener(
        &self,
        _: Arc<dyn ObjectStore>,
        _: &FileScanConfig,
        _: usize,
    ) -> DataFusionResult<Arc<dyn FileOpener>> {
        Ok(Arc::new(self.clone()))
    }

    fn table_schema(&self) -> &TableSchema {
        &self.schema
    }

    fn with_batch_size(&self, _: usize) -> Arc<dyn FileSource> {
        Arc::new(self.clone())
    }

    fn metrics(&self) -> &ExecutionPlanMetricsSet {
        &self.metrics
    }

    fn file_type(&self) -> &str {
        "hive"
    }

    /// DataFusion's own way of dealing out files does not keep their order.
    fn supports_repartitioning(&self) -> bool {
        false
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> DataFusionResult<TreeNodeRecursion>,
    ) -> DataFusionResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}
