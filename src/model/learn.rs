//! From a table to a model.

use super::{Model, training::Origin};
use crate::{
    Learner, Result, Table,
    choice::{self, Answer},
    data::{Encoder, Rows},
    fit::Problem,
};

/// The usual limit on the components doubles, up to this, while the groups number this share of it.
const HIGHEST_LIMIT: usize = 160;
const STANDING_ALONE: f64 = 0.9;

impl Learner {
    /// Learns a mixture and its groups. A fit that runs out of iterations is returned, with a note.
    pub fn fit(&self, table: &Table) -> Result<Model> {
        self.run(|monitor| {
            self.until_content(|options| {
                let problem = Problem::new(options, table.rows(), &table.rows().layout, monitor)?;
                let answer = choice::solve(&problem, table.columns(), table.given(), None)?;
                options.model(table, &problem, &answer)
            })
        })
    }

    /// Fits, and fits again with more components if the groups call for them.
    pub(crate) fn until_content(&self, fit: impl Fn(&Self) -> Result<Model>) -> Result<Model> {
        let model = fit(self)?;
        let (count, limit) = (model.n_components(), self.usual_limit);
        let is_cramped = model.search().reached_limit
            && self.max_components.is_none()
            && limit < HIGHEST_LIMIT
            && self.groups.is_none()
            && model.n_replicates() > 0
            && model.n_groups() as f64 >= STANDING_ALONE * count as f64;
        match self.groups {
            Some(asked) if asked > count => {
                fit(&Self { components: Some(asked), max_components: None, ..self.clone() })
            }
            _ if is_cramped => Self { usual_limit: 2 * limit, ..self.clone() }.until_content(fit),
            _ => Ok(model),
        }
    }

    pub(crate) fn model(&self, table: &Table, plain: &Problem<'_>, answer: &Answer<'_>) -> Result<Model> {
        // Leaving out a light row removes less than leaving out the sum of its repeats would.
        let light = table.row_weights().filter(|weights| weights.iter().any(|&weight| weight < 1.0));
        let unfolded = match light {
            Some(weights) => {
                let rows = Encoder::new(table.columns(), table.frame())?.pack(0..table.n_rows());
                Some(Rows { weights: Some(weights.to_vec()), ..rows })
            }
            None => None,
        };
        let rows = unfolded.as_ref().unwrap_or(table.rows());
        let origin = Origin {
            columns: table.columns(),
            identifiers: table.identifiers(),
            n_rows: table.n_rows(),
            array_width: Some(table.frame().array_width()),
            notes: table.typed_notes(),
        };
        let mut model = Model::new(plain, answer, origin, rows, self.n_replicates())?;
        let wild_cells = model.wild_cells(table.frame(), table.row_weights())?;
        model.training.notes.extend(wild_cells);
        let Model { columns, mixture, portrait, training, .. } = model;
        Ok(Model::assemble(columns, mixture, portrait, training))
    }
}
