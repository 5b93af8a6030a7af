//! What the readers of Parquet, SPSS and Stata files share.

use chrono::DateTime;
use foldhash::HashMap;

use super::header::make_unique;
pub(super) use crate::data::frame::Variable;
use crate::{
    Frame, Result,
    data::{
        frame::{Cells, Coded, ColumnBuilder, MOST_WORDS},
        guess::MOST_CATEGORIES,
        lexicon::{Lexicon, Value, fold, normalise},
    },
};

/// As pandas writes a moment.
pub(super) const MOMENT: &str = "%F %T%.f";
pub(super) const DAY: i64 = 86_400;

pub(super) fn assemble(n_rows: usize, variables: Vec<Variable>) -> Result<Frame> {
    let mut names: Vec<String> = variables.iter().map(|variable| normalise(&variable.name)).collect();
    let frame = Frame::new(n_rows).with_notes(make_unique(&mut names));
    names.iter().zip(variables).try_fold(frame, |frame, (name, Variable { mut cells, mut declared, .. })| {
        declared.label = declared.label.map(|label| normalise(&label)).filter(|label| !label.is_empty());
        if let Some(labelled) = write_labels(&cells, n_rows, &declared.value_labels) {
            let mut words: Vec<_> =
                labelled.words.iter().filter_map(|word| word.value.number().zip(Some(&word.text))).collect();
            words.sort_by(|one, other| one.0.total_cmp(&other.0));
            declared.order = Some(words.into_iter().map(|(_, text)| text.to_string()).collect());
            (cells, declared.is_labelled) = (Cells::Coded(labelled), true);
        }
        frame.push_declared(name, cells, declared)
    })
}

/// The cells with labels for their text. Each keeps its number, and so its place among the levels. `None` for
/// a measurement, in which only a few values have labels.
fn write_labels(cells: &Cells, n_rows: usize, labels: &[(f64, String)]) -> Option<Coded> {
    let lexicon = Lexicon::default();
    let labels = labels.iter().map(|(number, label)| (*number + 0.0, normalise(label)));
    let labels: HashMap<u64, String> = labels
        .filter(|(number, label)| !label.is_empty() && lexicon.value(label) != Value::Number(*number))
        .map(|(number, label)| (number.to_bits(), label))
        .collect();
    let label_of = |value: Value| labels.get(&(value.number()? + 0.0).to_bits());
    let mut coded = (!labels.is_empty()).then(|| cells.coded(n_rows, MOST_WORDS))?.into_owned();
    let numbers: Vec<Value> =
        coded.words.iter().map(|word| word.value).filter(|value| value.number().is_some()).collect();
    let n_labelled = numbers.iter().filter_map(|&value| label_of(value)).count();
    let is_scale = numbers.len() <= MOST_CATEGORIES
        && numbers.iter().all(|value| value.number().is_some_and(|number| number.fract() == 0.0));
    if coded.codes.len() < n_rows || n_labelled == 0 || !(is_scale || 2 * n_labelled > numbers.len()) {
        return None;
    }
    let mut uses = HashMap::<String, usize>::default();
    labels.values().for_each(|label| *uses.entry(fold(label)).or_default() += 1);
    for word in &mut coded.words {
        let Some(label) = label_of(word.value) else { continue };
        // A level's name must be its own, and must not read as a gap or as another number.
        let is_clear = uses[&fold(label)] == 1 && lexicon.value(label) == Value::Text;
        word.text = if is_clear { label.clone() } else { format!("{label} ({})", word.text) }.into();
    }
    Some(coded)
}

/// Infinity goes in as a word, which is an error only if the column is fitted.
pub(super) fn push_float(column: &mut ColumnBuilder<'_>, value: f64) {
    if value.is_infinite() { column.push(&value.to_string()) } else { column.push_number(value) }
}

/// Formats a count of seconds since 1970.
pub(super) fn moment(seconds: i64, format: &str) -> String {
    DateTime::from_timestamp(seconds, 0).map_or_else(String::new, |time| time.format(format).to_string())
}

/// The year, quarter or month that comes `count` of them after the start of `epoch`, as pandas writes it.
pub(super) fn period(epoch: i64, count: i64, per_year: i64) -> String {
    let (year, part) = (epoch.saturating_add(count.div_euclid(per_year)), count.rem_euclid(per_year) + 1);
    match per_year {
        1 => year.to_string(),
        2 => format!("{year}H{part}"),
        4 => format!("{year}Q{part}"),
        _ => format!("{year}-{part:02}"),
    }
}
