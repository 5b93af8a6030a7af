//! The search for hundreds of components.
//!
//! The other search judges each move by a run of the loop, which is too slow for so many. Here all components split or
//! merge at once, wherever their evidence gains, and a few iterations follow. In those a row is scored without its own
//! counts, or among thousands of columns it would never leave the component that it began in.

use std::sync::Arc;

use ndarray::{Array2, Axis};
use rand::{RngExt, rngs::ChaCha8Rng};
use rayon::prelude::*;

use super::{
    BestByCount, Count, FEW_COMPONENTS, Fitted, Optimiser, Problem, Solution, Stage, Trajectory,
    embedding::{embed, ln_sizes},
    fixed, free,
    merging::Appraiser,
};
use crate::{
    Result,
    data::Rows,
    math::{k_means, random_stream},
    mixture::{Mixture, Statistics},
    pass::{Partition, statistics_by_label},
};

/// The search runs on a sample of this many rows, if the table has many more.
const SAMPLE_ROWS: usize = 24_000;
/// A start has a component for so many rows, and at most so many.
const ROWS_PER_SEED: f64 = 15.0;
const SEEDS: [usize; 2] = [10, 100];
/// Iterations after a start or a change of components. The prior is fitted again in every third.
const SETTLING: usize = 4;
const REFITTING: usize = 3;
/// Splitting goes on for as long as it multiplies the count by this. On a real table some split always gains a little.
const WORTHWHILE_GROWTH: f64 = 1.25;

/// The search on one set of rows.
pub(crate) struct Growth<'a> {
    optimiser: Optimiser<'a>,
    rows: &'a Rows,
    points: Array2<f32>,
    /// The fewest and the most components that an answer may have.
    counts: [usize; 2],
    /// A caller who wants no tolerance wants one run of every iteration, and no moves.
    is_hurried: bool,
}

/// A fit whose components are being split, and the rows of each.
struct Division {
    trajectory: Trajectory,
    members: Vec<Vec<usize>>,
}

impl Division {
    fn new(rows: &Rows, fitted: &Fitted) -> Self {
        Self {
            trajectory: fitted.trajectory.clone(),
            members: Partition::new(rows, fitted.mixture()).members(),
        }
    }

    /// The second half becomes the last component.
    fn split(&mut self, parent: usize, [first, second]: [Vec<usize>; 2]) {
        self.members[parent] = first;
        self.members.push(second);
        let (twin, weight) =
            (self.trajectory.mixture.select(&[parent]), self.trajectory.mixture.weights[parent]);
        self.trajectory.branch(parent, &twin, weight / 2.0);
    }
}

pub(super) fn solve(problem: &Problem<'_>) -> Result<Solution> {
    let Problem { options, monitor, .. } = problem;
    let rows = sample(problem)?;
    let starts = options.restarts.unwrap_or(1);
    monitor.begin(Stage::Searching, starts);
    let search = |start: usize| {
        let random = &mut random_stream(options.seed, 1 + start as u64);
        let first_start = problem.first_start.as_ref().filter(|_| start == 0);
        let end = Growth::new(problem, &rows, random).search(first_start, random);
        monitor.advance(Stage::Searching);
        end.transpose()
    };
    let ends: Vec<Fitted> = (0..starts).filter_map(search).collect::<Result<_>>()?;
    let too_many = || fixed::too_many(problem, options.components.unwrap_or(1));
    let best = ends.iter().min_by(|a, b| a.rank(b)).ok_or_else(too_many)?;
    let starts_agreed =
        1 + ends.iter().filter(|end| !std::ptr::eq(*end, best) && free::agree(end, best, &rows)).count();
    monitor.begin(Stage::Finishing, 1);
    let finished = finish(problem, best.trajectory.clone(), best.count)?.ok_or_else(too_many)?;
    let initial_components = options.components.unwrap_or_else(|| n_seeds(&rows, problem.most_components()));
    Ok(Solution { initial_components, ..Solution::at_one_count(finished, starts, starts_agreed) })
}

