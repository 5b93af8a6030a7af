//! Errors, covariates and outcomes against other programs' values, and against refits.
//!
//! `tests/data/inference/make.py` wrote the survey and the stored values.

use fabmix::{ColumnType, ErrorMethod, Frame, Learner, Method, Model, Roles, Table};
use serde_json::Value;

use crate::common::{self, assert_near, bundled};

fn stored() -> Value {
    include_str!("../data/inference/values.json").parse().unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .map_or_else(|| Vec::from_iter(value.as_f64()), |items| items.iter().flat_map(numbers).collect())
}

fn survey() -> Frame {
    Frame::read("tests/data/inference/survey.csv").unwrap()
}

fn items() -> Roles {
    Roles::new().columns(["q0:q5"])
}

fn em(count: usize, table: &Table) -> Model {
    Learner::new().method(Method::Em).components(count).tolerance(1e-14).max_iter(20_000).fit(table).unwrap()
}

fn cheating(roles: Roles) -> Table {
    Table::new(
        &Frame::read("datasets/cheating.csv").unwrap(),
        &roles.column_type(["GPA"], ColumnType::Gaussian),
    )
    .unwrap()
}

#[track_caller]
fn assert_all_near(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(&found, &expected)| assert_near(found, expected, tolerance));
}

/// poLCA's errors are the outer product's, which the stored values show.
#[test]
fn polca_is_matched_on_cheating() {
    let (model, values) = (em(2, &cheating(Roles::new().ignore(["GPA"]))), stored());
    assert_near(model.log_likelihood(), -440.0271, 1e-4);
    assert_near(model.g_squared().unwrap(), 7.764, 1e-3);
    assert_eq!((model.degrees_of_freedom(), model.error_method()), (Some(6), ErrorMethod::Information));
    let rate = model.components().nth(1).unwrap().estimates().next().unwrap();
    assert_near(rate.standard_error.unwrap(), numbers(&values["rate"]["sandwich"])[0], 1e-4);

    let table = cheating(Roles::new().covariates(["GPA"]).one_step(true));
    let model = em(2, &table);
    assert_eq!(
        (model.n_rows(), model.total_weight(), model.n_parameters(), model.g_squared()),
        (315, 315.0, 10, None)
    );
    assert!(model.notes()[0].contains("4 rows"));
    assert_near(model.log_likelihood(), -429.6384, 1e-4);
    let scores = model.scores(table.frame()).unwrap();
    assert_near(scores.iter().skip(4).sum(), model.log_likelihood(), 1e-6);
    let found = model.covariates().unwrap().coefficients;
    assert_all_near(&[0, 1].map(|term| found[term].estimate.unwrap()), &[0.1134, -0.8425], 1e-4);
    assert_near(found[1].standard_error.unwrap(), numbers(&values["slope"]["sandwich"])[0], 1e-4);
}

#[test]
fn two_step_and_bch_match_stepmix() {
    let table = Table::new(&survey(), &items().covariates(["z", "region"]).describe(["y"])).unwrap();
    let (model, values) = (em(3, &table), &stored()["stepmix"]);
    let found: Vec<f64> =
        model.covariates().unwrap().coefficients.iter().map(|one| one.estimate.unwrap()).collect();
    assert_all_near(&found, &numbers(&values["two_step"]), 1e-4);
    let means: Vec<f64> =
        model.describe(&table).unwrap()[0].groups.iter().map(|one| one.unwrap().value).collect();
    assert_all_near(&means, &numbers(&values["bch"]), 1e-5);
}

#[test]
fn one_component_has_the_errors_of_rs_survey() {
    let weights = Roles::new().sampling_weights("w").column_type(["visits"], ColumnType::Count);
    let strata = weights.clone().strata("stratum");
    for (name, design) in [("weights", weights), ("strata", strata.clone()), ("both", strata.cluster("psu"))]
    {
        let (columns, values) = (["q0", "region", "visits", "income"], &stored()["survey"][name]);
        let model = em(1, &Table::new(&survey(), &design.clone().columns(columns)).unwrap());
        let table = Table::new(&survey(), &design.columns(["q1"]).describe(columns)).unwrap();
        let described = em(1, &table).describe(&table).unwrap();
        assert_eq!(model.error_method(), ErrorMethod::Design);
        for column in columns {
            let fitted = model.estimates().filter(|one| one.column.name() == column && one.parameter != "sd");
            let outside =
                described.iter().filter(|line| line.column == column && line.level.as_deref() != Some("0"));
            let found: [Vec<_>; 2] = [
                fitted.map(|one| (one.value, one.standard_error, one.confidence_interval)).collect(),
                outside
                    .map(|line| line.overall.unwrap())
                    .map(|one| (one.value, one.standard_error, one.interval))
                    .collect(),
            ];
            for found in found {
                let (means, errors): (Vec<f64>, Vec<f64>) =
                    found.iter().map(|one| (one.0, one.1.unwrap())).unzip();
                assert_all_near(&means, &numbers(&values[column]["value"]), 1e-5);
                assert_all_near(&errors, &numbers(&values[column]["error"]), 1e-6);
                if let ("income", Some((low, high))) = (column, found[0].2) {
                    assert_all_near(&[low, high], &numbers(&values[column]["interval"]), 1e-5);
                }
            }
        }
    }
}

