//! From a table to a model.

use ndarray::Array2;

use super::{Cut, Model, SearchRecord, training::Origin};
use crate::{
    Error, Learner, Result, Table,
    choice::{self, Answer},
    data::Rows,
    fit::{Fitted, Monitor, Problem, Solution, refit},
    groups::{Finding, Grouping, Survey},
    inference::Joint,
    math::descending,
    message::Setting,
};

impl Learner {
    /// Learns a mixture and its groups. A fit that runs out of iterations is returned, with a note.
    pub fn fit(&self, table: &Table) -> Result<Model> {
        self.run(|monitor| {
            let problem = Problem::new(&self.for_table(table), table.rows(), &table.rows().layout, monitor)?;
            let model = until_content(&problem, |problem| {
                let answer = choice::solve(problem, table.columns(), table.given())?;
                problem.options.model(table, problem, &answer)
            })?;
            model.with_inference(self, table, monitor)?.with_margins_of(table)
        })
    }

    pub(crate) fn model(&self, table: &Table, plain: &Problem<'_>, answer: &Answer<'_>) -> Result<Model> {
        self.grouped_model(table, plain, answer, |problem, fitted| {
            Grouping::find(problem, fitted, &Survey::of(table)?, self.n_replicates())
        })
    }

    /// Goes on from a model to the nearest optimum with the covariates in the likelihood. Its groups keep their
    /// components, though either may change their order, unless it is a refit.
    pub(super) fn refit_jointly(
        &self,
        model: Model,
        table: &Table,
        rows: &Rows,
        terms: &Array2<f64>,
        monitor: &Monitor,
    ) -> Result<Model> {
        let singular = || {
            Error::degenerate(message![
                "a covariance turned singular in the joint fit; leave out ",
                Setting::OneStep.on()
            ])
        };
        let (shape, joint) = (&model.mixture.shape, Joint::new(rows, terms, &model.cut.group_of));
        let problem = Problem::in_shape(self, &joint, &model.layout, shape.clone(), monitor)?;
        let mut fitted = refit::settle(&problem, model.mixture.clone())?.ok_or_else(singular)?;
        let keeps_numbers = model.is_refit();
        let order = if keeps_numbers { (0..fitted.len()).collect() } else { descending(fitted.sizes()) };
        fitted.trajectory.keep(&order);
        fitted.totals.statistics = fitted.totals.statistics.select(&order);
        let grouping = model.training.grouping.as_ref().expect("a fit has a tree").renumbered(&order);

        let joint = Joint::new(rows, terms, &Cut::new(Some(&grouping), &fitted.mixture().weights).group_of);
        let plain = Problem::new(self, &joint, &model.layout, monitor)?;
        let shaped = shape.clone().map(|shape| plain.with_shape(Some(shape), &joint)).transpose()?;
        let answer = Answer { keeps_numbers, ..Answer::new(shaped, Solution::at_one_count(fitted, 1, 1)) };
        let mut refitted = self.grouped_model(table, &plain, &answer, |problem, fitted| {
            grouping.counted(problem, fitted.mixture())
        })?;
        let SearchRecord { iterations, converged, .. } = refitted.training.search;
        refitted.training.search = SearchRecord { iterations, converged, ..model.training.search.clone() };
        refitted.training.plain_fit = model.training.plain_fit;
        Ok(refitted.succeeding(&model))
    }

    pub(super) fn grouped_model(
        &self,
        table: &Table,
        plain: &Problem<'_>,
        answer: &Answer<'_>,
        group: impl FnOnce(&Problem<'_>, &Fitted) -> Result<Grouping>,
    ) -> Result<Model> {
        // Leaving out a light row removes less than leaving out the sum of its repeats would.
        let light =
            table.row_weights().filter(|weights| weights.iter().any(|&weight| weight > 0.0 && weight < 1.0));
        let unfolded = light.map(|_| table.unfolded(table.columns())).transpose()?;
        let rows = unfolded.as_ref().unwrap_or(table.rows());
        let origin = Origin {
            columns: table.columns(),
            identifiers: table.identifiers(),
            recipe: table.frame().recipe(),
            n_rows: table.n_fitted_rows(),
            array_width: Some(table.frame().array_width()),
            has_sampling_weights: table.survey_design().is_some(),
            notes: table.typed_notes(),
        };
        let mut model = Model::new(plain, answer, origin, rows, group)?;
        let wild_cells = model.wild_cells(table.frame(), table.row_weights())?;
        model.training.notes.extend(wild_cells);
        let Model { columns, mixture, portrait, training, .. } = model;
        Ok(Model::assemble(columns, mixture, portrait, training))
    }
}

/// Fits, and then fits as many components as groups were asked for if the table holds another number.
pub(crate) fn until_content(
    problem: &Problem<'_>,
    fit: impl Fn(&Problem<'_>) -> Result<Model>,
) -> Result<Model> {
    let (model, options) = (fit(problem)?, &problem.options);
    let Some(asked) = options.groups else { return Ok(model) };
    let finding = model.training.grouping.as_ref().and_then(|grouping| grouping.finding);
    let is_short = asked > model.n_components();
    // A fit that grew has no good start at a few components but its own tree.
    let is_other = (2..model.n_components()).contains(&asked)
        && finding.is_some_and(|found| found.n_groups != asked)
        && options.components.is_none()
        && !model.has_shrunk_rates();
    if !is_short && !is_other {
        return Ok(model);
    }
    let options = Learner { components: Some(asked), max_components: None, ..options.clone() };
    let mut fresh = match fit(&problem.with_options(&options)?) {
        Err(Error::Degenerate { .. }) if !is_short => return Ok(model),
        fresh => fresh?,
    };
    // What the table holds is known best from the fit whose count was free.
    let finding = finding.map(|found| Finding { n_groups: found.n_groups.min(asked), ..found });
    fresh.training.grouping.iter_mut().for_each(|grouping| grouping.finding = finding);
    Ok(fresh)
}
