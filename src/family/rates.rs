//! Binary, categorical and count columns, which are independent within a component.
//!
//! All three have a log-likelihood that is a dot product of tallies and coefficients, so they share
//! one flat list of slots. A discrete column has a slot per level. A count column has two: its
//! tallies are the sum of its values and its number of rows, and its parameters are the mean and 1.

use std::{ops::Range, sync::LazyLock};

use serde::{Deserialize, Serialize};
use statrs::function::gamma::ln_gamma;

use super::{Overhead, laplace_penalty, ownership::choice_penalty};
use crate::{
    data::{Layout, Rows},
    math::{FeatureWeights, Lane, Precision, add_feature_masses, add_scaled, dot, ln_in_place},
};

/// Keeps the logarithm of a maximum-likelihood rate finite.
pub(crate) const SMALLEST_RATE: f64 = 1e-12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Law {
    Multinomial,
    Poisson,
}

/// One column's slots. Most columns have two, so the methods that run for every column in every
/// iteration spell that case out.
#[derive(Debug, Clone)]
pub(crate) struct Span {
    pub slots: Range<usize>,
    pub law: Law,
}

impl Span {
    /// The discrete columns, then the count columns.
    pub fn all(layout: &Layout) -> impl Iterator<Item = Self> {
        let discrete = (0..layout.n_discrete()).map(|column| {
            let features = layout.level_features(column);
            Self { slots: features.start + column..features.end + column + 1, law: Law::Multinomial }
        });
        let counts = (layout.n_features()..).step_by(2).take(layout.n_counts);
        discrete.chain(counts.map(|start| Self { slots: start..start + 2, law: Law::Poisson }))
    }

    pub fn n_parameters(&self) -> usize {
        self.slots.len() - 1
    }

    #[inline]
    pub fn of<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        &all[self.slots.clone()]
    }

    #[inline]
    pub fn of_mut<'a, T>(&self, all: &'a mut [T]) -> &'a mut [T] {
        &mut all[self.slots.clone()]
    }

    /// How many of the tallied rows have a value in this column.
    #[inline]
    pub fn rows(&self, tallies: &[f64]) -> f64 {
        match (self.law, self.of(tallies)) {
            (Law::Multinomial, [first, second]) => first + second,
            (Law::Multinomial, levels) => levels.iter().sum(),
            (Law::Poisson, pair) => pair[1],
        }
    }

    /// This column's part of the dot product of two lists of slots.
    #[inline]
    pub fn dot(&self, left: &[f64], right: &[f64]) -> f64 {
        match (self.of(left), self.of(right)) {
            ([a, b], [c, d]) => a * c + b * d,
            (left, right) => dot(left, right),
        }
    }

    /// Adds a multiple of this column's slots in `source` to those in `target`.
    #[inline]
    pub fn add_scaled(&self, target: &mut [f64], factor: f64, source: &[f64]) {
        match (self.of_mut(target), self.of(source)) {
            ([a, b], [c, d]) => (*a, *b) = (*a + factor * c, *b + factor * d),
            (target, source) => add_scaled(target, factor, source),
        }
    }
}

pub(crate) fn n_slots(layout: &Layout) -> usize {
    layout.n_features() + 2 * layout.n_counts
}

/// One component's parameters.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rates {
    pub values: Vec<f64>,
    /// Per column. Where it is false, the values are those of the column's shared background.
    pub own: Vec<bool>,
}

impl Rates {
    pub fn plain(layout: &Layout, values: Vec<f64>) -> Self {
        Self { values, own: vec![true; layout.n_discrete() + layout.n_counts] }
    }

    pub fn n_own_parameters(&self, layout: &Layout) -> usize {
        let (discrete, counts) = self.own.split_at(layout.n_discrete());
        let levels = discrete
            .iter()
            .enumerate()
            .map(|(column, &own)| usize::from(own) * layout.level_features(column).len());
        levels.sum::<usize>() + counts.iter().filter(|&&own| own).count()
    }

