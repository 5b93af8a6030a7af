//! How far a Gaussian column is from continuous. Rows with equal values would draw a component's
//! variance to 0, and its likelihood to infinity.

use std::f64::consts::TAU;

use crate::data::Rows;

/// A pile holds this share of the rows, and this many times what an ordinary value holds.
const PILE_SHARE: f64 = 0.05;
const PILE_HEIGHT: f64 = 5.0;
/// The commonest value after this many is ordinary. Those before may be a floor, a ceiling and a default.
const MOST_PILES: usize = 3;
/// Steps this small are in the last bits of a float: arithmetic noise, and not the data's resolution.
const NOISE: f64 = 1e-13;

/// The least variance at which a normal's densities at the rounded values add up to 1, to within 0.3%. A
/// narrower one gains by sitting on one of them.
pub(crate) fn lattice_variance(squared_step: f64) -> f64 {
    squared_step / 3.0
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Resolution {
    /// The square of the smallest step between two values.
    pub squared_step: f64,
    /// Whether a value is far commoner than rounding explains, as 0 is among amounts spent.
    has_pile: bool,
}

impl Resolution {
    /// `least_step` is one that is known from elsewhere.
    pub fn of(rows: &Rows, column: usize, least_step: Option<f64>) -> Self {
        let cells = (0..rows.len).map(|row| (rows.reals(row)[column], rows.weight(row)));
        let mut cells: Vec<(f64, f64)> = cells.filter(|cell| !cell.0.is_nan()).collect();
        cells.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let steps = cells.windows(2).map(|pair| pair[1].0 - pair[0].0).filter(|&step| step > NOISE);
        let mut ties: Vec<f64> =
            cells.chunk_by(|a, b| a.0 == b.0).map(|tie| tie.iter().map(|cell| cell.1).sum()).collect();
        ties.sort_unstable_by(|a, b| b.total_cmp(a));
        let ordinary =
            (PILE_HEIGHT * ties.get(MOST_PILES).unwrap_or(&0.0)).max(PILE_SHARE * ties.iter().sum::<f64>());
        Self {
            squared_step: steps.reduce(f64::min).unwrap_or(1.0).max(least_step.unwrap_or(0.0)).powi(2),
            has_pile: ties.first().is_some_and(|&most| most > ordinary),
        }
    }

    /// The variance of an error that is uniform over one step.
    pub fn rounding_variance(self) -> f64 {
        self.squared_step / 12.0
    }

    pub fn lattice_variance(self) -> f64 {
        lattice_variance(self.squared_step).min(1.0)
    }

    /// The least scatter that smoothing leaves a component of this many rows.
    pub fn least_scatter(self, rows: f64) -> f64 {
        // On a pile, the pooled pseudo-row would be all the scatter there is, and cutting up the other
        // components would shrink it. One row at the table's variance does not depend on them.
        // A normal under δ²/2π would give a rounded value a probability above 1.
        (rows * (self.squared_step / TAU).min(1.0)).max(f64::from(self.has_pile))
    }
}
