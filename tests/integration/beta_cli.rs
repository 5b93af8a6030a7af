//! `fabmix beta`, as a user runs it.
#![cfg(feature = "cli")]

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::{Value, json};

const ARMS: &str = "arm,Successes,FAILURES\ncontrol,3,47\nred,20,30\nblue,9,41\nnew,0,0\n";

/// Standard output and standard error of a run that must end with `status`.
fn beta(options: &str, input: &str, status: i32) -> (String, String) {
    let run = cargo_bin_cmd!("fabmix")
        .arg("beta")
        .args(options.split(' '))
        .write_stdin(input)
        .assert()
        .code(status);
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (text(&run.get_output().stdout), text(&run.get_output().stderr))
}

fn beta_json(options: &str, input: &str) -> Value {
    serde_json::from_str(&beta(&format!("{options} --json"), input, 0).0).unwrap()
}

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < 1e-12, "{found} is not {expected}");
}

#[test]
fn json_has_the_losses_and_the_prior() {
    let result = beta_json("--successes 7 --failures 3 --prior 2,3 --inverse-temperature 0.5", "");
    assert_close(&result["free_energy"], 7.810740583664622);
    assert_close(&result["training_loss"], 0.6580382093942658);
    assert_close(&result["loocv"], 0.7087969515666577);
    assert_close(&result["iscv"], 0.7685415090442171);
    assert_close(&result["waic"], 0.7670290755170225);
    assert_eq!(result["prior"], json!([2.0, 3.0]));
}

#[test]
fn text_shows_the_rate_and_its_interval() {
    let (text, notes) = beta("--successes 7 --failures 3", "", 0);
    for part in ["Beta(1, 1)", "0.6667", "95% credible interval", "0.3903 to 0.8907", "0.706174"] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(notes, "");
}

#[test]
fn every_null_is_explained() {
    for (options, key, reason) in [
        ("--successes 0 --failures 0", "loocv", "undefined"),
        ("--successes 1 --failures 9 --prior 0.5,0.5 --inverse-temperature 0.5", "iscv", "infinite"),
        ("--successes 7 --failures 3 --prior fit", "prior", "spike at the rate 0.7"),
    ] {
        let result = beta_json(options, "");
        assert_eq!(result.get(key), Some(&Value::Null));
        assert!(result["notes"][0].as_str().unwrap().contains(reason), "{result}");
        assert!(beta(options, "", 0).1.contains(reason));
    }
}

#[test]
fn bad_usage_names_the_option() {
    for (options, option) in [
        ("--successes 7", "--failures"),
        ("--successes -1 --failures 3", "--successes"),
        ("--successes 7 --failures 3 --prior 0,1", "--prior"),
        ("--successes 7 --failures 3 --prior 2", "--prior"),
        ("--successes 7 --failures 3 --level 95", "--level"),
        ("--successes 7 --failures 3 --inverse-temperature 0", "--inverse-temperature"),
    ] {
        assert!(beta(options, "", 2).1.contains(option), "{options}");
    }
}

#[test]
fn a_counts_file_is_summarised_under_a_fitted_prior() {
    let result = beta_json("--counts - --prior fit", ARMS);
    let groups = result["groups"].as_array().unwrap();
    let sum = |key: &str| groups[..3].iter().map(|group| group[key].as_f64().unwrap()).sum::<f64>();
    assert_close(&result["free_energy"], sum("free_energy"));
    assert_close(&result["loocv"], sum("loocv") / 3.0);
    assert!(result["loocv"].as_f64() < beta_json("--counts -", ARMS)["loocv"].as_f64());
    assert_eq!(groups[1]["label"], "red");
    assert_eq!(groups[3]["posterior"], result["prior"]);
    assert!(result["notes"][0].as_str().unwrap().contains("undefined for `new`"));
}

#[test]
fn a_bad_counts_file_names_the_place() {
    for cell in ["", "many", "-2"] {
        let (_, error) = beta("--counts -", &format!("successes,failures\n1,2\n3,{cell}\n5,6\n"), 1);
        assert!(error.contains("row 2, column `failures`"), "{error}");
    }
    assert!(beta("--counts -", "wins,failures\n1,2\n", 1).1.contains("`successes`"));
}
