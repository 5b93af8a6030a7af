//! How cleanly the rows fall into the groups.

use serde::Serialize;

use crate::{Model, Result, Table, criteria::relative_entropy};

/// The classification table. Rows count by their weights, outliers aside.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Classification {
    /// For each group, the rows for which it is the most probable.
    pub n_assigned: Vec<f64>,
    /// For each group, its assigned rows' mean probability of being in each group. `None` if it gets no rows.
    pub mean_probabilities: Vec<Option<Vec<f64>>>,
    /// For each group, the chance that one of its true members is assigned to each group.
    pub assignment_probabilities: Vec<Option<Vec<f64>>>,
    /// The share of the rows that are expected to be in another group than they are assigned to.
    pub error_rate: f64,
    /// How certain the groups' memberships are, from 0 to 1. `None` for one group.
    pub relative_entropy: Option<f64>,
}

impl Model {
    /// Crosses the groups that a table's rows are assigned to with those that they may be in. Covariates count only
    /// if they were fitted in one step.
    pub fn classification(&self, table: &Table) -> Result<Classification> {
        let count = self.n_groups();
        let (mut sums, mut entropy) = (ndarray::Array2::<f64>::zeros((count, count)), 0.0);
        for batch in self.assign_as_fitted(table.frame())? {
            for (at, row) in batch.rows.enumerate().filter(|&(at, _)| batch.outliers[at] <= 0.5) {
                let (weight, shares) = (
                    table.row_weights().map_or(1.0, |weights| weights[row]),
                    batch.group_probabilities.row(at),
                );
                sums.row_mut(batch.groups[at]).scaled_add(weight, &shares);
                entropy -= weight
                    * shares
                        .iter()
                        .filter(|&&share| share > 0.0)
                        .map(|share| share * share.ln())
                        .sum::<f64>();
            }
        }
        let shares =
            |sums: ndarray::ArrayView1<'_, f64>| (sums.sum() > 0.0).then(|| (&sums / sums.sum()).to_vec());
        Ok(Classification {
            n_assigned: sums.rows().into_iter().map(|sums| sums.sum()).collect(),
            mean_probabilities: sums.rows().into_iter().map(shares).collect(),
            assignment_probabilities: sums.columns().into_iter().map(shares).collect(),
            error_rate: (1.0 - sums.diag().sum() / sums.sum()).max(0.0),
            relative_entropy: relative_entropy(entropy, count, sums.sum()),
        })
    }
}
