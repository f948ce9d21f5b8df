//! Stderr: messages, and the progress bar that they must not tear.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::terminal::{self, Colour};
use crate::monitor::{Level, Monitor};
use crate::settings::secrets::hide_uri_passwords;

const PROGRESS_DELAY: Duration = Duration::from_millis(500);
const PROGRESS_TICK: Duration = Duration::from_millis(100);
const STALL: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Console {
    silent: Arc<AtomicBool>,
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

impl Console {
    pub fn monitor(&self) -> Monitor {
        let console = self.clone();
        Monitor::new(move |level, message| match level {
            Level::Info => console.info(message),
            Level::Notice => console.print(message, Some(Colour::Yellow)),
        })
    }

    pub fn set_silent(&self, silent: bool) {
        self.silent.store(silent, Relaxed);
    }

    pub fn info(&self, message: &str) {
        if !self.silent.load(Relaxed) {
            self.print(message, None);
        }
    }

    pub fn print(&self, message: &str, colour: Option<Colour>) {
        let mut stderr = io::stderr();
        let message = &hide_uri_passwords(message);
        let message = if stderr.is_terminal() { terminal::visible(message) } else { message.into() };
        let line = match colour.filter(|_| terminal::takes_colour(&stderr)) {
            Some(colour) => colour.paint(&message) + "\n",
            None => format!("{message}\n"),
        };
        // With stderr closed there is nowhere to say so, and the statement should still run.
        let mut write = || drop(stderr.write_all(line.as_bytes()));
        match &*self.bar.lock() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// Shows the monitor's progress, once the work has proved long, until the result is dropped.
    pub fn watch(&self, monitor: &Monitor) -> Option<Watch> {
        if self.silent.load(Relaxed) || !io::stderr().is_terminal() {
            return None;
        }
        let (stop, stopped) = mpsc::channel();
        let (slot, monitor) = (Arc::clone(&self.bar), monitor.clone());
        let thread = thread::spawn(move || {
            let mut wait = PROGRESS_DELAY;
            let mut advanced = (0, Instant::now());
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let (done, expected) = monitor.progress();
                if done != advanced.0 {
                    advanced = (done, Instant::now());
                }
                // While a join or a sort works, or a lock is awaited, bytes say nothing of the time left.
                let is_reading = done < expected && advanced.1.elapsed() < STALL;
                draw(&mut slot.lock(), done, expected, is_reading);
                wait = PROGRESS_TICK;
            }
            if let Some(bar) = slot.lock().take() {
                bar.finish_and_clear();
            }
        });
        Some(Watch { stop, thread: Some(thread) })
    }
}

fn draw(bar: &mut Option<ProgressBar>, done: u64, expected: u64, is_reading: bool) {
    let template = if is_reading {
        "{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left"
    } else {
        "{spinner} {elapsed}"
    };
    let bar = bar.get_or_insert_with(|| ProgressBar::new(expected).with_elapsed(PROGRESS_DELAY));
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    bar.update(|state| {
        state.set_len(expected);
        state.set_pos(done);
    });
}

pub struct Watch {
    stop: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Watch {
    /// Waits until the bar is erased, so that what is printed next starts on a clean line.
    fn drop(&mut self) {
        if self.stop.send(()).is_ok() {
            self.thread.take().map(JoinHandle::join);
        }
    }
}
