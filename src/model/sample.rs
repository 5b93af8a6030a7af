//! Drawing new rows.

use foldhash::HashMap;
use ndarray::Array1;

use super::Model;
use crate::{
    Frame, Result,
    data::{Cell, check_size},
    math::{choose, random_stream},
};

/// The cells in one of [`Model::sample_in_batches`].
const BATCH_CELLS: usize = 1 << 22;

impl Model {
    /// As [`Self::sample`], a few million cells at a time, so that any number of rows takes bounded memory.
    pub fn sample_in_batches(
        &self,
        n_rows: usize,
        seed: u64,
    ) -> impl Iterator<Item = Result<(Frame, Array1<usize>)>> {
        let batch_rows = BATCH_CELLS / self.columns.len();
        (0u64..).zip((0..n_rows).step_by(batch_rows)).map(move |(batch, first)| {
            // An odd multiplier keeps the batches of neighbouring seeds apart.
            let seed = seed.wrapping_add(batch.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            self.sample(batch_rows.min(n_rows - first), seed)
        })
    }

    /// Draws rows in the coding of the table that was fitted, and says which component drew each. None is an
    /// outlier.
    pub fn sample(&self, n_rows: usize, seed: u64) -> Result<(Frame, Array1<usize>)> {
        check_size(n_rows, self.columns.len())?;
        let (reading, random) = (&self.reading, &mut random_stream(seed, 0));
        let components: Vec<usize> = (0..n_rows).map(|_| choose(&self.mixture.weights, random)).collect();
        let samplers = self.mixture.samplers(&components, random);
        // The columns of a set come from one draw, which is kept until the last of them.
        let (mut frame, mut drawn) = (Frame::new(n_rows), HashMap::default());
        for (position, column) in self.columns.iter().enumerate() {
            let (part, patterns) = (reading.homes[position].0, reading.patterns(position));
            let recoded: [Vec<Cell>; 2] = drawn.remove(&part).unwrap_or_else(|| {
                reading.slots(position).map(|slot| match slot {
                    Some(slot) => {
                        (0..n_rows).map(|row| samplers[slot.block](row, slot.index, random)).collect()
                    }
                    None => Vec::new(),
                })
            });
            let cells = (0..n_rows).map(|row| {
                reading.decode(position, &patterns, recoded.each_ref().map(|cells| cells.get(row).copied()))
            });
            frame = match column.answers() {
                [] => frame.push_numbers(
                    column.name(),
                    cells.map(|cell| cell.and_then(Cell::number).unwrap_or(f64::NAN)),
                ),
                // The level past the answers is a gap.
                answers => {
                    let code = |cell: Option<Cell>| {
                        cell?.level().filter(|&level| level < answers.len()).map(|level| level as u32)
                    };
                    frame.push_categories(column.name(), answers, false, cells.map(code))
                }
            }?;
            if reading.part(position).columns().iter().any(|&other| other > position) {
                drawn.insert(part, recoded);
            }
        }
        Ok((frame, components.into()))
    }
}
