//! What sets a component or a group apart from the others.

use serde::Serialize;

use super::{Component, Group, Model, ParameterEstimate, members::pooled};
use crate::{Column, ColumnType, groups::WHOLE, math::arg_max};

/// A weaker difference is rounding error.
const FAINTEST: f64 = 1e-9;
/// A basket holds less than this share of the items.
const SPARSE: f64 = 0.2;

/// A way in which a component or a group differs from all the others together.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mark<'a> {
    /// The column.
    #[serde(serialize_with = "by_name")]
    pub column: &'a Column,
    /// For a binary column, the level that counts as 1. For a categorical one, the level whose share
    /// is raised most or, in a group's mark, the level that tells most.
    pub level: Option<&'a str>,
    /// That level's share, or the column's mean, here.
    pub value: f64,
    /// The same in the other components or groups.
    pub elsewhere: f64,
    /// The squared Hellinger distance between the two: 0 if they are alike, 1 if they never overlap.
    pub strength: f64,
    /// For a level, its share here over its share among all rows.
    pub lift: Option<f64>,
    /// The 95% confidence interval of `value`, if the model has standard errors.
    pub confidence_interval: Option<(f64, f64)>,
}

impl<'a> Mark<'a> {
    /// `weight` is the share of the rows that have `value`.
    fn new(
        column: &'a Column,
        level: Option<&'a str>,
        [value, elsewhere]: [f64; 2],
        weight: f64,
        strength: f64,
    ) -> Self {
        let lift = level.map(|_| value / (weight * value + (1.0 - weight) * elsewhere));
        Self { column, level, value, elsewhere, strength, lift, confidence_interval: None }
    }
}

fn strongest_first<'a>(marks: impl Iterator<Item = Mark<'a>>) -> Vec<Mark<'a>> {
    let mut marks: Vec<_> = marks.filter(|mark| mark.strength > FAINTEST).collect();
    marks.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    marks
}

/// The squared Hellinger distance between two answers to a yes-or-no question, which have these chances of a yes.
fn distance(one: f64, other: f64) -> f64 {
    1.0 - (one * other).sqrt() - ((1.0 - one).max(0.0) * (1.0 - other).max(0.0)).sqrt()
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
        let positions = (0..self.model.columns.len())
            .filter(|&position| !others.is_empty() && (self.owns(position) || !owns_any));
        strongest_first(positions.map(|position| self.mark(position, &others)))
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
        let strength = 1.0 - self.model.portrait().overlap(self.index, others, self.model.slots[position]);
        let ParameterEstimate { column, level, value, confidence_interval, .. } = here[raised];
        Mark {
            confidence_interval,
            ..Mark::new(column, level, [value, elsewhere[raised]], self.weight(), strength)
        }
    }
}

impl Model {
    /// Whether every column is binary and a row has few of them, so that [`Mark::lift`] says more than a share does.
    pub fn is_baskets(&self) -> bool {
        let rate = |position: usize| pooled(self.components(), position)[1].value;
        self.columns.iter().all(|column| column.column_type() == ColumnType::Binary)
            && (0..self.columns.len()).map(rate).sum::<f64>() < SPARSE * self.columns.len() as f64
    }
}

impl<'a> Group<'a> {
    /// The columns that best tell its rows from the other groups', strongest first. Empty for a model of one group.
    ///
    /// Each column is judged by one yes-or-no question, the best that it offers: whether a row has a level, or lies
    /// above a threshold. So neither many levels nor a few huge values make a column look telling.
    pub fn marks(&self) -> Vec<Mark<'a>> {
        let others: Vec<_> =
            self.model.components().filter(|other| other.group().index != self.index).collect();
        let n_columns = if others.is_empty() { 0 } else { self.model.columns.len() };
        strongest_first((0..n_columns).map(|position| self.mark(position, &others)))
    }

    fn mark(&self, position: usize, others: &[Component<'a>]) -> Mark<'a> {
        let column = &self.model.columns[position];
        let (here, elsewhere) =
            (pooled(self.components(), position), pooled(others.iter().copied(), position));
        let values = |at: usize| [here[at].value, elsewhere[at].value];
        let of_level = |level: usize| distance(here[level].value, elsewhere[level].value);
        let level = match column.column_type() {
            ColumnType::Binary => Some(1),
            ColumnType::Categorical => Some(arg_max(
                (0..here.len())
                    .map(|at| if here[at].value > elsewhere[at].value { of_level(at) } else { 0.0 }),
            )),
            ColumnType::Count | ColumnType::Gaussian => None,
        };
        let (values, name) = (values(level.unwrap_or(0)), level.map(|level| column.levels()[level].as_str()));
        let strength = level.map_or_else(|| self.best_threshold(position, others), of_level);
        let confidence_interval =
            self.model.margin(self.members(), position, level).map(|margin| margin.around(values[0]));
        Mark { confidence_interval, ..Mark::new(column, name, values, self.weight(), strength) }
    }

    /// The strength of a numeric column.
    fn best_threshold(&self, position: usize, others: &[Component<'a>]) -> f64 {
        let model = self.model;
        let Some(grouping) = &model.training.grouping else {
            // An older file has only the parameters, and each of its groups is one component.
            let only = Component { model, index: self.index };
            return only.mark(position, &only.others()).strength;
        };
        let is_real = model.columns[position].column_type() == ColumnType::Gaussian;
        let ogives =
            &grouping.ogives[model.slots[position].index + if is_real { model.layout.n_counts } else { 0 }];
        let share_under = |components: &[Component<'_>], at: usize| {
            let known = components.iter().filter_map(|one| Some((one.weight(), *ogives[one.index].get(at)?)));
            let (sum, total) = known.fold((0.0, 0.0), |(sum, total), (weight, share)| {
                (sum + weight * f64::from(share), total + weight)
            });
            (total > 0.0).then(|| sum / (total * f64::from(WHOLE)))
        };
        let ours: Vec<_> = self.components().collect();
        (0..)
            .map_while(|at| Some(distance(share_under(&ours, at)?, share_under(others, at)?)))
            .fold(0.0, f64::max)
    }
}
