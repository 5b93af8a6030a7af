//! Recognises columns that label rows instead of measuring them: identifiers, dates and free text.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, HashSet};

use super::{
    MOST_CATEGORIES, Reason, Weighted,
    keys::{is_long_key, is_named_as_amount, words_of},
    levels::{Levels, is_zero_padded},
};
use crate::{FrameColumn, limits};

const FEW_REMARKS: f64 = 0.25;
const MONTHS: &str = "january february march april may june july august september october november december";
/// Whole numbers this large are keys, not amounts.
const LONG_KEY: f64 = 1e17;
/// In this many rows, whole numbers that only ever rise are more likely a key than a measurement.
pub(super) const FEWEST_RISING: usize = 50;
/// The most, as a share of their range, by which the quartiles of such keys are out of place.
const UNEVEN: f64 = 0.08;

/// Why a column with many numbers is no measurement, if it is none.
pub(super) fn of_numbers(cells: Weighted<'_>) -> Option<Reason> {
    if !cells.is_whole() {
        return None;
    }
    let column = cells.column;
    let all_within = |range: std::ops::Range<f64>| cells.numbers().all(|(number, _)| range.contains(&number));
    let says_date = words_of(column.name()).iter().any(|word| word == "date");
    // Spreadsheets count days from 1900; others write 20240131.
    if says_date && (all_within(15_000.0..80_000.0) || all_within(19_000_101.0..21_000_101.0)) {
        return Some(Reason::Dates);
    }
    let is_padded =
        |fewest| column.cells().has_number_spelled(|text| text.len() >= fewest && is_zero_padded(text));
    // An hour or a day of the month is padded too.
    let is_key = if is_padded(2) {
        !all_within(0.0..32.0) || is_padded(3) || names_its_rows(cells)
    } else {
        all_within(LONG_KEY..1e20)
            || (!is_named_as_amount(column) && (is_long_key(cells) || rises_evenly(cells)))
            || (is_counter(column) && names_its_rows(cells))
    };
    (is_key && !cells.is_needed).then_some(Reason::Identifier)
}

/// Whether the numbers rise in every row, as those of a register do from which some rows were taken. A sorted
/// measurement crowds in its middle or at one end.
fn rises_evenly(cells: Weighted<'_>) -> bool {
    let numbers = || cells.numbers().map(|(number, _)| number);
    if !numbers().is_sorted_by(|one, next| one < next) {
        return false;
    }
    let sorted: Vec<f64> = numbers().collect();
    let is_in_place = |quarters: usize| {
        let (low, high, last) = (sorted[0], sorted[sorted.len() - 1], sorted.len() - 1);
        ((sorted[quarters * last / 4] - low) / (high - low) - quarters as f64 / 4.0).abs() < UNEVEN
    };
    sorted.len() >= FEWEST_RISING && (1..4).all(is_in_place)
}

/// Whether the column numbers the rows, from any start.
pub(super) fn counts_rows(column: FrameColumn<'_>) -> bool {
    let follows = |row| column.number(row).is_some_and(|number| column.number(row - 1) == Some(number - 1.0));
    column.n_rows() > MOST_CATEGORIES && (1..column.n_rows()).all(follows)
}

/// Whether the values count up by one where they first appear, or are a shuffled run of whole numbers.
fn is_counter(column: FrameColumn<'_>) -> bool {
    // Cells are taken as written, because a missing code may have caught one of them.
    let number = |row| column.number(row).or_else(|| column.written(row).parse().ok());
    let numbers = || (0..column.n_rows()).filter_map(number);
    let first = numbers().next().unwrap_or(0.0);
    let counts_up = numbers()
        .try_fold(first, |top, number| (first..=top + 1.0).contains(&number).then(|| top.max(number)));
    let is_shuffled_run = || {
        let mut seen = vec![false; column.n_rows() + 1];
        numbers().all(|number| {
            number >= 0.0 && seen.get_mut(number as usize).is_some_and(|seen| !std::mem::replace(seen, true))
        }) && seen.iter().filter(|&&seen| seen).count() == column.n_rows()
    };
    counts_up.is_some() || is_shuffled_run()
}

/// Whether rows that agree in this column agree in all. Unlike "all distinct", this still holds
/// when a row is repeated.
pub(super) fn names_its_rows(cells: Weighted<'_>) -> bool {
    /// This many values that name their rows are proof enough.
    const ENOUGH: usize = 100_000;
    let mut first_rows = HashMap::default();
    cells.rows().filter_map(|row| Some((row, cells.column.text(row)?))).take(ENOUGH).all(|(row, value)| {
        let first = *first_rows.entry(value).or_insert(row);
        first == row || cells.peers.iter().all(|peer| peer.written(first) == peer.written(row))
    })
}

/// Why a column of text is not categorical, if it is not.
pub(super) fn of_text(cells: Weighted<'_>, levels: &Levels) -> Option<Reason> {
    if levels.mostly(is_date) {
        return Some(Reason::Dates);
    }
    let n_levels = levels.len();
    // Few rows have a remark, and hardly two the same.
    let answered: f64 = levels.levels.iter().map(|level| level.weight).sum();
    if n_levels > 1
        && answered < (2.0 * n_levels as f64).min(FEW_REMARKS * cells.total_weight)
        && levels.complete
    {
        return Some(Reason::FreeText);
    }
    let is_too_varied = if !levels.complete || n_levels > limits::LEVELS {
        true
    } else if n_levels > MOST_CATEGORIES {
        let is_rare = cells.total_weight < 2.0 * n_levels as f64;
        is_rare || (!cells.is_needed && !has_distinct_rows(cells, 2 * n_levels))
    } else {
        n_levels > 2
            && !cells.is_needed
            && cells.total_weight < 3.0 * n_levels as f64
            && names_its_rows(cells)
    };
    let is_prose = || levels.mostly(|text| text.split_whitespace().count() > 4);
    // A few namesakes do not stop names from being identifiers.
    let identifies = || cells.total_weight < 1.1 * n_levels as f64 || names_its_rows(cells);
    is_too_varied.then(|| if !is_prose() && identifies() { Reason::Identifier } else { Reason::FreeText })
}

/// Whether at least `wanted` of the rows that answer this column differ from each other.
fn has_distinct_rows(cells: Weighted<'_>, wanted: usize) -> bool {
    let mut seen = HashSet::default();
    cells.rows().filter(|&row| cells.column.text(row).is_some()).any(|row| {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        cells.peers.iter().for_each(|peer| peer.written(row).hash(&mut hasher));
        seen.insert(hasher.finish()) && seen.len() >= wanted
    })
}

/// Recognises `2024-01-31`, `31.01.24`, `1/31/2024 9:30`, `31 Jan 2024`, `2024-01` and `09:30`,
/// but not a band such as `18-24`.
fn is_date(text: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let numbers: Vec<&str> =
        text.split(|character| !is_digit(character)).filter(|run| !run.is_empty()).collect();
    let lengths: Vec<usize> = numbers.iter().map(|number| number.len()).collect();
    let marks = text.replace(is_digit, "");
    let is_month = |word: &String| word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(word));
    match lengths[..] {
        [4, 1 | 2, 1 | 2, ..] | [1 | 2, 1 | 2, 2 | 4, ..]
            if ["--", "//", ".."].iter().any(|pair| marks.starts_with(pair)) =>
        {
            true
        }
        [4, 2] if marks == "-" => numbers[1] <= "12",
        [1 | 2, 2, ..] if marks.starts_with(':') => true,
        _ => {
            lengths.iter().any(|length| matches!(length, 2 | 4))
                && words_of(text).iter().take(2).any(is_month)
        }
    }
}
