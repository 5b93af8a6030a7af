//! The weighted column sums of some rows of a 0/1 matrix.

use pulp::Simd;

use super::{Precision, Real, byte_wide};
use crate::data::Indicators;

/// Adds `masses[i]` to the sum of every feature of row `first + rows[i]`. `sums` reaches to a
/// multiple of eight features.
#[pulp::with_simd(add_feature_masses = byte_wide())]
#[inline(always)]
pub(crate) fn add_with<'a, S: Simd>(
    simd: S,
    sums: &'a mut [f64],
    indicators: &'a Indicators,
    first: usize,
    rows: &'a [u8],
    masses: &'a [f64],
    precision: Precision,
) {
    match (indicators, precision) {
        (Indicators::Sparse { starts, features }, _) => {
            for (&row, mass) in rows.iter().zip(masses) {
                let row = first + usize::from(row);
                for &feature in &features[starts[row]..starts[row + 1]] {
                    sums[feature as usize] += mass;
                }
            }
        }
        (Indicators::Dense { width, bytes }, Precision::Single) => {
            let members = Members { simd, bytes: &bytes[first * width..], width: *width, rows, masses };
            let done = members.add_bytes::<f32, 8>(sums, 0);
            members.add_rest::<f32>(sums, done);
        }
        (Indicators::Dense { width, bytes }, Precision::Double) => {
            Members { simd, bytes: &bytes[first * width..], width: *width, rows, masses }
                .add_rest::<f64>(sums, 0);
        }
    }
}

struct Members<'a, S> {
    simd: S,
    bytes: &'a [u8],
    width: usize,
    rows: &'a [u8],
    masses: &'a [f64],
}

impl<S: Simd> Members<'_, S> {
    #[inline(always)]
    fn add_rest<T: Real>(&self, sums: &mut [f64], done: usize) {
        let done = self.add_bytes::<T, 4>(sums, done);
        let done = self.add_bytes::<T, 2>(sums, done);
        self.add_bytes::<T, 1>(sums, done);
    }

    /// Takes `BYTES` bytes of every row at a time, with their sums in registers, for as long as that
    /// many remain. Returns how many bytes are done.
    #[inline(always)]
    fn add_bytes<T: Real, const BYTES: usize>(&self, sums: &mut [f64], mut done: usize) -> usize {
        let bits = T::bits();
        while done + BYTES <= self.width {
            let mut partial = [[T::default(); 8]; BYTES];
            for (&row, &mass) in self.rows.iter().zip(self.masses) {
                let mass = T::narrow(mass);
                let bytes = &self.bytes[usize::from(row) * self.width + done..][..BYTES];
                for byte in 0..BYTES {
                    T::add_scaled(self.simd, &mut partial[byte], mass, &bits[usize::from(bytes[byte])]);
                }
            }
            for (sum, &part) in sums[done * 8..][..BYTES * 8].iter_mut().zip(partial.as_flattened()) {
                *sum += part.into();
            }
            done += BYTES;
        }
        done
    }
}
