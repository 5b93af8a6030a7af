//! From starts to one answer.

use std::ops::RangeInclusive;

use rand::RngExt;
use rayon::prelude::*;

use super::{
    Count, Fitted, Ladder, Lineage, Method, Problem, Stage,
    climb::Climber,
    search::Search,
    start::{random_memberships, seeded},
};
use crate::{Error, Result, criteria, math::Precision, pass::random_stream};

/// What the starts together may cost, in units of [`Problem::cost`].
const BUDGET: f64 = 1e5;
/// Fits within this many nats of the best are converged fully before one is chosen.
const CLOSE: f64 = 2.0;
/// Counts past the best one that are tried as well.
const LOOKAHEAD: usize = 2;

#[derive(Clone)]
pub(crate) struct Solution {
    pub best: Fitted,
    /// Fits to all rows at other counts.
    pub ladder: Ladder,
    /// The counts at which those are fully converged.
    pub finalists: Vec<usize>,
    pub initial_components: usize,
    pub starts: usize,
    /// The starts that reached the best start's count and score.
    pub starts_agreed: usize,
}

impl Problem<'_> {
    pub fn solve(&self) -> Result<Solution> {
        match (self.options.components, self.options.method) {
            (Some(count), _) => self.solve_at(count, None)?.ok_or_else(|| self.too_many(count)),
            (None, Method::Em) => self.solve_by_bic(),
            (None, Method::Fab | Method::Paper) => self.solve_freely(),
        }
    }

    pub fn too_many(&self, count: usize) -> Error {
        Error::degenerate(match self.sample.len {
            distinct if distinct < count => format!(
                "{count} components need as many distinct rows, and there are {distinct}; ask for fewer"
            ),
            _ if count == 1 => {
                "the covariance of the Gaussian columns is singular; use --method fab or --covariance diag"
                    .to_owned()
            }
            _ => format!(
                "with {count} components a covariance turned singular in every start; ask for fewer, or use --method fab or --covariance diag"
            ),
        })
    }

    fn search<'a>(&self, climber: Climber<'a>, counts: RangeInclusive<usize>, stream: usize) -> Search<'a> {
        let breadth = match self.cost(climber.source.n_stored()) / BUDGET {
            cost if self.is_sampled || cost > 10.0 => usize::from(cost < 10.0),
            cost if cost > 1.0 => 2,
            _ => 3,
        };
        let random = random_stream(self.options.seed, 1 + stream as u64);
        Search { climber, counts, breadth, random, ladder: Ladder::default() }
    }

    fn n_starts(&self) -> usize {
        let affordable = BUDGET / self.cost(self.sample.len);
        self.options.restarts.unwrap_or(match self.options.method {
            Method::Paper => 1,
            Method::Fab if self.is_sampled => 2,
            // An even number keeps two threads busy.
            Method::Fab => 2 * (0.5 * affordable).clamp(2.0, 5.0) as usize,
            Method::Em => 2 * affordable.clamp(2.0, 20.0) as usize,
        })
    }

    /// Runs `work` for every start and lists what it returns, best first.
    fn each_start(
        &self,
        n_starts: usize,
        work: impl Fn(usize) -> Result<Option<(Fitted, Ladder)>> + Sync,
    ) -> Result<Vec<(Fitted, Ladder)>> {
        self.monitor.begin(Stage::Searching, n_starts);
        let run = |start| work(start).inspect(|_| self.monitor.advance(Stage::Searching));
        let ends: Vec<_> = (0..n_starts).into_par_iter().map(run).collect::<Result<_>>()?;
        let mut ends: Vec<_> = ends.into_iter().flatten().collect();
        ends.sort_by(|a, b| a.0.rank(&b.0));
        self.monitor.begin(Stage::Finishing, 1);
        Ok(ends)
    }

    fn start(&self, search: &mut Search<'_>, count: usize, index: usize) -> Option<Lineage> {
        if self.options.method != Method::Paper {
            let trials = if index.is_multiple_of(2) { 2 + (count as f64).ln() as usize } else { 1 };
            return Some(Lineage::new(seeded(
                &self.sample,
                &self.families,
                count,
                trials,
                &mut search.random,
            )));
        }
        let mut mixture = self.families.neutral().select(&vec![0; count]);
        let statistics =
            random_memberships(&self.sample, &mixture, self.families.normals.full, search.random.random());
        self.families.update(&mut mixture, &statistics, None).ok()?;
        Some(Lineage::new(mixture))
    }

    fn solve_freely(&self) -> Result<Solution> {
        let (most, published) = (self.options.most_components(), self.options.method == Method::Paper);
        let explorer = if published { self.finisher(Count::Free) } else { self.explorer(Count::Free) };
        let roomy = if published { most } else { (explorer.n_rows / (2.0 * explorer.floor)) as usize };
        let initial_components = most.min(self.sample.len).min(roomy).max(1);
        let starts = self.n_starts();
        let ends = self.each_start(starts, |index| {
            let mut search = self.search(explorer, 1..=most, index);
            let Some(start) = self.start(&mut search, initial_components, index) else { return Ok(None) };
            let Some(mut fitted) = search.fit(start)? else { return Ok(None) };
            if !published {
                fitted = search.descend(fitted, 1)?;
                fitted = search.improve(fitted)?;
            }
            Ok(Some((fitted, search.ladder)))
        })?;
        let mut best = ends.first().ok_or_else(|| self.too_many(1))?.0.clone();
        let starts_agreed = ends.iter().filter(|(end, _)| end.len() == best.len()).count();
        let (mut ladder, mut finalists) = (Ladder::default(), Vec::new());
        if !published {
            let mut search = self.search(self.refiner(Count::Free), 1..=most, starts);
            if self.is_sampled {
                best = search.fit(best.lineage)?.ok_or_else(|| self.too_many(1))?;
                best = search.improve(best)?;
            } else {
                ends.iter()
                    .flat_map(|(_, ladder)| ladder.0.values())
                    .for_each(|rung| search.ladder.offer(rung));
                best = self.look_ahead(&mut search, best)?;
            }
            ladder = search.ladder;
            let mut finished = self.finish(best, &mut ladder)?;
            finalists = finished.iter().map(Fitted::len).collect();
            best = finished.swap_remove(0);
        }
        Ok(Solution { best, ladder, finalists, initial_components, starts, starts_agreed })
    }

    /// Tries the next counts without shrinkage, which can hold components that the free loop loses.
    fn look_ahead(&self, search: &mut Search<'_>, mut best: Fitted) -> Result<Fitted> {
        let mut count = best.len() + 1;
        while count <= self.past(best.len()) {
            self.fill_rung(&mut search.ladder, count)?;
            if let Some(better) = search.ladder.0.get(&count).filter(|rung| rung.beats(&best, 0.0)).cloned() {
                best = search.improve(better)?;
            }
            count = count.max(best.len()) + 1;
        }
        Ok(best)
    }

    /// Offers the ladder fits at `count` that start from its neighbours there.
    pub fn fill_rung(&self, ladder: &mut Ladder, count: usize) -> Result<()> {
        let mut search = self.search(self.refiner(Count::Fixed), count..=count, usize::MAX / 2 + count);
        let mut found = Vec::new();
        if let Some(below) = ladder.0.get(&(count - 1)) {
            found.extend(search.grow(below)?);
        }
        if let Some(above) = ladder.0.get(&(count + 1)) {
            found.push(search.descend(above.clone(), count)?);
        }
        found.iter().for_each(|fitted| ladder.offer(fitted));
        Ok(())
    }

    /// Converges a fit on all rows. Its count stays, unless a component falls under the floor on the way.
    pub fn polish(&self, fitted: &Fitted, count: Count) -> Result<Fitted> {
        let finisher = self.finisher(count);
        let Some(mut polished) = finisher.fit(fitted.lineage.clone())? else {
            return finisher.assess(fitted.lineage.clone());
        };
        if count == Count::Free && !polished.undersized.is_empty() {
            polished = self.search(finisher, 1..=polished.len(), 0).descend(polished, 1)?;
        }
        Ok(polished)
    }

    /// Converges the best fit and its close rivals at other counts, and lists them best first.
    fn finish(&self, best: Fitted, ladder: &mut Ladder) -> Result<Vec<Fitted>> {
        let rivals = ladder.0.values().filter(|rung| {
            rung.len() != best.len()
                && rung.len() <= self.options.most_components()
                && rung.beats(&best, -CLOSE)
        });
        let finalists: Vec<&Fitted> = std::iter::once(&best).chain(rivals).collect();
        let mut polished: Vec<Fitted> =
            finalists.par_iter().map(|fitted| self.polish(fitted, fitted.count)).collect::<Result<_>>()?;
        for (before, after) in
            finalists.iter().map(|fitted| fitted.len()).collect::<Vec<_>>().into_iter().zip(&polished)
        {
            ladder.0.remove(&before);
            ladder.offer(after);
        }
        polished.sort_by(Fitted::rank);
        Ok(polished)
    }

    /// The best fit with exactly `count` components, or `None` if every start collapses. `below` is a
    /// fit with one fewer, whose splits are starts too.
    pub fn solve_at(&self, count: usize, below: Option<&Fitted>) -> Result<Option<Solution>> {
        if count > self.sample.len {
            return Ok(None);
        }
        let Self { options, .. } = self;
        // With no tolerance, or as published, each start is just one run of the loop on all rows.
        let plain = options.tolerance == 0.0 || options.method == Method::Paper;
        let explorer = if plain { self.finisher(Count::Fixed) } else { self.explorer(Count::Fixed) };
        let starts = if count == 1 { 1 } else { self.n_starts() };
        let mut ends = self
            .each_start(starts, |index| {
                let mut search = self.search(explorer, count..=count, index);
                let searches = !plain && options.method == Method::Fab;
                let spare = if searches && index % 2 == 1 { count.div_ceil(2) } else { 0 };
                let start = self
                    .start(&mut search, count + spare, index)
                    .filter(|start| start.mixture.len() >= count);
                let Some(mut fitted) = start.map(|start| search.fit(start)).transpose()?.flatten() else {
                    return Ok(None);
                };
                if searches {
                    fitted = search.descend(fitted, count)?;
                    fitted = search.improve(fitted)?;
                }
                Ok((fitted.len() == count).then_some((fitted, Ladder::default())))
            })?
            .into_iter()
            .map(|(fitted, _)| fitted)
            .collect::<Vec<_>>();
        let mut others = Vec::new();
        if !plain {
            let mut search = self.search(self.refiner(Count::Fixed), count..=count, starts);
            if let Some(below) = below {
                others = search.grow(below)?;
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

    /// The last count worth trying when `count` is the best so far.
    pub fn past(&self, count: usize) -> usize {
        (count + LOOKAHEAD).min(self.options.most_components())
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

    fn solve_by_bic(&self) -> Result<Solution> {
        let mut series = self.likelihood_series(1, self.options.most_components())?;
        Ok(Solution { initial_components: series.len(), ..series.swap_remove(self.lowest_bic(&series)) })
    }

    /// The fit scored in double precision, with its components from the largest to the smallest.
    pub fn report(&self, fitted: &Fitted) -> Result<Fitted> {
        let mut lineage = fitted.lineage.clone();
        lineage.keep(&crate::math::descending(&fitted.sizes()));
        let exact =
            Climber { precision: Precision::Double, ..self.finisher(fitted.count) }.assess(lineage)?;
        Ok(Fitted { iterations: fitted.iterations, converged: fitted.converged, ..exact })
    }
}
