//! One component of a model, in the columns' own units.

use ndarray::Array2;
use serde::Serialize;

use super::{Model, Slot, training::sum_of_defined};
use crate::{Column, ColumnType, Losses, family::Span, losses::beta_interval};

/// The probability that a credible interval holds its rate.
const CREDIBILITY: f64 = 0.95;

/// One component of a [`Model`].
#[derive(Debug, Clone, Copy)]
pub struct Component<'a> {
    pub(super) model: &'a Model,
    pub(super) index: usize,
}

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

impl<'a> Component<'a> {
    /// Its number: 0 for the largest.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its share of the population.
    pub fn weight(&self) -> f64 {
        self.model.mixture.weights[self.index]
    }

    /// The sum of all rows' memberships in it.
    pub fn size(&self) -> f64 {
        self.model.training.sizes[self.index]
    }

    /// The number of parameters that are its own.
    pub fn n_parameters(&self) -> usize {
        self.model.mixture.n_own_parameters(&self.model.layout, self.index)
    }

    /// The mean membership of the rows for which it is the most probable component, if there are any.
    pub fn mean_membership(&self) -> Option<f64> {
        self.model.training.certainties[self.index]
    }

    /// Its leave-one-out loss, summed over the binary columns, in nats per row. Lower means that its
    /// rows are more alike. `None` without binary columns.
    pub fn loocv(&self) -> Option<f64> {
        self.loocv_of(ColumnType::Binary)
    }

    /// The same for the categorical columns, under a Dirichlet prior.
    pub fn categorical_loocv(&self) -> Option<f64> {
        self.loocv_of(ColumnType::Categorical)
    }

    fn loocv_of(&self, wanted: ColumnType) -> Option<f64> {
        sum_of_defined(self.losses_of(wanted).map(|losses| losses.loocv))
    }

    pub(super) fn losses_of(&self, wanted: ColumnType) -> impl Iterator<Item = &'a Losses> + use<'a> {
        let discrete = self.model.columns.iter().filter(|column| !column.levels().is_empty());
        let losses = discrete.zip(&self.model.training.losses[self.index]);
        losses.filter(move |(column, _)| column.column_type() == wanted).map(|(_, losses)| losses)
    }

    pub(crate) fn owns(&self, slot: &Slot) -> bool {
        match slot {
            Slot::Rate(index, _) => self.model.mixture.rates[self.index].own[*index],
            Slot::Real { .. } => true,
        }
    }

    /// The columns for which it has its own parameters. In the rest it is like everyone else.
    pub fn own_columns(&self) -> impl Iterator<Item = &'a Column> + use<'a> {
        let this = *self;
        self.model
            .columns
            .iter()
            .zip(&self.model.slots)
            .filter(move |(_, slot)| this.owns(slot))
            .map(|(column, _)| column)
    }

    /// The form of its covariance: `full`, `diag`, `one-factor`, `spherical`, `tied`, `scaled`, `scaled-diag` or
    /// `tied-correlation`. `None` without Gaussian columns.
    pub fn covariance_form(&self) -> Option<String> {
        (self.model.layout.n_reals > 0).then(|| self.model.mixture.normals[self.index].form.to_string())
    }

    /// The covariance of the Gaussian columns, in their order.
    pub fn covariance(&self) -> Array2<f64> {
        let (scales, covariance) =
            (&self.model.layout.scales, self.model.mixture.normals[self.index].covariance());
        Array2::from_shape_fn((scales.len(), scales.len()), |(a, b)| {
            covariance.get(a, b) * (scales[a] * scales[b])
        })
    }

    /// Its parameters, column by column.
    pub fn profiles(&self) -> impl ExactSizeIterator<Item = Profile<'a>> + use<'a> {
        let this = *self;
        self.model.columns.iter().zip(&self.model.slots).map(move |(column, slot)| this.profile(column, slot))
    }

    fn profile(&self, column: &'a Column, slot: &Slot) -> Profile<'a> {
        let (estimate, losses) = match *slot {
            Slot::Real { index, center, scale } => {
                let normal = &self.model.mixture.normals[self.index];
                let sd = scale * normal.covariance().get(index, index).sqrt();
                (Estimate::Gaussian { mean: center + scale * normal.mean[index], sd }, None)
            }
            Slot::Rate(index, ref span) => {
                let rates = span.of(&self.model.mixture.rates[self.index].values);
                let estimate = match column.column_type() {
                    ColumnType::Binary => Estimate::Binary(self.share(column, span, 1)),
                    ColumnType::Categorical => Estimate::Categorical {
                        levels: (0..rates.len()).map(|level| self.share(column, span, level)).collect(),
                        mean: mean_level(column, rates),
                    },
                    _ => Estimate::Count { mean: rates[0] },
                };
                (estimate, self.model.training.losses[self.index].get(index).copied())
            }
        };
        Profile { column, own: self.owns(slot), estimate, losses }
    }

    pub(crate) fn share(&self, column: &'a Column, span: &Span, level: usize) -> Share<'a> {
        let training = &self.model.training;
        let counts = span.of(&training.tallies[self.index]);
        let parameter =
            |at: usize| training.prior.of_level(at, counts.len()) + training.inverse_temperature * counts[at];
        let (a, b): (f64, f64) =
            (parameter(level), (0..counts.len()).filter(|&at| at != level).map(parameter).sum());
        Share {
            level: &column.levels()[level],
            rate: span.of(&self.model.mixture.rates[self.index].values)[level],
            posterior: (a, b),
            posterior_mean: a / (a + b),
            interval: beta_interval(a, b, CREDIBILITY),
        }
    }
}

/// The mean of a column whose levels, a gap's aside, are all numbers.
pub(super) fn mean_level(column: &Column, rates: &[f64]) -> Option<f64> {
    let answers = &column.levels()[..rates.len() - usize::from(column.has_gap_level())];
    let numbers = answers.iter().map(|level| level.parse().ok().filter(|number: &f64| number.is_finite()));
    let total = numbers.zip(rates).map(|(number, rate)| Some(number? * rate)).sum::<Option<f64>>()?;
    Some(total / rates[..answers.len()].iter().sum::<f64>())
}
