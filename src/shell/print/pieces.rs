//! Turns rows into text on all cores, a bounded amount at a time and in order.

use arrow::array::RecordBatch;
use rayon::prelude::*;

use crate::error::Result;
use crate::shell::interrupt;
use crate::shell::runner::Flow;
use crate::types::Field;
use crate::types::text::Formatter;

const ROWS_IN_PIECE: usize = 1024;
/// How many rows are turned into text at a time.
const ROWS_IN_ROUND: usize = 16 * ROWS_IN_PIECE;

/// Gives `consume` what `render` makes of each piece of the rows, and returns their number.
pub fn render<T: Send>(
    batches: &mut dyn Iterator<Item = Result<RecordBatch>>,
    render: &(dyn Fn(&RecordBatch) -> T + Sync),
    consume: &mut dyn FnMut(T) -> Flow,
) -> Flow<usize> {
    let mut round = Vec::new();
    let mut finish = |round: &mut Vec<RecordBatch>, rows| {
        interrupt::check()?;
        // A small result does not start the threads.
        let texts: Vec<T> = if rows > ROWS_IN_PIECE {
            round.par_iter().map(render).collect()
        } else {
            round.iter().map(render).collect()
        };
        round.clear();
        texts.into_iter().try_for_each(&mut *consume)
    };
    let (mut count, mut finished) = (0, 0);
    for batch in batches {
        let batch = batch?;
        for start in (0..batch.num_rows()).step_by(ROWS_IN_PIECE) {
            let length = ROWS_IN_PIECE.min(batch.num_rows() - start);
            round.push(batch.slice(start, length));
            count += length;
            if count - finished >= ROWS_IN_ROUND {
                finish(&mut round, count - finished)?;
                finished = count;
            }
        }
    }
    finish(&mut round, count - finished)?;
    Ok(count)
}

pub fn formatters<'a>(batch: &'a RecordBatch, columns: &[Field]) -> Vec<Formatter<'a>> {
    batch.columns().iter().zip(columns).map(|(array, column)| Formatter::new(array, &column.ty)).collect()
}

/// Appends one value, and lets `rewrite` replace its text.
pub fn write_cell(values: &Formatter, row: usize, out: &mut String, rewrite: impl Fn(&str) -> Option<String>) {
    let start = out.len();
    values.write(row, out);
    if let Some(rewritten) = rewrite(&out[start..]) {
        out.replace_range(start.., &rewritten);
    }
}
