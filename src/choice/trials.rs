//! The shapes that enter a race: those that the pooled columns propose, and those that its candidates suggest.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    Strata,
    census::{Brief, Census},
    first_brief,
    levels::Joins,
    numbers::Leaning,
};
use crate::{
    Result,
    family::items::Slope,
    fit::{
        Fitted, Problem,
        race::{Candidate, Entry, Race, Shapes, Standings},
        start::Origin,
    },
    math::sum,
    mixture::{Mixture, Outliers, Shape},
};


/// How the pooled columns propose shapes. The first is new only where there are wild cells, which spoil the
/// plain fit. The last joins too much, and its components then show which joins are needed.
const OPENINGS: [(Leaning, Joins); 4] = [
    (Leaning::Plain, Joins::None),
    (Leaning::Even, Joins::Plain),
    (Leaning::Items, Joins::Plain),
    (Leaning::Items, Joins::All),
];

pub(super) struct Trials<'a> {
    plain: &'a Problem<'a>,
    census: &'a Census<'a>,
    /// The settings of the switches that have been suggested.
    tried: Vec<(Slope, bool, Outliers)>,
}

fn are_alike(one: Option<&Arc<Shape>>, other: Option<&Arc<Shape>>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.is_like(other))
}

impl<'a> Trials<'a> {
    pub fn new(plain: &'a Problem<'a>, census: &'a Census<'a>) -> Self {
        Self { plain, census, tried: Vec::new() }
    }

    /// `first` has the census's rows, in the plain shape or the one that was named.
    pub fn race(mut self, first: &Problem<'_>) -> Result<Standings<'a, Brief>> {
        let brief = Brief { outliers: Outliers::Wild, ..first_brief(self.census) };
        let entry = |problem| (Entry { problem, brief: brief.unbiased() }, Origin::Start(0));
        // Many small components each look plain, so the pooled columns propose shapes too.
        let pooled = Strata::pooled(self.census.rows);
        let propose = |&(leaning, joins): &(Leaning, Joins)| {
            // On a wide table this takes far longer than a pass of a fit, so the caller may stop here too.
            self.plain.monitor.count_pass(pooled.len())?;
            Ok(self.census.shape(&self.census.picks(&pooled, Brief { leaning, joins, ..brief }), brief))
        };
        let differs = |(leaning, _): &&(Leaning, Joins)| self.census.has_numbers() || *leaning == Leaning::Items;
        let shapes = OPENINGS.par_iter().filter(differs).map(propose).collect::<Result<_>>()?;
        let problems = self.enter_new(shapes, vec![first.estimator.overall.shape.clone()])?;
        let problems = [None].into_iter().chain(problems.into_iter().map(|(_, problem)| Some(Arc::new(problem))));
        Race::new(first).run(&mut self, problems.map(entry).collect(), 1..first.options.tuning.starts)
    }

    /// The census's rows in each shape that is neither `known` nor like an earlier one, with its position.
    fn enter_new(&self, shapes: Vec<Option<Arc<Shape>>>, mut known: Vec<Option<Arc<Shape>>>) -> Result<Vec<(usize, Problem<'a>)>> {
        let is_new = |(_, shape): &(usize, Option<Arc<Shape>>)| {
            let is_new = !known.iter().any(|known| are_alike(known.as_ref(), shape.as_ref()));
            known.push(shape.clone());
            is_new
        };
        let new: Vec<_> = shapes.into_iter().enumerate().filter(is_new).collect();
        new.into_par_iter().map(|(at, shape)| Ok((at, self.plain.on(shape, self.census.rows)?))).collect()
    }

    /// A trait gains by dependence within the components, or by joining up those that run into each other.
    fn needs_no_trait(&self, fitted: &Fitted) -> bool {
        let overlap = &fitted.totals.overlap;
        sum(&overlap.certainty) >= self.plain.options.tuning.clear * sum(&overlap.assigned)
            && self.census.rules_out_trait(&Strata::of(self.census.rows, fitted.mixture(), self.plain.options.tuning.faint))
    }

    /// The briefs that differ from a fit's in one thing.
    fn switches(&self, brief: Brief, fitted: &Fitted) -> Vec<Brief> {
        let mut switches = match brief.slope {
            Slope::None if self.needs_no_trait(fitted) => Vec::new(),
            Slope::None => {
                vec![Brief { slope: Slope::Shared, joins: Joins::Plain, leaning: Leaning::Items, ..brief }]
            }
            Slope::Shared if fitted.len() == 1 => vec![Brief { slope: Slope::None, ..brief }],
            Slope::Shared => [Slope::None, Slope::Own].map(|slope| Brief { slope, ..brief }).into(),
            Slope::Own => vec![Brief { slope: Slope::Shared, ..brief }],
        };
        if fitted.mixture().joint(0).is_some() && self.census.named_tails().is_none() {
            switches.push(Brief { has_heavy_tails: !brief.has_heavy_tails, ..brief });
        }
        if self.census.has_numbers() {
            let outliers = if brief.outliers == Outliers::Wild { Outliers::Scattered } else { Outliers::Wild };
            switches.push(Brief { outliers, ..brief });
        }
        switches
    }
}

impl<'a> Shapes<'a> for Trials<'a> {
    type Brief = Brief;

    /// Any candidate has its columns judged again within its own components, and the leader also throws each switch.
    fn suggest(&mut self, parent: &Candidate<'a, Brief>, leads: bool) -> Vec<Brief> {
        let (mixture, brief) = (parent.fitted.mixture(), parent.entry.brief.unbiased());
        let brief = Brief { slope: if mixture.n_nodes() > 1 { brief.slope } else { Slope::None }, ..brief };
        self.tried.push(brief.switches());
        let mut briefs = if leads { self.switches(brief, &parent.fitted) } else { Vec::new() };
        briefs.retain(|brief| !self.tried.contains(&brief.switches()));
        self.tried.extend(briefs.iter().map(|brief| brief.switches()));
        briefs.push(brief);
        briefs
    }

    fn realise(&self, briefs: &[(Brief, &Fitted)], known: &[&Mixture]) -> Result<Vec<(usize, Problem<'a>)>> {
        let shape = |&(brief, parent): &(Brief, &Fitted)| {
            self.plain.monitor.count_pass(parent.len())?;
            let strata = Strata::of(self.census.rows, parent.mixture(), self.plain.options.tuning.faint);
            let strata = if brief.slope == Slope::None && strata.nodes.len() > 1 { strata.without_trait() } else { strata };
            Ok(self.census.shape(&self.census.picks(&strata, brief), brief))
        };
        let known = known.iter().map(|known| known.shape.clone()).chain([None]).collect();
        self.enter_new(briefs.par_iter().map(shape).collect::<Result<_>>()?, known)
    }
}
