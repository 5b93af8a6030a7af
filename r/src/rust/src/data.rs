//! From the columns that `r/R/data.R` hands over to the engine's frame.

use fabmix::{Frame, Result, screen::printable};

use crate::{
    request::{Answer, Failure},
    value::Value,
};

/// `used` says which of the names are read. A column that is not may hold anything.
pub fn frame(
    data: &Value,
    reading: &Value,
    used: impl FnOnce(&[String]) -> Result<Vec<bool>>,
) -> Answer<Frame> {
    let mut frame = match &data["sparse"] {
        Value::Null => Frame::new(data["n_rows"].count().unwrap_or(0)),
        sparse => from_sparse(sparse)?,
    };
    let columns = Vec::from_iter(data["columns"].values());
    let names =
        Vec::from_iter(columns.iter().map(|column| column["name"].text().unwrap_or_default().to_owned()));
    let has_problem = columns.iter().any(|column| !column["problem"].is_null());
    let used = match has_problem {
        true => used(&[frame.names(), &names].concat())?.split_off(frame.names().len()),
        false => Vec::new(),
    };
    for (at, (name, column)) in names.iter().zip(columns).enumerate() {
        frame = match column["problem"].text() {
            Some(problem) if used[at] => {
                return Err(Failure(format!("column `{}`: {problem}", printable(name))));
            }
            Some(_) => {
                let gaps = std::iter::repeat_n(f64::NAN, frame.n_rows());
                frame.push_numbers(name, gaps)?
            }
            None => push(frame, name, column)?.with_label(column["label"].text().unwrap_or_default()),
        };
    }
    Ok(read_as(frame, reading)?)
}

fn from_sparse(matrix: &Value) -> Result<Frame> {
    let starts = Vec::from_iter(matrix["row_starts"].integers().iter().map(|&start| start as usize));
    let indices = Vec::from_iter(matrix["column_indices"].integers().iter().map(|&index| index as u32));
    Frame::from_sparse(matrix["names"].texts(), &starts, &indices)
}

fn push(frame: Frame, name: &str, column: &Value) -> Result<Frame> {
    // R counts levels from 1, and its `NA` is negative.
    let codes = column["codes"].integers().iter().map(|&code| u32::try_from(code).ok()?.checked_sub(1));
    let levels = column["levels"].texts();
    match (&column["numbers"], &column["ordered"]) {
        (Value::Real(numbers), _) => {
            let labels = column["values"].reals().iter().copied().zip(column["labels"].texts());
            frame.push_coded(name, numbers.iter().copied(), labels)
        }
        (_, Value::Null) => frame.push_labels(name, &levels, codes),
        (_, ordered) => frame.push_factor(name, &levels, ordered.is_true(), codes),
    }
}

fn read_as(frame: Frame, reading: &Value) -> Result<Frame> {
    let frame = frame.binarise(reading["binarise"].is_true()).keep_codes(reading["keep_codes"].is_true());
    let frame =
        reading["missing"].values().try_fold(frame.split(&reading["split"].texts())?, |frame, setting| {
            let columns = if setting["columns"].is_null() {
                frame.names().to_vec()
            } else {
                setting["columns"].texts()
            };
            frame.with_missing(&columns, setting["values"].texts())
        })?;
    reading["where"].texts().iter().try_fold(frame, |frame, condition| frame.filter(condition))
}
