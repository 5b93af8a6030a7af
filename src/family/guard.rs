//! What exact conjugate evidence charges beyond FIC's Laplace term, where that term is known to fail.
//! Without these charges, FIC rewards carving out a few rows that happen to agree.

use statrs::function::factorial::ln_factorial;

use super::{
    Families, Law, Mixture, Normal, RateFamily, Statistics, laplace_penalty,
    rates::{background_tallies, coefficients},
};
use crate::math::{Factor, Symmetric, ln_gamma_in_place};

/// The rows that a vague prior on a mean is worth: κ. It is mclust's default.
const VAGUE_ROWS: f64 = 0.01;

/// The charges on a mixture.
#[derive(Debug, Clone)]
pub(crate) struct Guard {
    /// For each component's own parameters.
    pub own: Vec<f64>,
    pub background: f64,
}

impl Guard {
    pub fn total(&self) -> f64 {
        self.own.iter().sum::<f64>() + self.background
    }
}

impl Families {
    pub fn guard(&self, mixture: &Mixture, statistics: &Statistics) -> Guard {
        let (family, sizes) = (&self.rates, statistics.sizes());
        if !family.guards {
            return Guard { own: vec![0.0; sizes.len()], background: 0.0 };
        }
        let charge = |tallies: &[f64], rows: &[f64]| {
            let mut values = vec![0.0; rows.len()];
            if rows.iter().any(|&rows| family.is_thin(rows)) {
                family.subtract_guard(
                    &mut values,
                    tallies,
                    &coefficients(&family.layout, &family.estimate(tallies)),
                    rows,
                );
            }
            -values.iter().sum::<f64>()
        };
        let mut pooled_rows = vec![0.0; family.spans.len()];
        let mut own = Vec::new();
        for (component, (rates, &size)) in mixture.rates.iter().zip(&sizes).enumerate() {
            let rows: Vec<f64> = rates.own.iter().map(|&own| if own { size.max(1.0) } else { 0.0 }).collect();
            pooled_rows.iter_mut().zip(&rows).for_each(|(pooled, own)| *pooled += size.max(1.0) - own);
            let location = mean_charge(&mixture.normals[component], size.max(1.0));
            own.push(charge(&statistics.tallies[component], &rows) + location);
        }
        Guard {
            own,
            background: charge(
                &background_tallies(&family.spans, &mixture.rates, &statistics.tallies),
                &pooled_rows,
            ),
        }
    }
}

impl RateFamily {
    /// The approximation needs more rows than a component can have parameters.
    fn is_thin(&self, rows: f64) -> bool {
        self.guards && rows > 0.5 && rows < (self.overall.len() - self.spans.len()) as f64
    }

    /// Lowers the value of each column that rests on few `rows` to its exact log-evidence, if that is
    /// less. The prior is uniform on shares, and for a count exponential with the table's mean.
    pub(super) fn subtract_guard(
        &self,
        values: &mut [f64],
        tallies: &[f64],
        coefficients: &[f64],
        rows: &[f64],
    ) {
        if !rows.iter().any(|&rows| self.is_thin(rows)) {
            return;
        }
        let totals = self.spans.iter().map(|span| span.rows(tallies) + span.slots.len() as f64);
        let mut ln_gammas: Vec<f64> = tallies.iter().map(|tally| tally + 1.0).chain(totals).collect();
        ln_gamma_in_place(&mut ln_gammas);
        let (by_slot, by_column) = ln_gammas.split_at(tallies.len());
        let mut laplace = (0.0, 0.0);
        for (column, span) in self.spans.iter().enumerate().filter(|&(column, _)| self.is_thin(rows[column]))
        {
            let exact = match (span.law, span.of(by_slot)) {
                (Law::Multinomial, [first, second]) => first + second - by_column[column],
                (Law::Multinomial, levels) => {
                    levels.iter().sum::<f64>() + ln_factorial(levels.len() as u64 - 1) - by_column[column]
                }
                (Law::Poisson, ln_gammas) => {
                    let (events, prior_rows) =
                        (tallies[span.slots.start], self.overall[span.slots.start].recip());
                    ln_gammas[0] + prior_rows.ln() - (1.0 + events) * (prior_rows + span.rows(tallies)).ln()
                }
            };
            // Neighbouring columns mostly rest on the same rows, which saves the logarithm.
            if laplace.0 != rows[column] {
                laplace = (rows[column], laplace_penalty(1, rows[column]));
            }
            let approximate = span.dot(tallies, coefficients) - span.n_parameters() as f64 * laplace.1;
            values[column] -= (approximate - exact).max(0.0);
        }
    }
}

