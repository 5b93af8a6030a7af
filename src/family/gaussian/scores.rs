//! The log-densities of a block of rows.

use std::{f64::consts::TAU, ops::Range};

use super::{Conditional, Normal};
use crate::{
    data::Rows,
    math::{BLOCK, Lane, subtract_half_distances, to_columns},
};

/// Buffers for one block of rows.
pub(crate) struct Workspace {
    /// The block column by column, with 0 for a gap.
    pub(super) columns: Vec<Lane>,
    /// One component's members less its mean, column by column.
    pub(super) residuals: Vec<Lane>,
    pub(super) has_gaps: [bool; BLOCK],
    pub(super) conditional: Conditional,
    /// What each column takes from a log-density for its units and its `√(2π)`, and their sum.
    ln_units: Vec<f64>,
    ln_all_units: f64,
}

impl Workspace {
    pub fn new(scales: &[f64]) -> Self {
        let columns = Lane::zeros(scales.len());
        let ln_units: Vec<f64> = scales.iter().map(|scale| scale.ln() + 0.5 * TAU.ln()).collect();
        Self {
            residuals: columns.clone(),
            columns,
            has_gaps: [false; BLOCK],
            conditional: Conditional::default(),
            ln_all_units: ln_units.iter().sum(),
            ln_units,
        }
    }

    /// Adds each component's log-density, in the columns' own units, to its scores.
    pub fn score(&mut self, rows: &Rows, block: Range<usize>, components: &[Normal], scores: &mut [Lane]) {
        let values = &rows.reals[block.start * self.columns.len()..block.end * self.columns.len()];
        let any_gaps = to_columns(&mut self.columns, values);
        self.has_gaps.fill(false);
        if any_gaps {
            for (has_gaps, row) in self.has_gaps.iter_mut().zip(block.clone()) {
                *has_gaps = rows.reals(row).iter().any(|value| value.is_nan());
            }
            self.columns
                .iter_mut()
                .flat_map(|column| column.iter_mut())
                .filter(|value| value.is_nan())
                .for_each(|gap| *gap = 0.0);
        }
        for (normal, lane) in components.iter().zip(&mut *scores) {
            let constant = self.ln_all_units + 0.5 * normal.factor().ln_determinant;
            subtract_half_distances(
                lane,
                &self.columns,
                block.len(),
                &normal.mean,
                normal.factor(),
                constant,
            );
        }
        for (at, row) in block.enumerate().filter(|&(at, _)| self.has_gaps[at]) {
            self.conditional.load(rows.reals(row));
            let absent_units: f64 = self.conditional.gaps().iter().map(|&column| self.ln_units[column]).sum();
            for (normal, lane) in components.iter().zip(&mut *scores) {
                lane[at] += self.conditional.solve(normal) + absent_units;
            }
        }
    }
}
