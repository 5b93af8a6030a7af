//! `exp`, `ln` and `ln Γ` of many values. Their bodies have no branches, so the compiler vectorises them.

use pulp::Simd;

/// ln 2 in two parts, the first with enough trailing zeros that a multiple by an exponent is exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = (std::f64::consts::LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
/// Adding this leaves a number's nearest integer in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn polynomial<const N: usize>(x: f64, ascending: [f64; N]) -> f64 {
    // Even and odd powers form two chains, which halves the latency.
    let (square, mut even, mut odd) = (x * x, ascending[N - 2], ascending[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + ascending[2 * pair];
        odd = odd * square + ascending[2 * pair + 1];
    }
    even + x * odd
}

/// `exp` of values in `-700.0..=700.0`.
#[pulp::with_simd(exp_in_place = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn exp_with<'a, S: Simd>(_simd: S, values: &'a mut [f64]) {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < 14 {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    for value in values {
        let rounded = *value * std::f64::consts::LOG2_E + ROUNDER;
        let exponent = rounded - ROUNDER;
        let rest = (*value - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
        *value = f64::from_bits(polynomial(rest, TAYLOR).to_bits().wrapping_add(rounded.to_bits() << 52));
    }
}

/// `ln` of positive, normal values.
#[pulp::with_simd(ln_in_place = pulp::Arch::new())]
#[inline(always)]
pub(crate) fn ln_with<'a, S: Simd>(_simd: S, values: &'a mut [f64]) {
    const ARTANH: [f64; 10] = {
        let (mut terms, mut index) = ([0.0; 10], 0);
        while index < 10 {
            terms[index] = 2.0 / (2 * index + 1) as f64;
            index += 1;
        }
        terms
    };
    const LOWEST_MANTISSA: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    for value in values {
        let shifted = value.to_bits().wrapping_add(1f64.to_bits() - LOWEST_MANTISSA);
        let exponent = f64::from_bits(ROUNDER.to_bits() + (shifted >> 52)) - (ROUNDER + 1023.0);
        let mantissa = f64::from_bits((shifted & ((1 << 52) - 1)) + LOWEST_MANTISSA);
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        *value = exponent * LN_2_HIGH + (ratio * polynomial(ratio * ratio, ARTANH) + exponent * LN_2_LOW);
    }
}

/// `ln Γ` of positive values, to 1e-8: Stirling's series at the value plus 4.
pub(crate) fn ln_gamma_in_place(values: &mut [f64]) {
    let mut ln_shifted: Vec<f64> = values.iter().map(|x| x + 4.0).collect();
    let mut ln_steps: Vec<f64> = values.iter().map(|x| (x * (x + 1.0)) * ((x + 2.0) * (x + 3.0))).collect();
    ln_in_place(&mut ln_shifted);
    ln_in_place(&mut ln_steps);
    for ((value, ln_shifted), ln_steps) in values.iter_mut().zip(ln_shifted).zip(ln_steps) {
        let (shifted, inverse) = (*value + 4.0, (*value + 4.0).recip());
        let series =
            inverse * polynomial(inverse * inverse, [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0]);
        *value =
            (shifted - 0.5) * ln_shifted - shifted + 0.5 * std::f64::consts::TAU.ln() + series - ln_steps;
    }
}
