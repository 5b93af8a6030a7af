//! The estimates gathered by column, in the shape that goes with each column type.

use serde::Serialize;

use super::{Component, ParameterEstimate, Share};
use crate::{Column, ColumnType, Losses};

/// What a component says about one column.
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
        let (column, estimates) =
            (&self.model.columns[position], self.estimates_of(position).collect::<Vec<_>>());
        let mut levels: Vec<Share<'a>> = estimates.iter().filter_map(ParameterEstimate::share).collect();
        let named =
            |name| estimates.iter().find(|one| one.parameter == name).map_or(f64::NAN, |one| one.value);
        let estimate = match column.column_type() {
            ColumnType::Binary => Estimate::Binary(levels.remove(0)),
            ColumnType::Categorical => Estimate::Categorical { mean: self.mean_level(position), levels },
            ColumnType::Count => Estimate::Count { mean: named("mean") },
            ColumnType::Gaussian => Estimate::Gaussian { mean: named("mean"), sd: named("sd") },
        };
        let losses = self.model.among_discrete[position].map(|at| self.model.training.losses[self.index][at]);
        Profile { column, own: self.owns(position), estimate, losses }
    }

    /// The mean of a categorical column whose levels, a gap's aside, are all numbers.
    pub(super) fn mean_level(&self, position: usize) -> Option<f64> {
        let n_answers = self.model.columns[position].answers().len();
        let (mut total, mut answered) = (0.0, 0.0);
        for rate in self.averages_of(position).take(n_answers) {
            total += rate.level?.parse().ok().filter(|number: &f64| number.is_finite())? * rate.value;
            answered += rate.value;
        }
        Some(total / answered)
    }
}
