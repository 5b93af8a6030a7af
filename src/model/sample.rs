//! Drawing new rows.

use ndarray::Array1;

use super::Model;
use crate::{
    Frame, Result,
    data::{Cell, check_size},
    math::{choose, random_stream},
};

impl Model {
    /// Draws rows in the coding of the table that was fitted, and says which component drew each.
    pub fn sample(&self, n_rows: usize, seed: u64) -> Result<(Frame, Array1<usize>)> {
        check_size(n_rows, self.columns.len())?;
        let random = &mut random_stream(seed, 0);
        let components: Vec<usize> = (0..n_rows).map(|_| choose(&self.mixture.weights, random)).collect();
        let samplers = self.mixture.samplers(&components, random);
        let mut frame = Frame::new(n_rows);
        for (column, slot) in self.columns.iter().zip(&self.slots) {
            let cells = (0..n_rows).map(|row| samplers[slot.block](row, slot.index, random));
            frame = match column.answers() {
                [] => frame.push_numbers(
                    column.name(),
                    cells.map(|cell| cell.number().map_or(f64::NAN, |number| column.unpack(number))),
                ),
                // The level past the answers is a gap.
                answers => {
                    let code = |cell: Cell| {
                        cell.level().filter(|&level| level < answers.len()).map(|level| level as u32)
                    };
                    frame.push_labels(column.name(), answers, cells.map(code))
                }
            }?;
        }
        Ok((frame, components.into()))
    }
}
