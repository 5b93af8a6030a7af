//! A model's parameters as one tidy list, in the columns' own units. Every output reads this list.

use serde::Serialize;

use super::{Component, Model};
use crate::{Column, ColumnType, Prior, family::Figure, losses::beta_interval};

/// The probability that a credible interval holds its rate.
const CREDIBILITY: f64 = 0.95;

/// One parameter of one column in one component: a line of [`Model::estimates`].
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ParameterEstimate<'a> {
    /// The component's number.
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
    /// For a rate or a mean, the standard deviation of the component's rows about it.
    pub(crate) spread: Option<f64>,
    counts: Option<LevelCounts<'a>>,
}

/// What a rate's posterior is worked out from, which is slow enough to wait until it is asked for.
#[derive(Debug, Clone, Copy)]
struct LevelCounts<'a> {
    level: usize,
    counts: &'a [f64],
    prior: Prior,
    inverse_temperature: f64,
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
    /// That posterior's equal-tailed 95% interval.
    pub interval: (f64, f64),
}

impl<'a> ParameterEstimate<'a> {
    /// For a rate, the same with its Beta posterior.
    pub fn share(&self) -> Option<Share<'a>> {
        let LevelCounts { level, counts, prior, inverse_temperature } = self.counts?;
        let parameter = |at: usize| prior.of_level(at, counts.len()) + inverse_temperature * counts[at];
        let (a, b): (f64, f64) =
            (parameter(level), (0..counts.len()).filter(|&at| at != level).map(parameter).sum());
        Some(Share {
            level: self.level?,
            rate: self.value,
            posterior: (a, b),
            posterior_mean: a / (a + b),
            interval: beta_interval(a, b, CREDIBILITY),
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
        let Self { model, index: component } = *self;
        let (column, own, training) = (&model.columns[position], self.owns(position), &model.training);
        let counts =
            model.among_discrete[position].map(|at| &training.tallies[component][model.layout.slots_of(at)]);
        let estimate = move |Figure { parameter, level, value, spread }| ParameterEstimate {
            component,
            column,
            parameter,
            level: level.map(|level| column.levels()[level].as_str()),
            value,
            own,
            spread,
            counts: level.zip(counts).map(|(level, counts)| LevelCounts {
                level,
                counts,
                prior: training.prior,
                inverse_temperature: training.inverse_temperature,
            }),
        };
        let figures = model.portrait().figures(component, model.slots[position], column);
        figures.into_iter().chain(self.further_figures(position)).map(estimate)
    }
}
