//! Ben-Haim and Tom-Tov's streaming histogram: when there are too many bins, the two closest become one.

use serde::{Deserialize, Serialize};

use crate::functions::math::JavaRandom;

/// Up to this many bins, each value is placed as it comes, which gives Hive's bins exactly. That costs a pass over
/// the bins, so a larger histogram takes its values in bulk. Both are exact while no bins have had to merge.
const MOST_BINS_ONE_BY_ONE: usize = 256;

/// A centre and a height.
type Bin = (f64, f64);

#[derive(Serialize, Deserialize)]
pub(super) struct Histogram {
    /// In order of their centres after each `settle`.
    bins: Vec<Bin>,
    /// Chooses among pairs that are equally close, with Hive's seed.
    random: JavaRandom,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { bins: Vec::new(), random: JavaRandom::new(31183) }
    }
}

impl Histogram {
    pub(super) fn add(&mut self, x: f64, most: usize) {
        self.bins.push((x, 1.0));
        if self.bins.len() > if most <= MOST_BINS_ONE_BY_ONE { most } else { most.saturating_mul(2) } {
            self.settle(most);
        }
    }

    pub(super) fn merge(&mut self, other: Histogram, most: usize) {
        self.bins.extend(other.bins);
        if self.bins.len() > most {
            self.settle(most);
        }
    }

    pub(super) fn bins(&mut self, most: usize) -> &[Bin] {
        self.settle(most);
        &self.bins
    }

    pub(super) fn heap_size(&self) -> usize {
        self.bins.capacity() * size_of::<Bin>()
    }

    /// Interpolates between the centres of the bin that reaches `fraction` and the one before it.
    pub(super) fn quantile(bins: &[Bin], fraction: f64) -> f64 {
        let total: f64 = bins.iter().map(|(_, height)| height).sum();
        let (mut below, mut previous) = (0.0, None);
        for &(centre, height) in bins {
            if (below + height) / total >= fraction {
                return previous.map_or(centre, |from| from + (fraction * total - below) * (centre - from) / height);
            }
            (below, previous) = (below + height, Some(centre));
        }
        previous.unwrap_or(f64::NAN)
    }

    fn settle(&mut self, most: usize) {
        self.bins.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.bins.dedup_by(|next, bin| (next.0 == bin.0).then(|| bin.1 += next.1).is_some());
        while self.bins.len() > most {
            if most <= MOST_BINS_ONE_BY_ONE { self.join_closest() } else { self.join_close(self.bins.len() - most) }
        }
    }

    fn gaps(&self) -> Vec<f64> {
        self.bins.windows(2).map(|pair| pair[1].0 - pair[0].0).collect()
    }

    fn join_closest(&mut self) {
        let gaps = self.gaps();
        let (mut closest, mut ties) = (0, 1.0);
        for (index, gap) in gaps.iter().enumerate().skip(1) {
            if *gap < gaps[closest] {
                (closest, ties) = (index, 1.0);
            } else if *gap == gaps[closest] {
                ties += 1.0;
                if self.random.next_double() <= 1.0 / ties {
                    closest = index;
                }
            }
        }
        let next = self.bins.remove(closest + 1);
        absorb(&mut self.bins[closest], next);
    }

    /// Joins up to `excess` of the closest pairs, each bin at most once.
    fn join_close(&mut self, mut excess: usize) {
        let widest = *self.gaps().select_nth_unstable_by(excess - 1, f64::total_cmp).1;
        let mut just_joined = false;
        self.bins.dedup_by(|next, bin| {
            just_joined = !just_joined && excess > 0 && (next.0 - bin.0).total_cmp(&widest).is_le();
            if just_joined {
                absorb(bin, *next);
                excess -= 1;
            }
            just_joined
        });
    }
}

fn absorb(bin: &mut Bin, other: Bin) {
    let height = bin.1 + other.1;
    *bin = (bin.0 * (bin.1 / height) + other.0 / height * other.1, height);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_stay_close_in_bounded_memory() {
        for most in [100, 1000] {
            let mut histogram = Histogram::default();
            (0..20_000).for_each(|n| histogram.add(f64::from(n * 7919 % 20_000), most));
            assert!(histogram.heap_size() <= 4 * most * size_of::<Bin>());
            let median = Histogram::quantile(histogram.bins(most), 0.5);
            assert!((median - 10_000.0).abs() < 40_000.0 / most as f64, "{median} with {most} bins");
        }
    }

    #[test]
    fn infinities_and_nan_do_not_stop_bins_from_joining() {
        let mut histogram = Histogram::default();
        [f64::NAN, f64::INFINITY, f64::NEG_INFINITY].iter().cycle().take(3000).for_each(|x| histogram.add(*x, 300));
        assert_eq!(histogram.bins(300).iter().map(|(_, height)| height).sum::<f64>(), 3000.0);
    }
}
