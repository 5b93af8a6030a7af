//! The model file. `docs/model-file.md` describes it.

#[macro_use]
mod twins;

mod baseline;
mod check;
mod convert;
mod groups;
mod inference;
mod notes;
mod recipe;
mod shape;
mod v1;
mod v2;
mod v3;

use std::{io::Write, path::Path};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Model;
use crate::{Error, Result, StagedFile, message::Step};

const FORMAT: &str = "fabmix-model";

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

fn damaged(fault: impl std::fmt::Display) -> Error {
    Error::model_file(message![format!("{fault}; restore the file from a copy, or "), Step::SaveAgain])
}

impl Model {
    /// The text of the model's file, from which [`Self::from_json`] restores every bit.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&v3::File::from(self)).expect("the file holds only lists, numbers and text")
            + "\n"
    }

    /// Reads and validates the text of a model file.
    pub fn from_json(text: &str) -> Result<Self> {
        let header: Header = serde_json::from_str(text).map_err(damaged)?;
        if header.format.as_deref() != Some(FORMAT) {
            return Err(Error::model_file(message![
                "it is JSON of another kind; `",
                Step::SaveModel,
                "` writes a model"
            ]));
        }
        if let Some(version) = header.version.filter(|&version| version > v3::VERSION) {
            return Err(Error::model_file(format!(
                "it has format version {version}, and this release reads up to {}; upgrade fabmix",
                v3::VERSION
            )));
        }
        convert::read(match header.version {
            Some(v1::VERSION) => serde_json::from_str::<v1::File>(text).map_err(damaged)?.into(),
            Some(v2::VERSION | v3::VERSION) => serde_json::from_str(text).map_err(damaged)?,
            _ => return Err(damaged("its format version never existed")),
        })
    }

    /// Writes the model's file. If that fails, an older file at `path` is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = StagedFile::new(path.as_ref())?;
        file.write_all(self.to_json().as_bytes()).map_err(|error| Error::io(path.as_ref(), error))?;
        file.commit()
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| Error::io(path, error))?;
        Self::from_json(text.trim_start_matches('\u{feff}')).map_err(|error| match error {
            Error::ModelFile { message, .. } => {
                Error::model_file(message![format!("{}: ", path.display()), message])
            }
            other => other,
        })
    }
}

/// The contents of the model's file. A binary format, which does not name its fields, gets the file's text.
impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            v3::File::from(self).serialize(serializer)
        } else {
            self.to_json().serialize(serializer)
        }
    }
}

/// As [`Model::from_json`], it validates the model, and opens what any earlier release wrote.
impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = if deserializer.is_human_readable() {
            serde_json::Value::deserialize(deserializer)?.to_string()
        } else {
            String::deserialize(deserializer)?
        };
        Self::from_json(&text).map_err(de::Error::custom)
    }
}
