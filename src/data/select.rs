//! Columns and labels of a frame, by what users call them.

use foldhash::HashMap;

use super::{lexicon::Key, roles::find_all};
use crate::{Frame, FrameColumn, Result};

impl Frame {
    /// The columns with these names, which may be ranges such as `A:F`.
    pub fn select(&self, names: &[impl AsRef<str>]) -> Result<Vec<FrameColumn<'_>>> {
        let positions = names.iter().map(|name| find_all(self, name.as_ref())).collect::<Result<Vec<_>>>()?;
        Ok(positions.into_iter().flatten().map(|position| self.column_at(position)).collect())
    }
}

/// A column read as labels, however many there are. Spellings of one value are one label.
pub(crate) struct Labels<'a> {
    /// Each label as it was first spelled.
    pub names: Vec<String>,
    coded: std::borrow::Cow<'a, super::frame::Coded>,
    by_spelling: Vec<Option<usize>>,
}

impl<'a> Labels<'a> {
    pub fn new(column: FrameColumn<'a>) -> Self {
        let (coded, mut names, mut known) = (column.coded(usize::MAX), Vec::new(), HashMap::default());
        let label = |word: &super::frame::Word| {
            let new_label = || {
                names.push(word.text.to_string());
                names.len() - 1
            };
            (word.value != super::lexicon::Value::Gap)
                .then(|| *known.entry(Key::new(&word.text, word.value)).or_insert_with(new_label))
        };
        Self { by_spelling: coded.words.iter().map(label).collect(), names, coded }
    }

    /// The position in `names` of a row's label, or `None` for a gap.
    pub fn of(&self, row: usize) -> Option<usize> {
        self.by_spelling[self.coded.codes.get(row)]
    }
}
