//! Few components in full detail, or many with shrunk rates.
//!
//! The search in detail tries every distribution and every move, which it can afford for up to 20 components of a few
//! hundred rates. Growth takes any number of either.

use std::sync::Arc;

use super::{Answer, named, solve_in_detail};
use crate::{
    Column, Error, Method, Result,
    data::Given,
    fit::{FEW_COMPONENTS, Fitted, Problem, Solution},
    mixture::Shape,
};


pub(crate) fn solve<'a>(plain: &Problem<'a>, columns: &[Column], given: &[Given]) -> Result<Answer<'a>> {
    if let Some(grown) = grown_if_wide(plain, columns, given)? {
        return Ok(grown);
    }
    let detailed = solve_in_detail(plain, columns, given)?;
    let (options, best) = (&plain.options, &detailed.solution.best);
    // A trait, or a few wide components, can pass for the classes that the plain fit had no room for.
    let is_full = [best.len()]
        .into_iter()
        .chain(detailed.beaten.as_ref().map(Fitted::len))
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
fn grown_if_wide<'a>(
    plain: &Problem<'a>,
    columns: &[Column],
    given: &[Given],
) -> Result<Option<Answer<'a>>> {
    let (n_rates, widest) = (plain.layout.n_level_features(), plain.options.tuning.widest);
    let suits = |grown: &Answer<'_>| {
        let best = &grown.solution.best;
        n_rates > widest || best.len() > FEW_COMPONENTS || best.mixture().size_sd().is_some()
    };
    Ok(if n_rates > widest / 2 { grown(plain, columns, given)?.filter(suits) } else { None })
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
    plain.monitor.log(|| format!("growth ends with {}", solution.best));
    Ok(Some(Answer::new(Some(problem), solution)))
}
