//! Why a row is in its group, how unusual it is, and whether a table has drifted.

use std::fs;

use fabmix::{ColumnType::*, *};
use ndarray::{Array2, Axis, array, concatenate, s};
use rand::{RngExt, seq::SliceRandom};

use crate::common::{self, assert_near, frame, normal, random, table, three_groups, typed};

const MIXED: [ColumnType; 8] = [Binary, Binary, Categorical, Count, Gaussian, Gaussian, Gaussian, Binary];

fn mixed(n_rows: usize) -> Model {
    Learner::new().fit(&table(&three_groups(&MIXED, n_rows, 0.0, 1), &typed(&MIXED))).unwrap()
}

fn share_above(values: &ndarray::Array1<f64>, least: f64) -> f64 {
    values.mapv(|value| f64::from(value > least)).mean().unwrap()
}

fn read(text: &str) -> Frame {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    fs::write(&file, text).unwrap();
    Frame::read(file.path()).unwrap()
}

/// A bundled table in two random halves.
fn halves(name: &str, seed: u64) -> [Frame; 2] {
    let text = fs::read_to_string(format!("datasets/{name}.csv")).unwrap();
    let mut lines: Vec<&str> = text.lines().collect();
    lines[1..].shuffle(&mut random(seed));
    let (one, other) = lines[1..].split_at(lines.len() / 2);
    [one, other].map(|half| read(&[&lines[..1], half].concat().join("\n")))
}

#[test]
fn a_twentieth_of_fresh_rows_is_odd_whatever_their_gaps() {
    let model = mixed(1500);
    for gap_share in [0.0, 0.2, 0.5] {
        let unusual = model.unusual(&frame(&three_groups(&MIXED, 6000, gap_share, 2))).unwrap();
        assert_near(share_above(&unusual, 0.95), 0.05, 0.02);
        assert_near(unusual.mean().unwrap(), 0.5, 0.04);
    }
}

#[test]
fn so_is_a_twentieth_of_a_real_tables_other_half_and_it_has_not_drifted() {
    let tables =
        [("votes", "Class"), ("wine", "cultivar"), ("penguins", "species"), ("wholesale", "Channel,Region")];
    for (name, ignored) in tables {
        let share = |seed| {
            let [fitted, fresh] = halves(name, seed);
            let model = Learner::new()
                .replicates(0)
                .fit(&Table::new(&fitted, &Roles::new().ignore([ignored])).unwrap())
                .unwrap();
            assert_eq!(model.drift(&fresh).unwrap(), Some(Vec::new()), "{name}");
            share_above(&model.unusual(&fresh).unwrap(), 0.95)
        };
        let share = (0..4).map(share).sum::<f64>() / 4.0;
        assert!((0.025..0.085).contains(&share), "{name}: {share}");
    }
}

#[test]
fn an_unseen_level_is_more_unusual_than_a_gap_or_any_level_that_was_seen() {
    let model = mixed(600);
    let rows = Array2::from_shape_fn((6, 8), |(row, column)| match column {
        2 => [0.0, 1.0, 2.0, 3.0, f64::NAN, 7.0][row],
        _ => [0.0, 1.0, 2.0, 0.0, 4.0, 8.0, 0.0, 1.0][column],
    });
    let unusual = model.unusual(&frame(&rows)).unwrap();
    assert!(unusual[5] > 0.99 && unusual.iter().take(5).all(|&other| other < unusual[5]), "{unusual}");
    let odd = &model.reasons(&frame(&rows), 3).unwrap()[5].odd_cells;
    assert_eq!(odd.iter().map(|cell| cell.column).collect::<Vec<_>>(), [2]);
    assert_eq!(model.unusual(&frame(&Array2::from_elem((1, 8), f64::NAN))).unwrap()[0], 0.0);
}

#[test]
fn anomalies_do_not_hide_in_a_component_of_their_own() {
    let random = &mut random(3);
    let anomalies =
        Array2::from_shape_fn((60, 4), |(_, column)| [14.0, -6.0, 3.0, 3.0][column] + 0.2 * normal(random));
    let rows = frame(&concatenate![Axis(0), three_groups(&[Gaussian; 4], 1200, 0.0, 1), anomalies]);
    let model = Learner::new().fit(&Table::new(&rows, &Roles::new()).unwrap()).unwrap();
    let scores = model.scores(&rows).unwrap();
    assert!(scores.slice(s![1200..]).mean() > scores.slice(s![..1200]).mean(), "they are the likeliest rows");
    let unusual = model.unusual(&rows).unwrap();
    let wins =
        unusual.iter().skip(1200).map(|&one| 1.0 - share_above(&unusual.slice(s![..1200]).to_owned(), one));
    assert!(wins.sum::<f64>() / 60.0 > 0.99);
    let slip = model.unusual(&frame(&array![[0.0, 4.0, 8.0, 80.0]])).unwrap()[0];
    assert!(unusual.iter().all(|&other| other < slip), "a wild row is odder still");
}

