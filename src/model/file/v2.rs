//! What format 2 added to format 1: the distributions that are not plain, the groups and their names, the errors, the covariates
//! and what the fitted rows were like.
//! Once released, nothing here may change.

use serde::{Deserialize, Serialize};

use super::v1;

pub const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub discounts: Vec<f64>,
    pub ranks: Vec<[f64; 2]>,
    pub columns: ColumnMargins,
    pub covariates: Option<ColumnMargins>,
}

#[derive(Serialize, Deserialize)]
pub struct ColumnMargins {
    pub cuts: Vec<Vec<f64>>,
    pub tallies: Vec<Vec<Vec<f64>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Inference {
    pub method: ErrorMethod,
    pub is_anchored: bool,
    pub is_sampled: bool,
    /// For each component, and then for the group that each join makes.
    pub margins: Vec<Margins>,
    pub regression: Option<Regression>,
    pub design: Option<Design>,
    pub saturated: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorMethod {
    Information,
    Design,
    TooManyParameters,
    NotIdentified,
    Singular,
    NotConverged,
    NotSaved,
}

/// Each is a standard error and the two ends of an interval.
#[derive(Serialize, Deserialize)]
pub struct Margins {
    pub weight: Option<[f64; 3]>,
    pub columns: Vec<Vec<Option<[f64; 3]>>>,
}

#[derive(Serialize, Deserialize)]
pub struct Regression {
    pub columns: Vec<v1::Column>,
    pub group_of: Vec<usize>,
    pub is_joint: bool,
    pub n_rows: usize,
    pub coefficients: Vec<f64>,
    pub covariance: Vec<f64>,
    pub is_infinite: Vec<bool>,
}

#[derive(Serialize, Deserialize)]
pub struct Design {
    pub sampling_weights: Option<String>,
    pub cluster: Option<String>,
    pub strata: Option<String>,
    pub n_units: usize,
    pub n_strata: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Groups {
    pub joins: Vec<[usize; 2]>,
    pub n_groups: usize,
    pub is_asked: bool,
    pub n_replicates: usize,
    pub cuts: Vec<Vec<GroupRecord>>,
    pub ogives: Vec<Vec<Vec<u16>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precedence: Option<Vec<f64>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct GroupRecord {
    pub n_assigned: f64,
    pub stability: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub parts: Vec<Part>,
    pub items: Vec<Item>,
    pub n_nodes: usize,
    pub steps: Vec<f64>,
    pub tail_freedom: Option<f64>,
    pub outliers: Option<Outliers>,
    pub charge: f64,
    /// For the recoded columns. With `items`, the rates are those items' values.
    pub parameters: v1::Parameters,
    pub plain_fit: Option<PlainFit>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Part {
    Levels { column: usize },
    Crossed { columns: Vec<usize> },
    Dummies { columns: Vec<usize>, has_reference: bool },
    Count { column: usize },
    Scores { column: usize, values: Vec<f64>, step: f64 },
    Amount { column: usize, amount: Amount },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Amount {
    pub logarithm: bool,
    pub piles: [Option<f64>; 3],
    pub step: f64,
    pub center: f64,
    pub scale: f64,
    pub is_never_negative: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    pub law: Law,
    pub slope: Slope,
    pub pseudo_row: Vec<f64>,
    pub start: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Law {
    Free { n_levels: usize, partial: Vec<Vec<usize>> },
    Ordinal { scores: Vec<f64> },
    Poisson,
    NegativeBinomial { has_extra_zeros: bool },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Slope {
    None,
    Shared,
    Own,
}

#[derive(Serialize, Deserialize)]
pub struct Outliers {
    pub share: f64,
    pub n_rows: f64,
    pub density: OutlierDensity,
}

#[derive(Serialize, Deserialize)]
pub struct OutlierDensity {
    pub base: f64,
    pub by_feature: Vec<f64>,
    pub medians: Vec<f64>,
    pub largest: Vec<f64>,
    pub ranges: Vec<[f64; 2]>,
    pub needs_wild_cell: bool,
}

#[derive(Serialize, Deserialize)]
pub struct PlainFit {
    pub n_components: usize,
    pub fic_gain: f64,
}
