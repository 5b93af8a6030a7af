//! Conditions on rows. A row that fails one stays in its frame, so that a survey's design and every output's lines do.

use std::cmp::Ordering;

use super::{Coding, count, guess::not_a_number, list, quote};
use crate::{Column, Error, Frame, FrameColumn, Result, message::Setting};

/// Each sign, and the orders of a cell against the value that meet it. A sign comes before any that it starts with.
const SIGNS: [(&str, &[Ordering]); 7] = [
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("=", &[Ordering::Equal]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
];
/// The values that a message lists when none matches.
const MOST_LISTED: usize = 12;

fn fault(problem: String) -> Error {
    Error::option(Setting::Where, problem)
}

impl Frame {
    /// Keeps to the rows that meet a condition: `sex=F`, `region=North,East`, `sex!=F`, or `age>=18` with any of `<`,
    /// `<=` and `>`. A gap meets none. The other rows are fitted as if they were absent, and get no group, but a survey's
    /// design still counts them as sampled.
    ///
    /// ```
    /// use fabmix::{Frame, Roles, Table};
    ///
    /// let frame = Frame::read("datasets/iris.csv")?.filter("species!=setosa")?;
    /// assert_eq!((frame.n_rows(), Table::new(&frame, &Roles::new())?.n_fitted_rows()), (150, 100));
    /// # Ok::<(), fabmix::Error>(())
    /// ```
    pub fn filter(mut self, condition: &str) -> Result<Self> {
        let parts = |(at, _)| {
            let (sign, orders) = SIGNS.into_iter().find(|(sign, _)| condition[at..].starts_with(sign))?;
            Some((condition[..at].trim(), orders, condition[at + sign.len()..].trim()))
        };
        let readings = Vec::from_iter(condition.char_indices().filter_map(parts));
        let hint =
            || fault(format!("{} is no condition; write one as in sex=F or age>=18", quote(condition)));
        let first = readings.first().ok_or_else(hint)?;
        // A name may itself hold a sign.
        let &(name, orders, value) =
            readings.iter().find(|reading| self.column(reading.0).is_some()).unwrap_or(first);
        let column = self.column(name).ok_or_else(|| self.unknown(name))?;
        let meets = match orders {
            [Ordering::Equal] => is_among(column, value)?,
            [Ordering::Less, Ordering::Greater] => is_among(column, value)?
                .into_iter()
                .enumerate()
                .map(|(row, is)| !is && !column.is_gap(row))
                .collect(),
            _ => compare(column, orders, value)?,
        };
        let selected =
            Vec::from_iter(meets.into_iter().enumerate().map(|(row, meets)| meets && self.is_selected(row)));
        let n_rows = selected.iter().filter(|&&is_selected| is_selected).count();
        if n_rows == 0 {
            return Err(fault(format!("no row is left that has {}", quote(condition))));
        }
        let (which, rows) = (quote(condition), format!("{} of {}", count(n_rows, "row"), self.n_rows()));
        let found = match self.conditions.is_empty() {
            true => format!("Only the rows with {which} are used: {rows}."),
            false => format!("Of those, only the rows with {which} are used: {rows}."),
        };
        self.conditions.push(condition.to_owned());
        self.selected = Some(selected.into());
        Ok(self.with_notes([note!(Selection, found)]))
    }

    pub(crate) fn is_selected(&self, row: usize) -> bool {
        self.selected.as_ref().is_none_or(|selected| selected[row])
    }
}

/// Whether each cell is one of the values in a list. A value that no row has is more likely misspelt than meant.
fn is_among(column: FrameColumn<'_>, values: &str) -> Result<Vec<bool>> {
    let rows_with = |value: &str| {
        let coding = Coding::Categorical { levels: vec![value.trim().to_owned()], gap_level: false };
        let levels = Column::new(column.name(), coding).levels_in(column.frame);
        Some(Vec::from_iter(levels.iter().map(Option::is_some))).filter(|rows| rows.contains(&true))
    };
    // A value may itself hold a comma.
    if let Some(rows) = rows_with(values) {
        return Ok(rows);
    }
    values.split(',').try_fold(vec![false; column.n_rows()], |all, value| {
        let rows = rows_with(value).ok_or_else(|| {
            let coded = column.coded_up_to(MOST_LISTED + 1);
            let known = Vec::from_iter(coded.answers().map(|word| &*word.text));
            let hint = (known.len() <= MOST_LISTED).then(|| format!("; it has {}", list(&known)));
            fault(format!(
                "no row has {} in {}{}",
                quote(value),
                quote(column.name()),
                hint.unwrap_or_default()
            ))
        })?;
        Ok(all.into_iter().zip(rows).map(|(one, other)| one || other).collect())
    })
}

fn compare(column: FrameColumn<'_>, orders: &[Ordering], value: &str) -> Result<Vec<bool>> {
    let bound: f64 =
        value.parse().map_err(|_| fault(format!("{} is not a number to compare with", quote(value))))?;
    if let Some(row) = column.cells.text_rows(column.n_rows()).next() {
        return Err(not_a_number(column, row));
    }
    let meets = |row| {
        column
            .number(row)
            .and_then(|number| number.partial_cmp(&bound))
            .is_some_and(|order| orders.contains(&order))
    };
    Ok((0..column.n_rows()).map(meets).collect())
}
