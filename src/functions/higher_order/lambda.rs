//! A lambda, and how it is run: once over all the elements of a batch.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::DFSchema;
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use itertools::Itertools;

use crate::error::Result;
use crate::functions::{KernelFunction, Typed};
use crate::types::{Field, Type, arrow_fields};

/// The arguments of a call that takes lambdas. They are bound on request, since the types of a lambda's parameters
/// follow from the other arguments.
pub trait LambdaCall {
    fn count(&self) -> usize;
    fn value(&mut self, index: usize) -> Result<Typed>;
    /// The lambda may leave out all but the first `needed` of `params`.
    fn lambda(&mut self, index: usize, params: &[Type], needed: usize) -> Result<Lambda>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lambda {
    /// Columns that exist only in `body`.
    pub params: Vec<Typed>,
    pub body: Typed,
    /// What `body` takes from the row: a column that exists only there, and its value.
    pub captured: Vec<(Typed, Typed)>,
}

/// A lambda over one batch.
pub struct Closure<'a> {
    compiled: &'a Compiled,
    captured: &'a [ArrayRef],
}

struct Compiled {
    body: Arc<dyn PhysicalExpr>,
    schema: SchemaRef,
    params: usize,
}

impl Lambda {
    pub fn returning(self, ty: &Type) -> Result<Self> {
        Ok(Self { body: self.body.cast(ty)?, ..self })
    }

    /// The body's value for each row, with `values` as its parameters.
    pub fn called_on(self, name: &str, values: Vec<Typed>) -> Result<Typed> {
        let returns = self.body.ty.clone();
        apply(name, values, self, returns, |values, body| body.call(values, &(0..values[0].len() as u32).collect()))
    }

    fn compile(&self) -> Result<Compiled> {
        let columns = self.params.iter().chain(self.captured.iter().map(|(column, _)| column));
        let fields = columns.map(|column| Field::new(column.expr.to_string(), column.ty.clone())).collect_vec();
        let schema = Arc::new(Schema::new(arrow_fields(&fields)));
        let body = create_physical_expr(
            &self.body.expr,
            &DFSchema::try_from(schema.clone())?,
            &Default::default(),
            &Default::default(),
        )?;
        Ok(Compiled { body, schema, params: self.params.len() })
    }
}

impl Closure<'_> {
    /// One value for each item of `params`. `rows` says which row of the batch each belongs to.
    pub fn call(&self, params: &[ArrayRef], rows: &UInt32Array) -> Result<ArrayRef> {
        let captured = self.captured.iter().map(|values| take(values, rows, None));
        let columns = params[..self.compiled.params].iter().cloned().map(Ok).chain(captured).try_collect()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        let batch = RecordBatch::try_new_with_options(self.compiled.schema.clone(), columns, &options)?;
        Ok(self.compiled.body.evaluate(&batch)?.into_array(rows.len())?)
    }
}

/// The call of `kernel`, which gets `values` as arrays and `lambda` ready to run.
pub fn apply(
    name: &str,
    values: Vec<Typed>,
    lambda: Lambda,
    returns: Type,
    kernel: impl Fn(&[ArrayRef], &Closure) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Typed> {
    let (compiled, own) = (lambda.compile()?, values.len());
    let args = values.into_iter().chain(lambda.captured.iter().map(|(_, value)| value.clone())).collect();
    let kernel = move |args: &[ColumnarValue], rows: usize| {
        let arrays: Vec<_> = args.iter().map(|arg| arg.to_array(rows)).try_collect()?;
        kernel(&arrays[..own], &Closure { compiled: &compiled, captured: &arrays[own..] })
    };
    Ok(KernelFunction::apply_with_lambda(name, args, lambda, returns, Arc::new(kernel)))
}
