//! Random numbers. A seed gives the sequence of `java.util.Random`, as it does in Hive.

use std::sync::Arc;

use arrow::array::Float64Array;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::functions::adapters::Batch;
use crate::functions::{Call, Function, Scalar};
use crate::types::Type;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::scalar("rand([seed])", "A random number from 0 up to 1. A seed makes the sequence repeatable.", rand)
            .alias("random")
            .example("rand(3)", "0.731057369148862"),
    ]
}

fn rand(call: &Call) -> Result<Scalar> {
    let params = vec![Type::BigInt; call.arity(0..=1)?];
    let shared = Mutex::new(None);
    let kernel = Scalar::kernel(params, Type::Double, move |args, rows| {
        let batch = Batch::new(args, rows, &[true])?;
        let seeds = batch.columns::<Option<i64>>(0)?;
        let mut sequence = shared.lock();
        let numbers = (0..rows).map(|row| {
            // Only the first row's seed counts.
            let seed = || seeds.first().map_or_else(rand::random, |seeds| seeds.get(row).unwrap_or(0));
            sequence.get_or_insert_with(|| JavaRandom::new(seed())).next_double()
        });
        Ok(Arc::new(Float64Array::from_iter_values(numbers)))
    });
    Ok(kernel.volatile())
}

/// The 48-bit linear congruential generator that Java specifies.
#[derive(Serialize, Deserialize)]
pub struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    const MASK: u64 = (1 << 48) - 1;

    pub fn new(seed: i64) -> Self {
        Self((seed as u64 ^ Self::MULTIPLIER) & Self::MASK)
    }

    pub fn next_double(&mut self) -> f64 {
        ((self.next_bits(26) << 27) + self.next_bits(27)) as f64 / (1_u64 << 53) as f64
    }

    fn next_bits(&mut self, bits: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & Self::MASK;
        self.0 >> (48 - bits)
    }
}
