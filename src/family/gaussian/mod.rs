//! Columns of real numbers, which are jointly normal within a component.

mod covariance;
mod estimator;
mod form;
mod form_choice;
mod gaps;
mod guard;
mod moments;
mod normal;
mod one_factor;
mod resolution;
mod scores;

use std::{ops::Range, sync::Arc};

use estimator::NormalEstimator;
pub(crate) use form::Form;
use gaps::Conditional;
pub(crate) use moments::Moments;
use moments::NormalSums;
pub(crate) use normal::Normal;
use rand::{RngExt, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;
use scores::Workspace;
use serde::{Deserialize, Serialize};

use super::{Family, Figure, HUGE, Joint, Members, Overhead, Sampler, Scores};
use crate::{
    Column, ColumnType,
    data::{Cell, Layout, Rows},
    math::{Precision, add_scaled},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Gaussian {
    /// What each column was divided by.
    scales: Vec<f64>,
}

impl Gaussian {
    fn order(&self) -> usize {
        self.scales.len()
    }
}

impl Family for Gaussian {
    type Parameters = Normal;
    type Statistics = Moments;
    type Estimator = NormalEstimator;
    /// A normal distribution keeps its factorisation, so there is nothing to prepare.
    type Scorer = ();
    type Workspace = Workspace;
    type Sums = NormalSums;

    const TYPES: &[ColumnType] = &[ColumnType::Gaussian];

    fn new(layout: &Arc<Layout>) -> Option<Self> {
        (layout.n_reals > 0).then(|| Self { scales: layout.scales.clone() })
    }

    fn neutral(&self) -> Normal {
        Normal::round(vec![0.0; self.order()], Form::Diag, 1.0)
    }

    fn scorer(&self, _: &[Normal], _: &Rows, _: Precision, _: &mut [f64]) {}

    fn workspace(&self) -> Workspace {
        Workspace::new(&self.scales)
    }

    fn add_scores(
        &self,
        components: &[Normal],
        (): &(),
        workspace: &mut Workspace,
        rows: &Rows,
        block: Range<usize>,
        scores: &mut Scores<'_>,
    ) {
        workspace.score(rows, block, components, scores.lanes());
    }

    fn sums(&self, cross_products: bool) -> NormalSums {
        NormalSums::new(self.order(), cross_products)
    }

    fn gather(
        &self,
        sums: &mut NormalSums,
        normal: &Normal,
        workspace: &mut Workspace,
        members: Members<'_>,
    ) {
        sums.gather(normal, workspace, members);
    }

    fn finish(&self, sums: NormalSums, normal: &Normal, size: f64) -> Moments {
        sums.finish(normal, size)
    }

    fn n_own_parameters(&self, normal: &Normal) -> usize {
        normal.n_own_parameters()
    }

    fn overhead(&self, components: &[Normal], sizes: &[f64]) -> Overhead {
        let forms: Vec<Form> = components.iter().map(|normal| normal.form).collect();
        Form::overhead(&forms, sizes, self.order())
    }

    fn figures(&self, normal: &Normal, column: usize, units: &Column) -> Vec<Figure> {
        let (mean, variance) = normal.margin(column);
        let sd = units.scale() * variance.sqrt();
        vec![Figure::mean(units.unpack(mean), sd), Figure::named("sd", sd)]
    }

    /// The others count as one normal distribution, with their mean and variance.
    fn overlap(&self, here: &Normal, others: &[(f64, &Normal)], column: usize) -> f64 {
        let margins = || others.iter().map(|&(share, normal)| (share, normal.margin(column)));
        let other_mean: f64 = margins().map(|(share, (mean, _))| share * mean).sum();
        let other_variance: f64 =
            margins().map(|(share, (mean, variance))| share * (variance + (mean - other_mean).powi(2))).sum();
        let (mean, variance) = here.margin(column);
        let both = variance + other_variance;
        (2.0 * (variance * other_variance).sqrt() / both).sqrt()
            * (-0.25 * (mean - other_mean).powi(2) / both).exp()
    }

    fn joint<'a>(&self, normal: &'a Normal) -> Option<Joint<'a>> {
        Some(Joint { mean: &normal.mean, covariance: normal.covariance(), form: &normal.form })
    }

    fn sampler<'a>(&'a self, sources: Vec<&'a Normal>, random: &mut ChaCha8Rng) -> Sampler<'a> {
        let order = self.order();
        let mut cells: Vec<f64> = (0..sources.len() * order).map(|_| random.sample(StandardNormal)).collect();
        for (row, normal) in cells.chunks_exact_mut(order).zip(sources) {
            normal.factor().colour(row);
            add_scaled(row, 1.0, &normal.mean);
        }
        Box::new(move |row, column, _| Cell::Number(cells[row * order + column]))
    }

    fn impute(&self, components: &[(f64, &Normal)], rows: &Rows, row: usize) -> Vec<Option<Cell>> {
        let (mut expected, mut conditional) = (vec![None; self.order()], Conditional::default());
        conditional.load(rows.reals(row));
        for &(share, normal) in components {
            conditional.solve(normal);
            conditional
                .means()
                .for_each(|(column, mean)| *expected[column].get_or_insert(0.0) += share * mean);
        }
        expected.into_iter().map(|value| value.map(Cell::Number)).collect()
    }

    fn check(&self, components: &[Normal]) -> Result<(), &'static str> {
        let mut values =
            components.iter().flat_map(|normal| normal.mean.iter().chain(&normal.factor().whitener));
        // A score multiplies these in pairs.
        if values.all(|value| value.abs() < HUGE.sqrt()) {
            Ok(())
        } else {
            Err("a mean or covariance is out of range")
        }
    }
}
