//! Exact conjugate evidence, where FIC uses the Laplace approximation.

use crate::{
    family::{Families, Law, Mixture, Span, Statistics, choice_penalty, laplace_penalty, rates},
    losses::dirichlet_free_energy,
    math::{Factor, Symmetric, dot, special::ln_rising},
    pass::Totals,
};

/// What a component's own parameters truly cost: how far their evidence lies under their fitted
/// log-likelihood. The Laplace term `½ ln N_c` tends to this as `N_c` grows, but understates it for a
/// few rows, and for rows picked out because they agree.
pub(crate) fn component_cost(families: &Families, mixture: &Mixture, statistics: &Statistics, component: usize) -> f64 {
    let (own, tallies) = (&mixture.rates[component], &statistics.tallies[component]);
    let coefficients = rates::coefficients(families.layout(), &own.values);
    let spans = families.rates.spans.iter().zip(&own.own).filter(|(_, own)| **own);
    let mut cost: f64 = spans
        .map(|(span, _)| dot(span.of(tallies), span.of(&coefficients)) + free_energy(span, tallies, &families.rates.pseudo_row))
        .sum();
    if !rates::is_plain(&mixture.rates) {
        cost += choice_penalty(own.own.len(), own.n_own_columns());
    }

    // Before the rows are seen, a mean could lie anywhere in the table: standard normal in these units.
    let (normal, size) = (&mixture.normals[component], statistics.moments[component].size);
    let order = normal.mean.len();
    let mut spread = normal.covariance().clone().scaled(size.recip());
    spread.add_scaled(1.0, &Symmetric::from_diagonal(vec![1.0; order]));
    if let Some(factor) = Factor::new(&spread) {
        let mut outer = Symmetric::zeros(order, spread.is_full());
        outer.add_outer(1.0, &normal.mean);
        let ln_shrinking = factor.ln_determinant - normal.factor().ln_determinant + order as f64 * size.ln();
        cost += 0.5 * (ln_shrinking + factor.inverse.trace_with(&outer));
    }
    cost + laplace_penalty(normal.form.n_own_parameters(order), size)
}

/// Minus the log-evidence of one column's tallies under a Dirichlet or gamma prior.
fn free_energy(span: &Span, tallies: &[f64], prior: &[f64]) -> f64 {
    let (tallies, prior) = (span.of(tallies), span.of(prior));
    match span.law {
        Law::Multinomial => dirichlet_free_energy(tallies, prior),
        Law::Poisson => (prior[0] + tallies[0]) * (prior[1] + tallies[1]).ln() - prior[0] * prior[1].ln() - ln_rising(prior[0], tallies[0]),
    }
}

/// The bound that FIC approximates, for a table of binary columns: every rate and the weights are
/// integrated out under their conjugate priors, where FIC charges a Laplace term.
pub(crate) fn exact_bound(families: &Families, mixture: &Mixture, totals: &Totals, prior: crate::Prior) -> f64 {
    let (spans, tallies) = (&families.rates.spans, &totals.statistics.tallies);
    let background = rates::background_tallies(spans, &mixture.rates, tallies);
    let energy = |span: &Span, tallies: &[f64]| dirichlet_free_energy(span.of(tallies), &[prior.b(), prior.a()]);
    let own = mixture.rates.iter().zip(tallies).flat_map(|(rates, tallies)| {
        spans.iter().zip(&rates.own).filter(|(_, own)| **own).map(|(span, _)| energy(span, tallies))
    });
    let rates: f64 = own.chain(spans.iter().map(|span| energy(span, &background))).sum();
    let weights = dirichlet_free_energy(&totals.statistics.sizes(), &vec![1.0; mixture.len()]);
    totals.review.entropy - rates - weights - rates::choices_penalty(&mixture.rates)
}
