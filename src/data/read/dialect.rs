//! Finds a file's delimiter and decimal mark from its first lines.

use std::borrow::Cow;

use foldhash::HashMap;

use super::records::Records;
use crate::{
    data::{
        lexicon::{Lexicon, Value, tidy},
        wording::quote,
    },
    limits,
    message::{Note, Setting},
};

const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 50_000;
/// Even the widest table is judged on this many rows.
const FEWEST_ROWS: usize = 8;

/// A record that is not blank, from the start of a file.
pub(super) struct Record<'a> {
    pub cells: Vec<Cow<'a, str>>,
    pub line: u64,
    /// Where it starts in the text.
    pub start: usize,
    pub follows_blank: bool,
}

impl Record<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| tidy(cell))
    }

    pub fn filled(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.cells.len()).filter(|&column| !self.cell(column).is_empty())
    }
}

/// The first records, up to any that is malformed.
pub(super) fn sample(text: &str, delimiter: u8) -> Vec<Record<'_>> {
    let mut records = Records::new(text, delimiter);
    let (mut sample, mut n_cells, mut follows_blank) = (Vec::new(), 0, false);
    while !records.rest().is_empty()
        && sample.len() < if n_cells < SAMPLE_CELLS { SAMPLE_ROWS } else { FEWEST_ROWS }
    {
        let (line, start) = (records.line, records.position);
        let Ok(cells) = records.record(limits::COLUMNS) else { break };
        let record = Record { cells, line, start, follows_blank };
        follows_blank = record.filled().next().is_none();
        if !follows_blank {
            n_cells += record.cells.len();
            sample.push(record);
        }
    }
    sample
}

/// The commonest number of cells in a record, the larger of two equally common, and how many have it.
pub(super) fn usual_width(records: &[Record<'_>]) -> (usize, usize) {
    let mut counts = HashMap::default();
    records.iter().for_each(|record| *counts.entry(record.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or((0, 0))
}

/// The delimiter that a first line such as `sep=;` declares to Excel.
pub(super) fn declared_delimiter(text: &str) -> Option<u8> {
    match text.as_bytes().strip_prefix(b"sep=")? {
        [delimiter, b'\r' | b'\n', ..] if is_delimiter(*delimiter) => Some(*delimiter),
        _ => None,
    }
}

pub(super) fn is_delimiter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t') || (byte.is_ascii_punctuation() && byte != b'"')
}

/// The delimiter that splits the most records evenly. Of equals the comma loses, because it also
/// occurs in numbers and prose.
pub(super) fn delimiter(text: &str) -> u8 {
    let evenness = |delimiter| {
        let records = sample(text, delimiter);
        let (width, count) = usual_width(&records);
        let splits_first = records.first().is_some_and(|first| first.cells.len() > 1);
        if width > 1 { count + usize::from(splits_first) } else { 0 }
    };
    let best = [b',', b'|', b';', b'\t'].map(|delimiter| (evenness(delimiter), delimiter));
    match best.into_iter().max_by_key(|&(evenness, _)| evenness) {
        Some((1.., b',')) if is_one_column_of_decimals(text) => b';',
        Some((1.., delimiter)) => delimiter,
        _ if is_spaced_table(text) => b' ',
        _ => b',',
    }
}

/// One name above lines such as `3,14` and `2,5`.
fn is_one_column_of_decimals(text: &str) -> bool {
    let (by_comma, whole) = (sample(text, b','), sample(text, b';'));
    let lexicon = Lexicon::new(Some(b','), &[]);
    by_comma.first().is_some_and(|header| header.cells.len() == 1)
        && whole.iter().skip(1).all(|record| lexicon.value(record.cell(0)) != Value::Text)
}

/// Spaces also part the words of a single column, so only numbers or quotes show that they delimit.
fn is_spaced_table(text: &str) -> bool {
    let records = sample(text, b' ');
    let (width, count) = usual_width(&records);
    let has_number = |record: &Record<'_>| record.cells.iter().any(|cell| cell.parse::<f64>().is_ok());
    width > 1
        && records[0].cells.len() > 1
        && count + 1 >= records.len()
        && (text.contains("\" \"") || records.last().is_some_and(has_number))
}

/// The decimal mark, if some numbers can be read in only one way, and a note if it needs one.
pub(super) fn decimal_mark(records: &[Record<'_>], delimiter: u8) -> (Option<u8>, Option<Note>) {
    let readings = [b'.', b','].map(|mark| Lexicon::new(Some(mark), &[]));
    let (mut points, mut commas, mut doubtful) = (0, Vec::new(), None);
    let cells = records.iter().flat_map(|record| &record.cells).map(|cell| tidy(cell));
    for cell in cells.filter(|cell| cell.contains(['.', ','])) {
        match readings.each_ref().map(|lexicon| lexicon.value(cell).number()) {
            [Some(_), None] => points += 1,
            [None, Some(_)] => commas.push(cell),
            [Some(_), Some(_)] if cell.contains('.') => doubtful = doubtful.or(Some(cell)),
            _ => {}
        }
    }
    if commas.len() > points {
        // Decimal commas are usual with semicolons. Elsewhere `1,2` may be a list of ticked boxes.
        let note = note!(
            DecimalMark,
            quote(commas[0]),
            " is read as a number with a decimal comma; if not, pass ",
            Setting::Decimal.to('.')
        );
        (Some(b','), (delimiter != b';').then_some(note))
    } else if points > 0 {
        (Some(b'.'), None)
    } else {
        let note = |cell| {
            note!(
                DecimalMark,
                "The point in ",
                quote(cell),
                " is read as a decimal mark; if it parts thousands, pass ",
                Setting::Decimal.to(',')
            )
        };
        (None, doubtful.filter(|_| delimiter != b',').map(note))
    }
}
