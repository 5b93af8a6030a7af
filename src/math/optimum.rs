//! The maximum of a function of one number.

/// Where a function with one peak between `ends` is highest, to within `precision`.
pub(crate) fn golden_section(function: impl Fn(f64) -> f64, ends: [f64; 2], precision: f64) -> f64 {
    const SHORTER_PART: f64 = 0.381_966_011_250_105;
    let [mut near, mut far] = ends;
    let mut best = near + SHORTER_PART * (far - near);
    let mut highest = function(best);
    while (far - near).abs() > precision {
        let probe = best + SHORTER_PART * (far - best);
        let value = function(probe);
        if value > highest {
            (near, best, highest) = (best, probe, value);
        } else {
            (near, far) = (probe, near);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_is_found_inside_and_at_either_end() {
        for (peak, expected) in [(1.3, 1.3), (-9.0, -2.0), (9.0, 5.0)] {
            let found = golden_section(|at| -(at - peak).abs(), [-2.0, 5.0], 1e-6);
            assert!((found - expected).abs() < 1e-6, "{found}");
        }
    }
}
