//! What sets a component apart from the others.

use serde::Serialize;

use super::Component;
use crate::{Column, math::arg_max};

/// A weaker difference is rounding error.
const FAINTEST: f64 = 1e-9;

/// A way in which a component differs from all the others together.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mark<'a> {
    /// The column.
    #[serde(serialize_with = "by_name")]
    pub column: &'a Column,
    /// For a binary column, the level that counts as 1. For a categorical one, the level whose share
    /// is raised most.
    pub level: Option<&'a str>,
    /// That level's share, or the column's mean, in this component.
    pub value: f64,
    /// The same in the other components.
    pub elsewhere: f64,
    /// The squared Hellinger distance between the two: 0 if they are alike, 1 if they never overlap.
    pub strength: f64,
}

pub(super) fn by_name<S: serde::Serializer>(column: &&Column, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(column.name())
}

impl<'a> Component<'a> {
    /// The columns in which it differs from the other components, strongest first. If it has columns
    /// of its own, only those are listed. Empty for a model of one component.
    pub fn marks(&self) -> Vec<Mark<'a>> {
        let others = self.others();
        let owns_any = self.own_columns().next().is_some();
        let mut marks: Vec<Mark<'a>> = (0..self.model.columns.len())
            .filter(|&position| !others.is_empty() && (self.owns(position) || !owns_any))
            .map(|position| self.mark(position, &others))
            .filter(|mark| mark.strength > FAINTEST)
            .collect();
        marks.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        marks
    }

    /// The other components, each with its share of their weight.
    fn others(&self) -> Vec<(usize, f64)> {
        let others =
            self.model.mixture.weights.iter().copied().enumerate().filter(|&(other, _)| other != self.index);
        let total: f64 = others.clone().map(|(_, weight)| weight).sum();
        others.map(|(other, weight)| (other, weight / total)).collect()
    }

    fn mark(&self, position: usize, others: &[(usize, f64)]) -> Mark<'a> {
        let here: Vec<_> = self.averages_of(position).collect();
        let mut elsewhere = vec![0.0; here.len()];
        for &(index, share) in others {
            let theirs = Self { index, ..*self }.averages_of(position);
            elsewhere.iter_mut().zip(theirs).for_each(|(sum, theirs)| *sum += share * theirs.value);
        }
        let raised = arg_max(here.iter().zip(&elsewhere).map(|(here, elsewhere)| here.value - elsewhere));
        Mark {
            column: here[raised].column,
            level: here[raised].level,
            value: here[raised].value,
            elsewhere: elsewhere[raised],
            strength: 1.0 - self.model.portrait().overlap(self.index, others, self.model.slots[position]),
        }
    }
}
