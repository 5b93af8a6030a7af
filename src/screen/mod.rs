//! A fit as text for a terminal or a console, which the program and the R package print. It is not part of the stable
//! interface.

mod answer;
mod changes;
mod classes;
mod counts;
mod designs;
mod details;
mod outcomes;
mod shape;
mod table;
mod words;

use std::collections::HashMap;

pub use words::printable;

use crate::{
    Column, Model, Table,
    message::{Remedy, Step},
    short_names,
};

/// The terminal's cells that a line aims to stay within, unless another width is given.
const WIDTH: usize = 110;
const LONGEST_NAME: usize = 40;

/// Writes results for people.
#[derive(Debug, Clone)]
#[must_use]
pub struct Screen {
    /// A table's long names and levels have the same short forms in all that is printed about it.
    short_names: HashMap<String, String>,
    wording: fn(&Remedy) -> String,
    width: usize,
}

impl Default for Screen {
    fn default() -> Self {
        Self { short_names: HashMap::new(), wording: Remedy::to_string, width: WIDTH }
    }
}

impl Screen {
    /// A screen for what is said about a table.
    pub fn of_table(table: &Table) -> Self {
        let columns = table.columns().iter().chain(table.described()).chain(table.covariates());
        Self::new(table.frame().names().iter().map(String::as_str), columns)
    }

    /// A screen for what is said about a model without its table.
    pub fn of_model(model: &Model) -> Self {
        Self::new(model.columns().iter().map(Column::name), model.columns().iter())
    }

    fn new<'a>(names: impl Iterator<Item = &'a str>, columns: impl Iterator<Item = &'a Column>) -> Self {
        let levels = columns.map(|column| column.levels().iter().map(String::as_str).collect());
        let sets = levels.chain([names.collect::<Vec<_>>()]);
        let short = sets.flat_map(|texts| short_names(&texts, LONGEST_NAME));
        Self { short_names: short.map(|(text, short)| (text.to_owned(), short)).collect(), ..Self::default() }
    }

    /// Words the advice for another front end than the command line.
    pub fn wording(self, wording: fn(&Remedy) -> String) -> Self {
        Self { wording, ..self }
    }

    /// Sets the cells that a line aims to stay within.
    pub fn width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// Where to find what the screen has no room for.
    fn all(&self) -> String {
        self.word(Remedy::Take(Step::ListAll))
    }

    fn word(&self, remedy: Remedy) -> String {
        (self.wording)(&remedy)
    }
}
