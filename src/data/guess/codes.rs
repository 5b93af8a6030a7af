//! Finds numbers such as 99 and -9 that stand for a gap, though nobody has said so.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{MOST_CATEGORIES, Weighted, abridge, levels::Levels};
use crate::{
    Column, ColumnType, Frame,
    data::wording::list,
    message::{Note, Setting},
};

/// A code that is not far from the other values must be in this many rows, and in this share of them.
const FEWEST_HEAPED: (f64, f64) = (3.0, 0.01);
/// From here on, a heap on a code is suspect even among the other values.
const LONG_CODE: f64 = 997.0;

/// Whether surveys and instruments use a number for a gap: 7 to 9, 66, 77, 88, 96 to 99, longer ones like
/// them, 99.9 and its kin, the negatives of all those, and -1 to -6.
#[inline]
pub(crate) fn is_code(number: f64) -> bool {
    let (size, whole) = (number.abs(), number.abs() as u32);
    if size != f64::from(whole) {
        return matches!(whole, 99 | 999 | 9999 | 99_999)
            && [9.0, 9.9].iter().any(|tenths| (10.0 * size.fract() - tenths).abs() < 1e-6);
    }
    let Some(digits) = whole.checked_ilog10().filter(|&digits| digits < 9) else { return false };
    let nines = 10u32.pow(digits + 1) - 1;
    match digits {
        0 => number < 0.0 || whole >= 7,
        _ => whole + 3 >= nines || [6, 7, 8].map(|digit| nines / 9 * digit).contains(&whole),
    }
}

/// A column's numbers, parted into those that could be codes and the rest.
struct Spread {
    /// Ascending, with their weights.
    codes: Vec<(f64, f64)>,
    low: f64,
    high: f64,
    total: f64,
    /// The distinct numbers of a column with levels.
    levels: Option<Vec<f64>>,
}

