//! From a table to a model.

use super::{Model, Origin};
use crate::{
    Learner, Result, Table,
    choice::{self, Answer},
    data::{Encoder, Rows},
    fit::Problem,
};

impl Learner {
    /// Learns a mixture. A fit that runs out of iterations is returned, with a note.
    pub fn fit(&self, table: &Table) -> Result<Model> {
        self.run(|monitor| {
            let problem = Problem::new(self, table.rows(), &table.rows().layout, monitor)?;
            self.model(table, &problem, &choice::solve(&problem, table.columns(), table.given(), None)?)
        })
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
        let mut model = Model::new(plain, answer, origin, rows)?;
        let wild_cells = model.wild_cells(table.frame(), table.row_weights())?;
        model.training.notes.extend(wild_cells);
        Ok(model)
    }
}
