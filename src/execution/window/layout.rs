//! Where partitions and peers start among sorted rows.

use std::cmp::Ordering;
use std::ops::Range;

use crate::columns::{Block, Break, Grouper, Groups, Order, SortColumn, SortKey};
use crate::error::Result;

pub struct Layout {
    /// How each row differs from the one before it.
    pub breaks: Vec<Break>,
    /// Where each partition starts, and then where the last one ends.
    starts: Vec<u32>,
}

/// Some consecutive rows of one partition.
pub struct Segment {
    pub partition: Range<usize>,
    pub rows: Range<usize>,
}

impl Layout {
    pub fn new(breaks: Vec<Break>) -> Self {
        let starts = (0..).zip(&breaks).filter(|(_, starts)| **starts == Break::Partition).map(|(row, _)| row);
        Self { starts: starts.chain([breaks.len() as u32]).collect(), breaks }
    }

    /// `rows`, cut where partitions meet.
    pub fn segments(&self, rows: Range<usize>) -> impl Iterator<Item = Segment> {
        let first = self.starts.partition_point(|&start| start as usize <= rows.start) - 1;
        let partitions = self.starts[first..].windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        partitions.take_while(move |partition| partition.start < rows.end).map(move |partition| Segment {
            rows: partition.start.max(rows.start)..partition.end.min(rows.end),
            partition,
        })
    }

    /// The row after the last peer of `row`.
    pub fn peers_end(&self, row: usize) -> usize {
        row + 1 + self.breaks[row + 1..].iter().take_while(|&&starts| starts == Break::None).count()
    }
}

/// Brings partitions together by hashing, and sorts only inside them.
pub fn group_and_sort(block: &Block, by: &[SortColumn]) -> Result<Order> {
    let (partition_by, order_by) = by.split_at(by.partition_point(|column| column.starts == Break::Partition));
    let (grouper, ids) = Grouper::of(&block.select(partition_by.iter().map(|column| column.index)), block.rows / 4)?;
    Ok(Order::within(&SortKey::all(block, order_by)?, Groups::new(ids.into_iter(), grouper.groups())))
}

/// The breaks of rows whose partitions are together already, if each of them is in order too.
pub fn breaks_if_sorted(block: &Block, by: &[SortColumn]) -> Result<Option<Vec<Break>>> {
    let keys = SortKey::all(block, by)?;
    let mut breaks = vec![Break::Partition; block.rows];
    for (row, starts) in breaks.iter_mut().enumerate().skip(1) {
        match SortKey::compare(&keys, row - 1, &keys, row) {
            (Ordering::Greater, Break::Peers) => return Ok(None),
            (_, differs) => *starts = differs,
        }
    }
    Ok(Some(breaks))
}

/// Keeps the first `limit` rows of each partition, and their peers. With `dense`, the first `limit` sets of peers.
pub fn keep_first(order: &mut Order, limit: usize, dense: bool) {
    let (mut kept, mut seen, mut keeping) = (0, 0, true);
    for row in 0..order.rows.len() {
        let starts = order.breaks[row];
        if starts == Break::Partition {
            seen = 0;
        }
        if starts != Break::None {
            keeping = seen < limit;
        }
        seen += usize::from(!dense || starts != Break::None);
        (order.rows[kept], order.breaks[kept]) = (order.rows[row], starts);
        kept += usize::from(keeping);
    }
    order.rows.truncate(kept);
    order.breaks.truncate(kept);
}
