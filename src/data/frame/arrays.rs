//! Frames made from arrays in memory.

use std::sync::Arc;

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::{ColumnBuilder, Variable, check_size, declared::ROWS_PER_CATEGORY, in_order};
use crate::{
    Error, Frame, Place, Result,
    data::{MOST_CATEGORIES, normalise, widen},
    limits,
};

impl Frame {
    /// Names an array's columns `x0`, `x1`, … NaN is a gap, and infinity an error.
    pub fn from_array(array: ArrayView2<'_, f64>) -> Result<Self> {
        check_size(array.nrows(), array.ncols())?;
        let names: Vec<String> = (0..array.ncols()).map(|index| format!("x{index}")).collect();
        Self::from_named_array(array, &names)
    }

    /// There must be a name for each column.
    pub(crate) fn from_named_array(
        array: ArrayView2<'_, f64>,
        names: &[impl AsRef<str> + Sync],
    ) -> Result<Self> {
        let frame = Self::new(array.nrows());
        let collect = |(index, name)| frame.collect_numbers(name, array.column(index).iter().copied());
        let columns = in_order(names.par_iter().map(AsRef::as_ref).enumerate().map(collect))?;
        frame.push_all(columns)
    }

    /// A 0/1 matrix in compressed sparse row form: row `r` has its ones in the columns
    /// `column_indices[row_starts[r]..row_starts[r + 1]]`, in any order.
    pub fn from_sparse(
        names: impl IntoIterator<Item: AsRef<str>>,
        row_starts: &[usize],
        column_indices: &[u32],
    ) -> Result<Self> {
        let names = names.into_iter().take(limits::COLUMNS + 1);
        let names: Vec<String> = names.map(|name| name.as_ref().to_owned()).collect();
        let n_rows = row_starts.len().saturating_sub(1);
        check_size(n_rows, names.len())?;
        let mut columns = vec![Vec::new(); names.len()];
        for (row, span) in (0u32..).zip(row_starts.windows(2)) {
            let fault = |problem| Error::data(Self::default().place(row as usize), problem);
            let indices = column_indices.get(span[0]..span[1]);
            for &index in indices.ok_or_else(|| fault("row starts must ascend within the column indices"))? {
                columns.get_mut(index as usize).ok_or_else(|| fault("a column index has no name"))?.push(row);
            }
        }
        Self::from_ones(n_rows, names.into_iter().zip(columns))
    }

    /// Adds a column of numbers, with NaN for a gap.
    pub fn push_numbers(self, name: impl AsRef<str>, numbers: impl IntoIterator<Item = f64>) -> Result<Self> {
        let column = self.collect_numbers(name.as_ref(), numbers.into_iter())?;
        self.push_all([column])
    }

    /// As [`Self::push_numbers`], for single precision. Each number is read as it would be written, so that 0.1
    /// matches the 0.1 of a CSV file.
    pub fn push_singles(self, name: impl AsRef<str>, numbers: impl IntoIterator<Item = f32>) -> Result<Self> {
        self.push_numbers(name, numbers.into_iter().map(widen))
    }

    /// Adds a column of positions in `levels`, with `None` for a gap. The levels mean what they would
    /// in a CSV file: `2.5` is a number, and `NA` a gap.
    pub fn push_labels(
        self,
        name: impl AsRef<str>,
        levels: &[String],
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let (column, position) = (self.collect_labels(name.as_ref(), levels, codes)?, self.names.len());
        Ok(self.push_all([column])?.with_errors_noted(position))
    }

