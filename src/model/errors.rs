//! Standard errors and intervals for the shares, rates and means, at every cut of the tree of groups.

use std::borrow::Cow;

use ndarray::{Array2, Axis};

use super::{Component, Group, Model, members::pooled, profile::level_numbers};
use crate::{
    ColumnType, Result,
    data::{Cell, Rows},
    inference::{Anchor, Cases, Chunk, Margin, Scale},
    math::{
        Precision,
        dense::{scale_rows, stack},
    },
    pass::{Pass, Source},
};

/// Those of some components together.
#[derive(Debug, Clone)]
pub(crate) struct Margins {
    pub components: Vec<usize>,
    pub weight: Option<Margin>,
    /// By column: for each level's rate, and then for the mean. One that is not reported has none.
    pub columns: Vec<Vec<Option<Margin>>>,
}

/// A figure that is the average of something over a group's rows.
struct Average {
    position: usize,
    /// Its place among its column's margins.
    place: usize,
    /// What each level counts as, with NaN for one that is left out. Empty for a column of numbers.
    scores: Vec<f64>,
}

impl Model {
    fn averages(&self) -> Vec<Average> {
        let mut averages = Vec::new();
        for (position, column) in self.columns.iter().enumerate() {
            let (n_levels, is_binary) = (column.levels().len(), column.column_type() == ColumnType::Binary);
            let rate = |level| (level, (0..n_levels).map(|other| f64::from(other == level)).collect());
            let mean = level_numbers(column).filter(|_| !is_binary).map(|mut scores| {
                scores.resize(n_levels, f64::NAN);
                (n_levels, scores)
            });
            let all = (usize::from(is_binary)..n_levels).map(rate).chain(mean);
            averages.extend(all.map(|(place, scores)| Average { position, place, scores }));
        }
        averages
    }

    /// By row and average, with NaN for a gap. The first column, for the weight, is all ones.
    fn values(&self, averages: &[Average], rows: &Rows, chunk: &Chunk<'_>) -> Array2<f64> {
        let mut values = Array2::ones((chunk.len(), 1 + averages.len()));
        for (row, mut values) in chunk.range.clone().zip(values.outer_iter_mut()) {
            let cells: Vec<Option<Cell>> = rows.cells(row, &self.columns).collect();
            for (value, average) in values.iter_mut().skip(1).zip(averages) {
                *value = match cells[average.position] {
                    Some(Cell::Level(level)) => average.scores[level],
                    Some(Cell::Number(number)) => number,
                    None => f64::NAN,
                };
            }
        }
        values
    }

    /// `source` has all the rows, of which `cases` may be a sample.
    pub(super) fn find_margins(
        &self,
        anchor: &Anchor,
        cases: &Cases<'_>,
        source: &dyn Source,
    ) -> Result<Vec<Margins>> {
        let (averages, sets) = (self.averages(), self.every_group());
        let or_zero = |value: f64| if value.is_nan() { 0.0 } else { value };
        let totals = cases.sum(&|chunk| {
            let values = self.values(&averages, cases.rows, chunk);
            let masses = scale_rows(chunk.shares_of(&sets).view(), &chunk.masses);
            vec![
                masses.t().dot(&values.mapv(or_zero)),
                masses.t().dot(&values.mapv(|value| f64::from(!value.is_nan()))),
            ]
        });
        let n_rows: f64 = totals[1].column(0).iter().take(self.n_components()).sum();
        let mut rows = totals[1].mapv(|rows| rows.max(f64::MIN_POSITIVE));
        rows.column_mut(0).fill(n_rows);
        let means = &totals[0] / &rows;
        // What a row adds to each of a set's equations, for each unit of its membership.
        let residuals = |values: &Array2<f64>, set: usize| {
            let mut residuals = (values - &means.row(set)).mapv(or_zero);
            residuals.column_mut(0).fill(1.0);
            residuals
        };
        let slopes = cases.sum(&|chunk| {
            let (values, gradients) = (self.values(&averages, cases.rows, chunk), anchor.gradients(chunk));
            let of_set = |(set, components): (usize, &Vec<usize>)| {
                gradients.of_totals(
                    &chunk.shares,
                    components,
                    scale_rows(residuals(&values, set).view(), &chunk.masses).view(),
                )
            };
            sets.iter().enumerate().map(of_set).collect()
        });
        let terms = |chunk: &Chunk<'_>| {
            let values = self.values(&averages, cases.rows, chunk);
            let of_set = |(set, components): (usize, &Vec<usize>)| {
                let mut terms = residuals(&values, set) * chunk.share_of(components).insert_axis(Axis(1));
                terms.column_mut(0).mapv_inplace(|share| share - means[[set, 0]]);
                scale_rows(terms.view(), &chunk.kept)
            };
            stack(Axis(1), &sets.iter().enumerate().map(of_set).collect::<Vec<_>>())
        };
        let variances = anchor.variance(cases, &terms, &stack(Axis(0), &slopes), &[]).diagonal;

