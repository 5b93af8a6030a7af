//! k-means with greedy k-means++ seeds (Arthur and Vassilvitskii 2007), for weighted points.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::{distr::weighted::WeightedIndex, prelude::*, rngs::ChaCha8Rng};
use rayon::prelude::*;

/// The fit that follows moves the rows anyway, so the centres need not come to rest.
const ITERATIONS: usize = 6;
/// Points whose products with all the centres stay in cache.
const POINTS_AT_ONCE: usize = 512;

/// Each point's cluster, among at most `count`. Clusters are numbered from 0, and none is empty.
pub(crate) fn k_means(
    points: ArrayView2<'_, f32>,
    weights: &[f64],
    count: usize,
    random: &mut ChaCha8Rng,
) -> Vec<usize> {
    let mut clusters = nearest(points, &points.select(Axis(0), &seeds(points, weights, count, random)));
    for _ in 1..ITERATIONS {
        let next = nearest(points, &centres(points, weights, &clusters));
        // A centre that loses all its points would leave fewer clusters than were asked for.
        if next == clusters || next.iter().max() < clusters.iter().max() {
            break;
        }
        clusters = next;
    }
    clusters
}

fn squared_norms(points: ArrayView2<'_, f32>) -> Array1<f32> {
    points.outer_iter().map(|point| point.dot(&point)).collect()
}

/// Each seed is the one, of 2 + ln K drawn by their squared distances, that brings the points nearest.
fn seeds(points: ArrayView2<'_, f32>, weights: &[f64], count: usize, random: &mut ChaCha8Rng) -> Vec<usize> {
    let (norms, n_trials) = (squared_norms(points), 2 + (count as f64).ln() as usize);
    let (mut seeds, mut costs) = (Vec::new(), vec![f64::INFINITY; weights.len()]);
    while seeds.len() < count {
        let Ok(chances) = WeightedIndex::new(if seeds.is_empty() { weights } else { &costs }) else { break };
        let trials: Vec<usize> = (0..n_trials).map(|_| chances.sample(random)).collect();
        let products = points.select(Axis(0), &trials).dot(&points.t());
        let with_seed = |(&seed, products): (&usize, &[f32])| {
            let distances =
                products.iter().zip(&norms).map(|(product, norm)| norm + norms[seed] - 2.0 * product);
            let mut costs: Vec<f64> = (distances.zip(weights).zip(&costs))
                .map(|((distance, weight), cost)| cost.min(weight * f64::from(distance.max(0.0))))
                .collect();
            costs[seed] = 0.0;
            (super::sum(&costs), seed, costs)
        };
        let products = products.as_standard_layout();
        let products = products.as_slice().expect("the layout is standard").chunks(weights.len());
        let best = trials.iter().zip(products).map(with_seed).min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, seed, lowered) = best.expect("there are trials");
        seeds.push(seed);
        costs = lowered;
    }
    seeds
}

fn centres(points: ArrayView2<'_, f32>, weights: &[f64], clusters: &[usize]) -> Array2<f32> {
    let count = clusters.iter().max().map_or(0, |last| last + 1);
    let (mut sums, mut masses) = (Array2::zeros((count, points.ncols())), Array2::zeros((count, 1)));
    for ((point, &weight), &cluster) in points.outer_iter().zip(weights).zip(clusters) {
        sums.row_mut(cluster).scaled_add(weight as f32, &point);
        masses[[cluster, 0]] += weight as f32;
    }
    sums / masses.mapv(|mass: f32| mass.max(f32::MIN_POSITIVE))
}

/// Centres that are nearest to no point get no number.
fn nearest(points: ArrayView2<'_, f32>, centres: &Array2<f32>) -> Vec<usize> {
    let halves = (squared_norms(centres.view()) / 2.0).to_vec();
    let of_run = |run: ArrayView2<'_, f32>| {
        let (mut best, mut highest) = (vec![0u32; run.nrows()], vec![f32::MIN; run.nrows()]);
        let products = centres.dot(&run.t());
        let products = products.as_standard_layout();
        let by_centre = products.as_slice().expect("the layout is standard").chunks(run.nrows());
        for ((centre, products), half) in (0..).zip(by_centre).zip(&halves) {
            for ((best, highest), product) in best.iter_mut().zip(&mut highest).zip(products) {
                let is_nearer = product - half > *highest;
                *best = if is_nearer { centre } else { *best };
                *highest = if is_nearer { product - half } else { *highest };
            }
        }
        best
    };
    let runs: Vec<_> = points.axis_chunks_iter(Axis(0), POINTS_AT_ONCE).collect();
    let best: Vec<u32> = runs.into_par_iter().flat_map_iter(of_run).collect();
    super::renumbered(best.into_iter().map(|centre| centre as usize))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random_stream;

    #[test]
    fn clear_clusters_are_found_and_equal_points_share_one() {
        let points = Array2::from_shape_fn((900, 3), |(row, at)| {
            [(row % 30) as f32, (row % 30 * 7 % 11) as f32, (row % 7) as f32 / 100.0][at]
        });
        let clusters = k_means(points.view(), &[1.0; 900], 30, &mut random_stream(0, 0));
        assert_eq!(clusters, Vec::from_iter((0..900).map(|row| row % 30)));
        assert_eq!(k_means(Array2::ones((5, 2)).view(), &[1.0; 5], 3, &mut random_stream(0, 0)), [0; 5]);
    }
}
