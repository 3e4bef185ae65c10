//! Chooses how to compute one call.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use datafusion::logical_expr::AggregateUDF;

use super::accumulated::Accumulated;
use super::edges::Framer;
use super::layout::Layout;
use super::positions::{self, Counted};
use super::{Bound, Frame, Units, sliding};
use crate::columns::{Block, Break, passing};
use crate::error::Result;
use crate::execution::aggregate;
use crate::execution::operator::Argument;
use crate::execution::run::Run;
use crate::functions::WindowFunction;

/// Gives a call's values for consecutive stretches of the sorted rows, one after another.
pub type Evaluator<'a> = Box<dyn FnMut(Range<usize>) -> Result<ArrayRef> + Send + 'a>;

/// Its columns are positions among the operator's `arguments`.
#[derive(Debug)]
pub struct Call {
    pub function: WindowFunction,
    pub args: Vec<Argument>,
    pub returns: DataType,
    pub frame: Frame,
    /// The `ORDER BY` key, if the frame measures offsets on it.
    pub range_key: Option<(usize, SortOptions)>,
    pub filter: Option<usize>,
    pub distinct: bool,
    pub ignore_nulls: bool,
}

impl Call {
    /// `sorted` has the arguments of all rows. With `at_once`, the evaluator is asked for all of them in one stretch.
    pub fn evaluator<'a>(&self, layout: &'a Layout, sorted: &Block, at_once: bool, run: &Run) -> Result<Evaluator<'a>> {
        let framer =
            || Framer::new(&self.frame, self.range_key.map(|(index, options)| (&sorted.columns[index], options)));
        let nth = |n, from_end| {
            let values = Argument::all(&self.args, sorted)?.swap_remove(0);
            let counted = Counted::new(&values, self.ignore_nulls);
            Ok(positions::nth(layout, framer()?, values, counted, n, from_end))
        };
        match self.function {
            WindowFunction::RowNumber => Ok(positions::numbering(layout, |place| place.row)),
            WindowFunction::Rank => Ok(positions::numbering(layout, |place| place.first_peer)),
            WindowFunction::DenseRank => Ok(positions::numbering(layout, |place| place.earlier_sets)),
            WindowFunction::Ntile(tiles) => {
                Ok(positions::numbering(layout, move |place| positions::tile(place, tiles)))
            }
            WindowFunction::PercentRank => Ok(positions::percent_rank(layout)),
            WindowFunction::CumeDist => Ok(positions::cume_dist(layout)),
            WindowFunction::Shift(offset) => {
                Ok(positions::shift(layout, Argument::all(&self.args, sorted)?, offset, self.ignore_nulls))
            }
            WindowFunction::Nth(n) => nth(n, false),
            WindowFunction::Last => nth(0, true),
            WindowFunction::Aggregate(ref function) => {
                let (mut framer, mut aggregate) = (framer()?, self.aggregate(function, layout, sorted, at_once, run)?);
                Ok(Box::new(move |rows| aggregate(&framer.next(layout, rows))))
            }
        }
    }

    fn aggregate(
        &self,
        function: &Arc<AggregateUDF>,
        layout: &Layout,
        sorted: &Block,
        at_once: bool,
        run: &Run,
    ) -> Result<sliding::OverFrames> {
        let name = function.name();
        let counts_rows =
            name == "count" && !self.distinct && matches!(&self.args[..], [Argument::Constant(one)] if !one.is_null());
        let args = Argument::all(if counts_rows { &[] } else { &self.args }, sorted)?;
        let counted = self.filter.map(|index| passing(sorted.columns[index].as_boolean()));
        if !self.distinct
            && let Some(kernel) = sliding::kernel(name, args.first(), counted.clone(), &self.returns)?
        {
            return Ok(kernel);
        }
        let has_peers_only = self.frame.units == Units::Range && !layout.breaks.contains(&Break::Peers);
        let whole_partition = self.frame.end == Bound::UnboundedFollowing || has_peers_only;
        let growing = self.frame.start == Bound::UnboundedPreceding && !(whole_partition && at_once);
        let typed = self.args.iter().cloned().zip(args.iter().map(|arg| arg.data_type().clone()));
        let call = aggregate::Call::new(function.clone(), typed.collect(), None)?;
        let mut accumulated = Accumulated::new(call, Block::new(args, sorted.rows), counted, self.distinct, run)?;
        Ok(Box::new(move |frames| accumulated.next(frames, growing)))
    }
}
