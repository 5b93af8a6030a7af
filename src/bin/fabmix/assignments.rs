//! The assignments table, which `fit` and `predict` write alike.

use std::{
    fmt::Write as _,
    io::Write,
    num::NonZeroUsize,
    ops::{Range, RangeInclusive},
};

use fabmix::{Assignments, Batch, Evidence, Frame, FrameColumn, Model, spreadsheet_safe};
use rayon::prelude::*;

use crate::{Failure, output};

/// Rows that one thread formats at a time.
const ROWS_PER_TASK: usize = 4096;

/// The cells that `--reasons` lists if it is given no number.
pub const USUAL_REASONS: &str = "3";

/// The words of a line.
struct Words<'a> {
    copied: &'a [FrameColumn<'a>],
    /// The groups' names, safe for a spreadsheet.
    names: Vec<String>,
    has_names: bool,
    /// The name and the cells of each of the model's columns. A sparse table may lack an item, which no row has.
    fitted: Vec<(&'a str, Option<FrameColumn<'a>>)>,
    /// See [`Frame::skipped_rows`].
    skipped: &'a [usize],
    /// Our cells for a row that has no group.
    no_group: Vec<&'static str>,
}

impl Words<'_> {
    /// Gives their lines to the empty rows that the reader skipped after so many others.
    fn write_skipped(
        &self,
        writer: &mut csv::Writer<impl Write>,
        after: RangeInclusive<usize>,
    ) -> csv::Result<()> {
        let from = self.skipped.partition_point(|row| row < after.start());
        let mut skipped = self.skipped[from..].iter().take_while(|row| after.contains(row));
        let line = || std::iter::repeat_n(&"", self.copied.len()).chain(&self.no_group);
        skipped.try_for_each(|_| writer.write_record(line()))
    }

    fn cells(&self, row: usize, cells: &[Evidence]) -> String {
        let words = |cell: &Evidence| {
            let (name, column) = self.fitted[cell.column];
            format!(
                "{name}={} ({:.0}%)",
                column.map_or("0".into(), |column| column.written(row)),
                100.0 * cell.share
            )
        };
        spreadsheet_safe(&cells.iter().map(words).collect::<Vec<_>>().join("; ")).into_owned()
    }
}

