//! Independent columns, with one column in each vector lane. A wide table is read as it lies, with NaN for a gap.

use std::array::from_fn;

use pulp::Simd;

use super::{PerRow, sum};

const WIDTH: usize = 8;

/// For each row, the sum of a `term` of each cell and its column's two `parameters`.
#[inline(always)]
fn sum_by_row(rows: &[f64], parameters: [&[f64]; 2], term: impl Fn(f64, f64, f64) -> f64) -> PerRow {
    let (mut sums, order) = ([0.0; _], parameters[0].len());
    let [(firsts, last_firsts), (seconds, last_seconds)] = parameters.map(|all| all.as_chunks::<WIDTH>());
    for (total, row) in sums.iter_mut().zip(rows.chunks_exact(order)) {
        let (mut chains, (cells, last_cells)) = ([0.0; WIDTH], row.as_chunks::<WIDTH>());
        for ((cells, firsts), seconds) in cells.iter().zip(firsts).zip(seconds) {
            chains = from_fn(|at| chains[at] + term(cells[at], firsts[at], seconds[at]));
        }
        *total = sum(&chains);
        for ((&cell, &first), &second) in last_cells.iter().zip(last_firsts).zip(last_seconds) {
            *total += term(cell, first, second);
        }
    }
    sums
}

/// For each row, `½ Σ precision · (x − mean)²` over its values.
#[pulp::with_simd(half_squares = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn squares_with<'a, S: Simd>(
    _simd: S,
    rows: &'a [f64],
    mean: &'a [f64],
    precisions: &'a [f64],
) -> PerRow {
    let term = |cell: f64, mean: f64, precision: f64| {
        if cell.is_nan() { 0.0 } else { 0.5 * precision * (cell - mean) * (cell - mean) }
    };
    sum_by_row(rows, [mean, precisions], term)
}

/// For each row, the sum of the `terms` of the columns that it lacks.
#[pulp::with_simd(sum_at_gaps = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn gaps_with<'a, S: Simd>(_simd: S, rows: &'a [f64], terms: &'a [f64]) -> PerRow {
    sum_by_row(rows, [terms; 2], |cell, term, _| if cell.is_nan() { term } else { 0.0 })
}

/// Adds `weight · (x − mean)` to the first of `sums` and `weight · (x − mean)²` to the second, where a gap adds `mass`
/// times its variance.
#[pulp::with_simd(add_row_moments = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn moments_with<'a, S: Simd>(
    _simd: S,
    sums: [&'a mut [f64]; 2],
    row: &'a [f64],
    mean: &'a [f64],
    variances: &'a [f64],
    weight: f64,
    mass: f64,
) {
    let [firsts, seconds] = sums;
    for ((first, second), (cell, (mean, variance))) in
        firsts.iter_mut().zip(seconds).zip(row.iter().zip(mean.iter().zip(variances)))
    {
        let (residual, spread) = if cell.is_nan() { (0.0, mass * variance) } else { (cell - mean, 0.0) };
        *first += weight * residual;
        *second += weight * residual * residual + spread;
    }
}
