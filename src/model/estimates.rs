//! A model's parameters as one tidy list, in the columns' own units. Every output reads this list.

use std::ops::Range;

use serde::Serialize;

use super::{Component, Model};
use crate::{Column, ColumnType, family::Figure, inference::Margin, losses::beta_interval, math::sum};

/// The probability that a credible interval holds its rate.
const CREDIBILITY: f64 = 0.95;

/// One parameter of one column in one component or group: a line of [`Model::estimates`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ParameterEstimate<'a> {
    /// The component's number or, among a group's estimates, the group's.
    pub component: usize,
    /// The column.
    pub column: &'a Column,
    /// `rate` for a level's share, `mean`, `sd`, or one that `docs/method.md` gives for the column's distribution.
    pub parameter: &'static str,
    /// The level that a rate is of. A binary column lists only the one that counts as 1.
    pub level: Option<&'a str>,
    /// Its value. Unless the model is plain, a rate, mean or `sd` is that of the component's rows.
    pub value: f64,
    /// Whether it is the component's own, and not the shared background's.
    pub own: bool,
    /// For a rate or a mean, its standard error, unless [`Model::error_method`] says why there is none.
    pub standard_error: Option<f64>,
    /// With that, its 95% confidence interval. Both allow for uncertain membership.
    pub confidence_interval: Option<(f64, f64)>,
    /// For a rate or a mean, the standard deviation of the component's rows about it.
    pub(crate) spread: Option<f64>,
    /// For a rate, the parameters of its Beta posterior.
    posterior: Option<(f64, f64)>,
}

/// How often a component has one level of a column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Share<'a> {
    /// The level.
    pub level: &'a str,
    /// The probability that the model uses.
    pub rate: f64,
    /// The parameters of the Beta posterior from the component's own counts.
    pub posterior: (f64, f64),
    /// That posterior's mean. `rate` is smoothed differently, and can lie outside the interval.
    pub posterior_mean: f64,
    /// That posterior's equal-tailed 95% interval. It takes the memberships as known, and so is too narrow for the
    /// true rate where they are not.
    pub interval: (f64, f64),
    /// See [`ParameterEstimate::standard_error`].
    pub standard_error: Option<f64>,
    /// The 95% confidence interval to report.
    pub confidence_interval: Option<(f64, f64)>,
}

impl<'a> ParameterEstimate<'a> {
    /// For a rate, the same with its Beta posterior.
    pub fn share(&self) -> Option<Share<'a>> {
        let (a, b) = self.posterior?;
        Some(Share {
            level: self.level?,
            rate: self.value,
            posterior: (a, b),
            posterior_mean: a / (a + b),
            interval: beta_interval(a, b, CREDIBILITY),
            standard_error: self.standard_error,
            confidence_interval: self.confidence_interval,
        })
    }
}

impl Model {
    /// Every parameter, by component and then by column. All components list the same ones, in one order.
    ///
    /// ```
    /// use fabmix::{Frame, Learner, Roles, Table};
    ///
    /// let model = Learner::new().fit(&Table::new(&Frame::read("datasets/faithful.csv")?, &Roles::new())?)?;
    /// let first: Vec<_> = model.estimates().take(2).map(|line| (line.column.name(), line.parameter)).collect();
    /// assert_eq!(first, [("eruptions", "mean"), ("eruptions", "sd")]);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn estimates(&self) -> impl Iterator<Item = ParameterEstimate<'_>> {
        self.components().flat_map(|component| component.estimates())
    }

    /// A component's count of each level of a column, or its sum and rows for a count. Empty for a real column.
    pub(super) fn tallies_of(&self, component: usize, position: usize) -> &[f64] {
        &self.training.tallies[component][self.tally_slots(position)]
    }

    fn tally_slots(&self, position: usize) -> Range<usize> {
        let (index, first_count) = (self.slots[position].index, self.layout.n_features());
        match self.columns[position].column_type() {
            ColumnType::Binary | ColumnType::Categorical => self.layout.slots_of(index),
            ColumnType::Count => first_count + 2 * index..first_count + 2 * (index + 1),
            ColumnType::Gaussian => 0..0,
        }
    }

    /// Puts one column's figures in their context. `number` is that of their component or group, and
    /// `margin` gives that of a level's rate or of the mean.
    pub(super) fn estimates_from(
        &self,
        figures: impl IntoIterator<Item = Figure>,
        (number, margin): (usize, &dyn Fn(Option<usize>) -> Option<Margin>),
        position: usize,
        own: bool,
        counts: &[f64],
    ) -> Vec<ParameterEstimate<'_>> {
        let (column, training) = (&self.columns[position], &self.training);
        let of_level =
            |at: usize| training.prior.of_level(at, counts.len()) + training.inverse_temperature * counts[at];
        let levels: Vec<f64> = (0..column.levels().len()).map(of_level).collect();
        let posterior = |level: usize| (levels[level], sum(&levels[..level]) + sum(&levels[level + 1..]));
        let estimate = |Figure { parameter, level, value, spread }| {
            let margin = spread.and_then(|_| margin(level));
            let (standard_error, confidence_interval) = Margin::parts(margin, value);
            ParameterEstimate {
                component: number,
                column,
                parameter,
                level: level.map(|level| column.levels()[level].as_str()),
                value,
                own,
                standard_error,
                confidence_interval,
                spread,
                posterior: level.map(posterior),
            }
        };
        figures.into_iter().map(estimate).collect()
    }
}

impl<'a> Component<'a> {
    /// Its part of [`Model::estimates`].
    pub fn estimates(&self) -> impl Iterator<Item = ParameterEstimate<'a>> + use<'a> {
        let this = *self;
        (0..self.model.columns.len()).flat_map(move |position| this.estimates_of(position))
    }

    /// Those of the column at this position in the model.
    pub(crate) fn estimates_of(
        &self,
        position: usize,
    ) -> impl Iterator<Item = ParameterEstimate<'a>> + use<'a> {
        let is_binary = self.model.columns[position].column_type() == ColumnType::Binary;
        self.with_every_level(position).skip(is_binary.into())
    }

    /// Those of them that say what a row has on average: a column's rates, or its mean.
    pub(crate) fn averages_of(
        &self,
        position: usize,
    ) -> impl Iterator<Item = ParameterEstimate<'a>> + use<'a> {
        self.estimates_of(position).filter(|estimate| estimate.spread.is_some())
    }

    /// As [`Self::estimates_of`], and a binary column's first level too.
    pub(crate) fn with_every_level(
        &self,
        position: usize,
    ) -> impl Iterator<Item = ParameterEstimate<'a>> + use<'a> {
        let Self { model, index } = *self;
        let figures = model.portrait().figures(index, model.slots[position], &model.columns[position]);
        let (figures, counts) =
            (figures.into_iter().chain(self.further_figures(position)), model.tallies_of(index, position));
        let margin = |level| self.margin(position, level);
        model.estimates_from(figures, (index, &margin), position, self.owns(position), counts).into_iter()
    }
}
