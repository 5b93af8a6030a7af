//! A frame whose columns have roles and types, packed for fitting.

use ndarray::ArrayView2;

use super::{Encoder, Given, Rows, guess::Plan};
use crate::{Column, Frame, Result, Roles, SetAside, message::Note};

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
        let rows = Encoder::new(&plan.columns, frame)?.pack(0..frame.n_rows());
        let rows = Rows { weights: plan.weights.clone(), ..rows }.distinct();
        Ok(Self { frame: frame.clone(), plan, rows })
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

    /// The weight of each of the frame's rows.
    pub(crate) fn row_weights(&self) -> Option<&[f64]> {
        self.plan.weights.as_deref()
    }
}
