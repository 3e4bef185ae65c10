//! Shows that a long statement is at work.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// A bar on standard error, from a second after it is made until it is dropped.
pub struct Progress {
    stop: Sender<()>,
    painter: Option<JoinHandle<()>>,
}

impl Progress {
    pub fn start() -> Self {
        let started = Instant::now();
        let (stop, stopped) = mpsc::channel();
        let painter = thread::spawn(move || {
            let goes_on = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                let bar = ProgressBar::new_spinner().with_style(style()).with_elapsed(started.elapsed());
                while goes_on(TICK) {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        });
        Self { stop, painter: Some(painter) }
    }
}

/// A mark that sweeps to and fro.
fn style() -> ProgressStyle {
    const PLACES: usize = 17;
    let places = (0..PLACES).chain((0..=PLACES).rev());
    let frames: Vec<_> = places.map(|at| format!("{}<=>{}", " ".repeat(at), " ".repeat(PLACES - at))).collect();
    let style = ProgressStyle::with_template("[{spinner}] {elapsed}, Ctrl-C cancels");
    style
        .unwrap_or_else(|_| ProgressStyle::default_spinner())
        .tick_strings(&frames.iter().map(|frame| &**frame).collect::<Vec<_>>())
}

impl Drop for Progress {
    fn drop(&mut self) {
        _ = self.stop.send(());
        self.painter.take().map(JoinHandle::join);
    }
}

/// Takes the bar away before the first byte is written, since the two may share a screen.
pub struct AfterProgress<'a> {
    pub progress: Option<Progress>,
    pub out: &'a mut dyn Write,
}

impl Write for AfterProgress<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.progress = None;
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
