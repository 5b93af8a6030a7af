//! What the readers of Parquet, SPSS and Stata files share.

use chrono::DateTime;

use super::names::push_named;
use crate::{
    Frame, Result,
    data::{ColumnBuilder, Variable},
};

/// The format in which pandas writes a moment.
pub(super) const MOMENT: &str = "%F %T%.f";
pub(super) const DAY: i64 = 86_400;

pub(super) fn assemble(n_rows: usize, mut variables: Vec<Variable>) -> Result<Frame> {
    variables.iter_mut().for_each(|variable| variable.apply_labels(n_rows));
    push_named(Frame::new(n_rows), variables)
}

/// Bytes go in as text if they are UTF-8, and otherwise in hexadecimal.
pub(super) fn push_bytes(column: &mut ColumnBuilder, bytes: &[u8]) {
    match str::from_utf8(bytes) {
        Ok(text) => column.push(text),
        Err(_) => column.push(&bytes.iter().fold("0x".to_owned(), |hex, byte| hex + &format!("{byte:02x}"))),
    }
}

/// Formats a count of seconds since 1970.
pub(super) fn moment(seconds: i64, format: &str) -> String {
    DateTime::from_timestamp(seconds, 0).map_or_else(String::new, |time| time.format(format).to_string())
}

/// The year, quarter or month that comes `count` of them after the start of `epoch`, as pandas writes it.
pub(super) fn period(epoch: i64, count: i64, per_year: i64) -> String {
    let (year, part) = (epoch.saturating_add(count.div_euclid(per_year)), count.rem_euclid(per_year) + 1);
    match per_year {
        1 => year.to_string(),
        2 => format!("{year}H{part}"),
        4 => format!("{year}Q{part}"),
        _ => format!("{year}-{part:02}"),
    }
}
