//! The search over components. The loop alone stalls with true clusters cut in two or run together,
//! so this deletes, merges, splits and adds components, and keeps what raises the score.

use std::{collections::BTreeMap, ops::RangeInclusive};

use rand::{RngExt, rngs::ChaCha8Rng};

use super::{Count, Fitted, climb::Climber, history::Lineage, proposal};
use crate::{
    Result,
    family::{Families, Form, choice_penalty, laplace_penalty, rates},
    math::{arg_max, descending},
};

/// Counts tried below the best so far before a descent gives up.
const PATIENCE: usize = 2;
/// Iterations that show whether a newborn component has found rows of its own.
const INFANCY: usize = 3;
/// Iterations under a forced structure before the components choose again.
const FORCED_ITERATIONS: usize = 12;
/// A bound on accepted moves. Each raises the score, so only a very rugged table comes near it.
const MOST_MOVES: usize = 60;

/// The best fit seen at each count.
#[derive(Clone, Default)]
pub(crate) struct Ladder(pub BTreeMap<usize, Fitted>);

impl Ladder {
    pub fn offer(&mut self, fitted: &Fitted) {
        if self.0.get(&fitted.len()).is_none_or(|holder| fitted.beats(holder, 0.0)) {
            self.0.insert(fitted.len(), fitted.clone());
        }
    }
}

pub(crate) struct Search<'a> {
    pub climber: Climber<'a>,
    /// The counts that an answer may have.
    pub counts: RangeInclusive<usize>,
    /// How many moves of each kind are tried although their estimate says that they lose.
    pub breadth: usize,
    pub random: ChaCha8Rng,
    pub ladder: Ladder,
}

