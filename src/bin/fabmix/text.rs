//! Makes text from a user's file safe to show.

use std::io::{self, Write};

use fabmix::screen::printable;

/// Passes bytes on as they are or, to a terminal, as printable lines.
pub struct Terminal<W> {
    out: W,
    /// What has come of the current line. `None` if `out` is no terminal.
    line: Option<Vec<u8>>,
}

impl<W: Write> Terminal<W> {
    pub fn new(out: W, is_terminal: bool) -> Self {
        Self { out, line: is_terminal.then(Vec::new) }
    }

    fn show_line(&mut self) -> io::Result<()> {
        let line = self.line.as_mut().map(std::mem::take).unwrap_or_default();
        self.out.write_all(printable(&String::from_utf8_lossy(&line)).as_bytes())
    }
}

impl<W: Write> Write for Terminal<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(line) = &mut self.line else { return self.out.write(bytes) };
        let length = memchr::memchr(b'\n', bytes);
        line.extend(&bytes[..length.unwrap_or(bytes.len())]);
        let Some(length) = length else { return Ok(bytes.len()) };
        self.show_line()?;
        self.out.write_all(b"\n").map(|()| length + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.show_line()?;
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_terminal_gets_them_spelled_out() {
        let text = "é\x1b[2J,\u{9b}\r\nb\x07";
        for (is_terminal, expected) in [(false, text), (true, "é\\u{1b}[2J,\\u{9b}\\r\nb\\u{7}")] {
            let mut out = Terminal::new(Vec::new(), is_terminal);
            text.bytes().for_each(|byte| out.write_all(&[byte]).unwrap());
            out.flush().unwrap();
            assert_eq!(out.out, expected.as_bytes());
        }
    }
}
