//! The search over shapes, on a sample. Each trial finds its own number of components, and FIC compares them.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    Strata,
    apart::outlast_joins,
    census::{Brief, Census},
    levels::Joins,
    numbers::Leaning,
    pick::Pick,
    replaces,
};
use crate::{
    Column, Result,
    family::items::Slope,
    fit::{Fitted, Problem, trial},
    math::sum,
    mixture::{Mixture, Outliers, Shape},
};

/// How often a trial's columns are judged again within its own components.
const REVISIONS: usize = 3;
/// A trial that is further behind the best than this many nats, and this many for each row, is given up.
const REACH: f64 = 10.0;
const REACH_PER_ROW: f64 = 0.02;

/// Components are clear if this share of the rows is expected to be assigned to its own. Pieces of a continuum are not.
const CLEAR: f64 = 0.99;

/// How the pooled columns propose shapes. The first is new only where there are wild cells, which spoil the
/// plain fit. The last joins too much, and its components then show which joins are needed.
const OPENINGS: [(Leaning, Joins); 4] = [
    (Leaning::Plain, Joins::None),
    (Leaning::Even, Joins::Plain),
    (Leaning::Items, Joins::Plain),
    (Leaning::Items, Joins::All),
];

#[derive(Clone)]
struct Trial {
    brief: Brief,
    /// What its shape was made from. `None` for the first fit.
    picks: Option<Arc<[Pick]>>,
    fitted: Fitted,
}

impl Trial {
    fn shape(&self) -> Option<&Arc<Shape>> {
        self.fitted.mixture().shape.as_ref()
    }

    /// Its brief, without what its shape turned out to have no use for.
    fn held(&self) -> Brief {
        let has_trait = self.shape().is_some_and(|shape| shape.has_trait());
        let outliers = self.shape().map_or(Outliers::None, |shape| shape.outliers());
        Brief { slope: if has_trait { self.brief.slope } else { Slope::None }, outliers, ..self.brief }
    }
}

pub(super) struct Trials<'a> {
    pub plain: &'a Problem<'a>,
    pub columns: &'a [Column],
    pub census: &'a Census<'a>,
}

fn are_alike(one: Option<&Arc<Shape>>, other: Option<&Arc<Shape>>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.is_like(other))
}

