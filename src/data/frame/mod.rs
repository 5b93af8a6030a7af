//! Named columns as they were read, before any has a type.

mod arrays;
mod builder;
mod cells;
mod column;
mod decimal;
mod declared;
mod labels;
mod lines;
mod names;
mod planes;
mod strip;
mod value_labels;

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use roaring::RoaringBitmap;

pub use self::column::FrameColumn;
#[cfg(feature = "spss")]
pub(crate) use self::value_labels::write_labels;
pub(crate) use self::{
    arrays::array_position,
    builder::{ColumnBuilder, MOST_WORDS},
    cells::{Cells, Coded, Word},
    decimal::Decimal,
    declared::Declared,
    labels::Labels,
    lines::Lines,
    names::match_columns,
    strip::Strip,
};
use super::{Lexicon, Recipe, Value, count, is_error, lexicon::UNCALCULATED, list, normalise, quote};
use crate::{
    Error, Place, Result, limits,
    message::{Note, NoteKind, Step},
};

/// The name of a first column that has none, as pandas and R write row names.
pub(crate) const INDEX_NAME: &str = "row_id";

/// Named columns as they were read, before any has a type. Clones share the cells.
///
/// ```
/// let frame = fabmix::Frame::new(3)
///     .push_numbers("height", [1.72, f64::NAN, 1.65])?
///     .push_labels("smoker", &["no".into(), "yes".into()], [Some(1), Some(0), None])?;
/// assert_eq!(frame.column("smoker").unwrap().text(0).unwrap(), "yes");
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub(super) n_rows: usize,
    names: Vec<String>,
    positions: HashMap<String, usize>,
    aliases: HashMap<String, usize>,
    cells: Vec<Cells>,
    declared: Vec<Arc<Declared>>,
    pub(super) lines: Arc<Lines>,
    notes: Vec<Note>,
    /// Only the ones were listed, so a column that is absent holds zeros.
    pub(crate) is_sparse: bool,
    /// What has been said or found about how to read the table.
    pub(crate) recipe: Arc<Recipe>,
    pub(super) keeps_codes: bool,
    /// For each empty row that the reader skipped, the number of rows before it.
    pub(super) skipped: Arc<[usize]>,
    /// Whether each row meets the conditions, if there are any.
    pub(crate) selected: Option<Arc<[bool]>>,
    pub(crate) conditions: Vec<String>,
}

impl Frame {
    /// A frame that has no columns yet.
    pub fn new(n_rows: usize) -> Self {
        Self { n_rows, ..Self::default() }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The columns' names, in order. No two are equal.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// What the reader assumed or left out.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The columns, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = FrameColumn<'_>> {
        (0..self.names.len()).map(|index| self.column_at(index))
    }

    /// For each empty row of the file that was skipped, the number of rows before it.
    pub fn skipped_rows(&self) -> &[usize] {
        &self.skipped
    }

    /// Puts in a row of gaps, or an empty basket, for each row that was skipped.
    #[must_use]
    pub fn with_skipped_rows(mut self) -> Self {
        if self.skipped.is_empty() {
            return self;
        }
        let skipped = std::mem::take(&mut self.skipped);
        let moved = |row: usize| row + skipped.partition_point(|&at| at <= row);
        let mut sources = vec![None; self.n_rows + skipped.len()];
        (0..self.n_rows).for_each(|row| sources[moved(row)] = Some(row));
        for cells in &mut self.cells {
            *cells = match &*cells {
                Cells::Ones(ones) if self.is_sparse => {
                    Cells::Ones(Arc::new(ones.iter().map(|row| moved(row as usize) as u32).collect()))
                }
                _ => cells.coded(self.n_rows, usize::MAX).select(sources.iter().copied()),
            };
        }
        let notes = self.notes().iter().filter(|note| note.kind() != NoteKind::EmptyRows).cloned();
        let lines = Arc::new(self.lines.moved(moved));
        let selected = self
            .selected
            .as_ref()
            .map(|old| sources.iter().map(|row| row.is_some_and(|row| old[row])).collect());
        Self { n_rows: sources.len(), selected, lines, notes: notes.collect(), ..self }
    }

    /// Takes each column's rows in any order. Lists are quicker than bitmaps to fill across very many columns.
    pub(super) fn from_ones(
        n_rows: usize,
        columns: impl IntoIterator<Item = (String, Vec<u32>)>,
    ) -> Result<Self> {
        let variable = |(name, mut rows): (String, Vec<u32>)| {
            rows.sort_unstable();
            let mut ones = RoaringBitmap::new();
            rows.into_iter().for_each(|row| add_one(&mut ones, row));
            Variable::new(name, Cells::Ones(ones.into()))
        };
        Self { is_sparse: true, ..Self::new(n_rows) }.push_all(columns.into_iter().map(variable))
    }

    /// Adds columns, whose names must be new.
    pub(super) fn push_all(mut self, columns: impl IntoIterator<Item = Variable>) -> Result<Self> {
        for Variable { name, cells, declared } in columns {
            check_size(self.n_rows, self.names.len() + 1)?;
            let name = normalise(&name);
            if self.positions.insert(name.clone(), self.names.len()).is_some() {
                return Err(Error::in_table(format!("two columns are named {}; rename one", quote(&name))));
            }
            self.aliases.extend(declared.alias.clone().map(|alias| (alias, self.names.len())));
            self.names.push(name);
            self.cells.push(cells);
            self.declared.push(Arc::new(declared));
        }
        Ok(self)
    }

    /// Removes all columns, and returns them.
    pub(super) fn take_columns(&mut self) -> Vec<Variable> {
        self.positions.clear();
        self.aliases.clear();
        let declared = self.declared.drain(..).map(Arc::unwrap_or_clone);
        let columns = self.names.drain(..).zip(self.cells.drain(..)).zip(declared);
        columns.map(|((name, cells), declared)| Variable { name, cells, declared }).collect()
    }

    /// Puts parts after the columns at some positions. Those columns stay, for other uses than the fit.
    pub(super) fn with_parts(mut self, mut parts: HashMap<usize, Vec<Variable>>) -> Result<Self> {
        if parts.is_empty() {
            return Ok(self);
        }
        parts.iter().for_each(|(&index, parts)| self.declared_mut(index).n_parts = parts.len());
        let columns = self.take_columns().into_iter().zip(0..);
        self.push_all(columns.flat_map(|(whole, index)| {
            std::iter::once(whole).chain(parts.remove(&index).unwrap_or_default())
        }))
    }

    pub(crate) fn with_notes(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(super) fn cells_mut(&mut self, index: usize) -> &mut Cells {
        &mut self.cells[index]
    }

    pub(super) fn words_mut(&mut self, index: usize) -> &mut [Word] {
        self.cells[index].words_mut(self.n_rows)
    }

    pub(super) fn declared_mut(&mut self, index: usize) -> &mut Declared {
        Arc::make_mut(&mut self.declared[index])
    }

    pub(crate) fn column_at(&self, index: usize) -> FrameColumn<'_> {
        FrameColumn { frame: self, index, cells: &self.cells[index], declared: &self.declared[index] }
    }

    pub(super) fn par_columns(&self) -> impl IndexedParallelIterator<Item = FrameColumn<'_>> {
        (0..self.names.len()).into_par_iter().map(|index| self.column_at(index))
    }

