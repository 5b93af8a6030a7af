//! A frame whose columns have roles and types, packed for fitting.

use ndarray::ArrayView2;

use super::{Encoder, Given, Predictors, Rows, Sampling, guess::Plan};
use crate::{Column, Frame, Result, Roles, SetAside, SurveyDesign, message::Note};

/// From this share on, rows of nothing but gaps get a note.
const MANY_BLANK: f64 = 0.05;

/// A frame whose columns have their roles and types: what a model is fitted to.
///
/// ```
/// use fabmix::{ColumnType, Frame, Roles, Table};
///
/// let table = Table::new(&Frame::read("datasets/zoo.csv")?, &Roles::new().truth("type"))?;
/// assert_eq!(table.identifiers(), ["animal"]);
/// assert_eq!(table.columns()[0].column_type(), ColumnType::Binary);
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table {
    frame: Frame,
    plan: Plan,
    rows: Rows,
}

impl Table {
    /// Guesses what `roles` leaves open, and packs the rows.
    pub fn new(frame: &Frame, roles: &Roles) -> Result<Self> {
        let plan = Plan::new(frame, roles)?;
        let encoder = Encoder::new(&plan.columns, frame)?;
        Ok(Self::pack(frame, plan, &encoder))
    }

    /// With a model's columns in place of those that the guess would fit.
    pub(crate) fn with_columns(frame: &Frame, roles: &Roles, columns: &[Column]) -> Result<Self> {
        let encoder = Encoder::new(columns, frame)?;
        let mut plan = Plan::around(frame, roles, columns)?;
        plan.notes.extend(encoder.notes().typed().iter().cloned());
        Ok(Self::pack(frame, plan, &encoder))
    }

    fn pack(frame: &Frame, mut plan: Plan, encoder: &Encoder<'_>) -> Self {
        let rows = Rows { weights: plan.weights.clone(), ..encoder.pack(0..frame.n_rows()) }.distinct();
        let blank = rows.blank_weight() / rows.total_weight();
        plan.notes.extend((blank >= MANY_BLANK).then(|| {
            let fault = format!("{:.0}% of the rows have no value in any fitted column. ", 100.0 * blank);
            note!(
                EmptyRows,
                fault,
                "They count in the sample size, go to the largest group and lower the entropy; remove them."
            )
        }));
        Self { frame: frame.clone(), plan, rows }
    }

    /// Guesses the types of an array's columns, which are named `x0`, `x1`, … NaN is a gap.
    pub fn from_array(array: ArrayView2<'_, f64>) -> Result<Self> {
        Self::new(&Frame::from_array(array)?, &Roles::new())
    }

    /// Every column, as it was read.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The columns that are fitted, in the frame's order.
    pub fn columns(&self) -> &[Column] {
        &self.plan.columns
    }

    /// The number of rows, whatever they weigh.
    pub fn n_rows(&self) -> usize {
        self.frame.n_rows()
    }

    /// The names of the columns that identify rows, whether given or guessed.
    pub fn identifiers(&self) -> &[String] {
        &self.plan.identifiers
    }

    /// The outside variables.
    pub fn described(&self) -> &[Column] {
        &self.plan.described
    }

    /// The predictors of membership. The first of a column's levels is its reference.
    pub fn covariates(&self) -> &[Column] {
        &self.plan.predictors.columns
    }

    /// `None` without sampling weights, clusters and strata.
    pub fn survey_design(&self) -> Option<&SurveyDesign> {
        self.sampling().map(|sampling| &sampling.design)
    }

    /// The number of rows less those that a one-step fit leaves out for lacking a covariate.
    pub fn n_fitted_rows(&self) -> usize {
        self.n_rows() - self.plan.predictors.left_out().len()
    }

    /// The sum of the rows' weights. With sampling weights it is Kish's effective sample size.
    pub fn total_weight(&self) -> f64 {
        self.rows.total_weight()
    }

    /// The name of the column of known labels.
    pub fn truth(&self) -> Option<&str> {
        self.plan.truth.as_deref()
    }

    /// The columns that are ignored, identify rows or cannot be used, in the frame's order.
    pub fn set_aside(&self) -> &[SetAside] {
        &self.plan.set_aside
    }

    /// What was assumed in reading and typing the columns, and how to say otherwise.
    pub fn notes(&self) -> &[String] {
        self.plan.notes.texts()
    }

    /// The same notes, with their kinds and remedies as values.
    pub fn typed_notes(&self) -> &[Note] {
        self.plan.notes.typed()
    }

    pub(crate) fn given(&self) -> &[Given] {
        &self.plan.given
    }

    /// The distinct rows, with their weights.
    pub(crate) fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Each of the frame's rows with its weight, in the coding of some columns.
    pub(crate) fn unfolded(&self, columns: &[Column]) -> Result<Rows> {
        let rows = Encoder::new(columns, &self.frame)?.pack(0..self.n_rows());
        Ok(Rows { weights: self.plan.weights.clone(), ..rows })
    }

    pub(crate) fn sampling(&self) -> Option<&Sampling> {
        self.plan.sampling.as_ref()
    }

    pub(crate) fn predictors(&self) -> &Predictors {
        &self.plan.predictors
    }

    /// The weight of each of the frame's rows.
    pub(crate) fn row_weights(&self) -> Option<&[f64]> {
        self.plan.weights.as_deref()
    }
}
