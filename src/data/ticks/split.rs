//! Gives each option in a column of ticked options a 0/1 column of its own.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};

use super::{
    boxes::is_blank,
    could_be_lists, holds_lists,
    options::{Lists, pieces},
};
use crate::{
    ColumnType, Error, Frame, FrameColumn, Result,
    data::{
        frame::{Cells, Coded, Variable, add_one},
        guess::is_personal,
        lexicon::{Value, answer, fold},
        wording::{count, quote},
    },
    limits,
    message::{Note, Remedy},
};

/// In the order in which they are tried, as an option is likelier to hold a later one.
const SEPARATORS: [char; 5] = [';', '|', '\n', ',', ' '];
/// A column is judged on its rows up to this many distinct cells.
const JUDGED: usize = 2000;
/// The option that stands for whatever respondents wrote in.
const OTHER: &str = "(other)";

/// How one column is split.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Split {
    pub column: String,
    pub separator: char,
    /// Each option, and the name of its 0/1 column. Empty if the table has all of those already.
    pub parts: Vec<(String, String)>,
}

/// The splits of the columns that were asked for, and of those that clearly hold ticked options.
pub(in crate::data) fn find_splits(frame: &Frame) -> Result<Vec<Split>> {
    let found: Vec<_> = (0..frame.names().len()).into_par_iter().map(|index| find(frame, index)).collect();
    found.into_iter().filter_map(Result::transpose).collect()
}

fn find(frame: &Frame, index: usize) -> Result<Option<Split>> {
    let column = frame.column_at(index);
    let (name, declared) = (column.name(), column.declared());
    let is_asked = declared.asks_split;
    let has_meaning = !declared.labelled.is_empty() || declared.is_index || declared.order.is_some();
    let is_open = is_asked || (column.has_text() && !has_meaning && !is_personal(column));
    if declared.is_split || !is_open {
        return Ok(None);
    }
    let Some(separator) = separator(column, is_asked) else {
        let split = || Split { column: name.to_owned(), separator: ' ', parts: Vec::new() };
        return Ok(is_followed_by_parts(frame, index).then(split));
    };
    let coded = column.coded(usize::MAX);
    let lists = Lists::new(&tally(&coded, column.n_rows()), separator);
    let mut options = lists.options();
    if options.len() > limits::LEVELS {
        let what = format!("options in column {}", quote(name));
        return Err(Error::limit(what, limits::LEVELS, "merge rare ones, or leave the column out"));
    }
    options.extend(lists.has_write_ins().then(|| OTHER.to_owned()));
    let parts = options.into_iter().map(|option| (option.clone(), format!("{name}/{option}"))).collect();
    let mut split = Split { column: name.to_owned(), separator, parts };
    split.adopt_twins(frame, index);
    Ok(Some(split))
}

fn separator(column: FrameColumn<'_>, is_asked: bool) -> Option<char> {
    let coded = column.coded(JUDGED);
    let cells = tally(&coded, column.n_rows());
    let mut present = SEPARATORS.into_iter().filter(|&mark| cells.iter().any(|cell| cell.0.contains(mark)));
    if column.has_text() && (could_be_lists(column.cells().spellings()) || holds_lists(column)) {
        return Some(',');
    }
    let clear = present.clone().find(|&mark| Lists::new(&cells, mark).are_clear());
    clear.or_else(|| is_asked.then(|| present.next().unwrap_or(SEPARATORS[0])))
}

/// Each distinct cell that is no gap, with its number of rows.
fn tally(coded: &Coded, n_rows: usize) -> Vec<(&str, usize)> {
    let mut counts = vec![0; coded.words.len()];
    (0..coded.codes.len().min(n_rows)).for_each(|row| counts[coded.codes.get(row)] += 1);
    let words =
        coded.words.iter().zip(counts).filter(|&(word, n_rows)| n_rows > 0 && word.value != Value::Gap);
    words.map(|(word, n_rows)| (&*word.text, n_rows)).collect()
}

/// The rows in which a column of two answers says yes. `None` for any other column.
fn ticked_rows(column: FrameColumn<'_>) -> Option<RoaringBitmap> {
    let says_no = |text: &str| {
        answer(text) == Some(false) || ["un", "not ", "0."].iter().any(|not| fold(text).starts_with(not))
    };
    let is_ticked = |row: &usize| column.text(*row).is_some_and(|text| !(text.is_empty() || says_no(&text)));
    let has_two_answers = column.cells().spellings().nth(2).is_none();
    has_two_answers.then(|| (0..column.n_rows()).filter(is_ticked).map(|row| row as u32).collect())
}

/// Whether the next columns are named after this one and an option, and say yes where this one has that option.
/// Such an export may join options that hold spaces with more spaces, so that nothing else tells them apart.
fn is_followed_by_parts(frame: &Frame, index: usize) -> bool {
    let whole = frame.column_at(index);
    let part = |column: FrameColumn<'_>| {
        let suffix = column.name().strip_prefix(whole.name())?.strip_prefix(['/', '_', '.', ':', ' '])?;
        let (option, rows) = (fold(suffix), ticked_rows(column)?);
        rows.iter()
            .take(JUDGED)
            .all(|row| fold(&whole.written(row as usize)).contains(&option))
            .then_some(rows)
    };
    let parts: Vec<RoaringBitmap> = frame.columns().skip(index + 1).map_while(part).collect();
    let any: RoaringBitmap = parts.iter().flatten().collect();
    parts.iter().map(RoaringBitmap::len).sum::<u64>() > any.len()
}

/// The rows of each of a split's parts.
struct Ticks {
    ones: Vec<RoaringBitmap>,
    gaps: RoaringBitmap,
    /// The rows with an option that has no part.
    n_unseen: usize,
}