    pub fn n_own_columns(&self) -> usize {
        self.own.iter().filter(|&&own| own).count()
    }
}

/// What each tally is multiplied by in the log-likelihood.
pub(crate) fn coefficients(layout: &Layout, values: &[f64]) -> Vec<f64> {
    let mut coefficients = values.to_vec();
    ln_in_place(&mut coefficients);
    for mean in (layout.n_features()..values.len()).step_by(2) {
        coefficients[mean + 1] = -values[mean];
    }
    coefficients
}

/// Whether every component has its own parameters for every column, so that nothing was chosen.
pub(crate) fn is_plain(components: &[Rates]) -> bool {
    components.iter().all(|rates| rates.own.iter().all(|&own| own))
}

pub(crate) fn overhead(layout: &Layout, components: &[Rates], sizes: &[f64]) -> Overhead {
    let mut overhead = Overhead::default();
    if is_plain(components) {
        return overhead;
    }
    for (column, span) in Span::all(layout).enumerate() {
        let users = components.iter().zip(sizes).filter(|(rates, _)| !rates.own[column]);
        if let Some(rows) = users.map(|(_, &size)| size).reduce(|a, b| a + b) {
            overhead.shared_parameters += span.n_parameters();
            overhead.penalty += laplace_penalty(span.n_parameters(), rows);
        }
    }
    overhead.penalty += choices_penalty(components);
    overhead
}

/// The charge for saying which columns are each component's own.
pub(crate) fn choices_penalty(components: &[Rates]) -> f64 {
    let penalty = |rates: &Rates| choice_penalty(rates.own.len(), rates.n_own_columns());
    if is_plain(components) { 0.0 } else { components.iter().map(penalty).sum() }
}

/// The tallies behind each column's background: those of the components that use it.
pub(crate) fn background_tallies(spans: &[Span], components: &[Rates], tallies: &[Vec<f64>]) -> Vec<f64> {
    let mut pooled = vec![0.0; tallies[0].len()];
    for (rates, tallies) in components.iter().zip(tallies) {
        for (span, _) in spans.iter().zip(&rates.own).filter(|(_, own)| !**own) {
            span.add_scaled(&mut pooled, 1.0, tallies);
        }
    }
    pooled
}

/// How rates are estimated.
#[derive(Debug, Clone)]
pub(crate) struct RateFamily {
    pub layout: std::sync::Arc<Layout>,
    pub spans: Vec<Span>,
    /// The whole table's rates.
    pub overall: Vec<f64>,
    /// The tallies of one average row. They are the conjugate prior whose posterior mean a smoothed
    /// rate is. A count column's is cut to one event, or a large mean would swamp a small one.
    pub pseudo_row: Vec<f64>,
    pub smooths: bool,
    /// Whether small components pay what their exact evidence asks.
    pub guards: bool,
}

impl RateFamily {
    /// Takes the tallies of the whole table. Without any, every level is equally likely.
    pub fn new(layout: std::sync::Arc<Layout>, tallies: Option<&[f64]>) -> Self {
        let spans: Vec<Span> = Span::all(&layout).collect();
        let even =
            |span: &Span| if span.law == Law::Poisson { 1.0 } else { (span.slots.len() as f64).recip() };
        let overall: Vec<f64> =
            spans.iter().flat_map(|span| span.slots.clone().map(|_| even(span))).collect();
        let mut family =
            Self { layout, spans, pseudo_row: overall.clone(), overall, smooths: false, guards: false };
        if let Some(tallies) = tallies {
            family.overall = family.estimate(tallies);
            // A level that these rows lack must stay possible for rows that are held out.
            for span in family.spans.iter().filter(|span| span.of(tallies).contains(&0.0)) {
                let (rows, share) = (span.rows(tallies), even(span));
                span.of_mut(&mut family.overall)
                    .iter_mut()
                    .for_each(|rate| *rate = (*rate * rows + share) / (rows + 1.0));
            }
        }
        family.pseudo_row = family.overall.clone();
        for span in &family.spans {
            let events = family.overall[span.slots.start].max(1.0);
            span.of_mut(&mut family.pseudo_row).iter_mut().for_each(|tally| *tally /= events);
        }
        family
    }