impl Spread {
    fn of(column: &Column, cells: Weighted<'_>) -> Self {
        let mut codes = Vec::new();
        let mut add = |(low, high, total): (f64, f64, f64), number: f64, weight: f64| {
            if is_code(number) {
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
        Self { codes, low, high, total, levels }
    }

    fn is_heap(&self, weight: f64) -> bool {
        weight >= FEWEST_HEAPED.0.max(FEWEST_HEAPED.1 * self.total)
    }

    fn has_near(&self, code: f64) -> bool {
        code <= self.high + 1.0 || self.codes.iter().any(|(other, _)| *other == code - 1.0)
    }

    /// As a scale from -2 to 2 is, with or without its middle.
    fn is_symmetric(&self) -> bool {
        self.levels.as_ref().is_some_and(|levels| levels.iter().all(|level| levels.contains(&-level)))
    }

    /// The codes that a gap parts from the other values, each with whether that can hardly be chance. Going
    /// outwards, a code that follows on from the values becomes one of them, as 7 does on a scale of 1 to 7.
    fn apart(&self) -> Vec<(f64, bool)> {
        let (mut low, mut high, mut found) = (self.low, self.high, Vec::new());
        let above = self.codes.iter().filter(|(code, _)| *code > self.high);
        let below = self.codes.iter().rev().filter(|(code, _)| *code < self.low);
        for &(code, weight) in above.chain(below).filter(|_| self.low < self.high) {
            let (gap, range) = ((code - high).max(low - code), high - low);
            let is_negative = code < 0.0 && low >= 0.0;
            let is_apart = match &self.levels {
                _ if code > 0.0 && code < low => false,
                Some(levels) => {
                    let is_scale =
                        levels.iter().filter(|level| (low..=high).contains(level)).count() as f64 > range;
                    gap > range.max(MOST_CATEGORIES as f64) || (gap > 1.0 && (is_scale || is_negative))
                }
                None => gap > 1.0f64.max(0.1 * range) || (is_negative && range > MOST_CATEGORIES as f64),
            };
            let is_far = gap > range && (is_negative || code.abs() > 9.0);
            let is_sure = (self.is_heap(weight) || is_far) && !self.is_symmetric();
            if is_apart && (is_sure || self.levels.is_some()) {
                found.push((code, is_sure));
            } else if !(is_apart && is_negative) {
                (low, high) = (low.min(code), high.max(code));
            }
        }
        found
    }
}

#[cold]
fn tally(codes: &mut Vec<(f64, f64)>, code: f64, weight: f64) {
    match codes.binary_search_by(|(other, _)| other.total_cmp(&code)) {
        Ok(place) => codes[place].1 += weight,
        Err(place) => codes.insert(place, (code, weight)),
    }
}

/// The codes in one column, each with whether it is sure.
fn suspects(column: &Column, cells: Weighted<'_>) -> Vec<(f64, bool)> {
    if column.column_type() == ColumnType::Binary {
        return Vec::new();
    }
    let spread = Spread::of(column, cells);
    let mut found = spread.apart();
    for &(code, weight) in &spread.codes {
        let has_label = cells.column.declared().value_labels.iter().any(|(labelled, _)| *labelled == code);
        let stands_out = || match &spread.levels {
            // Among words.
            Some(levels) => {
                spread.low > spread.high
                    && levels.len() < column.levels().len()
                    && !(0.0..10.0).contains(&code)
            }
            None => {
                let is_odd = code.abs() >= LONG_CODE || (code > 90.0 && !spread.has_near(code));
                has_label || (is_odd && spread.is_heap(weight) && weight > 3.0 * heaviest_other(cells))
            }
        };
        if found.iter().all(|(other, _)| *other != code) && stands_out() {
            found.push((code, true));
        }
    }
    found.sort_by(|one, other| one.0.total_cmp(&other.0));
    found
}

/// The weight of the commonest number that is neither 0 nor could be a code.
fn heaviest_other(cells: Weighted<'_>) -> f64 {
    let mut weights = HashMap::<u64, f64>::default();
    let others = cells.numbers().filter(|&(number, _)| number != 0.0 && !is_code(number));
    others.for_each(|(number, weight)| *weights.entry(number.to_bits()).or_default() += weight);
    weights.into_values().fold(0.0, f64::max)
}

/// A note for each set of codes, on the columns that have it. Each column comes with its place in the frame.
pub(super) fn notes(
    frame: &Frame,
    columns: &[(usize, &Column, Weighted<'_>)],
) -> impl Iterator<Item = Note> + use<> {
    let found: Vec<_> = columns.par_iter().map(|&(_, column, cells)| suspects(column, cells)).collect();
    let sure: foldhash::HashSet<u64> =
        found.iter().flatten().filter(|code| code.1).map(|code| code.0.to_bits()).collect();
    let mut sets = Vec::<(Vec<String>, Vec<usize>)>::new();
    for (found, &(position, ..)) in found.iter().zip(columns) {
        // A level that is too rare to tell is a code if it is one in another column.
        let codes =
            found.iter().filter(|code| sure.contains(&code.0.to_bits())).map(|code| code.0.to_string());
        let codes: Vec<String> = codes.collect();
        match sets.iter_mut().find(|set| set.0 == codes) {
            Some(set) => set.1.push(position),
            None => sets.extend((!codes.is_empty()).then(|| (codes, vec![position]))),
        }
    }
    let name = |position: usize| frame.names()[position].as_str();
    let note = |(codes, positions): (Vec<String>, Vec<usize>)| {
        let ranges = positions.chunk_by(|one, next| one + 1 == *next).map(|run| match run {
            [first, _, .., last] => format!("{}:{}", name(*first), name(*last)),
            _ => run.iter().map(|&position| name(position)).collect::<Vec<_>>().join(","),
        });
        let names: Vec<&str> = positions.iter().map(|&position| name(position)).collect();
        code_note(&codes, &names, &ranges.collect::<Vec<_>>().join(","))
    };
    abridge(sets.into_iter().map(note).collect())
}

/// `ranges` are the same columns as `names`, as an option takes them.
pub(crate) fn code_note(codes: &[String], names: &[&str], ranges: &str) -> Note {
    let verbs = if codes.len() == 1 {
        "looks like a code for a gap but is read as a value"
    } else {
        "look like codes for gaps but are read as values"
    };
    let remedy = Setting::Missing.to(format!("{ranges}={}", codes.join(",")));
    note!(MissingCodes, format!("In {}, {} {verbs}; pass ", list(names), list(codes)), remedy, " if so.")
}