/// Every figure that has an error, with that error.
fn figures(model: &Model, table: &Table) -> Vec<(f64, f64)> {
    let shares = model.groups().map(|group| (group.weight(), group.weight_standard_error()));
    let estimates = model.estimates().map(|one| (one.value, one.standard_error));
    let coefficients = model
        .covariates()
        .unwrap()
        .coefficients
        .into_iter()
        .map(|one| (one.estimate.unwrap(), one.standard_error));
    let mut all: Vec<_> = shares.chain(estimates).chain(coefficients).collect();
    for line in model.describe(table).unwrap() {
        all.extend(
            line.groups.iter().chain(&line.components).flatten().map(|one| (one.value, one.standard_error)),
        );
        all.extend(line.pairs.iter().map(|pair| (pair.difference, Some(pair.standard_error))));
    }
    all.into_iter().filter_map(|(value, error)| Some((value, error?))).collect()
}

/// A linearised variance is the spread of the estimates' derivatives in each cluster's weight, so refits give it too.
#[test]
fn errors_are_those_of_the_infinitesimal_jackknife() {
    const STEP: f64 = 1e-3;
    const N_CLUSTERS: usize = 6;
    let counts = Roles::new().columns(["q0:q5", "visits", "y"]).column_type(["visits"], ColumnType::Count);
    // Outcomes need assignments that a small step leaves alone, so they are described only where no column is real.
    let outcomes = items().describe(["income", "region"]);
    let cases = [
        (outcomes.clone(), 3),
        (outcomes, 2),
        (items().one_step(true), 3),
        (counts.clone(), 2),
        (counts.one_step(true), 2),
    ];
    for (roles, n_groups) in cases {
        let roles = roles.covariates(["z", "region"]).sampling_weights("moved").cluster("part");
        let fit = |moved: usize, step: f64| {
            let weights = (0..900).map(|row| {
                (1.0 + (row % 7) as f64 / 7.0) * (1.0 + step * f64::from(row % N_CLUSTERS == moved))
            });
            let parts = (0..900).map(|row| (row % N_CLUSTERS) as f64);
            let frame = survey().push_numbers("moved", weights).unwrap().push_numbers("part", parts).unwrap();
            let table = Table::new(&frame, &roles).unwrap();
            let learner =
                Learner::new().method(Method::Em).components(3).groups(n_groups).restarts(2).tolerance(1e-15);
            figures(&learner.max_iter(5000).fit(&table).unwrap(), &table)
        };
        let (found, mut squares) = (fit(0, 0.0), Vec::new());
        for cluster in 0..N_CLUSTERS {
            squares.resize(found.len(), 0.0);
            for ((sum, up), down) in squares.iter_mut().zip(fit(cluster, STEP)).zip(fit(cluster, -STEP)) {
                *sum += ((up.0 - down.0) / (2.0 * STEP)).powi(2);
            }
        }
        assert!(found.len() > 25);
        for (at, ((value, error), sum)) in found.into_iter().zip(squares).enumerate() {
            let expected = (sum * N_CLUSTERS as f64 / (N_CLUSTERS - 1) as f64).sqrt();
            assert!(
                (error / expected - 1.0).abs() < 0.01,
                "{roles:?}: figure {at}, {value} ± {error}, not {expected}"
            );
        }
    }
}

#[test]
fn a_rate_at_its_boundary_gets_an_interval_of_some_width() {
    let model = em(3, &bundled("carcinoma"));
    assert!(model.estimates().filter(|rate| rate.value < 1e-6 || rate.value > 1.0 - 1e-6).count() > 5);
    for rate in model.estimates() {
        let (low, high) = rate.confidence_interval.unwrap();
        assert!(0.0 <= low && low <= rate.value && rate.value <= high && high <= 1.0, "{rate:?}");
        // No interval is narrower than Wilson's for no event in all 118 rows.
        assert!(high - low > 0.03 && high - low < 0.6 && rate.standard_error > Some(0.0), "{rate:?}");
    }
}

#[test]
fn every_cut_of_the_tree_has_errors() {
    let model = Learner::new().components(3).fit(&Table::new(&survey(), &items()).unwrap()).unwrap();
    let pair = model.with_groups(2).unwrap();
    let errors: Vec<f64> = pair.groups().map(|group| group.weight_standard_error().unwrap()).collect();
    assert_near(errors[0], errors[1], 1e-9);
    // One group is the whole table, whose rates are known as well as any share of 900 rows.
    for rate in model.with_groups(1).unwrap().group_estimates() {
        assert_near(rate.standard_error.unwrap(), (rate.value * (1.0 - rate.value) / 900.0).sqrt(), 1e-4);
    }
}

