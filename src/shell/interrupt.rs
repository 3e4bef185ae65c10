//! Signals. Ctrl-C fails the running statement, and one that ends the process first clears its temporary folders away.

use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::error::{Error, Result};
use crate::execution::Interrupter;
use crate::temporary::remove_all_then;

/// What shells report for a command that SIGINT ended.
pub const EXIT_STATUS: u8 = 130;

static PRESSES: AtomicUsize = AtomicUsize::new(0);

/// A script that does not stop is ended by the third press. The prompt never is, since it holds the user's tables.
pub fn watch(interrupter: Interrupter, at_prompt: bool) -> Result<()> {
    on_signals(move || {
        if PRESSES.fetch_add(1, Ordering::Relaxed) >= 2 && !at_prompt {
            remove_all_then(|| process::exit(EXIT_STATUS.into()));
        }
        interrupter.interrupt();
    })
}

/// For a server, which Ctrl-C ends too.
pub fn end_on_any_signal() -> Result<()> {
    on_signals(|| remove_all_then(|| process::exit(EXIT_STATUS.into())))
}

fn on_signals(interrupt: impl Fn() + Send + 'static) -> Result<()> {
    let mut signals = Signals::new([SIGINT].into_iter().chain([SIGHUP, SIGTERM].into_iter().filter(is_fatal)))
        .map_err(|cause| Error::internal(format!("cannot watch for Ctrl-C: {cause}")))?;
    thread::spawn(move || {
        for signal in &mut signals {
            if signal == SIGINT { interrupt() } else { remove_all_then(|| _ = emulate_default_handler(signal)) }
        }
    });
    Ok(())
}

/// False under `nohup`, which has the signal ignored.
fn is_fatal(signal: &i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only fills in the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(*signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_DFL
    }
}

pub fn is_pending() -> bool {
    PRESSES.load(Ordering::Relaxed) > 0
}

pub fn clear() {
    PRESSES.store(0, Ordering::Relaxed);
}

pub fn check() -> Result<()> {
    if is_pending() { Err(Error::cancelled()) } else { Ok(()) }
}

/// Standard input, read on a thread of its own so that Ctrl-C ends the wait for it.
pub struct StandardInput {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: io::Cursor<Vec<u8>>,
}

impl StandardInput {
    pub fn new(chunk_size: usize) -> Self {
        let (sender, chunks) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut buffer = vec![0; chunk_size];
            loop {
                let chunk = io::stdin().read(&mut buffer).map(|length| buffer[..length].to_vec());
                if chunk.as_ref().is_ok_and(Vec::is_empty) || sender.send(chunk).is_err() {
                    break;
                }
            }
        });
        Self { chunks, current: io::Cursor::default() }
    }
}

impl Read for StandardInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            check().map_err(io::Error::other)?;
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.current = io::Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.current.read(buffer)
    }
}
