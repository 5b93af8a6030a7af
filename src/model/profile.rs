//! The estimates gathered by column, in the shape that goes with each column type.

use serde::Serialize;

use super::{Component, ParameterEstimate, Share};
use crate::{Column, ColumnType, Losses};

/// What a component or a group says about one column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Profile<'a> {
    /// The column.
    #[serde(skip)]
    pub column: &'a Column,
    /// Whether the parameter is the component's own, and not the shared background.
    pub own: bool,
    /// The parameter.
    #[serde(flatten)]
    pub estimate: Estimate<'a>,
    /// For a binary or categorical column, the losses of the component's own counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub losses: Option<Losses>,
}

/// A column's parameters in one component.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Estimate<'a> {
    /// The share of the level that counts as 1.
    Binary(Share<'a>),
    /// The share of every level.
    #[non_exhaustive]
    Categorical {
        /// In the order of [`Column::levels`].
        levels: Vec<Share<'a>>,
        /// The mean level, if all of them are numbers.
        mean: Option<f64>,
    },
    /// A Poisson distribution.
    #[non_exhaustive]
    Count {
        /// Its mean.
        mean: f64,
    },
    /// One margin of a normal distribution.
    #[non_exhaustive]
    Gaussian {
        /// Its mean.
        mean: f64,
        /// Its standard deviation.
        sd: f64,
    },
}

impl<'a> Component<'a> {
    /// Its parameters, column by column.
    pub fn profiles(&self) -> impl ExactSizeIterator<Item = Profile<'a>> + use<'a> {
        let this = *self;
        (0..self.model.columns.len()).map(move |position| this.profile(position))
    }

    pub(super) fn profile(&self, position: usize) -> Profile<'a> {
        let losses = self.model.among_discrete[position].map(|at| self.model.training.losses[self.index][at]);
        Profile::new(self.estimates_of(position).collect(), losses)
    }
}

impl<'a> Profile<'a> {
    /// `estimates` are all those of one column.
    pub(super) fn new(estimates: Vec<ParameterEstimate<'a>>, losses: Option<Losses>) -> Self {
        let ParameterEstimate { column, own, .. } = estimates[0];
        let mut levels: Vec<Share<'a>> = estimates.iter().filter_map(ParameterEstimate::share).collect();
        let named =
            |name| estimates.iter().find(|one| one.parameter == name).map_or(f64::NAN, |one| one.value);
        let estimate = match column.column_type() {
            ColumnType::Binary => Estimate::Binary(levels.remove(0)),
            ColumnType::Categorical => Estimate::Categorical { mean: mean_answer(&estimates), levels },
            ColumnType::Count => Estimate::Count { mean: named("mean") },
            ColumnType::Gaussian => Estimate::Gaussian { mean: named("mean"), sd: named("sd") },
        };
        Self { column, own, estimate, losses }
    }
}

/// From a categorical column's estimates, its mean, if its levels, a gap's aside, are all numbers.
pub(super) fn mean_answer(estimates: &[ParameterEstimate<'_>]) -> Option<f64> {
    let answers = estimates.iter().take(estimates.first()?.column.answers().len());
    mean_level(answers.map(|rate| (rate.level, rate.value)), 1)
}

/// The mean of a power of levels that have these shares. `None` unless all are numbers.
pub(crate) fn mean_level<'a>(
    shares: impl Iterator<Item = (Option<&'a str>, f64)>,
    power: i32,
) -> Option<f64> {
    let (mut total, mut answered) = (0.0, 0.0);
    for (level, share) in shares {
        total += level?.parse().ok().filter(|number: &f64| number.is_finite())?.powi(power) * share;
        answered += share;
    }
    Some(total / answered)
}
