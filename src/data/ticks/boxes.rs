//! Boxes that are ticked or blank, in which a blank means no.

use crate::{
    Column, Frame, FrameColumn,
    data::{
        frame::{Cells, Word},
        lexicon::{Key, Value, answer, fold, is_error, is_gap_word},
        match_columns,
        wording::list,
    },
    message::Note,
};

const TICKS: [&str; 10] = ["x", "✓", "✔", "☑", "✅", "ticked", "checked", "selected", "marked", "on"];
/// Columns with fewer blanks than this may be constants that a few rows lack.
const FEWEST_BLANKS: f64 = 0.2;
/// A tick may be written as the number of its option. A larger one is a measurement that few rows have.
const MOST_OPTIONS: f64 = 40.0;

/// Whether a cell is empty, or spelled as programs write an empty one. A missing code is not.
pub(super) fn is_blank(word: &Word) -> bool {
    word.value == Value::Gap && is_gap_word(&word.text) && !is_error(&word.text)
}

/// The one answer of a column that has it or a blank, if that could be a tick.
fn only_answer(column: FrameColumn<'_>) -> Option<&str> {
    let Cells::Coded(coded) = column.cells() else { return None };
    let mut answers = coded.words.iter().filter(|word| word.value != Value::Gap);
    let (first, key) = (answers.next()?, |word: &Word| Key::new(&word.text, word.value));
    let is_option = |number: f64| number.fract() == 0.0 && (1.0..=MOST_OPTIONS).contains(&number);
    let is_alone = coded.words.iter().any(is_blank) && answers.all(|word| key(word) == key(first));
    (is_alone && first.value.number().is_none_or(is_option) && answer(&first.text) != Some(false))
        .then_some(&first.text)
}

/// Whether a column could be a box.
pub(in crate::data) fn is_box(column: FrameColumn<'_>) -> bool {
    only_answer(column).is_some()
}

/// The boxes among the columns that pass a test. One that stands alone must say that it is ticked, or repeat its
/// name, unless `all_are`.
pub(in crate::data) fn find_boxes(
    frame: &Frame,
    is_open: impl Fn(usize) -> bool,
    all_are: bool,
) -> Vec<String> {
    let answers: Vec<_> = (frame.columns().enumerate())
        .map(|(index, column)| (column, only_answer(column).filter(|_| is_open(index))))
        .collect();
    let is_often_blank = |column: FrameColumn<'_>| {
        let n_blank = (0..column.n_rows()).filter(|&row| column.value(row) == Value::Gap).count();
        n_blank as f64 >= FEWEST_BLANKS * column.n_rows() as f64
    };
    let is_tick = |column: FrameColumn<'_>, text: &str| {
        let text = fold(text);
        let is_option = text.chars().count() > 2 && fold(column.name()).contains(&text);
        TICKS.contains(&text.as_str()) || (is_option && is_often_blank(column))
    };
    let runs = answers.chunk_by(|one, next| one.1.is_some() && next.1.is_some());
    let are_boxes = |run: &&[(FrameColumn<'_>, Option<&str>)]| {
        run.iter().any(|&(column, text)| {
            text.is_some_and(|text| {
                all_are || is_tick(column, text) || (run.len() > 1 && is_often_blank(column))
            })
        })
    };
    runs.filter(are_boxes).flatten().map(|(column, _)| column.name().to_owned()).collect()
}

pub(in crate::data) fn box_note(boxes: &[String]) -> Option<Note> {
    (!boxes.is_empty())
        .then(|| note!(Levels, format!("A blank is read as not ticked, and so as 0, in {}.", list(boxes))))
}

/// Makes 0 of the blanks in these columns, and of any word for no. They stay as they were written.
pub(in crate::data) fn blanks_as_zeros(mut frame: Frame, names: &[String]) -> Frame {
    for name in names {
        let Some(index) = frame.position(name) else { continue };
        let mut coded = frame.column_at(index).coded(usize::MAX).into_owned();
        let noes = coded.words.iter_mut().filter(|word| is_blank(word) || answer(&word.text) == Some(false));
        noes.for_each(|word| word.value = Value::Number(0.0));
        frame.replace(index, Cells::Coded(coded));
        let declared = frame.declared_mut(index);
        (declared.is_tick, declared.is_labelled, declared.order) = (true, false, None);
    }
    frame
}

/// Someone who answered nothing else did not see the boxes either, so there a blank stays a gap.
pub(in crate::data) fn without_ticks_in_empty_rows(frame: &Frame, columns: &[Column]) -> Option<Frame> {
    if !frame.columns().any(|column| column.declared().is_tick) {
        return None;
    }
    let (ticks, others): (Vec<_>, Vec<_>) = (match_columns(columns, frame).into_iter().zip(columns))
        .filter_map(|(index, column)| Some((index?, column)))
        .partition(|&(index, _)| frame.column_at(index).declared().is_tick);
    if others.is_empty() || others.iter().any(|(_, column)| column.has_gap_level()) {
        return None;
    }
    let value = |&(index, _): &(usize, _), row| frame.column_at(index).value(row);
    let is_empty = |row| {
        others.iter().all(|other| value(other, row) == Value::Gap)
            && ticks.iter().all(|tick| matches!(value(tick, row), Value::Gap | Value::Number(0.0)))
    };
    let empty: Vec<bool> = (0..frame.n_rows()).map(is_empty).collect();
    let mut changed = empty.contains(&true).then(|| frame.clone())?;
    for (index, _) in ticks {
        let mut coded = frame.column_at(index).coded(usize::MAX).into_owned();
        let code = |(row, &is_empty)| if is_empty { coded.words.len() } else { coded.codes.get(row) };
        coded.codes = empty.iter().enumerate().map(code).collect();
        coded.words.push(Word { text: "".into(), value: Value::Gap });
        changed.replace(index, Cells::Coded(coded));
    }
    Some(changed)
}
