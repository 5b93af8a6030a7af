//! Filling gaps.

use ndarray::ArrayView1;

use super::{Model, Slot};
use crate::{
    Column, Frame, Result,
    data::Rows,
    family::{Conditional, Law},
    math::{add_scaled, arg_max},
};

/// The value that a model puts in a gap.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fill<'a> {
    /// The row, from 0.
    pub row: usize,
    /// The column.
    pub column: &'a Column,
    /// The value as text: the most probable level, or the expected number, which for a count is rounded.
    pub value: String,
}

impl Model {
    /// A value for every gap in the model's columns, given the rest of its row, in row order. A level
    /// that the model has not seen is not a gap, and neither is a gap that was fitted as a level.
    ///
    /// Filled values vary less than real ones, so they understate a table's uncertainty.
    pub fn impute(&self, frame: &Frame) -> Result<Vec<Fill<'_>>> {
        let cells: Vec<_> = self.columns.iter().map(|column| frame.column(column.name())).collect();
        let (mut fills, mut assignments) = (Vec::new(), self.assign(frame)?);
        while let Some((batch, rows)) = assignments.next_with_rows() {
            for (at, row) in batch.rows.enumerate().filter(|&(at, _)| batch.answered[at] < self.columns.len()) {
                let shares = batch.probabilities.row(at);
                let reals = self.expected_reals(&rows, at, shares);
                for ((column, slot), cells) in self.columns.iter().zip(&self.slots).zip(&cells) {
                    if !column.has_gap_level() && cells.as_ref().is_some_and(|cells| cells.text(row).is_none()) {
                        fills.push(Fill { row, column, value: self.expected(column, slot, shares, &reals) });
                    }
                }
            }
        }
        Ok(fills)
    }

    /// The expected standardised value of each Gaussian gap in a row.
    fn expected_reals(&self, rows: &Rows, row: usize, shares: ArrayView1<'_, f64>) -> Vec<f64> {
        let (mut expected, mut conditional) = (vec![0.0; self.layout.n_reals], Conditional::default());
        conditional.load(rows.reals(row));
        for (normal, share) in self.mixture.normals.iter().zip(shares) {
            conditional.solve(normal);
            conditional.means().for_each(|(column, mean)| expected[column] += share * mean);
        }
        expected
    }

    fn expected(&self, column: &Column, slot: &Slot, shares: ArrayView1<'_, f64>, reals: &[f64]) -> String {
        match *slot {
            Slot::Real { index, center, scale } => (center + scale * reals[index]).to_string(),
            Slot::Rate(_, ref span) => {
                let mut rates = vec![0.0; span.slots.len()];
                self.mixture.rates.iter().zip(shares).for_each(|(own, &share)| add_scaled(&mut rates, share, span.of(&own.values)));
                match span.law {
                    Law::Multinomial => column.levels()[arg_max(rates)].clone(),
                    Law::Poisson => rates[0].round().to_string(),
                }
            }
        }
    }
}
