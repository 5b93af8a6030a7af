//! The report's content and size, and the commands that explain a fit.
#![cfg(feature = "cli")]

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use fabmix::{ColumnType, Frame, Learner, Method, Reader, Report, Roles, Table};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::Value;

fn table(name: &str, roles: &Roles) -> Table {
    Table::new(&Frame::read(format!("datasets/{name}.csv")).unwrap(), roles).unwrap()
}

fn run(arguments: &[&str]) -> String {
    String::from_utf8(cargo_bin_cmd!("fabmix").args(arguments).assert().success().get_output().stdout.clone())
        .unwrap()
}

#[test]
fn every_kind_of_fit_has_a_page() {
    let counts = Roles::new().column_type(["waiting"], ColumnType::Count);
    let tables = [
        (table("faithful", &Roles::new()), "Each ellipse"),
        (table("faithful", &counts), "Each curve"),
        (table("faithful", &counts.clone().describe(["eruptions"])), "Who is in them"),
        (table("iris", &Roles::new().truth("Species")), "two directions"),
        (table("gss82", &Roles::new()), "still go together"),
        (table("zoo", &Roles::new().describe(["type", "legs"])), "mammal"),
    ];
    for (table, wanted) in &tables {
        for (method, count) in [(Method::Fab, 1), (Method::Fab, 3), (Method::Em, 2)] {
            let model = Learner::new().method(method).components(count).restarts(2).fit(table).unwrap();
            let page = Report::new(&model, table).to_html().unwrap();
            assert!(page.contains(wanted) && page.contains(&format!("<h1>{count} group")), "{wanted}");
            assert!(!page.contains("NaN"), "{wanted}");
        }
    }
}

#[test]
fn another_table_gives_a_page_or_an_error() {
    let iris = table("iris", &Roles::new().truth("Species"));
    let model = Learner::new().components(2).fit(&iris).unwrap();
    let names = iris.frame().names().join(",");
    let few =
        Reader::new().read_from(format!("{names}\n5.5,,1,,a\n,,,,b\n7.1,,2.5,,a\n").as_bytes()).unwrap();
    let few = Table::new(&few, &Roles::new().truth("Species")).unwrap();
    let values = table("values", &Roles::new());
    let unrelated = Learner::new().compare(&values).unwrap();
    assert!(Report::new(&model, &few).comparison(&unrelated).to_html().unwrap().contains("another table"));
    assert!(Report::new(&model, &values).to_html().unwrap_err().to_string().contains("lacks"));
}

#[test]
fn a_page_of_many_groups_and_long_names_stays_under_two_megabytes() {
    let (mut random, mut frame) = (ChaCha8Rng::seed_from_u64(0), Frame::new(1200));
    let levels: Vec<String> = (0..6).map(|level| format!("{}{level}", "<".repeat(200))).collect();
    for column in 0..2000 {
        let code = |row: u32| Some(if row % 60 == column % 60 { 0 } else { random.random_range(1..6) });
        frame =
            frame.push_labels(format!("{}{column}", "\"".repeat(200)), &levels, (0..1200).map(code)).unwrap();
    }
    let roles = Roles::new().describe(&frame.names()[..100]).truth(&frame.names()[100]);
    let table = Table::new(&frame, &roles).unwrap();
    let model = Learner::new().method(Method::Em).components(60).restarts(1).max_iter(2).fit(&table).unwrap();
    let page = Report::new(&model, &table).to_html().unwrap();
    assert!(page.len() < 2_000_000, "{} bytes", page.len());
    assert!(page.contains("largest 50 groups, and leaves out 10"));
}

#[test]
fn fit_saves_profiles_that_match_its_json_and_a_page_with_its_command() {
    let folder = tempfile::tempdir().unwrap();
    let [profiles, page] =
        ["p.csv", "my page.html"].map(|name| folder.path().join(name).display().to_string());
    let fit = ["fit", "datasets/carcinoma.csv", "--describe", "G"];
    let json: Value =
        serde_json::from_str(&run(
            &[&fit[..], &["--json", "--profiles", &profiles, "--report", &page]].concat()
        ))
        .unwrap();
    assert_eq!((&json["dependence"]["n_pairs"], &json["described"][0]["column"]), (&15.into(), &"G".into()));

    let saved = Frame::read(&profiles).unwrap();
    let number = |name: &str, row| saved.column(name).unwrap().number(row).unwrap();
    assert_eq!(saved.n_rows(), 8 * json["components"].as_array().unwrap().len());
    assert_eq!(json["components"][0]["size"], number("size", 0));
    assert_eq!(json["components"][0]["parameters"]["A"]["rate"], number("estimate", 0));
    assert_eq!(json["described"][1]["components"][0]["interval"][1], number("upper", 7));

    let page = fs::read_to_string(page).unwrap();
    assert!(page.contains("carcinoma.csv --describe G") && page.contains("my page.html&#x27;"));
    assert!(page.contains("−2 × FIC"));
    let screen = run(&fit);
    assert!(screen.contains("Column pairs still dependent") && screen.contains("G=2"));
}

