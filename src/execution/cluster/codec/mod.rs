//! An optimized plan as plain data, and back.
//!
//! A kernel is a closure and cannot be sent. Its recipe is, and the executor has the function's binder make it again.

mod expr;
mod function;
mod plan;
mod scan;
mod value;

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::plan::Plan;
use crate::error::{Error, Result};
use crate::execution::Engine;
use crate::execution::buckets::Bucket;
use crate::functions::user::Host;

/// The shell's side.
pub struct Encoder<'a> {
    /// Reads the tables that only the shell has.
    pub engine: &'a Engine,
    /// A scan reads this share, from 0, of so many.
    pub share: (usize, usize),
    /// How many bytes of such tables the job has so far.
    pub sent_bytes: usize,
}

/// The executor's side.
pub struct Decoder<'a> {
    pub engine: &'a Engine,
    /// None if the user's code may not run.
    pub host: Option<&'a Arc<Host>>,
    /// The rows from each earlier stage.
    pub received: HashMap<usize, Bucket>,
}

impl Decoder<'_> {
    fn host_for(&self, code: &str) -> Result<Arc<Host>> {
        let refusal = || Error::semantic(format!("this executor may not run {code}"));
        self.host.cloned().ok_or_else(|| refusal().with_help("start the executors with --allow-user-code"))
    }
}

pub fn to_bytes(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_vec(value).map_err(|cause| Error::internal(format!("cannot encode a message: {cause}")))
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|cause| Error::internal(format!("cannot decode a message: {cause}")))
}

fn all<T, U>(items: impl IntoIterator<Item = T>, convert: impl FnMut(T) -> Result<U>) -> Result<Vec<U>> {
    items.into_iter().map(convert).collect()
}

/// The place of `item` in one of the codec's tables.
fn place<T: PartialEq + std::fmt::Debug>(table: &[T], item: &T) -> Result<usize> {
    table.iter().position(|known| known == item).ok_or_else(|| unknown(format_args!("{item:?}")))
}

fn unknown(what: impl std::fmt::Display) -> Error {
    Error::internal(format!("{what} cannot be sent to a cluster"))
}
