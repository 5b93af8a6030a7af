//! One component of a model, in the columns' own units.

use ndarray::Array2;

use super::{Model, training::sum_of_defined};
use crate::{Column, ColumnType, Losses, family::Joint};

/// One component of a [`Model`].
#[derive(Debug, Clone, Copy)]
pub struct Component<'a> {
    pub(super) model: &'a Model,
    pub(super) index: usize,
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
        self.model.mixture.n_own_parameters(self.index)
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

    /// Whether it has its own parameters for the column at this position in the model.
    pub(crate) fn owns(&self, position: usize) -> bool {
        self.model
            .reading
            .slots(position)
            .into_iter()
            .flatten()
            .any(|slot| self.model.mixture.owns(self.index, slot))
    }

    /// The columns for which it has its own parameters. In the rest it is like everyone else.
    pub fn own_columns(&self) -> impl Iterator<Item = &'a Column> + use<'a> {
        let this = *self;
        self.model
            .columns
            .iter()
            .enumerate()
            .filter(move |&(position, _)| this.owns(position))
            .map(|(_, column)| column)
    }

    /// The form of its covariance: `full`, `diag`, `one-factor`, `spherical`, `tied`, `scaled`, `scaled-diag` or
    /// `tied-correlation`. It holds on the scale on which the columns are modelled. `None` without Gaussian columns.
    pub fn covariance_form(&self) -> Option<String> {
        self.model
            .mixture
            .joint(self.index)
            .or(self.model.portrait().joint(self.index))
            .map(|joint| joint.form.to_string())
    }

    /// The covariance of the Gaussian columns, in their order and their own units.
    pub fn covariance(&self) -> Array2<f64> {
        let Some(Joint { covariance, .. }) = self.model.portrait().joint(self.index) else {
            return Array2::zeros((0, 0));
        };
        let scales = &self.model.layout.scales;
        Array2::from_shape_fn((scales.len(), scales.len()), |(a, b)| {
            covariance.get(a, b) * (scales[a] * scales[b])
        })
    }
}
