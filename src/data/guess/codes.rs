//! Finds numbers such as 99 and -9 that stand for a gap, though nobody has said so.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{
    levels::Levels,
    weighted::{Typed, Weighted},
};
use crate::{
    Column, ColumnType,
    data::{Coding, FAR_SCALES, MOST_CATEGORIES, MissingCodes, fold, is_far_code, missing::is_usual_code},
};

/// A heap is at least this many rows, and this share of them.
const FEWEST_HEAPED: (f64, f64) = (3.0, 0.01);
/// A column ends abruptly if that end has this many rows, and this share of them. Otherwise it
/// has a tail, in which a stray value is to be expected.
const FEWEST_AT_END: (f64, f64) = (10.0, 0.03);
/// The nats by which a hole before a code must be unlikely: once in a thousand.
const EVIDENCE: f64 = 7.0;
/// A heap on a code of this size or more is suspect even among the other values.
const LONG_CODE: f64 = 997.0;
/// What the label of a code for a gap says.
const NO_ANSWER: [&str; 14] = [
    "refus",
    "don't know",
    "don’t know",
    "dont know",
    "do not know",
    "missing",
    "no answer",
    "not answered",
    "applicable",
    "not asked",
    "not ascertained",
    "no response",
    "skip",
    "prefer not",
];

/// How clearly a number is a code, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Suspicion {
    /// It stands apart, as a stray value might. It is a code if another column shows that.
    Apart,
    /// It stands apart and many rows have it, so it is worth a note.
    Heaped,
    Sure,
}

/// A column's numbers, parted into those that could be codes and the rest.
struct Spread<'a> {
    column: &'a Column,
    cells: Weighted<'a>,
    /// Ascending, with their weights.
    codes: Vec<(f64, f64)>,
    low: f64,
    high: f64,
    total: f64,
    /// The distinct numbers of a column with levels.
    levels: Option<Vec<f64>>,
}

impl<'a> Spread<'a> {
    fn of(Typed { column, cells, .. }: &'a Typed<'a>) -> Self {
        let (cells, mut codes) = (*cells, Vec::new());
        let mut add = |(low, high, total): (f64, f64, f64), number: f64, weight: f64| {
            if is_usual_code(number) && !cells.column.declared.is_factor {
                tally(&mut codes, number, weight);
                return (low, high, total + weight);
            }
            (low.min(number), high.max(number), total + weight)
        };
        let start = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        let ((low, high, total), levels) = if column.levels().is_empty() {
            (cells.fold_numbers(start, add), None)
        } else {
            let levels = Levels::of(cells, false).levels;
            let numbers = || levels.iter().filter_map(|level| Some((level.number?, level.weight)));
            let range = numbers().fold(start, |range, (number, weight)| add(range, number, weight));
            (range, Some(numbers().map(|(number, _)| number).collect()))
        };
        let mut spread = Self { column, cells, codes, low, high, total, levels };
        spread.take_in_neighbours();
        spread
    }

    /// A code that follows on from the values is one of them, as 7 is on a scale of 1 to 7.
    fn take_in_neighbours(&mut self) {
        for &(code, _) in &self.codes {
            if code > self.high && code <= self.high + 1.0 {
                self.high = code;
            }
        }
        for &(code, _) in self.codes.iter().rev() {
            if code < self.low && self.low.is_finite() && (code > 0.0 || code >= self.low - 1.0) {
                self.low = code;
            }
        }
    }

    fn is_heap(&self, weight: f64) -> bool {
        weight >= FEWEST_HEAPED.0.max(FEWEST_HEAPED.1 * self.total)
    }

    /// Whether the levels mirror each other, as on a scale from -2 to 2, with or without its middle.
    fn is_symmetric(&self) -> bool {
        self.levels.as_ref().is_some_and(|levels| levels.iter().all(|level| levels.contains(&-level)))
    }

    /// The number of levels that are no codes. `None` for measurements.
    fn n_ordinary(&self) -> Option<usize> {
        Some(self.levels.as_ref()?.iter().filter(|level| (self.low..=self.high).contains(level)).count())
    }

    /// Whether the levels count up from 0 or 1 or from as far below, and leave no number out.
    fn is_scale(&self) -> bool {
        (-self.high..=1.0).contains(&self.low)
            && self.n_ordinary().is_some_and(|count| count as f64 > self.high - self.low)
            && self.cells.is_whole()
    }

