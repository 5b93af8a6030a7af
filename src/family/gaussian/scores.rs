//! The log-densities of a block of rows.

use std::{f64::consts::TAU, ops::Range};

use super::{Normal, gaps::Gaps, tails::Tails};
use crate::{
    data::Rows,
    math::{
        Lane, PerRow, add_scaled, half_squares, ln_in_place, subtract_half_distances, sum_at_gaps, to_columns,
    },
};

/// From this many independent columns on, rows are read as they lie. Turning them costs more than it saves, and
/// thousands of columns would take more memory than the table.
const FEWEST_UNTURNED: usize = 32;

/// Buffers for one block of rows.
pub(crate) struct Workspace {
    /// The block column by column, with 0 for a gap, if it `is_turned`.
    pub(super) columns: Vec<Lane>,
    pub(super) is_turned: bool,
    /// One component's members less its mean, column by column.
    pub(super) residuals: Vec<Lane>,
    pub(super) gaps: Gaps,
    /// Under heavy tails, by component: each row's [`Tails::precision`].
    pub(super) precisions: Vec<[Lane; 2]>,
    /// What each column takes from a log-density for its units and its `√(2π)`, and their sum.
    ln_units: Vec<f64>,
    ln_all_units: f64,
}

impl Workspace {
    pub fn new(scales: &[f64]) -> Self {
        let ln_units: Vec<f64> = scales.iter().map(|scale| scale.ln() + 0.5 * TAU.ln()).collect();
        Self {
            columns: Vec::new(),
            is_turned: false,
            residuals: Vec::new(),
            gaps: Gaps::default(),
            precisions: Vec::new(),
            ln_all_units: ln_units.iter().sum(),
            ln_units,
        }
    }

    /// Takes a block's `values`, which lie row by row. `has_full` says whether any covariance is full.
    pub(super) fn turn(&mut self, values: &[f64], has_full: bool) {
        let order = self.ln_units.len();
        self.columns.resize(order, Lane::ZEROS);
        self.residuals.resize(order, Lane::ZEROS);
        self.gaps.clear();
        if to_columns(&mut self.columns, values) {
            self.gaps.mark(&mut self.columns, values.len() / order, has_full);
        }
        self.is_turned = true;
    }

    /// Adds each component's log-density, in the columns' own units, to its scores.
    pub fn score(&mut self, rows: &Rows, block: Range<usize>, components: &[Normal], scores: &mut [Lane]) {
        let order = self.ln_units.len();
        let values = &rows.reals[block.start * order..block.end * order];
        let has_full = components.iter().any(|normal| normal.covariance().is_full());
        self.is_turned = false;
        if has_full || order < FEWEST_UNTURNED {
            self.turn(values, has_full);
        }
        let has_gaps =
            if self.is_turned { !self.gaps.is_empty() } else { values.iter().any(|value| value.is_nan()) };
        let absent_units = has_gaps.then(|| sum_at_gaps(values, &self.ln_units));
        let n_heavy = components.iter().filter(|normal| normal.freedom.is_some()).count();
        self.precisions.resize(n_heavy, [Lane::ZEROS; 2]);
        // Heavy tails need the exponent apart from the rest, and keep it where the precision will go.
        for (c, (normal, lane)) in components.iter().zip(&mut *scores).enumerate() {
            let (factor, mut correction) = (normal.factor(), None);
            if let Some(absent_units) = &absent_units {
                let rest = if self.is_turned {
                    let [exponents, rest] = self.gaps.integrate(normal, &self.columns);
                    correction = Some(exponents);
                    rest
                } else {
                    sum_at_gaps(values, &normal.ln_deviations())
                };
                [absent_units, &rest].into_iter().for_each(|terms| add_scaled(&mut lane[..], 1.0, terms));
            }
            let mut constant = self.ln_all_units + 0.5 * factor.ln_determinant;
            let target = match self.precisions.get_mut(c) {
                Some([exponents, _]) => {
                    lane.iter_mut().for_each(|score| *score -= constant);
                    constant = 0.0;
                    exponents.fill(0.0);
                    exponents
                }
                None => lane,
            };
            if self.is_turned {
                subtract_half_distances(target, &self.columns, block.len(), &normal.mean, factor, constant);
                correction.iter().for_each(|exponents| add_scaled(&mut target[..], 1.0, exponents));
            } else {
                let squares = half_squares(values, &normal.mean, factor.inverse.values());
                target.iter_mut().zip(squares).for_each(|(score, square)| *score -= square + constant);
            }
        }
        if let Some(freedom) = components[0].freedom {
            let n_gaps = if has_gaps { sum_at_gaps(values, &vec![1.0; order]) } else { [0.0; _] };
            self.add_tails(freedom, &n_gaps[..block.len()], scores);
        }
    }

    fn add_tails(&mut self, freedom: f64, n_gaps: &[f64], scores: &mut [Lane]) {
        let order = self.ln_units.len();
        let mut by_gaps = vec![None; order + 1];
        let of = |gaps: usize| *by_gaps[gaps].get_or_insert_with(|| Tails::new(freedom, order - gaps));
        let tails: Vec<Tails> = n_gaps.iter().map(|&gaps| gaps as usize).map(of).collect();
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
