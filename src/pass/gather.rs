//! From memberships to statistics.

use std::ops::Range;

use rand::RngExt;

use super::{RowBlock, Scorer};
use crate::{
    data::Rows,
    family::{
        Family, Members, Merge,
        registry::{Block, BlockSums, BlockWorkspace},
    },
    math::{Precision, random_stream, sum},
    mixture::{Mixture, Statistics},
};

/// Every block's running sums for every component.
pub(super) struct Gatherer<'a> {
    scorer: &'a Scorer<'a>,
    sizes: Vec<f64>,
    outliers: f64,
    sums: Vec<BlockSums>,
}

impl<'a> Gatherer<'a> {
    pub fn new(scorer: &'a Scorer<'a>, cross_products: bool) -> Self {
        let count = scorer.mixture.len();
        let empty = |block: &Block| map_each!(|block| vec![block.family.sums(cross_products); count]);
        Self {
            scorer,
            sizes: vec![0.0; count],
            outliers: 0.0,
            sums: scorer.mixture.blocks.iter().map(empty).collect(),
        }
    }

    /// `own` is for memberships that come from another mixture: it gets the scores of this one.
    pub fn add_members(&mut self, block: &mut RowBlock, own: Option<&mut RowBlock>) {
        if self.scorer.rows.terms.is_some() || own.is_some() {
            self.outliers += block.outlying_weight(&self.scorer.rows);
        }
        let RowBlock { rows, memberships, workspaces, .. } = block;
        let workspaces = own.map_or(workspaces, |own| {
            self.scorer.score(own, rows.clone());
            &mut own.workspaces
        });
        self.add(rows.start, workspaces, |component| {
            let members = memberships.of(component);
            (members.rows, members.masses)
        });
    }

    /// `listed` gives the positions and masses of a component's members, in the block that starts at `first`.
    fn add<'m>(
        &mut self,
        first: usize,
        workspaces: &mut [BlockWorkspace],
        listed: impl Fn(usize) -> (&'m [u8], &'m [f64]),
    ) {
        let Scorer { ref rows, mixture, precision, .. } = *self.scorer;
        let occupied = (0..mixture.len()).filter_map(|component| {
            let (positions, masses) = listed(component);
            (!positions.is_empty())
                .then_some((component, Members { rows, component, first, positions, masses, precision }))
        });
        occupied.clone().for_each(|(component, members)| self.sizes[component] += sum(members.masses));
        for ((block, sums), workspace) in mixture.blocks.iter().zip(&mut self.sums).zip(workspaces) {
            each!(|block, sums, workspace| {
                for (component, members) in occupied.clone() {
                    block.family.gather(
                        &mut sums[component],
                        &block.components[component],
                        workspace,
                        members,
                    );
                }
            });
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.sizes.merge(&other.sizes);
        self.outliers += other.outliers;
        for (ours, theirs) in self.sums.iter_mut().zip(&other.sums) {
            each!(|ours, theirs| ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.merge(theirs)));
        }
    }

    pub fn finish(self) -> Statistics {
        let finish = |(block, sums): (&Block, BlockSums)| {
            map_each!(|block, sums| {
                let components = sums.into_iter().zip(&block.components).zip(&self.sizes);
                components
                    .map(|((sums, parameters), &size)| block.family.finish(sums, parameters, size))
                    .collect()
            })
        };
        let blocks = self.scorer.mixture.blocks.iter().zip(self.sums).map(finish).collect();
        Statistics { sizes: self.sizes, outliers: self.outliers, blocks }
    }
}

/// The statistics of random memberships. `mixture` only says how many, and what to make of gaps.
pub(crate) fn random_statistics(
    rows: &Rows,
    mixture: &Mixture,
    precision: Precision,
    cross_products: bool,
    seed: u64,
) -> Statistics {
    statistics_of(rows, mixture, precision, cross_products, |block, members| {
        let (mut random, mut shares) = (random_stream(seed, block.start as u64), vec![0.0; members.len()]);
        for (at, row) in block.enumerate() {
            shares.fill_with(|| 1.0 - random.random::<f64>());
            let scale = rows.weight(row) / shares.iter().sum::<f64>();
            members
                .iter_mut()
                .zip(&shares)
                .for_each(|(members, share)| members.extend([(at as u8, share * scale)]));
        }
    })
}

/// The same where each row belongs wholly to the component of its label.
pub(crate) fn statistics_by_label(
    rows: &Rows,
    mixture: &Mixture,
    precision: Precision,
    cross_products: bool,
    labels: &[usize],
) -> Statistics {
    statistics_of(rows, mixture, precision, cross_products, |block, members| {
        block.enumerate().for_each(|(at, row)| members[labels[row]].extend([(at as u8, rows.weight(row))]));
    })
}

/// `list` gives each component the positions and masses of its members in a block of rows.
fn statistics_of(
    rows: &Rows,
    mixture: &Mixture,
    precision: Precision,
    cross_products: bool,
    list: impl Fn(Range<usize>, &mut [(Vec<u8>, Vec<f64>)]) + Sync,
) -> Statistics {
    let scorer = Scorer::new(rows, mixture, precision);
    let gather = |gatherer: &mut Gatherer<'_>, block: &mut RowBlock| {
        let mut members = vec![Default::default(); mixture.len()];
        list(block.rows.clone(), &mut members);
        gatherer.add(block.rows.start, &mut block.workspaces, |c| (&members[c].0, &members[c].1));
    };
    scorer
        .fold(|| Gatherer::new(&scorer, cross_products), gather, |gatherer| gatherer, Gatherer::merge)
        .finish()
}