#[test]
fn a_sample_of_a_large_table_gives_the_errors_of_its_size() {
    let types = [ColumnType::Gaussian; 3];
    let table = common::table(&common::three_groups(&types, 60_000, 0.0, 1), &common::typed(&types));
    let model = common::plain().components(3).replicates(0).fit(&table).unwrap();
    for mean in model.estimates().filter(|one| one.parameter == "mean") {
        assert_near(mean.standard_error.unwrap() * 20_000_f64.sqrt(), 1.0, 0.05);
    }
}

#[test]
fn a_model_without_errors_says_why() {
    let table = cheating(Roles::new().ignore(["GPA"]));
    for (count, reason) in [(3, "only 13 of its 14 parameters"), (4, "19 parameters for 15 free cells")] {
        let model = Learner::new().method(Method::Em).components(count).fit(&table).unwrap();
        assert_eq!(model.error_method(), ErrorMethod::NotIdentified);
        assert!(model.notes().iter().any(|note| note.contains("not identified") && note.contains(reason)));
        assert!(model.estimates().all(|one| one.confidence_interval.is_none()));
    }
    let types = [ColumnType::Binary; 400];
    let wide = common::table(&common::three_groups(&types, 90, 0.0, 1), &common::typed(&types));
    assert_eq!(
        common::plain().components(3).fit(&wide).unwrap().error_method(),
        ErrorMethod::TooManyParameters
    );
    let hurried = Learner::new().components(2).tolerance(0.0).max_iter(3).fit(&table).unwrap();
    assert_eq!(hurried.error_method(), ErrorMethod::NotConverged);
    assert_eq!(Model::load("tests/data/model-v1.json").unwrap().error_method(), ErrorMethod::NotSaved);
}

#[test]
fn the_classification_table_is_the_mean_of_the_memberships() {
    let table = bundled("values");
    let model = em(2, &table);
    let (found, shares) =
        (model.classification(&table).unwrap(), model.probabilities(table.frame()).unwrap());
    let in_second: Vec<f64> = shares.column(1).iter().copied().filter(|&share| share > 0.5).collect();
    assert_eq!(found.n_assigned[1].round(), in_second.len() as f64);
    let total: f64 = in_second.iter().sum();
    assert_near(found.mean_probabilities[1].as_ref().unwrap()[1], total / in_second.len() as f64, 1e-12);
    assert_near(
        found.assignment_probabilities[1].as_ref().unwrap()[1],
        total / shares.column(1).sum(),
        1e-12,
    );
    assert_near(found.relative_entropy.unwrap(), model.relative_entropy().unwrap(), 1e-9);
}

/// Agresti (2002, table 13.2) gives the deviances.
#[test]
fn a_comparison_tests_each_count() {
    let learner = Learner::new().max_components(4).bootstrap(39);
    let comparison = learner.clone().threads(1).compare(&bundled("carcinoma")).unwrap();
    let fits = &comparison.fits;
    assert_all_near(
        &fits.iter().map(|fit| fit.g_squared.unwrap()).collect::<Vec<_>>(),
        &[476.8, 62.4, 15.3, 6.4],
        0.05,
    );
    assert!(fits.iter().map(|fit| fit.degrees_of_freedom.unwrap()).eq([120, 112, 104, 96]));
    let p_values = |fits: &[fabmix::CountFit]| fits.iter().map(|fit| fit.bootstrap_p).collect::<Vec<_>>();
    assert_eq!(
        (&p_values(fits)[..3], comparison.chosen.bootstrap),
        (&[None, Some(0.025), Some(0.025)][..], Some(3))
    );
    assert_eq!(p_values(&learner.threads(3).compare(&bundled("carcinoma")).unwrap().fits), p_values(fits));
    for name in ["votes", "zoo", "iris"] {
        assert_eq!(em(1, &bundled(name)).g_squared(), None, "{name}");
    }
}

/// Iris's groups are nearly its species, so most shares are 0 or 1.
#[test]
fn outcomes_are_tested_whatever_their_levels() {
    let table = Table::new(bundled("iris").frame(), &Roles::new().describe(["Species"])).unwrap();
    let described = Learner::new().fit(&table).unwrap().describe(&table).unwrap();
    assert!(
        described.iter().all(|line| line.test.unwrap().degrees_of_freedom == 4 && line.p_value < Some(1e-20))
    );
    assert!(described.iter().flat_map(|line| &line.pairs).all(|pair| pair.difference.abs() <= 1.0));
    // Of two groups, the only pair's test is the whole one. Clusters that were dealt at random differ in nothing.
    let table = Table::new(&survey(), &items().describe(["y", "psu"])).unwrap();
    let described = em(2, &table).describe(&table).unwrap();
    assert_near(described[0].p_value.unwrap().ln(), described[0].pairs[0].p_value.unwrap().ln(), 1e-6);
    assert!(described[1].test.is_some_and(|test| test.degrees_of_freedom == 3 && test.p_value > 0.01));
}
