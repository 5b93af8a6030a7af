//! What a file or a user says about a column, beyond its cells.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Cells, Word};
use crate::data::{Key, Lexicon, MOST_CATEGORIES, Value, is_gap_word, normalise};

/// Unordered categories with fewer rows than this for each may be names that were stored as categories.
pub(super) const ROWS_PER_CATEGORY: usize = 2;

#[derive(Debug, Clone, Default)]
pub(crate) struct Declared {
    /// What the column holds, in words.
    pub label: Option<String>,
    /// Another name that it answers to: the one that it has in a model which knew only one row of its header.
    pub alias: Option<String>,
    /// Its levels, from low to high.
    pub order: Option<Vec<String>>,
    /// It is an R factor, none of whose levels is taken for a missing code.
    pub is_factor: bool,
    /// That order only lists the levels: it is no scale.
    pub is_nominal: bool,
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
    /// Takes a column's cells for declared categories, so that only an empty one is a gap. Many categories without
    /// an order are judged like any text, because dates and keys are stored so to save memory.
    pub fn take_as_categories(&mut self, cells: &mut Cells) {
        let Cells::Coded(coded) = cells else { return };
        let coded = Arc::make_mut(coded);
        let gaps = coded.words.iter_mut().filter(|word| word.value == Value::Gap && !word.text.is_empty());
        gaps.for_each(|word| word.value = Value::Text);
        let most = MOST_CATEGORIES.min(coded.codes.len() / ROWS_PER_CATEGORY);
        self.is_labelled = self.order.is_some() || coded.answers().count() <= most;
    }

    /// The column's words, with the name of a model's level for each that stands for one by a declaration: the
    /// column's own, or that of the table that the model was fitted to.
    pub fn respell(&self, words: &[Word], levels: &[String]) -> Vec<Word> {
        let levels: HashSet<&str> = levels.iter().map(String::as_str).collect();
        let level = |name: &str| levels.contains(name).then(|| Word::new(name, Value::Text));
        let by_label = |one: &Labelled| level(&one.long_name()).or_else(|| level(&one.label));
        // A model of the bare codes may have levels that some labels look like, as where 1 is labelled `0`.
        let goes_by_codes = self.labelled.values().filter_map(|one| level(&one.code.text)).count()
            > self.labelled.values().filter_map(by_label).count();
        let labels: HashSet<&str> = self.labelled.values().map(|one| one.label.as_str()).collect();
        let respell = |word: &Word| match (word.value, self.labelled.get(&word.text)) {
            (Value::Gap, _) => level(&word.text).filter(|_| !self.is_labelled && is_gap_word(&word.text)),
            (_, Some(one)) if goes_by_codes => level(&one.code.text).or_else(|| by_label(one)),
            (_, Some(one)) if labels.contains(&*one.code.text) => {
                by_label(one).or_else(|| Some(Word::new(&one.label, Value::Text)))
            }
            (_, Some(one)) => by_label(one).or_else(|| level(&one.code.text)),
            // `1.000` is a thousand where commas mark decimals, but `01` is not `1` where both are levels.
            (_, None) => level(&normalise(&word.text)).filter(|level| {
                self.is_labelled || Key::new(&level.text, Value::of(&level.text)) == word.key()
            }),
        };
        // A model that has no level `NA` takes it for a gap, whatever this table declares.
        let as_written = |word: &Word| {
            let code = self.labelled.get(&word.text).map_or(word, |one| &one.code);
            let is_gap = word.value == Value::Text && is_gap_word(&code.text);
            Word::new(&word.text, if is_gap { Value::Gap } else { word.value })
        };
        words.iter().map(|word| respell(word).unwrap_or_else(|| as_written(word))).collect()
    }

    /// Whether a cell is one of the lexicon's missing codes, by its label or by its code.
    pub(super) fn is_missing(&self, lexicon: &Lexicon, text: &str, value: Value) -> bool {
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
