//! Reads an SPSS system file, with its labels and its declared missing values.

use std::io::Cursor;

use ambers::{Compression, MissingSpec, SpssMetadata};
use arrow_array::{ArrayRef, cast::AsArray};
use encoding_rs::Encoding;
use rayon::prelude::*;

use super::{
    arrow,
    guard::{Decoded, decode},
    typed::assemble,
};
use crate::{
    Error, Frame, Result,
    data::{
        ColumnBuilder, Declared, MOST_CATEGORIES, Value, Variable, check_size, frame::write_labels, quote,
        tidy,
    },
    message::Setting,
};

const KIND: &str = "SPSS";

/// Where the header has the number 2 or 3, to show the order of its bytes.
const LAYOUT_CODE: std::ops::Range<usize> = 64..68;

pub(super) fn read(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Frame> {
    // The decoder turns the bytes of the dictionary, but not those of the rows and labels.
    if matches!(bytes.get(LAYOUT_CODE), Some([0, 0, 0, 2 | 3])) {
        let problem = "the SPSS file is big-endian, as old Macs and Unix machines wrote them; open it in SPSS or PSPP and save it again";
        return Err(Error::in_table(problem));
    }
    let (batch, metadata) = decode(KIND, || {
        let (batch, metadata) = ambers::read_sav_from_reader(Cursor::new(bytes))?;
        match metadata.number_rows.and_then(|rows| usize::try_from(rows).ok()) {
            Some(promised) if promised != batch.num_rows() => {
                Err(format!("it promises {promised} rows and holds {}", batch.num_rows()).into())
            }
            None if metadata.compression == Compression::None
                && !ends_with_a_row(bytes, batch.num_rows())? =>
            {
                Err("it ends within a row".into())
            }
            _ => Ok((batch, metadata)),
        }
    })?;
    check_size(batch.num_rows(), batch.num_columns())?;
    // The decoder takes a file that names no code page, or one that it does not know, for Windows-1252.
    let assumed =
        Encoding::for_label(metadata.file_encoding.as_bytes()).filter(|assumed| assumed.is_single_byte());
    let text = |text: &str| match assumed.zip(encoding) {
        Some((assumed, named)) => named.decode_without_bom_handling(&assumed.encode(text).0).0.into_owned(),
        None => text.to_owned(),
    };
    let columns = metadata.variable_names.par_iter().zip(batch.columns());
    let variables =
        columns.map(|(name, array)| variable(name, array, &metadata, text)).collect::<Result<_>>()?;
    let weighted = metadata.weight_variable.as_deref().map(text).map(|name| {
        let found = format!("SPSS weights this file by {}; to do so here, pass ", quote(&name));
        note!(ColumnRole, found, Setting::Weights.to(&name), ".")
    });
    Ok(assemble(batch.num_rows(), variables)?.with_notes(weighted))
}

/// Checks a file without compression, which may leave the number of its rows open. Each cell takes eight bytes or more.
fn ends_with_a_row(bytes: &[u8], n_rows: usize) -> Decoded<bool> {
    let mut cursor = Cursor::new(bytes);
    ambers::scan_sav_from_reader(&mut cursor, 0)?;
    Ok((bytes.len() as u64 - cursor.position()).is_multiple_of(8 * n_rows as u64))
}

/// `recode` gives what the file means by a text that the decoder has read.
fn variable(
    name: &str,
    array: &ArrayRef,
    metadata: &SpssMetadata,
    recode: impl Fn(&str) -> String,
) -> Result<Variable> {
    let mut column = ColumnBuilder::new(None);
    match array.as_string_view_opt() {
        Some(texts) => texts.iter().for_each(|text| column.push(&recode(text.unwrap_or_default()))),
        None => decode(KIND, || Ok(arrow::pour(array, &mut column)?))?,
    }
    let mut cells = column.finish();
    let label = metadata.variable_labels.get(name).map(|label| recode(label));
    let mut declared = Declared { label, ..Declared::default() };
    let mut by_text = Vec::new();
    for (code, label) in metadata.variable_value_labels.get(name).into_iter().flatten() {
        match code {
            ambers::Value::Numeric(code) => declared.value_labels.push((*code, recode(label))),
            ambers::Value::String(code) => by_text.push((tidy(&recode(code)).to_owned(), recode(label))),
        }
    }
    let has_label = |text: &str| !text.is_empty() && by_text.iter().any(|(code, _)| code == text);
    if !by_text.is_empty() {
        // A code such as `NA` is an answer if it has a label.
        let gaps = cells.words_mut(array.len()).iter_mut().filter(|word| word.value == Value::Gap);
        gaps.filter(|word| has_label(&word.text)).for_each(|word| word.value = Value::Text);
    }
    if let Some(missing) = metadata.variable_missing_values.get(name) {
        let is_missing = |missing: &MissingSpec, text: &str, value: Value| match missing {
            MissingSpec::Value(code) => value == Value::Number(*code),
            MissingSpec::Range { lo, hi } => {
                value.number().is_some_and(|number| (*lo..=*hi).contains(&number))
            }
            // A plain number may come without its text.
            MissingSpec::StringValue(code) if text.is_empty() => value == Value::of(tidy(code)),
            MissingSpec::StringValue(code) => text == tidy(&recode(code)),
        };
        cells.make_gaps(|text, value| missing.iter().any(|missing| is_missing(missing, text, value)));
    }
    // Free text may have a label or two, as for `don't know`.
    let most = MOST_CATEGORIES.max(by_text.len()).max(array.len() / 2);
    if !by_text.is_empty() && cells.spellings().count() <= most {
        write_labels(cells.words_mut(array.len()), &by_text, &mut declared);
    }
    Ok(Variable { name: recode(name), cells, declared })
}
