//! What a model has beyond plain components: a trait, other distributions and outliers.

use serde_json::{Value, json};

use crate::{Column, Model};

const MOST_LOADINGS: usize = 15;
const MOST_LINES: usize = 30;
const MOST_NAMES: usize = 30;

pub(super) fn describe(model: &Model) -> Value {
    let found = model.latent_trait().map(|found| {
        json!({
            "continuum": found.continuum,
            "own_slopes": found.own_slopes,
            "n_columns": found.columns.len(),
            "columns": found.columns[..found.columns.len().min(MOST_LOADINGS)],
        })
    });
    let lines = model.distributions_in_words();
    let line = |(words, columns): &(String, Vec<&Column>)| {
        let names: Vec<&str> = columns.iter().take(MOST_NAMES).map(|column| column.name()).collect();
        json!({ "words": words, "count": columns.len(), "names": names })
    };
    json!({
        "trait": found,
        "lines": lines.iter().take(MOST_LINES).map(line).collect::<Value>(),
        "n_left_out": lines.iter().skip(MOST_LINES).map(|line| line.1.len()).sum::<usize>(),
        "tail_freedom": model.tail_freedom(),
        "n_outliers": model.n_outliers(),
        "plain_fit": model.plain_fit(),
    })
}
