//! Notes on columns that are fitted as guessed, though the user may have meant something else.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashSet;

use super::{MOST_CATEGORIES, Weighted, labels::FEWEST_RISING};
use crate::{
    Column, ColumnType, FrameColumn,
    data::{
        Coding,
        encoder::is_zero_and_one,
        lexicon::fold,
        wording::{list, quote},
    },
    message::{Note, Remedy, Setting},
};

const FREQUENCIES: [&str; 5] = ["freq", "frequency", "count", "counts", "n"];
const WEIGHTS: [&str; 4] = ["weight", "weights", "wt", "wgt"];
const LABELS: [&str; 9] =
    ["class", "target", "label", "labels", "truth", "cluster", "species", "group", "component"];
/// This many columns may be a vocabulary.
const FEWEST_WORDS: usize = 100;

/// Frequencies of rows that fill few of the possible cells are mostly small. Weights are not, if their median is above this.
const LARGEST_FREQUENCY: f64 = 10.0;
/// A table with fewer rows than this, or with rows for this share of the possible cells and no more rows than cells, may
/// be a cross-table of any size.
const FEWEST_RESPONDENTS: usize = 50;
const FILLED: f64 = 0.25;
const FEWEST_CELLS: f64 = 4.0;

/// A fitted column.
pub(super) struct Fitted<'a> {
    pub column: &'a Column,
    pub cells: Weighted<'a>,
    pub is_guessed: bool,
}

impl Fitted<'_> {
    fn is_named(&self, names: &[&str]) -> bool {
        names.contains(&fold(self.column.name()).as_str())
    }

    fn is_bit(&self) -> bool {
        is_zero_and_one(self.column.levels())
    }

    fn could_weigh(&self) -> bool {
        self.cells.rows().all(|row| self.cells.column.number(row).is_some_and(|number| number >= 0.0))
    }

    fn is_whole_gaussian(&self) -> bool {
        self.is_guessed && self.column.column_type() == ColumnType::Gaussian && self.cells.is_whole()
    }
}

/// For a column that was given as frequencies.
pub(super) fn sampling(weights: FrameColumn<'_>, fitted: &[Fitted<'_>]) -> Option<Note> {
    let cells = fitted.first()?.cells;
    let (n_rows, n_large) = cells.rows().fold((0, 0), |(all, large), row| {
        (all + 1, large + usize::from(cells.weight(row) > LARGEST_FREQUENCY))
    });
    let n_levels = |one: &Fitted<'_>| Some(one.column.levels().len() as f64).filter(|&count| count > 0.0);
    let n_cells = fitted.iter().map(n_levels).product::<Option<f64>>().unwrap_or(f64::INFINITY);
    let is_cross_table =
        n_rows < FEWEST_RESPONDENTS || (FILLED * n_cells..=n_cells).contains(&(n_rows as f64));
    let sign = if cells.rows().any(|row| cells.weight(row).fract() != 0.0) {
        "they are not whole numbers".to_owned()
    } else {
        (2 * n_large > n_rows && !is_cross_table)
            .then(|| format!("they make {n_rows} rows count as {}", cells.total_weight))?
    };
    Some(note!(
        Survey,
        format!(
            "The weights are taken as frequencies, but {sign}; if they are a survey's, that gives too many groups, so pass "
        ),
        Setting::SamplingWeights.to(weights.name()),
        "."
    ))
}

pub(super) fn frequency(fitted: &[Fitted<'_>]) -> Option<Note> {
    let by_name = fitted.iter().find(|one| {
        one.is_guessed
            && (one.is_named(&FREQUENCIES) || one.is_named(&WEIGHTS))
            && !one.is_bit()
            && one.could_weigh()
    });
    let name = by_name.or_else(|| beside_distinct_rows(fitted))?.column.name();
    Some(note!(
        ColumnRole,
        quote(name),
        " is fitted as a variable; if it says how often each row occurs, pass ",
        Setting::Weights.to(name),
        "."
    ))
}

/// The only column that is not discrete, if it holds counts and no two rows agree in the others.
fn beside_distinct_rows<'a>(fitted: &'a [Fitted<'a>]) -> Option<&'a Fitted<'a>> {
    let (numeric, discrete): (Vec<_>, Vec<_>) = fitted.iter().partition(|one| one.column.levels().is_empty());
    let [only] = numeric[..] else { return None };
    (only.is_whole_gaussian() && only.could_weigh() && has_distinct_rows(only.cells, &discrete))
        .then_some(only)
}

fn has_distinct_rows(cells: Weighted<'_>, columns: &[&Fitted<'_>]) -> bool {
    let mut seen = HashSet::default();
    let is_new = |row| {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        columns.iter().for_each(|one| one.cells.column.written(row).hash(&mut hasher));
        seen.insert(hasher.finish())
    };
    cells.rows().take(1_000_000 / (columns.len() + 1)).all(is_new)
}

