//! The search over components. The loop alone stalls with true clusters cut in two or run together,
//! so this deletes, merges, splits and adds components, and keeps what raises the score.

use std::ops::RangeInclusive;

use rand::{RngExt, rngs::ChaCha8Rng};

use super::{BestByCount, Count, Fitted, Optimiser, Problem, Trajectory, effort, proposal};
use crate::{
    Result,
    math::{arg_max, descending, random_stream},
};

/// Counts tried below the best so far before a descent gives up.
const PATIENCE: usize = 2;
/// Iterations that show whether a newborn component has found rows of its own.
const BIRTH_ITERATIONS: usize = 3;
/// Iterations under a forced structure before the components choose again.
const FORCED_ITERATIONS: usize = 12;
/// A bound on rounds of moves. Each that is accepted raises the score, so only a very rugged table comes near the first.
const MOST_MOVES: usize = 60;
const MOST_IMPATIENT_MOVES: usize = 2;
/// Two components are not deleted together if one is the runner-up for this share of the other's rows.
const LEANING_SHARE: f64 = 0.2;
/// A component is another's twin if its rows are at most this sure of it, and this share of them like that one next.
/// Twins on one background cost so little that the estimate of a deletion's gain misses them.
const TWIN_CERTAINTY: f64 = 0.75;
const TWIN_SHARE: f64 = 0.95;
/// Forcing every structure takes up to eight runs, which only a search of this breadth can afford.
const BREADTH_FOR_STRUCTURES: usize = 2;

/// The random stream of a search that follows the starts, clear of theirs. Those for filling in counts follow it.
pub(super) const LATER_STREAM: usize = usize::MAX / 2;

pub(super) struct Search<'a> {
    optimiser: Optimiser<'a>,
    /// The counts that an answer may have.
    counts: RangeInclusive<usize>,
    /// How many moves of each kind are tried although their estimate says that they lose.
    breadth: usize,
    /// `None` for a descent that goes all the way.
    patience: Option<usize>,
    most_moves: usize,
    /// How far past the highest count births may go, to be deleted back one run at a time.
    overshoot: usize,
    pub random: ChaCha8Rng,
    pub seen: BestByCount,
}

type Move<'a> = fn(&mut Search<'a>, &Fitted) -> Result<Option<Fitted>>;

