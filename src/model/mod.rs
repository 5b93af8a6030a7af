//! A fitted mixture, and what it says of the rows that it was fitted to.
//!
//! What a model does is elsewhere: `predict/`, `generate.rs`, `standard_errors.rs`, `explain/` and `model_file/`.

mod averages;
mod class;
mod cut;
mod distributions;
mod errors;
mod group;
mod latent;
mod losses;
mod training;

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use averages::Averages;
pub(crate) use class::level_numbers;
#[cfg(feature = "report")]
pub(crate) use class::mean_level;
pub use class::{
    By, Class, Component, Curve, CurvePoint, Estimate, Group, Mark, ParameterEstimate, Profile,
    RandomEffects, RowSize, Share,
};
pub(crate) use cut::Cut;
pub use distributions::ColumnModel;
pub(crate) use group::fault_in_name;
pub use latent::{Loading, Trait};
pub(crate) use losses::LeftOutTallies;
use ndarray::Array1;
pub(crate) use training::{Inference, Margins, Training, sum_of_defined};
pub use training::{PlainFit, SearchRecord};

use crate::{
    Column, Covariates, Fic, Frame, GrowthModel, Prior, PriorFit, Result,
    criteria::{self, Gains},
    data::Layout,
    family::{
        curves::{Sharing, SpreadForm},
        laplace_penalty,
    },
    inference::Scale,
    membership::{Membership, charge_for_samples},
    message::Note,
    mixture::{ColumnMap, Mixture, Slot},
};

/// A fitted mixture. Its components are numbered from 0, largest first, and so are its [groups](Self::groups). A
/// [refit](crate::Learner::refit) keeps the numbers of the model that it went on from.
///
/// Its figures are those of the rows that it was fitted to, under the ordinary posterior, so
/// [`Model::scores`] on those rows sums to [`Model::log_likelihood`].
#[derive(Debug, Clone)]
pub struct Model {
    pub(crate) columns: Vec<Column>,
    /// Where each column's figures lie in the projection.
    slots: Vec<Slot>,
    /// Each column's position among those that have levels, which alone have posteriors and losses.
    among_discrete: Vec<Option<usize>>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) mixture: Mixture,
    pub(crate) membership: Membership,
    pub(crate) map: ColumnMap,
    /// `None` if the mixture is plain, and so its own.
    projection: Option<Mixture>,
    pub(crate) training: Training,
    /// The groups that the model shows, and the cut in which each component is a class.
    pub(crate) cut: Cut,
    finest: Cut,
    /// The notes of the training, and those that depend on the cut.
    notes: Vec<Note>,
    /// The gains and the averages are worked out when they are first asked for.
    gains: OnceLock<Gains>,
    averages: OnceLock<Averages>,
}

impl Model {
    pub(crate) fn assemble(
        columns: Vec<Column>,
        mixture: Mixture,
        projection: Option<Mixture>,
        training: Training,
    ) -> Self {
        let layout = Arc::new(Layout::of(&columns));
        let mut positions = 0..;
        let among_discrete =
            columns.iter().map(|column| column.levels().first().and_then(|_| positions.next())).collect();
        let slots = projection.as_ref().unwrap_or(&mixture).slots(columns.iter().map(Column::column_type));
        let mut model = Self {
            slots,
            among_discrete,
            map: ColumnMap::new(&columns, &mixture),
            cut: Cut::new(training.grouping.as_ref(), &mixture.weights),
            finest: Cut::finest(training.grouping.as_ref(), mixture.len()),
            columns,
            layout,
            mixture,
            membership: Membership::Equal,
            projection,
            training,
            notes: Vec::new(),
            gains: OnceLock::new(),
            averages: OnceLock::new(),
        };
        model.gather_notes();
        model
    }

    /// The same mixture, with other figures, groups or names.
    pub(crate) fn with_training(&self, training: Training) -> Self {
        let mut model =
            Self::assemble(self.columns.clone(), self.mixture.clone(), self.projection.clone(), training);
        model.membership = self.membership.clone();
        model
    }

    pub(crate) fn add_note(&mut self, note: Note) {
        self.training.notes.extend([note]);
        self.gather_notes();
    }

