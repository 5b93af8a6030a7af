//! The FAB loop: V-step, shrink, M-step, with safeguarded extrapolation.

use super::{Method, history::Lineage, progress::Monitor};
use crate::{
    Result,
    criteria::Fic,
    family::{Families, Guard, Mixture, Statistics, laplace_penalty},
    math::{Precision, Symmetric, arg_max},
    pass::{Pass, Source, Totals},
};

/// Whether components may be dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    Free,
    Fixed,
}

/// Runs the loop on one source of rows.
#[derive(Clone, Copy)]
pub(crate) struct Climber<'a> {
    pub source: &'a dyn Source,
    pub n_rows: f64,
    pub families: &'a Families,
    pub monitor: &'a Monitor,
    pub method: Method,
    pub count: Count,
    /// The fewest rows that a component may hold.
    pub floor: f64,
    /// In nats per row.
    pub tolerance: f64,
    pub max_iter: usize,
    pub precision: Precision,
}

/// The end of a climb, scored under the ordinary posterior.
#[derive(Debug, Clone)]
pub(crate) struct Fitted {
    pub lineage: Lineage,
    pub totals: Totals,
    pub fic: Fic,
    pub guard: Guard,
    /// The components under the floor.
    pub undersized: Vec<usize>,
    /// What the method maximises.
    pub score: f64,
    pub iterations: usize,
    pub converged: bool,
    /// Whether the climb could drop components.
    pub count: Count,
}

impl Fitted {
    pub fn mixture(&self) -> &Mixture {
        &self.lineage.mixture
    }

    pub fn len(&self) -> usize {
        self.mixture().len()
    }

    pub fn sizes(&self) -> Vec<f64> {
        self.totals.statistics.sizes()
    }

    /// Whether this is better than `holder` by more than `margin`.
    pub fn beats(&self, holder: &Self, margin: f64) -> bool {
        (self.undersized.is_empty(), self.score) > (holder.undersized.is_empty(), holder.score + margin)
    }

    /// Orders fits from the best to the worst.
    pub fn rank(&self, other: &Self) -> std::cmp::Ordering {
        other.undersized.is_empty().cmp(&self.undersized.is_empty()).then(other.score.total_cmp(&self.score))
    }

    /// The log-likelihood lost if the other components take this one's rows as they stand.
    pub fn removal_loss(&self, component: usize) -> f64 {
        let n_rows: f64 = self.sizes().iter().sum();
        self.totals.review.reliance[component] + n_rows * (-self.mixture().weights[component]).ln_1p()
    }
}

/// A V-step and the bound at its memberships, without the log-prior.
struct Expectation {
    statistics: Statistics,
    bound: f64,
}

/// What an iteration did.
enum Step {
    /// It moved on from parameters with this objective.
    Climbed(f64),
    /// It changed the components or their structure, so objectives before and after do not compare.
    Reshaped,
    /// A component collapsed, and none may be dropped.
    Failed,
}

/// One climb in progress.
struct Ascent<'a> {
    climber: &'a Climber<'a>,
    lineage: Lineage,
    pseudo_row: Option<Symmetric>,
    iterations: usize,
}