impl<'a> Search<'a> {
    const MOVES: [Move<'a>; 4] = [Self::try_fewer, Self::try_splits, Self::try_births, Self::try_structures];

    /// Each search of a problem needs a `stream` of its own. Stream 0 of the seed drew the sample.
    pub fn new(
        problem: &Problem<'_>,
        optimiser: Optimiser<'a>,
        counts: RangeInclusive<usize>,
        stream: usize,
    ) -> Self {
        let breadth = effort::breadth(problem, optimiser.source.n_stored());
        let random = random_stream(problem.options.seed, 1 + stream as u64);
        // A few long components and a chain of round ones are separate optima, with worse fits between.
        let patience = (!optimiser.estimator.demands.chooses_forms).then_some(PATIENCE);
        Self {
            optimiser,
            counts,
            breadth,
            patience,
            most_moves: MOST_MOVES,
            overshoot: usize::MAX,
            random,
            seen: BestByCount::default(),
        }
    }

    /// For a start that a full search has been through, in another shape.
    pub fn impatient(self) -> Self {
        Self {
            patience: Some(PATIENCE),
            most_moves: MOST_IMPATIENT_MOVES,
            breadth: self.breadth.min(1),
            ..self
        }
    }

    pub fn fit(&mut self, start: Trajectory) -> Result<Option<Fitted>> {
        let fitted = self.optimiser.fit(start)?;
        fitted.iter().for_each(|fitted| self.seen.offer(fitted));
        Ok(fitted)
    }

    fn beats(&self, challenger: &Fitted, holder: &Fitted) -> bool {
        let margin = if challenger.len() == holder.len() { self.optimiser.margin() } else { 0.0 };
        self.counts.contains(&challenger.len())
            && (!self.counts.contains(&holder.len()) || challenger.beats(holder, margin))
    }

    /// Deletes components, down to `fewest` at most, and returns the best fit on the way.
    pub fn descend(&mut self, start: Fitted, fewest: usize) -> Result<Fitted> {
        let fewest = fewest.max(*self.counts.start());
        let (mut best, mut current) = (start.clone(), start);
        while current.len() > fewest {
            let removed = self.expendable(&current, current.len() - fewest);
            let Some(next) = self.fit(current.trajectory.without(&removed))? else { break };
            if self.beats(&next, &best) || !self.counts.contains(&best.len()) {
                best = next.clone();
            } else if self.patience.is_some_and(|patience| next.len() + patience <= best.len())
                && best.undersized.is_empty()
            {
                break;
            }
            current = next;
        }
        Ok(best)
    }

    /// The components in the order in which to delete them: undersized ones, then by gain.
    fn removal_order(&self, fitted: &Fitted) -> Vec<usize> {
        let mut order = descending(&self.optimiser.removal_gains(fitted));
        order.sort_by_key(|component| !fitted.undersized.contains(component));
        order
    }

    /// The first component to delete, with others that also lose nothing and do not lean on it.
    fn expendable(&self, fitted: &Fitted, most: usize) -> Vec<usize> {
        let (gains, runner_up) = (self.optimiser.removal_gains(fitted), &fitted.totals.overlap.runner_up);
        let leans = |a: usize, b: usize| runner_up[a][b] > LEANING_SHARE * fitted.totals.overlap.assigned[a];
        let mut removed = Vec::new();
        for component in self.removal_order(fitted) {
            let worthless = gains[component] > 0.0 || fitted.undersized.contains(&component);
            let apart = removed.iter().all(|&other| !leans(component, other) && !leans(other, component));
            if removed.is_empty() || (removed.len() < most && worthless && apart) {
                removed.push(component);
            }
        }
        removed
    }

    /// Makes moves until none helps.
    pub fn improve(&mut self, best: Fitted) -> Result<Fitted> {
        self.improve_below(best, usize::MAX)
    }

    /// The same, but at the highest count each kind of move has one turn, and births have one newborn.
    pub fn improve_up_to_limit(&mut self, mut best: Fitted) -> Result<Fitted> {
        let limit = *self.counts.end();
        self.overshoot = 1;
        for last_turn in Self::MOVES {
            best = self.improve_below(best, limit)?;
            if best.len() < limit {
                break;
            }
            best = last_turn(self, &best)?.unwrap_or(best);
        }
        Ok(best)
    }

    /// Makes moves until none helps, or the fit has `count` components.
    fn improve_below(&mut self, mut best: Fitted, count: usize) -> Result<Fitted> {
        let moves = Self::MOVES;
        let (mut turn, mut failures) = (0, 0);
        for _ in 0..self.most_moves * moves.len() {
            if best.len() >= count {
                break;
            }
            match moves[turn](self, &best)? {
                Some(better) => (best, failures) = (better, 0),
                None if failures + 1 == moves.len() => break,
                None => (turn, failures) = ((turn + 1) % moves.len(), failures + 1),
            }
        }
        Ok(best)
    }

    /// Runs the loop from `start`, deletes back to the count of `best`, and returns a fit that beats it.
    fn challenge(&mut self, start: Trajectory, best: &Fitted) -> Result<Option<Fitted>> {
        let Some(fitted) = self.fit(start)? else { return Ok(None) };
        let settled = if self.beats(&fitted, best) { fitted } else { self.descend(fitted, best.len())? };
        Ok(self.beats(&settled, best).then_some(settled))
    }

    fn try_fewer(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        if best.len() <= *self.counts.start() {
            return Ok(None);
        }
        let gains = self.optimiser.removal_gains(best);
        let mut merged_pairs = Vec::new();
        for (rank, component) in self.removal_order(best).into_iter().enumerate() {
            let overlap = &best.totals.overlap;
            let neighbour = arg_max(overlap.runner_up[component].iter().copied());
            let rows = overlap.assigned[component];
            let is_twin = overlap.certainty[component] <= TWIN_CERTAINTY * rows
                && overlap.runner_up[component][neighbour] >= TWIN_SHARE * rows;
            if rank >= self.breadth
                && gains[component] <= 0.0
                && !best.undersized.contains(&component)
                && !is_twin
            {
                continue;
            }
            let is_new = neighbour != component && !merged_pairs.contains(&(neighbour, component));
            merged_pairs.push((component, neighbour));
            let merged = is_new.then(|| self.merged(best, component, neighbour)).flatten();
            for start in std::iter::once(best.trajectory.without(&[component])).chain(merged) {
                if let Some(better) = self.challenge(start, best)? {
                    return Ok(Some(better));
                }
            }
        }
        Ok(None)
    }

    /// The fit with one component's rows given to another.
    fn merged(&self, fitted: &Fitted, component: usize, neighbour: usize) -> Option<Trajectory> {
        let (mut trajectory, mut statistics) = (fitted.trajectory.clone(), fitted.totals.statistics.clone());
        statistics.absorb(neighbour, &fitted.totals.statistics, component);
        trajectory.mixture.also_own(neighbour, fitted.mixture().own(component));
        let statistics = statistics.select(&trajectory.remove(&[component]));
        trajectory.mixture = self.optimiser.estimator.updated(trajectory.mixture, &statistics)?;
        Some(trajectory)
    }

    /// Fits with one component more, from the most promising splits.
    pub fn grow(&mut self, fitted: &Fitted) -> Result<Vec<Fitted>> {
        let mut grown = Vec::new();
        for split in self.splits(fitted, self.breadth.max(1))?.iter().take(self.breadth.max(1)) {
            let mut start = fitted.trajectory.clone();
            split.apply(&mut start);
            grown.extend(self.fit(start)?);
        }
        Ok(grown)
    }

    fn splits(&mut self, fitted: &Fitted, breadth: usize) -> Result<Vec<proposal::Split>> {
        proposal::splits(&self.optimiser, fitted, breadth, self.random.random())
    }

    fn try_splits(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        let room = self.counts.end().saturating_sub(best.len());
        if room == 0 && self.breadth == 0 {
            return Ok(None);
        }
        let splits = self.splits(best, self.breadth)?;
        let promising = splits.iter().take_while(|split| split.gain > 0.0).count();
        let together = Some(&splits[..promising.min(room)]).filter(|together| together.len() > 1);
        let singly = splits.chunks(1).take(self.breadth.max(promising.min(1)));
        for chosen in together.into_iter().chain(singly) {
            let mut start = best.trajectory.clone();
            chosen.iter().for_each(|split| split.apply(&mut start));
            if let Some(better) = self.challenge(start, best)? {
                return Ok(Some(better));
            }
        }
        Ok(None)
    }

    fn try_births(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        if self.optimiser.count == Count::Fixed {
            return Ok(None);
        }
        let start = proposal::births(&self.optimiser, best)?;
        let Some(grown) = (Optimiser { max_iter: BIRTH_ITERATIONS, ..self.optimiser }).fit(start)? else {
            return Ok(None);
        };
        let gains = self.optimiser.removal_gains(&grown);
        let mut newborn = grown.trajectory.newer_than(&best.trajectory);
        newborn.sort_by(|&a, &b| gains[a].total_cmp(&gains[b]));
        let room = self.counts.end().saturating_sub(best.len()).saturating_add(self.overshoot);
        let is_useless = |c: &usize| gains[*c] > 0.0 || grown.undersized.contains(c);
        let mut kept: Vec<usize> = newborn.iter().copied().filter(|c| !is_useless(c)).take(room).collect();
        // Twins on one class each look expendable, so a clear rise overall spares the strongest.
        if kept.is_empty() && grown.score > best.score {
            kept.extend(newborn.first());
        }
        if kept.is_empty() {
            return Ok(None);
        }
        newborn.retain(|c| !kept.contains(c));
        self.challenge(grown.trajectory.without(&newborn), best)
    }

    /// Memberships adapt to a structure and then favour it, so give every other one a fair trial.
    fn try_structures(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        if self.breadth < BREADTH_FOR_STRUCTURES || best.len() == 1 {
            return Ok(None);
        }
        let max_iter = FORCED_ITERATIONS.min(self.optimiser.max_iter);
        let forced = Optimiser { restructures: false, max_iter, ..self.optimiser };
        for start in forced.estimator.other_structures(best.mixture()) {
            let Some(adapted) = forced.fit(best.trajectory.with(start))? else { continue };
            if let Some(better) = self.challenge(adapted.trajectory, best)? {
                return Ok(Some(better));
            }
        }
        Ok(None)
    }
}
