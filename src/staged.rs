//! Saving a file without ever losing an older one.

use std::{
    fs::{self, File, Metadata},
    io::{self, BufWriter, IsTerminal, Seek, Write},
    path::{Path, PathBuf},
};

use same_file::Handle;
use tempfile::TempPath;

use crate::{Error, Result};

/// Links are followed this far, as Linux does.
const MOST_LINKS: usize = 40;

/// A file that takes the place of `path` only once it is whole. Until then it has no name, so a process that
/// is killed leaves nothing behind. Shared with the command line, and not part of the library's interface.
#[doc(hidden)]
pub struct StagedFile {
    writer: BufWriter<File>,
    path: PathBuf,
    /// The file to replace. `None` for a device, a pipe or an open descriptor, which is only written to.
    target: Option<PathBuf>,
    is_standard_stream: bool,
}

/// A whole file beside its target, which only a rename keeps from taking its place.
#[doc(hidden)]
pub struct ReadyFile(Option<(TempPath, PathBuf)>);

impl StagedFile {
    pub fn new(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|error| Error::io(path, error))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let staged = |file, target, is_standard_stream| {
            Ok(Self { writer: BufWriter::new(file), path: path.into(), target, is_standard_stream })
        };
        let existing = fs::metadata(path).ok();
        if let Some(stream) = [1, 2].into_iter().find_map(|number| stream_at(path, number)) {
            return staged(stream, None, true);
        }
        let append = || File::options().append(true).open(path);
        let is_regular = existing.as_ref().is_none_or(Metadata::is_file);
        let Some(target) = follow_links(path)?.filter(|_| is_regular) else {
            return staged(append()?, None, false);
        };
        // A rename would not ask whether the file may be written.
        if existing.is_some_and(|metadata| metadata.permissions().readonly() || append().is_err()) {
            let problem = "the file is read-only; make it writable, or choose another name";
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, problem));
        }
        staged(tempfile::tempfile_in(folder_of(&target))?, Some(target), false)
    }

    /// The file that it will replace or create, without links.
    pub fn target(&self) -> Option<&Path> {
        self.target.as_deref()
    }

    /// Whether it is this process's standard output or error.
    pub fn is_standard_stream(&self) -> bool {
        self.is_standard_stream
    }

    pub fn is_terminal(&self) -> bool {
        self.writer.get_ref().is_terminal()
    }

    /// Does all that could run out of space, so that several files can be saved together or not at all.
    pub fn prepare(mut self) -> Result<ReadyFile> {
        let copy = || {
            let Some(target) = self.target else { return Ok(ReadyFile(None)) };
            let create = |path: &Path| File::create_new(path);
            let mut copy = tempfile::Builder::new().prefix(".fabmix").make_in(folder_of(&target), create)?;
            if let Ok(older) = fs::metadata(&target) {
                copy.as_file().set_permissions(older.permissions())?;
            }
            self.writer.rewind()?;
            io::copy(self.writer.get_mut(), copy.as_file_mut())?;
            copy.as_file().sync_all()?;
            Ok(ReadyFile(Some((copy.into_temp_path(), target))))
        };
        copy().map_err(|error| Error::io(self.path, error))
    }

    pub fn commit(mut self) -> Result<()> {
        self.flush().map_err(|error| Error::io(&self.path, error))?;
        self.prepare()?.commit()
    }
}

impl ReadyFile {
    pub fn commit(self) -> Result<()> {
        let Some((copy, target)) = self.0 else { return Ok(()) };
        copy.persist(&target).map_err(|failure| Error::io(target, failure.error))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Where a path leads, whether or not a file is there yet. `None` if it is a descriptor, such as `/dev/fd/3`.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let name = path.file_name().filter(|_| !is_folder).ok_or(io::ErrorKind::IsADirectory)?;
        let folder = folder_of(&path).canonicalize()?;
        if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(Some(folder.join(name))),
        }
    }
    Err(io::Error::other("the links go in a circle"))
}

/// Whether an output would replace a regular file, under any of its names. `-` is the one on standard input.
#[doc(hidden)]
pub fn would_replace(output: &Path, other: &Path) -> bool {
    // Opening a pipe to identify it could wait for ever.
    output.is_file()
        && if other == Path::new("-") {
            stream_at(output, 0).is_some()
        } else {
            other.is_file() && same_file::is_same_file(output, other).unwrap_or(false)
        }
}

/// Standard input, output or error, as 0, 1 or 2, if `path` leads to it. That may be a pipe or a terminal.
#[cfg(unix)]
fn stream_at(path: &Path, number: usize) -> Option<File> {
    use std::os::unix::fs::MetadataExt;
    let (stream, named) = (standard_stream(number)?.as_file().try_clone().ok()?, fs::metadata(path).ok()?);
    stream.metadata().is_ok_and(|own| (own.dev(), own.ino()) == (named.dev(), named.ino())).then_some(stream)
}

#[cfg(not(unix))]
fn stream_at(path: &Path, number: usize) -> Option<File> {
    let stream = standard_stream(number)?;
    let is_named = path.is_file() && Handle::from_path(path).is_ok_and(|named| named == stream);
    is_named.then(|| stream.as_file().try_clone().ok())?
}

fn standard_stream(number: usize) -> Option<Handle> {
    [Handle::stdin, Handle::stdout, Handle::stderr][number]().ok()
}