/// Writes one line for each of the frame's rows: the `copied` columns, then the model's verdict.
pub fn write(
    out: &mut impl Write,
    model: &Model,
    frame: &Frame,
    assignments: Assignments<'_>,
    copied: &[FrameColumn<'_>],
    reasons: Option<NonZeroUsize>,
) -> Result<(), Failure> {
    let mut ours = vec!["component".to_owned()];
    ours.extend((0..model.n_components()).map(|component| format!("p{component}")));
    ours.extend(
        ["log_likelihood", "answered", "group", "group_probability", "outlier", "unusual"].map(str::to_owned),
    );
    ours.extend(assignments.has_trait().then(|| "trait".to_owned()));
    ours.extend(model.has_names().then(|| "group_number".to_owned()));
    ours.extend(reasons.iter().flat_map(|_| ["runner_up", "why", "odd_cells"].map(str::to_owned)));
    let mut header = Vec::new();
    for column in copied {
        // Scripts rely on our names, so it is the input's column that gives way.
        let mut name = spreadsheet_safe(column.name()).into_owned();
        while ours.contains(&name)
            || (name != column.name() && copied.iter().any(|other| other.name() == name))
        {
            name += "_input";
        }
        if ours.iter().any(|ours| ours == column.name()) {
            output::tell(
                "note",
                &format!("the input's column `{}` is `{name}` in the assignments", column.name()),
            );
        }
        header.push(name);
    }
    let mut writer = csv::Writer::from_writer(&mut *out);
    writer.write_record(header.iter().chain(&ours))?;
    writer.flush()?;
    drop(writer);
    let words = Words {
        copied,
        names: model.group_names().iter().map(|name| spreadsheet_safe(name).into_owned()).collect(),
        has_names: model.has_names(),
        fitted: model.columns().iter().map(|column| column.name()).zip(model.cells_in(frame)).collect(),
        skipped: frame.skipped_rows(),
        no_group: ours.iter().map(|name| if name == "answered" { "0" } else { "" }).collect(),
    };
    let assignments = match reasons {
        Some(most) => assignments.with_reasons(most.get()),
        None => assignments.with_unusual(),
    };
    for batch in assignments {
        let starts: Vec<usize> = (0..batch.rows.len()).step_by(ROWS_PER_TASK).collect();
        let format = |start: usize| lines(&batch, start..batch.rows.len().min(start + ROWS_PER_TASK), &words);
        for text in starts.into_par_iter().map(format).collect::<Result<Vec<_>, _>>()? {
            out.write_all(&text)?;
        }
    }
    let mut writer = csv::Writer::from_writer(out);
    words.write_skipped(&mut writer, frame.n_rows()..=usize::MAX)?;
    Ok(writer.flush()?)
}

fn lines(batch: &Batch, positions: Range<usize>, words: &Words<'_>) -> Result<Vec<u8>, Failure> {
    let (mut writer, mut number) = (csv::Writer::from_writer(Vec::new()), String::new());
    let mut write_number = |writer: &mut csv::Writer<_>, value: std::fmt::Arguments<'_>| {
        number.clear();
        let _ = number.write_fmt(value);
        writer.write_field(&number)
    };
    for at in positions {
        let row = batch.rows.start + at;
        words.write_skipped(&mut writer, row..=row)?;
        for column in words.copied {
            writer.write_field(&*spreadsheet_safe(&column.written(row)))?;
        }
        if batch.is_empty[at] {
            writer.write_record(&words.no_group)?;
            continue;
        }
        write_number(&mut writer, format_args!("{}", batch.components[at]))?;
        for &probability in batch.probabilities.row(at) {
            writer.write_field(six_decimals(probability))?;
        }
        let millionths = (batch.log_likelihoods[at] * 1e6).round();
        let (sign, size) = (if millionths < 0.0 { "-" } else { "" }, millionths.abs() as u128);
        if size == u128::MAX {
            write_number(&mut writer, format_args!("{:e}", batch.log_likelihoods[at]))?;
        } else {
            write_number(&mut writer, format_args!("{sign}{}.{:06}", size / 1_000_000, size % 1_000_000))?;
        }
        write_number(&mut writer, format_args!("{}", batch.answered[at]))?;
        writer.write_field(&words.names[batch.groups[at]])?;
        writer.write_field(six_decimals(batch.group_probabilities[[at, batch.groups[at]]]))?;
        writer.write_field(six_decimals(batch.outliers[at]))?;
        if let Some(unusual) = &batch.unusual {
            writer.write_field(six_decimals(unusual[at]))?;
        }
        if let Some(scores) = &batch.trait_scores {
            write_number(&mut writer, format_args!("{:.4}", scores[at]))?;
        }
        if words.has_names {
            write_number(&mut writer, format_args!("{}", batch.groups[at]))?;
        }
        if let Some(reasons) = batch.reasons.as_ref().map(|all| &all[at]) {
            writer.write_field(reasons.runner_up.map_or("", |group| &words.names[group]))?;
            writer.write_field(words.cells(row, &reasons.evidence))?;
            writer.write_field(words.cells(row, &reasons.odd_cells))?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    Ok(writer.into_inner().map_err(|error| error.into_error())?)
}

/// `format!("{probability:.6}")`, which would otherwise be most of the time spent on a large table.
fn six_decimals(probability: f64) -> [u8; 8] {
    let (mut text, mut rest) = (*b"0.000000", (probability * 1e6 + 0.5) as u32);
    for place in [7, 6, 5, 4, 3, 2, 0] {
        text[place] += (rest % 10) as u8;
        rest /= 10;
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn probabilities_are_rounded_as_format_rounds_them() {
        for probability in [0.0, 1.0, 4e-7, 6e-7, 0.123_456_7, 0.999_999_6, 0.5] {
            assert_eq!(super::six_decimals(probability), format!("{probability:.6}").as_bytes());
        }
    }
}
