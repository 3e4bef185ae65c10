//! One call of a user function in a statement: the client of the protocol.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use arrow::array::ArrayRef;
use datafusion::logical_expr::ColumnarValue;
use itertools::Itertools;
use parking_lot::Mutex;

use super::launch::Launch;
use super::wire::{Operation, Reply, Request};
use super::worker::Worker;
use super::{Definition, Host, Kind, Watch};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Stateful, Typed};
use crate::types::Type;

/// How a function's value depends on more than its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    Pure,
    Volatile,
    /// It remembers earlier rows, so one object in one worker has to see them all, in order.
    Stateful,
}

/// Sends a function's requests to workers, and words their failures.
pub struct Client {
    name: String,
    host: Arc<Host>,
    launch: Arc<Launch>,
    watch: Watch,
    /// The first, which stops the requests of other threads too.
    failure: OnceLock<Error>,
}

/// What a worker must be told before it can run the call. It forgets the call once this is gone.
pub struct Binding {
    id: u32,
    definition: Arc<Definition>,
    args: Vec<Typed>,
}

pub struct Instance {
    client: Client,
    binding: Arc<Binding>,
    pub returns: Type,
    pub nature: Nature,
    /// The worker that a stateful function keeps from its first row on.
    own_worker: Mutex<Option<Worker>>,
}

impl Client {
    pub fn new(name: &str, host: Arc<Host>, launch: Launch) -> Self {
        Self { name: name.into(), watch: host.watch(), host, launch: Arc::new(launch), failure: OnceLock::new() }
    }

    /// Runs `work` on the worker in `slot`, or on any other, which it leaves there if it is still of use.
    fn with_worker<T>(&self, slot: &mut Option<Worker>, work: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        let attempt = || {
            let mut worker = slot.take().map_or_else(|| self.host.borrow_worker(&self.launch, &self.watch), Ok)?;
            let outcome = work(&mut worker);
            self.host.record(&self.name, std::mem::take(&mut worker.printed));
            *slot = Some(worker).filter(|worker| !worker.is_busy);
            outcome
        };
        self.check().and_then(|()| attempt()).map_err(|error| match error.kind() {
            ErrorKind::Cancelled => {
                self.host.end_idle_workers();
                error
            }
            _ => self.failure.get_or_init(|| error.within(format_args!("the function {} failed", self.name))).clone(),
        })
    }

    pub fn with_any_worker<T>(&self, work: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        let mut slot = None;
        let outcome = self.with_worker(&mut slot, work);
        slot.into_iter().for_each(|worker| self.host.return_worker(worker));
        outcome
    }

    pub fn exchange(&self, worker: &mut Worker, request: &Request) -> Result<Reply> {
        worker.exchange(request, &|| self.check())
    }

    fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or_else(&self.watch, Err)
    }
}

impl Binding {
    fn send(self: &Arc<Self>, client: &Client, worker: &mut Worker) -> Result<Reply> {
        let finished = worker.bound.extract_if(.., |(_, binding)| binding.strong_count() == 0).collect_vec();
        let request = Request::new(Operation::Bind, |request| {
            request.count(finished.len());
            finished.iter().for_each(|(id, _)| request.count(*id as usize));
            request.count(self.id as usize);
            request.text(&self.definition.class);
            request.byte(self.definition.kind as u8);
            request.ty(self.definition.returns.as_ref().unwrap_or(&Type::Void));
            request.count(self.args.len());
            self.args.iter().try_for_each(|arg| {
                request.ty(&arg.ty);
                request.byte(arg.constant().is_some());
                arg.constant().map_or(Ok(()), |value| request.column(&value.to_array()?, &arg.ty))
            })
        })?;
        let reply = client.exchange(worker, &request)?;
        worker.bound.push((self.id, Arc::downgrade(self)));
        Ok(reply)
    }
}

impl Instance {
    pub fn bind(client: Client, definition: Arc<Definition>, args: &[Typed]) -> Result<Self> {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let binding = Arc::new(Binding { id: CALLS.fetch_add(1, Ordering::Relaxed), definition, args: args.to_vec() });
        let (returns, nature) = client.with_any_worker(|worker| {
            let mut reply = binding.send(&client, worker)?;
            Ok((reply.ty()?, reply.byte()?))
        })?;
        let nature = [Nature::Pure, Nature::Volatile].get(usize::from(nature)).copied().unwrap_or(Nature::Stateful);
        Ok(Self { client, binding, returns, nature, own_worker: Mutex::default() })
    }

    /// Sends the call's id and what `write` adds, and reads a column of `rows` values of `ty`.
    pub fn ask(
        &self,
        operation: Operation,
        write: impl FnOnce(&mut Request) -> Result<()>,
        ty: &Type,
        rows: usize,
    ) -> Result<ArrayRef> {
        let work = |worker: &mut Worker| {
            let request = Request::new(operation, |request| {
                request.count(self.binding.id as usize);
                write(request)
            })?;
            if !worker.bound.iter().any(|(id, binding)| *id == self.binding.id && binding.strong_count() > 0) {
                self.binding.send(&self.client, worker)?;
            }
            self.client.exchange(worker, &request)?.column(ty, rows)
        };
        match self.nature {
            Nature::Stateful => self.client.with_worker(&mut self.own_worker.lock(), work),
            _ => self.client.with_any_worker(work),
        }
    }

    /// Those of `args` that a worker does not have from the binding, with their types.
    pub fn varying<'a, T>(&'a self, args: &'a [T]) -> impl Iterator<Item = (&'a T, &'a Type)> {
        args.iter()
            .zip(&self.binding.args)
            .filter(|(_, arg)| arg.constant().is_none())
            .map(|(value, arg)| (value, &arg.ty))
    }

    pub fn varying_types(&self) -> impl Iterator<Item = &Type> {
        self.varying(&self.binding.args).map(|(_, ty)| ty)
    }

    pub fn call(&self, args: &[ColumnarValue], rows: usize) -> Result<ArrayRef> {
        let write = |request: &mut Request| {
            request.count(rows);
            self.varying(args).try_for_each(|(values, ty)| request.column(&values.to_array(rows)?, ty))
        };
        self.ask(Operation::Call, write, &self.returns, rows)
    }

    /// Lets others have the worker. A plan that runs again binds the call again, and so starts afresh.
    fn release_worker(&self) {
        if let Some(mut worker) = self.own_worker.lock().take() {
            worker
                .bound
                .iter_mut()
                .filter(|(id, _)| *id == self.binding.id)
                .for_each(|bound| bound.1 = Default::default());
            self.client.host.return_worker(worker);
        }
    }
}

impl Stateful for Instance {
    fn makes_rows(&self) -> bool {
        self.binding.definition.kind == Kind::Table
    }

    fn last_rows(&self) -> Result<ArrayRef> {
        let rows = self.ask(Operation::Close, |_| Ok(()), &self.returns, 1);
        self.release_worker();
        rows
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.release_worker();
    }
}