    /// Makes the lexicon's missing codes gaps, in the columns at some positions.
    pub(super) fn with_gaps(mut self, lexicon: &Lexicon, applies: impl Fn(usize) -> bool + Sync) -> Self {
        let columns = self.cells.par_iter_mut().zip(&self.declared).enumerate();
        let columns = columns.filter(|(index, _)| lexicon.has_codes() && applies(*index));
        columns.for_each(|(_, (cells, declared))| {
            let labels =
                declared.value_labels.iter().filter(|(_, label)| lexicon.is_code(label, Value::Text));
            let labelled: Vec<Value> = labels.map(|&(number, _)| Value::Number(number)).collect();
            cells.make_gaps(|text, value| {
                declared.is_missing(lexicon, text, value) || labelled.contains(&value)
            });
        });
        self
    }

    /// Adds a note on the gaps that were a spreadsheet's errors, since a formula that failed can be mended. It
    /// covers the columns from position `first` on.
    pub(super) fn with_errors_noted(self, first: usize) -> Self {
        let is_failed = |text: &str, value| value == Value::Gap && is_error(text);
        let columns = (first..self.names.len()).map(|index| self.column_at(index));
        let columns: Vec<_> = columns.filter(|column| column.cells.has_spelling(is_failed)).collect();
        let cells = columns.iter().flat_map(|column| (0..self.n_rows).map(move |row| (column, row)));
        let mut errors = cells.filter(|&(column, row)| is_error(&column.written(row)));
        let Some((column, row)) = errors.next() else { return self };
        let (what, remedy) = match &*column.written(row) {
            UNCALCULATED => ("a formula has no saved result".into(), "recalculate the workbook and save it"),
            error => (format!("{} is a spreadsheet's error", quote(error)), "mend the formulas to use them"),
        };
        let names: Vec<&str> = columns.iter().map(FrameColumn::name).collect();
        let extent = format!("{} in {}", count(errors.count() + 1, "cell"), list(&names));
        let found = format!("{}{what}, and such cells are gaps ({extent}); {remedy}.", column.place(row));
        self.with_notes([note!(Levels, found)])
    }

    pub(crate) fn place(&self, row: usize) -> Place {
        match self.lines.of(row) {
            Some(line) if !self.lines.are_rows => Place { line: Some(line), ..Place::default() },
            number => Place { row: number.or(Some(row as u64 + 1)), ..Place::default() },
        }
    }
}

/// A column outside a frame.
pub(crate) struct Variable {
    pub name: String,
    pub cells: Cells,
    pub declared: Declared,
}

impl Variable {
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self { name: name.into(), cells, declared: Declared::default() }
    }

    /// A column that identifies the rows.
    pub fn index(name: &str, cells: Cells) -> Self {
        Self { declared: Declared { is_index: true, ..Declared::default() }, ..Self::new(name, cells) }
    }

    /// Columns that have no names of their own: `x0`, `x1`, …
    pub fn numbered(columns: impl IntoIterator<Item = Cells>) -> impl Iterator<Item = Self> {
        columns.into_iter().enumerate().map(|(index, cells)| Self::new(format!("x{index}"), cells))
    }
}

/// Rows mostly come in order, and then need no search.
#[inline]
pub(crate) fn add_one(ones: &mut RoaringBitmap, row: u32) {
    if ones.try_push(row).is_err() {
        ones.insert(row);
    }
}

pub(crate) fn no_rows() -> Error {
    Error::in_table(message!["the table has no rows", Step::AddRows])
}

pub(crate) fn check_size(n_rows: usize, n_columns: usize) -> Result<()> {
    if n_columns > limits::COLUMNS {
        let remedy = "leave some out, and check that each row is an observation";
        return Err(Error::limit("columns", limits::COLUMNS, remedy));
    }
    if n_rows > limits::ROWS {
        Err(Error::limit("rows", limits::ROWS, "fit a sample of them"))
    } else {
        Ok(())
    }
}

/// Collects the results of parallel work. Of several errors it gives the first, whatever the number of threads.
pub(crate) fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}
