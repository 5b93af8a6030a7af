//! The first two moments of a component's rows.

use serde::{Deserialize, Serialize};

use super::{Normal, Workspace};
use crate::{
    family::{Members, Merge, Statistics},
    math::{PerRow, Symmetric, add_outer_products, add_scaled},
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
        let Workspace { columns, residuals, n_gaps, gaps, conditional, precisions, .. } = workspace;
        for ((residuals, column), mean) in residuals.iter_mut().zip(&*columns).zip(&normal.mean) {
            for (residual, &member) in residuals.iter_mut().zip(members) {
                *residual = column[usize::from(member)] - mean;
            }
        }
        let is_full = normal.covariance().is_full();
        for (column, marks) in gaps.iter().filter(|_| !is_full) {
            let mut absent = 0.0;
            for ((residual, &member), mass) in residuals[*column].iter_mut().zip(members).zip(masses) {
                *residual *= 1.0 - marks[usize::from(member)];
                absent += mass * marks[usize::from(member)];
            }
            self.products.add_at(*column, *column, absent * normal.covariance().get(*column, *column));
        }
        let is_coupled = |&(_, &member): &(usize, &_)| is_full && n_gaps[usize::from(member)] > 0;
        for (at, &member) in members.iter().enumerate().filter(is_coupled) {
            conditional.load(rows.reals(first + usize::from(member)));
            conditional.solve(normal);
            conditional.means().for_each(|(column, mean)| residuals[column][at] = mean - normal.mean[column]);
            conditional.add_covariance(&mut self.products, masses[at]);
        }
        let Some([precisions, log_terms]) = precisions.get(component) else {
            return add_outer_products(&mut self.residual, &mut self.products, residuals, masses);
        };
        let mut weights: PerRow = [0.0; _];
        for ((weight, &member), mass) in weights.iter_mut().zip(members).zip(masses) {
            *weight = mass * precisions[usize::from(member)];
            self.weight += *weight;
            self.log_terms += mass * log_terms[usize::from(member)];
        }
        add_outer_products(&mut self.residual, &mut self.products, residuals, &weights[..masses.len()]);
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