#[test]
fn many_equal_classes_are_all_ordinary() {
    let random = &mut random(3);
    let cells = Array2::from_shape_fn((1600, 2), |(row, column)| {
        10.0 * [row % 4, row / 4 % 4][column] as f64 + normal(random)
    });
    let unusual = Learner::new()
        .fit(&Table::from_array(cells.view()).unwrap())
        .unwrap()
        .unusual(&frame(&cells))
        .unwrap();
    (0..16).for_each(|class| assert_near(unusual.slice(s![class..;16]).mean().unwrap(), 0.5, 0.15));
}

#[test]
fn the_evidence_of_independent_columns_is_their_log_likelihood_ratio() {
    let cells = three_groups(&[Binary; 9], 600, 0.1, 1);
    let model = common::plain().fit(&Table::from_array(cells.view()).unwrap()).unwrap();
    let rates: Vec<_> = model.columns().iter().map(|column| model.rates(column.name()).unwrap()).collect();
    let shares = model.probabilities(&frame(&cells)).unwrap();
    for (row, reasons) in model.reasons(&frame(&cells), 9).unwrap().iter().enumerate() {
        let mut order = [0, 1, 2];
        order.sort_by(|&a, &b| shares[[row, b]].total_cmp(&shares[[row, a]]));
        assert_eq!(reasons.runner_up, Some(order[1]));
        let chance =
            |group: usize, column: usize| 1.0 - (cells[[row, column]] - rates[column][[group, 1]]).abs();
        let nats: Vec<f64> = (0..9)
            .map(|column| (chance(order[0], column) / chance(order[1], column)).ln().max(0.0))
            .collect();
        let least = 0.01 * nats.iter().sum::<f64>().max(1.0);
        assert_eq!(reasons.evidence.len(), nats.iter().filter(|&&nats| nats >= least).count());
        assert!(reasons.evidence.is_sorted_by(|a, b| a.nats >= b.nats));
        for cell in &reasons.evidence {
            assert_near(cell.nats, nats[cell.column], 1e-9);
            assert_near(cell.share, nats[cell.column] / nats.iter().sum::<f64>(), 1e-9);
        }
    }
}

#[test]
fn an_odd_row_gets_its_wrong_cells_and_not_those_that_go_with_them() {
    let random = &mut random(4);
    let sizes: Vec<f64> = (0..800).map(|_| normal(random)).collect();
    let cells = Array2::from_shape_fn((800, 5), |(row, _)| sizes[row] + 0.2 * normal(random));
    let model = Learner::new().fit(&Table::from_array(cells.view()).unwrap()).unwrap();
    let rows = array![[1.0, 1.0, 1.0, 1.0, 1.0], [1.0, 1.0, -0.5, 1.0, 1.0], [0.0, 30.0, 0.0, 0.0, 4.0]];
    let odd = |reasons: &Reasons| reasons.odd_cells.iter().map(|cell| cell.column).collect::<Vec<_>>();
    assert_eq!(
        model.reasons(&frame(&rows), 3).unwrap().iter().map(odd).collect::<Vec<_>>(),
        [vec![], vec![2], vec![1, 4]]
    );
}

#[test]
fn drift_names_the_column_that_changed_and_no_other() {
    let model = mixed(900);
    type Change = fn(f64) -> f64;
    let changes: [(usize, Change, &str); 6] = [
        (4, |value| 100.0 * value, "above"),
        (5, |value| value + 2.0, "above"),
        (3, |value| 3.0 * value, "above"),
        (0, |_| 1.0, "`"),
        (2, |value| value + 10.0, "unseen levels"),
        (6, |_| f64::NAN, "gaps"),
    ];
    for (n_rows, (column, change, cells)) in
        [300, 40_000].into_iter().flat_map(|n_rows| changes.map(|change| (n_rows, change)))
    {
        let mut rows = three_groups(&MIXED, n_rows, 0.0, 2);
        rows.column_mut(column).mapv_inplace(change);
        let drift = model.drift(&frame(&rows)).unwrap().unwrap();
        assert!(
            matches!(&drift[..], [only] if only.column == format!("x{column}") && only.cells.starts_with(cells)),
            "{drift:?}"
        );
    }
}

