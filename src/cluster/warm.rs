//! A fit that starts from given parameters, and so does not depend on how the rows are sampled.

use crate::{
    Error, Method, Result,
    choice::Answer,
    fit::{Count, Problem, Solution, Trajectory, polish},
    message::Setting,
    mixture::Mixture,
};

pub(super) fn resume<'a>(plain: &Problem<'a>, start: &Mixture) -> Result<Answer<'a>> {
    let shaped =
        start.shape.clone().map(|shape| plain.with_shape(Some(shape), plain.data.given)).transpose()?;
    let (problem, options) = (shaped.as_ref().unwrap_or(plain), &plain.options);
    if options.groups.is_some_and(|count| count > start.len()) {
        let fault = format!(
            "a warm start has {} components, and so no more groups; ask for fewer, or start afresh",
            start.len()
        );
        return Err(Error::option(Setting::Groups, fault));
    }
    if options.components.is_some_and(|count| count != start.len())
        || (shaped.is_some() && options.method != Method::Fab)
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
    Ok(Answer::new(
        shaped,
        Solution { initial_components: start.len(), ..Solution::at_one_count(best, 1, 1) },
    ))
}
