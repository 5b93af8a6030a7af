//! The Cholesky factorisation of a covariance, in the forms that the kernels use.

use super::{Symmetric, add_scaled, dot};

/// A pivot this small beside its diagonal entry is rounding error.
const SINGULAR: f64 = 1e-12;

/// A positive definite `Σ = L·Lᵀ`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Factor {
    /// `L⁻¹`, row by row; just its diagonal if `Σ` is diagonal.
    pub whitener: Vec<f64>,
    pub inverse: Symmetric,
    pub ln_determinant: f64,
}

impl Factor {
    /// `None` unless the matrix is positive definite.
    pub fn new(matrix: &Symmetric) -> Option<Self> {
        let factor =
            if matrix.is_full() { Self::of_full(matrix)? } else { Self::of_variances(matrix.values()) };
        let sound = factor.pivots().zip(matrix.diagonal()).all(|(pivot, entry)| pivot > SINGULAR * entry);
        (sound && factor.ln_determinant.is_finite()).then_some(factor)
    }

    pub fn of_variances(variances: &[f64]) -> Self {
        let inverse = Symmetric::from_diagonal(variances.iter().map(|variance| variance.recip()).collect());
        let ln_determinant = variances.iter().map(|variance| variance.ln()).sum();
        Self { whitener: inverse.diagonal().map(f64::sqrt).collect(), inverse, ln_determinant }
    }

    fn of_full(matrix: &Symmetric) -> Option<Self> {
        let order = matrix.order();
        let (whitener, mut inverse) = (inverse_cholesky(matrix)?, Symmetric::zeros(order, true));
        for (last, row) in whitener.chunks_exact(order).enumerate() {
            for (index, target) in inverse.values_mut().chunks_exact_mut(order).enumerate().take(last + 1) {
                add_scaled(&mut target[..=index], row[index], row);
            }
        }
        inverse.mirror_lower();
        let ln_determinant = whitener.iter().step_by(order + 1).map(|entry| -2.0 * entry.ln()).sum();
        Some(Self { whitener, inverse, ln_determinant })
    }

    /// Each column's variance given the columns before it.
    pub fn pivots(&self) -> impl Iterator<Item = f64> {
        let step = if self.inverse.is_full() { self.inverse.order() + 1 } else { 1 };
        self.whitener.iter().step_by(step).map(|entry| entry.powi(-2))
    }

    /// Turns independent standard normal draws into draws with covariance `Σ`.
    pub fn colour(&self, draws: &mut [f64]) {
        let order = draws.len();
        for index in 0..order {
            draws[index] = if self.inverse.is_full() {
                let row = &self.whitener[index * order..][..=index];
                (draws[index] - dot(&row[..index], draws)) / row[index]
            } else {
                draws[index] / self.whitener[index]
            };
        }
    }
}

#[cfg(not(feature = "lapack"))]
fn inverse_cholesky(matrix: &Symmetric) -> Option<Vec<f64>> {
    let mut values = matrix.values().to_vec();
    cholesky_in_place(&mut values, matrix.order())?;
    invert_lower_in_place(&mut values, matrix.order());
    Some(values)
}

#[cfg(feature = "lapack")]
fn inverse_cholesky(matrix: &Symmetric) -> Option<Vec<f64>> {
    use ndarray::{Array2, ArrayView2};
    use ndarray_linalg::{Cholesky, Diag, SolveTriangular, UPLO};

    let order = matrix.order();
    let lower = ArrayView2::from_shape((order, order), matrix.values()).ok()?.cholesky(UPLO::Lower).ok()?;
    let inverse = lower.solve_triangular(UPLO::Lower, Diag::NonUnit, &Array2::eye(order)).ok()?;
    Some(inverse.iter().copied().collect())
}

/// Replaces a symmetric matrix by its lower Cholesky factor. It allocates nothing, because rows with
/// gaps need a small factorisation each.
pub(crate) fn cholesky_in_place(values: &mut [f64], order: usize) -> Option<()> {
    for index in 0..order {
        let (above, rest) = values.split_at_mut(index * order);
        let row = &mut rest[..order];
        for (column, earlier) in above.chunks_exact(order).enumerate() {
            row[column] = (row[column] - dot(&row[..column], earlier)) / earlier[column];
        }
        let pivot = row[index] - dot(&row[..index], row);
        row[index] = (pivot > 0.0).then(|| pivot.sqrt())?;
        row[index + 1..].fill(0.0);
    }
    Some(())
}

pub(crate) fn invert_lower_in_place(values: &mut [f64], order: usize) {
    for index in 0..order {
        let (above, rest) = values.split_at_mut(index * order);
        let row = &mut rest[..=index];
        let scale = row[index].recip();
        for (column, earlier) in above.chunks_exact(order).enumerate() {
            let factor = -scale * std::mem::take(&mut row[column]);
            add_scaled(&mut row[..=column], factor, earlier);
        }
        row[index] = scale;
    }
}
