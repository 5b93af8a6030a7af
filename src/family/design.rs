//! What the families are told beyond the layout of the rows.

use serde::{Deserialize, Serialize};

use super::items::Item;

/// The default gives the plain model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Design {
    /// One for each discrete column and then each count, or none if they are all plain and independent.
    pub items: Vec<Item>,
    /// The trait's, or 1 without one.
    pub n_nodes: usize,
    /// Whether the rates shrink by a fitted prior, which lets the mixture grow to hundreds of components.
    pub shrinks: bool,
    /// Whether the real columns follow Student's t.
    pub has_heavy_tails: bool,
    /// For each real column, the step of its rounding if the values do not show it, as logarithms do not.
    pub steps: Vec<f64>,
}
