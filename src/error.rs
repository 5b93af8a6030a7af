use std::{fmt, io, path::PathBuf};

use crate::message::{Message, Setting, Step};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message names the place and the remedy.
///
/// `Display` and the fields of text word remedies for the command line; [`Error::message`] has them as values.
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
        /// The same, with the remedy as a value.
        message: Message,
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
        /// The option.
        setting: Setting,
        /// The fault and its remedy.
        problem: String,
        /// The same, with the remedy as a value.
        message: Message,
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
        /// The same, with the remedy as a value.
        message: Message,
    },
    /// A model file is damaged, or comes from a later release.
    #[error("not a usable model file: {problem}")]
    #[non_exhaustive]
    ModelFile {
        /// The fault and its remedy.
        problem: String,
        /// The same, with the remedy as a value.
        message: Message,
    },
    /// The rows cannot support the model that was asked for.
    #[error("{problem}")]
    #[non_exhaustive]
    Degenerate {
        /// The fault and its remedy.
        problem: String,
        /// The same, with the remedy as a value.
        message: Message,
    },
    /// The progress callback stopped the fit.
    #[error("the fit was cancelled")]
    Cancelled,
}

impl Error {
    /// The whole message, for a front end to word.
    pub fn message(&self) -> Message {
        match self {
            Self::Data { place, message, .. } => message![place.to_string(), message.clone()],
            Self::InvalidOption { setting, message, .. } => message![*setting, ": ", message.clone()],
            Self::Limit { what, limit, message, .. } => {
                message![format!("more than {limit} {what}; "), message.clone()]
            }
            Self::ModelFile { message, .. } => message!["not a usable model file: ", message.clone()],
            Self::Degenerate { message, .. } => message.clone(),
            Self::Io { .. } | Self::UnknownColumn { .. } | Self::Cancelled => self.to_string().into(),
        }
    }

    pub(crate) fn io(path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::Io { path: path.into(), source }
    }

    pub(crate) fn data(place: Place, problem: impl Into<Message>) -> Self {
        let message = problem.into();
        Self::Data { place, problem: message.to_string(), message }
    }

    pub(crate) fn option(setting: Setting, problem: impl Into<Message>) -> Self {
        let message = problem.into();
        Self::InvalidOption { option: setting.flag(), setting, problem: message.to_string(), message }
    }

    /// A limit whose remedy is the same in every front end.
    pub(crate) fn limit(what: impl Into<String>, limit: usize, remedy: &'static str) -> Self {
        Self::Limit { what: what.into(), limit, remedy, message: remedy.into() }
    }

    pub(crate) fn limit_with_step(what: impl Into<String>, limit: usize, step: Step) -> Self {
        Self::Limit { what: what.into(), limit, remedy: step.on_command_line(), message: step.into() }
    }

    pub(crate) fn model_file(problem: impl Into<Message>) -> Self {
        let message = problem.into();
        Self::ModelFile { problem: message.to_string(), message }
    }

    pub(crate) fn degenerate(problem: impl Into<Message>) -> Self {
        let message = problem.into();
        Self::Degenerate { problem: message.to_string(), message }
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