fn mean_charge(normal: &Normal, size: f64) -> f64 {
    let vague =
        if size < normal.n_own_parameters() as f64 { vague_location_charge(normal, size) } else { 0.0 };
    location_charge(normal, size).max(vague)
}

/// The Laplace term takes a mean to be known within its component's own spread, so a tight component
/// gets its place for nothing. Here the mean's prior is the table's spread: standard normal.
fn location_charge(normal: &Normal, size: f64) -> f64 {
    let order = normal.mean.len();
    let mut marginal = normal.covariance().clone().scaled(size.recip());
    marginal.add_scaled(1.0, &Symmetric::from_diagonal(vec![1.0; order]));
    Factor::new(&marginal).map_or(0.0, |marginal| {
        0.5 * (marginal.ln_determinant - normal.factor().ln_determinant
            + marginal.inverse.quadratic_form(&normal.mean))
    })
}

/// The same under the conjugate prior `N(0, Σ / κ)`.
fn vague_location_charge(normal: &Normal, size: f64) -> f64 {
    let precision = (size.recip() + VAGUE_ROWS.recip()).recip();
    0.5 * (precision * normal.factor().inverse.quadratic_form(&normal.mean)
        - normal.mean.len() as f64 * precision.ln())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::{data::Layout, family::Form};

    #[test]
    fn thin_columns_fall_to_their_exact_evidence() {
        let layout = Layout::new([2, 3, 9], 1, 0).into();
        let family = RateFamily { smooths: true, guards: true, ..RateFamily::new(layout, None) };
        let tallies = [&[0.0, 6.0, 6.0, 0.0, 0.0][..], &[0.0; 9], &[18.0, 6.0]].concat();
        let coefficients = coefficients(&family.layout, &family.estimate(&tallies));
        let laplace = |span: &crate::family::Span| {
            span.dot(&tallies, &coefficients) - laplace_penalty(span.n_parameters(), 6.0)
        };
        let mut values: Vec<f64> = family.spans.iter().map(laplace).collect();
        let untouched = values[2];
        family.subtract_guard(&mut values, &tallies, &coefficients, &[6.0, 6.0, 60.0, 6.0]);
        // Six equal answers among 2 and among 3 levels, then ∫ λ¹⁸ e^(−6λ) e^(−λ) dλ.
        let expected = [-7f64.ln(), -28f64.ln(), untouched, ln_factorial(18) - 19.0 * 7f64.ln()];
        values
            .iter()
            .zip(expected)
            .for_each(|(found, expected)| assert!((found - expected).abs() < 1e-8, "{values:?}"));
    }

    #[test]
    fn the_location_charge_completes_the_integral_over_the_mean() {
        let (mean, variance, size) = (1.3, 0.04, 5.0);
        let normal = Normal::round(vec![mean], Form::Diag, variance);
        for (prior_variance, charge) in
            [(1.0, location_charge(&normal, size)), (100.0 * variance, vague_location_charge(&normal, size))]
        {
            let exponent = |at: f64| size * (at - mean).powi(2) / variance + at * at / prior_variance;
            let integrand = |at: f64| (-0.5 * exponent(at)).exp() / (TAU * prior_variance).sqrt();
            let evidence: f64 = (-5000..5000).map(|step| integrand(f64::from(step) / 1000.0) / 1000.0).sum();
            assert!((laplace_penalty(1, size) + charge + evidence.ln()).abs() < 1e-10);
        }
    }
}
