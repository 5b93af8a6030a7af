//! Where a climb begins.

use rand::{RngExt, rngs::ChaCha8Rng};

use crate::{
    data::Rows,
    family::{Families, Law, Mixture, Normal, Statistics},
    math::{Precision, arg_max, random_stream},
    pass::{Gatherer, Scorer},
};

/// Up to `count` components, each on a row chosen by k-means++. With several `trials`, each seed is
/// the candidate that brings the rows nearest; one trial gives more varied starts.
pub(super) fn seeded(
    rows: &Rows,
    families: &Families,
    count: usize,
    trials: usize,
    random: &mut ChaCha8Rng,
) -> Mixture {
    let mut seeds: Vec<usize> = Vec::new();
    // Each row's squared distance to its nearest seed, and the part of it in Gaussian columns.
    let mut nearest = vec![(f64::INFINITY, 0.0); rows.len];
    while seeds.len() < count {
        let chances =
            (0..rows.len).map(|row| rows.weight(row) * if seeds.is_empty() { 1.0 } else { nearest[row].0 });
        let cumulative: Vec<f64> =
            chances.scan(0.0, |total, chance| Some(*total + chance).inspect(|sum| *total = *sum)).collect();
        let Some(&total) = cumulative.last().filter(|&&total| total > 0.0) else { break };
        let mut candidates: Vec<(usize, Vec<(f64, f64)>)> = (0..if seeds.is_empty() { 1 } else { trials })
            .map(|_| {
                let point = total * random.random::<f64>();
                let seed = cumulative.partition_point(|&sum| sum <= point).min(rows.len - 1);
                let nearer = |(row, &old): (usize, &(f64, f64))| {
                    Some(distance(rows, row, seed)).filter(|new| new.0 < old.0).unwrap_or(old)
                };
                (seed, nearest.iter().enumerate().map(nearer).collect())
            })
            .collect();
        let best = arg_max(
            candidates.iter().map(|(_, nearest)| -weighted_sum(rows, nearest.iter().map(|near| near.0))),
        );
        let (seed, updated) = candidates.swap_remove(best);
        seeds.push(seed);
        nearest = updated;
    }
    let variance = weighted_sum(rows, nearest.iter().map(|near| near.1))
        / (rows.total_weight() * rows.layout.n_reals.max(1) as f64);
    let mut mixture = families.neutral().select(&vec![0; seeds.len().max(1)]);
    for (component, &seed) in seeds.iter().enumerate() {
        let values = &mut mixture.rates[component].values;
        // Halfway between the row and the table, so that no row is impossible.
        for (span, level) in families.rates.spans.iter().zip(rows.levels(seed)) {
            let Some(level) = level else { continue };
            span.of_mut(values)
                .iter_mut()
                .enumerate()
                .for_each(|(at, rate)| *rate = rate.midpoint(f64::from(at == level)));
        }
        for (span, count) in
            families.rates.spans.iter().filter(|span| span.law == Law::Poisson).zip(rows.counts(seed))
        {
            let mean = &mut values[span.slots.start];
            *mean = if count.is_nan() { *mean } else { count + 0.5 * mean.min(1.0) };
        }
        let mean = rows.reals(seed).iter().map(|&value| if value.is_nan() { 0.0 } else { value }).collect();
        mixture.normals[component] = Normal::round(mean, families.form, 0.5 * variance.max(1e-6));
    }
    mixture
}

fn weighted_sum(rows: &Rows, values: impl Iterator<Item = f64>) -> f64 {
    values.enumerate().map(|(row, value)| rows.weight(row) * value).sum()
}

/// The squared distance between two rows, and its Gaussian part. Columns of each type count about
/// alike: a random pair differs by 2 in a standardised column and in half the binary ones.
fn distance(rows: &Rows, first: usize, second: usize) -> (f64, f64) {
    let squares = |a: &[f64], b: &[f64], transform: fn(f64) -> f64| -> f64 {
        a.iter()
            .zip(b)
            .map(|(&a, &b)| (transform(a) - transform(b)).powi(2))
            .filter(|square| !square.is_nan())
            .sum()
    };
    let reals = squares(rows.reals(first), rows.reals(second), |value| value);
    let counts = squares(rows.counts(first), rows.counts(second), f64::sqrt);
    (reals + 4.0 * (counts + rows.indicators.distance(first, second) as f64), reals)
}

/// The statistics of random memberships. `mixture` only says how many, and what to make of gaps.
pub(super) fn random_memberships(
    rows: &Rows,
    mixture: &Mixture,
    full_moments: bool,
    seed: u64,
) -> Statistics {
    let scorer = Scorer::new(rows, mixture, Precision::Double);
    scorer
        .fold(
            || Gatherer::new(&scorer, full_moments),
            |gatherer, block| {
                let mut random = random_stream(seed, block.rows.start as u64);
                let mut draw = |row: usize| {
                    let shares: Vec<f64> = (0..mixture.len()).map(|_| 1.0 - random.random::<f64>()).collect();
                    let scale = rows.weight(row) / shares.iter().sum::<f64>();
                    shares.into_iter().map(|share| share * scale).collect()
                };
                let masses: Vec<Vec<f64>> = block.rows.clone().map(&mut draw).collect();
                for component in 0..mixture.len() {
                    gatherer.add_all(
                        component,
                        block,
                        &masses.iter().map(|row| row[component]).collect::<Vec<_>>(),
                    );
                }
            },
            |gatherer| gatherer,
            Gatherer::merge,
        )
        .finish()
}
