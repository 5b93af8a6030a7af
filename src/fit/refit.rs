//! Runs at a fixed count and structure, for the errors and tests that follow a fit.

use rand::rngs::ChaCha8Rng;

use super::{Count, Fitted, Optimiser, Problem, Trajectory, start};
use crate::{Result, mixture::Mixture};

/// The optimum nearest to a mixture. `None` if a component turns singular.
pub(crate) fn settle(problem: &Problem<'_>, mixture: Mixture) -> Result<Option<Fitted>> {
    Optimiser { restructures: false, ..problem.to_convergence(Count::Fixed) }.fit(Trajectory::new(mixture))
}

/// The same from the random start with this index.
pub(crate) fn from_seeds(
    problem: &Problem<'_>,
    count: usize,
    index: usize,
    random: &mut ChaCha8Rng,
) -> Result<Option<Fitted>> {
    start::draw(problem, count, index, random).map_or(Ok(None), |start| settle(problem, start.mixture))
}