#[test]
fn fresh_rows_from_the_same_source_raise_no_alarm() {
    let random = &mut random(5);
    for model in [mixed(60), mixed(3000)] {
        for seed in 0..120 {
            let cells = three_groups(&MIXED, 3 * [1, 4, 30, 300, 7000][seed % 5], 0.0, 10 + seed as u64);
            let picks: Vec<usize> =
                (0..cells.nrows().div_ceil(3)).map(|_| random.random_range(0..cells.nrows())).collect();
            assert_eq!(
                model.drift(&frame(&cells.select(Axis(0), &picks))).unwrap(),
                Some(Vec::new()),
                "{seed}"
            );
        }
    }
}

#[test]
fn fewer_gaps_are_no_drift() {
    let model = Learner::new().fit(&table(&three_groups(&MIXED, 900, 0.2, 1), &typed(&MIXED))).unwrap();
    assert_eq!(model.drift(&frame(&three_groups(&MIXED, 900, 0.0, 2))).unwrap(), Some(Vec::new()));
}

#[test]
fn a_table_with_weights_has_not_drifted_from_itself_and_a_covariate_can() {
    let cells = three_groups(&[Gaussian; 4], 900, 0.0, 1);
    let weights = (0..900).map(|row| [20.0, 1.0, 1.0][row % 3]);
    let roles = Roles::new().weights("w").covariates(["x3"]);
    let model = Learner::new()
        .components(3)
        .fit(&Table::new(&frame(&cells).push_numbers("w", weights).unwrap(), &roles).unwrap())
        .unwrap();
    let model = Model::from_json(&model.to_json()).unwrap();
    assert_eq!(model.drift(&frame(&cells)).unwrap(), Some(Vec::new()));
    assert_eq!(
        model.drift(&frame(&(cells * array![1.0, 1.0, 1.0, 100.0]))).unwrap().unwrap()[0].column,
        "x3"
    );
}

#[test]
fn the_file_holds_no_cell_as_a_cut_and_does_not_grow_with_the_rows() {
    let (small, large) = (mixed(3000), mixed(30_000));
    let baseline = |model: &Model| model.to_json().parse::<serde_json::Value>().unwrap()["baseline"].take();
    assert!(baseline(&large).to_string().len() < 2 * baseline(&small).to_string().len());
    let cuts: Vec<Vec<f64>> = serde_json::from_value(baseline(&small)["columns"]["cuts"].take()).unwrap();
    assert!(
        !cuts[3].is_empty()
            && cuts[3]
                .iter()
                .all(|cut| !three_groups(&MIXED, 3000, 0.0, 1).column(3).iter().any(|cell| cell == cut))
    );
}

#[cfg(feature = "cli")]
#[test]
fn predict_warns_of_drift_and_gives_reasons_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let run = assert_cmd::cargo::cargo_bin_cmd!("fabmix")
            .current_dir(&folder)
            .args(line.split(' '))
            .assert()
            .success();
        [&run.get_output().stdout, &run.get_output().stderr]
            .map(|text| String::from_utf8(text.clone()).unwrap())
    };
    let all = fs::read_to_string("datasets/penguins.csv").unwrap();
    let (header, rows) = all.split_once('\n').unwrap();
    fs::write(folder.path().join("p.csv"), &all).unwrap();
    fs::write(
        folder.path().join("units.csv"),
        format!("{header}\n{}", rows.replace("0,Ade", "000,Ade").replace("0,Gen", "000,Gen")),
    )
    .unwrap();
    fs::write(folder.path().join("one.csv"), format!("{header}\n47.5,15,217,51000,Gentoo")).unwrap();
    run("fit p.csv --truth species --groups 3 --model m.json --names Adelie,Gentoo,Chinstrap");
    assert_eq!(run("predict m.json p.csv")[1], "");
    let [_, note] = run("predict m.json units.csv");
    assert!(note.contains("Drift") && note.contains("`body_mass_g`") && !note.contains("bill"), "{note}");
    let [line, _] = run("predict m.json one.csv --reasons 2");
    assert!(
        line.contains(",unusual,group_number,runner_up,why,odd_cells\n")
            && line.ends_with(",body_mass_g=51000 (100%)\n"),
        "{line}"
    );
}
