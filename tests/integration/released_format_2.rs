//! Models that the release at commit b539ca4 saved still hold. `tests/data/released/format-2/README.md` lists them.

use std::fs;

use fabmix::{Frame, Model};
use serde_json::{Value, json};

use crate::released::assert_holds;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/released/format-2");
/// Each model, and the table that it was fitted to.
const MODELS: [(&str, &str); 13] = [
    ("backgrounds", "rows.csv"),
    ("tree", "rows.csv"),
    ("trait", "rows.csv"),
    ("joined", "rows.csv"),
    ("ordinal", "rows.csv"),
    ("counts", "rows.csv"),
    ("piles", "rows.csv"),
    ("tails", "rows.csv"),
    ("outliers", "rows.csv"),
    ("covariates", "rows.csv"),
    ("names", "rows.csv"),
    ("refit", "later.csv"),
    ("sparse", "shop.baskets"),
];

fn load(name: &str) -> Model {
    Model::load(format!("{FOLDER}/{name}.json")).unwrap()
}

fn read(file: &str) -> Frame {
    Frame::read(format!("{FOLDER}/{file}")).unwrap()
}

fn json(file: &str) -> Value {
    fs::read_to_string(format!("{FOLDER}/{file}")).unwrap().parse().unwrap()
}

fn assert_predicts_as_released(model: &Model, name: &str, rows: &Frame) {
    let batch = model.assign(rows).unwrap().with_unusual().next().unwrap();
    let released = read(&format!("{name}.predict.csv"));
    assert_eq!(released.n_rows(), 30);
    assert_eq!(batch.trait_scores.is_some(), released.column("trait").is_some(), "{name}");
    let group_column = if released.column("group_number").is_some() { "group_number" } else { "group" };

    for row in 0..released.n_rows() {
        let check = |column: &str, found: f64, last_digit: f64| {
            let expected = released.column(column).unwrap().number(row).unwrap();
            assert!((found - expected).abs() < last_digit, "{name}, row {row}: {column} is {found}");
        };
        let group = batch.groups[row];
        check("component", batch.components[row] as f64, 1e-6);
        for (component, &probability) in batch.probabilities.row(row).iter().enumerate() {
            check(&format!("p{component}"), probability, 1e-6);
        }
        check("log_likelihood", batch.log_likelihoods[row], 1e-6);
        check("answered", batch.answered[row] as f64, 1e-6);
        check(group_column, group as f64, 1e-6);
        check("group_probability", batch.group_probabilities[[row, group]], 1e-6);
        check("outlier", batch.outliers[row], 1e-6);
        check("unusual", batch.unusual.as_ref().unwrap()[row], 1e-6);
        if let Some(scores) = &batch.trait_scores {
            check("trait", scores[row], 1e-4);
        }
    }
}

#[test]
fn saved_models_open_whole() {
    for (name, _) in MODELS {
        assert_eq!(json(&format!("{name}.json"))["version"], 2, "{name} was regenerated");
        let (mut found, mut released) = (load(name).summary(), json(&format!("{name}.summary.json")));
        if load(name).is_baskets() {
            keep_what_is_had(&mut found, &mut released);
        }
        assert_holds(&found, &released, name);
    }
}

/// In a sparse table the release also marked a group by the items that it lacks. The other marks must still lead.
fn keep_what_is_had(found: &mut Value, released: &mut Value) {
    for list in ["groups", "components"] {
        for (at, released) in released[list].as_array_mut().unwrap().iter_mut().enumerate() {
            let marks = released["marks"].as_array_mut().unwrap();
            marks.retain(|mark| mark["value"].as_f64() > mark["elsewhere"].as_f64());
            found[list][at]["marks"].as_array_mut().unwrap().truncate(marks.len());
        }
    }
}

#[test]
fn saved_models_predict_as_they_did() {
    for (name, table) in MODELS {
        assert_predicts_as_released(&load(name), name, &read(table));
    }
}

#[test]
fn saved_models_survive_being_saved_again() {
    for (name, table) in MODELS {
        let model = load(name);
        let reloaded = Model::from_json(&model.to_json()).unwrap();
        assert_eq!((reloaded.to_json(), reloaded.summary()), (model.to_json(), model.summary()), "{name}");
        assert_predicts_as_released(&reloaded, name, &read(table));
    }
}

/// A summary shows only one cut of the tree.
#[test]
fn a_saved_tree_keeps_every_cut() {
    let (model, file) = (load("tree"), json("tree.json"));
    let cuts = file["groups"]["cuts"].as_array().unwrap();
    assert_eq!(cuts.len(), 5);
    for (n_groups, released) in (1..).zip(cuts) {
        let cut = model.with_groups(n_groups).unwrap();
        assert_eq!(cut.n_groups(), n_groups);
        for group in cut.groups() {
            let record = json!({"n_assigned": group.n_assigned(), "stability": group.stability()});
            assert!(released.as_array().unwrap().contains(&record), "{n_groups} groups: {record}");
        }
    }
}
