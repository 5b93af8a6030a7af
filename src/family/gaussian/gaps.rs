//! The distribution of a row's Gaussian gaps, given its other values.
//!
//! With the precision matrix `P` and the gaps `M`, that distribution has precision `P[M, M]`. So a
//! row costs a factorisation the size of its gaps, however many values it has.

use super::Normal;
use crate::math::{Symmetric, add_scaled, cholesky_in_place, dot, invert_lower_in_place};

#[derive(Default)]
pub(crate) struct Conditional {
    gaps: Vec<usize>,
    /// The row, with 0 for a gap.
    values: Vec<f64>,
    /// `V` with `VᵀV` the conditional covariance: lower triangular if `coupled`, else its diagonal.
    root: Vec<f64>,
    coupled: bool,
    residuals: Vec<f64>,
    slopes: Vec<f64>,
    means: Vec<f64>,
}

impl Conditional {
    pub fn load(&mut self, row: &[f64]) {
        self.gaps.clear();
        self.gaps.extend((0..row.len()).filter(|&column| row[column].is_nan()));
        self.values.clear();
        self.values.extend(row.iter().map(|&value| if value.is_nan() { 0.0 } else { value }));
    }

    pub fn gaps(&self) -> &[usize] {
        &self.gaps
    }

    /// Conditions `normal` on the loaded row. Returns what turns the log-density at the row with its
    /// zeros into the log-density with the gaps integrated out, less `ln √(2π)` a gap: the part that
    /// belongs to the exponent, and the rest.
    pub fn solve(&mut self, normal: &Normal) -> (f64, f64) {
        let (precision, count, order) = (&normal.factor().inverse, self.gaps.len(), self.values.len());
        self.root.clear();
        self.coupled = precision.is_full() && {
            self.root
                .extend(self.gaps.iter().flat_map(|&a| self.gaps.iter().map(move |&b| precision.get(a, b))));
            cholesky_in_place(&mut self.root, count).is_some()
        };
        self.means.clear();
        if !self.coupled {
            self.root.clear();
            self.root.extend(self.gaps.iter().map(|&gap| precision.get(gap, gap).sqrt().recip()));
            self.means.extend(self.gaps.iter().map(|&gap| normal.mean[gap]));
            let gaps = self.root.iter().zip(&self.means);
            return gaps.fold((0.0, 0.0), |(exponent, rest), (spread, mean)| {
                (exponent + 0.5 * (mean / spread).powi(2), rest + spread.ln())
            });
        }
        invert_lower_in_place(&mut self.root, count);
        self.residuals.clear();
        self.residuals.extend(self.values.iter().zip(&normal.mean).map(|(value, mean)| value - mean));
        self.slopes.clear();
        self.slopes
            .extend(self.gaps.iter().map(|gap| dot(&precision.values()[gap * order..], &self.residuals)));
        self.means.resize(count, 0.0);
        let mut correction = (0.0, 0.0);
        for (index, row) in self.root.chunks_exact(count.max(1)).enumerate() {
            let step = dot(row, &self.slopes);
            add_scaled(&mut self.means, -step, row);
            correction = (correction.0 + 0.5 * step * step, correction.1 + row[index].ln());
        }
        correction
    }

    /// Each gap's column and conditional mean.
    pub fn means(&self) -> impl Iterator<Item = (usize, f64)> {
        self.gaps.iter().copied().zip(self.means.iter().copied())
    }

    /// Adds a multiple of the conditional covariance to the lower triangle of `target`.
    pub fn add_covariance(&self, target: &mut Symmetric, mass: f64) {
        if !self.coupled {
            self.gaps
                .iter()
                .zip(&self.root)
                .for_each(|(&gap, spread)| target.add_at(gap, gap, mass * spread * spread));
            return;
        }
        let count = self.gaps.len();
        for a in 0..count {
            for b in 0..=a {
                let entry: f64 = self.root.chunks_exact(count).skip(a).map(|row| row[a] * row[b]).sum();
                target.add_at(self.gaps[a], self.gaps[b], mass * entry);
            }
        }
    }
}
