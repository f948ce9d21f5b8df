//! What the terminal can do, and how to keep data from commanding it.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

#[derive(Clone, Copy)]
pub enum Colour {
    Red = 31,
    Green = 32,
    Yellow = 33,
    Blue = 34,
    Magenta = 35,
    Cyan = 36,
    Grey = 90,
}

impl Colour {
    pub fn paint(self, text: &str) -> String {
        format!("\x1b[{}m{text}\x1b[0m", self as u8)
    }
}

pub fn takes_colour(stream: &impl IsTerminal) -> bool {
    let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !refused && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

#[derive(Clone, Copy)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

/// The size of the terminal that stdout is, if it is one.
pub fn size() -> Option<Size> {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok()?;
    (size.ws_col > 0).then_some(Size { columns: size.ws_col, rows: size.ws_row })
}

/// Spells out control characters as `cat -v` does, except tabs and line feeds.
pub fn visible(text: &str) -> Cow<'_, str> {
    let commands = |c: char| c.is_control() && c != '\t' && c != '\n';
    if !text.contains(commands) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if commands(c) {
            shown.push_str(if c.is_ascii() { "^" } else { "M-^" });
            shown.push(char::from((c as u8 & 0x7f) ^ 0x40));
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// Makes all that is written [`visible`], when the destination is a terminal.
pub struct Guarded<W: Write> {
    destination: W,
    decoder: Option<encoding_rs::Decoder>,
}

impl<W: Write> Guarded<W> {
    pub fn new(destination: W, is_terminal: bool) -> Self {
        Self { destination, decoder: is_terminal.then(|| encoding_rs::UTF_8.new_decoder_without_bom_handling()) }
    }
}

impl<W: Write> Write for Guarded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(decoder) = &mut self.decoder else { return self.destination.write(bytes) };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let (_, read, _) = decoder.decode_to_string(bytes, &mut text, false);
        self.destination.write_all(visible(&text).as_bytes())?;
        Ok(read)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.destination.flush()
    }
}

pub fn stdout() -> Guarded<io::Stdout> {
    Guarded::new(io::stdout(), io::stdout().is_terminal())
}
