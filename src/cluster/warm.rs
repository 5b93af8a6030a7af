//! A fit that starts from given parameters, and so does not depend on how the rows are sampled.

use crate::{
    Error, Result,
    fit::{Count, Problem, Solution, Trajectory, polish},
    message::Setting,
    mixture::Mixture,
};

pub(super) fn resume(problem: &Problem<'_>, start: &Mixture) -> Result<Solution> {
    let options = &problem.options;
    if options.components.is_some_and(|count| count != start.len())
        || !problem.estimator.allows_structure(start)
    {
        return Err(Error::degenerate(message![
            "a warm start needs the ",
            Setting::Components,
            ", ",
            Setting::Method,
            ", ",
            Setting::Covariance,
            " and ",
            Setting::Structure,
            " of the fit that it starts from; restore them, or start afresh"
        ]));
    }
    let is_fixed = options.components.is_some() || !problem.rules.prunes();
    let count = if is_fixed { Count::Fixed } else { Count::Free };
    let start = problem.to_convergence(count).assess(Trajectory::new(start.clone()))?;
    let best = polish(problem, &start, count)?;
    Ok(Solution { initial_components: start.len(), ..Solution::at_one_count(best, 1, 1) })
}
