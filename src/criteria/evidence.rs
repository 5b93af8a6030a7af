//! The exact counterpart of FIC.

use crate::{
    family::{Families, Mixture, Span, rates},
    losses::dirichlet_free_energy,
    pass::Totals,
};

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
