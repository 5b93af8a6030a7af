//! The program, as scripts and people use it.
#![cfg(feature = "cli")]

use std::{fs, path::Path};

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// Runs in `folder`, where `datasets/…` still names a bundled table.
pub fn run(folder: &TempDir, line: &str, input: &str) -> Run {
    let locate = |word: &str| {
        if word.starts_with("datasets/") {
            Path::new(env!("CARGO_MANIFEST_DIR")).join(word)
        } else {
            word.into()
        }
    };
    let output = cargo_bin_cmd!("fabmix")
        .current_dir(folder)
        .args(line.split(' ').map(locate))
        .write_stdin(input)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn succeed(folder: &TempDir, line: &str, input: &str) -> String {
    let run = run(folder, line, input);
    assert_eq!(run.status, 0, "{line}: {}", run.err);
    run.out
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn the_main_job_fits_on_a_screen() {
    let out = succeed(&TempDir::new().unwrap(), "fit datasets/zoo.csv --truth type --ignore legs", "");
    assert!(out.lines().count() <= 30 && out.lines().all(|line| line.chars().count() <= 120), "{out}");
    for words in [
        "True counts as 1",
        "from a start of",
        "log-likelihood",
        "= FIC",
        "BIC",
        "LOOCV",
        "milk",
        "adjusted Rand",
    ] {
        assert!(out.contains(words), "{words} is missing from\n{out}");
    }
}

#[test]
fn json_has_the_promised_keys() {
    let folder = TempDir::new().unwrap();
    let has = |value: &Value, keys: &str| {
        keys.split(' ').for_each(|key| assert!(!value[key].is_null(), "{key} is missing"))
    };
    let fit: Value = succeed(&folder, "fit datasets/votes.csv --truth Class --json", "").parse().unwrap();
    has(
        &fit,
        "n_rows n_components n_parameters log_likelihood fic bic structure_penalty loocv iterations converged ari notes",
    );
    has(&fit["columns"][0], "name type");
    has(&fit["components"][0], "weight size n_parameters loocv own_columns marks");
    has(&fit["components"][0]["parameters"]["V4"], "rate posterior interval losses");
    let comparison: Value =
        succeed(&folder, "compare datasets/values.csv --json --csv table.csv", "").parse().unwrap();
    has(
        &comparison["fits"][1],
        "n_components n_parameters log_likelihood fic bic aic caic sabic icl exact_fic",
    );
    has(&comparison["fits"][1]["fab"], "log_likelihood n_parameters structure_penalty");
    has(&comparison["chosen"], "fic bic");
    assert!(read(&folder, "table.csv").lines().nth(2).unwrap().starts_with("2,9,-504.467"));
}

#[test]
fn predict_repeats_the_fits_assignments() {
    let folder = TempDir::new().unwrap();
    succeed(&folder, "fit datasets/zoo.csv --truth type --model m.json --assignments a.csv", "");
    let assignments = read(&folder, "a.csv");
    assert!(assignments.starts_with("animal,component,p0,p1,") && assignments.lines().count() == 102);
    assert_eq!(succeed(&folder, "predict m.json datasets/zoo.csv", ""), assignments);
}

#[test]
fn new_rows_are_matched_by_name_filled_and_sampled_in_their_own_coding() {
    let folder = TempDir::new().unwrap();
    let rows = "smoker,colour,height\n".to_owned()
        + &(0..60)
            .map(|row| {
                if row % 3 == 0 {
                    format!("yes,red,{}.5\n", 190 + row % 7)
                } else {
                    format!("no,{},{}.5\n", ["blue", "green"][row % 2], 150 + row % 11)
                }
            })
            .collect::<String>();
    succeed(&folder, "fit - --components 2 --model m.json", &rows);
    let predicted = run(
        &folder,
        "predict m.json - --impute filled.csv --id extra",
        "extra,height,colour,smoker\n=1+1,193,,\nb,155,purple,NO\n",
    );
    assert!(predicted.err.contains("purple"), "{}", predicted.err);
    let lines: Vec<&str> = predicted.out.lines().collect();
    assert_eq!(
        lines[0],
        "extra,component,p0,p1,log_likelihood,answered,group,group_probability,outlier,unusual"
    );
    assert!(
        lines[1].starts_with("'=1+1,1,0.000000,1.000000,")
            && lines[1].contains(",1,1,1.000000,0.000000,0.")
            && lines[2].contains(",2,0,1.000000,0.000000,0."),
        "{lines:?}"
    );
    assert_eq!(
        read(&folder, "filled.csv"),
        "extra,height,colour,smoker\n'=1+1,193,red,yes\nb,155,purple,NO\n"
    );
    let sampled = succeed(&folder, "sample m.json --rows 50", "");
    assert!(
        sampled.starts_with("smoker,colour,height\n")
            && sampled.lines().count() == 51
            && sampled.contains("\nyes,red,19")
    );
}

#[test]
fn bad_input_gets_one_message_and_the_right_status() {
    let cases = [
        ("fit absent.csv", "", 1, "absent.csv"),
        ("fit -", "a,b\n", 1, "no rows"),
        ("fit -", "a,b\n1,0\n0,1,1\n1,1\n", 1, "line 3"),
        ("fit -", "a,b\n1.5,2\n2.5,inf\n3.5,7\n4.25,8\n", 1, "line 3"),
        ("fit datasets/zoo.csv --truth typ", "", 2, "`type`"),
        ("fit datasets/zoo.csv --components 0", "", 2, "--components"),
        ("fit datasets/zoo.csv --model nowhere/m.json", "", 1, "nowhere"),
        ("fit datasets/zoo.csv --model same --assignments ./same", "", 2, "twice"),
        ("predict datasets/zoo.csv datasets/zoo.csv", "", 1, "model file"),
    ];
    for (line, input, status, words) in cases {
        let run = run(&TempDir::new().unwrap(), line, input);
        assert!(
            run.status == status
                && run.out.is_empty()
                && run.err.lines().count() == 1
                && run.err.contains(words),
            "{line}: {} {}",
            run.status,
            run.err
        );
    }
}

#[test]
fn missing_codes_apply_to_all_columns_or_to_those_named() {
    let rows = "a,b,c,d\n".to_owned() + &"1,1,1,x\n2,2,2,y\n9,9,9,k=9\n-8,-8,-8,z\n".repeat(5);
    let levels = |setting: &str| {
        let line = format!("fit - --components 1 --json --keep-codes --missing {setting}");
        let summary: Value = succeed(&TempDir::new().unwrap(), &line, &rows).parse().unwrap();
        [0, 1, 2, 3].map(|column| summary["columns"][column]["levels"].as_array().unwrap().len())
    };
    assert_eq!(levels("-8,9"), [2, 2, 2, 4]);
    assert_eq!(levels("a,c=-8,9"), [2, 4, 2, 4]);
    assert_eq!(levels("a=9,b,c=-8,9 --missing z"), [3, 2, 2, 3]);
    assert_eq!(levels("k=9,-8"), [3, 3, 3, 3]);
    assert_eq!(run(&TempDir::new().unwrap(), "fit - --missing aa=9", &rows).status, 2);
}

#[test]
fn a_singular_fit_is_offered_only_what_works() {
    let (folder, line) =
        (TempDir::new().unwrap(), "fit datasets/iris.csv --covariance diag --components 60 --restarts 1");
    let refusal = run(&folder, &format!("{line} --method em"), "").err;
    assert!(refusal.contains("--method fab") && !refusal.contains("--covariance"), "{refusal}");
    succeed(&folder, &format!("{line} --method fab"), "");
}

#[test]
fn a_failed_run_leaves_older_files_as_they_were() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("m.json"), "older").unwrap();
    assert_eq!(
        run(&folder, "fit datasets/values.csv --components 99 --model m.json --assignments a.csv", "").status,
        1
    );
    assert_eq!(run(&folder, "fit m.json --assignments m.json", "").status, 2);
    assert_eq!((read(&folder, "m.json"), folder.path().read_dir().unwrap().count()), ("older".to_owned(), 1));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let rows = "a\x1b[2J,b,c\n".to_owned() + &"u\x07,1,1\nv,0,0\n".repeat(20);
    for line in ["fit -", "compare -"] {
        let run = run(&TempDir::new().unwrap(), line, &rows);
        assert!(run.status == 0 && !(run.out + &run.err).contains(['\x1b', '\x07']));
    }
}

