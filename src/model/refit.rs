//! Going on from a model with new rows. Its columns, distributions, components and groups stay, with their numbers.

use super::{Changes, Model};
use crate::{
    Error, Frame, Learner, Method, Result, Roles, Table,
    choice::Answer,
    fit::{Count, Fitted, Optimiser, Problem, Solution, Trajectory},
    groups::{Grouping, Survey},
    message::Setting,
    mixture::Mixture,
};

/// A component with less weight than this among the new rows has none of them.
const FEWEST_ROWS: f64 = 1.0;
/// The share with which such a component is put back.
const VACANT: f64 = 1e-9;

/// A model that went on from an older one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Refit {
    /// The new model. Its components and groups have the old one's numbers and names, whatever their sizes now.
    pub model: Model,
    /// How it differs from the old one.
    pub changes: Changes,
}

impl Table {
    /// New rows for [`Learner::refit`]. The fitted columns, their types and their levels are the model's. So are its
    /// missing codes and, unless `roles` names others, its weights, covariates, outside variables and survey design.
    pub fn for_model(frame: &Frame, roles: &Roles, model: &Model) -> Result<Self> {
        let identifiers = model.identifiers().iter().filter(|name| frame.column(name).is_some());
        let roles = roles.clone().id(identifiers).or_covariates(model.covariate_columns(), model.is_joint());
        let recipe = &model.training.recipe;
        let roles = roles.or_design(model.survey_design()).or_kept(recipe, &*model.prepare(frame)?);
        Self::with_columns(frame, &roles, (model.columns(), recipe))
    }
}

impl Learner {
    /// Goes on from a model to the nearest optimum for a table from [`Table::for_model`].
    ///
    /// ```
    /// use fabmix::{Frame, Learner, Roles, Table};
    ///
    /// let (frame, roles) = (Frame::read("datasets/faithful.csv")?, Roles::new());
    /// let old = Learner::new().groups(2).fit(&Table::new(&frame, &roles)?)?.with_names(["long", "short"])?;
    /// let refit = Learner::new().refit(&old, &Table::for_model(&frame, &roles, &old)?)?;
    /// assert_eq!((refit.model.group_names(), refit.changes.n_changed), (old.group_names(), 0.0));
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn refit(&self, start: &Model, table: &Table) -> Result<Refit> {
        if table.columns() != start.columns() {
            return Err(Error::degenerate(
                "a refit needs the model's own columns; make the table with Table::for_model",
            ));
        }
        self.run(|monitor| {
            let plain = Problem::new(&self.for_table(table), table.rows(), &start.layout, monitor)?;
            let answer = start.resume(&plain)?;
            let model = plain.options.grouped_model(table, &plain, &answer, |problem, fitted| {
                start.regroup(problem, fitted, &Survey::of(table)?)
            })?;
            let model =
                model.succeeding(start).with_inference(self, table, monitor)?.with_margins_of(table)?;
            Refit::new(start, model, &plain)
        })
    }
}

impl Refit {
    /// `plain` is the problem of the new rows.
    pub(crate) fn new(start: &Model, mut model: Model, plain: &Problem<'_>) -> Result<Self> {
        let changes = Changes::new(start, &model, plain)?;
        changes.notes(&model).into_iter().for_each(|note| model.add_note(note));
        Ok(Self { model, changes })
    }
}

impl Model {
    /// Whether it went on from an older model, whose numbers its components and groups have.
    pub fn is_refit(&self) -> bool {
        self.training.grouping.as_ref().is_some_and(|grouping| grouping.precedence.is_some())
    }

