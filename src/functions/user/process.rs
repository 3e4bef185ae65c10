//! A child process that cannot outlive us, and what it prints.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Leads a child's process group, and kills the group when its own input closes. So the child and all that the child
/// has started end when this is dropped, and even after a `kill -9` of hivelite.
pub struct Warden(Child);

impl Warden {
    /// The child is outside the terminal's group: Ctrl-C reaches only us, and we decide what ends.
    pub fn spawn(mut command: Command) -> io::Result<(Child, Self)> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read _; kill -s KILL 0"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let warden = Self(shell.process_group(0).spawn()?);
        Ok((command.process_group(warden.0.id() as i32).spawn()?, warden))
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // SAFETY: the warden has not been waited for, so its id is still that of the group that we made.
        unsafe { libc::killpg(self.0.id() as i32, libc::SIGKILL) };
        _ = self.0.wait();
    }
}

/// A child under a warden, which is also waited for when it is dropped.
pub(super) struct Process {
    pub child: Child,
    _warden: Warden,
}

impl Process {
    pub fn spawn(command: Command) -> io::Result<Self> {
        Warden::spawn(command).map(|(child, _warden)| Self { child, _warden })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The end of what a process has printed.
#[derive(Default)]
pub struct Printed {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Printed {
    const KEPT_BYTES: usize = 4096;

    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        let surplus = self.bytes.len().saturating_sub(Self::KEPT_BYTES);
        self.bytes.drain(..surplus);
        self.is_cut |= surplus > 0;
    }

    pub fn append(&mut self, later: Printed) {
        self.push(&later.bytes);
        self.is_cut |= later.is_cut;
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<_> = String::from_utf8_lossy(&self.bytes).lines().map(String::from).collect();
        if self.is_cut
            && let Some(first) = lines.first_mut()
        {
            first.insert_str(0, "...");
        }
        lines
    }

    /// `message`, and below it what was printed.
    pub fn below(&self, message: String) -> String {
        [vec![message], self.lines()].concat().join("\n")
    }
}
