//! Where results, notes and errors go.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use fabmix::StagedFile;
use serde::Serialize;

use crate::{Failure, text::printable};

/// Writes one line to standard error. If that is closed there is no one left to tell.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

pub fn tell_notes(notes: &[String]) {
    notes.iter().for_each(|note| tell("note", note));
}

pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

/// Opens the files that were asked for, before any work is done. None replaces an older file until
/// [`commit`], and none may be an input or another output.
pub fn stage<const N: usize>(
    inputs: &[&Path],
    outputs: [&Option<PathBuf>; N],
) -> Result<[Option<StagedFile>; N], Failure> {
    let identity = |path: &Path| {
        path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
    };
    let mut taken: Vec<PathBuf> = inputs.iter().map(|path| identity(path)).collect();
    let mut files = [const { None }; N];
    for (file, path) in files.iter_mut().zip(outputs) {
        let Some(path) = path else { continue };
        if taken.contains(&identity(path)) && (path.is_file() || !path.exists()) {
            return Err(Failure::Usage(format!(
                "{} is named twice, so one file would overwrite the other; choose another name",
                path.display()
            )));
        }
        taken.push(identity(path));
        *file = Some(StagedFile::new(path)?);
    }
    Ok(files)
}

pub fn commit<const N: usize>(files: [Option<StagedFile>; N]) -> fabmix::Result<()> {
    files.into_iter().flatten().try_for_each(StagedFile::commit)
}
