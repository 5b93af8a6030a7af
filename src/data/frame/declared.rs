//! What a file or a user says about a column, beyond its cells.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Cells, Frame};
use crate::{
    Result,
    data::{
        Codes,
        lexicon::{Lexicon, Value},
        roles::find_all,
    },
};

#[derive(Debug, Clone, Default)]
pub(crate) struct Declared {
    /// What the column holds, in words.
    pub label: Option<String>,
    /// Its levels, from low to high.
    pub order: Option<Vec<String>>,
    /// What some of its numbers stand for.
    pub value_labels: Vec<(f64, String)>,
    /// Its cells are written as those labels, so it has levels however many there are.
    pub is_labelled: bool,
    /// It names the rows.
    pub is_index: bool,
    /// It came with the table to say something about the rows, and is fitted only on request.
    pub is_beside: bool,
    /// How many of the columns after it are its parts, which are fitted in its place.
    pub n_parts: usize,
    /// The user says that it lists ticked options.
    pub asks_split: bool,
    /// It lists ticked options, and each of them has a column.
    pub is_split: bool,
    /// Its zeros were blanks.
    pub is_tick: bool,
}

impl Declared {
    pub fn index() -> Self {
        Self { is_index: true, ..Self::default() }
    }
}

impl Frame {
    /// Makes some values gaps in the columns with these names, which may be ranges such as `A:F`. A value
    /// that has a label may be given by either.
    ///
    /// ```
    /// let frame = fabmix::Reader::new().read_from("age,income\n99,99\n".as_bytes())?;
    /// let frame = frame.with_missing(&["income"], ["99"])?;
    /// assert_eq!(frame.columns().map(|column| column.number(0)).collect::<Vec<_>>(), [Some(99.0), None]);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn with_missing(
        mut self,
        names: &[impl AsRef<str>],
        codes: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self> {
        let mut is_named = vec![false; self.names.len()];
        for name in names {
            find_all(&self, name.as_ref())?.into_iter().for_each(|index| is_named[index] = true);
        }
        let codes: Vec<String> = codes.into_iter().map(Into::into).collect();
        let columns =
            self.names.iter().zip(is_named).filter(|pair| pair.1).map(|pair| pair.0.clone()).collect();
        let codes = Codes { columns, codes };
        self.recipe_mut().missing_in.push(codes.clone());
        Ok(codes.make_gaps(self))
    }

    /// Whether any number but 0 counts as 1 in the columns that are fitted. The cells stay as they were read, because
    /// only the roles tell those columns from labels, weights and identifiers, which keep their numbers.
    pub fn binarise(mut self, binarise: bool) -> Self {
        self.recipe_mut().binarises = binarise;
        self
    }

    /// Makes the lexicon's missing codes gaps, in the columns at some positions.
    pub(crate) fn with_gaps(mut self, lexicon: &Lexicon, applies: impl Fn(usize) -> bool + Sync) -> Self {
        let columns = self.cells.par_iter_mut().zip(&self.declared).enumerate();
        columns.filter(|(index, _)| lexicon.has_codes() && applies(*index)).for_each(
            |(_, (cells, declared))| {
                let labels =
                    declared.value_labels.iter().filter(|(_, label)| lexicon.is_code(label, Value::Text));
                let labelled: Vec<Value> = labels.map(|&(number, _)| Value::Number(number)).collect();
                Arc::make_mut(cells)
                    .make_gaps(|text, value| lexicon.is_code(text, value) || labelled.contains(&value));
            },
        );
        self
    }

    pub(crate) fn replace(&mut self, index: usize, cells: Cells) {
        self.cells[index] = Arc::new(cells);
    }
}
