//! Drawing new rows.

use ndarray::Array1;
use rand::{RngExt, rngs::ChaCha8Rng};
use rand_distr::{Poisson, StandardNormal};

use super::{Model, Slot};
use crate::{
    Frame, Result,
    data::check_size,
    family::Law,
    math::{add_scaled, random_stream},
};

fn choose(shares: &[f64], random: &mut ChaCha8Rng) -> usize {
    let mut rest: f64 = random.random();
    let reached = |share: &f64| {
        rest -= share;
        rest < 0.0
    };
    shares.iter().position(reached).unwrap_or(shares.len() - 1)
}

impl Model {
    /// Draws rows in the coding of the table that was fitted, and says which component drew each.
    pub fn sample(&self, n_rows: usize, seed: u64) -> Result<(Frame, Array1<usize>)> {
        check_size(n_rows, self.columns.len())?;
        let random = &mut random_stream(seed, 0);
        let components: Vec<usize> = (0..n_rows).map(|_| choose(&self.mixture.weights, random)).collect();
        let order = self.layout.n_reals;
        let mut reals: Vec<f64> = (0..n_rows * order).map(|_| random.sample(StandardNormal)).collect();
        for (row, &component) in reals.chunks_exact_mut(order.max(1)).zip(&components) {
            let normal = &self.mixture.normals[component];
            normal.factor().colour(row);
            add_scaled(row, 1.0, &normal.mean);
        }
        let mut frame = Frame::new(n_rows);
        for (column, slot) in self.columns.iter().zip(&self.slots) {
            frame = match *slot {
                Slot::Real { index, center, scale } => frame.push_numbers(
                    column.name(),
                    reals.chunks_exact(order).map(|row| center + scale * row[index]),
                )?,
                Slot::Rate(_, ref span) => {
                    let rates =
                        components.iter().map(|&component| span.of(&self.mixture.rates[component].values));
                    if span.law == Law::Poisson {
                        let draw = |rates: &[f64]| {
                            Poisson::new(rates[0]).map_or(rates[0].round(), |law| random.sample(law))
                        };
                        frame.push_numbers(column.name(), rates.map(draw))?
                    } else {
                        let n_answers = column.levels().len() - usize::from(column.has_gap_level());
                        let draw = |rates: &[f64]| {
                            Some(choose(rates, random))
                                .filter(|&level| level < n_answers)
                                .map(|level| level as u32)
                        };
                        frame.push_labels(column.name(), &column.levels()[..n_answers], rates.map(draw))?
                    }
                }
            };
        }
        Ok((frame, components.into()))
    }
}
