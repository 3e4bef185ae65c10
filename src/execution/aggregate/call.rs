//! An aggregate function bound to its arguments.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, new_empty_array};
use arrow::datatypes::{DataType, Field, Schema};
use datafusion::logical_expr::{AggregateUDF, GroupsAccumulator};
use datafusion::physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_expr::{GroupsAccumulatorAdapter, PhysicalExpr};

use super::text_extreme::TextExtreme;
use crate::error::Result;
use crate::execution::operator::Argument;

#[derive(Clone)]
pub struct Call {
    pub function: Arc<AggregateFunctionExpr>,
    /// An empty array for each argument.
    no_rows: Vec<ArrayRef>,
    pub args: Vec<Argument>,
    pub filter: Option<usize>,
}

impl Call {
    pub fn new(function: Arc<AggregateUDF>, args: Vec<(Argument, DataType)>, filter: Option<usize>) -> Result<Self> {
        let (args, types): (Vec<_>, Vec<_>) = args.into_iter().unzip();
        let schema = Schema::new(types.iter().map(|ty| Field::new("argument", ty.clone(), true)).collect::<Vec<_>>());
        let expr = |(index, arg): (usize, &Argument)| -> Arc<dyn PhysicalExpr> {
            match arg {
                Argument::Column(_) => Arc::new(Column::new("argument", index)),
                Argument::Constant(value) => Arc::new(Literal::new(value.clone())),
            }
        };
        let builder = AggregateExprBuilder::new(function.clone(), args.iter().enumerate().map(expr).collect());
        let function = Arc::new(builder.schema(Arc::new(schema)).alias(function.name()).build()?);
        Ok(Self { function, no_rows: types.iter().map(new_empty_array).collect(), args, filter })
    }

    pub fn accumulator(&self) -> Result<Box<dyn GroupsAccumulator>> {
        if let (name @ ("min" | "max"), DataType::Utf8View) =
            (self.function.fun().name(), self.function.field().data_type())
        {
            return Ok(Box::new(TextExtreme::new(name == "max")));
        }
        if self.function.groups_accumulator_supported() {
            return Ok(self.function.create_groups_accumulator()?);
        }
        let function = self.function.clone();
        Ok(Box::new(GroupsAccumulatorAdapter::new(move || function.create_accumulator())))
    }

    /// Tells `accumulator` how many groups there are, in case the last ones have had no rows.
    pub fn cover(&self, accumulator: &mut dyn GroupsAccumulator, groups: usize) -> Result<()> {
        // Without a filter, DataFusion's accumulators take it that every group has had a value.
        let filter = BooleanArray::new_null(0);
        Ok(accumulator.update_batch(&self.no_rows, &[], Some(&filter), groups)?)
    }
}

impl std::fmt::Debug for Call {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.function.fun().name(), self.args)
    }
}