    /// The weight at the end that faces a code: a scale's last level, or half of any other range.
    fn weight_at_end(&self, code: f64) -> f64 {
        let edge = code.clamp(self.low, self.high);
        let inner = if self.is_scale() { edge } else { self.low.midpoint(self.high) };
        let end = inner.min(edge)..=inner.max(edge);
        self.cells.fold_numbers(0.0, |sum, number, weight| sum + weight * f64::from(end.contains(&number)))
    }

    /// Judges a code that lies beyond the other values.
    fn beyond(&self, code: f64, weight: f64) -> Option<Suspicion> {
        let (hole, range) = ((code - self.high).max(self.low - code), self.high - self.low);
        let (is_scale, is_negative) = (self.is_scale(), code < 0.0 && self.low >= -2.0);
        let is_apart = match &self.levels {
            Some(_) => is_scale || is_negative || hole > range.max(MOST_CATEGORIES as f64),
            None => hole > 0.1 * range || is_negative,
        };
        if !(is_apart && hole > 0.0 && range > 0.0) || self.is_symmetric() {
            return None;
        }
        // If rows thin out along a tail, each is as likely to fall on any value of the hole as on the code.
        let step = if self.cells.is_whole() { 1.0 } else { range / 100.0 };
        let is_unlikely = weight * (hole / step).ln() > EVIDENCE;
        let at_end = self.weight_at_end(code);
        let ends_abruptly = at_end >= FEWEST_AT_END.0.max(FEWEST_AT_END.1 * self.total);
        let is_sure = if is_scale {
            // Without a 9, a 7 or 8 may be the tail of a count, a dose that many rows have, or every day of the week.
            let is_value = matches!(code, 7.0 | 8.0)
                && self.codes.iter().all(|other| other.0 <= code)
                && (!ends_abruptly || 3.0 * weight > self.total || (code == 7.0 && self.high == 5.0));
            let stands_out = (ends_abruptly && (is_negative || hole + weight.min(2.0) > 4.0))
                || (hole > 2.0 && weight > 3.0 * at_end.max(1.0));
            !is_value && (is_unlikely || stands_out)
        } else {
            // Hours may run 24, 48 and 96, so the rarer codes must lie further out than 99.
            let is_usual = is_negative || code.abs() >= 99.0;
            let is_wide = |ranges: f64| hole > if is_usual { ranges * range } else { 3.0 * range };
            let is_below_zero = is_negative && self.n_ordinary().is_none_or(|count| count > 2);
            let is_far_nine = code == 9.0 && self.levels.is_none() && is_unlikely && is_wide(3.0);
            (is_far_nine || is_far_code(self.cells.column, code))
                && ((is_unlikely && (is_below_zero || is_wide(0.5)))
                    || (is_wide(1.0) && ends_abruptly)
                    || (is_wide(3.0) && code.abs() >= LONG_CODE))
        };
        Some(match (is_sure, self.is_heap(weight)) {
            (true, _) => Suspicion::Sure,
            (false, true) => Suspicion::Heaped,
            (false, false) => Suspicion::Apart,
        })
    }

    /// Judges a code that lies among the other values, or next to them.
    fn among(&self, code: f64, weight: f64) -> Option<Suspicion> {
        match &self.levels {
            Some(levels) => {
                let is_among_words = self.low > self.high && levels.len() < self.column.levels().len();
                (is_among_words && !(0.0..10.0).contains(&code)).then_some(Suspicion::Sure)
            }
            None => {
                let is_only_negative = code == -1.0 && self.low == code && self.codes[0].0 == code;
                let is_odd = code.abs() >= LONG_CODE || (code > 90.0 && code > self.high) || is_only_negative;
                (is_odd && self.is_heap(weight) && weight > 3.0 * heaviest_other(self.cells))
                    .then_some(if is_only_negative { Suspicion::Sure } else { Suspicion::Heaped })
            }
        }
    }

    fn suspects(&self) -> Vec<(f64, Suspicion)> {
        let labels = &self.cells.column.declared.value_labels;
        let suspect = |&(code, weight): &(f64, f64)| {
            let found = self.beyond(code, weight).or_else(|| self.among(code, weight));
            // A label says what its number means, and 9 may be `Other`.
            let Some((_, label)) = labels.iter().find(|label| label.0 == code) else { return found };
            match fold(label) {
                _ if found.is_none() && self.levels.is_some() => None,
                label if NO_ANSWER.iter().any(|words| label.contains(words)) => Some(Suspicion::Sure),
                label => (!label.contains("other")).then_some(Suspicion::Heaped),
            }
        };
        self.codes.iter().filter_map(|code| Some((code.0, suspect(code)?))).collect()
    }

