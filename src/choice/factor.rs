//! What a common factor could gain, judged by correlations alone.

use nalgebra::{DMatrix, DVector};

use crate::math::arg_max;

/// Grows a set of columns from the most correlated pair, each time by the column that goes with it best. Yields each
/// size, and the nats a row that a factor with loadings of one size would gain on it.
pub(super) fn factor_gains(correlations: &DMatrix<f64>) -> impl Iterator<Item = (usize, f64)> {
    let order = correlations.nrows();
    let off_diagonal =
        correlations.iter().enumerate().map(|(at, one)| if at % (order + 1) == 0 { 0.0 } else { one.abs() });
    let first = arg_max(off_diagonal) / order.max(1);
    // Each column's covariance with the set's signed sum, and the variance of that sum.
    let (mut pulls, mut variance, mut is_taken) = (DVector::<f64>::zeros(order), 0.0, vec![false; order]);
    (1..=order).map(move |count| {
        let strengths =
            pulls.iter().zip(&is_taken).map(|(pull, &is_taken)| if is_taken { -1.0 } else { pull.abs() });
        let next = if count == 1 { first } else { arg_max(strengths) };
        (variance, is_taken[next]) = (variance + 1.0 + 2.0 * pulls[next].abs(), true);
        pulls.axpy(pulls[next].signum(), &correlations.column(next), 1.0);
        // The sum's variance rises by this factor, and the other directions give up as much.
        let (along, others) = (variance / count as f64, (count - 1).max(1) as f64);
        let across = (1.0 - (along - 1.0) / others).max(f64::MIN_POSITIVE);
        (count, -0.5 * (along.ln() + others * across.ln()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gain_is_that_of_the_determinant_on_the_columns_that_share_a_factor() {
        let loadings = DVector::from_vec(vec![0.0, 0.5, -0.5, 0.0, 0.5, 0.0, -0.5]);
        let mut correlations = &loadings * loadings.transpose();
        correlations.fill_diagonal(1.0);
        let (count, gain) = factor_gains(&correlations).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert_eq!(count, 4);
        assert!((gain + 0.5 * f64::ln(correlations.determinant())).abs() < 1e-12, "{gain}");
    }
}
