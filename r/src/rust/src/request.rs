//! What R asks for, and the engine's objects that are made from it.

use std::{io, ops::Index, path::Path};

use fabmix::{
    Frame, Learner, Model, Table,
    cluster::{used_by_model, used_by_roles},
    screen::printable,
};

use crate::{data, options, value::Value, wording::in_r};

/// The message of an R error.
pub struct Failure(pub String);

pub type Answer<T = Value> = Result<T, Failure>;

impl From<fabmix::Error> for Failure {
    fn from(error: fabmix::Error) -> Self {
        Self(printable(&error.message().worded(in_r)).into_owned())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

pub struct Request {
    arguments: Value,
    /// It has no options yet, but stops on an interrupt and writes any log.
    learner: Learner,
}

impl Index<&str> for Request {
    type Output = Value;

    fn index(&self, name: &str) -> &Value {
        &self.arguments[name]
    }
}

impl Request {
    pub fn new(arguments: Value, learner: Learner) -> Self {
        Self { arguments, learner }
    }

    pub fn model(&self) -> Answer<Model> {
        Ok(Model::from_json(self["model"].text().unwrap_or_default())?.numbered_from_one())
    }

    pub fn path(&self) -> &Path {
        Path::new(self["path"].text().unwrap_or_default())
    }

    /// The learner of the options. Its method is that of the `start`, if there is one and no option names another.
    pub fn learner(&self, start: Option<&Model>) -> Answer<Learner> {
        let method = start.map(|start| start.search().method).unwrap_or_default();
        options::apply(&self["options"], self.learner.clone().method(method))
    }

    /// The table to fit. With a `start`, it has that model's columns.
    pub fn table(&self, start: Option<&Model>) -> Answer<Table> {
        let roles = options::roles(&self["roles"])?;
        let frame = data::frame(&self["data"], &self["reading"], |names| match start {
            Some(start) => self.used_by(start, names),
            None => used_by_roles(names, &roles),
        })?;
        Ok(start
            .map_or_else(|| Table::new(&frame, &roles), |start| Table::for_model(&frame, &roles, start))?)
    }

    /// The table that a model is explained on. One that came from a file or a refit brings its own roles.
    pub fn table_of(&self, model: &Model) -> Answer<Table> {
        if self["keeps_roles"].is_true() {
            return self.table(Some(model));
        }
        Ok(Table::new(&self.frame_for(model)?, &options::roles(&self["roles"])?)?)
    }

    /// The rows, read as the model's own were.
    pub fn frame_for(&self, model: &Model) -> Answer<Frame> {
        let frame = data::frame(&self["data"], &self["reading"], |names| self.used_by(model, names))?;
        Ok(model.prepare(&frame)?.into_owned())
    }

    /// Whether each name is of a column that the model reads, or of one that is given a use beside it.
    fn used_by(&self, model: &Model, names: &[String]) -> fabmix::Result<Vec<bool>> {
        let uses = self["roles"].entries().filter(|(role, _)| *role != "ignore");
        let named = Vec::from_iter(uses.flat_map(|(_, columns)| columns.texts()));
        let used = used_by_model(names, model)?.into_iter().zip(names);
        Ok(used.map(|(is_read, name)| is_read || named.contains(name)).collect())
    }
}