    pub(crate) fn gather_notes(&mut self) {
        self.notes =
            self.training.notes.iter().map(|note| note.renumbered(|group| self.number(group))).collect();
        self.notes.extend(self.stability_note().into_iter().chain(self.withheld_note()));
    }

    /// The components in the user's own columns.
    pub(crate) fn projection(&self) -> &Mixture {
        self.projection.as_ref().unwrap_or(&self.mixture)
    }

    /// Whether a component has its own parameters for the column at this position, and not the shared background's.
    pub(crate) fn owns(&self, component: usize, position: usize) -> bool {
        self.map.slots(position).into_iter().flatten().any(|slot| self.mixture.owns(component, slot))
    }

    /// The columns that were fitted.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The names of the columns that identified the fitted rows.
    pub fn identifiers(&self) -> &[String] {
        &self.training.identifiers
    }

    /// The number of components.
    pub fn n_components(&self) -> usize {
        self.mixture.len()
    }

    /// Each component's share of the population, outliers aside.
    pub fn weights(&self) -> Array1<f64> {
        self.mixture.weights.clone().into()
    }

    /// The weight of the fitted rows that more likely than not belong to no component. They count towards no
    /// component's size or parameters.
    pub fn n_outliers(&self) -> f64 {
        self.training.n_outliers
    }

    /// The share of the population that belongs to no component. [`Self::weights`] are shares of the rest.
    pub fn outlier_share(&self) -> f64 {
        self.mixture.outliers
    }

    /// The number of rows fitted, whatever they weigh.
    pub fn n_rows(&self) -> usize {
        self.training.n_rows
    }

    /// The sum of the rows' weights, which is the N of every criterion. Sampling weights add up to the effective sample size.
    pub fn total_weight(&self) -> f64 {
        self.training.total_weight
    }

    /// The number of free parameters.
    pub fn n_parameters(&self) -> usize {
        self.terms().n_parameters
    }

    /// The log-likelihood of all rows, in the columns' own units.
    pub fn log_likelihood(&self) -> f64 {
        self.training.log_likelihood
    }

    pub(crate) fn terms(&self) -> Fic {
        let mut terms = Fic::new(&self.mixture, &self.training.sizes, self.log_likelihood());
        let mut n_slopes = self.membership.as_fitted().n_parameters();
        if let Some(samples) = &self.training.samples {
            n_slopes = n_slopes.saturating_sub((self.n_components() - 1) * (samples.sizes.len() - 1));
            terms = charge_for_samples(terms, self.n_components(), &samples.sizes, &self.columns);
        }
        terms.n_parameters += n_slopes;
        terms.weight_penalty += laplace_penalty(n_slopes, self.total_weight());
        terms
    }

    /// FIC, term by term. `None` if a count was forced that leaves a component too few rows for it.
    pub fn fic(&self) -> Option<Fic> {
        self.training.has_fic.then(|| self.terms())
    }

    /// The Bayesian information criterion of this fit. Lower is better.
    pub fn bic(&self) -> f64 {
        criteria::bic(&self.terms(), self.total_weight())
    }

    /// Akaike's information criterion of this fit. Lower is better.
    pub fn aic(&self) -> f64 {
        criteria::aic(&self.terms())
    }

    /// How certain the memberships are, from 0 to 1. `None` for one component.
    pub fn relative_entropy(&self) -> Option<f64> {
        criteria::relative_entropy(self.training.entropy, self.n_components(), self.total_weight())
    }

    /// The size-weighted mean of [`Class::loocv`]. It tends to fall as components are added, so
    /// it cannot choose their number.
    pub fn loocv(&self) -> Option<f64> {
        self.mean_by_size(Class::loocv)
    }

    /// The size-weighted mean of [`Class::categorical_loocv`].
    pub fn categorical_loocv(&self) -> Option<f64> {
        self.mean_by_size(Class::categorical_loocv)
    }

    fn mean_by_size<'a>(&'a self, value: fn(&Class<'a>) -> Option<f64>) -> Option<f64> {
        let total: f64 = self.training.sizes.iter().sum();
        self.components().map(|component| Some(value(&component)? * component.size() / total)).sum()
    }

    /// What [`Self::loocv`] would be with all rows in one component.
    pub fn single_component_loocv(&self) -> Option<f64> {
        self.training.single_component_loocv
    }

