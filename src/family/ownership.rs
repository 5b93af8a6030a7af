//! Which columns are a component's own, and for which it uses the shared background.

use statrs::function::factorial::ln_binomial;

use super::{
    RateFamily, Rates, laplace_penalty,
    rates::{background_tallies, choices_penalty, coefficients, is_plain},
};
use crate::math::{add_scaled, arg_max, ln_in_place};

/// Rounds of coordinate ascent in one choice. The loop chooses again as the memberships move.
const SWEEPS: usize = 3;

/// The charge for naming `own` of `columns` columns: how many, then which.
pub(crate) fn choice_penalty(columns: usize, own: usize) -> f64 {
    ln_binomial(columns as u64, own as u64) + (columns as f64 + 1.0).ln()
}

impl RateFamily {
    /// Picks the own columns that maximise the guarded FIC at fixed memberships, and says whether any changed.
    /// With `distinct`, every component keeps a column, so that no two can coincide.
    pub fn choose_columns(
        &self,
        components: &mut [Rates],
        tallies: &[Vec<f64>],
        sizes: &[f64],
        distinct: bool,
    ) -> bool {
        if self.spans.is_empty() {
            return false;
        }
        let choice = Choice::new(self, tallies, sizes, usize::from(distinct));
        let mut best = components.to_vec();
        best.iter_mut().for_each(|rates| rates.own.fill(true));
        let mut best_value = choice.value(&best);
        if components.len() > 1 {
            let carried_over = (!is_plain(components)).then(|| components.to_vec());
            for start in carried_over.into_iter().chain([choice.anchored(components)]) {
                let candidate = choice.ascend(start);
                let value = choice.value(&candidate);
                // The margin stops a tie from switching back and forth.
                if value > best_value + 1e-6 {
                    (best, best_value) = (candidate, value);
                }
            }
        }
        let changed = best.iter().zip(&*components).any(|(new, old)| new.own != old.own);
        components.clone_from_slice(&best);
        changed
    }
}

struct Choice<'a> {
    family: &'a RateFamily,
    tallies: &'a [Vec<f64>],
    sizes: &'a [f64],
    fewest: usize,
    /// By component and slot, as if every column were its own.
    own_coefficients: Vec<Vec<f64>>,
    /// By component and column: the log-likelihood of an own parameter, less its penalty.
    own_values: Vec<Vec<f64>>,
}

/// The components that use each column's background, summed.
#[derive(Clone)]
struct Pool {
    tallies: Vec<f64>,
    rows: Vec<f64>,
    users: Vec<i32>,
}

impl<'a> Choice<'a> {
    fn new(family: &'a RateFamily, tallies: &'a [Vec<f64>], sizes: &'a [f64], fewest: usize) -> Self {
        let own_coefficients: Vec<_> =
            tallies.iter().map(|tallies| coefficients(&family.layout, &family.estimate(tallies))).collect();
        let own_values = (tallies.iter().zip(&own_coefficients).zip(sizes))
            .map(|((tallies, coefficients), &size)| {
                let per_parameter = laplace_penalty(1, size);
                let value = |span: &super::Span| {
                    span.dot(tallies, coefficients) - span.n_parameters() as f64 * per_parameter
                };
                let mut values: Vec<f64> = family.spans.iter().map(value).collect();
                family.subtract_guard(&mut values, tallies, coefficients, &vec![size; family.spans.len()]);
                values
            })
            .collect();
        Self { family, tallies, sizes, fewest, own_coefficients, own_values }
    }

    fn pool(&self, components: &[Rates]) -> Pool {
        let n_columns = self.family.spans.len();
        let tallies = background_tallies(&self.family.spans, components, self.tallies);
        let mut pool = Pool { tallies, rows: vec![0.0; n_columns], users: vec![0; n_columns] };
        for (rates, size) in components.iter().zip(self.sizes) {
            for column in (0..n_columns).filter(|&column| !rates.own[column]) {
                pool.rows[column] += size;
                pool.users[column] += 1;
            }
        }
        pool
    }

    /// Moves a component into a column's pool, or out of it.
    fn shift(&self, pool: &mut Pool, component: usize, column: usize, joins: bool) {
        let (span, sign) = (&self.family.spans[column], if joins { 1 } else { -1 });
        span.add_scaled(&mut pool.tallies, sign.into(), &self.tallies[component]);
        pool.rows[column] += f64::from(sign) * self.sizes[component];
        pool.users[column] += sign;
    }

    /// By column: the log-likelihood of the background, less its penalty.
    fn pool_values(&self, pool: &Pool) -> Vec<f64> {
        let coefficients = coefficients(&self.family.layout, &self.family.estimate(&pool.tallies));
        let mut ln_rows: Vec<f64> = pool.rows.iter().map(|rows| rows.max(1.0)).collect();
        ln_in_place(&mut ln_rows);
        let values =
            self.family.spans.iter().zip(ln_rows).zip(&pool.users).map(|((span, ln_rows), &users)| {
                let fit = span.dot(&pool.tallies, &coefficients);
                if users == 0 { 0.0 } else { fit - 0.5 * span.n_parameters() as f64 * ln_rows }
            });
        let mut values: Vec<f64> = values.collect();
        self.family.subtract_guard(&mut values, &pool.tallies, &coefficients, &pool.rows);
        values
    }