impl Search<'_> {
    pub fn fit(&mut self, start: Lineage) -> Result<Option<Fitted>> {
        let fitted = self.climber.fit(start)?;
        fitted.iter().for_each(|fitted| self.ladder.offer(fitted));
        Ok(fitted)
    }

    fn beats(&self, challenger: &Fitted, holder: &Fitted) -> bool {
        // Two climbs to one optimum differ by a few tolerances.
        let margin = (3.0 * self.climber.tolerance * self.climber.n_rows).max(1e-3);
        let margin = if challenger.len() == holder.len() { margin } else { 0.0 };
        self.counts.contains(&challenger.len())
            && (!self.counts.contains(&holder.len()) || challenger.beats(holder, margin))
    }

    /// Deletes components, down to `fewest` at most, and returns the best fit on the way.
    pub fn descend(&mut self, start: Fitted, fewest: usize) -> Result<Fitted> {
        let fewest = fewest.max(*self.counts.start());
        // A few long components and a chain of round ones are separate optima, with worse fits between.
        let patience = (!self.climber.families.chooses_forms).then_some(PATIENCE);
        let (mut best, mut current) = (start.clone(), start);
        while current.len() > fewest {
            let removed = self.expendable(&current, current.len() - fewest);
            let Some(next) = self.fit(current.lineage.without(&removed))? else { break };
            if self.beats(&next, &best) || !self.counts.contains(&best.len()) {
                best = next.clone();
            } else if patience.is_some_and(|patience| next.len() + patience <= best.len())
                && best.undersized.is_empty()
            {
                break;
            }
            current = next;
        }
        Ok(best)
    }

    /// For each component, the rise in score if it goes and nothing else moves. Refitting adds to it.
    fn removal_gains(&self, fitted: &Fitted) -> Vec<f64> {
        let (mixture, layout) = (fitted.mixture(), self.climber.families.layout());
        let gain = |(component, size): (usize, f64)| {
            let own = &mixture.rates[component];
            let naming = if rates::is_plain(&mixture.rates) {
                0.0
            } else {
                choice_penalty(own.own.len(), own.n_own_columns())
            };
            let parameters =
                laplace_penalty(mixture.n_own_parameters(layout, component), size.max(self.climber.floor));
            parameters + naming + fitted.guard.own[component] + laplace_penalty(1, self.climber.n_rows)
                - fitted.removal_loss(component)
        };
        fitted.sizes().into_iter().enumerate().map(gain).collect()
    }

    /// The components in the order in which to delete them: undersized ones, then by gain.
    fn removal_order(&self, fitted: &Fitted) -> Vec<usize> {
        let mut order = descending(&self.removal_gains(fitted));
        order.sort_by_key(|component| !fitted.undersized.contains(component));
        order
    }

    /// The first component to delete, with others that also lose nothing and do not lean on it.
    fn expendable(&self, fitted: &Fitted, most: usize) -> Vec<usize> {
        let (gains, heirs) = (self.removal_gains(fitted), &fitted.totals.review.heirs);
        let leans = |a: usize, b: usize| heirs[a][b] > 0.2 * fitted.totals.review.assigned[a];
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
    pub fn improve(&mut self, mut best: Fitted) -> Result<Fitted> {
        let moves = [Self::try_fewer, Self::try_splits, Self::try_births, Self::try_structures];
        let (mut turn, mut failures) = (0, 0);
        for _ in 0..MOST_MOVES * moves.len() {
            match moves[turn](self, &best)? {
                Some(better) => (best, failures) = (better, 0),
                None if failures + 1 == moves.len() => break,
                None => (turn, failures) = ((turn + 1) % moves.len(), failures + 1),
            }
        }
        Ok(best)
    }

    /// Climbs from `start`, deletes back to the count of `best`, and returns a fit that beats it.
    fn challenge(&mut self, start: Lineage, best: &Fitted) -> Result<Option<Fitted>> {
        let Some(fitted) = self.fit(start)? else { return Ok(None) };
        let settled = if self.beats(&fitted, best) { fitted } else { self.descend(fitted, best.len())? };
        Ok(self.beats(&settled, best).then_some(settled))
    }

    fn try_fewer(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        if best.len() <= *self.counts.start() {
            return Ok(None);
        }
        let gains = self.removal_gains(best);
        let mut merged_pairs = Vec::new();
        for (rank, component) in self.removal_order(best).into_iter().enumerate() {
            if rank >= self.breadth && gains[component] <= 0.0 && !best.undersized.contains(&component) {
                break;
            }
            let heir = arg_max(best.totals.review.heirs[component].iter().copied());
            let is_new = heir != component && !merged_pairs.contains(&(heir, component));
            merged_pairs.push((component, heir));
            let merged = is_new.then(|| self.merged(best, component, heir)).flatten();
            for start in std::iter::once(best.lineage.without(&[component])).chain(merged) {
                if let Some(better) = self.challenge(start, best)? {
                    return Ok(Some(better));
                }
            }
        }
        Ok(None)
    }

    fn merged(&self, fitted: &Fitted, component: usize, heir: usize) -> Option<Lineage> {
        let (families, mut lineage) = (self.climber.families, fitted.lineage.clone());
        let mut statistics = fitted.totals.statistics.clone();
        statistics.absorb(heir, &fitted.totals.statistics, component);
        let owned = lineage.mixture.rates[heir].own.iter_mut().zip(&fitted.mixture().rates[component].own);
        owned.for_each(|(own, other)| *own |= other);
        let kept: Vec<usize> = (0..fitted.len()).filter(|&other| other != component).collect();
        lineage.keep(&kept);
        let statistics = statistics.select(&kept);
        families.update(&mut lineage.mixture, &statistics, families.pseudo_row(&statistics).as_ref()).ok()?;
        Some(lineage)
    }

    /// Fits with one component more, from the most promising splits.
    pub fn grow(&mut self, fitted: &Fitted) -> Result<Vec<Fitted>> {
        let mut grown = Vec::new();
        for split in self.splits(fitted)?.iter().take(self.breadth.max(1)) {
            let mut start = fitted.lineage.clone();
            split.apply(&mut start);
            grown.extend(self.fit(start)?);
        }
        Ok(grown)
    }

    fn splits(&mut self, fitted: &Fitted) -> Result<Vec<proposal::Split>> {
        proposal::splits(&self.climber, fitted, self.breadth.clamp(1, 3), self.random.random())
    }

    fn try_splits(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        let room = self.counts.end().saturating_sub(best.len());
        if room == 0 && self.breadth == 0 {
            return Ok(None);
        }
        let splits = self.splits(best)?;
        let promising = splits.iter().take_while(|split| split.gain > 0.0).count();
        let together = Some(&splits[..promising.min(room)]).filter(|together| together.len() > 1);
        let singly = splits.chunks(1).take(self.breadth.max(promising.min(1)));
        for chosen in together.into_iter().chain(singly) {
            let mut start = best.lineage.clone();
            chosen.iter().for_each(|split| split.apply(&mut start));
            if let Some(better) = self.challenge(start, best)? {
                return Ok(Some(better));
            }
        }
        Ok(None)
    }

    fn try_births(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        if self.climber.count == Count::Fixed {
            return Ok(None);
        }
        let start = proposal::births(&self.climber, best)?;
        let Some(grown) = (Climber { max_iter: INFANCY, ..self.climber }).fit(start)? else {
            return Ok(None);
        };
        let gains = self.removal_gains(&grown);
        let newborn = grown.lineage.newer_than(&best.lineage);
        let stillborn: Vec<usize> =
            newborn.iter().copied().filter(|c| gains[*c] > 0.0 || grown.undersized.contains(c)).collect();
        // Twins on one class each look expendable, so a clear rise overall spares the strongest.
        let spared = (grown.score > best.score && stillborn.len() == newborn.len())
            .then(|| newborn.iter().copied().min_by(|&a, &b| gains[a].total_cmp(&gains[b])))
            .flatten();
        let removed: Vec<usize> = stillborn.into_iter().filter(|&c| Some(c) != spared).collect();
        if removed.len() == newborn.len() {
            Ok(None)
        } else {
            self.challenge(grown.lineage.without(&removed), best)
        }
    }

    /// Memberships adapt to a structure and then favour it, so give every other one a fair trial.
    fn try_structures(&mut self, best: &Fitted) -> Result<Option<Fitted>> {
        let families = self.climber.families;
        if self.breadth < 2 || best.len() == 1 {
            return Ok(None);
        }
        let mut starts = Vec::new();
        if families.chooses_columns && !rates::is_plain(&best.mixture().rates) {
            let mut start = best.lineage.clone();
            start.mixture.rates.iter_mut().for_each(|rates| rates.own.fill(true));
            starts.push(start);
        }
        let usable = |form: &Form| families.chooses_forms && families.normals.allows(*form);
        for form in Form::CHOICES.into_iter().filter(usable) {
            if best.mixture().normals.iter().any(|normal| normal.form != form) {
                let mut start = best.lineage.clone();
                start.mixture.normals.iter_mut().for_each(|normal| normal.form = form);
                starts.push(start);
            }
        }
        let forced = Families { chooses_columns: false, chooses_forms: false, ..families.clone() };
        for start in starts {
            let max_iter = FORCED_ITERATIONS.min(self.climber.max_iter);
            let Some(adapted) = (Climber { families: &forced, max_iter, ..self.climber }).fit(start)? else {
                continue;
            };
            if let Some(better) = self.challenge(adapted.lineage, best)? {
                return Ok(Some(better));
            }
        }
        Ok(None)
    }
}
