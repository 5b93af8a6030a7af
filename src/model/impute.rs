//! Filling gaps.

use super::Model;
use crate::{Column, Frame, Result, data::Cell};

/// The value that a model puts in a gap.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fill<'a> {
    /// The row, from 0.
    pub row: usize,
    /// The column.
    pub column: &'a Column,
    /// The value as text: the most probable level, or the expected number, which for a count is rounded.
    /// A log-normal amount gets its geometric mean, or a pile if that is likelier than not.
    pub value: String,
}

impl Model {
    /// A value for every gap in the model's columns, given the rest of its row, in row order. A level
    /// that the model has not seen is not a gap, and neither is a gap that was fitted as a level.
    ///
    /// Filled values vary less than real ones, so they understate a table's uncertainty.
    pub fn impute(&self, frame: &Frame) -> Result<Vec<Fill<'_>>> {
        let frame = &*self.prepare(frame)?;
        let cells = self.cells_in(frame);
        let (mut fills, mut assignments) = (Vec::new(), self.assign(frame)?);
        let patterns: Vec<_> = (0..cells.len()).map(|position| self.reading.patterns(position)).collect();
        while let Some((batch, rows)) = assignments.next_with_rows() {
            let rows = self.mixture.recode(&rows);
            for (at, row) in batch.rows.enumerate().filter(|&(at, _)| batch.answered[at] < self.columns.len())
            {
                let memberships: Vec<_> = batch.probabilities.row(at).iter().copied().enumerate().collect();
                let (values, levels) = (self.mixture.impute(&memberships, &rows, at), rows.levels(at));
                // The other columns of a set may have settled its level.
                let cell = |position: usize| {
                    let slot = self.reading.slots[position];
                    values[slot.block][slot.index].or_else(|| Some(Cell::Level((*levels.get(position)?)?)))
                };
                for (position, (column, cells)) in self.columns.iter().zip(&cells).enumerate() {
                    if column.has_gap_level() || cells.is_none_or(|cells| cells.text(row).is_some()) {
                        continue;
                    }
                    let recoded = self.reading.positions(position).map(|position| cell(position?));
                    let value = match self.reading.decode(position, &patterns[position], recoded) {
                        Some(Cell::Level(level)) => column.levels()[level].clone(),
                        Some(Cell::Number(number)) => number.to_string(),
                        None => continue,
                    };
                    fills.push(Fill { row, column, value });
                }
            }
        }
        Ok(fills)
    }
}
