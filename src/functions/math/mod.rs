//! Mathematical functions.

mod elementary;
mod hash;
mod number_format;
mod radix;
mod random;
mod rounding;

pub(super) use random::JavaRandom;

use super::Function;

pub(super) fn functions() -> Vec<Function> {
    let families = [
        elementary::functions,
        rounding::functions,
        radix::functions,
        number_format::functions,
        random::functions,
        hash::functions,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}