    /// The prior behind the rates' posteriors and losses.
    pub fn prior(&self) -> Prior {
        self.training.prior
    }

    /// How the search for a prior ended, if one was asked for. Unless it found a proper minimum,
    /// [`Self::prior`] is the default.
    pub fn prior_fit(&self) -> Option<PriorFit> {
        self.training.prior_fit
    }

    /// The power of the likelihood in the rates' posteriors.
    pub fn inverse_temperature(&self) -> f64 {
        self.training.inverse_temperature
    }

    /// The columns that separate nothing: every component uses their shared background.
    pub fn background_columns(&self) -> impl Iterator<Item = &Column> {
        let is_shared = |position: usize| self.components().all(|component| !component.owns(position));
        self.columns
            .iter()
            .enumerate()
            .filter(move |&(position, _)| is_shared(position))
            .map(|(_, column)| column)
    }

    /// Whether it went on from an older model, whose numbers its components and groups have.
    pub fn is_refit(&self) -> bool {
        self.training.grouping.as_ref().is_some_and(|grouping| grouping.precedence.is_some())
    }

    /// The columns that predictions use as covariates. The first of a column's levels is its reference.
    pub fn covariate_columns(&self) -> &[Column] {
        self.membership.columns()
    }

    /// The regression of the groups on the covariates.
    ///
    /// `None` without covariates, with one group, or after [`Self::with_groups`] has made other groups than those
    /// that were regressed. Predictions use the covariates even then.
    pub fn covariates(&self) -> Option<Covariates> {
        let regression =
            self.membership.regression().filter(|regression| regression.group_of == self.cut.group_of)?;
        if self.training.samples.is_some() && regression.columns.len() == 1 {
            return None;
        }
        let has_errors =
            |group: usize| !self.error_method().is_in_doubt() && !self.is_displaced(&self.cut.members[group]);
        Some(regression.summary(Scale::new(self.survey_design()), has_errors))
    }

    /// Whether covariates were fitted jointly with the mixture, so that its likelihood is conditional on them.
    pub(crate) fn is_joint(&self) -> bool {
        !self.membership.as_fitted().columns().is_empty()
    }

    /// A frame as the model's own was when it was fitted: with its missing codes made gaps, and with a column for each
    /// ticked option. Every method that takes a frame does this first, which costs nothing if it has been done.
    pub fn prepare<'a>(&self, frame: &'a Frame) -> Result<Cow<'a, Frame>> {
        self.training.recipe.apply(frame, &self.columns)
    }

    /// The time of each of [`Self::columns`], if they are one measure over time.
    pub fn times(&self) -> Option<&[f64]> {
        self.mixture.times().map(|times| times.values())
    }

    /// Whether people have a random intercept and slope. `None` without [`Self::times`].
    pub fn growth(&self) -> Option<GrowthModel> {
        let is_mixed = self.mixture.curve(0)?.spread.as_ref().is_some_and(|spread| spread.form.is_mixed);
        Some(if is_mixed { GrowthModel::Mixed } else { GrowthModel::Classes })
    }

    /// How people vary about their group's curve, in words that follow "People".
    pub fn variation_in_words(&self) -> Option<String> {
        let Some(spread) = &self.mixture.curve(0)?.spread else {
            return Some("of a group share its curve (latent class growth analysis)".to_owned());
        };
        let SpreadForm { is_mixed, by_wave, sharing } = spread.form;
        let noise =
            if by_wave { "a residual variance for each wave" } else { "one residual variance for all waves" };
        let model = match is_mixed {
            true => "have a random intercept and slope (a growth mixture model)",
            false => "of a group share its curve (latent class growth analysis)",
        };
        let shared = match sharing {
            _ if self.n_components() == 1 => "",
            Sharing::All => "; the groups share all variances",
            Sharing::Variances if is_mixed => {
                "; the groups share only the variances of the intercept and the slope"
            }
            _ => "; each group has its own variances",
        };
        Some(format!("{model}, with {noise}{shared}"))
    }

    /// How the fit was found.
    pub fn search(&self) -> &SearchRecord {
        &self.training.search
    }

    /// What a reader should know about the table and the fit.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }
}
