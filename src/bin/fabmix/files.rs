//! The files that a run saves: all of them, or none.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use fabmix::{ReadyFile, StagedFile, is_same_file, standard_stream};

use crate::{Failure, text::Terminal};

#[derive(Default)]
pub struct Files(Vec<(PathBuf, StagedFile)>);

impl Files {
    /// Opens the files that were asked for, before any work is done. None may be an input or another output.
    pub fn open(&mut self, inputs: &[&Path], outputs: &[&Option<PathBuf>]) -> Result<(), Failure> {
        for path in outputs.iter().copied().flatten() {
            let refuse = |why| Err(Failure::Usage(format!("{} {why}; choose another name", path.display())));
            let file = StagedFile::new(path)?;
            let lies_in = |input: &Path| {
                file.target()
                    .is_some_and(|target| input.canonicalize().is_ok_and(|input| target.starts_with(input)))
            };
            let is_taken = |(other, staged): &(PathBuf, StagedFile)| {
                file.target().or(staged.target()).is_some()
                    && (file.target() == staged.target() || is_file_of(path, fs::metadata(other)))
            };
            if inputs.iter().any(|input| input.is_dir() && lies_in(input)) {
                return refuse("lies in the folder that is read, and would spoil that table");
            }
            if inputs.iter().any(|input| lies_in(input) || is_file_of(path, describe_input(input)))
                || self.0.iter().any(is_taken)
            {
                return refuse("is named twice, so one file would overwrite the other");
            }
            self.0.push((path.clone(), file));
        }
        Ok(())
    }

    /// Writes one of the files that were opened, if it was asked for.
    pub fn write(
        &mut self,
        path: &Option<PathBuf>,
        write: impl FnOnce(&mut Terminal<&mut StagedFile>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Some((path, file)) = self.0.iter_mut().find(|(opened, _)| Some(opened) == path.as_ref()) else {
            return Ok(());
        };
        let (is_standard_stream, is_terminal) = (file.is_standard_stream(), file.is_terminal());
        let mut out = Terminal::new(file, is_terminal);
        match write(&mut out).and_then(|()| Ok(out.flush()?)) {
            Err(failure) if is_standard_stream && failure.is_closed_pipe() => Ok(()),
            Err(Failure::Io(error)) => Err(io::Error::other(format!("{}: {error}", path.display())).into()),
            written => written,
        }
    }

    /// Puts the files in their places. This is the run's last step, so a signal now waits for its end.
    pub fn commit(self) -> Result<(), Failure> {
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Arc::default())?;
        for &signal in signal_hook::consts::TERM_SIGNALS {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        let ready: Vec<ReadyFile> =
            self.0.into_iter().map(|(_, file)| file.prepare()).collect::<Result<_, _>>()?;
        Ok(ready.into_iter().try_for_each(ReadyFile::commit)?)
    }
}

fn describe_input(input: &Path) -> io::Result<fs::Metadata> {
    standard_stream(0)
        .filter(|_| input == Path::new("-"))
        .map_or_else(|| fs::metadata(input), |file| file.metadata())
}

/// Whether `path` is that regular file. A terminal or `/dev/null` may serve twice.
fn is_file_of(path: &Path, other: io::Result<fs::Metadata>) -> bool {
    matches!((fs::metadata(path), other), (Ok(one), Ok(other)) if one.is_file() && is_same_file(&one, &other))
}