impl Trials<'_> {
    /// The best mixture that can be found on the sample, which may be `first` refitted.
    pub fn run(&self, first: &Mixture, brief: Brief) -> Result<Option<Mixture>> {
        let Some(fitted) =
            trial::refit(&self.plain.with_shape(first.shape.clone(), self.census.rows)?, first)?
        else {
            return Ok(None);
        };
        let mut best = Trial { brief: brief.unbiased(), picks: None, fitted };
        let brief = Brief { outliers: Outliers::Wild, ..brief };
        // Many small components each look plain, so the pooled columns propose shapes too.
        let (pooled, mut openings, mut known) =
            (Strata::pooled(self.census.rows), vec![None], vec![first.shape.clone()]);
        let differs =
            |(leaning, _): &(Leaning, Joins)| self.census.has_numbers() || *leaning != Leaning::Even;
        let is_of_levels = first.shape.is_none() && !self.census.has_numbers();
        let pools_joins = !(is_of_levels && outlast_joins(first, self.columns));
        for (leaning, joins) in OPENINGS.into_iter().filter(differs) {
            let joins = if pools_joins { joins } else { Joins::None };
            let picks = self.census.picks(&pooled, Brief { leaning, joins, ..brief });
            let shape = self.census.shape(&picks, brief);
            // On a wide table this takes far longer than a pass of a fit, so the caller may stop here too.
            self.plain.monitor.count_pass(pooled.len())?;
            if !known.iter().any(|known| are_alike(known.as_ref(), shape.as_ref())) {
                openings.push(Some(picks));
                known.push(shape);
            }
        }
        let open = |picks: Option<Vec<Pick>>| {
            let trial = match picks {
                Some(picks) => self.attempt(picks.into(), brief, None)?,
                None => Some(Trial { brief: brief.unbiased(), ..best.clone() }),
            };
            trial.map(|trial| self.settle(trial, &best)).transpose()
        };
        let opened: Vec<Option<Trial>> = openings.into_par_iter().map(open).collect::<Result<_>>()?;
        best = self.winner(opened.into_iter().flatten(), &best)?.unwrap_or(best);
        // A switch that lost by far is not thrown again, and neither is one that leads back.
        let (mut tried, mut hopeless) = (Vec::new(), Vec::new());
        loop {
            let held = best.held();
            tried.push(held.switches());
            let mut briefs = self.switches(&best);
            briefs.retain(|brief| {
                !tried.contains(&brief.switches()) && !hopeless.contains(&brief.change_from(held))
            });
            let trials: Vec<_> =
                briefs.par_iter().map(|&brief| self.switch(&best, brief)).collect::<Result<_>>()?;
            for (brief, trial) in briefs.iter().zip(&trials) {
                if !trial.as_ref().is_some_and(|trial| self.is_near(trial, &best)) {
                    hopeless.push(brief.change_from(held));
                }
            }
            // These started where the holder's search ended, so more search would only favour them.
            let ahead = trials.into_iter().flatten().filter(|trial| replaces(&trial.fitted, &best.fitted));
            let Some(better) = self.winner(ahead, &best)? else { break };
            best = better;
        }
        Ok(Some(best.fitted.trajectory.mixture))
    }

    fn is_near(&self, trial: &Trial, holder: &Trial) -> bool {
        trial.fitted.beats(&holder.fitted, -REACH - REACH_PER_ROW * self.census.rows.total_weight())
    }

    /// The best of some trials in other shapes, if it beats `holder` after the search that `holder` has had.
    fn winner(&self, trials: impl Iterator<Item = Trial>, holder: &Trial) -> Result<Option<Trial>> {
        let is_rival =
            |trial: &Trial| !are_alike(trial.shape(), holder.shape()) && self.is_near(trial, holder);
        let Some(best) = trials.filter(is_rival).min_by(|a, b| a.fitted.rank(&b.fitted)) else {
            return Ok(None);
        };
        let problem = self.plain.with_shape(best.shape().cloned(), self.census.rows)?;
        let count = best.fitted.len();
        let best = Trial { fitted: trial::improve(&problem, best.fitted)?, ..best };
        let best = if best.fitted.len() == count { best } else { self.settle(best, holder)? };
        Ok(replaces(&best.fitted, &holder.fitted).then_some(best))
    }

    /// A trait gains by dependence within the components, or by joining up those that run into each other.
    fn needs_no_trait(&self, fitted: &Fitted) -> bool {
        let overlap = &fitted.totals.overlap;
        sum(&overlap.certainty) >= CLEAR * sum(&overlap.assigned)
            && self.census.rules_out_trait(&Strata::of(self.census.rows, fitted.mixture()))
    }

    /// The briefs that differ from a trial's in one thing.
    fn switches(&self, trial: &Trial) -> Vec<Brief> {
        let brief = trial.held();
        let mut switches = match brief.slope {
            Slope::None if self.needs_no_trait(&trial.fitted) => Vec::new(),
            Slope::None => {
                vec![Brief { slope: Slope::Shared, joins: Joins::Plain, leaning: Leaning::Items, ..brief }]
            }
            Slope::Shared if trial.fitted.len() == 1 => vec![Brief { slope: Slope::None, ..brief }],
            Slope::Shared => [Slope::None, Slope::Own].map(|slope| Brief { slope, ..brief }).into(),
            Slope::Own => vec![Brief { slope: Slope::Shared, ..brief }],
        };
        if trial.fitted.mixture().joint(0).is_some() && self.census.named_tails().is_none() {
            switches.push(Brief { has_heavy_tails: !brief.has_heavy_tails, ..brief });
        }
        let others = [Outliers::None, Outliers::Wild, Outliers::Scattered].into_iter();
        let others = others.filter(|&outliers| outliers != brief.outliers && self.census.has_numbers());
        switches.extend(others.map(|outliers| Brief { outliers, ..brief }));
        switches
    }

    /// Only a trait changes what suits the columns enough to judge them again at once.
    fn switch(&self, best: &Trial, brief: Brief) -> Result<Option<Trial>> {
        let from = best.fitted.mixture();
        let picks = best.picks.clone().filter(|_| brief.slope == best.held().slope).unwrap_or_else(|| {
            let strata = Strata::of(self.census.rows, from);
            let strata = if brief.slope == Slope::None { strata.without_trait() } else { strata };
            self.census.picks(&strata, brief).into()
        });
        if brief.slope != Slope::None && !picks.iter().any(Pick::has_slope) {
            return Ok(None);
        }
        self.attempt(picks, brief, Some(from))?.map(|trial| self.settle(trial, best)).transpose()
    }

    /// Fits a shape from cold, or from the memberships of a fit in another shape.
    fn attempt(&self, picks: Arc<[Pick]>, brief: Brief, from: Option<&Mixture>) -> Result<Option<Trial>> {
        let shape = self.census.shape(&picks, brief);
        if from.is_some_and(|from| are_alike(shape.as_ref(), from.shape.as_ref())) {
            return Ok(None);
        }
        let fitted =
            trial::descend(&self.plain.with_shape(shape, self.census.rows)?, self.census.rows, from)?;
        Ok(fitted.map(|fitted| Trial { brief: brief.unbiased(), picks: Some(picks), fitted }))
    }

    /// Lets a trial's columns choose again within its components, for as long as that gains enough to catch
    /// up with `holder`.
    fn settle(&self, mut trial: Trial, holder: &Trial) -> Result<Trial> {
        for _ in 0..REVISIONS {
            let (from, brief) = (trial.fitted.mixture(), trial.brief);
            let picks = self.census.picks(&Strata::of(self.census.rows, from), brief);
            let next = self.attempt(picks.into(), brief, Some(from))?;
            let Some(next) = next.filter(|next| next.fitted.beats(&trial.fitted, 0.0)) else { break };
            let gain = next.fitted.score - trial.fitted.score;
            trial = next;
            if !trial.fitted.beats(&holder.fitted, -gain) {
                break;
            }
        }
        Ok(trial)
    }
}