/// A fit to all rows at each of some ascending counts, or at as many as have one. Those under the count of `best` are
/// merged from it, one after another, and the rest start afresh.
pub(crate) fn at_counts(problem: &Problem<'_>, best: &Fitted, counts: &[usize]) -> Result<BestByCount> {
    let (rows, random) = (sample(problem)?, &mut random_stream(problem.options.seed, 1));
    let mut growth = Growth::new(problem, &rows, random);
    growth.optimiser.count = Count::Fixed;
    let (mut above, mut found) = (growth.optimiser.assess(best.trajectory.clone())?, BestByCount::default());
    found.offer(best);
    for &count in counts.iter().rev().filter(|&&count| count != best.len()) {
        growth.counts = [count; 2];
        let end = if count > best.len() {
            growth.start(count, SETTLING, random)?
        } else {
            above = growth.merged(above, count)?;
            Some(above.trajectory.clone())
        };
        let end = end.filter(|end| end.mixture.len() == count);
        let finished = end.map(|end| finish(problem, end, Count::Fixed)).transpose()?;
        finished.iter().flatten().for_each(|fitted| found.offer(fitted));
        problem.monitor.advance(Stage::Comparing);
    }
    Ok(found)
}

/// The ordinary loop, on all rows and under the prior that the search fitted.
fn finish(problem: &Problem<'_>, start: Trajectory, count: Count) -> Result<Option<Fitted>> {
    Optimiser { restructures: false, ..problem.to_convergence(count) }.fit(start)
}

/// The rows that the search runs on, recoded.
pub(crate) fn sample(problem: &Problem<'_>) -> Result<Arc<Rows>> {
    problem.data.sample_of(SAMPLE_ROWS, &problem.estimator.overall, problem.options.seed)
}

fn n_seeds(rows: &Rows, most: usize) -> usize {
    ((rows.total_weight() / ROWS_PER_SEED) as usize).clamp(SEEDS[0], SEEDS[1]).min(most)
}

impl<'a> Growth<'a> {
    pub fn new(problem: &'a Problem<'_>, rows: &'a Rows, random: &mut ChaCha8Rng) -> Self {
        let fixed = problem.options.components;
        let optimiser = problem.on_rows(rows, if fixed.is_some() { Count::Fixed } else { Count::Free });
        let counts = fixed.map_or([1, problem.most_components()], |count| [count; 2]);
        Self {
            optimiser,
            rows,
            points: embed(rows, random),
            counts,
            is_hurried: problem.options.tolerance == 0.0,
        }
    }

    /// `None` if a component turns singular that must stay, or the rows are too few for the count.
    fn search(&self, start: Option<&Mixture>, random: &mut ChaCha8Rng) -> Result<Option<Fitted>> {
        let [fewest, most] = self.counts;
        let from_start = |iterations: usize, random: &mut ChaCha8Rng| {
            let first = match start {
                Some(mixture) => self.settle(Trajectory::new(mixture.clone()), iterations)?,
                None => self.start(n_seeds(self.rows, most).max(fewest), iterations, random)?,
            };
            first
                .filter(|first| first.mixture.len() >= fewest)
                .map(|first| self.optimiser.assess(first))
                .transpose()
        };
        let first = match from_start(SETTLING, random)? {
            // Rows that are left out desert a component that the table has no need of, but this count was asked for.
            Some(first) if fewest == most && !first.undersized.is_empty() => {
                from_start(0, random)?.into_iter().chain([first]).min_by(Fitted::rank)
            }
            first => first,
        };
        let Some(first) = first else { return Ok(None) };
        if self.is_hurried {
            return Ok(Some(first));
        }
        let mut best = self.merged(first, most)?;
        let n_first = best.len();
        while let Some(grown) = self.divided(&best, random)?.filter(|grown| grown.beats(&best, 0.0)) {
            let before = std::mem::replace(&mut best, grown).len();
            if (best.len() as f64) < WORTHWHILE_GROWTH * before as f64 {
                break;
            }
        }
        // Components of noise each hold the rows that suit them, so that no two gain by merging.
        while best.len() > fewest && (best.len() as f64) < WORTHWHILE_GROWTH * n_first as f64 {
            let halved = self.merged(best.clone(), best.len() / 2)?;
            if halved.len() == best.len() || !halved.beats(&best, 0.0) {
                break;
            }
            best = halved;
        }
        if best.len() <= FEW_COMPONENTS && best.mixture().size_sd().is_some() {
            best = self
                .divided_by_size(&best, random)?
                .filter(|parted| parted.beats(&best, 0.0))
                .unwrap_or(best);
        }
        self.simplified(best).map(Some)
    }

