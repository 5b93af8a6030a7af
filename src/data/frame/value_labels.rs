//! Columns of codes that stand for labels, as SPSS, Stata and R's haven hold them.

use foldhash::HashMap;

use super::{Cells, Declared, MOST_WORDS, Variable, Word, declared::Labelled};
use crate::data::{MOST_CATEGORIES, Value, natural_order, normalise};

impl Variable {
    /// Tidies the column's own label, and writes its numbers as their labels if they are codes.
    pub fn apply_labels(&mut self, n_rows: usize) {
        let Self { cells, declared, .. } = self;
        declared.label = declared.label.as_deref().map(normalise).filter(|label| !label.is_empty());
        if is_mostly_labelled(cells, n_rows, &declared.value_labels) {
            let labels =
                declared.value_labels.iter().map(|(code, label)| ((code + 0.0).to_string(), label.clone()));
            write_labels(cells.words_mut(n_rows), &labels.collect::<Vec<_>>(), declared);
        }
    }
}

/// Whether numbers are codes for their labels. In a measurement, only a few values have labels.
fn is_mostly_labelled(cells: &Cells, n_rows: usize, labels: &[(f64, String)]) -> bool {
    if labels.is_empty() {
        return false;
    }
    let coded = cells.coded(n_rows, MOST_WORDS);
    let labels: HashMap<u64, String> =
        labels.iter().map(|(code, label)| ((code + 0.0).to_bits(), normalise(label))).collect();
    let numbers: Vec<f64> = coded.words.iter().filter_map(|word| word.value.number()).collect();
    let labelled = numbers.iter().filter_map(|&code| Some((code, labels.get(&(code + 0.0).to_bits())?)));
    let mut labelled = labelled.filter(|(code, label)| !label.is_empty() && **label != code.to_string());
    if coded.codes.len() < n_rows {
        false
    } else if numbers.len() <= MOST_CATEGORIES && numbers.iter().all(|number| number.fract() == 0.0) {
        labelled.next().is_some()
    } else {
        2 * labelled.filter(|(code, label)| Value::of(label) != Value::Number(*code)).count() > numbers.len()
    }
}

/// Writes each cell as the label of its code. Codes that are numbers keep their values and give the order of the
/// levels, and others have the order of `labels`.
pub(crate) fn write_labels(words: &mut [Word], labels: &[(String, String)], declared: &mut Declared) {
    let labels = labels.iter().enumerate().map(|(place, (code, label))| (&**code, (place, normalise(label))));
    let labels: HashMap<&str, (usize, String)> = labels.filter(|(_, (_, label))| !label.is_empty()).collect();
    let mut words: Vec<&mut Word> = words.iter_mut().filter(|word| word.value != Value::Gap).collect();
    let are_numbers = words.iter().all(|word| word.value != Value::Text);
    let place = |word: &Word| match word.value {
        Value::Number(number) if are_numbers => number,
        _ => labels.get(&*word.text).map_or(f64::INFINITY, |&(place, _)| place as f64),
    };
    words.sort_by(|one, other| {
        place(one).total_cmp(&place(other)).then_with(|| natural_order(&one.text, &other.text))
    });
    let bare = words.iter().map(|word| &*word.text).filter(|code| !labels.contains_key(code));
    let mut uses = HashMap::<String, usize>::default();
    for name in labels.values().map(|(_, label)| &**label).chain(bare) {
        *uses.entry(name.into()).or_default() += 1;
    }
    for word in &mut words {
        let label = labels.get(&*word.text).map(|(_, label)| label);
        let one = Labelled { code: word.clone(), label: label.map_or(&*word.text, |label| label).into() };
        if let Some(label) = label {
            word.text = if uses[label] == 1 { label.clone() } else { one.long_name() }.into();
        }
        declared.labelled.insert(word.text.clone(), one);
    }
    declared.order = Some(words.iter().map(|word| word.text.to_string()).collect());
    declared.is_labelled = true;
}
