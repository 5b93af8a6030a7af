//! What survey tools export: ticked options, boxes and scales.

use fabmix::{Learner, Roles, Table};
use rand::RngExt;

use crate::common::{csv, fitted_names, random, read};

const OPTIONS: [&str; 4] = ["bike", "bus", "car", "train"];

fn ticks(row: usize) -> [bool; 4] {
    let random = &mut random(row as u64);
    [(); 4].map(|()| random.random_bool([0.2, 0.7][row % 2]))
}

fn listed(row: usize, options: [&str; 4], separator: &str) -> String {
    let ticked: Vec<&str> =
        options.into_iter().zip(ticks(row)).filter(|pair| pair.1).map(|pair| pair.0).collect();
    format!("\"{}\"", ticked.join(separator))
}

fn boxes(row: usize, [no, yes]: [&str; 2]) -> String {
    ticks(row).map(|is_ticked| if is_ticked { yes } else { no }).join(",")
}

fn table(header: &str, cells: impl Fn(usize) -> String) -> Table {
    let text = csv(&format!("{header},sex"), 300, |row| format!("{},{}", cells(row), row % 2));
    Table::new(&read(&text), &Roles::new()).unwrap()
}

fn log_likelihood(table: &Table) -> f64 {
    Learner::new().components(2).fit(table).unwrap().log_likelihood()
}

#[test]
fn every_export_of_ticks_gives_the_fit_of_zeros_and_ones() {
    let expected = log_likelihood(&table("a,b,c,d", |row| boxes(row, ["0", "1"])));
    let long = ["Bike, or scooter", "Bus (city, school)", "Car", "Train"];
    let both =
        |options, header| table(header, move |row| listed(row, options, " ") + "," + &boxes(row, ["0", "1"]));
    let exports = [
        table("q", |row| listed(row, OPTIONS, ", ")),
        table("q", |row| listed(row, OPTIONS, ";")),
        table("q", |row| listed(row, OPTIONS, "|")),
        table("q", |row| listed(row, OPTIONS, " ")),
        table("q", |row| listed(row, ["1", "2", "3", "10"], ",")),
        table("q", |row| listed(row, long, ", ")),
        both(OPTIONS, "q,q/bike,q/bus,q/car,q/train"),
        both(OPTIONS, "q,q_1,q_2,q_3,q_4"),
        both(["By bike", "By bus", "By car", "On foot"], "q,q/By bike,q/By bus,q/By car,q/On foot"),
        table("a,b,c,d", |row| boxes(row, ["", "x"])),
        table("a,b,c,d", |row| boxes(row, ["NA", "1"])),
        table("a,b,c,d", |row| boxes(row, ["", "Agree"])),
        table("q,q/bike,q/bus,q/car,q/train", |row| match ticks(row).contains(&true) {
            true => listed(row, OPTIONS, " ") + "," + &boxes(row, ["0", "1"]),
            false => ",,,,".into(),
        }),
        table("q", |row| {
            format!("\"[{}]\"", listed(row, ["'a'", "'b'", "'c'", "'d'"], ", ").trim_matches('"'))
        }),
    ];
    for (index, export) in exports.iter().enumerate() {
        assert_eq!(export.columns().len(), 5, "export {index}: {:?}", fitted_names(export));
        assert!((log_likelihood(export) - expected).abs() < 1e-6, "export {index}");
    }
    assert_eq!(fitted_names(&exports[5])[..2], ["q/Bike, or scooter", "q/Bus (city, school)"]);
    assert_eq!(exports[10].columns()[0].levels(), ["0", "1"]);
    assert_eq!(exports[9].columns()[0].levels(), ["0", "x"]);
}

#[test]
fn levels_with_commas_or_spaces_stay_whole() {
    let cases: [&[&str]; 4] = [
        &["Yes, often", "Yes, rarely", "No, never", "No"],
        &["red, small", "red, large", "blue, small", "blue, large", "green, small", "green, large"],
        &[
            "Agree",
            "Disagree",
            "Strongly agree",
            "Strongly disagree",
            "Somewhat agree",
            "Neither agree nor disagree",
        ],
        &["North", "South", "East", "West", "North East", "North West", "South East", "South West"],
    ];
    for levels in cases {
        let table = table("q", |row| format!("\"{}\"", levels[row / 2 % levels.len()]));
        assert_eq!(table.columns()[0].levels().len(), levels.len(), "{levels:?}");
    }
}

