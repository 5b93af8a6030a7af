//! Outside variables, dependent pairs and splits, against values worked out with SciPy.

use fabmix::{ColumnType, Dependence, Frame, Model, PairScope, Reader, Roles, Table};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::common::plain;

fn read(text: &str, roles: &Roles) -> Table {
    Table::new(&Reader::new().read_from(text.as_bytes()).unwrap(), roles).unwrap()
}

fn fit(table: &Table, count: usize) -> Model {
    plain().components(count).restarts(2).fit(table).unwrap()
}

fn dependence(model: &Model, table: &Table) -> Dependence {
    model.dependence(table, PairScope::Bounded).unwrap().unwrap()
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9 * expected.abs().max(1.0), "{found} is not {expected}");
}

/// Two classes, with columns that are independent within each.
fn two_classes(n_rows: usize, n_columns: usize) -> Array2<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    Array2::from_shape_fn((n_rows, n_columns), |(row, column)| {
        random.random_bool(if row % 2 == column % 2 { 0.75 } else { 0.25 }).into()
    })
}

#[test]
fn intervals_are_wilsons_and_students() {
    let ages = ["31", "45", "28", "52", "39", "44.5"];
    let line =
        |row: usize| format!("{},{},{}\n", row / 3 % 2, u8::from(row < 7), ages.get(row).unwrap_or(&"NA"));
    let text = format!("x,vote,age\n{}", (0..20).map(line).collect::<String>());
    let table =
        read(&text, &Roles::new().describe(["vote", "age"]).column_type(["age"], ColumnType::Gaussian));
    let described = fit(&table, 1).describe(&table).unwrap();
    let [share, mean] = [1, 2].map(|line| described[line].components[0].unwrap());
    assert_eq!((share.value, share.rows, mean.rows), (0.35, 20.0, 6.0));
    assert_close(share.interval.unwrap().0, 0.181_191_824_101_082_1);
    assert_close(share.interval.unwrap().1, 0.567_145_723_314_763_7);
    assert_close(mean.sd.unwrap(), 9.112_720_047_640_368);
    assert_close(mean.interval.unwrap().0, 30.353_453_472_278_233);
    assert_close(mean.interval.unwrap().1, 49.479_879_861_055_096);
}

#[test]
fn uncorrected_rows_count_by_weight_times_membership() {
    let weights: Vec<f64> = (0..435).map(|row| f64::from(row % 4) / 2.0).collect();
    let frame = Frame::read("datasets/votes.csv").unwrap().push_numbers("w", weights.clone()).unwrap();
    let table = Table::new(&frame, &Roles::new().describe(["Class"]).weights("w")).unwrap();
    let model = fit(&table, 3);
    let (line, party) = (&model.describe(&table).unwrap()[0], frame.column("Class").unwrap());
    for (memberships, found) in
        model.probabilities(&frame).unwrap().columns().into_iter().zip(&line.components)
    {
        let mass = |row: usize| weights[row] * memberships[row];
        let with_level = (0..435).filter(|&row| party.text(row).as_deref() == line.level.as_deref());
        assert_close(
            found.unwrap().uncorrected,
            with_level.map(mass).sum::<f64>() / (0..435).map(mass).sum::<f64>(),
        );
    }
}

#[test]
fn the_residual_is_stratified_and_honours_weights_and_gaps() {
    // `place` tells the two components apart beyond doubt.
    let mut text = "a,b,place,w\n1,NA,0.2,7\nNA,0,100.4,3\nNA,NA,100.7,2\n".to_owned();
    for (place, counts) in [(0, [30, 10, 10, 50]), (100, [12, 18, 8, 22])] {
        for (at, (cell, count)) in ["1,1", "1,0", "0,1", "0,0"].iter().zip(counts).enumerate() {
            text += &format!("{cell},{place}.{at}5,{count}\n");
        }
    }
    let table = read(&text, &Roles::new().weights("w"));
    let found = dependence(&fit(&table, 2), &table);
    // Two hypergeometric laws give a mean of 26 and a variance of 9.208012326656394.
    assert_close(found.pairs[0].observed, 42.0);
    assert_close(found.pairs[0].expected, 26.0);
    assert_close(found.pairs[0].residual, 4.332_824_431_560_547);
    assert!(found.complete && found.n_dependent == 1);
}

#[test]
fn a_recoded_copy_tops_the_list_even_when_components_absorb_it() {
    let frame = Frame::read("datasets/votes.csv").unwrap();
    let original = frame.column("V4").unwrap();
    let flipped = (0..435).map(|row| original.text(row).map_or(f64::NAN, |vote| f64::from(vote == "n")));
    let copied = frame.clone().push_numbers("copy", flipped).unwrap();
    let table = Table::new(&copied, &Roles::new().ignore(["Class"])).unwrap();
    for model in [fit(&table, 2), plain().restarts(1).fit(&table).unwrap()] {
        let worst = &dependence(&model, &table).pairs[0];
        assert!(worst.columns == ["V4", "copy"] && worst.duplicate && worst.dependent, "{worst:?}");
    }
}

#[test]
fn a_rare_copy_is_found_in_a_sample_of_a_wide_table() {
    let mut cells = two_classes(11_000, 300);
    (0..11_000)
        .for_each(|row| [170, 290].into_iter().for_each(|at| cells[[row, at]] = f64::from(row % 97 == 0)));
    let table = Table::from_array(cells.view()).unwrap();
    let model = fit(&table, 2);
    let found = dependence(&model, &table);
    assert_eq!((found.n_columns, found.complete, found.n_dependent), (128, false, 1));
    assert!(found.n_rows <= 5000.0 && found.pairs[0].columns == ["x170", "x290"]);

    let all = model.dependence(&table, PairScope::All).unwrap().unwrap();
    assert_eq!((all.n_rows, all.n_pairs, all.complete), (11_000.0, 44_850, true));
    assert_eq!(all.pairs[0].observed, 114.0);
}

#[test]
fn tables_drawn_from_the_model_seldom_show_a_pair() {
    for (file, label, count) in [("votes", "Class", 3), ("soybean", "Class", 4)] {
        let frame = Frame::read(format!("datasets/{file}.csv")).unwrap();
        let table = Table::new(&frame, &Roles::new().ignore([label])).unwrap();
        let model = fit(&table, count);
        let raises_alarm = |&seed: &u64| {
            let (drawn, _) = model.sample([300, 3000, 12_000][seed as usize % 3], seed).unwrap();
            dependence(&model, &Table::new(&drawn, &Roles::new()).unwrap()).n_dependent > 0
        };
        assert!((0..30).filter(raises_alarm).count() <= 1, "{file}");
    }
}

#[test]
fn pairs_are_the_same_at_any_thread_count() {
    let table = Table::from_array(two_classes(12_000, 20).view()).unwrap();
    let model = fit(&table, 2);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        format!("{:?}", pool.install(|| dependence(&model, &table)))
    });
    assert_eq!(one, three);
}

#[test]
fn a_comparison_follows_rows_and_pairs_through_the_counts() {
    let table = Table::from_array(two_classes(2000, 8).view()).unwrap();
    let comparison = plain().max_components(3).compare(&table).unwrap();
    let fits = &comparison.fits;
    assert_eq!([fits[0].dependent_pairs, fits[1].dependent_pairs], [Some(28), Some(0)]);
    let groups = comparison.model.predict(table.frame()).unwrap();
    let sizes = [0, 1].map(|component| groups.iter().filter(|&&group| group == component).count() as f64);
    assert!(fits[0].split.is_none());
    assert_eq!(fits[1].split.as_ref().unwrap().rows, [sizes]);
}
