//! The trait: a standard normal variable within each component, summed over a grid.

use serde::{Deserialize, Serialize};

use crate::math::normalise;

/// The grid reaches this many standard deviations each way, and a little further as it gets finer.
const REACH: f64 = 3.7;
/// Nodes lie at most this many of a row's posterior standard deviations apart. On a coarser grid, a second
/// component could gain by filling in between the nodes of the first.
const SPACING: f64 = 2.2;
const FEWEST_NODES: usize = 9;
pub(crate) const MOST_NODES: usize = 33;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nodes {
    pub points: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Nodes {
    /// A single node stands for no trait.
    pub fn new(count: usize) -> Self {
        let point = |at: usize| REACH * (2.0 * at as f64 + 1.0 - count as f64) / count as f64;
        let points: Vec<f64> = (0..count).map(point).collect();
        let mut weights: Vec<f64> = points.iter().map(|point| (-0.5 * point * point).exp()).collect();
        normalise(&mut weights);
        Self { points, weights }
    }

    /// How many nodes a trait needs, if a row has this much Fisher information about it.
    pub fn needed(information: f64) -> usize {
        let count = 2.0 * REACH * (1.0 + information).sqrt() / SPACING;
        (count as usize).next_multiple_of(4).clamp(FEWEST_NODES - 1, MOST_NODES - 1) + 1
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn furthest(&self) -> f64 {
        self.points[self.len() - 1]
    }
}
