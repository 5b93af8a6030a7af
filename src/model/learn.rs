//! From a table to a model.

use super::{Model, Origin};
use crate::{
    Learner, Result, Table,
    data::{Encoder, Rows},
    fit::{Problem, Solution},
};

impl Learner {
    /// Learns a mixture. A fit that runs out of iterations is returned, with a note.
    pub fn fit(&self, table: &Table) -> Result<Model> {
        self.run(|monitor| {
            let problem = Problem::new(self, table.rows(), &table.rows().layout, monitor)?;
            self.model(table, &problem, &Solution::find(&problem)?)
        })
    }

    pub(crate) fn model(&self, table: &Table, problem: &Problem<'_>, solution: &Solution) -> Result<Model> {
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
        Model::new(problem, solution, origin, rows)
    }
}
