//! A lambda, and how it is run: once over all the elements of a batch.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::DFSchema;
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::kernels;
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
        LambdaUse::Call.apply(name, values, self, returns)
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

/// What a function does with its lambda.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LambdaUse {
    Call,
    Transform,
    Filter,
    MapFilter,
    /// Looks for an element that gives this.
    Quantify(bool),
    /// Replaces the keys (0) or the values (1).
    TransformEntries(usize),
    ZipWith,
    Fold,
    Finish,
}

impl LambdaUse {
    pub fn apply(self, name: &str, values: Vec<Typed>, lambda: Lambda, returns: Type) -> Result<Typed> {
        let (compiled, own) = (lambda.compile()?, values.len());
        let args = values.into_iter().chain(lambda.captured.iter().map(|(_, value)| value.clone())).collect();
        let kernel = move |args: &[ColumnarValue], rows: usize| {
            let arrays: Vec<_> = args.iter().map(|arg| arg.to_array(rows)).try_collect()?;
            self.run(&arrays[..own], &Closure { compiled: &compiled, captured: &arrays[own..] })
        };
        Ok(KernelFunction::new(name, args, returns, Arc::new(kernel)).with_lambda(lambda, self).call())
    }

    fn run(self, args: &[ArrayRef], lambda: &Closure) -> Result<ArrayRef> {
        match self {
            Self::Call => lambda.call(args, &(0..args[0].len() as u32).collect()),
            Self::Transform => kernels::transform(args, lambda),
            Self::Filter => kernels::filter(args, lambda),
            Self::MapFilter => kernels::map_filter(args, lambda),
            Self::Quantify(decisive) => kernels::quantify(args, lambda, decisive),
            Self::TransformEntries(part) => kernels::transform_entries(args, lambda, part),
            Self::ZipWith => kernels::zip_with(args, lambda),
            Self::Fold => kernels::fold(args, lambda),
            Self::Finish => kernels::finish(args, lambda),
        }
    }
}
