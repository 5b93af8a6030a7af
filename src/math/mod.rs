//! Vector kernels, linear algebra and special functions.
//!
//! Each kernel is written once, generic over the instruction set, and chosen at run time.

mod elementary;
mod factor;
mod lookup;
mod quadratic;
pub(crate) mod special;
mod symmetric;
mod tally;
#[cfg(test)]
mod tests;

pub(crate) use elementary::{Survivors, exp_in_place, ln_in_place, raise_to};
pub(crate) use factor::{Factor, cholesky_in_place, invert_lower_in_place};
pub(crate) use lookup::FeatureWeights;
pub(crate) use quadratic::{add_outer_products, subtract_half_distances};
pub(crate) use symmetric::Symmetric;
pub(crate) use tally::add_feature_masses;

/// Rows that a kernel takes at once. A block's scores stay in cache from the V-step to the statistics.
pub(crate) const BLOCK: usize = 256;

/// One number for each row of a block.
pub(crate) type Lane = [f64; BLOCK];

/// The floating-point type inside the indicator kernels. Totals are always `f64`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Precision {
    Single,
    Double,
}

impl Precision {
    /// Nats below a row's best component at which a membership is lost in this precision's rounding.
    pub fn negligible(self) -> f64 {
        match self {
            Self::Single => 16.0,
            Self::Double => 37.0,
        }
    }
}

pub(crate) trait Real:
    Copy + Default + Into<f64> + std::ops::Add<Output = Self> + std::ops::Mul<Output = Self> + 'static
{
    fn narrow(value: f64) -> Self;
    /// Each byte's bits as 0 and 1, lowest first.
    fn bits() -> &'static [[Self; 8]; 256];
}

macro_rules! real {
    ($float:ty) => {
        impl Real for $float {
            #[inline(always)]
            fn narrow(value: f64) -> Self {
                value as $float
            }

            #[inline(always)]
            fn bits() -> &'static [[Self; 8]; 256] {
                #[repr(align(64))]
                struct Aligned([[$float; 8]; 256]);
                static BITS: Aligned = {
                    let (mut table, mut cell) = ([[0.0; 8]; 256], 0);
                    while cell < 256 * 8 {
                        table[cell / 8][cell % 8] = (((cell / 8) >> (cell % 8)) & 1) as $float;
                        cell += 1;
                    }
                    Aligned(table)
                };
                &BITS.0
            }
        }
    };
}

real!(f32);
real!(f64);

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// `target += factor * source`.
#[inline]
pub(crate) fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(sum, value)| *sum += factor * value);
}

/// The first position of the largest value.
pub(crate) fn arg_max(values: impl IntoIterator<Item = f64>) -> usize {
    let best = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().fold((0, f64::NEG_INFINITY), best).0
}

/// Positions from the largest value to the smallest; equal values keep their order.
pub(crate) fn descending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}
