//! The pass that every iteration makes: memberships in, statistics out.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Gatherer, Overlap, RowBlock, Scorer};
use crate::{
    data::Rows,
    math::Precision,
    mixture::{Mixture, Statistics},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Pass<'a> {
    pub mixture: Cow<'a, Mixture>,
    /// Subtracted from each component's scores.
    pub shrinkage: Vec<f64>,
    pub precision: Precision,
    /// Whether to gather the products of different columns.
    pub cross_products: bool,
    pub measures_overlap: bool,
    /// A mixture of as many components, for which to gather the statistics of these memberships. The rows must
    /// then be the user's.
    pub gathers_for: Option<Cow<'a, Mixture>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub log_likelihood: f64,
    pub statistics: Statistics,
    /// Empty unless the pass asked for it.
    pub overlap: Overlap,
}

impl<'a> Pass<'a> {
    /// A pass under the ordinary posterior.
    pub fn new(mixture: &'a Mixture, precision: Precision, cross_products: bool) -> Self {
        Self {
            shrinkage: vec![0.0; mixture.len()],
            mixture: Cow::Borrowed(mixture),
            precision,
            cross_products,
            measures_overlap: false,
            gathers_for: None,
        }
    }

    pub fn run(&self, rows: &Rows) -> Totals {
        let scorer = Scorer::shrinking(rows, &self.mixture, &self.shrinkage, self.precision);
        let n_compared = if self.measures_overlap { self.mixture.len() } else { 0 };
        let other = self.gathers_for.as_ref().map(|other| Scorer::new(rows, other, self.precision));
        let gatherer = || Gatherer::new(other.as_ref().unwrap_or(&scorer), self.cross_products);
        let (gatherer, log_likelihood, overlap) = scorer.fold(
            || ((gatherer(), 0.0, Overlap::new(n_compared)), self.gathers_for.as_deref().map(RowBlock::new)),
            |((gatherer, log_likelihood, overlap), own), block| {
                *log_likelihood += block.log_likelihood(rows);
                gatherer.add_members(block, own.as_mut());
                if self.measures_overlap {
                    overlap.add(rows, block);
                }
            },
            |(sums, _)| sums,
            |all, next| {
                all.0.merge(next.0);
                all.1 += next.1;
                all.2.merge(&next.2);
            },
        );
        Totals { log_likelihood, statistics: gatherer.finish(), overlap }
    }
}

#[cfg(any(test, feature = "cluster"))]
impl Totals {
    pub fn merge(&mut self, other: Self) {
        self.log_likelihood += other.log_likelihood;
        crate::family::Merge::merge(&mut self.statistics, &other.statistics);
        self.overlap.merge(&other.overlap);
    }
}
