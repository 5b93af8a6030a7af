//! One view of a model: its rows divided into classes, which are its groups or its components.

mod arrays;
mod curve;
mod estimates;
mod gain;
mod marks;
mod profile;

pub use curve::{Curve, CurvePoint, RandomEffects};
pub use estimates::{ParameterEstimate, Share};
pub use gain::RowSize;
pub use marks::Mark;
pub(super) use marks::by_name;
use ndarray::Array2;
pub(crate) use profile::level_numbers;
#[cfg(feature = "report")]
pub(crate) use profile::mean_level;
pub use profile::{Estimate, Profile};

use super::{Model, training::sum_of_defined};
use crate::{Column, ColumnType, Losses, data::quote, groups::STABLE, inference::Margin};

/// Which classes a model is seen by. See [`Model::classes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum By {
    /// The groups, which are made of one or more components each.
    Group,
    /// The components, which are the finest classes.
    Component,
}

/// One group or one component of a [`Model`].
///
/// The two differ in what their [estimates](Self::estimates) and [marks](Self::marks) describe: a component's describe
/// its parameters, and a group's describe its rows.
#[derive(Debug, Clone, Copy)]
pub struct Class<'a> {
    pub(crate) model: &'a Model,
    by: By,
    index: usize,
}

/// A [`Class`] of [`Model::groups`].
pub type Group<'a> = Class<'a>;

/// A [`Class`] of [`Model::components`].
pub type Component<'a> = Class<'a>;

impl Model {
    /// The groups or the components, largest first. If each component is a group, both have the same numbers.
    ///
    /// ```
    /// use fabmix::{By, Frame, Learner, Roles, Table};
    ///
    /// let model = Learner::new().fit(&Table::new(&Frame::read("datasets/faithful.csv")?, &Roles::new())?)?;
    /// for by in [By::Group, By::Component] {
    ///     let total: f64 = model.classes(by).map(|class| class.weight()).sum();
    ///     assert!((total - 1.0).abs() < 1e-9);
    /// }
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn classes(&self, by: By) -> impl ExactSizeIterator<Item = Class<'_>> + Clone {
        (0..self.cut_by(by).members.len()).map(move |index| self.class(by, index))
    }

    /// The groups, largest first.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = Group<'_>> + Clone {
        self.classes(By::Group)
    }

    /// The components, largest first.
    pub fn components(&self) -> impl ExactSizeIterator<Item = Component<'_>> + Clone {
        self.classes(By::Component)
    }

    pub(crate) fn class(&self, by: By, index: usize) -> Class<'_> {
        Class { model: self, by, index }
    }

    pub(crate) fn cut_by(&self, by: By) -> &super::Cut {
        match by {
            By::Group => &self.cut,
            By::Component => &self.finest,
        }
    }
}

impl<'a> Class<'a> {
    /// Whether it is a group or a component.
    pub fn by(&self) -> By {
        self.by
    }

    /// Its number: 0 for the largest, or for the one that was before a refit.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number that people are shown for it.
    pub(crate) fn number(&self) -> usize {
        self.model.number(self.index)
    }

    /// What to call it: the [name](Model::with_names) that a group was given, or else its number. In another cut than the
    /// one that was named, a union of groups is `A + B`, and the parts of one are `A-1` and `A-2`.
    pub fn name(&self) -> String {
        let Model { training, cut, .. } = self.model;
        if self.by == By::Component || training.names.is_empty() {
            return self.number().to_string();
        }
        let mut names: Vec<&str> = Vec::new();
        for name in self.members().iter().map(|&component| training.names[component].as_str()) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        let [name] = names[..] else { return names.join(" + ") };
        let parts = (0..cut.members.len()).filter(|&group| training.names[cut.members[group][0]] == name);
        match parts.clone().count() {
            1 => name.to_owned(),
            _ => format!("{name}-{}", parts.take_while(|&group| group <= self.index).count()),
        }
    }

    /// Its name as a sentence gives it: in backticks, unless it is a number.
    pub(crate) fn title(&self) -> String {
        if self.by == By::Group && self.model.has_names() { quote(&self.name()) } else { self.name() }
    }

