//! Format 3: format 2, rates that shrink by a fitted prior, the kind of answer, and how the table was read. A file of format 2 is one that lacks the new keys.
//! Once released, nothing here may change.

use serde::{Deserialize, Serialize};

use super::{v1, v2};

pub const VERSION: u64 = 3;

#[derive(Serialize, Deserialize)]
pub struct File {
    pub format: String,
    pub version: u64,
    pub columns: Vec<v1::Column>,
    /// With a `shape`, these describe the components and no longer define them.
    pub parameters: v1::Parameters,
    pub training: v1::Training,
    pub shape: Option<v2::Shape>,
    /// Without them, each component is a group.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub groups: Option<v2::Groups>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inference: Option<v2::Inference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<v2::Baseline>,
    /// By component.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// With it, the training record has no losses, which follow from its tallies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrinkage: Option<Shrinkage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
    /// Groups with less than this share of the rows were joined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_share: Option<f64>,
    /// By component, if some use a background. Those of `inference` are for the averages of its rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameter_margins: Vec<v2::Margins>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Recipe>,
}

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub layout: FileLayout,
    pub missing: Vec<String>,
    pub missing_in: Vec<Codes>,
    pub found: Option<Vec<Codes>>,
    pub reaches: Vec<(String, f64)>,
    pub binarises: bool,
    pub splits: Vec<Split>,
    pub boxes: Vec<String>,
    pub ticks_need_answers: bool,
    pub weights: Option<String>,
    pub truth: Option<String>,
    pub described: Vec<(String, Option<String>)>,
    pub orders: Vec<(String, Vec<String>)>,
}

#[derive(Serialize, Deserialize)]
pub struct FileLayout {
    pub format: Option<String>,
    pub delimiter: Option<char>,
    pub decimal: Option<char>,
    pub encoding: Option<String>,
    pub header: Option<bool>,
    pub skip: Option<usize>,
    pub sheet: Option<String>,
    pub transpose: bool,
    pub long: Option<Long>,
    pub column_names: Vec<String>,
    pub marks: Option<[char; 2]>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Long {
    pub id: String,
    pub key: String,
    pub value: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Codes {
    pub columns: Vec<String>,
    pub codes: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Split {
    pub column: String,
    pub separator: char,
    pub parts: Vec<(String, String)>,
}

/// What the table holds, whatever the cut of `groups`.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub n_groups: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    SeparateGroups,
    OverlappingClasses,
    Continuum,
    OnePopulation,
    Cuts,
}

/// A table of numbers alone has the default.
#[derive(Default, Serialize, Deserialize)]
pub struct Shrinkage {
    pub strength: f64,
    pub size_sd: f64,
    /// By component, the effective number of its rates.
    pub n_parameters: Vec<usize>,
}
