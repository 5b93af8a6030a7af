//! Exact conjugate evidence, where FIC uses the Laplace approximation.

use crate::{
    family::{Families, Law, Mixture, Normal, Span, Statistics, laplace_penalty, rates},
    losses::dirichlet_free_energy,
    math::{Factor, Symmetric, dot, special::ln_rising},
    pass::Totals,
};

/// How much more a component's own parameters cost under exact conjugate evidence than FIC charges,
/// where the Laplace term `½ ln N_c` is known to fail. Without this, FIC rewards carving out a few
/// rows that happen to agree.
pub(crate) fn guard_charge(
    families: &Families,
    mixture: &Mixture,
    statistics: &Statistics,
    component: usize,
) -> f64 {
    let size = statistics.moments[component].size.max(1.0);
    let mut charge = location_charge(&mixture.normals[component], size);
    // The approximation needs more rows than parameters.
    if size < mixture.n_own_parameters(families.layout(), component) as f64 {
        let (own, tallies) = (&mixture.rates[component], &statistics.tallies[component]);
        let coefficients = rates::coefficients(families.layout(), &own.values);
        for (span, _) in families.rates.spans.iter().zip(&own.own).filter(|(_, own)| **own) {
            let exact = dot(span.of(tallies), span.of(&coefficients)) + free_energy(families, span, tallies);
            charge += exact - laplace_penalty(span.n_parameters(), size);
        }
    }
    charge.max(0.0)
}

/// The Laplace term takes a mean to be known within its component's own spread, so a tight component
/// gets its place for nothing. Here the mean's prior is the table's spread: standard normal.
fn location_charge(normal: &Normal, size: f64) -> f64 {
    let order = normal.mean.len();
    let mut marginal = normal.covariance().clone().scaled(size.recip());
    marginal.add_scaled(1.0, &Symmetric::from_diagonal(vec![1.0; order]));
    let mut outer = Symmetric::zeros(order, marginal.is_full());
    outer.add_outer(1.0, &normal.mean);
    Factor::new(&marginal).map_or(0.0, |marginal| {
        0.5 * (marginal.ln_determinant - normal.factor().ln_determinant + marginal.inverse.trace_with(&outer))
    })
}

/// Minus the log-evidence of one column's tallies: under a uniform prior on shares, or an exponential
/// one on a count's mean, centred on the table's.
fn free_energy(families: &Families, span: &Span, tallies: &[f64]) -> f64 {
    let tallies = span.of(tallies);
    match span.law {
        Law::Multinomial => dirichlet_free_energy(tallies, &vec![1.0; tallies.len()]),
        Law::Poisson => {
            let (events, rows, prior_rows) =
                (tallies[0], tallies[1], families.rates.overall[span.slots.start].recip());
            (1.0 + events) * (prior_rows + rows).ln() - prior_rows.ln() - ln_rising(1.0, events)
        }
    }
}

/// The bound that FIC approximates, for a table of binary columns: every rate and the weights are
/// integrated out under their conjugate priors, where FIC charges a Laplace term.
pub(crate) fn exact_bound(
    families: &Families,
    mixture: &Mixture,
    totals: &Totals,
    prior: crate::Prior,
) -> f64 {
    let (spans, tallies) = (&families.rates.spans, &totals.statistics.tallies);
    let background = rates::background_tallies(spans, &mixture.rates, tallies);
    let energy =
        |span: &Span, tallies: &[f64]| dirichlet_free_energy(span.of(tallies), &[prior.b(), prior.a()]);
    let own = mixture.rates.iter().zip(tallies).flat_map(|(rates, tallies)| {
        spans.iter().zip(&rates.own).filter(|(_, own)| **own).map(|(span, _)| energy(span, tallies))
    });
    let rates: f64 = own.chain(spans.iter().map(|span| energy(span, &background))).sum();
    let weights = dirichlet_free_energy(&totals.statistics.sizes(), &vec![1.0; mixture.len()]);
    totals.review.entropy - rates - weights - rates::choices_penalty(&mixture.rates)
}
