//! Plans a window.

use std::sync::Arc;

use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, Sort, UserDefinedLogicalNodeCore};
use indexmap::IndexSet;
use itertools::Itertools;

use super::inputs::Inputs;
use super::{Planned, Planner, Wanted, operate, reading, select, sort_column};
use crate::columns::SortColumn;
use crate::error::Result;
use crate::execution::window::{Call, Leading, Window, WindowCall, Windowing};
use crate::functions::WindowFunction;

impl Planner<'_> {
    /// A sort whose order only shows among rows with equal `keys` is a window with no calls, which is much cheaper.
    pub(super) fn sort_within(&mut self, sort: &Sort, keys: Vec<Column>, wanted: &Wanted) -> Result<Planned> {
        let keys = keys.into_iter().unique().map(Expr::Column).collect_vec();
        let order_by = sort.expr.iter().filter(|by| !keys.contains(&by.expr)).cloned().collect();
        self.window(&Window::new(sort.input.as_ref().clone(), keys, order_by, vec![])?, wanted, None)
    }

    /// `filter` is the condition that the rows meet next, if there is one.
    pub(super) fn window(&mut self, window: &Window, wanted: &Wanted, filter: Option<&Expr>) -> Result<Planned> {
        let input = self.plan(&window.input, &reading(wanted, &window.expressions()))?;
        let (mut inputs, passed) = Inputs::passing(&input, wanted)?;
        let partition_by = window.partition_by.iter().filter(|key| key.as_literal().is_none()).collect_vec();
        let mut by = partition_by.iter().map(|key| SortColumn::partition(inputs.column(key))).collect_vec();
        let order_by = window.order_by.iter().map(|key| sort_column(&mut inputs, key)).collect_vec();
        by.extend(&order_by);

        let mut arguments = IndexSet::new();
        let mut place = |column| arguments.insert_full(column).0;
        let is_wanted = |(_, call): &(usize, &WindowCall)| wanted.contains(&Column::new_unqualified(&call.name));
        let (added, calls): (Vec<_>, Vec<_>) =
            (window.input.schema().fields().len()..).zip(&window.calls).filter(is_wanted).unzip();
        let leading = filter.and_then(|filter| leading(&calls, filter));
        let call = |call: &WindowCall| Call {
            function: call.bound.function.clone(),
            args: call.bound.args.iter().map(|arg| inputs.argument(&arg.expr, &mut place)).collect(),
            returns: call.bound.returns.arrow(),
            frame: call.frame.clone(),
            range_key: order_by
                .first()
                .filter(|_| call.frame.measures_key())
                .map(|key| (place(key.index), key.options)),
            filter: call.filter.as_ref().map(|filter| place(inputs.column(filter))),
            distinct: call.distinct,
            ignore_nulls: call.bound.ignore_nulls,
        };
        let calls = calls.into_iter().map(call).collect();

        let keys: Vec<Column> =
            partition_by.iter().map(|key| key.try_as_col().cloned()).collect::<Option<_>>().unwrap_or_default();
        let clustered = !keys.is_empty() && keys.iter().sorted().eq(input.clustered_by.iter().sorted());
        let partitions = if clustered { input.partitions() } else { self.spread(&input) };
        let arguments = arguments.into_iter().collect();
        let operator = Windowing { by, columns: passed.fields().len(), arguments, calls, clustered, leading };
        let schema = Arc::new(passed.join(&*select(window.schema(), added)?)?);
        let exec = operate(operator, vec![self.project(&input, &inputs.exprs)?], &schema, partitions);
        Ok(Planned { exec, schema, clustered_by: keys })
    }
}

/// Finds `rank <= k` or the like in `filter`, if all calls are ranks.
fn leading(calls: &[&WindowCall], filter: &Expr) -> Option<Leading> {
    use WindowFunction::{DenseRank, Rank, RowNumber};
    if !calls.iter().all(|call| matches!(call.bound.function, RowNumber | Rank | DenseRank)) {
        return None;
    }
    split_conjunction(filter).into_iter().find_map(|condition| {
        let Expr::BinaryExpr(BinaryExpr { left, op, right }) = condition else { return None };
        let (rank, op, limit) =
            if left.as_literal().is_some() { (right, op.swap()?, left) } else { (left, *op, right) };
        let call = calls.iter().find(|call| rank.try_as_col().is_some_and(|column| column.name == call.name))?;
        let (Operator::Eq | Operator::Lt | Operator::LtEq, ScalarValue::Int32(Some(limit))) = (op, limit.as_literal()?)
        else {
            return None;
        };
        Some(Leading { count: (*limit).max(1) as usize, dense: call.bound.function == DenseRank })
    })
}
