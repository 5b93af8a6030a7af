//! What the library tells its user, in a form that each front end can put into its own words.
//!
//! A [`Message`] is prose with [`Remedy`] values in it. `Display` words those for the command line, and
//! [`Message::worded`] for any other interface.
//!
//! ```
//! use fabmix::message::{NoteKind, Remedy, Setting};
//! use fabmix::{Frame, Learner, Roles, Table};
//!
//! let table = Table::new(&Frame::read("datasets/carcinoma.csv")?, &Roles::new())?;
//! let model = Learner::new().max_components(2).fit(&table)?;
//! let note = &model.notes()[0];
//! assert_eq!(note.kind(), NoteKind::ReachedLimit);
//! assert!(note.to_string().ends_with("raise --max-components"));
//!
//! let in_my_app = |remedy: &Remedy| match remedy {
//!     Remedy::Change(Setting::MaxComponents) => "the slider".to_owned(),
//!     other => other.to_string(),
//! };
//! assert!(note.message().worded(in_my_app).ends_with("raise the slider"));
//! # Ok::<(), fabmix::Error>(())
//! ```

use std::fmt;

pub use note::{Note, NoteKind};
pub use remedy::{Remedy, Setting, Step};
pub(crate) use saved::from_texts;
use serde::{Deserialize, Serialize, Serializer};

/// Joins text, settings, steps and remedies into a [`Message`].
macro_rules! message {
    ($($part:expr),+ $(,)?) => {
        $crate::message::Message::default()$(.then($part))+
    };
}

/// A [`Note`] of the kind that is named first.
macro_rules! note {
    ($kind:ident, $($part:expr),+ $(,)?) => {
        $crate::message::Note::new($crate::message::NoteKind::$kind, message![$($part),+])
    };
}

mod flags;
mod note;
mod remedy;
mod saved;

/// Prose, with the remedies in it kept as values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message(Vec<Phrase>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
enum Phrase {
    Text(String),
    Remedy(Remedy),
}

impl Message {
    pub(crate) fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    fn with_texts(&self, rewrite: impl Fn(&str) -> String) -> Self {
        let phrase = |part: &Phrase| match part {
            Phrase::Text(text) => Phrase::Text(rewrite(text)),
            remedy => remedy.clone(),
        };
        Self(self.0.iter().map(phrase).collect())
    }

    /// What it suggests, in the order in which it does so.
    pub fn remedies(&self) -> impl Iterator<Item = &Remedy> {
        self.0.iter().filter_map(|part| match part {
            Phrase::Text(_) => None,
            Phrase::Remedy(remedy) => Some(remedy),
        })
    }

    /// The text, with each remedy as `wording` puts it. The user's own names and cells stay as they are.
    pub fn worded(&self, wording: impl Fn(&Remedy) -> String) -> String {
        let word = |part: &Phrase| match part {
            Phrase::Text(text) => text.clone(),
            Phrase::Remedy(remedy) => wording(remedy),
        };
        self.0.iter().map(word).collect()
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(Remedy::to_string))
    }
}

/// Serialises a message in the command line's words.
pub(crate) fn as_text<S: Serializer>(message: &Message, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(message)
}

/// Serialises notes in the command line's words.
pub(crate) fn as_texts<S: Serializer>(notes: &[Note], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(notes.iter().map(Note::to_string))
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Remedy> for Message {
    fn from(remedy: Remedy) -> Self {
        Self(vec![Phrase::Remedy(remedy)])
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Remedy::Change(setting).into()
    }
}

impl From<Step> for Message {
    fn from(step: Step) -> Self {
        Remedy::Take(step).into()
    }
}
