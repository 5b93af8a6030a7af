//! The two series of fits behind a comparison.

use rayon::prelude::*;

use crate::{
    Learner, Method, Result,
    fit::{Count, Fitted, Ladder, Problem, Solution},
    math::arg_max,
};

pub(super) struct Sweep {
    /// FIC's choice.
    pub solution: Solution,
    /// The fits behind FIC.
    factorised: Ladder,
    /// The maximum-likelihood fits, from one component up, until their starts all collapse.
    pub likelihoods: Vec<Solution>,
    /// The count with the lowest BIC.
    pub by_bic: usize,
    len: usize,
}

impl Sweep {
    /// Goes to `last` if the rows allow, or else until both choices are clear.
    pub fn run(problem: &Problem<'_>, last: Option<usize>) -> Result<Self> {
        let free = (problem.options.method != Method::Em).then(|| problem.solve()).transpose()?;
        let options = Learner { method: Method::Em, ..problem.options.clone() };
        let plain =
            Problem::new(&options, problem.source, problem.families.rates.layout.clone(), problem.monitor)?;
        let wanted = last.unwrap_or_else(|| problem.past(free.as_ref().map_or(1, |free| free.best.len())));
        let likelihoods = plain.likelihood_series(wanted, last.unwrap_or(options.most_components()))?;
        let by_bic = 1 + plain.lowest_bic(&likelihoods);
        let len = likelihoods.len().max(wanted.min(problem.sample.len));

        let mut factorised = Ladder::default();
        let solution = match free {
            Some(free) => {
                factorised = every_rung(problem, &free, len)?;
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
fn every_rung(problem: &Problem<'_>, solution: &Solution, len: usize) -> Result<Ladder> {
    let (mut ladder, chosen) = (solution.ladder.clone(), solution.best.len());
    ladder.0.insert(chosen, solution.best.clone());
    for count in (1..chosen).rev().chain(chosen + 1..=len) {
        if !ladder.0.contains_key(&count) {
            problem.fill_rung(&mut ladder, count)?;
        }
    }
    let finish = |(count, rung): (usize, Fitted)| {
        // Those near the best are converged already, and must stay as they were when it was chosen.
        let finished = count == chosen || solution.finalists.contains(&count);
        let rung = if finished { rung } else { problem.polish(&rung, Count::Fixed)? };
        Ok((count, problem.report(&rung)?))
    };
    Ok(Ladder(
        ladder
            .0
            .into_par_iter()
            .filter(|(count, _)| *count <= len.max(chosen))
            .map(finish)
            .collect::<Result<_>>()?,
    ))
}
