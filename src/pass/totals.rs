//! The pass that every iteration makes: memberships in, statistics out.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Block, Scorer};
use crate::{
    data::Rows,
    family::{Mixture, Statistics, normal::NormalSums, rates::RateSums},
    math::{BLOCK, PerRow, Precision, add_scaled, ln_in_place, runners_up, sum},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pass<'a> {
    pub mixture: Cow<'a, Mixture>,
    /// Subtracted from each component's scores.
    pub shrinkage: Vec<f64>,
    pub precision: Precision,
    /// Whether to gather the products of different Gaussian columns.
    pub full_moments: bool,
    pub review: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub log_likelihood: f64,
    pub statistics: Statistics,
    /// Empty unless the pass asked for it.
    pub review: Review,
}

/// What the search and the summary need to know about the memberships.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Review {
    /// `−Σ r ln r`.
    pub entropy: f64,
    /// `−Σ ln(1 − r)` for each component.
    pub reliance: Vec<f64>,
    /// `heirs[a][b]` is the weight of the rows that like `a` best and `b` next.
    pub heirs: Vec<Vec<f64>>,
    /// For each component, the weight of the rows that like it best, and their summed membership.
    pub assigned: Vec<f64>,
    pub certainty: Vec<f64>,
}

impl<'a> Pass<'a> {
    /// A pass under the ordinary posterior.
    pub fn new(mixture: &'a Mixture, precision: Precision, full_moments: bool) -> Self {
        Self {
            shrinkage: vec![0.0; mixture.len()],
            mixture: Cow::Borrowed(mixture),
            precision,
            full_moments,
            review: false,
        }
    }

    pub fn run(&self, rows: &Rows) -> Totals {
        let scorer = Scorer::shrinking(rows, &self.mixture, &self.shrinkage, self.precision);
        let (gatherer, log_likelihood, review) = scorer.fold(
            || {
                (
                    Gatherer::new(&scorer, self.full_moments),
                    0.0,
                    Review::new(if self.review { self.mixture.len() } else { 0 }),
                )
            },
            |(gatherer, log_likelihood, review), block| {
                *log_likelihood += block.log_likelihood(rows);
                for component in 0..self.mixture.len() {
                    let first = block.rows.start;
                    let (members, workspace) = block.members_and_workspace(component);
                    gatherer.add(component, first, members.rows, members.masses, workspace);
                }
                if self.review {
                    review.add(rows, block);
                }
            },
            |sums| sums,
            |all, next| {
                all.0.merge(next.0);
                all.1 += next.1;
                all.2.merge(&next.2);
            },
        );
        Totals { log_likelihood, statistics: gatherer.finish(), review }
    }
}

#[cfg(any(test, feature = "cluster"))]
impl Totals {
    pub fn merge(&mut self, other: Self) {
        self.log_likelihood += other.log_likelihood;
        self.statistics.merge(&other.statistics);
        self.review.merge(&other.review);
    }
}

/// Every family's running sums for every component.
pub(crate) struct Gatherer<'a> {
    scorer: &'a Scorer<'a>,
    sums: Vec<(f64, RateSums, NormalSums)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(scorer: &'a Scorer<'a>, full_moments: bool) -> Self {
        let layout = &scorer.rows.layout;
        let empty = (0.0, RateSums::new(layout), NormalSums::new(layout.n_reals, full_moments));
        Self { scorer, sums: vec![empty; scorer.mixture.len()] }
    }

    fn add(
        &mut self,
        component: usize,
        first: usize,
        members: &[u8],
        masses: &[f64],
        workspace: &mut crate::family::normal::Workspace,
    ) {
        let Scorer { rows, mixture, precision, .. } = *self.scorer;
        let (size, rates, normal) = &mut self.sums[component];
        if !members.is_empty() {
            *size += sum(masses);
            rates.gather(rows, first, members, masses, precision);
            normal.gather(rows, first, members, masses, &mixture.normals[component], workspace);
        }
    }

    /// Adds every row of a block with the given masses, whatever its memberships.
    pub fn add_all(&mut self, component: usize, block: &mut Block, masses: &[f64]) {
        let everyone: [u8; BLOCK] = std::array::from_fn(|at| at as u8);
        self.add(component, block.rows.start, &everyone[..masses.len()], masses, &mut block.workspace);
    }

    pub fn merge(&mut self, other: Self) {
        for (ours, theirs) in self.sums.iter_mut().zip(other.sums) {
            ours.0 += theirs.0;
            ours.1.merge(&theirs.1);
            ours.2.merge(&theirs.2);
        }
    }

    pub fn finish(self) -> Statistics {
        let Scorer { rows, mixture, .. } = *self.scorer;
        let (tallies, moments) = (self.sums.into_iter().zip(&mixture.normals))
            .map(|((size, rates, sums), normal)| {
                (rates.finish(&rows.layout, size), sums.finish(normal, size))
            })
            .unzip();
        Statistics { tallies, moments }
    }
}

impl Review {
    fn new(n_components: usize) -> Self {
        let zeros = vec![0.0; n_components];
        Self {
            entropy: 0.0,
            heirs: vec![zeros.clone(); n_components],
            reliance: zeros.clone(),
            assigned: zeros.clone(),
            certainty: zeros,
        }
    }

    fn merge(&mut self, other: &Self) {
        self.entropy += other.entropy;
        add_scaled(&mut self.reliance, 1.0, &other.reliance);
        add_scaled(&mut self.assigned, 1.0, &other.assigned);
        add_scaled(&mut self.certainty, 1.0, &other.certainty);
        self.heirs.iter_mut().zip(&other.heirs).for_each(|(ours, theirs)| add_scaled(ours, 1.0, theirs));
    }

    fn add(&mut self, rows: &Rows, block: &Block) {
        let n_rows = block.rows.len();
        let (best, next, rest) = match block.scores.len() {
            1 => ([0; BLOCK], [0; BLOCK], block.log_likelihoods),
            _ => runners_up(&block.scores),
        };
        for (at, row) in block.rows.clone().enumerate() {
            let weight = rows.weight(row);
            self.assigned[best[at]] += weight;
            self.heirs[best[at]][next[at]] += weight;
            // The best membership often rounds to 1, so its complement comes from the other scores.
            self.reliance[best[at]] += weight * (block.log_likelihoods[at] - rest[at]);
        }
        let mut complements: PerRow = [1.0; _];
        for component in 0..block.scores.len() {
            let members = block.members(component);
            for ((at, share, mass), complement) in members.iter().zip(&mut complements[..n_rows]) {
                self.entropy += mass * (block.log_likelihoods[at] - block.scores[component][at]);
                self.certainty[component] += if best[at] == component { mass } else { 0.0 };
                *complement = if best[at] == component { 1.0 } else { 1.0 - share };
            }
            ln_in_place(&mut complements[..members.rows.len()]);
            let losses =
                members.iter().zip(complements).map(|((at, ..), ln)| rows.weight(block.rows.start + at) * ln);
            self.reliance[component] -= losses.sum::<f64>();
        }
    }
}
