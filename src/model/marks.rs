//! What sets a component or a group apart from the others.

use serde::Serialize;

use super::{Component, Group, Model, ParameterEstimate};
use crate::{
    Column, ColumnType,
    groups::WHOLE,
    inference::Margin,
    math::{arg_max, combine, sum},
};

/// A weaker difference is rounding error.
const FAINTEST: f64 = 1e-9;
/// A basket holds less than this share of the items.
const SPARSE: f64 = 0.2;
/// The share of the columns that are items, in a table of baskets.
const MOSTLY: f64 = 0.9;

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
    /// of its own, only those are listed. Empty for a model of one component. With shrunk rates
    /// they are judged as [a group's](Group::marks) are.
    pub fn marks(&self) -> Vec<Mark<'a>> {
        if self.model.mixture.shrinks() {
            return self.model.marks_of(&[self.index]);
        }
        let others = self.others();
        let owns_any = self.own_columns().next().is_some();
        let positions = (0..self.model.columns.len())
            .filter(|&position| !others.is_empty() && (self.owns(position) || !owns_any));
        let is_lacked =
            |mark: &Mark<'_>| mark.column.column_type() == ColumnType::Binary && mark.value <= mark.elsewhere;
        let marks = positions.map(|position| self.mark(position, &others));
        strongest_first(marks.filter(|mark| !(self.model.is_baskets() && is_lacked(mark))))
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

/// [`Component::member_averages`] of every column in one list, which marks read many times over.
#[derive(Debug, Clone)]
pub(super) struct Averages {
    /// Where each column starts, and where the last one ends.
    starts: Vec<usize>,
    by_component: Vec<Vec<f64>>,
    overall: Vec<f64>,
    is_baskets: bool,
}

impl Averages {
    fn new(model: &Model) -> Self {
        let ends = model
            .columns
            .iter()
            .scan(0, |end, column| Some(*end + column.levels().len().max(1)).inspect(|next| *end = *next));
        let starts: Vec<usize> = std::iter::once(0).chain(ends).collect();
        let of = |one: Component<'_>| {
            (0..model.columns.len())
                .flat_map(|position| one.member_averages(position))
                .map(|figure| figure.value)
                .collect()
        };
        let by_component: Vec<Vec<f64>> = model.components().map(of).collect();
        let overall =
            combine(model.mixture.weights.iter().copied().zip(by_component.iter().map(Vec::as_slice)));
        let binary = model
            .columns
            .iter()
            .zip(&starts)
            .filter(|(column, _)| column.column_type() == ColumnType::Binary);
        let rates: Vec<f64> = binary.map(|(_, start)| overall[start + 1]).collect();
        let n_binary = rates.len() as f64;
        let is_baskets = n_binary >= MOSTLY * model.columns.len() as f64 && sum(&rates) < SPARSE * n_binary;
        Self { starts, by_component, overall, is_baskets }
    }
}

impl Model {
    fn averages_for_marks(&self) -> &Averages {
        self.averages.get_or_init(|| Averages::new(self))
    }

    /// Whether the table is sparse, as baskets and documents are: nine in ten columns are binary, and a row has under a
    /// fifth of those. A binary column then marks only the groups that have it, and [`Mark::lift`] says more than a
    /// share does.
    pub fn is_baskets(&self) -> bool {
        self.averages_for_marks().is_baskets
    }

    /// Those of some components together. See [`Group::marks`].
    fn marks_of(&self, members: &[usize]) -> Vec<Mark<'_>> {
        let (Averages { starts, by_component, overall, is_baskets }, weights) =
            (self.averages_for_marks(), &self.mixture.weights);
        let (ours, others): (Vec<_>, Vec<_>) =
            self.components().partition(|one| members.contains(&one.index));
        let [weight, rest] = [&ours, &others].map(|set| set.iter().map(Component::weight).sum::<f64>());
        let here = combine(members.iter().map(|&one| (weights[one] / weight, &by_component[one][..])));
        let elsewhere = combine([(rest.recip(), &overall[..]), (-weight / rest, &here[..])]);
        let mark = |(position, column): (usize, &'_ Column)| {
            let [here, elsewhere] =
                [&here, &elsewhere].map(|all| &all[starts[position]..starts[position + 1]]);
            let of_level = |level: usize| distance(here[level], elsewhere[level].max(0.0));
            let level = match column.column_type() {
                ColumnType::Binary if *is_baskets && here[1] <= elsewhere[1] => return None,
                ColumnType::Binary => Some(1),
                ColumnType::Categorical => Some(arg_max(
                    (0..here.len()).map(|at| if here[at] > elsewhere[at] { of_level(at) } else { 0.0 }),
                )),
                ColumnType::Count | ColumnType::Gaussian => None,
            };
            let (column, values) =
                (&self.columns[position], [here, elsewhere].map(|all| all[level.unwrap_or(0)]));
            let strength = level.map_or_else(|| self.best_threshold(position, &ours, &others), of_level);
            let name = level.map(|level| column.levels()[level].as_str());
            let confidence_interval = Margin::parts(self.margin(members, position, level), values[0]).1;
            Some(Mark { confidence_interval, ..Mark::new(column, name, values, weight, strength) })
        };
        strongest_first(self.columns.iter().enumerate().filter(|_| !others.is_empty()).filter_map(mark))
    }

    /// The strength of a numeric column.
    fn best_threshold(&self, position: usize, ours: &[Component<'_>], others: &[Component<'_>]) -> f64 {
        let Some(grouping) = &self.training.grouping else {
            // An older file has only the parameters, and each of its groups is one component.
            return ours[0].mark(position, &ours[0].others()).strength;
        };
        let is_real = self.columns[position].column_type() == ColumnType::Gaussian;
        let ogives =
            &grouping.ogives[self.slots[position].index + if is_real { self.layout.n_counts } else { 0 }];
        let share_under = |components: &[Component<'_>], at: usize| {
            let known = components.iter().filter_map(|one| Some((one.weight(), *ogives[one.index].get(at)?)));
            let (sum, total) = known.fold((0.0, 0.0), |(sum, total), (weight, share)| {
                (sum + weight * f64::from(share), total + weight)
            });
            (total > 0.0).then(|| sum / (total * f64::from(WHOLE)))
        };
        (0..)
            .map_while(|at| Some(distance(share_under(ours, at)?, share_under(others, at)?)))
            .fold(0.0, f64::max)
    }
}

impl<'a> Group<'a> {
    /// The columns that best tell its rows from the other groups', strongest first. Empty for a model of one group.
    ///
    /// Each column is judged by one yes-or-no question, the best that it offers: whether a row has a level, or lies
    /// above a threshold. So neither many levels nor a few huge values make a column look telling.
    pub fn marks(&self) -> Vec<Mark<'a>> {
        self.model.marks_of(self.members())
    }
}
