//! Long sums of logarithms, taken as logarithms of products.

use pulp::Simd;

use super::elementary::ln_with;

/// Factors between two logarithms. Each lies within e^±10, so their product is a normal number.
const RUN: usize = 64;

/// Adds `Σ ln(1 + rate · slope)` over all rates to each slope's sum.
pub(crate) fn add_ln_products<const N: usize>(sums: &mut [f64; N], rates: &[f64], slopes: &[f64; N]) {
    add_logarithms(sums.as_chunks_mut().0, rates, slopes.as_chunks().0);
    const { assert!(N.is_multiple_of(16), "the kernel takes 16 slopes at a time") };
}

#[pulp::with_simd(add_logarithms = pulp::Arch::new())]
#[inline(always)]
fn add_with<'a, S: Simd>(simd: S, sums: &'a mut [[f64; 16]], rates: &'a [f64], slopes: &'a [[f64; 16]]) {
    for (sums, slopes) in sums.iter_mut().zip(slopes) {
        for run in rates.chunks(RUN) {
            let mut products = [1.0; 16];
            for rate in run {
                products = std::array::from_fn(|at| products[at] * (1.0 + rate * slopes[at]));
            }
            ln_with(simd, &mut products);
            super::add_scaled(sums, 1.0, &products);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_the_sum_of_logarithms() {
        let rates: Vec<f64> = (0..301).map(|at| f64::from(at) / 300.0).collect();
        let slopes: [f64; 32] = std::array::from_fn(|at| (0.6 * (at as f64 - 15.5)).exp_m1());
        let mut sums = [1.0; 32];
        add_ln_products(&mut sums, &rates, &slopes);
        for (found, slope) in sums.iter().zip(slopes) {
            let expected = 1.0 + rates.iter().map(|rate| (rate * slope).ln_1p()).sum::<f64>();
            assert!((found - expected).abs() < 1e-10 * (1.0 + expected.abs()), "{found}, {expected}");
        }
    }
}
