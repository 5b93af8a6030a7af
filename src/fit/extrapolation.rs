//! SQUAREM (Varadhan and Roland 2008): a long step along the path of two iterations, and an iteration from
//! where it lands.

use super::iteration::{Expectation, Run};
use crate::{Result, mixture::Mixture};

/// The bound on the stride starts here, and is this many times the longest stride that has worked.
const GROWTH: f64 = 4.0;

pub(super) struct Squarem {
    longest_stride: f64,
}

impl Squarem {
    pub fn new() -> Self {
        Self { longest_stride: GROWTH }
    }

    /// Moves the run on unless its objective would fall below `objective`, and returns the best one known.
    /// `earlier` has where the run was before each of its last two iterations.
    pub fn step(&mut self, run: &mut Run<'_>, earlier: [&Mixture; 2], objective: f64) -> Result<f64> {
        let estimator = run.optimiser.estimator;
        let path = [earlier[0], earlier[1], run.mixture()];
        let Some(stride) = self.stride(path.map(|point| estimator.coordinates(point))) else {
            return Ok(objective);
        };
        let factors = [(1.0 - stride).powi(2), 2.0 * stride * (1.0 - stride), stride * stride];
        let reached = match estimator.blend(std::array::from_fn(|at| (factors[at], path[at]))) {
            Some(landing) => iterate_from(run, landing, objective)?,
            None => None,
        };
        self.longest_stride = match reached {
            Some(_) => self.longest_stride.max(GROWTH * stride),
            // At a stride of 1 the step would land where the two iterations did.
            None => stride.max(GROWTH) / 2.0,
        };
        Ok(reached.unwrap_or(objective))
    }

    /// The path's speed over its curvature. `None` if that would not go beyond the path's end.
    fn stride(&self, [first, second, third]: [Vec<f64>; 3]) -> Option<f64> {
        let (mut velocity, mut curvature) = (0.0, 0.0);
        for ((a, b), c) in first.into_iter().zip(second).zip(third) {
            velocity += (b - a).powi(2);
            curvature += (c - 2.0 * b + a).powi(2);
        }
        let stride = (velocity / curvature).sqrt().min(self.longest_stride);
        (velocity > 0.0 && stride > 1.0).then_some(stride)
    }
}

/// An iteration that the run takes only if it starts at `least` or higher and keeps every component.
/// Returns the objective that it started at.
fn iterate_from(run: &mut Run<'_>, mut mixture: Mixture, least: f64) -> Result<Option<f64>> {
    let (optimiser, Some(prior)) = (run.optimiser, &run.prior) else { return Ok(None) };
    let Expectation { statistics, bound } = optimiser.v_step(&mixture)?;
    run.iterations += 1;
    let objective = bound + optimiser.estimator.log_prior(&mixture, prior);
    let is_taken = objective >= least
        && optimiser.too_small(&statistics.sizes).is_empty()
        && optimiser.estimator.update(&mut mixture, &statistics, prior).is_ok();
    if is_taken {
        run.trajectory.mixture = mixture;
        run.trajectory.record();
    }
    Ok(is_taken.then_some(objective))
}