    fn value(&self, components: &[Rates]) -> f64 {
        let owned =
            components.iter().zip(&self.own_values).flat_map(|(rates, values)| rates.own.iter().zip(values));
        let own: f64 = owned.filter(|(own, _)| **own).map(|(_, value)| value).sum();
        own + self.pool_values(&self.pool(components)).iter().sum::<f64>() - choices_penalty(components)
    }

    /// A start that needs no background yet. Each column tries the overall rate and every component's
    /// as one, and keeps that which serves the most components best.
    fn anchored(&self, components: &[Rates]) -> Vec<Rates> {
        let n_columns = self.family.spans.len();
        let overall = coefficients(&self.family.layout, &self.family.overall);
        let naming_costs: Vec<f64> = (components.iter().map(Rates::n_own_columns))
            .map(|own| ((n_columns - own) as f64 / (own + 1) as f64).ln().max(0.0))
            .collect();
        // Slot by slot, so that one component is tried against all anchors in a vector loop.
        let n_anchors = 1 + components.len();
        let anchors: Vec<f64> = (0..overall.len())
            .flat_map(|slot| {
                std::iter::once(&overall).chain(&self.own_coefficients).map(move |anchor| anchor[slot])
            })
            .collect();
        let (mut savings, mut totals) = (vec![0.0; components.len() * n_anchors], vec![0.0; n_anchors]);
        let mut chosen = components.to_vec();
        for (column, span) in self.family.spans.iter().enumerate() {
            totals.fill(0.0);
            for (component, savings) in savings.chunks_exact_mut(n_anchors).enumerate() {
                savings.fill(naming_costs[component] - self.own_values[component][column]);
                for slot in span.slots.clone() {
                    add_scaled(savings, self.tallies[component][slot], &anchors[slot * n_anchors..]);
                }
                totals
                    .iter_mut()
                    .zip(savings)
                    .for_each(|(total, saving)| *total += if *saving > 0.0 { *saving } else { 0.0 });
            }
            let best = arg_max(totals.iter().copied());
            for (rates, savings) in chosen.iter_mut().zip(savings.chunks_exact(n_anchors)) {
                rates.own[column] = savings[best] < 0.0;
            }
        }
        chosen
    }

    /// Gives each component in turn its best columns, with the backgrounds refitted exactly.
    fn ascend(&self, mut components: Vec<Rates>) -> Vec<Rates> {
        let n_columns = self.family.spans.len();
        let mut pool = self.pool(&components);
        let mut current = self.pool_values(&pool);
        for _ in 0..SWEEPS {
            let mut changed = false;
            for (component, rates) in components.iter_mut().enumerate() {
                let mut switched = pool.clone();
                (0..n_columns)
                    .for_each(|column| self.shift(&mut switched, component, column, rates.own[column]));
                let switched = self.pool_values(&switched);
                let gain = |column: usize| {
                    let switching = switched[column] - current[column];
                    self.own_values[component][column]
                        + if rates.own[column] { -switching } else { switching }
                };
                let own = best_subset(&(0..n_columns).map(gain).collect::<Vec<_>>(), self.fewest);
                for column in (0..n_columns).filter(|&column| own[column] != rates.own[column]) {
                    self.shift(&mut pool, component, column, rates.own[column]);
                    current[column] = switched[column];
                    changed = true;
                }
                rates.own = own;
            }
            if !changed {
                break;
            }
        }
        components
    }
}

/// The columns whose gains, less the charge for naming them, sum highest.
fn best_subset(gains: &[f64], fewest: usize) -> Vec<bool> {
    let mut sorted = gains.to_vec();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    // One more column multiplies the number of subsets by this much.
    let mut naming: Vec<f64> =
        (0..gains.len()).map(|own| (gains.len() - own) as f64 / (own + 1) as f64).collect();
    ln_in_place(&mut naming);
    let totals = sorted.iter().zip(naming).scan(0.0, |total, (gain, naming)| {
        *total += gain - naming;
        Some(*total)
    });
    let count = fewest + arg_max(std::iter::once(0.0).chain(totals).skip(fewest));
    // Columns that tie with the last one chosen are taken too: each costs less to name than it did.
    gains.iter().map(|gain| sorted[..count].last().is_some_and(|least| gain >= least)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_subset_beats_every_other() {
        for gains in [[3.0, -1.0, 0.4, 9.0, -0.2, 1.1], [-1.0; 6], [0.5, 0.4, -0.6, 0.3, 0.2, 0.1]] {
            let value = |own: &[bool]| {
                let gain: f64 = own.iter().zip(gains).filter(|(own, _)| **own).map(|(_, gain)| gain).sum();
                gain - choice_penalty(6, own.iter().filter(|&&own| own).count())
            };
            let every = (0..64).map(|set| value(&[0, 1, 2, 3, 4, 5].map(|bit| set >> bit & 1 == 1)));
            assert!((value(&best_subset(&gains, 0)) - every.fold(f64::MIN, f64::max)).abs() < 1e-12);
        }
    }
}
