//! Names columns from a list.

use std::path::Path;

use super::header::make_unique;
use crate::{
    Error, Frame, Place, Result,
    data::{
        frame::{INDEX_NAME, Variable, array_position},
        lexicon::normalise,
        wording::{count, quote},
    },
    message::{Message, Setting},
};

/// Adds columns whose names came from data, where they may repeat or be empty.
pub(super) fn push_unique(frame: Frame, mut columns: Vec<Variable>) -> Result<Frame> {
    let mut names: Vec<String> = columns.iter().map(|column| normalise(&column.name)).collect();
    // A header's first column is taken for the identifier if it has no name, but this one is data.
    names.iter_mut().take(1).filter(|name| name.is_empty()).for_each(|name| *name = "x0".into());
    let note = make_unique(&mut names);
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    frame.with_notes(note).push_all(columns)
}

/// Gives the lines of the file at `path` to the columns that have no names of their own.
pub(super) fn rename(frame: Frame, lines: Vec<String>, path: &Path) -> Result<Frame> {
    let fault =
        |problem: Message| Err(Error::data(Place::default(), message![Setting::ColumnNames, ": ", problem]));
    if let Some(index) = lines.iter().position(|line| line.trim().contains('\t')) {
        let (path, line) = (path.display(), index + 1);
        return fault(
            format!("line {line} of {path} has several cells; keep only the name, as `cut -f2` does").into(),
        );
    }
    let (frame, mut columns) = frame.take_columns();
    let positions = unnamed(&columns);
    if let Some(named) = columns.last().filter(|_| positions.is_empty()) {
        let found =
            format!("the table has its own names, such as {}; if they are data, pass ", quote(&named.name));
        return fault(message![found, Setting::Header.off()]);
    }
    if lines.len() != positions.len() {
        let (names, columns) = (count(lines.len(), "name"), count(positions.len(), "column"));
        let remedy = if lines.len() == frame.n_rows() {
            message!["it has as many rows, so see ", Setting::Transpose]
        } else {
            "give one name to a line, with no header".into()
        };
        return fault(message![
            format!("{} has {names}, and the table has {columns}; ", path.display()),
            remedy
        ]);
    }
    // R puts every name in quotation marks.
    let unquoted: Option<Vec<&str>> =
        lines.iter().map(|line| line.trim().strip_prefix('"')?.strip_suffix('"')).collect();
    for (index, position) in positions.into_iter().enumerate() {
        columns[position].name = unquoted.as_ref().map_or(&*lines[index], |names| names[index]).to_owned();
    }
    push_unique(frame, columns)
}

/// The positions of the bits of any bit strings, or else of all the data if its columns are only numbered.
fn unnamed(columns: &[Variable]) -> Vec<usize> {
    let bits =
        columns.iter().enumerate().flat_map(|(index, whole)| index + 1..=index + whole.declared.n_parts);
    let bits: Vec<usize> = bits.collect();
    let is_data = |column: &Variable| !column.declared.is_index && column.name != INDEX_NAME;
    let data: Vec<usize> = (0..columns.len()).filter(|&index| is_data(&columns[index])).collect();
    // pandas saves its unnamed columns as 0, 1, …
    let number = |name: &str| array_position(name).or(name.parse().ok());
    let is_numbered =
        data.iter().enumerate().all(|(place, &index)| number(&columns[index].name) == Some(place));
    if bits.is_empty() && is_numbered { data } else { bits }
}
