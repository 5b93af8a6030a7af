//! Passes against a naive implementation that keeps every membership, for each family and all together.

use std::f64::consts::TAU;

use ndarray::Array2;
use rand::RngExt;
use statrs::distribution::{Discrete, Poisson};

use super::*;
use crate::{
    ColumnType, Covariance, Frame, Learner, Roles, Table,
    family::{Mixture, Normal, Span, Statistics},
    math::{Precision, random_stream},
};

const FAMILIES: [&[ColumnType]; 5] = {
    use ColumnType::*;
    [
        &[Binary; 11],
        &[Categorical; 4],
        &[Count; 3],
        &[Gaussian; 4],
        &[Gaussian, Binary, Count, Categorical, Gaussian, Binary, Gaussian],
    ]
};

/// Overlapping groups with gaps and uneven weights, and three components fitted to them.
pub(crate) fn example(types: &[ColumnType], n_rows: usize) -> (Table, Mixture) {
    let mut random = random_stream(5, 0);
    let mut cells = Array2::from_shape_fn((n_rows, types.len() + 1), |(row, column)| {
        let level = ((row + column) % 3) as f64 * 0.2 + (row % 7) as f64 * 0.03 + random.random::<f64>();
        match types.get(column) {
            Some(_) if random.random_bool(0.15) => f64::NAN,
            Some(ColumnType::Binary) => f64::from(level > 0.8),
            Some(ColumnType::Categorical | ColumnType::Count) => (level * (2 + column) as f64).floor(),
            _ => level * (1 + column) as f64,
        }
    });
    cells.row_mut(3).iter_mut().take(types.len()).for_each(|cell| *cell = f64::NAN);
    let roles = Roles::new().weights(format!("x{}", types.len()));
    let roles = types
        .iter()
        .enumerate()
        .fold(roles, |roles, (column, &kind)| roles.column_type([format!("x{column}")], kind));
    let table = Table::new(&Frame::from_array(cells.view()).unwrap(), &roles).unwrap();
    let learner =
        Learner::new().components(3).covariance(Covariance::Full).restarts(1).max_iter(4).tolerance(0.0);
    let mixture = learner.fit(&table).unwrap().mixture;
    (table, mixture)
}

/// Gaussian elimination on the covariance and the residual together, one observed column at a time.
/// Returns the log-density of those columns, and the conditional mean and covariance of all.
fn condition(normal: &Normal, row: &[f64], scales: &[f64]) -> (f64, Vec<f64>, Array2<f64>) {
    let order = row.len();
    let (mut mean, mut log_density) = (normal.mean.clone(), 0.0);
    let mut covariance = Array2::from_shape_fn((order, order), |(a, b)| normal.covariance().get(a, b));
    for column in (0..order).filter(|&column| !row[column].is_nan()) {
        let (with, variance, residual) =
            (covariance.column(column).to_owned(), covariance[[column, column]], row[column] - mean[column]);
        log_density -= 0.5 * ((TAU * variance).ln() + residual * residual / variance) + scales[column].ln();
        mean.iter_mut().zip(&with).for_each(|(mean, with)| *mean += with * residual / variance);
        covariance.indexed_iter_mut().for_each(|((a, b), entry)| *entry -= with[a] * with[b] / variance);
    }
    (log_density, mean, covariance)
}

fn joint(rows: &Rows, mixture: &Mixture, row: usize, component: usize) -> f64 {
    let values = &mixture.rates[component].values;
    let mut spans = Span::all(&rows.layout);
    let mut joint = mixture.weights[component];
    for (level, span) in rows.levels(row).into_iter().zip(&mut spans) {
        joint *= level.map_or(1.0, |level| span.of(values)[level]);
    }
    for (count, span) in rows.counts(row).iter().zip(spans).filter(|(count, _)| !count.is_nan()) {
        joint *= Poisson::new(span.of(values)[0]).unwrap().pmf(*count as u64);
    }
    joint * condition(&mixture.normals[component], rows.reals(row), &rows.layout.scales).0.exp()
}

