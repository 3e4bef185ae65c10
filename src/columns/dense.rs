//! The groups of numbers that lie close together, such as dates and codes, found without a hash.

use itertools::Itertools;

/// A table of this many stays in the processor's nearest caches.
const MOST_NUMBERS: usize = 16_384;

#[derive(Default)]
pub(super) struct Dense {
    lowest: i64,
    /// For each number from `lowest` on, one more than its group, or 0.
    groups: Vec<u32>,
    is_too_sparse: bool,
}

impl Dense {
    pub fn size(&self) -> usize {
        4 * self.groups.capacity()
    }

    /// Gives each number its group, unless one has none here.
    pub fn all_known(&self, numbers: &[i64], ids: &mut [usize]) -> bool {
        numbers.iter().zip(ids).all(|(number, id)| match self.groups.get(number.wrapping_sub(self.lowest) as usize) {
            None | Some(0) => false,
            Some(group) => {
                *id = *group as usize - 1;
                true
            }
        })
    }

    pub fn learn(&mut self, numbers: &[i64], ids: &[usize]) {
        if self.is_too_sparse {
            return;
        }
        let known = self.groups.len().checked_sub(1).map(|last| [self.lowest, self.lowest + last as i64]);
        let all = numbers.iter().copied().chain(known.into_iter().flatten());
        let Some((lowest, highest)) = all.minmax().into_option() else { return };
        if highest.abs_diff(lowest) >= MOST_NUMBERS as u64 {
            *self = Self { is_too_sparse: true, ..Self::default() };
            return;
        }
        let added_below = known.map_or(0, |_| (self.lowest - lowest) as usize);
        self.groups.splice(..0, std::iter::repeat_n(0, added_below));
        self.groups.resize((highest - lowest) as usize + 1, 0);
        self.lowest = lowest;
        numbers.iter().zip(ids).for_each(|(number, id)| self.groups[(number - lowest) as usize] = *id as u32 + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_grows_both_ways_until_the_numbers_are_far_apart() {
        for start in [i64::MIN, -3, i64::MAX - 9] {
            let (mut dense, mut ids) = (Dense::default(), [9; 3]);
            let numbers = [start + 5, start, start + 9];
            for (id, number) in numbers.into_iter().enumerate() {
                assert!(!dense.all_known(&numbers, &mut ids));
                dense.learn(&[number], &[id]);
            }
            assert!(dense.all_known(&numbers, &mut ids) && ids == [0, 1, 2]);
            assert!(!dense.all_known(&[start + 1], &mut ids) && !dense.all_known(&[start.wrapping_sub(1)], &mut ids));
            dense.learn(&[1 << 40], &[3]);
            assert!(!dense.all_known(&numbers, &mut ids) && dense.size() == 0);
        }
    }
}
