//! How hard to search. It depends on the table alone, so that results do not depend on the machine.

use std::ops::RangeInclusive;

use super::{Problem, rules::Strategy};

/// Nanoseconds that normalising takes for each row and component, whatever the columns.
const ROW_COST: f64 = 6.0;
/// The [`cost`] above which a table stops feeling instant.
const COSTLY: f64 = 1e5;
/// At this many times that, a move that is expected to lose takes too long to try.
const PROHIBITIVE: f64 = 10.0;
/// The count at which a start's search costs about as much as its first descent.
const USUAL_COUNT: f64 = 6.0;
/// Pairs of starts with moves, and without. A start with moves visits many optima, so fewer are needed.
const PAIRS_WITH_MOVES: RangeInclusive<f64> = 1.0..=5.0;
const PAIRS_WITHOUT_MOVES: RangeInclusive<f64> = 2.0..=20.0;

/// Roughly the nanoseconds of one iteration for one component on this many rows.
fn cost(problem: &Problem<'_>, n_stored: usize) -> f64 {
    let demands = problem.estimator.demands;
    n_stored as f64 * (ROW_COST + demands.row_cost) + demands.update_cost
}

/// How many moves of each kind a search on this many rows tries although they are expected to lose.
pub(super) fn breadth(problem: &Problem<'_>, n_stored: usize) -> usize {
    match cost(problem, n_stored) / COSTLY {
        PROHIBITIVE.. => 0,
        _ if problem.data.is_sampled => 1,
        // The trials that chose the shape have searched already.
        1.0.. if problem.first_start.is_some() => 1,
        1.0.. => 2,
        _ => 3,
    }
}

/// Whether moves cost little with this many components.
pub(super) fn is_cheap(problem: &Problem<'_>, count: usize) -> bool {
    cost(problem, problem.data.given.n_stored()) * count as f64 <= COSTLY * USUAL_COUNT
}

/// How many starts a table gets if they end at about `count` components. They come in pairs, which keeps
/// two threads busy.
pub(super) fn n_starts(problem: &Problem<'_>, count: usize) -> usize {
    let affordable = COSTLY / cost(problem, problem.data.sample.len);
    let cheapness = (USUAL_COUNT / count as f64).min(1.0);
    let within = |pairs: f64, range: RangeInclusive<f64>| pairs.clamp(*range.start(), *range.end());
    let pairs = match problem.rules.strategy {
        _ if problem.options.components == Some(1) => return 1,
        Strategy::SingleRun => return 1,
        Strategy::Moves if problem.data.is_sampled => 1.0,
        // Moves are tried for each component, and each costs an iteration's worth for each component.
        Strategy::Moves => within(affordable / 2.0 * cheapness.powi(2), PAIRS_WITH_MOVES),
        Strategy::Restarts if count == 1 => 1.0,
        Strategy::Restarts => within(affordable * cheapness, PAIRS_WITHOUT_MOVES),
    };
    2 * pairs as usize
}
