use std::{fmt, io, path::PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: io::Error,
    },
    /// The table cannot be used as it is.
    #[error("{place}{problem}")]
    #[non_exhaustive]
    Data {
        /// Where the fault lies.
        place: Place,
        /// The fault and its remedy.
        problem: String,
    },
    /// An option names a column that the table lacks.
    #[error("there is no column named `{name}`; {hint}")]
    #[non_exhaustive]
    UnknownColumn {
        /// The name as given.
        name: String,
        /// The nearest name, or the names there are.
        hint: String,
    },
    /// An option has an impossible value, or contradicts another.
    #[error("{option}: {problem}")]
    #[non_exhaustive]
    InvalidOption {
        /// The option, as the command line spells it.
        option: &'static str,
        /// The fault and its remedy.
        problem: String,
    },
    /// The input is past a stated limit.
    #[error("more than {limit} {what}; {remedy}")]
    #[non_exhaustive]
    Limit {
        /// What there is too much of.
        what: String,
        /// The most that is accepted.
        limit: usize,
        /// What to do instead.
        remedy: &'static str,
    },
    /// A model file is damaged, or comes from a later release.
    #[error("not a usable model file: {problem}")]
    #[non_exhaustive]
    ModelFile {
        /// The fault and its remedy.
        problem: String,
    },
    /// The rows cannot support the model that was asked for.
    #[error("{problem}")]
    #[non_exhaustive]
    Degenerate {
        /// The fault and its remedy.
        problem: String,
    },
    /// The progress callback stopped the fit.
    #[error("the fit was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::Io { path: path.into(), source }
    }

    pub(crate) fn data(place: Place, problem: impl Into<String>) -> Self {
        Self::Data { place, problem: problem.into() }
    }

    pub(crate) fn option(option: &'static str, problem: impl Into<String>) -> Self {
        Self::InvalidOption { option, problem: problem.into() }
    }

    pub(crate) fn model_file(problem: impl Into<String>) -> Self {
        Self::ModelFile { problem: problem.into() }
    }

    pub(crate) fn degenerate(problem: impl Into<String>) -> Self {
        Self::Degenerate { problem: problem.into() }
    }
}

/// A position in a table. The default is the table as a whole.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line of a text file, from 1.
    pub line: Option<u64>,
    /// The row, from 1, of a table that has no lines.
    pub row: Option<u64>,
    /// The column's name.
    pub column: Option<String>,
}

impl fmt::Display for Place {
    /// Writes a prefix for a message: `line 7, column `age`: `, or nothing.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.line.map(|line| format!("line {line}")),
            self.row.map(|row| format!("row {row}")),
            self.column.as_ref().map(|name| format!("column `{name}`")),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "{}: ", parts.join(", ")) }
    }
}
