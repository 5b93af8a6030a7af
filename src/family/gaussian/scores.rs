//! The log-densities of a block of rows.

use std::{f64::consts::TAU, ops::Range};

use super::{Conditional, Normal, tails::Tails};
use crate::{
    data::Rows,
    math::{BLOCK, Lane, PerRow, add_scaled, ln_in_place, subtract_half_distances, to_columns},
};

/// Buffers for one block of rows.
pub(crate) struct Workspace {
    /// The block column by column, with 0 for a gap.
    pub(super) columns: Vec<Lane>,
    /// One component's members less its mean, column by column.
    pub(super) residuals: Vec<Lane>,
    /// How many gaps each row has.
    pub(super) n_gaps: [usize; BLOCK],
    /// The columns that have any, and a 1 for each of their gaps.
    pub(super) gaps: Vec<(usize, Lane)>,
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
            n_gaps: [0; BLOCK],
            gaps: Vec::new(),
            conditional: Conditional::default(),
            precisions: Vec::new(),
            ln_all_units: ln_units.iter().sum(),
            ln_units,
        }
    }

    /// Adds each component's log-density, in the columns' own units, to its scores.
    pub fn score(&mut self, rows: &Rows, block: Range<usize>, components: &[Normal], scores: &mut [Lane]) {
        let values = &rows.reals[block.start * self.columns.len()..block.end * self.columns.len()];
        self.n_gaps.fill(0);
        self.gaps.clear();
        if to_columns(&mut self.columns, values) {
            self.mark_gaps(block.len());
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
        if !self.gaps.is_empty() {
            self.integrate_gaps(rows, block.clone(), components, scores);
        }
        if let Some(freedom) = components[0].freedom {
            self.add_tails(freedom, block.len(), scores);
        }
    }

    fn mark_gaps(&mut self, n_rows: usize) {
        for (column, cells) in self.columns.iter_mut().enumerate() {
            if cells[..n_rows].iter().any(|cell| cell.is_nan()) {
                let mut marks = cells.clone();
                for ((cell, mark), count) in cells.iter_mut().zip(marks.iter_mut()).zip(&mut self.n_gaps) {
                    *count += usize::from(cell.is_nan());
                    (*cell, *mark) = if cell.is_nan() { (0.0, 1.0) } else { (*cell, 0.0) };
                }
                self.gaps.push((column, marks));
            }
        }
    }

    /// Turns log-densities with 0 for each gap into those of the other cells. Independent columns go by column,
    /// which is many times faster where most cells are on piles.
    fn integrate_gaps(
        &mut self,
        rows: &Rows,
        block: Range<usize>,
        components: &[Normal],
        scores: &mut [Lane],
    ) {
        let is_full = |normal: &Normal| normal.covariance().is_full();
        for (c, (normal, lane)) in components.iter().zip(&mut *scores).enumerate() {
            for (column, marks) in self.gaps.iter().filter(|_| !is_full(normal)) {
                let (variance, marks) = (normal.covariance().get(*column, *column), &marks[..block.len()]);
                add_scaled(&mut lane[..], self.ln_units[*column] + 0.5 * variance.ln(), marks);
                let exponents = self.precisions.get_mut(c).map_or(&mut *lane, |[exponents, _]| exponents);
                add_scaled(&mut exponents[..], 0.5 * normal.mean[*column].powi(2) / variance, marks);
            }
        }
        let has_full = components.iter().any(is_full);
        for (at, row) in block.enumerate().filter(|&(at, _)| has_full && self.n_gaps[at] > 0) {
            self.conditional.load(rows.reals(row));
            let absent_units: f64 = self.conditional.gaps().iter().map(|&column| self.ln_units[column]).sum();
            for (c, (normal, lane)) in components.iter().zip(&mut *scores).enumerate() {
                if is_full(normal) {
                    let (exponent, rest) = self.conditional.solve(normal);
                    lane[at] += rest + absent_units;
                    self.precisions.get_mut(c).map_or(lane, |[exponents, _]| exponents)[at] += exponent;
                }
            }
        }
    }

    fn add_tails(&mut self, freedom: f64, n_rows: usize, scores: &mut [Lane]) {
        let order = self.columns.len();
        let mut by_gaps = vec![None; order + 1];
        let of = |&gaps: &usize| *by_gaps[gaps].get_or_insert_with(|| Tails::new(freedom, order - gaps));
        let tails: Vec<Tails> = self.n_gaps[..n_rows].iter().map(of).collect();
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