        let pass = Pass::new(&anchor.mixture, Precision::Double, false);
        let whole =
            source.pass(&Pass { gathers_for: Some(Cow::Borrowed(self.portrait())), ..pass })?.statistics;
        let (tallies, scale) = (whole.tallies(), Scale::new(self.survey_design()));
        let of_set = |(set, components): (usize, &Vec<usize>)| {
            let variance = |at: usize| variances[set * rows.ncols() + at] / rows[[set, at]].powi(2);
            let weight =
                components.iter().map(|&one| whole.sizes[one]).sum::<f64>() / whole.sizes.iter().sum::<f64>();
            let mut columns: Vec<_> =
                self.columns.iter().map(|column| vec![None; column.levels().len() + 1]).collect();
            for (at, average) in (1..).zip(&averages) {
                let slots = self.tally_slots(average.position);
                let tallies: Vec<f64> =
                    slots.map(|slot| components.iter().map(|&one| tallies[one][slot]).sum()).collect();
                columns[average.position][average.place] = self
                    .margin_of(average, components, &tallies, [variance(at), rows[[set, at]]], scale)
                    .filter(|margin| (margin.standard_error + margin.interval.1).is_finite());
            }
            let weight =
                (components.len() < self.n_components()).then(|| scale.of_share(weight, variance(0), n_rows));
            Margins { components: components.clone(), weight, columns }
        };
        Ok(sets.iter().enumerate().map(of_set).collect())
    }

    /// `tallies` are the column's at the anchor, which give the interval its centre. A real column has none, and
    /// keeps the estimate, which has its gaps filled in.
    fn margin_of(
        &self,
        average: &Average,
        components: &[usize],
        tallies: &[f64],
        [variance, rows]: [f64; 2],
        scale: Scale,
    ) -> Option<Margin> {
        let column = &self.columns[average.position];
        match (column.column_type(), tallies) {
            (ColumnType::Gaussian, _) => {
                let mean = pooled(
                    components.iter().map(|&index| Component { model: self, index }),
                    average.position,
                )[0]
                .value;
                scale.of_mean(mean, variance * column.scale().powi(2), rows)
            }
            (ColumnType::Count, &[sum, rows]) => Some(scale.of_count(sum / rows, variance, rows)),
            _ => {
                let scored = tallies.iter().zip(&average.scores).filter(|(_, score)| !score.is_nan());
                let (sum, rows) = scored
                    .fold((0.0, 0.0), |(sum, rows), (tally, score)| (sum + tally * score, rows + tally));
                let is_rate = average.place < column.levels().len();
                if is_rate {
                    Some(scale.of_share(sum / rows, variance, rows))
                } else {
                    scale.of_mean(sum / rows, variance, rows)
                }
            }
        }
    }

    /// The components one by one, and then each group that a join makes.
    pub(super) fn every_group(&self) -> Vec<Vec<usize>> {
        let mut sets: Vec<Vec<usize>> = (0..self.n_components()).map(|component| vec![component]).collect();
        if let Some(grouping) = &self.training.grouping {
            for (count, [kept, _]) in (1..self.n_components()).rev().zip(grouping.tree.joins()) {
                sets.extend(grouping.tree.cut(count).into_iter().find(|group| group[0] == *kept));
            }
        }
        sets
    }

    fn margins(&self, components: &[usize]) -> Option<&Margins> {
        self.training.inference.margins.iter().find(|margins| margins.components == components)
    }

    /// Of one level's rate or, without a level, of the column's mean.
    pub(super) fn margin(
        &self,
        components: &[usize],
        position: usize,
        level: Option<usize>,
    ) -> Option<Margin> {
        self.margins(components)?.columns[position][level.unwrap_or(self.columns[position].levels().len())]
    }
}

impl Component<'_> {
    /// The standard error of [`Self::weight`]. `None` for the only component, or as [`Model::error_method`] says.
    pub fn weight_standard_error(&self) -> Option<f64> {
        Some(self.model.margins(&[self.index])?.weight?.standard_error)
    }

    /// Its 95% confidence interval.
    pub fn weight_confidence_interval(&self) -> Option<(f64, f64)> {
        Some(self.model.margins(&[self.index])?.weight?.around(self.weight()))
    }
}

impl Group<'_> {
    /// The standard error of [`Self::weight`]. `None` for the only group, or as [`Model::error_method`] says.
    pub fn weight_standard_error(&self) -> Option<f64> {
        Some(self.model.margins(self.members())?.weight?.standard_error)
    }

    /// Its 95% confidence interval.
    pub fn weight_confidence_interval(&self) -> Option<(f64, f64)> {
        Some(self.model.margins(self.members())?.weight?.around(self.weight()))
    }
}
