//! What a model says of each row, and the rows that it draws.

use fabmix::{Batch, By};

use crate::{
    request::{Answer, Failure, Request},
    sheets::by,
    value::Value,
    wording,
};

/// More drawn cells than this would take several gigabytes, and an allocation that fails ends R.
const MOST_CELLS: usize = 200_000_000;

/// For each of the `parts`, its figures row by row, with `NA` for a row that has no value.
pub fn assign(request: &Request) -> Answer {
    let (model, parts) = (request.model()?, request["parts"].texts());
    if parts == ["bch"] {
        let weights = model.bch_weights(&request.table_of(&model)?)?;
        return Ok(Value::list([("bch", Value::Real(weights.iter().copied().collect()))]));
    }
    let frame = request.frame_for(&model)?;
    let mut assignments = model.assign(&frame)?;
    if request["is_new"].is_true() {
        assignments = assignments.with_drift_note();
    }
    if parts.iter().any(|part| part == "unusual") {
        assignments = assignments.with_unusual();
    }
    let (notes, by) = (wording::notes(assignments.notes()), by(request));
    let mut all = vec![Vec::new(); parts.len()];
    for batch in assignments {
        for (part, all) in parts.iter().zip(&mut all) {
            for row in 0..batch.rows.len() {
                let start = all.len();
                push_figures(all, &batch, row, part, by);
                if batch.is_empty[row] {
                    all[start..].fill(f64::NAN);
                }
            }
        }
    }
    let parts = parts.into_iter().zip(all.into_iter().map(Value::Real));
    Ok(Value::list(parts.chain([("notes".to_owned(), notes)])))
}

fn push_figures(all: &mut Vec<f64>, batch: &Batch, row: usize, part: &str, by: By) {
    let (labels, probabilities) = match by {
        By::Group => (&batch.groups, &batch.group_probabilities),
        By::Component => (&batch.components, &batch.probabilities),
    };
    match part {
        "class" => all.push((labels[row] + 1) as f64),
        "certainty" => all.push(probabilities[[row, labels[row]]]),
        "posterior" => all.extend(probabilities.row(row)),
        "log_likelihood" => all.push(batch.log_likelihoods[row]),
        "outlier" => all.push(batch.outliers[row]),
        "unusual" => all.push(batch.unusual.as_ref().map_or(f64::NAN, |unusual| unusual[row])),
        _ => all.push(batch.trait_scores.as_ref().map_or(f64::NAN, |scores| scores[row])),
    }
}

/// Each drawn column's name, levels and cells, and the group that drew each row. A cell of a column with levels is its
/// position among them, from 1.
pub fn sample(request: &Request) -> Answer {
    let (model, n_rows) = (request.model()?, request["rows"].count().unwrap_or(0));
    let columns = Vec::from_iter(model.drawn_columns());
    if n_rows.saturating_mul(columns.len()) > MOST_CELLS {
        return Err(Failure(format!(
            "rows: a table may have up to {MOST_CELLS} cells; draw several with nsim"
        )));
    }
    let group_of = Vec::from_iter(model.components().map(|component| component.group().index() as i32 + 1));
    let (mut cells, mut groups) = (vec![Vec::new(); columns.len()], Vec::new());
    for batch in model.sample_in_batches(n_rows, request["seed"].count().unwrap_or(0) as u64) {
        let (frame, components) = batch?;
        for ((column, drawn), cells) in columns.iter().zip(frame.columns()).zip(&mut cells) {
            let cell = |row| match column.levels() {
                [] => drawn.number(row),
                levels => {
                    let text = drawn.text(row)?;
                    Some((levels.iter().position(|level| *level == text)? + 1) as f64)
                }
            };
            cells.extend((0..frame.n_rows()).map(|row| cell(row).unwrap_or(f64::NAN)));
        }
        groups.extend(components.iter().map(|&component| group_of[component]));
    }
    let column = |(column, cells): (&fabmix::Column, _)| {
        (
            column.name().to_owned(),
            Value::list([("levels", Value::from_texts(column.levels())), ("cells", Value::Real(cells))]),
        )
    };
    Ok(Value::list([
        ("columns", Value::list(columns.into_iter().zip(cells).map(column))),
        ("groups", Value::Integer(groups)),
    ]))
}
