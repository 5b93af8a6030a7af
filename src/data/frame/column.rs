//! A view of one column of a frame.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{Cells, Coded, Frame, Word};
use crate::{
    Error, Place,
    data::{lexicon::Value, wording::quote},
    message::Message,
};

/// One column of a [`Frame`].
#[derive(Debug, Clone, Copy)]
pub struct FrameColumn<'a> {
    pub(super) frame: &'a Frame,
    pub(super) name: &'a str,
    pub(super) cells: &'a Cells,
}

impl<'a> FrameColumn<'a> {
    /// The name in the table's header.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// A cell as it was written, without the spaces around it. `None` for a gap or past the last row.
    pub fn text(&self, row: usize) -> Option<Cow<'a, str>> {
        (row < self.n_rows() && self.value(row) != Value::Gap).then(|| self.cells.written(row))
    }

    /// Like [`Self::text`], but a gap comes back as it was written too, so that the identifier `99`
    /// survives the missing code 99.
    pub fn written(&self, row: usize) -> Cow<'a, str> {
        if row < self.n_rows() { self.cells.written(row) } else { Cow::Borrowed("") }
    }

    /// A cell's number. `None` for text, for a gap or past the last row.
    #[inline]
    pub fn number(&self, row: usize) -> Option<f64> {
        if row < self.n_rows() { self.value(row).number() } else { None }
    }

    #[inline(always)]
    pub(crate) fn value(&self, row: usize) -> Value {
        self.cells.value(row)
    }

    pub(crate) fn cells(&self) -> &'a Cells {
        self.cells
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.frame.n_rows
    }

    /// The column as codes. It ends early, at the row that would bring more than `most` spellings.
    pub(crate) fn coded(&self, most: usize) -> Cow<'a, Coded> {
        let mut coded = Coded::default();
        match self.cells {
            Cells::Coded(coded) => return Cow::Borrowed(coded),
            Cells::Ones(ones) => {
                coded.words = Word::zero_and_one();
                let mut ones = ones.iter().peekable();
                for row in 0..self.n_rows() {
                    coded.codes.push(ones.next_if_eq(&&(row as u32)).is_some().into());
                }
            }
            Cells::Listed(_) => {
                let mut known = HashMap::default();
                for row in 0..self.n_rows() {
                    let code = *known.entry(self.written(row)).or_insert_with_key(|text| {
                        coded.words.push(Word { text: text.as_ref().into(), value: self.value(row) });
                        coded.words.len() - 1
                    });
                    if code == most {
                        break;
                    }
                    coded.codes.push(code);
                }
            }
        }
        Cow::Owned(coded)
    }

    pub(crate) fn place(&self, row: usize) -> Place {
        Place { column: Some(self.name.to_owned()), ..self.frame.place(row) }
    }

    /// An error that quotes a cell and goes on with `problem`.
    pub(crate) fn fault(&self, row: usize, problem: impl Into<Message>) -> Error {
        Error::data(self.place(row), message![quote(&self.written(row)), " ", problem])
    }
}