    /// Whether a code is one here, given that others are.
    fn follows(&self, code: f64, sure_here: &[f64], sure_anywhere: &HashSet<[u64; 2]>) -> bool {
        let is_labelled = self.cells.column.declared.value_labels.iter().any(|label| label.0 == code);
        let is_kin =
            |other: &f64| other.abs().log10().floor() == code.abs().log10().floor() && other * code > 0.0;
        let hole = (code - self.high).max(self.low - code);
        let is_clear = self.is_scale()
            || (is_far_code(self.cells.column, code)
                && (!(0.0..LONG_CODE).contains(&code) || hole > 0.5 * (self.high - self.low)));
        !is_labelled && is_clear && (sure_here.iter().any(is_kin) || sure_anywhere.contains(&self.key(code)))
    }

    /// What columns must share for a code of one to be a code of the other. A single digit belongs to one scale.
    fn key(&self, code: f64) -> [u64; 2] {
        [code, if (0.0..10.0).contains(&code) { self.high } else { 0.0 }].map(f64::to_bits)
    }
}

#[cold]
fn tally(codes: &mut Vec<(f64, f64)>, code: f64, weight: f64) {
    match codes.binary_search_by(|(other, _)| other.total_cmp(&code)) {
        Ok(place) => codes[place].1 += weight,
        Err(place) => codes.insert(place, (code, weight)),
    }
}

/// The weight of the commonest number that is neither 0 nor could be a code.
fn heaviest_other(cells: Weighted<'_>) -> f64 {
    let mut weights = HashMap::<u64, f64>::default();
    let others = cells.numbers().filter(|&(number, _)| number != 0.0 && !is_usual_code(number));
    others.for_each(|(number, weight)| *weights.entry(number.to_bits()).or_default() += weight);
    weights.into_values().fold(0.0, f64::max)
}

/// What the columns that are used say of codes.
#[derive(Debug, Clone, Default)]
pub(super) struct Findings {
    /// The codes that are gaps.
    pub sure: Vec<MissingCodes>,
    /// The codes that may as well be values.
    pub doubtful: Vec<MissingCodes>,
    /// See [`Recipe::reaches`](crate::data::Recipe::reaches).
    pub reaches: Vec<(String, f64)>,
}

pub(super) fn find(columns: &[Typed<'_>]) -> Findings {
    let is_open =
        |one: &&Typed<'_>| one.column.column_type() != ColumnType::Binary || one.column.has_gap_level();
    let spreads = columns.par_iter().filter(is_open).map(Spread::of);
    let judged: Vec<_> = spreads.map(|spread| (spread.column, spread.suspects(), spread)).collect();
    let sure_in = |suspects: &[(f64, Suspicion)]| -> Vec<f64> {
        suspects.iter().filter(|one| one.1 == Suspicion::Sure).map(|one| one.0).collect()
    };
    let keys =
        judged.iter().flat_map(|(_, found, spread)| sure_in(found).into_iter().map(|code| spread.key(code)));
    let sure_anywhere = keys.collect();
    let (mut sure, mut doubtful, mut reaches) = (Vec::new(), Vec::new(), Vec::new());
    for (column, suspects, spread) in &judged {
        let sure_here = sure_in(suspects);
        let (gaps, others): (Vec<_>, Vec<_>) = suspects.iter().copied().partition(|&(code, suspicion)| {
            suspicion == Suspicion::Sure || spread.follows(code, &sure_here, &sure_anywhere)
        });
        let heaped = others.iter().filter(|one| one.1 == Suspicion::Heaped);
        sure.push((column.name(), gaps.iter().map(|one| one.0).collect()));
        doubtful.push((column.name(), heaped.map(|one| one.0).collect()));
        if let Coding::Gaussian { center, scale } = column.coding {
            let ends = [spread.low, spread.high].into_iter().chain(spread.codes.iter().map(|code| code.0));
            let distances = ends.filter(|end| end.is_finite()).map(|end| (end - center).abs() / scale);
            let reach = distances.fold(0.0, f64::max);
            reaches.extend((2.0 * reach > FAR_SCALES).then(|| (column.name().to_owned(), reach.ceil())));
        }
    }
    Findings { sure: MissingCodes::gather(sure), doubtful: MissingCodes::gather(doubtful), reaches }
}
