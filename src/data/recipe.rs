//! How a model's table was read. The model keeps it, so that new rows are read alike.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Coding,
    guess::{gap_notes, is_far_code},
    lexicon::Lexicon,
    match_columns,
    read::FileLayout,
    ticks::{self, Split},
};
use crate::{Column, ColumnType, Frame, Result};

/// A new number can be a code for a gap from this many standard deviations on.
pub(super) const FAR_SCALES: f64 = 8.0;

/// The default changes nothing, and is the recipe of a model from a file of format 1 or 2.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub layout: FileLayout,
    /// The codes that were given for a gap in every column.
    pub missing: Vec<String>,
    /// Those that were given for some columns.
    pub missing_in: Vec<Codes>,
    /// Those that stood apart from their columns. `None` if such codes are values.
    pub found: Option<Vec<Codes>>,
    /// For each column with a long tail, the standard deviations that its values reached from its mean.
    pub reaches: Vec<(String, f64)>,
    pub binarises: bool,
    pub splits: Vec<Split>,
    pub boxes: Vec<String>,
    /// Whether blank lists and boxes are gaps in a row that has no other answer.
    pub ticks_need_answers: bool,
    /// The rest are the roles that a refit gives its table.
    pub weights: Option<String>,
    pub truth: Option<String>,
    pub described: Vec<(String, Option<ColumnType>)>,
    pub orders: Vec<(String, Vec<String>)>,
}

/// Values that are gaps in some columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Codes {
    pub columns: Vec<String>,
    pub codes: Vec<String>,
}

impl Codes {
    /// Puts the columns that have the same codes together.
    pub fn gather<'a>(by_column: impl IntoIterator<Item = (&'a str, Vec<f64>)>) -> Vec<Self> {
        let mut sets = Vec::<Self>::new();
        for (name, codes) in by_column.into_iter().filter(|(_, codes)| !codes.is_empty()) {
            let codes: Vec<String> = codes.iter().map(f64::to_string).collect();
            match sets.iter_mut().find(|set| set.codes == codes) {
                Some(set) => set.columns.push(name.to_owned()),
                None => sets.push(Self { columns: vec![name.to_owned()], codes }),
            }
        }
        sets
    }

    pub fn make_gaps(&self, frame: Frame) -> Frame {
        let named: foldhash::HashSet<usize> =
            self.columns.iter().filter_map(|name| frame.position(name)).collect();
        frame.with_gaps(&Lexicon::new(None, &self.codes), |index| named.contains(&index))
    }
}

impl Recipe {
    /// A frame as the model's own was when it was fitted. `columns` are the model's.
    pub fn apply<'a>(self: &Arc<Self>, frame: &'a Frame, columns: &[Column]) -> Result<Cow<'a, Frame>> {
        if **self == Self::default() || Arc::ptr_eq(self, frame.recipe()) {
            return Ok(Cow::Borrowed(frame));
        }
        let frame = self.rows(self.cells(frame.clone(), columns)?, columns);
        let keeps_codes = frame.keeps_codes() || self.found.is_none();
        Ok(Cow::Owned(frame.keep_codes(keeps_codes).with_recipe(self.clone())))
    }

    /// The step that looks across a row.
    pub(super) fn rows(&self, frame: Frame, columns: &[Column]) -> Frame {
        if self.ticks_need_answers { ticks::without_ticks_in_empty_rows(frame, columns) } else { frame }
    }

    /// The steps that look at one column at a time.
    pub(super) fn cells(&self, frame: Frame, columns: &[Column]) -> Result<Frame> {
        let binarises = self.binarises || frame.recipe().binarises;
        let mut frame =
            frame.binarise(binarises).with_gaps(&Lexicon::new(Some(b'.'), &self.missing), |_| true);
        frame = self.missing_in.iter().fold(frame, |frame, codes| codes.make_gaps(frame));
        frame = ticks::blanks_as_zeros(ticks::split(frame, &self.splits)?, &self.boxes);
        if let Some(found) = self.found.as_ref().filter(|_| !frame.keeps_codes()) {
            frame = found.iter().fold(frame, |frame, codes| codes.make_gaps(frame));
            let far = self.far_codes(&frame, columns);
            let notes: Vec<_> = gap_notes(&frame, &far).collect();
            frame = far.iter().fold(frame, |frame, codes| codes.make_gaps(frame)).with_notes(notes);
        }
        Ok(frame)
    }

    /// The usual codes that lie far beyond anything that was fitted. Each cell is judged by itself, so that a row's
    /// group does not depend on the rows that come with it.
    fn far_codes(&self, frame: &Frame, columns: &[Column]) -> Vec<Codes> {
        let far = |(column, index): (&Column, Option<usize>)| {
            let Coding::Gaussian { center, scale } = column.coding else { return None };
            let cells = frame.column_at(index?);
            let reach = self.reaches.iter().find(|reach| reach.0 == column.name).map_or(0.0, |reach| reach.1);
            let limit = FAR_SCALES.max(2.0 * reach) * scale;
            let mut codes = cells.cells().fold_numbers(frame.n_rows(), Vec::new(), |mut codes, _, number| {
                if (number - center).abs() > limit && is_far_code(cells, number) && !codes.contains(&number) {
                    codes.push(number);
                }
                codes
            });
            codes.sort_by(f64::total_cmp);
            Some((cells.name(), codes))
        };
        Codes::gather(columns.iter().zip(match_columns(columns, frame)).filter_map(far))
    }

    /// With what was said about a later table, whose own layout it has.
    pub(super) fn and(&self, later: &Self) -> Self {
        fn union<T: Clone + PartialEq>(first: &[T], second: &[T]) -> Vec<T> {
            first.iter().chain(second.iter().filter(|one| !first.contains(one))).cloned().collect()
        }
        Self {
            layout: later.layout.clone(),
            missing: union(&self.missing, &later.missing),
            missing_in: union(&self.missing_in, &later.missing_in),
            binarises: self.binarises || later.binarises,
            ..self.clone()
        }
    }
}
