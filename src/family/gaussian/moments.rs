//! The first two moments of a component's rows.

use serde::{Deserialize, Serialize};

use super::{Normal, Workspace};
use crate::{
    family::{Members, Merge, Statistics},
    math::{Symmetric, add_outer_products, add_scaled},
};

/// The weighted mean of some rows and their scatter about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub size: f64,
    pub mean: Vec<f64>,
    pub scatter: Symmetric,
}

impl Statistics for Moments {}

impl Merge for Moments {
    fn merge(&mut self, other: &Self) {
        if other.size > 0.0 {
            let share = other.size / (self.size + other.size);
            let shift: Vec<f64> =
                other.mean.iter().zip(&self.mean).map(|(theirs, ours)| theirs - ours).collect();
            self.scatter.add_scaled(1.0, &other.scatter);
            self.scatter.add_outer(self.size * share, &shift);
            add_scaled(&mut self.mean, share, &shift);
            self.size += other.size;
        }
    }
}

/// One component's running sums. They are centred on its current mean, so nothing cancels.
#[derive(Clone)]
pub(crate) struct NormalSums {
    residual: Vec<f64>,
    products: Symmetric,
}

impl NormalSums {
    pub fn new(order: usize, full: bool) -> Self {
        Self { residual: vec![0.0; order], products: Symmetric::zeros(order, full) }
    }

    /// A gap adds its conditional mean and covariance under `normal`.
    pub fn gather(&mut self, normal: &Normal, workspace: &mut Workspace, members: Members<'_>) {
        let Members { rows, first, positions: members, masses, .. } = members;
        let Workspace { columns, residuals, has_gaps, conditional, .. } = workspace;
        for ((residuals, column), mean) in residuals.iter_mut().zip(&*columns).zip(&normal.mean) {
            for (residual, &member) in residuals.iter_mut().zip(members) {
                *residual = column[usize::from(member)] - mean;
            }
        }
        for (at, &member) in members.iter().enumerate().filter(|(_, member)| has_gaps[usize::from(**member)])
        {
            conditional.load(rows.reals(first + usize::from(member)));
            conditional.solve(normal);
            conditional.means().for_each(|(column, mean)| residuals[column][at] = mean - normal.mean[column]);
            conditional.add_covariance(&mut self.products, masses[at]);
        }
        add_outer_products(&mut self.residual, &mut self.products, residuals, masses);
    }

    pub fn finish(mut self, normal: &Normal, size: f64) -> Moments {
        let mut mean = normal.mean.clone();
        self.products.mirror_lower();
        if size > 0.0 {
            add_scaled(&mut mean, size.recip(), &self.residual);
            self.products.add_outer(-size.recip(), &self.residual);
        }
        Moments { size, mean, scatter: self.products }
    }
}

impl Merge for NormalSums {
    fn merge(&mut self, other: &Self) {
        add_scaled(&mut self.residual, 1.0, &other.residual);
        self.products.add_scaled(1.0, &other.products);
    }
}
