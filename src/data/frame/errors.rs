//! Tells of the gaps that were a spreadsheet's errors, since a formula that failed can be mended.

use super::{Frame, FrameColumn};
use crate::data::{
    lexicon::{UNCALCULATED, is_error},
    wording::{count, list, quote},
};

impl Frame {
    /// Adds one note for the columns from position `first` on.
    pub(crate) fn with_errors_noted(self, first: usize) -> Self {
        let columns = (first..self.names.len()).map(|index| self.column_at(index));
        let columns: Vec<FrameColumn<'_>> = columns.filter(|column| column.cells().has_errors()).collect();
        let cells = columns.iter().flat_map(|column| (0..self.n_rows).map(move |row| (column, row)));
        let mut errors = cells.filter(|&(column, row)| is_error(&column.written(row)));
        let Some((column, row)) = errors.next() else { return self };
        let (what, remedy) = match &*column.written(row) {
            UNCALCULATED => {
                ("a formula has no saved result".to_owned(), "recalculate the workbook and save it")
            }
            error => (format!("{} is a spreadsheet's error", quote(error)), "mend the formulas to use them"),
        };
        let names: Vec<&str> = columns.iter().map(FrameColumn::name).collect();
        let extent = format!("{} in {}", count(errors.count() + 1, "cell"), list(&names));
        let note = note!(
            Levels,
            format!("{}{what}, and such cells are gaps ({extent}); {remedy}.", column.place(row))
        );
        self.with_notes([note])
    }
}
