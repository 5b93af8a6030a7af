//! Fitting a given number of components.

use rayon::prelude::*;

use super::{
    BestByCount, Count, Fitted, Method, Problem, Solution,
    rules::{Objective, Strategy},
    search::Search,
    solution::CLOSE,
    start,
};
use crate::{Covariance, Error, Result, message::Setting};

/// Two starts agree if their scores are within this many nats, the precision to which scores are printed.
const AGREEMENT: f64 = 0.01;
/// The same in nats per row, which single precision can lose on a large table.
const AGREEMENT_PER_ROW: f64 = 1e-6;

/// The best fit with exactly `count` components, or `None` if every start turns singular. `below` is a fit
/// with one fewer, whose splits are starts too.
pub(super) fn solve(problem: &Problem<'_>, count: usize, below: Option<&Fitted>) -> Result<Option<Solution>> {
    if count > problem.data.sample.len {
        return Ok(None);
    }
    // One component has nothing to search for, and a caller who wants no tolerance wants every iteration.
    let is_plain = count == 1 || problem.options.tolerance == 0.0;
    let strategy = if is_plain { Strategy::SingleRun } else { problem.rules.strategy };
    let optimiser = match strategy {
        Strategy::SingleRun => problem.to_convergence(Count::Fixed),
        Strategy::Moves | Strategy::Restarts => problem.on_sample(Count::Fixed),
    };
    let (starts, ends) = start::run_all(problem, |index| {
        let mut search = Search::new(problem, optimiser, count..=count, index);
        // Every other start with moves has half as many components again, and deletes its way down.
        let spare = if strategy == Strategy::Moves && index % 2 == 1 { count.div_ceil(2) } else { 0 };
        let start = start::draw(problem, count + spare, index, &mut search.random)
            .filter(|start| start.mixture.len() >= count);
        let Some(mut fitted) = start.map(|start| search.fit(start)).transpose()?.flatten() else {
            return Ok(None);
        };
        if strategy == Strategy::Moves {
            fitted = search.descend(fitted, count)?;
            fitted = search.improve(fitted)?;
        }
        Ok((fitted.len() == count).then_some((fitted, BestByCount::default())))
    })?;
    let mut ends: Vec<Fitted> = ends.into_iter().map(|(fitted, _)| fitted).collect();
    let mut others = Vec::new();
    if strategy != Strategy::SingleRun {
        if let Some(below) = below {
            others =
                Search::new(problem, problem.on_all_rows(Count::Fixed), count..=count, starts).grow(below)?;
        } else if let Some(leader) = ends.first().filter(|_| strategy == Strategy::Restarts) {
            others.push(Search::new(problem, optimiser, count..=count, starts).improve(leader.clone())?);
        }
        (ends, others) = (polish_leaders(problem, ends)?, polish_leaders(problem, others)?);
    }
    let Some(best) = ends.iter().chain(&others).min_by(|a, b| a.rank(b)).cloned() else { return Ok(None) };
    let margin = AGREEMENT.max(AGREEMENT_PER_ROW * problem.data.n_rows);
    let starts_agreed = ends.iter().filter(|end| end.beats(&best, -margin)).count();
    // The likelihood has spurious maxima wherever a component has too few rows.
    let is_spurious = problem.rules.objective == Objective::Likelihood && !best.undersized.is_empty();
    Ok((!is_spurious).then(|| Solution::at_one_count(best, starts, starts_agreed)))
}

/// Converges the fits that might still prove best, and drops the rest.
fn polish_leaders(problem: &Problem<'_>, mut fits: Vec<Fitted>) -> Result<Vec<Fitted>> {
    fits.sort_by(Fitted::rank);
    let (optimiser, mut polished) = (problem.to_convergence(Count::Fixed), Vec::new());
    while polished.is_empty() && !fits.is_empty() {
        let n_close = fits.iter().take_while(|fitted| fitted.beats(&fits[0], -CLOSE)).count();
        let leaders: Vec<Fitted> = fits.drain(..n_close.max(1)).collect();
        let ends: Vec<_> =
            leaders.into_par_iter().map(|fitted| optimiser.fit(fitted.trajectory)).collect::<Result<_>>()?;
        polished.extend(ends.into_iter().flatten());
    }
    Ok(polished)
}

/// Why there is no fit with `count` components.
pub(super) fn too_many(problem: &Problem<'_>, count: usize) -> Error {
    let remedy = message![
        "use ",
        Setting::Method.to(Method::Fab),
        " or ",
        Setting::Covariance.to(Covariance::Diagonal)
    ];
    Error::degenerate(match problem.data.sample.len {
        distinct if distinct < count => {
            format!("{count} components need as many distinct rows, and there are {distinct}; ask for fewer")
                .into()
        }
        _ if count == 1 => message!["the covariance of the Gaussian columns is singular; ", remedy],
        _ => {
            let fault = format!("with {count} components a covariance turned singular in every start");
            message![fault, "; ask for fewer, or ", remedy]
        }
    })
}
