//! What a file or a user says about a column, beyond its cells.

use std::{borrow::Cow, sync::Arc};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Cells, Frame, Word};
use crate::{
    Result,
    data::{
        Codes,
        guess::MOST_CATEGORIES,
        lexicon::{Key, Lexicon, Value, is_gap_word, normalise},
        roles::find_all,
    },
};

/// Unordered categories with fewer rows than this for each may be names that were stored as categories.
const ROWS_PER_CATEGORY: usize = 2;

#[derive(Debug, Clone, Default)]
pub(crate) struct Declared {
    /// What the column holds, in words.
    pub label: Option<String>,
    /// Another name that it answers to: the one that it has in a model which knew only one row of its header.
    pub alias: Option<String>,
    /// Its levels, from low to high.
    pub order: Option<Vec<String>>,
    /// What some of its numbers stand for.
    pub value_labels: Vec<(f64, String)>,
    /// Its cells are the names of declared levels. Each is a level as it is written, whatever it looks like.
    pub is_labelled: bool,
    /// What the file holds for each of those names, if they come from value labels.
    pub labelled: HashMap<Box<str>, Labelled>,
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

/// A value of an SPSS or Stata file. One that has no label has its code for one.
#[derive(Debug, Clone)]
pub(crate) struct Labelled {
    pub code: Word,
    pub label: String,
}

impl Labelled {
    /// The level's name where another has the same label.
    pub fn long_name(&self) -> String {
        format!("{} ({})", self.label, self.code.text)
    }
}

impl Declared {
    pub fn index() -> Self {
        Self { is_index: true, ..Self::default() }
    }

    /// Takes a column's cells for declared categories, so that only an empty one is a gap. Many categories without
    /// an order are judged like any text, because dates and keys are stored so to save memory.
    pub fn take_as_categories(&mut self, cells: &mut Cells) {
        let Cells::Coded(coded) = cells else { return };
        let gaps = coded.words.iter_mut().filter(|word| word.value == Value::Gap && !word.text.is_empty());
        gaps.for_each(|word| word.value = Value::Text);
        let n_levels = coded.words.iter().filter(|word| word.value != Value::Gap).count();
        self.is_labelled =
            self.order.is_some() || n_levels <= MOST_CATEGORIES.min(coded.codes.len() / ROWS_PER_CATEGORY);
    }

    /// The column's words, with the name of a model's level for each that stands for one by a declaration: the
    /// column's own, or that of the table that the model was fitted to.
    pub fn respell<'a>(&self, words: &'a [Word], levels: &[String]) -> Cow<'a, [Word]> {
        let lexicon = Lexicon::default();
        let levels: HashSet<&str> = levels.iter().map(String::as_str).collect();
        let level =
            |name: &str| levels.contains(name).then(|| Word { text: name.into(), value: Value::Text });
        let by_label = |one: &Labelled| level(&one.long_name()).or_else(|| level(&one.label));
        // A model of the bare codes may have levels that some labels look like, as where 1 is labelled `0`.
        let goes_by_codes = self.labelled.values().filter_map(|one| level(&one.code.text)).count()
            > self.labelled.values().filter_map(by_label).count();
        let labels: HashSet<&str> = self.labelled.values().map(|one| one.label.as_str()).collect();
        let of_labelled = |one: &Labelled| {
            let code = &one.code.text;
            if goes_by_codes {
                level(code).or_else(|| by_label(one))
            } else if labels.contains(&**code) {
                by_label(one).or_else(|| Some(Word { text: one.label.as_str().into(), value: Value::Text }))
            } else {
                by_label(one).or_else(|| level(code))
            }
        };
        let respell = |word: &Word| match (word.value, self.labelled.get(&word.text)) {
            (Value::Gap, _) => level(&word.text).filter(|_| !self.is_labelled && is_gap_word(&word.text)),
            (_, Some(one)) => of_labelled(one),
            // `1.000` is a thousand where commas mark decimals, but `01` is not `1` where both are levels.
            (value, None) => level(&normalise(&word.text)).filter(|level| {
                self.is_labelled
                    || Key::new(&level.text, lexicon.value(&level.text)) == Key::new(&word.text, value)
            }),
        };
        let mut all = Cow::Borrowed(words);
        for (position, word) in words.iter().enumerate() {
            // A model that has no level `NA` takes it for a gap, whatever this table declares.
            let code = self.labelled.get(&word.text).map_or(word, |one| &one.code);
            let gap = || {
                let is_gap = word.value == Value::Text && is_gap_word(&code.text);
                is_gap.then(|| Word { value: Value::Gap, ..word.clone() })
            };
            if let Some(other) = respell(word).or_else(gap) {
                all.to_mut()[position] = other;
            }
        }
        all
    }

    /// Whether a cell is one of the lexicon's missing codes, by its label or by its code.
    fn is_missing(&self, lexicon: &Lexicon, text: &str, value: Value) -> bool {
        // A number that is both a code and the label of another code means the code.
        let is_named = |label: &str| {
            let value = lexicon.plain_value(label);
            let is_a_code = value != Value::Text && self.labelled.values().any(|one| one.code.value == value);
            !is_a_code && lexicon.is_code(label, value)
        };
        match self.labelled.get(text) {
            Some(Labelled { code, label }) => {
                lexicon.is_code(&code.text, code.value) || is_named(label) || is_named(text)
            }
            None => lexicon.is_code(text, value),
        }
    }
}

impl Frame {
    /// As [`Self::push_labels`], for categories that were declared, as in a pandas `category`. Each is a level as it
    /// is written, even `NA` or `5%`. If they are `ordered`, the levels keep that order, and of two the second
    /// counts as 1.
    ///
    /// ```
    /// let levels = ["small".into(), "NA".into()];
    /// let frame = fabmix::Frame::new(3).push_categories("size", &levels, true, [Some(1), Some(0), None])?;
    /// let table = fabmix::Table::new(&frame, &fabmix::Roles::new())?;
    /// assert_eq!(table.columns()[0].levels(), levels);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn push_categories(
        self,
        name: impl AsRef<str>,
        levels: &[String],
        ordered: bool,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let mut cells = self.collect_labels(name.as_ref(), levels, codes)?;
        let order = ordered.then(|| levels.iter().map(|level| normalise(level)).collect());
        let mut declared = Declared { order, ..Declared::default() };
        declared.take_as_categories(&mut cells);
        self.push_declared(name.as_ref(), cells, declared)
    }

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
                Arc::make_mut(cells).make_gaps(|text, value| {
                    declared.is_missing(lexicon, text, value) || labelled.contains(&value)
                });
            },
        );
        self
    }

    pub(crate) fn replace(&mut self, index: usize, cells: Cells) {
        self.cells[index] = Arc::new(cells);
    }
}
