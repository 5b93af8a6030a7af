//! Format 1, as it was released. Nothing here may change: a new field belongs to a new format.

use serde::{Deserialize, Serialize};

use crate::losses::number_or_word;

pub const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct File {
    pub format: String,
    pub version: u64,
    pub columns: Vec<Column>,
    pub parameters: Parameters,
    pub training: Training,
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    #[serde(flatten)]
    pub coding: Coding,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Coding {
    Binary { levels: [String; 2], gap_level: bool },
    Categorical { levels: Vec<String>, gap_level: bool },
    Gaussian { center: f64, scale: f64 },
    Count,
}

/// Every list has an entry for each component, even if the model has no columns of that kind.
#[derive(Serialize, Deserialize)]
pub struct Parameters {
    pub weights: Vec<f64>,
    pub rates: Vec<Rates>,
    pub normals: Vec<Normal>,
}

/// The binary and categorical columns, and then the counts.
#[derive(Default, Serialize, Deserialize)]
pub struct Rates {
    /// A share for each level. A count has its mean and a 1.
    pub values: Vec<f64>,
    pub own: Vec<bool>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Normal {
    pub mean: Vec<f64>,
    pub form: Form,
    /// The diagonal alone, or every row in turn.
    pub covariance: Vec<f64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Full,
    #[default]
    Diag,
    OneFactor,
    Spherical,
    Tied,
    Scaled,
    ScaledDiag,
    TiedCorrelation,
}

#[derive(Serialize, Deserialize)]
pub struct Training {
    pub n_rows: usize,
    pub identifiers: Vec<String>,
    pub total_weight: f64,
    pub log_likelihood: f64,
    pub has_fic: bool,
    pub guard_charge: f64,
    pub entropy: f64,
    pub sizes: Vec<f64>,
    pub certainties: Vec<Option<f64>>,
    /// By component, in the order of [`Rates::values`]. A count has its sum and its number of rows.
    pub tallies: Vec<Vec<f64>>,
    pub prior: [f64; 2],
    pub prior_fit: Option<PriorFit>,
    pub inverse_temperature: f64,
    /// By component, for each binary or categorical column.
    pub losses: Vec<Vec<Losses>>,
    pub single_component_loocv: Option<f64>,
    pub search: Search,
    pub trace: Trace,
    /// In the command line's words.
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum PriorFit {
    Minimum { prior: [f64; 2] },
    Spike { rate: f64 },
    Vanishing { a: f64, b: f64 },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Losses {
    #[serde(with = "number_or_word")]
    pub free_energy: f64,
    #[serde(with = "number_or_word")]
    pub training_loss: f64,
    #[serde(with = "number_or_word")]
    pub loocv: f64,
    #[serde(with = "number_or_word")]
    pub iscv: f64,
    #[serde(with = "number_or_word")]
    pub waic: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Search {
    pub method: Method,
    pub seed: u64,
    pub fixed_count: bool,
    pub initial_components: usize,
    pub reached_limit: bool,
    pub starts: usize,
    pub starts_agreed: usize,
    pub iterations: usize,
    pub converged: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Fab,
    Paper,
    Em,
}

#[derive(Serialize, Deserialize)]
pub struct Trace {
    pub iterations: Vec<usize>,
    pub weights: Vec<Vec<f32>>,
}
