//! Sends output that is taller than the terminal to `$PAGER`.

use std::env;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

/// `cat` stands in where `less` is not installed.
const DEFAULT_PAGER: &str = "if command -v less >/dev/null; then less -SX; else cat; fi";

pub struct Pager {
    /// Output that may yet fit on the screen.
    held: Vec<u8>,
    lines_left: usize,
    child: Option<Child>,
}

impl Pager {
    pub fn new(terminal_rows: u16) -> Self {
        // The timing line and the next prompt need room too.
        Self { held: Vec::new(), lines_left: usize::from(terminal_rows).saturating_sub(2), child: None }
    }
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(input) = self.child.as_mut().and_then(|child| child.stdin.as_mut()) {
            return input.write(bytes);
        }
        self.held.extend_from_slice(bytes);
        match self.lines_left.checked_sub(memchr::memchr_iter(b'\n', bytes).count()) {
            Some(left) => self.lines_left = left,
            None => {
                let pager = env::var_os("PAGER").filter(|pager| !pager.is_empty()).unwrap_or(DEFAULT_PAGER.into());
                self.child = Some(Command::new("sh").arg("-c").arg(pager).stdin(Stdio::piped()).spawn()?);
                let held = std::mem::take(&mut self.held);
                self.write_all(&held)?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        // A terminal that has gone away is noticed at the next prompt.
        let _ = match &mut self.child {
            Some(child) => child.wait().map(drop),
            None => io::stdout().write_all(&self.held),
        };
    }
}