impl Climber<'_> {
    pub fn pass(&self, pass: &Pass<'_>) -> Result<Totals> {
        self.monitor.count_pass(pass.mixture.len())?;
        self.source.pass(pass)
    }

    /// Climbs to convergence and scores the result. `None` if a component collapses that must stay.
    pub fn fit(&self, start: Lineage) -> Result<Option<Fitted>> {
        let mut ascent = Ascent { climber: self, lineage: start, pseudo_row: None, iterations: 0 };
        let Some(converged) = ascent.run()? else { return Ok(None) };
        Ok(Some(Fitted { iterations: ascent.iterations, converged, ..self.assess(ascent.lineage)? }))
    }

    /// Scores a mixture as it stands.
    pub fn assess(&self, lineage: Lineage) -> Result<Fitted> {
        let mixture = &lineage.mixture;
        let totals = self
            .pass(&Pass { review: true, ..Pass::new(mixture, self.precision, self.families.normals.full) })?;
        let sizes = totals.statistics.sizes();
        let fic = Fic::new(self.families.layout(), mixture, &sizes, totals.log_likelihood);
        let guard = self.families.guard(mixture, &totals.statistics);
        let score = match self.method {
            Method::Em => fic.log_likelihood,
            Method::Fab | Method::Paper => {
                // FIC grows without bound as a component empties.
                let floored: Vec<f64> = sizes.iter().map(|size| size.max(self.floor)).collect();
                let fic = Fic::new(self.families.layout(), mixture, &floored, totals.log_likelihood);
                fic.value() - guard.total()
            }
        };
        let undersized = (0..sizes.len()).filter(|&c| sizes.len() > 1 && sizes[c] < self.floor).collect();
        let count = self.count;
        Ok(Fitted { lineage, totals, fic, guard, undersized, score, iterations: 0, converged: false, count })
    }

    fn expect(&self, mixture: &Mixture) -> Result<Expectation> {
        let layout = self.families.layout();
        let mut pass = Pass::new(mixture, self.precision, self.families.normals.full);
        if self.count == Count::Free {
            let shrinkage = |c: usize| {
                mixture.n_own_parameters(layout, c) as f64 / (2.0 * self.n_rows * mixture.weights[c])
            };
            pass.shrinkage = (0..mixture.len()).map(shrinkage).collect();
        }
        let Totals { log_likelihood: mut bound, statistics, .. } = self.pass(&pass)?;
        if self.count == Count::Free {
            // The shrinkage is the penalty's tangent at the old sizes. Put the penalty itself in its place.
            for (c, size) in statistics.sizes().into_iter().enumerate() {
                bound += pass.shrinkage[c] * size
                    - laplace_penalty(mixture.n_own_parameters(layout, c), size.max(self.floor));
            }
        }
        Ok(Expectation { statistics, bound })
    }

    /// The components to drop. The published rule drops all under the floor at once. Otherwise only
    /// the smallest goes, along with any under one row, since its rows may lift the others.
    fn too_small(&self, sizes: &[f64]) -> Vec<usize> {
        let largest = arg_max(sizes.iter().copied());
        let smallest = arg_max(sizes.iter().map(|size| -size));
        let goes = |c: usize| {
            sizes[c] < self.floor && (self.method == Method::Paper || c == smallest || sizes[c] < 1.0)
        };
        (0..sizes.len()).filter(|&c| self.count == Count::Free && c != largest && goes(c)).collect()
    }

    /// The objective after each of some plain iterations, or `None` where components were dropped.
    #[cfg(test)]
    pub fn objectives(&self, start: Lineage, iterations: usize) -> Result<Vec<Option<f64>>> {
        let mut ascent = Ascent { climber: self, lineage: start, pseudo_row: None, iterations: 0 };
        ascent.step(true, self.families.chooses_columns)?;
        let objective = |step| if let Step::Climbed(objective) = step { Some(objective) } else { None };
        (0..iterations).map(|_| ascent.step(false, false).map(objective)).collect()
    }
}

