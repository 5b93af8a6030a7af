//! The answer to a problem, and the last steps that every way to it shares.

use super::{
    BestByCount, Count, Fitted, Optimiser, Problem, Trajectory, fixed, free, growth, search::Search, series,
};
use crate::{
    Result,
    math::{Precision, descending},
};

/// Fits within this many nats of the best are converged fully before one is chosen. The search stops its
/// runs early, so they could still change places.
pub(super) const CLOSE: f64 = 2.0;
/// Counts past the best one that are tried as well, since a criterion can dip before it peaks.
const LOOKAHEAD: usize = 2;

#[derive(Clone)]
pub(crate) struct Solution {
    pub best: Fitted,
    /// Fits to all rows at other counts.
    pub by_count: BestByCount,
    /// The counts at which those are fully converged.
    pub finalists: Vec<usize>,
    pub initial_components: usize,
    pub starts: usize,
    /// The starts that reached the best start's partition of the rows or, where the count was fixed, its score.
    pub starts_agreed: usize,
}

impl Solution {
    pub fn find(problem: &Problem<'_>) -> Result<Self> {
        match problem.options.components {
            _ if problem.grows() => growth::solve(problem),
            Some(count) => fixed::solve_thoroughly(problem, count),
            None if problem.rules.prunes() => free::solve(problem),
            None => series::solve(problem),
        }
    }

    /// A fit that was not compared with any of another count.
    pub fn at_one_count(best: Fitted, starts: usize, starts_agreed: usize) -> Self {
        let (by_count, finalists) = Default::default();
        Self { initial_components: best.len(), best, by_count, finalists, starts, starts_agreed }
    }
}

/// The last count worth trying when `count` is the best so far.
pub(crate) fn last_worth_trying(count: usize, most: usize) -> usize {
    (count + LOOKAHEAD).min(most)
}

/// Converges a fit on all rows. Its count stays, unless a component falls under the floor on the way.
pub(crate) fn polish(problem: &Problem<'_>, fitted: &Fitted, count: Count) -> Result<Fitted> {
    let optimiser = problem.to_convergence(count);
    let Some(polished) = optimiser.fit(fitted.trajectory.clone())? else {
        return optimiser.assess(fitted.trajectory.clone());
    };
    if count == Count::Free && !polished.undersized.is_empty() {
        return Search::new(problem, optimiser, 1..=polished.len(), 0).descend(polished, 1);
    }
    Ok(polished)
}

/// The fit as it is reported: scored in double precision, with its components from the largest down.
pub(crate) fn for_reporting(problem: &Problem<'_>, fitted: &Fitted) -> Result<Fitted> {
    let mut trajectory = fitted.trajectory.clone();
    trajectory.keep(&descending(fitted.sizes()));
    trajectory.mixture.orient();
    rescored(problem, fitted, trajectory)
}

/// A fit's components in some order, scored in double precision.
pub(crate) fn rescored(problem: &Problem<'_>, fitted: &Fitted, trajectory: Trajectory) -> Result<Fitted> {
    let exact = Optimiser { precision: Precision::Double, ..problem.to_convergence(fitted.count) };
    Ok(Fitted { iterations: fitted.iterations, converged: fitted.converged, ..exact.assess(trajectory)? })
}