    pub fn estimate(&self, tallies: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; tallies.len()];
        self.spans.iter().for_each(|span| self.estimate_column(span, &mut values, tallies));
        values
    }

    #[inline(always)]
    fn estimate_column(&self, span: &Span, values: &mut [f64], tallies: &[f64]) {
        let rows = span.rows(tallies);
        let smoothing = f64::from(self.smooths || rows == 0.0);
        let scale = (rows + smoothing * span.rows(&self.pseudo_row)).recip();
        let rate = |tally: f64, pseudo: f64| ((tally + smoothing * pseudo) * scale).max(SMALLEST_RATE);
        match (span.of_mut(values), span.of(tallies), span.of(&self.pseudo_row)) {
            ([first, second], &[a, b], &[c, d]) => (*first, *second) = (rate(a, c), rate(b, d)),
            (values, tallies, pseudo) => {
                values
                    .iter_mut()
                    .zip(tallies)
                    .zip(pseudo)
                    .for_each(|((value, &tally), &pseudo)| *value = rate(tally, pseudo));
            }
        }
    }

    /// The M-step, with each component's own columns held fixed.
    pub fn update(&self, components: &mut [Rates], tallies: &[Vec<f64>]) {
        let background = self.estimate(&background_tallies(&self.spans, components, tallies));
        for (rates, tallies) in components.iter_mut().zip(tallies) {
            rates.values.clone_from(&background);
            for (span, _) in self.spans.iter().zip(&rates.own).filter(|(_, own)| **own) {
                self.estimate_column(span, &mut rates.values, tallies);
            }
        }
    }

    /// The log-likelihood of the pseudo-rows: one for each own parameter and each background in use.
    pub fn log_prior(&self, components: &[Rates]) -> f64 {
        if !self.smooths {
            return 0.0;
        }
        let (mut total, mut background_counted) = (0.0, vec![false; self.spans.len()]);
        for rates in components {
            let coefficients = coefficients(&self.layout, &rates.values);
            for ((span, &own), counted) in self.spans.iter().zip(&rates.own).zip(&mut background_counted) {
                if own || !std::mem::replace(counted, true) {
                    total += span.dot(&self.pseudo_row, &coefficients);
                }
            }
        }
        total
    }

    /// Brings extrapolated values back inside their range. None falls below a tenth of `anchor`'s.
    pub fn repair(&self, values: &mut [f64], anchor: &[f64]) {
        values.iter_mut().zip(anchor).for_each(|(value, anchor)| *value = value.max(0.1 * anchor));
        for span in &self.spans {
            let scale = span.rows(values).recip();
            span.of_mut(values).iter_mut().for_each(|value| *value = (*value * scale).max(SMALLEST_RATE));
        }
    }
}

/// Parameters arranged for scoring one table's rows.
pub(crate) struct RateScorer {
    features: FeatureWeights,
    /// Each component's offset plus its score for a row with every discrete column at level 0.
    baselines: Vec<f64>,
    /// Each component's coefficients for the count columns.
    poisson: Vec<Vec<f64>>,
}

impl RateScorer {
    pub fn new(rows: &Rows, components: &[Rates], offsets: &[f64], precision: Precision) -> Self {
        let layout = &rows.layout;
        let (mut weights, mut baselines, mut poisson) = (Vec::new(), offsets.to_vec(), Vec::new());
        for (rates, baseline) in components.iter().zip(&mut baselines) {
            let coefficients = coefficients(layout, &rates.values);
            let mut by_feature = vec![0.0; layout.n_features()];
            let (by_level, by_gap) = by_feature.split_at_mut(layout.n_level_features());
            for (column, gap) in by_gap.iter_mut().enumerate() {
                let features = layout.level_features(column);
                let first = coefficients[features.start + column];
                *baseline += first;
                *gap = -first;
                by_level[features.start] = coefficients[features.start + column + 1] - first;
                features
                    .skip(1)
                    .for_each(|feature| by_level[feature] = coefficients[feature + column + 1] - first);
            }
            weights.push(by_feature);
            poisson.push(coefficients[layout.n_features()..].to_vec());
        }
        Self {
            features: FeatureWeights::new(&weights, &rows.indicators, rows.len, precision),
            baselines,
            poisson,
        }
    }