impl Ascent<'_> {
    /// Says whether the climb converged. Each cycle makes two plain iterations and one from a point
    /// extrapolated along them (SQUAREM), which is kept only if the objective has not fallen there.
    fn run(&mut self) -> Result<Option<bool>> {
        let Climber { families, tolerance, n_rows, max_iter, method, .. } = *self.climber;
        let chooses = families.chooses_columns || families.chooses_forms;
        let (mut settled, mut longest_stride) = (false, 4.0);
        // A start's parameters need not obey its structure, so the first objective is not compared.
        if let Step::Failed = self.step(true, chooses)? {
            return Ok(None);
        }
        for cycle in 1usize.. {
            let restructures = chooses && (settled || (cycle > 1 && cycle.is_power_of_two()));
            let mut points = vec![self.lineage.mixture.clone()];
            let mut objectives = Vec::new();
            for first in [true, false] {
                if self.iterations >= max_iter {
                    return Ok(Some(false));
                }
                match self.step(first, first && restructures)? {
                    Step::Climbed(objective) => objectives.push(objective),
                    Step::Reshaped => break,
                    Step::Failed => return Ok(None),
                }
                if first && settled {
                    return Ok(Some(true));
                }
                points.push(self.lineage.mixture.clone());
            }
            let &[before, mut after] = &objectives[..] else {
                settled = false;
                continue;
            };
            let still = (after - before).abs() < 0.1 * tolerance * n_rows;
            if !still && method != Method::Paper && self.iterations < max_iter {
                after = self.extrapolate(&points, after, &mut longest_stride)?;
            }
            settled = still || (method != Method::Paper && (after - before).abs() < tolerance * n_rows);
            if settled && (restructures || !chooses) && self.lineage.mixture.len() == points[0].len() {
                break;
            }
        }
        Ok(Some(true))
    }

    /// Returns the best objective known, which is `objective` if the extrapolation fails.
    fn extrapolate(&mut self, points: &[Mixture], objective: f64, longest_stride: &mut f64) -> Result<f64> {
        let families = self.climber.families;
        let (mut velocity, mut curvature) = (0.0, 0.0);
        for ((a, b), c) in points[0].location().zip(points[1].location()).zip(points[2].location()) {
            velocity += (b - a).powi(2);
            curvature += (c - 2.0 * b + a).powi(2);
        }
        let stride = (velocity / curvature).sqrt().min(*longest_stride);
        let factors = [(1.0 - stride).powi(2), 2.0 * stride * (1.0 - stride), stride * stride];
        let terms: Vec<_> = factors.into_iter().zip(points).collect();
        if velocity == 0.0 || stride <= 1.0 {
            return Ok(objective);
        }
        if let Some(mut leap) = families.blend(&terms) {
            let Expectation { statistics, bound } = self.climber.expect(&leap)?;
            self.iterations += 1;
            let reached = bound + families.log_prior(&leap, self.pseudo_row.as_ref());
            if reached >= objective
                && self.climber.too_small(&statistics.sizes()).is_empty()
                && families.update(&mut leap, &statistics, self.pseudo_row.as_ref()).is_ok()
            {
                self.lineage.mixture = leap;
                self.lineage.record();
                *longest_stride = longest_stride.max(4.0 * stride);
                return Ok(reached);
            }
        }
        *longest_stride = (stride / 2.0).max(2.0);
        Ok(objective)
    }

    /// One plain iteration. The pseudo-row follows the fit, but only where `refreshes`, so that the
    /// objectives of one cycle share a prior.
    fn step(&mut self, refreshes: bool, restructures: bool) -> Result<Step> {
        let Climber { families, count, .. } = *self.climber;
        let Expectation { mut statistics, bound } = self.climber.expect(&self.lineage.mixture)?;
        self.iterations += 1;
        if refreshes {
            self.pseudo_row = families.pseudo_row(&statistics);
        }
        let objective = bound + families.log_prior(&self.lineage.mixture, self.pseudo_row.as_ref());
        let mut dropped = self.climber.too_small(&statistics.sizes());
        let mut reshaped = false;
        loop {
            if !dropped.is_empty() {
                let kept: Vec<usize> =
                    (0..self.lineage.mixture.len()).filter(|c| !dropped.contains(c)).collect();
                self.lineage.keep(&kept);
                statistics = statistics.select(&kept);
                reshaped = true;
            }
            let mixture = &mut self.lineage.mixture;
            if let Some(pseudo_row) = self.pseudo_row.as_ref().filter(|_| restructures) {
                reshaped |= families.restructure(mixture, &statistics, pseudo_row, count == Count::Fixed);
            }
            match families.update(mixture, &statistics, self.pseudo_row.as_ref()) {
                Ok(()) => break,
                Err(singular) if count == Count::Free && mixture.len() > 1 => dropped = vec![singular],
                Err(_) => return Ok(Step::Failed),
            }
            self.lineage.collapses += 1;
        }
        self.lineage.record();
        Ok(if reshaped { Step::Reshaped } else { Step::Climbed(objective) })
    }
}