    /// As [`Self::push_labels`], for categories that were declared, as in a pandas `category`. Each is a level as it
    /// is written, even `NA` or `5%`. If they are `ordered`, the levels keep that order, and of two the second
    /// counts as 1.
    ///
    /// ```
    /// let levels = ["small".into(), "NA".into()];
    /// let frame = fabmix::Frame::new(3).push_categories("size", &levels, true, [Some(1), Some(0), None])?;
    /// let table = fabmix::Table::new(&frame, &fabmix::Roles::new())?;
    /// assert_eq!(table.columns()[0].levels(), levels);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn push_categories(
        self,
        name: impl AsRef<str>,
        levels: &[String],
        ordered: bool,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let mut column = self.collect_labels(name.as_ref(), levels, codes)?;
        column.declared.order = ordered.then(|| levels.iter().map(|level| normalise(level)).collect());
        column.declared.take_as_categories(&mut column.cells);
        self.push_all([column])
    }

    /// As [`Self::push_categories`], for a factor as R has it. Its levels keep their order whether or not they are
    /// `ordered`, so that the first is a covariate's reference. If they are not, the column is never taken for ordinal.
    ///
    /// ```
    /// let levels = ["placebo".into(), "drug".into()];
    /// let frame = fabmix::Frame::new(2).push_factor("arm", &levels, false, [Some(1), Some(0)])?;
    /// assert_eq!(fabmix::Table::new(&frame, &fabmix::Roles::new())?.columns()[0].levels(), levels);
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn push_factor(
        self,
        name: impl AsRef<str>,
        levels: &[String],
        ordered: bool,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let mut column = self.collect_labels(name.as_ref(), levels, codes)?;
        // A factor with a level for almost every row names the rows, and is judged like any text.
        let most = MOST_CATEGORIES.max(self.n_rows / ROWS_PER_CATEGORY);
        let has_levels = ordered || column.cells.spellings().count() <= most;
        column.declared.order = has_levels.then(|| levels.iter().map(|level| normalise(level)).collect());
        (column.declared.is_factor, column.declared.is_nominal) = (has_levels, has_levels && !ordered);
        column.declared.take_as_categories(&mut column.cells);
        self.push_all([column])
    }

    /// As [`Self::push_numbers`], with the labels of some values. The column is read as that of an SPSS or Stata file:
    /// codes become their labels, and a measurement stays numbers.
    pub fn push_coded(
        self,
        name: impl AsRef<str>,
        numbers: impl IntoIterator<Item = f64>,
        labels: impl IntoIterator<Item = (f64, String)>,
    ) -> Result<Self> {
        let mut column = self.collect_numbers(name.as_ref(), numbers.into_iter())?;
        column.declared.value_labels = labels.into_iter().collect();
        column.apply_labels(self.n_rows);
        self.push_all([column])
    }

    /// Says in words what the last column holds. The report and the paper show this [label](crate::FrameColumn::label).
    #[must_use]
    pub fn with_label(mut self, label: &str) -> Self {
        if let Some(declared) = self.declared.last_mut() {
            Arc::make_mut(declared).label = Some(normalise(label)).filter(|label| !label.is_empty());
        }
        self
    }

    /// How many of the first columns are named as [`Self::from_array`] names them.
    pub(crate) fn array_width(&self) -> usize {
        (0..).zip(&self.names).take_while(|&(index, name)| array_position(name) == Some(index)).count()
    }

    fn collect_labels(
        &self,
        name: &str,
        levels: &[String],
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Variable> {
        self.collect(name, codes.into_iter(), |column, code| {
            let level = code.map_or(Some(""), |code| levels.get(code as usize).map(String::as_str));
            level.map(|level| column.push(level)).ok_or("the code is past the last level")
        })
    }

    fn collect_numbers(&self, name: &str, numbers: impl Iterator<Item = f64>) -> Result<Variable> {
        self.collect(name, numbers, |column, number| {
            if number.is_infinite() {
                return Err("infinity cannot be modelled; replace it with a number, or NaN for a gap");
            }
            column.push_number(number);
            Ok(())
        })
    }

    fn collect<T>(
        &self,
        name: &str,
        mut cells: impl Iterator<Item = T>,
        push: impl Fn(&mut ColumnBuilder, T) -> Result<(), &'static str>,
    ) -> Result<Variable> {
        check_size(self.n_rows, 1)?;
        let fault =
            |row, problem| Error::data(Place { column: Some(name.into()), ..self.place(row) }, problem);
        let mut column = ColumnBuilder::new(None);
        for row in 0..self.n_rows {
            let cell = cells.next().ok_or_else(|| fault(row, "the column is shorter than the frame"))?;
            push(&mut column, cell).map_err(|problem| fault(row, problem))?;
        }
        match cells.next() {
            Some(_) => Err(fault(self.n_rows, "the column is longer than the frame")),
            None => Ok(Variable::new(name, column.finish())),
        }
    }
}

/// The column of an array that [`Frame::from_array`] gives this name.
pub(crate) fn array_position(name: &str) -> Option<usize> {
    name.strip_prefix('x')?.parse().ok().filter(|index| name == format!("x{index}"))
}
