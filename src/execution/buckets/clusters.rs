//! Cuts a partition in which equal keys are next to each other, without moving a row.

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::Bucket;
use crate::columns::{Block, SortColumn, SortKey};
use crate::error::Result;
use crate::execution::run::{Blocks, Run};

/// Buckets of about one block each. All rows with the same `keys` are in one of them.
pub fn clusters(blocks: Blocks, keys: &[usize], run: &Run) -> BoxStream<'static, Result<Bucket>> {
    let by: Vec<_> = keys.iter().copied().map(SortColumn::partition).collect();
    let (store, mut open, mut last) = (run.store.clone(), Bucket::default(), None::<Vec<SortKey>>);
    let mut cut = move |block: Option<Block>| -> Result<Option<Bucket>> {
        let Some(block) = block else { return Ok(Some(std::mem::take(&mut open))) };
        let continuing = last.as_ref().map_or(Ok(0), |last| rows_equal_to(last, &block, &by))?;
        last = Some(SortKey::all(&block.slice(block.rows - 1..block.rows), &by)?);
        if continuing > 0 {
            open.pieces.push(store.keep(block.slice(0..continuing))?);
        }
        if continuing == block.rows {
            return Ok(None);
        }
        let rest = Bucket { pieces: vec![store.keep(block.slice(continuing..block.rows))?] };
        Ok(Some(std::mem::replace(&mut open, rest)))
    };
    let blocks = blocks.map_ok(Some).chain(stream::iter([Ok(None)]));
    blocks
        .try_filter_map(move |block| {
            std::future::ready(cut(block).map(|closed| closed.filter(|bucket| !bucket.is_empty())))
        })
        .boxed()
}

/// How many rows at the start of `block` have the key of the one row of `last`.
fn rows_equal_to(last: &[SortKey], block: &Block, by: &[SortColumn]) -> Result<usize> {
    let keys = SortKey::all(block, by)?;
    Ok((0..block.rows).take_while(|&row| SortKey::compare(last, 0, &keys, row).0.is_eq()).count())
}