    /// The clusters of k-means as components, after some iterations.
    pub fn start(
        &self,
        count: usize,
        iterations: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<Trajectory>> {
        let weights: Vec<f64> = (0..self.rows.len).map(|row| self.rows.weight(row)).collect();
        let labels = k_means(self.points.view(), &weights, count, random);
        let n_found = labels.iter().max().map_or(0, |last| last + 1);
        let alike = self.optimiser.estimator.overall.select(&vec![0; n_found]);
        let statistics = self.tally(self.rows, &alike, &labels)?;
        let Some(start) = self.updated(Trajectory::new(alike), &statistics) else { return Ok(None) };
        self.settle(start, iterations)
    }

    fn tally(&self, rows: &Rows, mixture: &Mixture, labels: &[usize]) -> Result<Statistics> {
        let Optimiser { monitor, estimator, precision, .. } = self.optimiser;
        monitor.count_pass(mixture.len())?;
        Ok(statistics_by_label(rows, mixture, precision, estimator.demands.cross_products, labels))
    }

    /// An M-step with the prior and the forms chosen anew.
    fn updated(&self, mut trajectory: Trajectory, statistics: &Statistics) -> Option<Trajectory> {
        let estimator = self.optimiser.estimator;
        let prior = estimator.prior(statistics);
        estimator.restructure(&mut trajectory.mixture, statistics, &prior, true);
        estimator.update(&mut trajectory.mixture, statistics, &prior).ok().map(|()| trajectory)
    }

    fn settle(&self, start: Trajectory, iterations: usize) -> Result<Option<Trajectory>> {
        Optimiser { leaves_out: true, max_iter: iterations, ..self.optimiser }.iterate(start, REFITTING)
    }

    fn refitted(&self, trajectory: Trajectory, statistics: &Statistics) -> Result<Option<Fitted>> {
        let settled = self.updated(trajectory, statistics).map(|start| self.settle(start, SETTLING));
        settled.transpose()?.flatten().map(|end| self.optimiser.assess(end)).transpose()
    }

    /// The fit with the merges that gain, and as many more as leave it `most` components. The rows settle whenever the
    /// count has halved, as faint classes show only in components that are large enough.
    fn merged(&self, mut fitted: Fitted, most: usize) -> Result<Fitted> {
        loop {
            let (mut statistics, half) = (fitted.totals.statistics.clone(), fitted.len() / 2);
            let appraiser = Appraiser::new(&self.optimiser, fitted.mixture(), &statistics);
            let counts = [half.max(self.counts[0]), most];
            let left = appraiser.merge(&mut statistics, &fitted.totals.overlap.runner_up, counts);
            if left.len() == fitted.len() {
                return Ok(fitted);
            }
            let mut trajectory = fitted.trajectory.clone();
            trajectory.keep(&left);
            let Some(next) = self.refitted(trajectory, &statistics.select(&left))? else { return Ok(fitted) };
            if left.len() > half {
                return Ok(next);
            }
            fitted = next;
        }
    }

    /// Halves each component by k-means, and each half again, for as long as the evidence gains. `None` if none does.
    fn divided(&self, fitted: &Fitted, random: &mut ChaCha8Rng) -> Result<Option<Fitted>> {
        let mut division = Division::new(self.rows, fitted);
        let appraiser = Appraiser::new(&self.optimiser, fitted.mixture(), &fitted.totals.statistics);
        let mut open = Vec::from_iter(0..fitted.len());
        while !open.is_empty() && division.members.len() < self.counts[1] {
            let seed: u64 = random.random();
            let halve = |&parent: &usize| {
                Some((
                    parent,
                    self.halves(
                        &self.points,
                        &division.members[parent],
                        &mut random_stream(seed, parent as u64),
                    )?,
                ))
            };
            let (parents, halves): (Vec<usize>, Vec<[Vec<usize>; 2]>) =
                open.par_iter().filter_map(halve).unzip();
            if parents.is_empty() {
                break;
            }
            let twins: Vec<usize> = parents.iter().flat_map(|&parent| [parent; 2]).collect();
            let statistics =
                self.tally_sets(&division.trajectory.mixture.select(&twins), halves.as_flattened())?;
            let gain = |at: usize| {
                let pair = [2 * at, 2 * at + 1];
                pair.map(|half| appraiser.worth(&statistics, half)).iter().sum::<f64>()
                    - appraiser.worth_of_pair(&statistics, pair)
            };
            let gains: Vec<f64> = (0..parents.len()).into_par_iter().map(gain).collect();
            open.clear();
            for ((parent, halves), gain) in parents.into_iter().zip(halves).zip(gains) {
                if gain > 0.0 && division.members.len() < self.counts[1] {
                    open.extend([parent, division.members.len()]);
                    division.split(parent, halves);
                }
            }
        }
        self.regrown(division, fitted)
    }

    /// Halves each component by its rows' sizes. The evidence takes the spread of the sizes as given, and so cannot see
    /// that two classes which differ in nothing else would explain it.
    fn divided_by_size(&self, fitted: &Fitted, random: &mut ChaCha8Rng) -> Result<Option<Fitted>> {
        let (mut division, sizes) = (Division::new(self.rows, fitted), ln_sizes(self.rows));
        for parent in 0..fitted.len().min(self.counts[1].saturating_sub(fitted.len())) {
            if let Some(halves) = self.halves(&sizes, &division.members[parent], random) {
                division.split(parent, halves);
            }
        }
        self.regrown(division, fitted)
    }

    /// `None` if no component of `fitted` was split.
    fn regrown(&self, Division { trajectory, members }: Division, fitted: &Fitted) -> Result<Option<Fitted>> {
        if members.len() == fitted.len() {
            return Ok(None);
        }
        let statistics = self.tally_sets(&trajectory.mixture, &members)?;
        self.refitted(trajectory, &statistics)?.map(|grown| self.merged(grown, self.counts[1])).transpose()
    }

    /// `None` unless each half is above the floor.
    fn halves(
        &self,
        points: &Array2<f32>,
        members: &[usize],
        random: &mut ChaCha8Rng,
    ) -> Option<[Vec<usize>; 2]> {
        let weights: Vec<f64> = members.iter().map(|&row| self.rows.weight(row)).collect();
        let (mut halves, mut sizes) = ([Vec::new(), Vec::new()], [0.0; 2]);
        let sides = k_means(points.select(Axis(0), members).view(), &weights, 2, random);
        for ((&row, weight), side) in members.iter().zip(weights).zip(sides) {
            halves[side].push(row);
            sizes[side] += weight;
        }
        sizes.iter().all(|&size| size >= self.optimiser.floor).then_some(halves)
    }

    /// The statistics of a set of rows for each component.
    fn tally_sets(&self, mixture: &Mixture, sets: &[Vec<usize>]) -> Result<Statistics> {
        let rows = self.rows.select(sets.iter().flatten().map(|&row| (row, self.rows.weight(row))));
        let labels: Vec<usize> =
            sets.iter().enumerate().flat_map(|(label, set)| set.iter().map(move |_| label)).collect();
        self.tally(&rows, mixture, &labels)
    }

    /// The fit under the structure that scores highest, such as one without row sizes.
    fn simplified(&self, mut best: Fitted) -> Result<Fitted> {
        let estimator = self.optimiser.estimator;
        for other in estimator.other_structures(best.mixture()) {
            let Some(updated) = estimator.updated(other, &best.totals.statistics) else { continue };
            let rival = self.optimiser.assess(best.trajectory.with(updated))?;
            best = if rival.beats(&best, 0.0) { rival } else { best };
        }
        Ok(best)
    }
}
