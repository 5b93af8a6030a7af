//! What a search has cost, estimated from the table alone so that results do not depend on the machine.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Optimiser;

/// Nanoseconds for each component in a pass, whatever the columns: for each row, and once.
const OVERHEAD: [f64; 2] = [6.0, 3000.0];

/// It counts whole nanoseconds, whose sum is the same in any order of the threads.
#[derive(Default)]
pub(crate) struct Meter(AtomicU64);

impl Meter {
    pub fn add(&self, nanoseconds: f64) {
        self.0.fetch_add(nanoseconds as u64, Relaxed);
    }

    pub fn spent(&self) -> f64 {
        self.0.load(Relaxed) as f64
    }
}

impl Optimiser<'_> {
    /// Whether a whole race with this many components still feels instant.
    pub fn is_cheap(&self, count: usize) -> bool {
        self.tuning.budget * self.cost(count) <= self.tuning.least_budget
    }

    /// Roughly the nanoseconds of one iteration with this many components.
    pub fn cost(&self, count: usize) -> f64 {
        let ([each_row, once], demands) = (OVERHEAD, self.estimator.demands);
        count as f64
            * (self.source.n_stored() as f64 * (each_row + demands.row_cost) + once + demands.update_cost)
    }
}
