//! Chooses how to compute one call.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use datafusion::logical_expr::{AggregateUDF, EmitTo};

use super::accumulated::Accumulated;
use super::edges::Framer;
use super::layout::Layout;
use super::positions::{self, Counted};
use super::{Bound, Frame, Units, sliding};
use crate::columns::{Block, Break, passing};
use crate::error::{Error, Result};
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

    /// The function, if the call is a plain aggregate of its whole partition when there is no `ORDER BY`.
    pub fn total(&self) -> Option<&Arc<AggregateUDF>> {
        let WindowFunction::Aggregate(function) = &self.function else { return None };
        let Frame { units, start, end, .. } = &self.frame;
        let is_whole =
            *units == Units::Range || (*start == Bound::UnboundedPreceding && *end == Bound::UnboundedFollowing);
        (is_whole && !self.distinct).then_some(function)
    }

    /// The one value of a [total](Self::total), from blocks of arguments that are read one at a time.
    pub fn total_of(
        &self,
        function: &Arc<AggregateUDF>,
        blocks: impl Iterator<Item = Result<Block>>,
        run: &Run,
    ) -> Result<ArrayRef> {
        let (mut accumulator, memory) = (None, run.reservation("what an aggregate collects over a window"));
        for block in blocks {
            let block = block?;
            let args = Argument::all(&self.args, &block)?;
            let accumulator = match &mut accumulator {
                Some(accumulator) => accumulator,
                none => none.insert(self.as_aggregate(function, &args)?.accumulator()?),
            };
            let filter = self.filter.map(|index| block.columns[index].as_boolean());
            accumulator.update_batch(&args, &vec![0; block.rows], filter, 1)?;
            memory.try_resize(accumulator.size())?;
        }
        Ok(accumulator.ok_or_else(|| Error::internal("a window has no rows to total"))?.evaluate(EmitTo::All)?)
    }

    fn as_aggregate(&self, function: &Arc<AggregateUDF>, args: &[ArrayRef]) -> Result<aggregate::Call> {
        let typed = self.args.iter().cloned().zip(args.iter().map(|arg| arg.data_type().clone()));
        aggregate::Call::new(function.clone(), typed.collect(), None)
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
        if self.distinct && name == "count" {
            return sliding::count_distinct(&args[0], counted);
        }
        if !self.distinct
            && let Some(kernel) = sliding::kernel(name, args.first(), counted.clone(), &self.returns)?
        {
            return Ok(kernel);
        }
        let has_peers_only = self.frame.units == Units::Range && !layout.breaks.contains(&Break::Peers);
        let whole_partition = self.frame.end == Bound::UnboundedFollowing || has_peers_only;
        let growing = self.frame.start == Bound::UnboundedPreceding && !(whole_partition && at_once);
        let call = self.as_aggregate(function, &args)?;
        let mut accumulated = Accumulated::new(call, Block::new(args, sorted.rows), counted, self.distinct, run)?;
        Ok(Box::new(move |frames| accumulated.next(frames, growing)))
    }
}
