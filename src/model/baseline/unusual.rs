//! The percentile of how unusual a row is.

use statrs::distribution::{ContinuousCDF, Normal};

use super::yardstick::{Surprise, Yardstick};
use crate::{Model, data::Rows};

/// A model, ready to hold rows against its fitted ones.
pub(crate) struct Judge<'a> {
    pub(super) model: &'a Model,
    yardstick: Yardstick<'a>,
    pub(super) discounts: Vec<f64>,
}

/// Some of the user's rows, and how unusual each is.
pub(crate) struct Judged<'a> {
    pub judge: &'a Judge<'a>,
    pub rows: &'a Rows,
    /// The row and the column of each level that the model never saw, in row order.
    pub unseen: Vec<(usize, usize)>,
    pub unusual: Vec<f64>,
}

impl<'a> Judge<'a> {
    pub fn new(model: &'a Model) -> Self {
        let baseline = model.training.baseline.as_ref();
        let discounts =
            baseline.map_or(vec![0.0; model.n_components()], |baseline| baseline.discounts.clone());
        Self { model, yardstick: Yardstick::new(&model.mixture, &model.reading), discounts }
    }

    /// `recoded` are the user's `rows` as the mixture takes them.
    pub fn of<'b>(&'b self, rows: &'b Rows, recoded: &Rows, unseen: Vec<(usize, usize)>) -> Judged<'b> {
        let surprises = self.measure([rows, recoded], &unseen, &self.discounts);
        Judged {
            judge: self,
            rows,
            unseen,
            unusual: surprises.iter().map(|surprise| self.rank(surprise)).collect(),
        }
    }

    pub(super) fn measure(
        &self,
        [rows, recoded]: [&Rows; 2],
        unseen: &[(usize, usize)],
        discounts: &[f64],
    ) -> Vec<Surprise> {
        let mut surprises = self.yardstick.measure(recoded, &self.model.mixture, discounts, false);
        // The rarest level that was seen has one row of a component, which is smoothed by one row of the table.
        let penalty = 2.0 * self.model.total_weight().ln_1p();
        for &(row, _) in unseen.iter().chain(&self.model.reading.recoding.unforeseen(rows)) {
            surprises[row].add_cell(penalty);
        }
        surprises
    }

    /// Without the fitted rows' ranks, the model's own distribution stands in.
    pub(super) fn rank(&self, surprise: &Surprise) -> f64 {
        match &self.model.training.baseline {
            _ if !surprise.has_cells => 0.0,
            Some(baseline) => baseline.ranks.of(surprise.normal_score()),
            None => Normal::standard().cdf(surprise.normal_score()),
        }
    }
}
