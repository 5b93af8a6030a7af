//! From starts to one answer.

use rayon::prelude::*;

use super::{Count, Fitted, Ladder, Method, Problem, climb::Climber, search::Search};
use crate::{Result, math::Precision};

/// Fits within this many nats of the best are converged fully before one is chosen.
pub(super) const CLOSE: f64 = 2.0;
/// Counts past the best one that are tried as well.
pub(super) const LOOKAHEAD: usize = 2;

#[derive(Clone)]
pub(crate) struct Solution {
    pub best: Fitted,
    /// Fits to all rows at other counts.
    pub ladder: Ladder,
    /// The counts at which those are fully converged.
    pub finalists: Vec<usize>,
    pub initial_components: usize,
    pub starts: usize,
    /// The starts that reached the best start's count or, where that was fixed, its score.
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

    fn solve_freely(&self) -> Result<Solution> {
        let (most, published) = (self.options.most_components(), self.options.method == Method::Paper);
        let explorer = if published { self.finisher(Count::Free) } else { self.explorer(Count::Free) };
        let roomy = if published { most } else { (explorer.n_rows / (2.0 * explorer.floor)) as usize };
        let initial_components = most.min(self.sample.len).min(roomy).max(1);
        let (starts, ends) = self.each_start(|index| {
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

    /// The last count worth trying when `count` is the best so far.
    pub fn past(&self, count: usize) -> usize {
        (count + LOOKAHEAD).min(self.options.most_components())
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
