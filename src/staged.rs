use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::TempPath;

use crate::{Error, Result};

/// A file that takes the place of `path` only once it is whole. Shared with the command line, and
/// not part of the library's interface.
#[doc(hidden)]
pub struct StagedFile {
    writer: BufWriter<File>,
    /// `None` for a device or a pipe, which must be written and not replaced.
    temporary: Option<TempPath>,
    target: PathBuf,
}

impl StagedFile {
    pub fn new(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|error| Error::io(path, error))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self { writer: BufWriter::new(File::create(path)?), temporary: None, target: path.into() });
        }
        let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(&target);
        let create = |path: &Path| File::create_new(path);
        let (file, temporary) = tempfile::Builder::new().prefix(".fabmix").make_in(folder, create)?.into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { writer: BufWriter::new(file), temporary: Some(temporary), target })
    }

    pub fn commit(mut self) -> Result<()> {
        let replace = || {
            self.writer.flush()?;
            let Some(temporary) = self.temporary else { return Ok(()) };
            self.writer.get_ref().sync_all()?;
            Ok(temporary.persist(&self.target)?)
        };
        replace().map_err(|error| Error::io(&self.target, error))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let name = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", self.target.display()));
        self.writer.write(bytes).map_err(name)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
