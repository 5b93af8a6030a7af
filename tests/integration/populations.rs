//! Tables whose answer is plain to a person: one population, or groups beside something that should not matter.

use fabmix::{Kind, Learner, Model, Roles, Table};
use ndarray::Array2;
use rand::RngExt;

use crate::common::{bundled, normal, plain, random, table};

fn fit(cells: &Array2<f64>) -> Model {
    Learner::new().fit(&table(cells, &Roles::new())).unwrap()
}

fn answer(model: &Model) -> (usize, Option<Kind>) {
    (model.n_groups(), model.kind())
}

fn uniform() -> Table {
    let random = &mut random(1);
    table(&Array2::from_shape_simple_fn((1200, 2), || random.random()), &Roles::new())
}

/// Two groups, by row number modulo 2, that lie six standard deviations apart in the first of three columns.
fn blobs(n_rows: usize, seed: u64) -> Array2<f64> {
    let random = &mut random(seed);
    Array2::from_shape_fn((n_rows, 3), |(row, column)| {
        6.0 * f64::from(row % 2 == 1 && column == 0) + normal(random)
    })
}

#[test]
fn slices_of_an_even_spread_are_one_population() {
    let model = Learner::new().fit(&uniform()).unwrap();
    assert!(model.n_components() > 2);
    assert_eq!(answer(&model), (1, Some(Kind::OnePopulation)));
    assert_eq!(Model::from_json(&model.to_json()).unwrap().kind(), Some(Kind::OnePopulation));
}

#[test]
fn segments_of_one_population_are_called_cuts() {
    let random = &mut random(2);
    let bell = table(&Array2::from_shape_simple_fn((500, 4), || normal(random)), &Roles::new());
    let [slices, halves] = [&uniform(), &bell].map(|table| Learner::new().groups(2).fit(table).unwrap());
    assert_eq!([answer(&slices), answer(&halves)], [(2, Some(Kind::Cuts)); 2]);
    assert!(halves.groups().all(|group| group.is_stable() == Some(false)));
}

#[test]
fn two_factors_are_a_continuum() {
    let random = &mut random(3);
    let factors = Array2::from_shape_simple_fn((1500, 2), || normal(random));
    let cell = |(row, column): (usize, usize)| f64::from(factors[[row, column / 6]] + normal(random) > 0.4);
    let table = table(&Array2::from_shape_fn((1500, 12), cell), &Roles::new());
    for learner in [Learner::new(), plain()] {
        let model = learner.fit(&table).unwrap();
        assert!(model.n_components() > 1);
        assert_eq!(answer(&model), (1, Some(Kind::Continuum)));
    }
}

#[test]
fn an_unrelated_age_leaves_the_groups_whole() {
    let (mut cells, random) = (blobs(1500, 4), &mut random(5));
    cells.column_mut(2).mapv_inplace(|_| random.random_range(18..80).into());
    let table = table(&cells, &Roles::new());
    let model = Learner::new().fit(&table).unwrap();
    assert!(model.n_components() > 2);
    assert_eq!(answer(&model), (2, Some(Kind::SeparateGroups)));
    let groups = model.predict_groups(table.frame()).unwrap();
    assert!((2..1500).filter(|&row| groups[row] != groups[row % 2]).count() < 15);
}

#[test]
fn copies_of_rows_make_no_groups() {
    let once = blobs(90, 6);
    let model = fit(&Array2::from_shape_fn((540, 3), |(row, column)| once[[row % 90, column]]));
    assert!(model.n_components() > 6);
    assert_eq!(model.n_groups(), 2);
}

#[test]
fn a_ceiling_cuts_no_group_in_two() {
    let model = fit(&blobs(1200, 9).mapv(|value| value.clamp(-0.5, 6.5)));
    assert!(model.n_components() > 2);
    assert_eq!(model.n_groups(), 2);
}

#[test]
fn heavy_tails_are_no_second_group() {
    let frame = fabmix::Frame::read("tests/data/independent/tails.csv").unwrap();
    let model = Learner::new().fit(&fabmix::Table::new(&frame, &Roles::new()).unwrap()).unwrap();
    assert_eq!(answer(&model), (1, Some(Kind::OnePopulation)));
}

#[test]
fn one_persons_visits_are_no_group() {
    let (people, random) = (blobs(80, 7), &mut random(8));
    let cell = |(row, column): (usize, usize)| match column {
        3 => (row / 8) as f64,
        _ => people[[row / 8, column]] + 0.15 * normal(random),
    };
    let model = Learner::new()
        .fit(&table(&Array2::from_shape_fn((640, 4), cell), &Roles::new().cluster("x3")))
        .unwrap();
    assert!(model.n_components() > 6);
    assert_eq!(model.n_groups(), 2);
}

#[test]
fn classes_that_fit_well_stay_apart_although_they_overlap() {
    for (name, count) in [("values", 2), ("carcinoma", 3), ("iris", 3)] {
        let model = Learner::new().fit(&bundled(name)).unwrap();
        assert_eq!(answer(&model), (count, Some(Kind::OverlappingClasses)), "{name}");
    }
}

#[test]
fn the_number_of_replicates_changes_no_group() {
    let table = bundled("penguins");
    let groups =
        |count| Learner::new().replicates(count).fit(&table).unwrap().predict_groups(table.frame()).unwrap();
    assert_eq!(groups(1), groups(9));
}

#[test]
fn votes_has_one_count_under_every_seed() {
    let table = bundled("votes");
    let counts = [0, 1, 2, 3, 4, 5]
        .map(|seed| Learner::new().seed(seed).replicates(1).fit(&table).unwrap().n_groups());
    assert_eq!(counts, [counts[0]; 6]);
}

#[test]
fn a_few_prorated_scores_do_not_make_a_scale_finer() {
    let random = &mut random(9);
    let cell = |(row, column): (usize, usize)| {
        let score = (2.0 + f64::from(row % 2 == 1) + 0.6 * normal(random)).clamp(1.0, 4.0);
        let steps = if row % 40 == column { 300.0 } else { 2.0 };
        (score * steps).round() / steps
    };
    let roles = Roles::new().all_distributions(fabmix::Distribution::Normal);
    let model = Learner::new().fit(&table(&Array2::from_shape_fn((800, 3), cell), &roles)).unwrap();
    let narrowest =
        model.estimates().filter(|one| one.parameter == "sd").map(|one| one.value).reduce(f64::min);
    assert!(narrowest.unwrap() > 0.25, "{narrowest:?}");
}
