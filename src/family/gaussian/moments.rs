//! The first two moments of a component's rows.

use serde::{Deserialize, Serialize};

use super::{Normal, Workspace};
use crate::{
    family::{Members, Merge, Statistics},
    math::{BLOCK, PerRow, Symmetric, add_outer_products, add_row_moments, add_scaled, to_residuals},
};

/// The weighted mean of some rows and their scatter about it. Under heavy tails a row weighs its mass times
/// its precision, so that a far one counts for less.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub size: f64,
    pub weight: f64,
    /// Under heavy tails, the sum from which the degrees of freedom are fitted.
    pub log_terms: f64,
    pub mean: Vec<f64>,
    pub scatter: Symmetric,
}

impl Statistics for Moments {}

impl Merge for Moments {
    fn merge(&mut self, other: &Self) {
        if other.weight > 0.0 {
            let share = other.weight / (self.weight + other.weight);
            let shift: Vec<f64> =
                other.mean.iter().zip(&self.mean).map(|(theirs, ours)| theirs - ours).collect();
            self.scatter.add_scaled(1.0, &other.scatter);
            self.scatter.add_outer(self.weight * share, &shift);
            add_scaled(&mut self.mean, share, &shift);
            self.size += other.size;
            self.weight += other.weight;
            self.log_terms += other.log_terms;
        }
    }
}

/// One component's running sums. They are centred on its current mean, so nothing cancels.
#[derive(Clone)]
pub(crate) struct NormalSums {
    weight: f64,
    log_terms: f64,
    residual: Vec<f64>,
    products: Symmetric,
}

impl NormalSums {
    pub fn new(order: usize, full: bool) -> Self {
        Self {
            weight: 0.0,
            log_terms: 0.0,
            residual: vec![0.0; order],
            products: Symmetric::zeros(order, full),
        }
    }

    /// A gap adds its conditional mean and covariance under `normal`.
    pub fn gather(&mut self, normal: &Normal, workspace: &mut Workspace, members: Members<'_>) {
        let Members { rows, first, component, positions: members, masses, .. } = members;
        let weighted = workspace.precisions.get(component).map(|[precisions, log_terms]| {
            let mut weights: PerRow = [0.0; _];
            for ((weight, &member), mass) in weights.iter_mut().zip(members).zip(masses) {
                *weight = mass * precisions[usize::from(member)];
                self.weight += *weight;
                self.log_terms += mass * log_terms[usize::from(member)];
            }
            weights
        });
        let weights = weighted.as_ref().map_or(masses, |weights| &weights[..masses.len()]);
        if !workspace.is_turned && self.products.is_full() {
            let values = &rows.reals[first * normal.mean.len()..];
            workspace.turn(&values[..values.len().min(BLOCK * normal.mean.len())], false);
        }
        let Workspace { columns, residuals, gaps, is_turned, .. } = workspace;
        if *is_turned {
            to_residuals(residuals, columns, &normal.mean, members);
            if !gaps.is_empty() {
                gaps.fill(normal, members, masses, residuals, &mut self.products);
            }
            return add_outer_products(&mut self.residual, &mut self.products, residuals, weights);
        }
        for ((&member, &weight), &mass) in members.iter().zip(weights).zip(masses) {
            let (sums, row) = (
                [&mut self.residual[..], self.products.values_mut()],
                rows.reals(first + usize::from(member)),
            );
            add_row_moments(sums, row, &normal.mean, normal.covariance().values(), weight, mass);
        }
    }

    pub fn finish(mut self, normal: &Normal, size: f64) -> Moments {
        let mut mean = normal.mean.clone();
        self.products.mirror_lower();
        let weight = if normal.freedom.is_some() { self.weight } else { size };
        if weight > 0.0 {
            add_scaled(&mut mean, weight.recip(), &self.residual);
            self.products.add_outer(-weight.recip(), &self.residual);
        }
        Moments { size, weight, log_terms: self.log_terms, mean, scatter: self.products }
    }
}

impl Merge for NormalSums {
    fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.log_terms += other.log_terms;
        add_scaled(&mut self.residual, 1.0, &other.residual);
        self.products.add_scaled(1.0, &other.products);
    }
}
