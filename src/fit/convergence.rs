//! When the loop lets components choose their structure, and when it stops.

use super::Optimiser;

/// One iteration's gain understates what is left, so alone it must be under this share of the tolerance.
/// An extrapolated step covers many iterations, and is held to the whole.
const STILL_SHARE: f64 = 0.1;

pub(super) struct Convergence {
    /// In nats, over all rows.
    tolerance: f64,
    extrapolates: bool,
    restructures: bool,
    n_cycles: usize,
    /// Whether the last cycle converged under a structure that has not been checked since.
    is_settled: bool,
    /// The cycles that make a run long.
    patience: usize,
    /// The objective at the last checkpoint.
    reached: f64,
}

/// What the first iteration of a cycle does.
#[derive(Clone, Copy)]
pub(super) struct Cycle {
    pub restructures: bool,
    /// Whether the run has converged if that leaves the structure as it is.
    pub confirms: bool,
    /// Whether a run that has a rival asks if it can still catch up.
    pub is_checkpoint: bool,
}

impl Convergence {
    pub fn new(optimiser: &Optimiser<'_>) -> Self {
        let Optimiser { tolerance, n_rows, rules, restructures, .. } = *optimiser;
        Self {
            tolerance: tolerance * n_rows,
            extrapolates: rules.extrapolates,
            restructures,
            n_cycles: 0,
            is_settled: false,
            patience: optimiser.tuning.run_iterations,
            reached: f64::NEG_INFINITY,
        }
    }

    /// Choosing a structure costs several updates, and matters less as the memberships settle. So it is done
    /// in cycles 2, 4, 8, … and before the run ends.
    pub fn next_cycle(&mut self) -> Cycle {
        self.n_cycles += 1;
        let confirms = std::mem::take(&mut self.is_settled);
        let is_checkpoint = self.n_cycles.is_power_of_two();
        let is_due = self.n_cycles > 1 && is_checkpoint;
        Cycle { restructures: self.restructures && (confirms || is_due), confirms, is_checkpoint }
    }

    /// Whether one iteration gained too little to go on, or to extrapolate from.
    pub fn is_still(&self, gain: f64) -> bool {
        gain.abs() < STILL_SHARE * self.tolerance
    }

    /// Whether a long run has gained nothing in its last half. A floor on the variances can make the objective circle, so
    /// that no one cycle ever looks still.
    pub fn is_circling(&mut self, cycle: Cycle, objective: f64) -> bool {
        let is_watched = cycle.is_checkpoint && self.tolerance > 0.0 && self.extrapolates;
        is_watched
            && objective <= std::mem::replace(&mut self.reached, objective)
            && self.n_cycles > self.patience
    }

    /// Takes the gain of a whole cycle.
    pub fn is_reached(&mut self, cycle: Cycle, gain: f64) -> bool {
        self.is_settled = if self.extrapolates { gain.abs() < self.tolerance } else { self.is_still(gain) };
        self.is_settled && (cycle.restructures || !self.restructures)
    }
}
