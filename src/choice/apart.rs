//! Whether joined columns could stand in for a component.

use super::levels::MOST_PATTERNS;
use crate::{Column, mixture::Mixture};

/// At this Bhattacharyya coefficient, at most a twentieth of two components' rows are taken for the other's.
const APART: f64 = 0.1;

/// Whether there are several components, and every two stay apart without the columns in which they differ most. A
/// joined set takes up the dependence among its own columns only, so it could then replace none of them.
pub(super) fn outlast_joins(plain: &Mixture, columns: &[Column]) -> bool {
    let slots = plain.slots(columns.iter().map(Column::column_type));
    let are_apart = |one: usize, other: usize| {
        let mut overlaps: Vec<f64> =
            slots.iter().map(|&slot| plain.overlap(one, &[(other, 1.0)], slot)).collect();
        overlaps.sort_unstable_by(f64::total_cmp);
        // Each column of a set has two levels and a gap at least.
        overlaps.iter().skip(MOST_PATTERNS.ilog(3) as usize).product::<f64>() < APART
    };
    plain.len() > 1 && (0..plain.len()).all(|one| (0..one).all(|other| are_apart(one, other)))
}
