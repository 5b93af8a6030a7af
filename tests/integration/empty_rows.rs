//! Rows with no value in any fitted column.

use fabmix::{Learner, Model, Roles, Table};
use serde_json::{Value, json};

use crate::common::{age_and_hours, csv, read};

/// Every third line of the padded table has an outcome, a covariate and a weight, and nothing to fit.
fn clean_and_padded(roles: &Roles) -> [Table; 2] {
    let line =
        |row: usize| format!("{},{},{},{}", age_and_hours(row), row % 5 + row % 17 * 3, row % 3, 1 + row % 4);
    let padded = |at: usize| if at % 3 == 2 { ",,500,1,9".to_owned() } else { line(at - at / 3) };
    let header = "age,hours,y,z,w";
    [csv(header, 200, line), csv(header, 300, padded)].map(|text| Table::new(&read(&text), roles).unwrap())
}

fn figures(model: &Model, table: &Table) -> Value {
    let mut summary = model.summary();
    summary["described"] = json!(model.describe(table).unwrap());
    summary["classification"] = json!(model.classification(table).unwrap());
    summary["notes"].take();
    summary
}

#[track_caller]
fn assert_alike(one: &Value, other: &Value, path: &str) {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            assert!((a - b).abs() <= 1e-6 * (1.0 + a.abs()), "{path}: {a} and {b}");
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b, path));
        }
        (Value::Object(a), Value::Object(_)) => {
            a.iter().for_each(|(key, a)| assert_alike(a, &other[key], &format!("{path}.{key}")));
        }
        _ => assert_eq!(one, other, "{path}"),
    }
}

#[test]
fn they_change_no_figure() {
    let fitted = || Roles::new().columns(["age", "hours"]).describe(["y"]);
    for roles in [
        fitted(),
        fitted().weights("w"),
        fitted().covariates(["z"]),
        fitted().covariates(["z"]).one_step(true),
    ] {
        let tables = clean_and_padded(&roles);
        assert_eq!(
            tables.each_ref().map(|one| (one.n_fitted_rows(), one.n_empty_rows())),
            [(200, 0), (200, 100)]
        );
        let [clean, padded] = tables.map(|table| figures(&Learner::new().fit(&table).unwrap(), &table));
        assert_alike(&clean, &padded, "");
    }
}

#[test]
fn they_are_no_part_of_the_effective_sample_size() {
    let [clean, padded] = clean_and_padded(&Roles::new().columns(["age", "hours"]).sampling_weights("w"));
    assert_eq!(clean.total_weight(), padded.total_weight());
}

#[test]
fn only_they_may_lack_a_weight() {
    let table = |last: &str| {
        let text = csv("id,age,hours,w", 50, |row| format!("{row},{},2", age_and_hours(row))) + last;
        Table::new(&read(&text), &Roles::new().weights("w"))
    };
    assert_eq!(table("50,,,\n").unwrap().total_weight(), 100.0);
    assert!(table("50,40,,\n").unwrap_err().to_string().contains("line 52"));
}

#[test]
fn only_they_may_lack_a_cluster() {
    let table = |first: &str| {
        let text = csv(&format!("id,age,hours,psu\n{first}"), 50, |row| {
            format!("{row},{},{}", age_and_hours(row), row / 5)
        });
        Table::new(&read(&text), &Roles::new().cluster("psu"))
    };
    assert_eq!(table("50,,,").unwrap().survey_design().unwrap().n_units, 10);
    assert!(table("50,40,,").unwrap_err().to_string().contains("the cluster is missing (1 row)"));
}

#[test]
#[cfg(feature = "cli")]
fn each_keeps_its_line_and_has_no_group() {
    let folder = tempfile::tempdir().unwrap();
    let line = |row| match row {
        0 | 10 | 11 | 99 => ",,".to_owned(),
        20 => "r20,NA,".to_owned(),
        _ => format!("r{row},{}", age_and_hours(row)),
    };
    let text = csv("id,age,hours", 100, line);
    crate::command_line::succeed(&folder, "fit - --model m.json --assignments a.csv", &text);
    let assigned = std::fs::read_to_string(folder.path().join("a.csv")).unwrap();
    assert_eq!(assigned, crate::command_line::succeed(&folder, "predict m.json -", &text));
    let lines: Vec<&str> = assigned.lines().skip(1).collect();
    let groupless = (0..lines.len()).filter(|&row| lines[row].ends_with(",,,,,0,,,,"));
    assert_eq!((lines.len(), groupless.collect()), (100, vec![0, 10, 11, 20, 99]));
    assert!(lines[20].starts_with("r20,") && lines[98].starts_with("r98,"));
}
