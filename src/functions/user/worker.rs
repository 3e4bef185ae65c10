//! One worker process, and the exchange of a request for a reply.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::instance::Binding;
use super::launch::Launch;
use super::process::Process;
use super::wire::{Reply, Request};
use super::{Folder, Printed, Watch};
use crate::error::{Error, Result};

/// How soon an interrupt is noticed.
const POLL_MILLISECONDS: i32 = 20;

/// How long a worker may take to flush its files and exit by itself.
const GRACE: Duration = Duration::from_millis(500);

pub struct Worker {
    pub launch: Arc<Launch>,
    /// The calls that it has bound, by their ids.
    pub bound: Vec<(u32, Weak<Binding>)>,
    pub printed: Printed,
    /// A request has had no reply: it is running, or was given up.
    pub is_busy: bool,
    /// Its standard input, which carries requests and replies, so that nothing that it prints gets among them.
    channel: UnixStream,
    /// Its standard output and standard error.
    output: UnixStream,
    process: Process,
    _folder: Folder,
}

impl Worker {
    pub fn start(launch: Arc<Launch>, watch: &Watch) -> Result<Self> {
        let (mut command, folder) = launch.command(watch)?;
        let spawn = || {
            let ((channel, its_channel), (output, its_output)) = (UnixStream::pair()?, UnixStream::pair()?);
            channel.set_nonblocking(true).and(output.set_nonblocking(true))?;
            let its_output = OwnedFd::from(its_output);
            command.stdin(OwnedFd::from(its_channel)).stdout(its_output.try_clone()?).stderr(its_output);
            Ok((channel, output, Process::spawn(command)?))
        };
        let (channel, output, process) = spawn().map_err(|cause| launch.cannot_start(cause))?;
        let (bound, printed) = Default::default();
        Ok(Self { launch, bound, printed, is_busy: false, channel, output, process, _folder: folder })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.child.try_wait(), Ok(None))
    }

    pub fn exchange(&mut self, request: &Request, watch: &dyn Fn() -> Result<()>) -> Result<Reply> {
        let (mut unsent, mut received) = (request.frame(), Vec::new());
        self.is_busy = true;
        while !Reply::is_whole(&received) {
            watch()?;
            match self.transfer(&mut unsent, &mut received) {
                Ok(()) => self.read_output(),
                Err(_) => return Err(self.obituary()),
            }
        }
        self.is_busy = false;
        Reply::new(received)
    }

    /// Moves what bytes it can, after waiting a moment for that. Fails if the worker is gone.
    fn transfer(&mut self, unsent: &mut &[u8], received: &mut Vec<u8>) -> io::Result<()> {
        let wanted = if unsent.is_empty() { libc::POLLIN } else { libc::POLLOUT };
        let mut streams = [(&self.channel, wanted), (&self.output, libc::POLLIN)]
            .map(|(stream, events)| libc::pollfd { fd: stream.as_raw_fd(), events, revents: 0 });
        // SAFETY: the pointer and the count are those of `streams`.
        unsafe { libc::poll(streams.as_mut_ptr(), streams.len() as _, POLL_MILLISECONDS) };
        // A child of the worker may hold the channel open after it.
        if streams[0].revents == 0 && !self.is_alive() {
            return Err(ErrorKind::BrokenPipe.into());
        }
        let moved = match unsent.is_empty() {
            true => self.channel.read_to_end(received).and(Err(ErrorKind::UnexpectedEof.into())),
            false => self.channel.write(unsent).map(|sent| *unsent = &unsent[sent..]),
        };
        moved.or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(()) } else { Err(error) })
    }

    fn read_output(&mut self) {
        const MOST_AT_ONCE: u64 = 1 << 20;
        let mut bytes = Vec::new();
        _ = (&self.output).take(MOST_AT_ONCE).read_to_end(&mut bytes);
        self.printed.push(&bytes);
    }

    fn await_exit(&mut self) {
        let start = Instant::now();
        while self.is_alive() && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn obituary(&mut self) -> Error {
        self.await_exit();
        self.read_output();
        let how = self.process.child.try_wait().ok().flatten().map(|status| format!(" ({status})")).unwrap_or_default();
        Error::execution(std::mem::take(&mut self.printed).below(format!("its process ended{how}")))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if !self.is_busy && self.channel.shutdown(Shutdown::Both).is_ok() {
            self.await_exit();
        }
    }
}
