//! Finding the number of components by starting from too many.

use rayon::prelude::*;

use super::{
    BestByCount, Count, Fitted, Optimiser, Problem, Solution, fixed,
    rules::Strategy,
    search::{LATER_STREAM, Search},
    solution::{CLOSE, last_worth_trying, polish},
    start::{self, End},
};
use crate::{Result, data::Rows, pass::Partition};

/// A start's components average this many times the floor at least, or most would go before they could move.
const ROOM: f64 = 2.0;
/// Two starts agree if they have one count, and their partitions of the rows have this adjusted Rand index.
const SAME_PARTITION: f64 = 0.95;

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
    let leaders = start::leaders(ends.iter().map(|end| &end.0), optimiser.margin());
    let follow_up = |&leader: &usize| match searches {
        true => follow_up(problem, &ends[..=leader]),
        false => Ok(Solution::at_one_count(ends[leader].0.clone(), 1, 1)),
    };
    let solutions: Vec<Solution> = leaders.par_iter().map(follow_up).collect::<Result<_>>()?;
    let best = solutions.into_iter().zip(leaders).min_by(|a, b| a.0.best.rank(&b.0.best));
    let (mut solution, leader) = best.ok_or_else(|| fixed::too_many(problem, 1))?;
    for other in ends[leader..].iter().flat_map(|(_, seen)| seen.0.values()) {
        let is_settled = other.beats(&solution.best, -CLOSE) || solution.finalists.contains(&other.len());
        if !problem.data.is_sampled && !is_settled {
            solution.by_count.offer(other);
        }
    }
    let (best, rows) = (&ends[leader].0, &problem.data.sample);
    let agrees = |(end, _): &&End| agree(end, best, rows);
    let starts_agreed = ends.iter().filter(agrees).count();
    Ok(Solution { initial_components, starts, starts_agreed, ..solution })
}

/// Takes the last of these ends to all rows and to convergence, with what the others passed on their way.
fn follow_up(problem: &Problem<'_>, ends: &[End]) -> Result<Solution> {
    let (counts, leader) = (1..=problem.options.most_components(), ends[ends.len() - 1].0.clone());
    let mut search = Search::new(problem, problem.on_all_rows(Count::Free), counts, LATER_STREAM);
    let best = if problem.data.is_sampled {
        let on_all_rows = search.fit(leader.trajectory)?.ok_or_else(|| fixed::too_many(problem, 1))?;
        // A large table that fills the usual limit has detail without end, so some move always gains a little.
        match problem.options.max_components {
            None => search.improve_up_to_limit(on_all_rows)?,
            Some(_) => search.improve(on_all_rows)?,
        }
    } else {
        ends.iter().flat_map(|(_, seen)| seen.0.values()).for_each(|fitted| search.seen.offer(fitted));
        look_ahead(problem, &mut search, leader)?
    };
    let mut finished = finish(problem, &best, &mut search.seen)?;
    let finalists = finished.iter().map(Fitted::len).collect();
    Ok(Solution { by_count: search.seen, finalists, ..Solution::at_one_count(finished.swap_remove(0), 1, 1) })
}

/// Whether two fits divide the rows alike.
pub(super) fn agree(one: &Fitted, other: &Fitted, rows: &Rows) -> bool {
    let agreement = || {
        let [one, other] = [one, other].map(|fitted| Partition::new(rows, fitted.mixture()));
        one.cross(&other, rows).adjusted_rand_index().unwrap_or(1.0)
    };
    one.len() == other.len() && agreement() >= SAME_PARTITION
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

/// A solution's fits by count, with one at each of `counts` that it lacks. Those must run outwards from its own.
pub(crate) fn filled_in(
    problem: &Problem<'_>,
    solution: &Solution,
    counts: impl Iterator<Item = usize>,
) -> Result<BestByCount> {
    let mut by_count = solution.by_count.clone();
    by_count.0.insert(solution.best.len(), solution.best.clone());
    for count in counts {
        if !by_count.0.contains_key(&count) {
            fill_in(problem, &mut by_count, count)?;
        }
    }
    Ok(by_count)
}

/// Offers `seen` fits with `count` components that start from its fits with one fewer and one more.
fn fill_in(problem: &Problem<'_>, seen: &mut BestByCount, count: usize) -> Result<()> {
    let mut search =
        Search::new(problem, problem.on_all_rows(Count::Fixed), count..=count, LATER_STREAM + count);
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
