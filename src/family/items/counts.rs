//! Fitting a count: Poisson, or negative binomial with variance `μ + μ²/θ` and perhaps extra zeros.

use rand::{RngExt, rngs::ChaCha8Rng};
use rand_distr::{Gamma, Poisson};
use statrs::function::gamma::{digamma, ln_gamma};

use super::{
    Item, Law, Nodes, Scope, Slope,
    item::{LOCATION, REST, SLOPE},
};
use crate::{
    family::Marginal,
    math::{
        Ordered, add_scaled, dot,
        special::{ln_rising, trigamma_drop},
    },
};

/// A count's tallies: the sum of its values, its rows, its zeros, and the sums of the first two derivatives of
/// `ln Γ(x + θ) − ln Γ(θ)` in `ln θ`, at the θ of the pass.
const EVENTS: usize = 0;
pub(super) const ROWS: usize = 1;
const ZEROS: usize = 2;
pub(super) const RISE: usize = 3;
pub(super) const BEND: usize = 4;
pub(crate) const SLOTS: usize = 5;
/// The slots that have coefficients.
pub(super) const SCORED: usize = 3;

pub(super) const LN_SIZE: usize = REST;
pub(super) const ZERO_LOGIT: usize = REST + 1;
/// Past these, θ is a spike at 0 or a Poisson distribution to all intents.
pub(super) const LN_SIZES: [f64; 2] = [-7.0, 14.0];
const LEAST_SHARE: f64 = 1e-9;
const FIRST_ZERO_LOGIT: f64 = -2.0;
const FIRST_SLOPE: f64 = 0.3;
/// Halvings of a step in θ before it is given up.
const HALVINGS: usize = 12;
/// Counts under this have their [`Terms`] in a table.
const TABULATED: usize = 128;

/// The part of a count's log-probability that its mean does not change, with a row's tallies.
pub(crate) struct Terms {
    size: Option<f64>,
    small: Vec<[f64; 3]>,
}

impl Terms {
    pub fn new(law: &Law, values: &[f64]) -> Self {
        let size = size(law, values);
        let mut small = vec![[0.0; 3]];
        for below in 0..TABULATED {
            let ([constant, rise, bend], below) = (small[below], below as f64);
            let share = size.map_or(0.0, |size| size / (size + below));
            let factor = size.map_or(1.0, |size| size + below) / (below + 1.0);
            small.push([constant + factor.ln(), rise + share, bend + share * (1.0 - share)]);
        }
        Self { size, small }
    }

    pub fn of(&self, count: f64) -> (f64, [f64; SLOTS]) {
        if count.is_nan() {
            return (0.0, [0.0; SLOTS]);
        }
        let [constant, rise, bend] = match (self.small.get(count as usize), self.size) {
            (Some(&small), _) => small,
            (None, None) => [-ln_gamma(count + 1.0), 0.0, 0.0],
            (None, Some(size)) => {
                let rise = size * (digamma(size + count) - digamma(size));
                let bend = rise - size * size * trigamma_drop(size, count);
                [ln_rising(size, count) - ln_gamma(count + 1.0), rise, bend.max(0.0)]
            }
        };
        (constant, [count, 1.0, f64::from(count == 0.0), rise, bend])
    }

    /// The sums of [`Self::of`].
    pub fn total(&self, counts: &Ordered) -> (f64, [f64; SLOTS]) {
        counts.0.iter().fold((0.0, [0.0; SLOTS]), |(total, mut tallies), &(count, weight)| {
            let (constant, own) = self.of(count);
            add_scaled(&mut tallies, weight, &own);
            (total + weight * constant, tallies)
        })
    }

    /// Gives the tallies of several units the derivatives of `whole`, which only count as a sum.
    pub fn refresh(tallies: &mut [f64], whole: &[f64; SLOTS]) {
        tallies[RISE..SLOTS].copy_from_slice(&whole[RISE..]);
    }
}

fn size(law: &Law, values: &[f64]) -> Option<f64> {
    (*law != Law::Poisson).then(|| values[LN_SIZE].exp())
}

