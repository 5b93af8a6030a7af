//! Tables of hundreds of binary columns: shrunk rates, row sizes, and many components summed up in groups.

use fabmix::{Distributions, Error, Frame, Learner, Method, Model, Roles, Table};
use ndarray::{Array2, Axis, concatenate};
use rand::{RngExt, rngs::ChaCha8Rng};

use crate::common::{assert_near, frame, normal, random, table};

const N_COLUMNS: usize = 400;

/// A row's class is its number modulo the classes'. `rate` takes a class and a column, and holds at the typical size.
fn draw(
    n_rows: usize,
    n_classes: usize,
    size_sd: f64,
    seed: u64,
    rate: impl Fn(usize, usize) -> f64,
) -> Array2<f64> {
    let random = &mut random(seed);
    let factors: Vec<f64> = (0..n_rows).map(|_| (size_sd * normal(random)).exp()).collect();
    Array2::from_shape_fn((n_rows, N_COLUMNS), |(row, column)| {
        let rate = rate(row % n_classes, column);
        f64::from(random.random_bool(rate * factors[row] / (1.0 - rate + rate * factors[row])))
    })
}

/// Four topics of 40 words each, in documents of very different lengths.
fn documents(n_rows: usize, seed: u64) -> Array2<f64> {
    draw(n_rows, 4, 0.7, seed, |topic, word| if word / 40 == topic { 0.3 } else { 0.04 })
}

fn fit(cells: &Array2<f64>) -> Model {
    Learner::new().fit(&table(cells, &Roles::new())).unwrap()
}

/// Each class is a group, which has nearly all of its rows.
#[track_caller]
fn assert_finds(model: &Model, cells: &Array2<f64>, n_classes: usize) {
    assert_eq!(model.n_groups(), n_classes, "of {} components", model.n_components());
    let (groups, mut counts) =
        (model.predict_groups(&frame(cells)).unwrap(), vec![vec![0; n_classes]; n_classes]);
    groups.iter().enumerate().for_each(|(row, &group)| counts[group][row % n_classes] += 1);
    let n_right: usize = counts.iter().filter_map(|counts| counts.iter().max()).sum();
    assert!(n_right as f64 > 0.95 * cells.nrows() as f64, "{n_right} of {}", cells.nrows());
}

#[test]
fn topics_are_found_and_lengths_are_not() {
    let model = fit(&documents(800, 1));
    assert_finds(&model, &documents(800, 2), 4);
    let size = model.row_size().unwrap();
    assert_near(size.sd, 0.7, 0.07);
    assert!(size.sd_between_groups < 0.15 && model.has_shrunk_rates());
    for group in model.groups() {
        let (marks, topic) = (group.marks(), |name: &str| name[1..].parse::<usize>().unwrap() / 40);
        assert!(marks[..40].iter().all(|mark| topic(mark.column.name()) == topic(marks[0].column.name())));
        assert!(marks.iter().all(|mark| mark.value > mark.elsewhere));
        assert!(group.is_stable().unwrap() && group.loocv_gain().unwrap() > 5.0);
    }
    let plain = Learner::new()
        .distributions(Distributions::Plain)
        .fit(&table(&documents(800, 1), &Roles::new()))
        .unwrap();
    assert!(plain.row_size().is_none() && plain.exact_fic().unwrap() < model.exact_fic().unwrap());
}

#[test]
fn rows_that_differ_only_by_degree_in_size_are_one_group() {
    let model = fit(&draw(900, 1, 0.6, 1, |_, column| 0.02 + 0.0005 * column as f64));
    assert_eq!((model.n_components(), model.loocv_gain()), (1, Some(0.0)));
    assert_near(model.row_size().unwrap().sd, 0.6, 0.06);
    assert!(fit(&draw(900, 1, 0.0, 1, |_, _| 0.1)).row_size().is_none());
}

#[test]
fn size_parts_the_well_from_the_ill() {
    for size_sd in [0.0, 0.2] {
        let cells = draw(900, 2, size_sd, 1, |class, _| [0.04, 0.2][class]);
        let model = fit(&cells);
        assert_finds(&model, &cells, 2);
        assert_eq!(
            model.row_size().map(|size| size.sd_between_groups > size.sd),
            (size_sd > 0.0).then_some(true)
        );
    }
}

fn cores(n_classes: usize, share: f64, random: &mut ChaCha8Rng) -> Array2<bool> {
    Array2::from_shape_fn((n_classes, N_COLUMNS), |_| random.random_bool(share))
}