    /// The nearest optimum for other rows, with no search.
    pub(crate) fn resume<'a>(&self, plain: &Problem<'a>) -> Result<Answer<'a>> {
        let (start, options) = (&self.mixture, &plain.options);
        let shaped =
            start.shape.clone().map(|shape| plain.with_shape(Some(shape), plain.data.given)).transpose()?;
        let problem = shaped.as_ref().unwrap_or(plain);
        if options.groups.is_some_and(|count| count > start.len()) {
            let fault = format!(
                "a warm start has {} components, and so no more groups; ask for fewer, or start afresh",
                start.len()
            );
            return Err(Error::option(Setting::Groups, fault));
        }
        if options.components.is_some_and(|count| count != start.len())
            || (!start.is_own_portrait() && !options.chooses_distributions())
            || (start.shrinks() && options.method != Method::Fab)
            || !problem.estimator.allows_structure(start)
        {
            return Err(Error::degenerate(message![
                "a warm start needs the ",
                Setting::Components,
                ", ",
                Setting::Method,
                ", ",
                Setting::Covariance,
                ", ",
                Setting::Distributions,
                " and ",
                Setting::Structure,
                " of the fit that it starts from, and rows enough for them; restore those, or start afresh"
            ]));
        }
        let is_fixed = options.components.is_some() || self.search().fixed_count || !problem.rules.prunes();
        let best = keeping_all(problem, start, is_fixed)?.ok_or_else(|| {
            Error::degenerate("one of the model's components has too few of these rows to be fitted; give more rows, or start afresh")
        })?;
        Ok(Answer { keeps_numbers: true, ..Answer::new(shaped, Solution::at_one_count(best, 1, 1)) })
    }

    /// Its own groups, as a fit that went on from it has them.
    pub(crate) fn regroup(
        &self,
        problem: &Problem<'_>,
        fitted: &Fitted,
        survey: &Survey<'_>,
    ) -> Result<Grouping> {
        let old = self.training.grouping.as_ref();
        let mut grouping = Grouping::along(
            old.map(|old| &old.tree),
            problem,
            fitted,
            survey,
            problem.options.n_replicates(),
        )?;
        grouping.n_groups = problem.options.groups.unwrap_or(self.n_groups());
        grouping.is_asked |= old.is_some_and(|old| old.is_asked);
        grouping.precedence =
            old.and_then(|old| old.precedence.clone()).or_else(|| Some(self.mixture.weights.clone()));
        Ok(grouping)
    }

    /// With what a refit keeps of the model that it went on from.
    pub(crate) fn succeeding(self, start: &Self) -> Self {
        let mut training = self.training.clone();
        training.names.clone_from(&start.training.names);
        training.search.fixed_count |= start.search().fixed_count;
        self.with_training(training)
    }
}

/// A fit in which no component dies. One that has no rows sits out, or it would take some from a neighbour, and its
/// name with it. `None` if a component turns singular.
fn keeping_all(problem: &Problem<'_>, start: &Mixture, is_fixed: bool) -> Result<Option<Fitted>> {
    let (fixed, free) = (problem.to_convergence(Count::Fixed), problem.to_convergence(Count::Free));
    let sizes = fixed.assess(Trajectory::new(start.clone()))?.totals.statistics.sizes;
    let (vacant, held): (Vec<usize>, Vec<usize>) = (0..start.len()).partition(|&component| {
        sizes[component] < FEWEST_ROWS.min(0.5 * problem.data.n_rows / start.len() as f64)
    });
    let from = || {
        Trajectory::new(if vacant.is_empty() || held.is_empty() {
            start.clone()
        } else {
            start.select(&held)
        })
    };
    let shrunk =
        if is_fixed { None } else { free.fit(from())?.filter(|fitted| fitted.len() == from().mixture.len()) };
    let fitted = if shrunk.is_some() { shrunk } else { fixed.fit(from())? };
    let Some(fitted) = fitted.clone().filter(|fitted| fitted.len() < start.len()) else { return Ok(fitted) };
    let mut all = fitted.mixture().clone();
    all.append(&start.select(&vacant), VACANT);
    let mut places = Vec::from_iter(0..start.len());
    places.sort_by_key(|&place| held.get(place).unwrap_or_else(|| &vacant[place - held.len()]));
    // One iteration gives it the parameters that all components share.
    let whole =
        Optimiser { max_iter: 1, restructures: false, ..fixed }.fit(Trajectory::new(all.select(&places)))?;
    Ok(whole.map(|whole| Fitted { iterations: fitted.iterations, converged: fitted.converged, ..whole }))
}
