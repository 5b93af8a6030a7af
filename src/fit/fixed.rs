//! Fitting a given number of components.

use rayon::prelude::*;

use super::{
    BestByCount, Count, Fitted, Learner, Method, Problem, Solution, free,
    rules::{Objective, Strategy},
    search::{LATER_STREAM, Search},
    series,
    solution::CLOSE,
    start,
};
use crate::{Covariance, Error, Result, message::Setting};

/// Two starts agree if their scores are within this many nats, the precision to which scores are printed.
const AGREEMENT: f64 = 0.01;
/// The same in nats per row, which single precision can lose on a large table.
const AGREEMENT_PER_ROW: f64 = 1e-6;

/// The best fit with exactly `count` components that the starts find, or that a comparison of all counts would.
pub(super) fn solve_thoroughly(problem: &Problem<'_>, count: usize) -> Result<Solution> {
    let Problem { options, rules, .. } = problem;
    let is_compared = (2..=options.most_components()).contains(&count) && problem.first_start.is_none();
    let is_hurried = options.tolerance == 0.0 || options.restarts == Some(1);
    let mut lead = Lead::None;
    if is_compared && !is_hurried && rules.strategy != Strategy::SingleRun {
        let all = problem.with_options(&Learner { components: None, restarts: None, ..options.clone() })?;
        let found = if rules.prunes() {
            let free = free::solve(&all)?;
            let path = (count..free.best.len()).rev().chain(free.best.len() + 1..=count);
            free::filled_in(&all, &free, path)?.0.remove(&count).map(Lead::Rival)
        } else {
            let mut series = series::fit(&all, count - 1, count - 1)?;
            series.pop().filter(|last| last.best.len() + 1 == count).map(|last| Lead::Below(last.best))
        };
        lead = found.unwrap_or(Lead::None);
    }
    solve(problem, count, lead)?.ok_or_else(|| too_many(problem, count))
}

/// A fit from elsewhere that the starts are joined by.
pub(super) enum Lead {
    None,
    /// It has one component fewer, and its splits are starts too.
    Below(Fitted),
    /// It has as many.
    Rival(Fitted),
}

/// The best fit with exactly `count` components, or `None` if every start turns singular.
pub(super) fn solve(problem: &Problem<'_>, count: usize, lead: Lead) -> Result<Option<Solution>> {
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
        let later = |optimiser| Search::new(problem, optimiser, count..=count, LATER_STREAM);
        others = polish_leaders(
            problem,
            match lead {
                Lead::None => Vec::new(),
                Lead::Below(below) => later(problem.on_all_rows(Count::Fixed)).grow(&below)?,
                Lead::Rival(rival) => vec![rival],
            },
        )?;
        if strategy == Strategy::Restarts && problem.options.components.is_some() {
            let leaders = start::leaders(&ends, optimiser.margin()).into_par_iter();
            let improved = leaders.map(|leader| later(optimiser).improve(ends[leader].clone()));
            others.extend(polish_leaders(problem, improved.collect::<Result<_>>()?)?);
        }
        ends = polish_leaders(problem, ends)?;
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
    let optimiser =
        |fitted: &Fitted| match problem.options.components.is_none() && is_unbounded(problem, fitted) {
            true => problem.on_all_rows(Count::Fixed),
            false => problem.to_convergence(Count::Fixed),
        };
    let mut polished = Vec::new();
    while polished.is_empty() && !fits.is_empty() {
        let positions = start::leaders(&fits, -CLOSE).into_iter().rev();
        let leaders: Vec<Fitted> = positions.map(|position| fits.remove(position)).collect();
        let ends: Vec<_> = leaders
            .into_par_iter()
            .rev()
            .map(|fitted| optimiser(&fitted).fit(fitted.trajectory))
            .collect::<Result<_>>()?;
        polished.extend(ends.into_iter().flatten());
    }
    Ok(polished)
}

/// Whether a component has too few rows without gaps to keep its full covariance from turning singular. The likelihood
/// then has no maximum, and a run to a tight tolerance creeps on for as long as it may.
fn is_unbounded(problem: &Problem<'_>, fitted: &Fitted) -> bool {
    let rows = &problem.data.sample;
    let complete = (0..rows.len).filter(|&row| !rows.reals(row).iter().any(|real| real.is_nan()));
    let share = complete.map(|row| rows.weight(row)).sum::<f64>() / rows.total_weight();
    problem.rules.objective == Objective::Likelihood
        && fitted.sizes().iter().any(|size| size * share < problem.estimator.demands.fewest_rows)
}

/// Why there is no fit with `count` components.
pub(crate) fn too_many(problem: &Problem<'_>, count: usize) -> Error {
    let remedy = message!["use ", Setting::Method.to(Method::Fab)];
    Error::degenerate(match problem.data.sample.len {
        distinct if distinct < count => {
            format!("{count} components need as many distinct rows, and there are {distinct}; ask for fewer")
                .into()
        }
        _ if count == 1 && !problem.options.covariance.is_diagonal() => {
            let fault = "the covariance of the Gaussian columns is singular; ";
            message![fault, remedy, " or ", Setting::Covariance.to(Covariance::Diagonal)]
        }
        _ if count == 1 => message!["a Gaussian column hardly varies; ", remedy],
        _ => {
            let fault = format!("with {count} components a covariance turned singular in every start");
            message![fault, "; ask for fewer, or ", remedy]
        }
    })
}
