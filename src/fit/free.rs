//! Finding the number of components by starting from too many.

use rayon::prelude::*;

use super::{
    BestByCount, Count, Fitted, Optimiser, Problem, Solution, fixed,
    rules::Strategy,
    search::Search,
    solution::{CLOSE, last_worth_trying, polish},
    start,
};
use crate::Result;

/// A start's components average this many times the floor at least, or most would go before they could move.
const ROOM: f64 = 2.0;
/// Where the random streams for filling in counts begin, clear of those of the starts.
const FILLING_STREAMS: usize = usize::MAX / 2;

pub(super) fn solve(problem: &Problem<'_>) -> Result<Solution> {
    let (most, searches) = (problem.options.most_components(), problem.rules.strategy != Strategy::SingleRun);
    let optimiser =
        if searches { problem.on_sample(Count::Free) } else { problem.to_convergence(Count::Free) };
    let initial_components = initial_components(problem, &optimiser);
    let (starts, ends) = start::run_all(problem, |index| {
        let mut search = Search::new(problem, optimiser, 1..=most, index);
        let Some(start) = start::draw(problem, initial_components, index, &mut search.random) else {
            return Ok(None);
        };
        let Some(mut fitted) = search.fit(start)? else { return Ok(None) };
        if searches {
            fitted = search.descend(fitted, 1)?;
            fitted = search.improve(fitted)?;
        }
        Ok(Some((fitted, search.seen)))
    })?;
    let best = ends.first().ok_or_else(|| fixed::too_many(problem, 1))?.0.clone();
    let starts_agreed = ends.iter().filter(|(end, _)| end.len() == best.len()).count();
    let solution = Solution { initial_components, ..Solution::at_one_count(best, starts, starts_agreed) };
    if !searches {
        return Ok(solution);
    }

    let mut search = Search::new(problem, problem.on_all_rows(Count::Free), 1..=most, starts);
    let best = if problem.data.is_sampled {
        let on_all_rows = search.fit(solution.best.trajectory)?.ok_or_else(|| fixed::too_many(problem, 1))?;
        search.improve(on_all_rows)?
    } else {
        ends.iter().flat_map(|(_, seen)| seen.0.values()).for_each(|fitted| search.seen.offer(fitted));
        look_ahead(problem, &mut search, solution.best)?
    };
    let mut finished = finish(problem, &best, &mut search.seen)?;
    let finalists = finished.iter().map(Fitted::len).collect();
    Ok(Solution { best: finished.swap_remove(0), by_count: search.seen, finalists, ..solution })
}

pub(super) fn initial_components(problem: &Problem<'_>, optimiser: &Optimiser<'_>) -> usize {
    let (most, searches) = (problem.options.most_components(), problem.rules.strategy != Strategy::SingleRun);
    let roomy = if searches { (optimiser.n_rows / (ROOM * optimiser.floor)) as usize } else { most };
    most.min(problem.data.sample.len).min(roomy).max(1)
}

/// Tries the next counts without shrinkage, which can hold components that the free loop loses.
fn look_ahead(problem: &Problem<'_>, search: &mut Search<'_>, mut best: Fitted) -> Result<Fitted> {
    let mut count = best.len() + 1;
    while count <= last_worth_trying(best.len(), problem.options.most_components()) {
        fill_in(problem, &mut search.seen, count)?;
        if let Some(better) = search.seen.0.get(&count).filter(|fitted| fitted.beats(&best, 0.0)).cloned() {
            best = search.improve(better)?;
        }
        count = count.max(best.len()) + 1;
    }
    Ok(best)
}

/// Offers `seen` fits with `count` components that start from its fits with one fewer and one more.
pub(crate) fn fill_in(problem: &Problem<'_>, seen: &mut BestByCount, count: usize) -> Result<()> {
    let mut search =
        Search::new(problem, problem.on_all_rows(Count::Fixed), count..=count, FILLING_STREAMS + count);
    let mut found = Vec::new();
    if let Some(below) = seen.0.get(&(count - 1)) {
        found.extend(search.grow(below)?);
    }
    if let Some(above) = seen.0.get(&(count + 1)) {
        found.push(search.descend(above.clone(), count)?);
    }
    found.iter().for_each(|fitted| seen.offer(fitted));
    Ok(())
}

/// Converges the best fit and its close rivals at other counts, and lists them best first.
fn finish(problem: &Problem<'_>, best: &Fitted, seen: &mut BestByCount) -> Result<Vec<Fitted>> {
    let is_rival = |other: &&Fitted| {
        other.len() != best.len()
            && other.len() <= problem.options.most_components()
            && other.beats(best, -CLOSE)
    };
    let finalists: Vec<&Fitted> = std::iter::once(best).chain(seen.0.values().filter(is_rival)).collect();
    let counts: Vec<usize> = finalists.iter().map(|fitted| fitted.len()).collect();
    let mut polished: Vec<Fitted> =
        finalists.par_iter().map(|fitted| polish(problem, fitted, fitted.count)).collect::<Result<_>>()?;
    for (count, polished) in counts.iter().zip(&polished) {
        seen.0.remove(count);
        seen.offer(polished);
    }
    polished.sort_by(Fitted::rank);
    Ok(polished)
}