    /// Sets the scores of a block.
    pub fn score(&self, rows: &Rows, block: Range<usize>, scores: &mut [Lane]) {
        if rows.layout.n_discrete() == 0 {
            scores.iter_mut().zip(&self.baselines).for_each(|(lane, &baseline)| lane.fill(baseline));
        } else {
            self.features.score(&rows.indicators, block.clone(), &self.baselines, scores);
        }
        if rows.layout.n_counts == 0 {
            return;
        }
        let mut tallies = vec![0.0; 2 * rows.layout.n_counts];
        for (at, row) in block.enumerate() {
            tallies.fill(0.0);
            add_counts(&mut tallies, rows.counts(row), 1.0);
            let constant: f64 = tallies.iter().step_by(2).map(|&count| ln_factorial(count)).sum();
            for (lane, coefficients) in scores.iter_mut().zip(&self.poisson) {
                lane[at] += dot(&tallies, coefficients) - constant;
            }
        }
    }
}

fn ln_factorial(count: f64) -> f64 {
    static SMALL: LazyLock<Vec<f64>> =
        LazyLock::new(|| (0..1024).map(statrs::function::factorial::ln_factorial).collect());
    SMALL.get(count as usize).copied().unwrap_or_else(|| ln_gamma(count + 1.0))
}

fn add_counts(tallies: &mut [f64], counts: &[f64], mass: f64) {
    for ([sum, rows], count) in tallies.as_chunks_mut().0.iter_mut().zip(counts) {
        if !count.is_nan() {
            *sum += mass * count;
            *rows += mass;
        }
    }
}

/// One component's running sums, by feature.
#[derive(Clone)]
pub(crate) struct RateSums {
    features: Vec<f64>,
    counts: Vec<f64>,
}

impl RateSums {
    pub fn new(layout: &Layout) -> Self {
        Self {
            features: vec![0.0; layout.n_features().next_multiple_of(8)],
            counts: vec![0.0; 2 * layout.n_counts],
        }
    }

    /// Adds the rows `first + members[i]`, each with its mass.
    pub fn gather(
        &mut self,
        rows: &Rows,
        first: usize,
        members: &[u8],
        masses: &[f64],
        precision: Precision,
    ) {
        if !self.features.is_empty() {
            add_feature_masses(&mut self.features, &rows.indicators, first, members, masses, precision);
        }
        if !self.counts.is_empty() {
            for (&member, &mass) in members.iter().zip(masses) {
                add_counts(&mut self.counts, rows.counts(first + usize::from(member)), mass);
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add_scaled(&mut self.features, 1.0, &other.features);
        add_scaled(&mut self.counts, 1.0, &other.counts);
    }

    /// The tallies by slot, given the total mass. Level 0 has whatever no feature has.
    pub fn finish(&self, layout: &Layout, size: f64) -> Vec<f64> {
        let mut tallies = vec![0.0; n_slots(layout)];
        for (column, gaps) in self.features[layout.n_level_features()..layout.n_features()].iter().enumerate()
        {
            let (features, mut rest) = (layout.level_features(column), size - gaps);
            let first_slot = features.start + column;
            for feature in features {
                tallies[feature + column + 1] = self.features[feature];
                rest -= self.features[feature];
            }
            tallies[first_slot] = rest.max(0.0);
        }
        tallies[layout.n_features()..].copy_from_slice(&self.counts);
        tallies
    }
}