pub(super) fn extra_zeros(law: &Law, values: &[f64]) -> Option<f64> {
    (*law == Law::NegativeBinomial { has_extra_zeros: true })
        .then(|| (1.0 + (-values[ZERO_LOGIT]).exp()).recip())
}

/// Before any extra zeros.
fn mean(values: &[f64], point: f64) -> f64 {
    (values[LOCATION] + values[SLOPE] * point).exp()
}

/// The log-probability of a 0 that is not extra.
fn ln_zero(size: Option<f64>, mean: f64) -> f64 {
    size.map_or(-mean, |size| -size * (mean / size).ln_1p())
}

fn cells<'a>(
    law: &Law,
    values: &'a [f64],
    points: &'a [f64],
) -> impl Iterator<Item = (&'a [f64], f64)> + use<'a> {
    values.chunks_exact(law.n_values()).flat_map(|unit| points.iter().map(move |&point| (unit, point)))
}

/// The pseudo-row, which is cut to one event, and the starting values.
pub(super) fn start(law: &Law, whole: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let mean = (whole[EVENTS] + 0.5) / (whole[ROWS] + 1.0);
    let zero_logit = if extra_zeros(law, &[0.0; REST + 2]).is_some() { FIRST_ZERO_LOGIT } else { 0.0 };
    (vec![mean.min(1.0), mean.recip().min(1.0), 0.0, 0.0, 0.0], vec![mean.ln(), FIRST_SLOPE, 0.0, zero_logit])
}

pub(super) fn means(law: &Law, values: &[f64], points: &[f64]) -> Vec<f64> {
    let of = |(unit, point)| (1.0 - extra_zeros(law, unit).unwrap_or(0.0)) * mean(unit, point);
    cells(law, values, points).map(of).collect()
}

pub(super) fn coefficients(law: &Law, values: &[f64], points: &[f64]) -> Vec<f64> {
    let of = |(unit, point): (&[f64], f64)| {
        let (size, mean) = (size(law, unit), mean(unit, point));
        let (per_event, per_row) = (size.map_or(mean, |size| mean / (mean + size)).ln(), ln_zero(size, mean));
        let Some(extra) = extra_zeros(law, unit) else { return [per_event, per_row, 0.0, 0.0, 0.0] };
        let per_row = per_row + (-extra).ln_1p();
        [per_event, per_row, (extra + per_row.exp()).ln() - per_row, 0.0, 0.0]
    };
    cells(law, values, points).flat_map(of).collect()
}

pub(super) fn marginal(law: &Law, values: &[f64], point: f64) -> Marginal {
    let (terms, coefficients, mean) =
        (Terms::new(law, values), coefficients(law, values, &[point]), mean(values, point));
    let ln = move |count: f64| {
        let (constant, tallies) = terms.of(count);
        constant + dot(&tallies, &coefficients)
    };
    let variance = mean + size(law, values).map_or(0.0, |size| mean * mean / size);
    Marginal::Count { mean, sd: variance.sqrt(), ln: Box::new(ln) }
}

/// A row's Fisher information about the log-mean.
pub(super) fn information(law: &Law, values: &[f64]) -> f64 {
    let mean = mean(values, 0.0);
    mean / (1.0 + size(law, values).map_or(0.0, |size| mean / size))
}

pub(super) fn draw(law: &Law, values: &[f64], point: f64, random: &mut ChaCha8Rng) -> f64 {
    if extra_zeros(law, values).is_some_and(|share| random.random_bool(share)) {
        return 0.0;
    }
    let spread = size(law, values).and_then(|size| Gamma::new(size, size.recip()).ok());
    let mean = mean(values, point) * spread.map_or(1.0, |spread| random.sample(spread));
    // A mean of 0, or one too large to draw from, has no spread to speak of.
    Poisson::new(mean).map_or(mean.round(), |law| random.sample(law))
}

/// An EM step for the extra zeros, and then a step for each other kind of value.
pub(super) fn improve(item: &Item, values: &mut [f64], tallies: &[f64], nodes: &Nodes, scope: Scope) {
    let (law, size) = (&item.law, size(&item.law, values));
    let mut tallies: Vec<[f64; SLOTS]> = tallies.as_chunks().0.to_vec();
    for (unit, tallies) in values.chunks_exact_mut(law.n_values()).zip(tallies.chunks_exact_mut(nodes.len()))
    {
        let Some(share) = extra_zeros(law, unit) else { break };
        let (mut extra, mut rest) = (LEAST_SHARE, LEAST_SHARE);
        for (tallies, &point) in tallies.iter_mut().zip(&nodes.points) {
            let ordinary = (1.0 - share) * ln_zero(size, mean(unit, point)).exp();
            let here = tallies[ZEROS] * share / (share + ordinary);
            tallies[ROWS] -= here;
            (extra, rest) = (extra + here, rest + tallies[ROWS]);
        }
        unit[ZERO_LOGIT] = (extra / rest).ln();
    }
    let has_slopes = scope == Scope::All && item.slope != Slope::None;
    for at in [LOCATION].into_iter().chain(has_slopes.then_some(SLOPE)) {
        let factor = |point: f64| if at == SLOPE { point } else { 1.0 };
        let of_unit = |(unit, tallies): (&[f64], &[[f64; SLOTS]])| {
            tallies.iter().zip(&nodes.points).fold([0.0; 2], |[gradient, curvature], (tallies, &point)| {
                let (mean, inverse_size) = (mean(unit, point), size.map_or(0.0, f64::recip));
                let damping = (1.0 + mean * inverse_size).recip();
                let bend = (tallies[ROWS] + tallies[EVENTS] * inverse_size) * mean * damping * damping;
                [
                    gradient + factor(point) * (tallies[EVENTS] - tallies[ROWS] * mean) * damping,
                    curvature + factor(point).powi(2) * bend,
                ]
            })
        };
        let units = values.chunks_exact(law.n_values()).zip(tallies.chunks_exact(nodes.len()));
        let derivatives: Vec<_> = units.map(of_unit).collect();
        item.step(values, at, derivatives.into_iter(), factor(nodes.furthest()));
    }
    if let Some(size) = size.filter(|_| scope == Scope::All) {
        let means: Vec<f64> =
            cells(law, values, &nodes.points).map(|(unit, point)| mean(unit, point)).collect();
        let ln_size = (values[LN_SIZE] + size_step(size, &means, &tallies)).clamp(LN_SIZES[0], LN_SIZES[1]);
        values.chunks_exact_mut(law.n_values()).for_each(|unit| unit[LN_SIZE] = ln_size);
    }
}

/// A step in `ln θ`. The tallies do not hold `Σ ln Γ(x + θ)`, but its third derivative is no larger than its
/// second, which bounds it from below.
fn size_step(size: f64, means: &[f64], tallies: &[[f64; SLOTS]]) -> f64 {
    let [rise, bend] = [RISE, BEND].map(|slot| tallies.iter().map(|tallies| tallies[slot]).sum::<f64>());
    let bound = |step: f64| {
        let size = size * step.exp();
        let of = |(&mean, tallies): (&f64, &[f64; SLOTS])| {
            tallies[ROWS] * ln_zero(Some(size), mean) - tallies[EVENTS] * (mean + size).ln()
        };
        rise * step
            + bend * ((-step.abs()).exp_m1() + step.abs())
            + means.iter().zip(tallies).map(of).sum::<f64>()
    };
    let (mut gradient, mut curvature) = (rise, -bend);
    for (&mean, tallies) in means.iter().zip(tallies) {
        let (share, ln_zero) = (size / (size + mean), ln_zero(Some(size), mean));
        let rest = 1.0 - share;
        gradient += tallies[ROWS] * (ln_zero + size * rest) - tallies[EVENTS] * share;
        curvature += tallies[EVENTS] * share * rest - tallies[ROWS] * (ln_zero + size * rest * (1.0 + rest));
    }
    let (first, least) = (gradient / curvature.max(gradient.abs()), bound(0.0));
    let mut steps = std::iter::successors(Some(first), |step| Some(0.5 * step)).take(HALVINGS);
    steps.find(|&step| bound(step) > least).unwrap_or(0.0)
}