/// The frequencies of a cross-table: a column that is called so, where each row is another cell of the other columns.
/// So many cells are filled that rows of respondents would repeat.
pub(super) fn cross_table(fitted: &[Fitted<'_>]) -> Option<String> {
    let (named, others): (Vec<_>, Vec<_>) = fitted.iter().partition(|one| one.is_named(&FREQUENCIES));
    let [only] = named[..] else { return None };
    let n_cells: f64 = others.iter().map(|one| one.column.levels().len() as f64).product();
    let n_rows = only.cells.rows().count() as f64;
    let is_filled = others.len() > 1 && n_cells > 0.0 && n_rows >= (FILLED * n_cells).max(FEWEST_CELLS);
    let are_counts = only.is_guessed && !only.is_bit() && only.cells.is_whole() && only.could_weigh();
    (is_filled && are_counts && has_distinct_rows(only.cells, &others)).then(|| only.column.name().to_owned())
}

pub(super) fn label(fitted: &[Fitted<'_>]) -> Option<Note> {
    // In the midst of a wide table, a 0/1 column called `class` is a word like the others.
    let is_word = |index: usize| {
        fitted.len() >= FEWEST_WORDS
            && (1..fitted.len() - 1).contains(&index)
            && fitted[index - 1..=index + 1].iter().all(Fitted::is_bit)
    };
    let index = (0..fitted.len()).find(|&index| fitted[index].is_named(&LABELS) && !is_word(index))?;
    let name = fitted[index].column.name();
    Some(note!(
        ColumnRole,
        quote(name),
        " is fitted as a variable; if it holds known labels, pass ",
        Setting::Truth.to(name),
        "."
    ))
}

pub(super) fn rising(fitted: &[Fitted<'_>]) -> Option<Note> {
    let rises = |one: &&Fitted<'_>| {
        let numbers = || one.cells.numbers().map(|(number, _)| number);
        one.is_whole_gaussian()
            && numbers().is_sorted_by(|one, next| one < next)
            && numbers().count() >= FEWEST_RISING
    };
    let name = fitted.iter().find(rises)?.column.name();
    Some(note!(
        ColumnRole,
        quote(name),
        " rises in every row and is fitted as a variable; if it identifies rows, pass ",
        Setting::Id.to(name),
        "."
    ))
}

/// Whole-number columns of one scale, of which some have few enough values to be categorical.
pub(super) fn split_scale(fitted: &[Fitted<'_>]) -> Option<Note> {
    let is_short = |range: &(f64, f64)| range.1 - range.0 <= 10.0 * MOST_CATEGORIES as f64;
    let gaussian: Vec<_> = fitted
        .iter()
        .filter(|one| one.is_whole_gaussian())
        .map(|one| (one, one.cells.range()))
        .filter(|one| is_short(&one.1))
        .collect();
    let mut pairs =
        fitted.iter().filter(|one| one.is_guessed && one.column.levels().len() > 2).filter_map(|one| {
            let levels: Vec<f64> = one.column.levels().iter().map_while(|level| level.parse().ok()).collect();
            let (low, high) = (levels.first()?, levels.last()?);
            let shares_scale =
                |(from, to): (f64, f64)| high.min(to) - low.max(from) >= 0.4 * (high.max(to) - low.min(from));
            Some((one.column.name(), gaussian.iter().find(|other| shares_scale(other.1))?.0.column.name()))
        });
    let (first, other) = pairs.next()?;
    let names: Vec<&str> = std::iter::once(first).chain(pairs.map(|pair| pair.0)).collect();
    Some(note!(
        ColumnType,
        format!("With at most {MOST_CATEGORIES} values, {} came out categorical, ", list(&names)),
        format!("while {} on a like scale is Gaussian; ", quote(other)),
        Setting::ColumnType,
        " makes them alike (gaussian, count or categorical)."
    ))
}

/// Small counts are skewed, and enough rows of them are fitted better by several Gaussians than by one.
pub(super) fn counts(fitted: &[Fitted<'_>]) -> Option<Note> {
    let looks_counted = |one: &&Fitted<'_>| {
        matches!(one.column.coding, Coding::Gaussian { center, .. } if center <= MOST_CATEGORIES as f64)
            && one.is_whole_gaussian()
            && one.cells.range().0 >= 0.0
    };
    let names: Vec<&str> = fitted.iter().filter(looks_counted).map(|one| one.column.name()).collect();
    let first = names.first()?;
    Some(note!(
        ColumnType,
        "Small whole numbers are fitted as Gaussian in ",
        list(&names),
        ", and their skew can add components; for a count, pass ",
        Remedy::set_type(first, ColumnType::Count),
        "."
    ))
}
