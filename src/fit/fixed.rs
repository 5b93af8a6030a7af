//! Fits with a given number of components, alone and in a series.

use rayon::prelude::*;

use super::{
    Count, Covariance, Fitted, Ladder, Method, Problem, Solution, Stage,
    solve::{CLOSE, LOOKAHEAD},
};
use crate::{Error, Result, criteria, message::Setting};

impl Problem<'_> {
    /// The best fit with exactly `count` components, or `None` if every start collapses. `below` is a
    /// fit with one fewer, whose splits are starts too.
    pub fn solve_at(&self, count: usize, below: Option<&Fitted>) -> Result<Option<Solution>> {
        if count > self.sample.len {
            return Ok(None);
        }
        let Self { options, .. } = self;
        // With one component, no tolerance, or as published, each start is just one run of the loop on all rows.
        let plain = count == 1 || options.tolerance == 0.0 || options.method == Method::Paper;
        let explorer = if plain { self.finisher(Count::Fixed) } else { self.explorer(Count::Fixed) };
        let (starts, ends) = self.each_start(|index| {
            let mut search = self.search(explorer, count..=count, index);
            let searches = !plain && options.method == Method::Fab;
            let spare = if searches && index % 2 == 1 { count.div_ceil(2) } else { 0 };
            let start =
                self.start(&mut search, count + spare, index).filter(|start| start.mixture.len() >= count);
            let Some(mut fitted) = start.map(|start| search.fit(start)).transpose()?.flatten() else {
                return Ok(None);
            };
            if searches {
                fitted = search.descend(fitted, count)?;
                fitted = search.improve(fitted)?;
            }
            Ok((fitted.len() == count).then_some((fitted, Ladder::default())))
        })?;
        let mut ends: Vec<Fitted> = ends.into_iter().map(|(fitted, _)| fitted).collect();
        let mut others = Vec::new();
        if !plain {
            if let Some(below) = below {
                others = self.search(self.refiner(Count::Fixed), count..=count, starts).grow(below)?;
            } else if let Some(leader) = ends.first().filter(|_| options.method == Method::Em) {
                others.push(self.search(explorer, count..=count, starts).improve(leader.clone())?);
            }
            (ends, others) = (self.polish_leaders(ends)?, self.polish_leaders(others)?);
        }
        let Some(best) = ends.iter().chain(&others).min_by(|a, b| a.rank(b)).cloned() else {
            return Ok(None);
        };
        let margin = 0.01f64.max(1e-6 * self.n_rows);
        let starts_agreed = ends.iter().filter(|end| end.beats(&best, -margin)).count();
        let collapsed = options.method == Method::Em && !best.undersized.is_empty();
        Ok((!collapsed).then(|| Solution {
            best,
            ladder: Ladder::default(),
            finalists: Vec::new(),
            initial_components: count,
            starts,
            starts_agreed,
        }))
    }

    /// Converges the fits that might still prove best, and drops the rest.
    fn polish_leaders(&self, mut fits: Vec<Fitted>) -> Result<Vec<Fitted>> {
        fits.sort_by(Fitted::rank);
        let mut polished = Vec::new();
        while polished.is_empty() && !fits.is_empty() {
            let n_close = fits.iter().take_while(|fitted| fitted.beats(&fits[0], -CLOSE)).count();
            let leaders: Vec<Fitted> = fits.drain(..n_close.max(1)).collect();
            let finisher = self.finisher(Count::Fixed);
            let ends: Vec<_> =
                leaders.into_par_iter().map(|fitted| finisher.fit(fitted.lineage)).collect::<Result<_>>()?;
            polished.extend(ends.into_iter().flatten());
        }
        Ok(polished)
    }

    /// Fits from one component up, each also starting from splits of the one before. They go to
    /// `wanted` and then past the lowest BIC, but not beyond `most` or a count at which all starts fail.
    pub fn likelihood_series(&self, wanted: usize, most: usize) -> Result<Vec<Solution>> {
        self.monitor.begin(Stage::Comparing, most);
        let mut series: Vec<Solution> = Vec::new();
        while series.len() < most.min(wanted.max(self.lowest_bic(&series) + 1 + LOOKAHEAD)) {
            let Some(next) = self.solve_at(series.len() + 1, series.last().map(|last| &last.best))? else {
                break;
            };
            series.push(Solution { best: self.report(&next.best)?, ..next });
            self.monitor.advance(Stage::Comparing);
        }
        if series.is_empty() { Err(self.too_many(1)) } else { Ok(series) }
    }

    /// The position of the fit that BIC prefers.
    pub fn lowest_bic(&self, series: &[Solution]) -> usize {
        crate::math::arg_max(series.iter().map(|solution| -criteria::bic(&solution.best.fic, self.n_rows)))
    }

    pub(super) fn solve_by_bic(&self) -> Result<Solution> {
        let mut series = self.likelihood_series(1, self.options.most_components())?;
        Ok(Solution { initial_components: series.len(), ..series.swap_remove(self.lowest_bic(&series)) })
    }

    pub fn too_many(&self, count: usize) -> Error {
        let remedy = message![
            "use ",
            Setting::Method.to(Method::Fab),
            " or ",
            Setting::Covariance.to(Covariance::Diagonal)
        ];
        Error::degenerate(match self.sample.len {
            distinct if distinct < count => format!(
                "{count} components need as many distinct rows, and there are {distinct}; ask for fewer"
            )
            .into(),
            _ if count == 1 => message!["the covariance of the Gaussian columns is singular; ", remedy],
            _ => message![
                format!(
                    "with {count} components a covariance turned singular in every start; ask for fewer, or "
                ),
                remedy
            ],
        })
    }
}
