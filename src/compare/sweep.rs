//! The two series of fits behind a comparison.

use rayon::prelude::*;

use crate::{
    Learner, Method, Result,
    fit::{
        BestByCount, Count, Fitted, Problem, Solution, for_reporting, free, last_worth_trying, polish, series,
    },
    math::arg_max,
};

pub(super) struct Sweep {
    /// FIC's choice.
    pub solution: Solution,
    /// The fits behind FIC.
    factorised: BestByCount,
    /// The maximum-likelihood fits, from one component up, until their starts all collapse.
    pub likelihoods: Vec<Solution>,
    /// The count with the lowest BIC.
    pub by_bic: usize,
    len: usize,
}

impl Sweep {
    /// Goes to `last` if the rows allow, or else until both choices are clear.
    pub fn run(problem: &Problem<'_>, last: Option<usize>) -> Result<Self> {
        let free = problem.rules.prunes().then(|| Solution::find(problem)).transpose()?;
        let options = Learner { method: Method::Em, least_size: 0.0, ..problem.options.clone() };
        let plain = problem.with_options(&options)?;
        let (by_fic, most) = (free.as_ref().map_or(1, |free| free.best.len()), options.most_components());
        let wanted = last.unwrap_or_else(|| last_worth_trying(by_fic, most));
        let likelihoods = series::fit(&plain, wanted, last.unwrap_or(most))?;
        let by_bic = series::lowest_bic(&plain, &likelihoods);
        let len = likelihoods.len().max(wanted.min(problem.data.sample.len));

        let mut factorised = BestByCount::default();
        let solution = match free {
            Some(free) => {
                factorised = every_count(problem, &free, len)?;
                free
            }
            None => {
                likelihoods.iter().for_each(|solution| factorised.offer(&solution.best));
                let fic = |solution: &Solution| {
                    if problem.has_fic(&solution.best) {
                        solution.best.fic.value()
                    } else {
                        f64::NEG_INFINITY
                    }
                };
                likelihoods[arg_max(likelihoods.iter().map(fic))].clone()
            }
        };
        let len = len.max(solution.best.len());
        Ok(Self { solution, factorised, likelihoods, by_bic, len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn likelihood(&self, count: usize) -> Option<&Solution> {
        self.likelihoods.get(count - 1)
    }

    pub fn factorised(&self, count: usize) -> Option<&Fitted> {
        self.factorised.0.get(&count)
    }
}

/// A converged fit at every count up to `len`: the search's own where it passed one, and otherwise
/// one that starts from its neighbour.
fn every_count(problem: &Problem<'_>, solution: &Solution, len: usize) -> Result<BestByCount> {
    let chosen = solution.best.len();
    let by_count = free::filled_in(problem, solution, (1..chosen).rev().chain(chosen + 1..=len))?;
    let finish = |(count, fitted): (usize, Fitted)| {
        // Those near the best are converged already, and must stay as they were when it was chosen.
        let finished = count == chosen || solution.finalists.contains(&count);
        let fitted = if finished { fitted } else { polish(problem, &fitted, Count::Fixed)? };
        Ok((count, for_reporting(problem, &fitted)?))
    };
    Ok(BestByCount(
        by_count
            .0
            .into_par_iter()
            .filter(|(count, _)| *count <= len.max(chosen))
            .map(finish)
            .collect::<Result<_>>()?,
    ))
}
