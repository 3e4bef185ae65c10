//! Deals rows out to buckets that follow each other in sort order.

use arrow::array::UInt32Array;
use rayon::prelude::*;

use super::scatter::Dealer;
use super::{Bucket, Piece, SMALL_ROWS, merge, stretches};
use crate::columns::{Block, Order, SortColumn, SortKey};
use crate::error::Result;
use crate::execution::run::Run;

const MOST_BUCKETS: usize = 4096;
const SAMPLES_PER_BUCKET: usize = 24;

/// Sorting each of the buckets on its own sorts `input`, stably. None is empty. They are of nearly equal size however
/// skewed the keys are, because rows that tie are told apart by their place in the input.
pub fn by_range(input: Bucket, by: &[SortColumn], run: &Run) -> Result<Vec<Bucket>> {
    let rows = input.rows();
    let by_rows = (rows / SMALL_ROWS).min(256.max(rows / (8 * SMALL_ROWS)));
    let count = by_rows.max(input.size() / (run.share() / 2).max(1)).min(MOST_BUCKETS).min(rows);
    if count <= 1 {
        return Ok(if input.is_empty() { vec![] } else { vec![input] });
    }
    let mut next_place = 0;
    let place = |piece: Piece| {
        next_place += piece.rows;
        (next_place - piece.rows, piece)
    };
    let pieces: Vec<_> = input.pieces.into_iter().map(place).collect();
    let splitters = Splitters::sample(&pieces, by, rows, count)?;
    let deal = |stretch: Vec<(usize, Piece)>| {
        let mut dealer = Dealer::new(run, count);
        for (place, piece) in stretch {
            let block = piece.load()?;
            let targets = splitters.buckets(&SortKey::all(&block, by)?, place, block.rows);
            dealer.push(block, targets.into_iter())?;
        }
        dealer.finish()
    };
    let parts =
        stretches(pieces, run.threads, |(_, piece)| piece.rows).into_par_iter().map(deal).collect::<Result<_>>()?;
    Ok(merge(parts).into_iter().filter(|bucket| !bucket.is_empty()).collect())
}

/// Words with a bit to spare, so that the sign of a difference compares two without a branch.
fn signed_words(key: &SortKey, rows: usize) -> Vec<i128> {
    key.words(rows, 0).into_iter().map(|word| (word >> 1) as i128).collect()
}

/// The first row of every bucket but the first.
struct Splitters {
    keys: Vec<SortKey>,
    words: Vec<i128>,
    places: Vec<usize>,
}

impl Splitters {
    fn sample(pieces: &[(usize, Piece)], by: &[SortColumn], rows: usize, buckets: usize) -> Result<Self> {
        // An odd stride does not fall in step with the usual periods of data.
        let stride = (rows / (buckets * SAMPLES_PER_BUCKET)) | 1;
        let sample_piece = |(place, piece): &(usize, Piece)| {
            let rows = (place.next_multiple_of(stride) - place..piece.rows).step_by(stride).map(|row| row as u32);
            let keys = piece.load()?.select(by.iter().map(|column| column.index));
            Ok(keys.take(&UInt32Array::from_iter_values(rows))?.compact())
        };
        let sample = Block::concat(pieces.par_iter().map(sample_piece).collect::<Result<_>>()?)?;
        let by: Vec<_> = by.iter().enumerate().map(|(index, column)| SortColumn { index, ..*column }).collect();
        let order = Order::new(&SortKey::all(&sample, &by)?, sample.rows);
        let chosen =
            UInt32Array::from_iter_values((1..buckets).map(|bucket| order.rows[bucket * sample.rows / buckets]));
        let keys = SortKey::all(&sample.take(&chosen)?, &by)?;
        let places = chosen.values().iter().map(|&row| row as usize * stride).collect();
        Ok(Self { words: signed_words(&keys[0], chosen.len()), keys, places })
    }

    /// The bucket of each row of a block that starts at `place` in the input.
    fn buckets(&self, keys: &[SortKey], place: usize, rows: usize) -> Vec<u16> {
        let words = signed_words(&keys[0], rows);
        let bucket = |(row, (&word, below)): (usize, (&i128, u16))| {
            let mut low = usize::from(below);
            if self.words.get(low) == Some(&word) {
                let mut high = self.words.partition_point(|&splitter| splitter <= word);
                while low < high {
                    let middle = low.midpoint(high);
                    let order = SortKey::compare(&self.keys, middle, keys, row).0;
                    if order.then(self.places[middle].cmp(&(place + row))).is_le() {
                        low = middle + 1
                    } else {
                        high = middle
                    }
                }
            }
            low as u16
        };
        words.iter().zip(self.count_below(&words)).enumerate().map(bucket).collect()
    }

    /// How many splitters are less than each word. The binary searches go in step, so none waits for its own last load.
    fn count_below(&self, words: &[i128]) -> Vec<u16> {
        let mut counts = vec![0u16; words.len()];
        for (words, counts) in words.chunks(1024).zip(counts.chunks_mut(1024)) {
            let mut candidates = self.words.len() as u16 + 1;
            while candidates > 1 {
                let half = candidates / 2;
                let splitters = &self.words[usize::from(half) - 1..];
                for (count, word) in counts.iter_mut().zip(words) {
                    *count += half & (splitters[usize::from(*count)].wrapping_sub(*word) >> 127) as u16;
                }
                candidates -= half;
            }
        }
        counts
    }
}