#[test]
fn the_count_grows_past_its_start() {
    let cores = cores(150, 0.06, &mut random(5));
    let cells = draw(3000, 150, 0.0, 1, |family, bit| if cores[[family, bit]] { 0.9 } else { 0.005 });
    let model = fit(&cells);
    assert_finds(&model, &cells, 150);
    assert!(model.search().initial_components < 150 && !model.search().reached_limit);
    let bounded = Learner::new().max_components(30).replicates(0).fit(&table(&cells, &Roles::new())).unwrap();
    assert!(bounded.n_components() == 30 && bounded.search().reached_limit);
}

#[test]
fn components_that_share_their_features_are_summed_up_as_groups() {
    // Each series has its scaffold's bits, and ten of its own.
    let scaffolds = cores(5, 0.1, &mut random(5));
    let rate = |series, bit| if scaffolds[[series % 5, bit]] || bit / 10 == series { 0.85 } else { 0.01 };
    let cells = draw(1200, 30, 0.0, 1, rate);
    let model = fit(&cells);
    assert_eq!(model.n_components(), 30);
    assert_finds(&model, &cells, 5);
    assert_finds(&model.with_groups(30).unwrap(), &cells, 30);
}

#[test]
fn many_classes_of_numbers_alone_are_found() {
    let random = &mut random(4);
    let centres = Array2::from_shape_fn((32, 8), |_| 6.0 * normal(random));
    let cells =
        Array2::from_shape_fn((3200, 8), |(row, column)| centres[[row % 32, column]] + normal(random));
    let model =
        Learner::new().distributions(Distributions::Plain).fit(&table(&cells, &Roles::new())).unwrap();
    assert_finds(&model, &cells, 32);
    assert_eq!(Model::from_json(&model.to_json()).unwrap().summary(), model.summary());
}

#[test]
fn gaps_and_other_columns_take_part() {
    // The words tell two pairs of classes apart, and only the number tells the two of a pair. Parting a pair costs 400
    // more rates, which a distance of 8 standard deviations would barely repay.
    let (random, mut words) =
        (&mut random(7), draw(800, 4, 0.6, 1, |class, word| if word / 40 == class / 2 { 0.3 } else { 0.04 }));
    words.mapv_inplace(|cell| if random.random_bool(0.1) { f64::NAN } else { cell });
    let others = Array2::from_shape_fn((800, 2), |(row, column)| match column {
        0 => 20.0 * (row % 2) as f64 + normal(random),
        _ => f64::from(random.random_range(0..3)),
    });
    let cells = concatenate![Axis(1), words, others];
    let model = fit(&cells);
    assert_finds(&model.with_groups(4).unwrap(), &cells, 4);
    let asked = Learner::new().components(4).replicates(0).fit(&table(&cells, &Roles::new())).unwrap();
    assert_finds(&asked, &cells, 4);
    assert_near(model.row_size().unwrap().sd, 0.6, 0.07);
    assert_near(model.scores(&frame(&cells)).unwrap().sum(), model.log_likelihood(), 1e-6);
}

#[test]
fn a_weight_is_a_repeat_and_threads_change_nothing() {
    let cells = documents(300, 1);
    let weights = Array2::from_shape_fn((300, 1), |(row, _)| (1 + row % 7 / 6) as f64);
    let repeats: Vec<usize> = (0..300).chain((6..300).step_by(7)).collect();
    let weighted =
        table(&concatenate![Axis(1), cells, weights], &Roles::new().weights(format!("x{N_COLUMNS}")));
    let [one, three] = [1, 3].map(|count| Learner::new().threads(count).fit(&weighted).unwrap());
    assert_eq!(one.to_json(), three.to_json());
    assert_near(one.exact_fic().unwrap(), fit(&cells.select(Axis(0), &repeats)).exact_fic().unwrap(), 1e-6);
}

#[test]
fn gains_and_ones_are_those_of_the_assigned_rows() {
    let cells = draw(300, 3, 0.0, 1, |class, bit| if bit / 40 == class { 0.8 } else { 0.05 });
    let model = fit(&cells);
    let (strength, overall) = (model.prior_strength().unwrap(), cells.mean_axis(Axis(0)).unwrap());
    let labels = model.predict(&frame(&cells)).unwrap();
    for component in model.components() {
        let members: Vec<usize> = (0..300).filter(|&row| labels[row] == component.index()).collect();
        let (size, ones) = (members.len() as f64, cells.select(Axis(0), &members).sum_axis(Axis(0)));
        assert_near(component.mean_ones().unwrap(), ones.sum() / size, 1e-6);
        let (mut gain, mut loocv) = (0.0, 0.0);
        for (count, rate) in
            ones.iter().zip(&overall).flat_map(|(&ones, &rate)| [(ones, rate), (size - ones, 1.0 - rate)])
        {
            if count > 0.0 {
                gain +=
                    count * ((count - 1.0 + strength * rate) / (size - 1.0 + strength) / rate).ln() / size;
                loocv -= count * (count / (size + 1.0)).ln() / size;
            }
        }
        // The prior's centre also follows the component's number of ones, which is here the table's to 2%.
        assert_near(component.loocv_gain().unwrap(), gain, 0.01);
        assert_near(component.loocv().unwrap(), loocv, 1e-6);
    }
}

