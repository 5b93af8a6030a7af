//! The settings of the default fit that are a matter of judgement. `benches/ablation.py` switches each off in turn.

use serde::{Deserialize, Serialize};

/// None depends on the machine, so neither does a result.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tuning {
    // The race.
    /// A race may cost as much as this many iterations of its leader.
    pub budget: f64,
    /// The same for the race that follows on all rows of a table that was sampled.
    pub final_budget: f64,
    /// Any race may cost this many nanoseconds, by [`Meter`](crate::fit::Meter)'s estimate, which still feels instant.
    pub least_budget: f64,
    /// A candidate is dropped if it trails the leader by this many nats times the root of the rows.
    pub reach: f64,
    /// A run of the loop is given up if this many more cycles at its present pace would not catch its rival.
    pub horizon: f64,
    /// The most starts in one shape.
    pub starts: usize,
    /// No start is added once this many have divided the rows as the leader does.
    pub enough_starts: usize,
    /// How many moves of each kind a candidate may try that are expected to lose.
    pub depth: usize,
    /// The tolerance of the search's runs, in nats a row.
    pub tolerance: f64,
    /// The most iterations of one of those.
    pub run_iterations: usize,
    /// Counts past the best that a descent or a comparison tries, since a criterion can dip before it peaks.
    pub lookahead: usize,
    /// Iterations that show what a split or a forced structure is worth.
    pub trial_iterations: usize,
    /// Iterations that settle the rows after a birth, or after any change in a fit that grows.
    pub settling: usize,
    /// The most rows that a newborn component takes. More would bury a rare class.
    pub newborn_rows: f64,
    /// The race runs on a sample of this many rows, if the table has over twice as many.
    pub sample_rows: usize,

    // The prior of a shape.
    /// What FIC charges for leaving the plain model, and again for a trait: very strong evidence on the scale of Kass
    /// and Raftery (1995).
    pub surprise: f64,

    /// Components are clear if this share of the rows is expected to be assigned to its own.
    pub clear: f64,
    /// A smaller membership changes no choice of distributions or groups.
    pub faint: f64,
    /// With more rates than this in a component, a fit grows and has no race. With more than half as many, growth goes first.
    pub widest: usize,

    // Groups.
    /// A valley's floor is under this share of its lower rim.
    pub valley: f64,
    /// A discriminant is shrunk by this many rows for each variable.
    pub ridge: f64,
    /// Components are one population only if that leads by this many nats, since the race has preferred them once.
    pub least_lead: f64,
    /// Components only approximate the rows if margins that are not normal gain this many nats within them.
    pub misfit: f64,
    /// Such components are joined if they have no valley and are less than this many standard deviations apart.
    pub apart: f64,

    pub x: [f64; 6],
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            budget: 500.0,
            final_budget: 100.0,
            least_budget: 5e7,
            reach: 1.0,
            horizon: 10.0,
            starts: 10,
            enough_starts: 3,
            depth: 3,
            tolerance: 3e-4,
            run_iterations: 40,
            lookahead: 2,
            trial_iterations: 12,
            settling: 4,
            newborn_rows: 64.0,
            sample_rows: 4096,
            surprise: 5.0,
            clear: 0.99,
            faint: 1e-3,
            widest: 256,
            valley: 0.7,
            ridge: 0.1,
            least_lead: 3.0,
            misfit: 10.0,
            apart: 3.0,
            x: [0.0; 6],
        }
    }
}

impl Tuning {
    /// With the fields that a JSON object names.
    pub fn changed(self, changes: &str) -> serde_json::Result<Self> {
        let mut fields: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(self)?)?;
        fields.append(&mut serde_json::from_str(changes)?);
        serde_json::from_value(fields.into())
    }
}
