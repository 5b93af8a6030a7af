//! Models of format 1, and the last release's flags and outputs, still hold. `tests/data/released/README.md` lists it.

use std::fs;

use fabmix::{Frame, Model};
use serde_json::Value;

use crate::common::migrated;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/released");
const FORMS: [&str; 8] =
    ["full", "diag", "spherical", "tied", "one-factor", "scaled", "scaled-diag", "tied-correlation"];

fn saved_models() -> impl Iterator<Item = (&'static str, Model)> {
    let names = ["backgrounds", "mixed"].into_iter().chain(FORMS);
    names.map(|name| (name, Model::load(format!("{FOLDER}/{name}.json")).unwrap()))
}

fn json(file: &str) -> Value {
    fs::read_to_string(format!("{FOLDER}/{file}")).unwrap().parse().unwrap()
}

/// Keys may be added, and numbers may differ by rounding.
pub fn assert_holds(found: &Value, released: &Value, path: &str) {
    match (found, released) {
        (Value::Object(found), Value::Object(released)) => released.iter().for_each(|(key, value)| {
            let path = format!("{path}/{key}");
            assert_holds(found.get(key).unwrap_or_else(|| panic!("{path} is gone")), value, &path);
        }),
        (Value::Array(found), Value::Array(released)) if found.len() == released.len() => {
            found.iter().zip(released).for_each(|(found, released)| assert_holds(found, released, path));
        }
        (Value::Number(found), Value::Number(released)) => {
            let [found, released] = [found, released].map(|number| number.as_f64().unwrap());
            assert!(
                (found - released).abs() <= 1e-10 * (1.0 + released.abs()),
                "{path}: {found}, {released}"
            );
        }
        _ => assert_eq!(found, released, "{path}"),
    }
}

#[test]
fn saved_models_open_whole() {
    for (name, model) in saved_models() {
        assert_holds(&model.summary(), &json(&format!("{name}.summary.json")), name);
        assert_eq!(
            model.to_json().parse::<Value>().unwrap(),
            migrated(json(&format!("{name}.json"))),
            "{name}"
        );
        if FORMS.contains(&name) {
            assert!(model.components().all(|component| component.covariance_form().unwrap() == name));
        } else {
            assert!(model.background_columns().count() > 0);
        }
    }
}

#[test]
fn saved_models_predict_as_they_did() {
    let rows = Frame::read(format!("{FOLDER}/rows.csv")).unwrap();
    for (name, model) in saved_models() {
        let batch = model.assign(&rows).unwrap().next().unwrap();
        let released = Frame::read(format!("{FOLDER}/{name}.predict.csv")).unwrap();
        assert_eq!(released.n_rows(), 30);
        for row in 0..released.n_rows() {
            let found = [
                ("component", batch.components[row] as f64),
                ("p0", batch.probabilities[[row, 0]]),
                ("p1", batch.probabilities[[row, 1]]),
                ("log_likelihood", batch.log_likelihoods[row]),
                ("answered", batch.answered[row] as f64),
            ];
            for (column, found) in found {
                let expected = released.column(column).unwrap().number(row).unwrap();
                assert!((found - expected).abs() < 1e-6, "{name}, row {row}: {column} is {found}");
            }
        }
    }
}

#[cfg(feature = "cli")]
mod command_line {
    use assert_cmd::cargo::cargo_bin_cmd;

    use super::*;

    /// `OUT` in the line stands for the file `out`.
    fn run(line: &str, out: &str) -> String {
        let words = line.split(' ').map(|word| if word == "OUT" { out } else { word });
        let run = cargo_bin_cmd!("fabmix").current_dir(FOLDER).args(words).assert().success();
        String::from_utf8(run.get_output().stdout.clone()).unwrap()
    }

    fn released(part: &str) -> serde_json::Map<String, Value> {
        json("interface.json")[part].as_object().unwrap().clone()
    }

    /// Whether a value of this kind lies at the path, in which `*` is any entry of a list.
    fn has(value: &Value, path: &[&str], kind: &str) -> bool {
        match (path, value) {
            ([], Value::Bool(_)) => kind == "boolean",
            ([], Value::Number(_)) => kind == "number",
            ([], Value::String(_)) => kind == "text",
            (["*", rest @ ..], Value::Array(items)) => items.iter().any(|item| has(item, rest, kind)),
            ([key, rest @ ..], _) => has(&value[key], rest, kind),
            _ => false,
        }
    }

    #[test]
    fn every_flag_is_still_there() {
        for (command, flags) in released("flags") {
            let help = run(&format!("{command} --help"), "");
            let listed = help.lines().filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
            for flag in flags.as_str().unwrap().split(' ') {
                assert!(listed.clone().any(|listed| listed == flag), "{command} lacks {flag}");
            }
        }
    }

    #[test]
    fn every_json_key_is_still_there() {
        for (line, keys) in released("json") {
            let found: Value = run(&line, "").parse().unwrap();
            for (path, kind) in keys.as_object().unwrap() {
                let steps: Vec<&str> = path.split('/').skip(1).collect();
                assert!(has(&found, &steps, kind.as_str().unwrap()), "{line}: no {kind} at {path}");
            }
        }
    }

    #[test]
    fn every_csv_column_keeps_its_place() {
        let folder = tempfile::tempdir().unwrap();
        let out = folder.path().join("out.csv");
        for (line, header) in released("csv") {
            run(&line, out.to_str().unwrap());
            let (text, header) = (fs::read_to_string(&out).unwrap(), header.as_str().unwrap());
            assert!(text.strip_prefix(header).is_some_and(|rest| rest.starts_with([',', '\n'])), "{line}");
        }
    }
}
