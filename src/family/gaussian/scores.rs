//! The log-densities of a block of rows.

use std::{f64::consts::TAU, ops::Range};

use super::{Conditional, Normal, tails::Tails};
use crate::{
    data::Rows,
    math::{BLOCK, Lane, PerRow, ln_in_place, subtract_half_distances, to_columns},
};

/// Buffers for one block of rows.
pub(crate) struct Workspace {
    /// The block column by column, with 0 for a gap.
    pub(super) columns: Vec<Lane>,
    /// One component's members less its mean, column by column.
    pub(super) residuals: Vec<Lane>,
    pub(super) has_gaps: [bool; BLOCK],
    pub(super) conditional: Conditional,
    /// Under heavy tails, by component: each row's [`Tails::precision`].
    pub(super) precisions: Vec<[Lane; 2]>,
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
            precisions: Vec::new(),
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
        let lane = || Lane::zeros(1).swap_remove(0);
        let n_heavy = components.iter().filter(|normal| normal.freedom.is_some()).count();
        self.precisions.resize_with(n_heavy, || [lane(), lane()]);
        // Heavy tails need the exponent apart from the rest, and keep it where the precision will go.
        for (c, (normal, lane)) in components.iter().zip(&mut *scores).enumerate() {
            let mut constant = self.ln_all_units + 0.5 * normal.factor().ln_determinant;
            let target = match self.precisions.get_mut(c) {
                Some([exponents, _]) => {
                    lane.iter_mut().for_each(|score| *score -= constant);
                    constant = 0.0;
                    exponents.fill(0.0);
                    exponents
                }
                None => lane,
            };
            subtract_half_distances(
                target,
                &self.columns,
                block.len(),
                &normal.mean,
                normal.factor(),
                constant,
            );
        }
        let mut dimensions = [self.columns.len(); BLOCK];
        for (at, row) in block.clone().enumerate().filter(|&(at, _)| self.has_gaps[at]) {
            self.conditional.load(rows.reals(row));
            dimensions[at] -= self.conditional.gaps().len();
            let absent_units: f64 = self.conditional.gaps().iter().map(|&column| self.ln_units[column]).sum();
            for (c, (normal, lane)) in components.iter().zip(&mut *scores).enumerate() {
                let (exponent, rest) = self.conditional.solve(normal);
                lane[at] += rest + absent_units;
                self.precisions.get_mut(c).map_or(lane, |[exponents, _]| exponents)[at] += exponent;
            }
        }
        if let Some(freedom) = components[0].freedom {
            self.add_tails(freedom, &dimensions[..block.len()], scores);
        }
    }

    /// `dimensions` has the number of each row's values.
    fn add_tails(&mut self, freedom: f64, dimensions: &[usize], scores: &mut [Lane]) {
        let mut by_dimension = vec![None; self.columns.len() + 1];
        let of = |&count: &usize| *by_dimension[count].get_or_insert_with(|| Tails::new(freedom, count));
        let tails: Vec<Tails> = dimensions.iter().map(of).collect();
        for (scores, [precisions, log_terms]) in scores.iter_mut().zip(&mut self.precisions) {
            let mut stretches: PerRow = [1.0; _];
            for ((stretch, tails), exponent) in stretches.iter_mut().zip(&tails).zip(precisions.iter()) {
                *stretch = tails.stretch(-exponent);
            }
            let mut logarithms = stretches;
            ln_in_place(&mut logarithms);
            for (at, tails) in tails.iter().enumerate() {
                scores[at] += tails.exponent(logarithms[at]);
                (precisions[at], log_terms[at]) = tails.precision(stretches[at], logarithms[at]);
            }
        }
    }
}
