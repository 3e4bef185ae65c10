//! What a session's user functions and scripts share: its added files, its idle workers, and what they printed.

use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::launch::Launch;
use super::worker::Worker;
use super::{Printed, Resource};
use crate::error::Result;

/// Fails from the moment at which the user interrupts the statement that it was made in.
pub type Watch = Box<dyn Fn() -> Result<()> + Send + Sync>;

pub struct Host {
    watch: Box<dyn Fn() -> Watch + Send + Sync>,
    added: Mutex<Vec<Resource>>,
    /// The most recently used last.
    idle: Mutex<Vec<Worker>>,
    printed: Mutex<BTreeMap<String, Printed>>,
}

impl Default for Host {
    /// One that nothing interrupts.
    fn default() -> Self {
        Self::new(|| Box::new(|| Ok(())))
    }
}

impl Host {
    pub fn new(watch: impl Fn() -> Watch + Send + Sync + 'static) -> Self {
        Self { watch: Box::new(watch), added: Mutex::default(), idle: Mutex::default(), printed: Mutex::default() }
    }

    pub fn set_added(&self, added: Vec<Resource>) {
        *self.added.lock() = added;
    }

    pub fn added(&self) -> Vec<Resource> {
        self.added.lock().clone()
    }

    /// Keeps what the function or script `name` has printed, for [`Self::take_notices`].
    pub fn record(&self, name: &str, printed: Printed) {
        if !printed.is_empty() {
            self.printed.lock().entry(name.into()).or_default().append(printed);
        }
    }

    /// The last lines that each function and script has printed since the last call.
    pub fn take_notices(&self) -> Vec<String> {
        let printed = mem::take(&mut *self.printed.lock());
        let lines =
            |(name, printed): (String, Printed)| printed.lines().into_iter().map(move |line| format!("{name}: {line}"));
        printed.into_iter().flat_map(lines).collect()
    }

    pub(super) fn watch(&self) -> Watch {
        (self.watch)()
    }

    pub(super) fn borrow_worker(&self, launch: &Arc<Launch>, watch: &Watch) -> Result<Worker> {
        let mut idle = self.idle.lock();
        idle.retain_mut(Worker::is_alive);
        if let Some(index) = idle.iter().rposition(|worker| worker.launch == *launch) {
            return Ok(idle.remove(index));
        }
        drop(idle);
        Worker::start(launch.clone(), watch)
    }

    /// Each set of files needs workers of its own. Only those of the last few sets are kept.
    pub(super) fn return_worker(&self, worker: Worker) {
        const KEPT_LAUNCHES: usize = 4;
        let mut idle = self.idle.lock();
        idle.push(worker);
        let launches = idle.iter().rev().map(|worker| worker.launch.clone()).unique().take(KEPT_LAUNCHES).collect_vec();
        idle.retain(|worker| launches.contains(&worker.launch));
    }

    pub(super) fn end_idle_workers(&self) {
        self.idle.lock().clear();
    }
}
