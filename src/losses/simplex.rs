//! The Nelder-Mead search in two dimensions. It only compares values, so it copes with a loss that is
//! infinite in one region and flat in another.

const MAX_STEPS: usize = 400;
/// The search ends when the simplex is this small.
const TOLERANCE: f64 = 1e-5;

/// A local minimum of `objective` near `start`, and the value there.
pub(super) fn minimise(objective: impl Fn([f64; 2]) -> f64, start: [f64; 2]) -> ([f64; 2], f64) {
    let vertex = |point| (point, objective(point));
    let [x, y] = start;
    let mut simplex = [start, [x + 0.5, y], [x, y + 1.0]].map(vertex);
    for _ in 0..MAX_STEPS {
        simplex.sort_by(|left, right| left.1.total_cmp(&right.1));
        let [best, middle, worst] = simplex;
        let near_best = |point: [f64; 2]| (point[0] - best.0[0]).hypot(point[1] - best.0[1]) < TOLERANCE;
        if best.1 == worst.1 || (near_best(middle.0) && near_best(worst.0)) {
            break;
        }
        let centre = towards(best.0, middle.0, 0.5);
        let probe = |distance| vertex(towards(centre, worst.0, distance));
        let reflected = probe(-1.0);
        if reflected.1 < best.1 {
            let expanded = probe(-2.0);
            simplex[2] = if expanded.1 < reflected.1 { expanded } else { reflected };
        } else if reflected.1 < middle.1 {
            simplex[2] = reflected;
        } else {
            let contracted = probe(if reflected.1 < worst.1 { -0.5 } else { 0.5 });
            if contracted.1 < reflected.1.min(worst.1) {
                simplex[2] = contracted;
            } else {
                simplex = [best, vertex(centre), vertex(towards(best.0, worst.0, 0.5))];
            }
        }
    }
    simplex[0]
}

fn towards(from: [f64; 2], to: [f64; 2], distance: f64) -> [f64; 2] {
    [0, 1].map(|axis| from[axis] + distance * (to[axis] - from[axis]))
}