    /// The numbers of its components.
    pub(crate) fn members(&self) -> &'a [usize] {
        &self.model.cut_by(self.by).members[self.index]
    }

    /// The number of its component, if it has just one.
    fn only(&self) -> Option<usize> {
        (self.members().len() == 1).then(|| self.members()[0])
    }

    /// Its components, largest first.
    pub fn components(&self) -> impl ExactSizeIterator<Item = Component<'a>> + Clone + use<'a> {
        let model = self.model;
        self.members().iter().map(move |&index| model.class(By::Component, index))
    }

    /// The group that it is, or is part of.
    pub fn group(&self) -> Group<'a> {
        self.model.class(By::Group, self.model.cut.group_of[self.members()[0]])
    }

    /// Its share of the population, outliers aside.
    pub fn weight(&self) -> f64 {
        self.members().iter().map(|&component| self.model.mixture.weights[component]).sum()
    }

    fn weight_margin(&self) -> Option<Margin> {
        self.model.margins(self.members())?.weight
    }

    /// The standard error of [`Self::weight`]. `None` for the only class, or as [`Model::error_method`] says.
    pub fn weight_standard_error(&self) -> Option<f64> {
        Some(self.weight_margin()?.standard_error)
    }

    /// The 95% confidence interval of [`Self::weight`].
    pub fn weight_confidence_interval(&self) -> Option<(f64, f64)> {
        Some(self.weight_margin()?.interval)
    }

    /// The sum of all rows' memberships in it.
    pub fn size(&self) -> f64 {
        self.members().iter().map(|&component| self.model.training.sizes[component]).sum()
    }

    /// The weight of the fitted rows for which it is the most probable class, outliers aside. `None` for a model
    /// file of format 1.
    pub fn n_assigned(&self) -> Option<f64> {
        Some(self.model.cut_by(self.by).records.get(self.index)?.n_assigned)
    }

    /// How well fits to halves of the rows find it again, from 0 to 1: the share of the rows that either puts in it
    /// that both do. `None` without replicates.
    pub fn stability(&self) -> Option<f64> {
        self.model.cut_by(self.by).records.get(self.index)?.stability
    }

    /// Whether its stability is at least 0.8. `None` without replicates.
    pub fn is_stable(&self) -> Option<bool> {
        Some(self.stability()? >= STABLE)
    }

    /// The number of parameters that are its components' own.
    pub fn n_parameters(&self) -> usize {
        self.members().iter().map(|&component| self.model.mixture.n_own_parameters(component)).sum()
    }

    /// The mean membership of the rows for which it is the most probable component. `None` if there are none, or for a
    /// group of several components.
    pub fn mean_membership(&self) -> Option<f64> {
        self.model.training.certainties[self.only()?]
    }

    /// Its Beta-Bernoulli losses, summed over the binary columns. `None` without those, or for a group of several
    /// components.
    pub(crate) fn losses(&self) -> Option<Losses> {
        let sum = |loss| self.sum_of_losses(ColumnType::Binary, loss);
        Some(Losses {
            free_energy: sum(|losses| losses.free_energy)?,
            training_loss: sum(|losses| losses.training_loss)?,
            loocv: sum(|losses| losses.loocv)?,
            iscv: sum(|losses| losses.iscv)?,
            waic: sum(|losses| losses.waic)?,
        })
    }

    /// Its leave-one-out loss, summed over the binary columns, in nats per row. Lower means that its rows are more
    /// alike. `None` without binary columns, or for a group of several components.
    pub fn loocv(&self) -> Option<f64> {
        self.sum_of_losses(ColumnType::Binary, |losses| losses.loocv)
    }

    /// As [`Self::loocv`], for the categorical columns and under a Dirichlet prior.
    pub fn categorical_loocv(&self) -> Option<f64> {
        self.sum_of_losses(ColumnType::Categorical, |losses| losses.loocv)
    }

    fn sum_of_losses(&self, wanted: ColumnType, loss: fn(&Losses) -> f64) -> Option<f64> {
        let discrete = self.model.columns.iter().filter(|column| !column.levels().is_empty());
        let all = discrete.zip(&self.model.training.losses[self.only()?]);
        sum_of_defined(all.filter(|(column, _)| column.column_type() == wanted).map(|(_, one)| loss(one)))
    }

    /// Whether one of its components has its own parameters for the column at this position in the model.
    pub(crate) fn owns(&self, position: usize) -> bool {
        self.members().iter().any(|&component| self.model.owns(component, position))
    }

    /// The columns for which it has its own parameters. In the rest it is like everyone else.
    pub fn own_columns(&self) -> impl Iterator<Item = &'a Column> + use<'a> {
        let (this, columns) = (*self, self.model.columns.iter().enumerate());
        columns.filter(move |&(position, _)| this.owns(position)).map(|(_, column)| column)
    }

    /// The form of its covariance: `full`, `diag`, `one-factor`, `spherical`, `tied`, `tied-diag`, `scaled`,
    /// `scaled-diag` or `tied-correlation`. It holds on the scale on which the columns are modelled. `None` without Gaussian columns, or
    /// for a group of several components.
    pub fn covariance_form(&self) -> Option<String> {
        let (model, component) = (self.model, self.only()?);
        Some(model.mixture.joint(component).or(model.projection().joint(component))?.form.to_string())
    }

    /// The covariance of the Gaussian columns, in their order and their own units. It is empty without those, or for a
    /// group of several components.
    pub fn covariance(&self) -> Array2<f64> {
        let Some(joint) = self.only().and_then(|component| self.model.projection().joint(component)) else {
            return Array2::zeros((0, 0));
        };
        let scales = &self.model.layout.scales;
        Array2::from_shape_fn((scales.len(), scales.len()), |(a, b)| {
            joint.covariance.get(a, b) * (scales[a] * scales[b])
        })
    }
}
