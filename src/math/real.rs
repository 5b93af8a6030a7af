//! The two precisions of the indicator kernels.

use pulp::{Arch, Simd};
use serde::{Deserialize, Serialize};

/// The floating-point type inside the indicator kernels. Totals are always `f64`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

/// The best instruction set with at most eight `f32` lanes: one for each bit of a byte.
pub(super) fn byte_wide() -> Arch {
    match Arch::new() {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Arch::V4(wide) => Arch::V3(*wide),
        other => other,
    }
}

pub(crate) trait Real: Copy + Default + Into<f64> + 'static {
    fn narrow(value: f64) -> Self;
    /// Each byte's bits as 0 and 1, lowest first.
    fn bits() -> &'static [[Self; 8]; 256];
    /// `sums += values`, for whole vectors.
    fn add<S: Simd>(simd: S, sums: &mut [Self], values: &[Self]);
    /// `sums += factor * values`, for whole vectors.
    fn add_scaled<S: Simd>(simd: S, sums: &mut [Self], factor: Self, values: &[Self]);
}

macro_rules! real {
    ($float:ty, $vectors:ident, $vectors_mut:ident, $splat:ident, $add:ident, $multiply_add:ident) => {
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

            #[inline(always)]
            fn add<S: Simd>(simd: S, sums: &mut [Self], values: &[Self]) {
                for (sum, &value) in S::$vectors_mut(sums).0.iter_mut().zip(S::$vectors(values).0) {
                    *sum = simd.$add(*sum, value);
                }
            }

            #[inline(always)]
            fn add_scaled<S: Simd>(simd: S, sums: &mut [Self], factor: Self, values: &[Self]) {
                for (sum, &value) in S::$vectors_mut(sums).0.iter_mut().zip(S::$vectors(values).0) {
                    *sum = simd.$multiply_add(simd.$splat(factor), value, *sum);
                }
            }
        }
    };
}

real!(f32, as_simd_f32s, as_mut_simd_f32s, splat_f32s, add_f32s, mul_add_e_f32s);
real!(f64, as_simd_f64s, as_mut_simd_f64s, splat_f64s, add_f64s, mul_add_e_f64s);
