//! A column as the guess sees it: with row weights, and without the rows that weigh nothing.

use roaring::RoaringBitmap;

use super::MOST_CATEGORIES;
use crate::{
    Error, FrameColumn, Place, Result,
    data::{frame::Cells, lexicon::Value, wording::count},
};

#[derive(Clone, Copy)]
pub(super) struct Weighted<'a> {
    pub column: FrameColumn<'a>,
    pub weights: Option<&'a [f64]>,
    pub total_weight: f64,
    /// The columns in which two rows must agree to be repeats: all but the weights.
    pub peers: &'a [FrameColumn<'a>],
    /// Nothing else could be fitted, so this column is an identifier only if that is beyond doubt.
    pub is_needed: bool,
}

impl Weighted<'_> {
    #[inline]
    pub fn weight(self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub fn weight_of(self, rows: &RoaringBitmap) -> f64 {
        self.weights.map_or(rows.len() as f64, |weights| rows.iter().map(|row| weights[row as usize]).sum())
    }

    pub fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.column.n_rows()).filter(move |&row| self.weight(row) > 0.0)
    }

    /// Each number, with its weight.
    pub fn numbers(self) -> impl Iterator<Item = (f64, f64)> {
        self.rows().filter_map(move |row| Some((self.column.value(row).number()?, self.weight(row))))
    }

    /// As a fold of [`Self::numbers`], but several times as fast.
    #[inline]
    pub fn fold_numbers<T>(self, start: T, mut step: impl FnMut(T, f64, f64) -> T) -> T {
        self.column.cells().fold_numbers(self.column.n_rows(), start, |state, row, number| {
            match self.weight(row) {
                0.0 => state,
                weight => step(state, number, weight),
            }
        })
    }

    /// The least number and the greatest.
    pub fn range(self) -> (f64, f64) {
        let widen = |(low, high): (f64, f64), number: f64, _| (low.min(number), high.max(number));
        self.fold_numbers((f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    pub fn text_rows(self) -> impl Iterator<Item = usize> {
        self.column.cells().text_rows(self.column.n_rows()).filter(move |&row| self.weight(row) > 0.0)
    }

    pub fn is_whole(self) -> bool {
        let is_whole = |number: f64| number.fract() == 0.0;
        let all_words_are = match self.column.cells() {
            Cells::Coded(coded) => coded.words.iter().filter_map(|word| word.value.number()).all(is_whole),
            Cells::Ones(_) => true,
            Cells::Listed(_) => false,
        };
        all_words_are || self.numbers().all(|(number, _)| is_whole(number))
    }

    /// Whether there are too many distinct numbers for a categorical column.
    pub fn has_many_numbers(self) -> bool {
        let could_have = match self.column.cells() {
            Cells::Coded(coded) => {
                coded.words.iter().filter_map(|word| word.value.number()).count() > MOST_CATEGORIES
            }
            Cells::Ones(_) => false,
            Cells::Listed(_) => true,
        };
        let mut seen = Vec::new();
        could_have
            && self.numbers().any(|(number, _)| {
                if !seen.contains(&number) {
                    seen.push(number);
                }
                seen.len() > MOST_CATEGORIES
            })
    }
}

/// A gap is 0 here. It is allowed only in an empty row, which [`check_filled`] sees to once those are known.
pub(crate) fn read_each_weight(column: FrameColumn<'_>) -> Result<Vec<f64>> {
    let weight = |row| match column.number(row) {
        Some(weight) if weight >= 0.0 => Ok(weight),
        _ if column.text(row).is_none() => Ok(0.0),
        _ => Err(column.fault(row, "is not a weight; give a number from 0 up")),
    };
    (0..column.n_rows()).map(weight).collect()
}

/// Checks that a column of weights, clusters or strata has no gap but in the `empty` rows, which are ascending.
pub(crate) fn check_filled(column: FrameColumn<'_>, noun: &str, empty: &[usize]) -> Result<()> {
    let is_lacking = |row: &usize| column.value(*row) == Value::Gap && empty.binary_search(row).is_err();
    let mut gaps = (0..column.n_rows()).filter(is_lacking);
    let Some(first) = gaps.next() else { return Ok(()) };
    let remedy = if noun == "weight" { "give one, or 0 to leave the row out" } else { "give every row one" };
    let rows = count(gaps.count() + 1, "row");
    Err(Error::data(column.place(first), format!("the {noun} is missing ({rows}); {remedy}")))
}

/// The weights of a whole table, whose sum must be usable too.
pub(crate) fn read_weights(column: FrameColumn<'_>) -> Result<Vec<f64>> {
    let weights = read_each_weight(column)?;
    let problem = match weights.iter().sum::<f64>() {
        0.0 => "every weight is zero; give some rows a weight",
        1e18.. => "the weights add up to more rows than can be counted; rescale them",
        _ => return Ok(weights),
    };
    Err(Error::data(Place { column: Some(column.name().into()), ..Place::default() }, problem))
}

pub(crate) fn weigh_nothing(weights: &mut Option<Vec<f64>>, rows: &[usize], n_rows: usize) {
    for &row in rows {
        weights.get_or_insert_with(|| vec![1.0; n_rows])[row] = 0.0;
    }
}
