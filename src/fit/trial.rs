//! One start's search, which is enough to say whether a shape is worth a whole fit, or whether groups replicate.

use std::borrow::Cow;

use super::{
    Count, Fitted, Optimiser, Problem, Trajectory, effort, free,
    growth::{self, Growth},
    rules::Strategy,
    search::Search,
    start,
};
use crate::{
    Result,
    data::Rows,
    math::{Precision, random_stream},
    mixture::Mixture,
    pass::{Pass, Source},
};

/// Updates at another fit's memberships before the loop takes over. A trait needs a few to find its direction.
const CARRYING_UPDATES: usize = 6;
/// A run that is still creeping after this many iterations will not change which shape wins.
const MOST_ITERATIONS: usize = 60;
/// A replicate begins with half as many components again as it keeps, and at least this many more.
const FEWEST_SPARE: usize = 3;
/// A replicate of a fit that grew starts at its count, and most rows find their places in this many iterations.
const REPLICATE_ITERATIONS: usize = 2;

fn optimiser<'a>(problem: &'a Problem<'_>) -> Optimiser<'a> {
    let optimiser =
        problem.on_all_rows(if problem.options.components.is_some() { Count::Fixed } else { Count::Free });
    Optimiser { max_iter: optimiser.max_iter.min(MOST_ITERATIONS), ..optimiser }
}

fn search<'a>(problem: &'a Problem<'_>) -> Search<'a> {
    let options = &problem.options;
    let counts = options.components.map_or(1..=options.most_components(), |count| count..=count);
    Search::new(problem, optimiser(problem), counts, 0)
}

/// The loop alone, from a mixture of the problem's shape.
pub(crate) fn refit(problem: &Problem<'_>, mixture: &Mixture) -> Result<Option<Fitted>> {
    optimiser(problem).fit(Trajectory::new(mixture.clone()))
}

/// Runs the loop and deletes components. It starts from the memberships of `from`, which may have any shape, or
/// else from cold. `rows` are the problem's, as the user gave them.
pub(crate) fn descend(problem: &Problem<'_>, rows: &Rows, from: Option<&Mixture>) -> Result<Option<Fitted>> {
    let (mut search, fixed) = (search(problem), problem.options.components);
    let start = if let Some(from) = from {
        search = search.impatient();
        carry_over(problem, rows, from)?.map(Trajectory::new)
    } else {
        let count = fixed.unwrap_or_else(|| free::initial_components(problem, &optimiser(problem)));
        start::draw(problem, count, 0, &mut search.random)
    };
    let Some(fitted) = start.map(|start| search.fit(start)).transpose()?.flatten() else { return Ok(None) };
    Ok(Some(search.descend(fitted, 1)?).filter(|fitted| fixed.is_none_or(|count| count == fitted.len())))
}

/// One search from cold at the problem's fixed count.
pub(crate) fn replicate(problem: &Problem<'_>) -> Result<Option<Mixture>> {
    let count = problem.options.components.unwrap_or(1);
    if problem.grows() {
        let (rows, random) = (growth::sample(problem)?, &mut random_stream(problem.options.seed, 1));
        let start = Growth::new(problem, &rows, random).start(count, REPLICATE_ITERATIONS, random)?;
        return Ok(start.map(|start| start.mixture));
    }
    let mut search = Search::new(
        problem,
        Optimiser { tolerance: problem.on_sample(Count::Fixed).tolerance, ..optimiser(problem) },
        count..=count,
        0,
    )
    .impatient();
    let searches = problem.rules.strategy != Strategy::SingleRun;
    let spare = if searches { count.div_ceil(2).max(FEWEST_SPARE) } else { 0 };
    let start = start::draw(problem, count + spare, 0, &mut search.random);
    let Some(fitted) = start.map(|start| search.fit(start)).transpose()?.flatten() else { return Ok(None) };
    let fitted = search.descend(fitted, count)?;
    let fitted = if searches && effort::is_cheap(problem, count) { search.improve(fitted)? } else { fitted };
    Ok(Some(fitted.trajectory.mixture))
}

/// The search's other moves.
pub(crate) fn improve(problem: &Problem<'_>, fitted: Fitted) -> Result<Fitted> {
    search(problem).impatient().improve(fitted)
}

fn carry_over(problem: &Problem<'_>, rows: &Rows, from: &Mixture) -> Result<Option<Mixture>> {
    let estimator = &problem.estimator;
    let mut mixture = estimator.overall.select(&vec![0; from.len()]);
    mixture.inherit(from);
    for update in 0..CARRYING_UPDATES {
        let pass = Pass::new(from, Precision::Single, estimator.demands.cross_products);
        let statistics = rows.pass(&Pass { gathers_for: Some(Cow::Borrowed(&mixture)), ..pass })?.statistics;
        let (prior, outliers) = (estimator.prior(&statistics), mixture.outliers);
        if update + 2 == CARRYING_UPDATES {
            estimator.restructure(&mut mixture, &statistics, &prior, true);
        }
        if estimator.update(&mut mixture, &statistics, &prior).is_err() {
            return Ok(None);
        }
        // If `from` has no outliers, its memberships say nothing about their share.
        mixture.outliers = if from.outliers == 0.0 { outliers } else { mixture.outliers };
    }
    Ok(Some(mixture))
}