#[test]
fn fic_keeps_its_formula_and_chooses_alone_without_the_guard() {
    let table = table(&documents(800, 1), &Roles::new());
    let [guarded, unguarded] =
        [true, false].map(|guard| Learner::new().guard(guard).replicates(0).fit(&table).unwrap());
    for model in [&guarded, &unguarded] {
        let (fic, ln_rows) = (model.fic().unwrap(), 800f64.ln());
        let own: f64 = model.components().map(|one| 0.5 * one.n_parameters() as f64 * one.size().ln()).sum();
        let shared = 0.5 * (N_COLUMNS + 2 + model.n_components() - 1) as f64 * ln_rows;
        assert_near(fic.value(), model.log_likelihood() - own - shared, 1e-6);
    }
    assert!(guarded.exact_fic().is_some() && unguarded.exact_fic().is_none());
    let em = Learner::new().method(Method::Em).components(2).restarts(1).fit(&table).unwrap();
    assert!(!em.has_shrunk_rates() && em.n_parameters() == 2 * N_COLUMNS + 1);
}

#[test]
fn a_model_is_saved_sampled_and_refitted() {
    let model = fit(&documents(600, 1)).with_names(["a", "b", "c", "d"]).unwrap();
    let (loaded, later) = (Model::from_json(&model.to_json()).unwrap(), frame(&documents(600, 2)));
    assert_eq!((loaded.to_json(), loaded.summary()), (model.to_json(), model.summary()));
    assert_eq!(loaded.scores(&later).unwrap(), model.scores(&later).unwrap());
    assert_near(loaded.unusual(&later).unwrap().mean().unwrap(), 0.5, 0.06);

    let refit =
        Learner::new().refit(&loaded, &Table::for_model(&later, &Roles::new(), &loaded).unwrap()).unwrap();
    assert!(refit.changes.n_changed < 15.0 && refit.model.group_names() == model.group_names());
    assert!(refit.model.scores(&later).unwrap().sum() > model.scores(&later).unwrap().sum());

    let again =
        Learner::new().fit(&Table::new(&loaded.sample(2000, 1).unwrap().0, &Roles::new()).unwrap()).unwrap();
    assert_eq!(again.n_groups(), 4);
    assert_near(again.row_size().unwrap().sd, model.row_size().unwrap().sd, 0.05);
}

/// The file and its rows must never be regenerated.
#[test]
fn format_version_3_opens_whole() {
    let text = include_str!("../data/model-v3.json");
    let (model, rows) =
        (Model::from_json(text).unwrap(), Frame::read("tests/data/model-v3.baskets").unwrap());
    assert_eq!(model.to_json(), text);
    assert!(model.row_size().is_some());
    assert_near(model.scores(&rows).unwrap().sum(), model.log_likelihood(), 1e-6);
    for (pointer, value) in [("size_sd", -1.0), ("size_sd", 9.0), ("strength", 0.0)] {
        let mut file: serde_json::Value = text.parse().unwrap();
        file["shrinkage"][pointer] = value.into();
        assert!(Model::from_json(&file.to_string()).unwrap_err().to_string().contains("out of range"));
    }
}

#[test]
fn a_comparison_reaches_the_fits_count_on_a_grid() {
    let cores = cores(27, 0.08, &mut random(5));
    let table = table(
        &draw(810, 27, 0.0, 1, |class, bit| if cores[[class, bit]] { 0.8 } else { 0.02 }),
        &Roles::new(),
    );
    let comparison = Learner::new().folds(2).compare(&table).unwrap();
    let counts: Vec<usize> = comparison.fits.iter().map(|fit| fit.n_components).collect();
    assert_eq!(counts, [1, 2, 3, 4, 6, 8, 12, 16, 24, 27, 41]);
    assert_eq!((comparison.chosen.fic, comparison.chosen.exact_fic), (27, Some(27)));
    assert!(
        comparison.fits.iter().all(|fit| fit.n_parameters == Some((N_COLUMNS + 1) * fit.n_components - 1))
    );
    assert!(comparison.validation.as_ref().unwrap().difference.mean > 0.0);
    assert_eq!(comparison.model.to_json(), Learner::new().fit(&table).unwrap().to_json());
    assert!(matches!(Learner::new().bootstrap(19).compare(&table), Err(Error::InvalidOption { .. })));
}
