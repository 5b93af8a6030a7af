//! Reads an SPSS system file, with its labels and its declared missing values.

use std::io::Cursor;

use ambers::{MissingSpec, SpssMetadata};
use arrow_array::ArrayRef;
use rayon::prelude::*;

use super::{
    arrow,
    guard::decode,
    typed::{Variable, assemble, write_labels},
};
use crate::{
    Frame, Result,
    data::{
        frame::{Cells, ColumnBuilder, Declared, check_size},
        guess::MOST_CATEGORIES,
        lexicon::{Lexicon, Value, tidy},
        wording::quote,
    },
    message::Setting,
};

const KIND: &str = "SPSS";

pub(super) fn read(bytes: &[u8]) -> Result<Frame> {
    let (batch, metadata) = decode(KIND, || {
        let (batch, metadata) = ambers::read_sav_from_reader(Cursor::new(bytes))?;
        match metadata.number_rows.and_then(|rows| usize::try_from(rows).ok()) {
            Some(promised) if promised != batch.num_rows() => {
                Err(format!("it promises {promised} rows and holds {}", batch.num_rows()).into())
            }
            _ => Ok((batch, metadata)),
        }
    })?;
    check_size(batch.num_rows(), batch.num_columns())?;
    let columns = metadata.variable_names.par_iter().zip(batch.columns());
    let variables = columns.map(|(name, array)| variable(name, array, &metadata)).collect::<Result<_>>()?;
    let weighted = metadata.weight_variable.as_ref().map(|name| {
        let found = format!("SPSS weights this file by {}; to do so here, pass ", quote(name));
        note!(ColumnRole, found, Setting::Weights.to(name), ".")
    });
    Ok(assemble(batch.num_rows(), variables)?.with_notes(weighted))
}

fn variable(name: &str, array: &ArrayRef, metadata: &SpssMetadata) -> Result<Variable> {
    let lexicon = Lexicon::default();
    let mut column = ColumnBuilder::new(&lexicon);
    decode(KIND, || Ok(arrow::pour(array, &mut column)?))?;
    let mut cells = column.finish();
    let mut declared = Declared { label: metadata.variable_labels.get(name).cloned(), ..Declared::default() };
    let mut by_text = Vec::new();
    for (code, label) in metadata.variable_value_labels.get(name).into_iter().flatten() {
        match code {
            ambers::Value::Numeric(code) => declared.value_labels.push((*code, label.clone())),
            ambers::Value::String(code) => by_text.push((tidy(code).to_owned(), label.clone())),
        }
    }
    let has_label = |text: &str| !text.is_empty() && by_text.iter().any(|(code, _)| code == text);
    if !by_text.is_empty() {
        let mut coded = cells.coded(array.len(), usize::MAX).into_owned();
        // A code such as `NA` is an answer if it has a label.
        let answers = coded.words.iter_mut().filter(|word| word.value == Value::Gap && has_label(&word.text));
        answers.for_each(|word| word.value = Value::Text);
        cells = Cells::Coded(coded);
    }
    if let Some(missing) = metadata.variable_missing_values.get(name) {
        cells.make_gaps(|text, value| {
            missing.iter().any(|missing| match missing {
                MissingSpec::Value(code) => value == Value::Number(*code),
                MissingSpec::Range { lo, hi } => {
                    value.number().is_some_and(|number| (*lo..=*hi).contains(&number))
                }
                MissingSpec::StringValue(code) => text == tidy(code),
            })
        });
    }
    // Free text may have a label or two, as for `don't know`.
    let n_rows = array.len();
    if !by_text.is_empty() && cells.spellings().count() <= MOST_CATEGORIES.max(by_text.len()).max(n_rows / 2)
    {
        write_labels(&mut cells, n_rows, &mut declared, &by_text);
    }
    Ok(Variable { name: name.into(), cells, declared })
}
