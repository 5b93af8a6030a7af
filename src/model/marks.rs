//! What sets a component apart from the others.

use serde::Serialize;

use super::{Component, Slot};
use crate::{
    Column, ColumnType,
    family::Span,
    math::{add_scaled, arg_max},
};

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

fn by_name<S: serde::Serializer>(column: &&Column, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(column.name())
}

impl<'a> Component<'a> {
    /// The columns in which it differs from the other components, strongest first. If it has columns
    /// of its own, only those are listed. Empty for a model of one component.
    pub fn marks(&self) -> Vec<Mark<'a>> {
        let owns_any = self.own_columns().next().is_some();
        let columns = self.model.columns.iter().zip(&self.model.slots);
        let mut marks: Vec<Mark<'a>> = columns
            .filter(|(_, slot)| self.model.n_components() > 1 && (self.owns(slot) || !owns_any))
            .map(|(column, slot)| match *slot {
                Slot::Rate(_, ref span) => self.rate_mark(column, span),
                Slot::Real { index, center, scale } => self.real_mark(column, index, center, scale),
            })
            .filter(|mark| mark.strength > 1e-9)
            .collect();
        marks.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        marks
    }

    /// The other components, each with its share of their weight.
    fn others(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let others = self.model.mixture.weights.iter().copied().enumerate().filter(|&(other, _)| other != self.index);
        let total: f64 = others.clone().map(|(_, weight)| weight).sum();
        others.map(move |(other, weight)| (other, weight / total))
    }

    fn rate_mark(&self, column: &'a Column, span: &Span) -> Mark<'a> {
        let rates = |component: usize| span.of(&self.model.mixture.rates[component].values);
        let (here, mut elsewhere) = (rates(self.index), vec![0.0; span.slots.len()]);
        self.others().for_each(|(other, share)| add_scaled(&mut elsewhere, share, rates(other)));
        let overlap = || here.iter().zip(&elsewhere).map(|(a, b)| (a * b).sqrt()).sum();
        let (level, overlap): (usize, f64) = match column.column_type() {
            ColumnType::Binary => (1, overlap()),
            ColumnType::Categorical => (arg_max(here.iter().zip(&elsewhere).map(|(a, b)| a - b)), overlap()),
            _ => (0, (-0.5 * (here[0].sqrt() - elsewhere[0].sqrt()).powi(2)).exp()),
        };
        let name = column.levels().get(level).map(String::as_str);
        Mark { column, level: name, value: here[level], elsewhere: elsewhere[level], strength: 1.0 - overlap }
    }

    fn real_mark(&self, column: &'a Column, index: usize, center: f64, scale: f64) -> Mark<'a> {
        let margin = |component: usize| {
            let normal = &self.model.mixture.normals[component];
            (normal.mean[index], normal.covariance().get(index, index))
        };
        let (mean, variance) = margin(self.index);
        let other_mean: f64 = self.others().map(|(other, share)| share * margin(other).0).sum();
        let spread = |(other, share): (usize, f64)| share * (margin(other).1 + (margin(other).0 - other_mean).powi(2));
        let other_variance: f64 = self.others().map(spread).sum();
        let both = variance + other_variance;
        let overlap = (2.0 * (variance * other_variance).sqrt() / both).sqrt() * (-0.25 * (mean - other_mean).powi(2) / both).exp();
        Mark { column, level: None, value: center + scale * mean, elsewhere: center + scale * other_mean, strength: 1.0 - overlap }
    }
}
