//! From a table to a model.

use super::{Model, training::Origin};
use crate::{
    Learner, Method, Result, Table,
    choice::{self, Answer},
    data::{Encoder, Rows},
    fit::{Problem, free},
};

/// The components with which a table that has filled the usual limit is probed for more classes.
const PROBED_COMPONENTS: usize = 100;

impl Learner {
    /// Learns a mixture and its groups. A fit that runs out of iterations is returned, with a note.
    pub fn fit(&self, table: &Table) -> Result<Model> {
        self.run(|monitor| {
            let problem = Problem::new(self, table.rows(), &table.rows().layout, monitor)?;
            until_content(&problem, |problem| {
                let answer = choice::solve(problem, table.columns(), table.given(), None)?;
                problem.options.model(table, problem, &answer)
            })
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
        let mut model = Model::new(plain, answer, origin, rows, self.n_replicates())?;
        let wild_cells = model.wild_cells(table.frame(), table.row_weights())?;
        model.training.notes.extend(wild_cells);
        let Model { columns, mixture, portrait, training, .. } = model;
        Ok(Model::assemble(columns, mixture, portrait, training))
    }
}

/// Fits, and fits again with more components if more groups are asked for, or the table clearly holds more classes
/// than the usual limit.
pub(crate) fn until_content(
    problem: &Problem<'_>,
    fit: impl Fn(&Problem<'_>) -> Result<Model>,
) -> Result<Model> {
    let (mut model, options) = (fit(problem)?, &problem.options);
    let with_limit = |usual_limit| problem.with_options(&Learner { usual_limit, ..options.clone() });
    // A trait can pass for the classes that the limit leaves no room for.
    let is_full = model.search().reached_limit
        || model.plain_fit().is_some_and(|plain| plain.n_components == options.usual_limit);
    let is_free = options.max_components.or(options.components).is_none() && options.method == Method::Fab;
    if is_full
        && is_free
        && options.n_replicates() > 0
        && let Some(count) = free::clear_count(&with_limit(PROBED_COMPONENTS)?)?
        && count > options.usual_limit
    {
        model = fit(&with_limit(count + count / 2)?)?;
    }
    match options.groups.filter(|&asked| asked > model.n_components()) {
        Some(asked) => fit(&problem.with_options(&Learner {
            components: Some(asked),
            max_components: None,
            ..options.clone()
        })?),
        None => Ok(model),
    }
}
