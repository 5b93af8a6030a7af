//! The shapes that enter a race: those that the pooled columns propose, and those that its candidates suggest.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    Strata,
    apart::outlast_joins,
    breadth::Growing,
    census::{Brief, Census},
    levels::Joins,
    numbers::Leaning,
};
use crate::{
    Result,
    family::items::Slope,
    fit::{
        Fitted, Problem,
        race::{Candidate, Entry, Shapes},
    },
    math::sum,
    mixture::{Mixture, Outliers, Shape},
};

pub(super) struct Trials<'a, 'g, 'b, 'p> {
    plain: &'a Problem<'a>,
    census: &'a Census<'a>,
    growing: &'g mut Growing<'b, 'p>,
    /// The settings of the switches that have been suggested.
    tried: Vec<(Slope, bool, Outliers)>,
}

fn are_alike(one: Option<&Arc<Shape>>, other: Option<&Arc<Shape>>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.is_like(other))
}

impl<'a, 'g, 'b, 'p> Trials<'a, 'g, 'b, 'p> {
    pub fn new(plain: &'a Problem<'a>, census: &'a Census<'a>, growing: &'g mut Growing<'b, 'p>) -> Self {
        Self { plain, census, growing, tried: Vec::new() }
    }

    fn strata(&self, fitted: &Fitted) -> Strata {
        Strata::of(self.census.rows, fitted.mixture(), self.plain.options.tuning.faint)
    }

    /// How the pooled columns propose shapes, since many small components each look plain. The first is new only where there
    /// are wild cells, which spoil the plain fit. The last joins too much, and its components then show which joins are needed.
    fn openings(&self, brief: Brief, first: &Mixture) -> Vec<Brief> {
        let ways: &[(Leaning, Joins)] = match self.census.has_numbers() {
            true => &[
                (Leaning::Plain, Joins::None),
                (Leaning::Even, Joins::Plain),
                (Leaning::Items, Joins::Plain),
                (Leaning::Items, Joins::All),
            ],
            false if first.shape.is_none() && outlast_joins(first, self.growing.columns) => {
                &[(Leaning::Items, Joins::None)]
            }
            false => &[(Leaning::Items, Joins::Plain), (Leaning::Items, Joins::All)],
        };
        ways.iter().map(|&(leaning, joins)| Brief { leaning, joins, ..brief }).collect()
    }

    /// A trait gains by dependence within the components, or by joining up those that run into each other.
    fn needs_no_trait(&self, fitted: &Fitted) -> bool {
        let overlap = &fitted.totals.overlap;
        sum(&overlap.certainty) >= self.plain.options.tuning.clear * sum(&overlap.assigned)
            && self.census.rules_out_trait(&self.strata(fitted))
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
            let outliers =
                if brief.outliers == Outliers::Wild { Outliers::Scattered } else { Outliers::Wild };
            switches.push(Brief { outliers, ..brief });
        }
        switches
    }
}

impl<'a> Shapes<'a> for Trials<'a, '_, '_, '_> {
    type Brief = Brief;

    fn is_guess(brief: Brief) -> bool {
        brief.leaning == Leaning::Items
    }

    /// Any candidate has its columns judged again within its own components. The first also brings in the pooled columns'
    /// shapes, and a later leader throws each switch.
    fn suggest(&mut self, parent: &Candidate<'a, Brief>, leads: bool, is_first: bool) -> Vec<(Brief, bool)> {
        let (mixture, brief) = (parent.fitted.mixture(), parent.entry.brief.unbiased());
        let brief = Brief { slope: if mixture.n_nodes() > 1 { brief.slope } else { Slope::None }, ..brief };
        self.tried.push(brief.switches());
        let mut others = if leads && !is_first { self.switches(brief, &parent.fitted) } else { Vec::new() };
        others.retain(|brief| !self.tried.contains(&brief.switches()));
        self.tried.extend(others.iter().map(|brief| brief.switches()));
        if is_first {
            others = self.openings(brief, mixture);
        }
        others
            .into_iter()
            .map(|other| (other, is_first))
            .chain(parent.is_changed().then_some((brief, false)))
            .collect()
    }

    fn realise(
        &self,
        briefs: &[(Brief, Option<&Fitted>)],
        known: &[&Mixture],
    ) -> Result<Vec<(usize, Entry<'a, Brief>)>> {
        let shape = |&(brief, parent): &(Brief, Option<&Fitted>)| {
            let strata =
                parent.map_or_else(|| Strata::pooled(self.census.rows), |parent| self.strata(parent));
            // On a wide table this takes far longer than a pass of a fit, so the caller may stop here too.
            self.plain.monitor.count_pass(strata.sizes.len())?;
            let strata = if brief.slope == Slope::None && strata.nodes.len() > 1 {
                strata.without_trait()
            } else {
                strata
            };
            Ok(self.census.shape(&self.census.picks(&strata, brief), brief))
        };
        let shapes: Vec<Option<Arc<Shape>>> = briefs.par_iter().map(shape).collect::<Result<_>>()?;
        let is_new = |&at: &usize| {
            let others = known.iter().map(|known| &known.shape).chain(&shapes[..at]).chain([&None]);
            !others.into_iter().any(|other| are_alike(other.as_ref(), shapes[at].as_ref()))
        };
        let entry = |at: usize| {
            let problem = self.plain.on(shapes[at].clone(), self.census.rows)?;
            Ok((at, Entry { problem: Some(Arc::new(problem)), brief: briefs[at].0 }))
        };
        (0..shapes.len()).into_par_iter().filter(is_new).map(entry).collect()
    }

    fn rival(&mut self, field: &[Candidate<'a, Brief>]) -> Result<Option<f64>> {
        let first = field.iter().find(|one| one.entry.problem.is_none());
        first.map_or(Ok(None), |first| self.growing.score_to_beat(&field[0].fitted, &first.fitted))
    }
}
