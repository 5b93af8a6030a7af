//! The Gaussian columns of a component: its parameters, scores and moments.

use std::{f64::consts::TAU, ops::Range};

use serde::{Deserialize, Serialize};

use super::{Form, gaps::Conditional};
use crate::{
    data::Rows,
    math::{
        BLOCK, Factor, Lane, Symmetric, add_outer_products, add_scaled, subtract_half_distances, to_columns,
    },
};

/// One component's parameters, in standardised units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub(crate) struct Normal {
    pub mean: Vec<f64>,
    pub form: Form,
    /// Where the next one-factor update starts; empty for other forms, and not saved.
    pub loadings: Vec<f64>,
    covariance: Symmetric,
    factor: Factor,
}

impl Normal {
    /// `None` unless the covariance is positive definite.
    pub fn new(mean: Vec<f64>, form: Form, covariance: Symmetric) -> Option<Self> {
        Some(Self { factor: Factor::new(&covariance)?, loadings: Vec::new(), mean, form, covariance })
    }

    /// Independent columns of equal variance, which is raised if it is not positive.
    pub fn round(mean: Vec<f64>, form: Form, variance: f64) -> Self {
        let variances = vec![variance.max(f64::EPSILON); mean.len()];
        Self {
            factor: Factor::of_variances(&variances),
            loadings: Vec::new(),
            covariance: Symmetric::from_diagonal(variances),
            mean,
            form,
        }
    }

    pub fn with_loadings(self, loadings: Vec<f64>) -> Self {
        Self { loadings, ..self }
    }

    pub fn covariance(&self) -> &Symmetric {
        &self.covariance
    }

    pub fn factor(&self) -> &Factor {
        &self.factor
    }

    pub fn n_own_parameters(&self) -> usize {
        self.mean.len() + self.form.n_own_parameters(self.mean.len())
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    mean: Vec<f64>,
    form: Form,
    covariance: Vec<f64>,
}

impl From<Normal> for Stored {
    fn from(Normal { mean, form, covariance, .. }: Normal) -> Self {
        Self { mean, form, covariance: covariance.values().to_vec() }
    }
}

impl TryFrom<Stored> for Normal {
    type Error = &'static str;

    fn try_from(Stored { mean, form, covariance }: Stored) -> Result<Self, Self::Error> {
        let covariance = Symmetric::from_values(mean.len(), covariance)
            .ok_or("a covariance is not a symmetric matrix of its mean's size")?;
        Self::new(mean, form, covariance).ok_or("a covariance is not positive definite")
    }
}

/// The weighted mean of some rows and their scatter about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub size: f64,
    pub mean: Vec<f64>,
    pub scatter: Symmetric,
}

impl Moments {
    pub fn merge(&mut self, other: &Self) {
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

/// Buffers for one block of rows.
pub(crate) struct Workspace {
    /// The block column by column, with 0 for a gap.
    columns: Vec<Lane>,
    /// One component's members less its mean, column by column.
    residuals: Vec<Lane>,
    has_gaps: [bool; BLOCK],
    conditional: Conditional,
    /// What each column takes from a log-density for its units and its `√(2π)`, and their sum.
    ln_units: Vec<f64>,
    ln_all_units: f64,
}

impl Workspace {
    pub fn new(scales: &[f64]) -> Self {
        let columns = Lane::zeros(scales.len());
        let ln_units: Vec<f64> = scales.iter().map(|scale| scale.ln() + 0.5 * TAU.ln()).collect();
        Self {
            residuals: columns.clone(),
            columns,
            has_gaps: [false; BLOCK],
            conditional: Conditional::default(),
            ln_all_units: ln_units.iter().sum(),
            ln_units,
        }
    }

    /// Adds each component's log-density, in the columns' own units, to its scores.
    pub fn score(&mut self, rows: &Rows, block: Range<usize>, components: &[Normal], scores: &mut [Lane]) {
        if self.columns.is_empty() {
            return;
        }
        let values = &rows.reals[block.start * self.columns.len()..block.end * self.columns.len()];
        let any_gaps = to_columns(&mut self.columns, values);
        self.has_gaps.fill(false);
        if any_gaps {
            for (has_gaps, row) in self.has_gaps.iter_mut().zip(block.clone()) {
                *has_gaps = rows.reals(row).iter().any(|value| value.is_nan());
            }
            self.columns
                .iter_mut()
                .flat_map(|column| column.iter_mut())
                .filter(|value| value.is_nan())
                .for_each(|gap| *gap = 0.0);
        }
        for (normal, lane) in components.iter().zip(&mut *scores) {
            let constant = self.ln_all_units + 0.5 * normal.factor.ln_determinant;
            subtract_half_distances(lane, &self.columns, block.len(), &normal.mean, &normal.factor, constant);
        }
        for (at, row) in block.enumerate().filter(|&(at, _)| self.has_gaps[at]) {
            self.conditional.load(rows.reals(row));
            let absent_units: f64 = self.conditional.gaps().iter().map(|&column| self.ln_units[column]).sum();
            for (normal, lane) in components.iter().zip(&mut *scores) {
                lane[at] += self.conditional.solve(normal) + absent_units;
            }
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

    /// Adds the rows `first + members[i]` of the block that `workspace` last scored. A gap adds its
    /// conditional mean and covariance under `normal`.
    pub fn gather(
        &mut self,
        rows: &Rows,
        first: usize,
        members: &[u8],
        masses: &[f64],
        normal: &Normal,
        workspace: &mut Workspace,
    ) {
        let Workspace { columns, residuals, has_gaps, conditional, .. } = workspace;
        if columns.is_empty() {
            return;
        }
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

    pub fn merge(&mut self, other: &Self) {
        add_scaled(&mut self.residual, 1.0, &other.residual);
        self.products.add_scaled(1.0, &other.products);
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
