//! What a model remembers of the rows that it was fitted to.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Column, ErrorMethod, Losses, Method, Prior, PriorFit, SurveyDesign,
    data::Recipe,
    fit::Trace,
    groups::Grouping,
    inference::Margin,
    membership::SampleRecord,
    message::{Note, as_texts, from_texts},
    monitoring::Baseline,
};

/// How a fit was found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchRecord {
    /// The method.
    pub method: Method,
    /// The seed.
    pub seed: u64,
    /// Whether the number of components was given.
    pub fixed_count: bool,
    /// The components that each start began with; under [`Method::Em`], the most that were tried.
    pub initial_components: usize,
    /// Whether the answer has as many components as were allowed, so that there may be more.
    pub reached_limit: bool,
    /// The number of starts.
    pub starts: usize,
    /// The starts that divided the rows as the best start did or, where the count was fixed, reached its optimum.
    pub starts_agreed: usize,
    /// Iterations of the last run of the loop, on all rows.
    pub iterations: usize,
    /// Whether that run met its tolerance.
    pub converged: bool,
}

/// The best fit with plain distributions, where richer ones beat it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlainFit {
    /// Its number of components.
    pub n_components: usize,
    /// How much higher the model's FIC is, with the guard's charge taken from both.
    pub fic_gain: f64,
}

/// What a model keeps of its fit. A model file has it under `training`, and the skipped fields under keys of their own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Training {
    pub n_rows: usize,
    /// How many of the table's first columns were an array's, fitted or not. A model file does not keep it.
    #[serde(skip)]
    pub array_width: Option<usize>,
    pub identifiers: Vec<String>,
    #[serde(skip)]
    pub recipe: Arc<Recipe>,
    pub total_weight: f64,
    pub log_likelihood: f64,
    pub has_fic: bool,
    pub guard_charge: f64,
    pub entropy: f64,
    pub sizes: Vec<f64>,
    #[serde(skip)]
    pub n_outliers: f64,
    #[serde(skip)]
    pub plain_fit: Option<PlainFit>,
    /// The tree of groups, which a file of format 1 lacks.
    #[serde(skip)]
    pub grouping: Option<Grouping>,
    /// For each component, the mean membership of the rows assigned to it, if there are any.
    pub certainties: Vec<Option<f64>>,
    /// Each component's [tallies](crate::mixture::Statistics::tallies).
    pub tallies: Vec<Vec<f64>>,
    pub prior: Prior,
    pub prior_fit: Option<PriorFit>,
    pub inverse_temperature: f64,
    /// The losses by component and discrete column.
    pub losses: Arc<[Vec<Losses>]>,
    pub single_component_loocv: Option<f64>,
    pub search: SearchRecord,
    pub trace: Trace,
    #[serde(skip)]
    pub inference: Inference,
    /// What the fitted rows were like, which a file of format 1 does not say.
    #[serde(skip)]
    pub baseline: Option<Baseline>,
    #[serde(skip)]
    pub samples: Option<SampleRecord>,
    /// By component, the name of its group. Empty if none were given.
    #[serde(skip)]
    pub names: Vec<String>,
    /// The number that people are shown for the first group and the first component. A model file does not keep it.
    #[serde(skip)]
    pub first_number: usize,
    #[serde(serialize_with = "as_texts", deserialize_with = "from_texts")]
    pub notes: Vec<Note>,
}

/// A model's standard errors, and how they were found.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inference {
    /// It holds whatever the cut, so it is never [`ErrorMethod::AnotherOptimum`].
    pub method: ErrorMethod,
    /// Whether the variances were worked out at another fit: see [`ReferenceFit`](crate::inference::ReferenceFit).
    pub is_anchored: bool,
    /// Whether they come from a sample of the rows.
    pub is_sampled: bool,
    /// They are absent, or in the order of [`Model::every_group`](super::Model::every_group).
    pub margins: Vec<Margins>,
    /// The margins of each component's parameters, if some use a background, whose parameters are not the averages of their rows.
    pub parameter_margins: Vec<Margins>,
    /// For each curve, the covariance of its coefficients row by row, unless that is withheld.
    pub curves: Vec<Option<Vec<f64>>>,
    pub design: Option<SurveyDesign>,
    /// G² is measured from the [saturated log-likelihood](crate::criteria::cells::saturated_log_likelihood).
    pub saturated: Option<f64>,
}

/// The margins of some components together.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Margins {
    #[serde(skip)]
    pub components: Vec<usize>,
    pub weight: Option<Margin>,
    /// Each column has a margin for each level's rate, and then one for the mean. One that is not reported has none.
    pub columns: Vec<Vec<Option<Margin>>>,
}

impl Margins {
    pub fn withheld(components: Vec<usize>, columns: &[Column]) -> Self {
        let columns = columns.iter().map(|column| vec![None; column.levels().len() + 1]).collect();
        Self { components, weight: None, columns }
    }

    /// The margin of one level's rate or, without a level, of the column's mean.
    pub fn of(&self, position: usize, level: Option<usize>) -> Option<Margin> {
        let column = &self.columns[position];
        column[level.unwrap_or(column.len() - 1)]
    }
}

/// Adds up the losses of some columns. One in which a component has no rows adds nothing. `None` without any column.
pub(crate) fn sum_of_defined(losses: impl Iterator<Item = f64>) -> Option<f64> {
    losses.map(|loss| if loss.is_nan() { 0.0 } else { loss }).reduce(|sum, loss| sum + loss)
}