#[test]
fn a_continuum_is_called_one_and_each_row_gets_its_score() {
    let (folder, items) = (TempDir::new().unwrap(), include_str!("../data/independent/items.csv"));
    let out = succeed(&folder, "fit - --assignments a.csv --report r.html --model m.json", items);
    for words in ["a continuum, not groups", "ordered levels: o1, o2, o3", "b4 20% to 90%"] {
        assert!(out.contains(words), "{words} is missing from\n{out}");
    }
    assert!(read(&folder, "r.html").contains("A continuum, not groups"));
    assert!(
        read(&folder, "a.csv").starts_with(
            "component,p0,log_likelihood,answered,group,group_probability,outlier,unusual,trait\n"
        )
    );
    assert_eq!(succeed(&folder, "predict m.json -", items), read(&folder, "a.csv"));

    let compared: Value = succeed(&folder, "compare - --json --max-components 4", items).parse().unwrap();
    assert_eq!((&compared["chosen"]["fic"], &compared["richer"]["n_components"]), (&3.into(), &1.into()));
    assert!(compared["advice"].as_str().unwrap().contains("a continuum, not groups"));
    let plain: Value = succeed(&folder, "fit - --json --distributions plain", items).parse().unwrap();
    assert_eq!((&plain["n_components"], &plain["trait"]), (&3.into(), &Value::Null));
}

#[test]
fn amounts_and_counts_keep_their_own_units() {
    let (folder, groups) = (TempDir::new().unwrap(), include_str!("../data/independent/groups.csv"));
    let summary: Value =
        succeed(&folder, "fit - --json --model m.json --profiles p.csv", groups).parse().unwrap();
    assert_eq!(summary["columns"][4]["distribution"], "log-normal");
    let spent = &summary["components"][1]["parameters"]["spent"];
    assert!(spent["type"] == "gaussian" && spent["median"].as_f64() < spent["mean"].as_f64(), "{spent}");
    assert!(read(&folder, "p.csv").contains(&spent["median"].to_string()));

    let drawn = succeed(&folder, "sample m.json --rows 3000", "");
    succeed(&folder, "predict m.json - --impute filled.csv", "marker,visits,claims,rating,spent\n100,,,,\n");
    for line in drawn.lines().skip(1).chain(read(&folder, "filled.csv").lines().skip(1)) {
        let cells: Vec<f64> = line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
        assert!(
            cells.iter().all(|&cell| cell >= 0.0) && cells[..3].iter().all(|cell| cell.fract() == 0.0),
            "{line}"
        );
    }
}