/// Sizes, tallies, means and second moments in one list.
fn flatten(statistics: &Statistics) -> Vec<f64> {
    let mut flat = Vec::new();
    for (tallies, moments) in statistics.tallies.iter().zip(&statistics.moments) {
        let mut squares = moments.scatter.clone();
        squares.add_outer(moments.size, &moments.mean);
        flat.push(moments.size);
        flat.extend(tallies);
        flat.extend(moments.mean.iter().map(|mean| mean * moments.size));
        flat.extend(squares.values());
    }
    flat
}

fn naive_statistics(rows: &Rows, mixture: &Mixture, memberships: &Array2<f64>) -> Vec<f64> {
    let of_row = |row: usize, component: usize| {
        let mut flat = vec![1.0];
        for (level, span) in rows.levels(row).into_iter().zip(Span::all(&rows.layout)) {
            flat.extend((0..span.slots.len()).map(|at| f64::from(level == Some(at))));
        }
        flat.extend(
            rows.counts(row).iter().flat_map(|&count| if count.is_nan() { [0.0; 2] } else { [count, 1.0] }),
        );
        let (_, mean, covariance) =
            condition(&mixture.normals[component], rows.reals(row), &rows.layout.scales);
        flat.extend(&mean);
        flat.extend(covariance.indexed_iter().map(|((a, b), entry)| entry + mean[a] * mean[b]));
        ndarray::Array1::from(flat) * rows.weight(row) * memberships[[row, component]]
    };
    (0..mixture.len())
        .flat_map(|c| (0..rows.len).map(|row| of_row(row, c)).reduce(|a, b| a + b).unwrap())
        .collect()
}

#[track_caller]
fn assert_all_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance * (1.0 + expected.abs()), "{found} is not {expected}");
    }
}

#[test]
fn a_pass_equals_the_naive_one() {
    for types in FAMILIES {
        let (table, mixture) = example(types, 5000);
        let rows = table.rows();
        let joints =
            Array2::from_shape_fn((rows.len, 3), |(row, component)| joint(rows, &mixture, row, component));
        let memberships =
            Array2::from_shape_fn(joints.dim(), |(row, c)| joints[[row, c]] / joints.row(row).sum());
        let over_rows =
            |term: &dyn Fn(usize) -> f64| (0..rows.len).map(|row| rows.weight(row) * term(row)).sum::<f64>();
        let others = |row: usize, c: usize| memberships[[row, (c + 1) % 3]] + memberships[[row, (c + 2) % 3]];
        for (precision, tolerance) in [(Precision::Double, 1e-10), (Precision::Single, 2e-4)] {
            let totals = Pass { review: true, ..Pass::new(&mixture, precision, true) }.run(rows);
            let entropy = over_rows(&|row| memberships.row(row).iter().map(|r| -r * r.ln()).sum());
            let expected = [over_rows(&|row| joints.row(row).sum().ln()), entropy];
            assert_all_near(&[totals.log_likelihood, totals.review.entropy], &expected, tolerance);
            assert_all_near(
                &totals.review.reliance,
                &[0, 1, 2].map(|c| over_rows(&|row| -others(row, c).ln())),
                tolerance,
            );
            assert_all_near(
                &flatten(&totals.statistics),
                &naive_statistics(rows, &mixture, &memberships),
                tolerance,
            );
        }
    }
}

#[test]
fn merged_statistics_equal_those_of_the_whole() {
    for types in FAMILIES {
        let (table, mixture) = example(types, 600);
        let (rows, pass) = (table.rows(), Pass::new(&mixture, Precision::Double, true));
        let part = |rest: usize| {
            pass.run(&rows.select((rest..rows.len).step_by(3).map(|row| (row, rows.weight(row)))))
        };
        let (mut merged, whole) = (part(0), pass.run(rows));
        merged.merge(part(1));
        merged.merge(part(2));
        assert_all_near(&[merged.log_likelihood], &[whole.log_likelihood], 1e-12);
        assert_all_near(&flatten(&merged.statistics), &flatten(&whole.statistics), 1e-10);
    }
}
