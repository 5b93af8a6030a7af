//! What a mixture says about the table's columns, whichever blocks they are in.

use rand::rngs::ChaCha8Rng;

use super::Mixture;
use crate::{
    Column,
    data::{Cell, Rows},
    family::{Family, Figure, Joint, Parameters, Sampler, registry::Block},
};

/// A column's place in a mixture.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Slot {
    pub block: usize,
    /// Its position among the block's columns.
    pub index: usize,
}

/// Pairs each share with the parameters of the component that has it.
fn weigh<'a, P>(components: &'a [P], shares: &[(usize, f64)]) -> Vec<(f64, &'a P)> {
    shares.iter().map(|&(component, share)| (share, &components[component])).collect()
}

impl Mixture {
    pub fn slots(&self, columns: &[Column]) -> Vec<Slot> {
        let mut taken = vec![0..; self.blocks.len()];
        let slot = |column: &Column| {
            let holds = |block: &Block| each!(|block| block.types()).contains(&column.column_type());
            let block = self.blocks.iter().position(holds)?;
            Some(Slot { block, index: taken[block].next()? })
        };
        columns.iter().map(slot).collect::<Option<_>>().expect("every column type has a family")
    }

    /// Whether the component has its own parameters for the column, and not the shared background's.
    pub fn owns(&self, component: usize, slot: Slot) -> bool {
        let block = &self.blocks[slot.block];
        each!(|block| block.components[component].own()).get(slot.index).is_none_or(|&own| own)
    }

    pub fn figures(&self, component: usize, slot: Slot, column: &Column) -> Vec<Figure> {
        let block = &self.blocks[slot.block];
        each!(|block| block.family.figures(&block.components[component], slot.index, column))
    }

    /// See [`Family::overlap`]. `others` has components and their shares.
    pub fn overlap(&self, component: usize, others: &[(usize, f64)], slot: Slot) -> f64 {
        let block = &self.blocks[slot.block];
        each!(|block| {
            block.family.overlap(&block.components[component], &weigh(&block.components, others), slot.index)
        })
    }

    /// `None` without columns that vary together.
    pub fn joint(&self, component: usize) -> Option<Joint<'_>> {
        self.blocks.iter().find_map(|block| each!(|block| block.family.joint(&block.components[component])))
    }

    /// A sampler for each block, where row `r` comes from the component `sources[r]`.
    pub fn samplers<'a>(&'a self, sources: &[usize], random: &mut ChaCha8Rng) -> Vec<Sampler<'a>> {
        let sampler = |block: &'a Block| {
            each!(|block| {
                block
                    .family
                    .sampler(sources.iter().map(|&source| &block.components[source]).collect(), random)
            })
        };
        self.blocks.iter().map(sampler).collect()
    }

    /// By block and column, the value for each gap in a row that has these memberships.
    pub fn impute(&self, memberships: &[(usize, f64)], rows: &Rows, row: usize) -> Vec<Vec<Option<Cell>>> {
        let impute = |block: &Block| {
            each!(|block| block.family.impute(&weigh(&block.components, memberships), rows, row))
        };
        self.blocks.iter().map(impute).collect()
    }

    /// What is wrong with parameters that came from a file.
    pub fn check(&self) -> Result<(), &'static str> {
        self.blocks.iter().try_for_each(|block| each!(|block| block.family.check(&block.components)))
    }
}