#[test]
fn a_report_leaves_the_fit_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let [model, page] = ["m.json", "r.html"].map(|name| folder.path().join(name).display().to_string());
    let tables: [&[&str]; 3] = [
        &["datasets/carcinoma.csv"],
        &["datasets/faithful.csv", "--weights", "waiting"],
        &["datasets/zoo.csv", "--truth", "type", "--restarts", "3"],
    ];
    for table in tables {
        let fit = |more: &[&str]| {
            let json = run(&[&["fit", "--json", "--model", &model], table, more].concat());
            (json, fs::read_to_string(&model).unwrap())
        };
        assert!(fit(&[]) == fit(&["--report", &page]), "{table:?}");
    }
}

#[test]
fn compare_shows_splits_and_pairs_everywhere() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let screen =
        run(&["compare", "datasets/carcinoma.csv", "--all-pairs", "--csv", file.path().to_str().unwrap()]);
    assert!(screen.contains("dependent pairs") && screen.contains("#0 (118) into"));
    let json: Value = serde_json::from_str(&run(&["compare", "datasets/carcinoma.csv", "--json"])).unwrap();
    let saved = Frame::read(file.path()).unwrap();
    let number = |name: &str, row| saved.column(name).unwrap().number(row).unwrap();
    assert_eq!(json["fits"][0]["dependent_pairs"], number("dependent_pairs", 0));
    assert_eq!(json["fits"][2]["split"]["parent"], number("split_parent", 2));
}

#[test]
fn a_page_draws_the_tree_and_the_profiles_with_levels_in_order() {
    let (mut random, mut frame) = (ChaCha8Rng::seed_from_u64(1), Frame::new(900));
    let scale = ["never", "rarely", "sometimes", "often", "always"];
    for name in ["walks", "swims", "reads", "cooks", "sings", "rests"] {
        let code = |row: u32| Some((row % 3 + random.random_range(0..2) + random.random_range(0..2)).min(4));
        frame = frame.push_labels(name, &scale.map(str::to_owned), (0..900).map(code)).unwrap();
    }
    let table = Table::new(&frame, &Roles::new()).unwrap();
    let model = Learner::new().components(3).groups(2).fit(&table).unwrap();
    let page = Report::new(&model, &table).to_html().unwrap();
    assert!(page.contains("<h1>2 groups") && page.contains("3 finer components"));
    assert!(page.contains("the tree of components") && page.contains("chart profile"));
    let heat = page.split("grid heat").nth(1).unwrap().split("</table>").next().unwrap();
    let lines: Vec<Vec<&str>> = (heat.split("<th scope=\"row\">").skip(1))
        .map(|line| line.split("<bdi>").skip(1).filter_map(|text| text.split('<').next()).collect())
        .collect();
    assert_eq!(lines.len(), 30);
    for item in lines.chunks(5) {
        assert!(item.iter().zip(scale).all(|(line, level)| line[..] == [item[0][0], level]), "{item:?}");
    }
}

#[test]
fn the_least_typical_rows_begin_with_the_outliers() {
    let text = fs::read_to_string("datasets/faithful.csv").unwrap() + "3.5,7500\n";
    let table = Table::new(&Reader::new().read_from(text.as_bytes()).unwrap(), &Roles::new()).unwrap();
    let page = Report::new(&Learner::new().fit(&table).unwrap(), &table).to_html().unwrap();
    let first = page.split("<span class=\"whole\">").nth(1).unwrap();
    assert!(first.starts_with("273<") && first.contains("<b>outlier</b>"), "{first}");
}

#[test]
fn groups_lead_every_output_of_the_command_line() {
    let folder = tempfile::tempdir().unwrap();
    let [model, rows, profiles] =
        ["m.json", "a.csv", "g.csv"].map(|name| folder.path().join(name).display().to_string());
    let fit = ["fit", "datasets/iris.csv", "--truth", "Species", "--components", "3", "--groups", "2"];
    let saving = ["--json", "--model", &model, "--assignments", &rows, "--group-profiles", &profiles];
    let json: Value = serde_json::from_str(&run(&[&fit[..], &saving].concat())).unwrap();
    let setosa = &json["groups"][1];
    assert_eq!(
        (&json["n_groups"], &setosa["n_assigned"], &setosa["name"]),
        (&2.into(), &50.0.into(), &"1".into())
    );
    assert!(json["group_ari"].as_f64().unwrap() < 0.6 && json["ari"].as_f64().unwrap() > 0.8);

    let number = |frame: &Frame, name: &str, row| frame.column(name).unwrap().number(row).unwrap();
    let (rows, profiles) = (Frame::read(&rows).unwrap(), Frame::read(&profiles).unwrap());
    let members = json["groups"][0]["components"].as_array().unwrap();
    let sum: f64 = members.iter().map(|component| number(&rows, &format!("p{component}"), 70)).sum();
    assert!(number(&rows, "group", 70) == 0.0 && (number(&rows, "group_probability", 70) - sum).abs() < 2e-6);
    assert_eq!(setosa["parameters"]["Sepal.Length"]["mean"], number(&profiles, "estimate", 4));

    let screen = run(&fit);
    assert!(screen.contains("2 stable groups, as asked, made of 3 components"), "{screen}");
    let cut = run(&["predict", &model, "datasets/iris.csv", "--groups", "3"]);
    let cut = Reader::new().read_from(cut.as_bytes()).unwrap();
    assert!((0..150).all(|row| number(&cut, "group", row) == number(&rows, "component", row)));
}
