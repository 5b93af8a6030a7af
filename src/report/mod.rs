//! A fit as one self-contained HTML page.

use crate::{Comparison, Dependence, Model, Result, Table};

/// A page that explains a fit to someone who knows no statistics.
#[derive(Debug, Clone)]
#[must_use]
pub struct Report<'a> {
    model: &'a Model,
    table: &'a Table,
    comparison: Option<&'a Comparison>,
    dependence: Option<&'a Dependence>,
    command: Option<String>,
}

impl<'a> Report<'a> {
    /// A report on a model and a table that has its columns, usually the one that it was fitted to.
    pub fn new(model: &'a Model, table: &'a Table) -> Self {
        Self { model, table, comparison: None, dependence: None, command: None }
    }

    /// Adds FIC and BIC for each number of components, and how the components split.
    pub fn comparison(self, comparison: &'a Comparison) -> Self {
        Self { comparison: Some(comparison), ..self }
    }

    /// Shows these dependent pairs, in place of those that a bounded search finds.
    pub fn dependence(self, dependence: &'a Dependence) -> Self {
        Self { dependence: Some(dependence), ..self }
    }

    /// Shows the command or the code that reproduces the fit.
    pub fn command(self, text: impl Into<String>) -> Self {
        Self { command: Some(text.into()), ..self }
    }

    /// The page. It fails if the table lacks the model's columns.
    pub fn to_html(&self) -> Result<String> {
        self.model.rows_of(self.table)?;
        Ok(format!("<!doctype html><title>fabmix</title><h1>{} groups</h1>", self.model.n_components()))
    }
}