#[test]
fn an_unclear_list_is_split_on_request() {
    let frame = read(&csv("q", 40, |row| ["a;b", "c;d", "a;d"][row % 3].into()).replace("q\n", "sep=,\nq\n"));
    assert_eq!(fitted_names(&Table::new(&frame, &Roles::new()).unwrap()), ["q"]);
    let table = Table::new(&frame.split(&["q"]).unwrap(), &Roles::new()).unwrap();
    assert_eq!(fitted_names(&table), ["q/a", "q/b", "q/c", "q/d"]);
}

#[test]
fn what_respondents_wrote_in_is_one_option() {
    let cell =
        |row| if row % 30 == 0 { format!("\"bus, my secret {row}\"") } else { listed(row, OPTIONS, ", ") };
    let table = table("q", cell);
    assert_eq!(fitted_names(&table), ["q/bike", "q/bus", "q/car", "q/train", "q/(other)", "sex"]);
    let model = Learner::new().components(2).fit(&table).unwrap();
    assert!(!model.to_json().contains("secret"));

    let new = read("q,sex\n\"Train, hovercraft\",1\n,\n");
    let prepared = model.prepare(&new).unwrap();
    let cells =
        |row| model.cells_in(&prepared).iter().map(|cells| cells.unwrap().number(row)).collect::<Vec<_>>();
    assert_eq!(cells(0), [0.0, 0.0, 0.0, 1.0, 1.0, 1.0].map(Some));
}

#[test]
fn blanks_are_no_answers_in_a_row_that_has_no_other() {
    let line = |row| {
        if row < 20 { format!("{row},,") } else { format!("{row},{},{}", listed(row, OPTIONS, ";"), row % 2) }
    };
    assert_eq!(Table::new(&read(&csv("id,q,sex", 300, line)), &Roles::new()).unwrap().n_fitted_rows(), 280);
    let has_any = |row| ticks(row).contains(&true);
    let sparse: [&dyn Fn(usize) -> bool; 2] = [&|row| row % 15 == 0, &has_any];
    for is_asked in sparse {
        let line = |row| {
            format!(
                "{row},{},{}",
                boxes(row, ["", "x"]),
                if is_asked(row) { ["a", "b"][row % 2] } else { "" }
            )
        };
        assert_eq!(
            Table::new(&read(&csv("id,a,b,c,d,e", 300, line)), &Roles::new()).unwrap().n_fitted_rows(),
            300
        );
    }
    let only_boxes = read(&csv("a,b,c,d", 300, |row| boxes(row, ["", "x"])));
    assert_eq!(Table::new(&only_boxes, &Roles::new()).unwrap().n_fitted_rows(), 300);
}

#[test]
fn outside_options_are_described_one_by_one() {
    let frame = read(&csv("q,sex", 300, |row| format!("{},{}", listed(row, OPTIONS, "|"), row % 2)));
    let table = Table::new(&frame, &Roles::new().describe(["q"])).unwrap();
    assert_eq!((fitted_names(&table), table.described().len()), (vec!["sex"], 4));
}

#[test]
fn a_scale_keeps_its_order() {
    let scales: [&[&str]; 10] = [
        &["1 - Not at all", "2", "3", "4", "5 - Very"],
        &["Disagree (2)", "Neutral (3)", "Agree (4)"],
        &["<500", "500-1k", "1k-50k", "50-900k", "1M+"],
        &["0-15 minutes", "30 minutes to 1 hour", "1-2 hours", "2+ hours"],
        &["Never", "Less than once a month", "Monthly", "Weekly", "Daily"],
        &["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"],
        &["Never", "Sometimes", "Often", "Don't know"],
        &["Very unlikely", "Unlikely", "Likely"],
        &["Less than $10,000", "$10,000 to $49,999", "$50,000 to $99,999", "More than $100,000"],
        &["never", "always"],
    ];
    for levels in scales {
        let table = table("q", |row| format!("\"{}\"", levels[row / 2 % levels.len()]));
        assert_eq!(table.columns()[0].levels(), levels);
    }
    let frame = read(&csv("q,r", 30, |row| format!("{0},{0}", ["S", "M", "L"][row % 3])));
    let table = Table::new(&frame, &Roles::new().describe(["r"]).order(["q", "r"], ["S", "M", "L"])).unwrap();
    assert_eq!([table.columns()[0].levels(), table.described()[0].levels()], [["S", "M", "L"]; 2]);
}
