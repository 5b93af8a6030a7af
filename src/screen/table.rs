//! The writer of sheets for the terminal. Widths are counted in the terminal's cells, of which 泵 takes two.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Screen, WIDTH, printable};
use crate::{
    Model,
    sheet::{Entry, Field, FieldType, Notation, Sheet, Term},
};

/// The space before each column.
const GAP: usize = 2;
/// The cells that prose needs beside a table, and its indent under one.
const LEAST_ROOM: usize = 60;
const UNDER: usize = 9;

impl Screen {
    /// Any sheet, under its columns' names.
    pub fn write_sheet(&self, out: &mut impl Write, sheet: &Sheet) -> io::Result<()> {
        self.write_with_remarks(out, sheet, "", |_, _| Vec::new())
    }

    /// Writes a sheet with prose to its right. `remarks` gives the lines for a row, in the room that is left.
    pub(super) fn write_with_remarks(
        &self,
        out: &mut impl Write,
        sheet: &Sheet,
        heading: &str,
        remarks: impl Fn(usize, usize) -> Vec<String>,
    ) -> io::Result<()> {
        let lines = join(&Vec::from_iter(sheet.fields().iter().map(|field| self.column(field, &field.name))));
        // On a narrow screen the prose goes under each row.
        let is_under = self.width < WIDTH && lines[0].width() + GAP + LEAST_ROOM > self.width;
        let indent = if is_under { UNDER } else { lines[0].width() + GAP };
        let gap = if is_under { format!("\n{:indent$}", "") } else { " ".repeat(GAP) };
        let remarks = (0..sheet.n_rows())
            .map(|row| remarks(row, self.width.saturating_sub(indent)).join(&format!("\n{:indent$}", "")));
        let mut lines = lines.iter().zip(std::iter::once(heading.to_owned()).chain(remarks));
        lines.try_for_each(|(line, remark)| writeln!(out, "{}", format!("{line}{gap}{remark}").trim_end()))
    }

    /// Writes a sheet that has its terms and then the groups side by side, in as many blocks as the width needs. Each
    /// block repeats the terms and their tests.
    pub(super) fn write_by_group(
        &self,
        out: &mut impl Write,
        model: &Model,
        sheet: &Sheet,
    ) -> io::Result<()> {
        let titles = self.group_titles(model);
        let column =
            |field: &Field| self.column(field, field.group.map_or(&field.name, |group| &titles[group]));
        let (figures, labels): (Vec<_>, Vec<_>) =
            sheet.fields().iter().partition(|field| field.field_type == FieldType::Measured);
        let labels = Vec::from_iter(labels.into_iter().map(column));
        let mut blocks: Vec<Vec<Vec<String>>> = Vec::new();
        for next in figures.into_iter().map(column) {
            match blocks.last_mut().filter(|block| join(block)[0].width() + next[0].width() <= self.width) {
                Some(block) => block.push(next),
                None => blocks.push([&labels[..], &[next]].concat()),
            }
        }
        blocks.iter().flat_map(|block| join(block)).try_for_each(|line| writeln!(out, "{line}"))
    }

    /// A heading and its cells, padded on the left to one width.
    fn column(&self, field: &Field, heading: &str) -> Vec<String> {
        let blank = if field.highlight.is_some() { " " } else { "" };
        let signed = |(row, entry)| {
            let sign = field.sign(row).map_or(blank.to_owned(), String::from);
            printable(&self.cell(entry, field.notation)).into_owned() + &sign
        };
        let mut cells = Vec::from_iter(field.entries.iter().enumerate().map(signed));
        let widest = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        // A short heading stands over the figures, and a long one over their signs too.
        cells.insert(0, format!("{heading}{}", if heading.width() < widest { blank } else { "" }));
        let width = GAP + widest.max(heading.width());
        cells.iter().map(|cell| " ".repeat(width - cell.width()) + cell).collect()
    }

    fn cell(&self, entry: &Entry, notation: Notation) -> String {
        match (entry, entry.words(notation)) {
            (Entry::Text(text), _) if notation == Notation::Name => self.name(text),
            (Entry::Term(term), _) => self.label(term),
            (_, (value, Some(errors))) => format!("{value} {errors}"),
            (_, (value, None)) => value,
        }
    }

    fn label(&self, Term { column, level, reference, measure, .. }: &Term) -> String {
        match (level, reference) {
            (Some(level), Some(reference)) => {
                format!("{}={} vs {}", self.name(column), self.name(level), self.name(reference))
            }
            (Some(level), None) => format!("{}={}", self.name(column), self.name(level)),
            (None, _) => format!("{}, {measure}", self.name(column)),
        }
    }
}

fn join(columns: &[Vec<String>]) -> Vec<String> {
    (0..columns[0].len()).map(|row| columns.iter().map(|cells| cells[row].as_str()).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_line_up_and_controls_stay_text() {
        let rows = [("若い常連客", 7), ("cafe\u{301}", 120), ("\x1b[2J", 3)];
        let (mut sheet, mut out) = (Sheet::of(&rows), Vec::new());
        sheet.text("組", |row| Some(row.0));
        sheet.whole("rows", |row| row.1);
        let remarks = |row: usize, _| {
            if row == 0 { vec!["年齢".to_owned(), "収入".to_owned()] } else { Vec::new() }
        };
        Screen::default().write_with_remarks(&mut out, &sheet.finish(), "marks", remarks).unwrap();
        let expected = [
            "          組  rows  marks",
            "  若い常連客     7  年齢",
            "                    収入",
            "        cafe\u{301}   120",
            "   \\u{1b}[2J     3",
        ];
        assert_eq!(Vec::from_iter(str::from_utf8(&out).unwrap().lines()), expected);
    }
}
