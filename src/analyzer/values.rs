//! `VALUES`.

use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion::common::DFSchema;
use datafusion::logical_expr::{LogicalPlan, Values};
use itertools::Itertools;

use super::scope::{Column, Relation};
use super::{Analyzer, build};
use crate::error::{Error, Result, Span};
use crate::functions::Typed;
use crate::syntax::ast;
use crate::types::{Field, Type, arrow_fields, common_type};

impl Analyzer<'_> {
    /// The columns have the `wanted` types if there is one for each, and otherwise the types that their values share.
    pub(super) fn values(&mut self, rows: &[Vec<ast::Expr>], wanted: &[Type]) -> Result<Relation> {
        let width = rows.first().map_or(0, Vec::len);
        let is_typed = wanted.len() == width;
        let mut types = if is_typed { wanted.to_vec() } else { vec![Type::Void; width] };
        let mut bound: Vec<Vec<Typed>> = Vec::with_capacity(rows.len());
        for row in rows {
            if row.len() != width {
                let span = row.iter().map(|value| value.span).reduce(Span::to).unwrap_or_default();
                let message = format!("the first row has {width} value(s), and this one has {}", row.len());
                return Err(Error::semantic(message).at(span));
            }
            let values: Vec<_> = row.iter().map(|value| self.standalone(value, "VALUES")).try_collect()?;
            for ((ty, value), written) in types.iter_mut().zip(&values).zip(row).filter(|_| !is_typed) {
                let refusal = || Error::semantic(format!("this is {}, and the values above it are {ty}", value.ty));
                *ty = common_type(ty, &value.ty).ok_or_else(|| refusal().at(written.span))?;
            }
            bound.push(values);
        }
        let convert = |(values, row): (Vec<Typed>, &Vec<ast::Expr>)| {
            let cells = values.into_iter().zip(&types).zip(row);
            cells
                .map(|((value, ty), written)| Ok(value.cast(ty).map_err(|error| error.at(written.span))?.expr))
                .collect()
        };
        let values = bound.into_iter().zip(rows).map(convert).collect::<Result<_>>()?;
        let column = |(index, ty): (usize, Type)| {
            let name = format!("col{}", index + 1);
            Column::new(&name, self.new_column(&name, ty))
        };
        let columns: Vec<_> = types.into_iter().enumerate().map(column).collect();
        let fields = columns.iter().map(|column| Field::new(build::name_of(&column.value), column.value.ty.clone()));
        let schema = Arc::new(DFSchema::try_from(Schema::new(arrow_fields(&fields.collect_vec())))?);
        Ok(Relation { plan: LogicalPlan::Values(Values { schema, values }), columns })
    }
}
