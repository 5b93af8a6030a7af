//! Notes, errors and JSON on the standard streams.

use std::io::{self, Write};

use fabmix::{message::Note, screen::printable};
use serde::Serialize;

/// Writes one line to standard error. If that is closed there is no one left to tell.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

pub fn tell_notes(notes: &[Note]) {
    notes.iter().for_each(|note| tell("note", &note.to_string()));
}

pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