impl Split {
    /// An empty cell has no option ticked, while a missing code says nothing of any.
    fn ticks(&self, column: FrameColumn<'_>) -> Ticks {
        let options = self.parts.iter().map(|part| part.0.as_str()).zip(0..);
        let known: HashMap<String, usize> = options
            .flat_map(|(option, part)| pieces(option, self.separator).map(move |piece| (fold(piece), part)))
            .collect();
        let coded = column.coded(usize::MAX);
        let part_of = |piece| known.get(&fold(piece)).or(known.get(OTHER)).copied();
        let lists: Vec<Vec<Option<usize>>> = coded
            .words
            .iter()
            .map(|word| pieces(&word.text, self.separator).map(part_of).collect())
            .collect();
        let mut ticks = Ticks {
            ones: vec![RoaringBitmap::new(); self.parts.len()],
            gaps: RoaringBitmap::new(),
            n_unseen: 0,
        };
        for row in 0..column.n_rows() {
            let code = coded.codes.get(row);
            if coded.words[code].value != Value::Gap {
                lists[code].iter().flatten().for_each(|&part| add_one(&mut ticks.ones[part], row as u32));
                ticks.n_unseen += usize::from(lists[code].contains(&None));
            } else if !is_blank(&coded.words[code]) {
                add_one(&mut ticks.gaps, row as u32);
            }
        }
        ticks
    }

    /// Whether its parts are among these columns, and the whole is not.
    pub(in crate::data) fn is_used(&self, used: &HashSet<&str>) -> bool {
        !used.contains(self.column.as_str())
            && (self.parts.is_empty() || self.parts.iter().any(|part| used.contains(part.1.as_str())))
    }

    pub(in crate::data) fn note(&self, frame: &Frame) -> Option<Note> {
        let (name, options) = (quote(&self.column), count(self.parts.len(), "ticked option"));
        Some(match frame.column(&self.column)?.declared().n_parts {
            0 => {
                note!(SetAside, format!("Set aside {name}, whose ticked options have columns of their own."))
            }
            _ => note!(
                Levels,
                format!("{name} is read as {options}, each a 0/1 column; to keep its cells whole, pass "),
                Remedy::set_type(&self.column, ColumnType::Categorical),
                "."
            ),
        })
    }

    /// An export may have the options both ways. Nearby columns that are ticked in the same rows are then the parts.
    fn adopt_twins(&mut self, frame: &Frame, index: usize) {
        let reach = 2 * self.parts.len();
        let near = frame.columns().take(index + reach + 1).skip(index.saturating_sub(reach));
        let mut near: Vec<_> =
            near.filter_map(|column| Some((column.name(), ticked_rows(column)?))).collect();
        near.retain(|(name, _)| *name != self.column);
        let ticks = self.ticks(frame.column_at(index));
        for (part, ones) in self.parts.iter_mut().zip(ticks.ones) {
            if let Some(at) = near.iter().position(|(_, rows)| rows - &ticks.gaps == ones) {
                part.1 = near.remove(at).0.to_owned();
            }
        }
    }
}

/// The columns that an export has for the options of its lists, if it leaves them blank where a list is empty.
pub(in crate::data) fn twins_with_blanks(frame: &Frame, splits: &[Split]) -> Vec<String> {
    let twins = |split: &Split| -> Vec<FrameColumn<'_>> {
        if split.parts.is_empty() {
            let later = frame.columns().skip_while(|column| column.name() != split.column).skip(1);
            return later
                .take_while(|column| {
                    column.name().starts_with(&split.column) && ticked_rows(*column).is_some()
                })
                .collect();
        }
        split
            .parts
            .iter()
            .filter_map(|part| frame.column(&part.1))
            .filter(|part| !part.declared().is_tick)
            .collect()
    };
    let has_blanks = |column: &FrameColumn<'_>| column.coded(JUDGED).words.iter().any(is_blank);
    splits.iter().flat_map(twins).filter(has_blanks).map(|column| column.name().to_owned()).collect()
}

/// Puts the parts that a frame lacks after their column, which stays for other uses.
pub(in crate::data) fn split(frame: Frame, splits: &[Split]) -> Result<Frame> {
    let (mut parts, mut notes) = (HashMap::default(), Vec::new());
    for split in splits {
        let Some(index) = frame.position(&split.column) else { continue };
        let column = frame.column_at(index);
        if column.declared().is_split {
            continue;
        }
        let Ticks { ones, gaps, n_unseen } = split.ticks(column);
        let absent = split.parts.iter().zip(ones).filter(|(part, _)| frame.exact_position(&part.1).is_none());
        let part = |((_, name), ones): (&(String, String), _)| {
            let mut part = Variable::new(name, Cells::bits(ones, &gaps, frame.n_rows()));
            (part.declared.is_tick, part.declared.is_beside) = (true, column.declared().is_beside);
            part
        };
        let made: Vec<Variable> = absent.map(part).collect();
        notes.extend((n_unseen > 0 && !made.is_empty()).then(|| {
            let (name, rows) = (quote(&split.column), count(n_unseen, "row"));
            note!(Unseen, format!("In {name}, options that the model has never seen are left out ({rows})."))
        }));
        parts.insert(index, made);
    }
    if parts.is_empty() {
        return Ok(frame);
    }
    let (frame, columns) = frame.take_columns();
    frame.with_notes(notes).push_all(columns.into_iter().enumerate().flat_map(|(index, mut whole)| {
        let parts = parts.remove(&index).inspect(|parts| {
            (whole.declared.is_split, whole.declared.n_parts) = (true, parts.len());
        });
        std::iter::once(whole).chain(parts.into_iter().flatten())
    }))
}
