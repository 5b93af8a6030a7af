//! Few components in full detail, or many with shrunk rates.
//!
//! The search in detail tries every distribution and every move, which it can afford for up to 20 components of a few
//! hundred rates. Growth takes any number of either.

use std::sync::Arc;

use super::{Answer, named, solve_in_detail};
use crate::{
    Column, Error, Method, Result,
    data::Given,
    fit::{FEW_COMPONENTS, Problem, Solution},
    mixture::Shape,
};

/// With more rates than the first in each component, growth goes first, and with more than the second it goes alone.
const WIDE: usize = 128;
const TOO_WIDE_FOR_DETAIL: usize = 256;

pub(crate) fn solve<'a>(plain: &Problem<'a>, columns: &[Column], given: &[Given]) -> Result<Answer<'a>> {
    grown_if_wide(plain, columns, given)?.map_or_else(|| solve_narrow(plain, columns, given, None), Ok)
}

/// The search in detail, and growth if that runs out of room. `solved` is the plain problem's solution, if it is known
/// already.
pub(crate) fn solve_narrow<'a>(
    plain: &Problem<'a>,
    columns: &[Column],
    given: &[Given],
    solved: Option<&Solution>,
) -> Result<Answer<'a>> {
    let detailed = solve_in_detail(plain, columns, given, solved)?;
    let (options, best) = (&plain.options, &detailed.solution.best);
    // A trait, or a few wide components, can pass for the classes that the plain fit had no room for.
    let is_full = [best.len()]
        .into_iter()
        .chain(detailed.beaten.map(|plain| plain.0))
        .any(|count| count == FEW_COMPONENTS);
    if !is_full || options.max_components.or(options.components).is_some() || options.tolerance == 0.0 {
        return Ok(detailed);
    }
    let is_better = |grown: &Answer<'_>| {
        grown.solution.best.len() > FEW_COMPONENTS && grown.solution.best.beats(best, 0.0)
    };
    match grown(plain, columns, given) {
        Ok(grown) => Ok(grown.filter(is_better).unwrap_or(detailed)),
        Err(Error::Degenerate { .. }) => Ok(detailed),
        Err(error) => Err(error),
    }
}

/// `None` if the search in detail suits the table better.
pub(crate) fn grown_if_wide<'a>(
    plain: &Problem<'a>,
    columns: &[Column],
    given: &[Given],
) -> Result<Option<Answer<'a>>> {
    let n_rates = plain.layout.n_level_features();
    let suits = |grown: &Answer<'_>| {
        let best = &grown.solution.best;
        n_rates > TOO_WIDE_FOR_DETAIL || best.len() > FEW_COMPONENTS || best.mixture().size_sd().is_some()
    };
    Ok(if n_rates > WIDE { grown(plain, columns, given)?.filter(suits) } else { None })
}

/// `None` if the method, or a distribution that was named, rules out shrunk rates.
fn grown<'a>(plain: &Problem<'a>, columns: &[Column], given: &[Given]) -> Result<Option<Answer<'a>>> {
    let named = named(plain, columns, given)?.and_then(|named| named.estimator.overall.shape);
    let mut shape = named.map_or_else(|| Shape::shrunk(columns), Arc::unwrap_or_clone);
    if plain.options.method != Method::Fab || !shape.design.items.is_empty() {
        return Ok(None);
    }
    shape.design.shrinks = true;
    let problem = plain.with_shape(Some(Arc::new(shape)), plain.data.given)?;
    let solution = Solution::find(&problem)?;
    Ok(Some(Answer::new(Some(problem), solution)))
}
