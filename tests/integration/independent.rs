//! Each richer distribution against an independent fit. `tests/data/independent/make.R` made the values.
//!
//! fabmix smooths by one pseudo-row for each component, so it agrees to about one row in a thousand.

use fabmix::{Covariance, Distribution, Distributions, Frame, Learner, Model, Roles, Structure, Table};

use crate::common::assert_near;

fn stored(name: &str) -> Vec<f64> {
    let all: serde_json::Value =
        serde_json::from_str(include_str!("../data/independent/values.json")).unwrap();
    serde_json::from_value(all[name].clone()).unwrap()
}

fn read(name: &str) -> Frame {
    Frame::read(format!("tests/data/independent/{name}.csv")).unwrap()
}

fn estimate(model: &Model, component: usize, column: &str, parameter: &str) -> f64 {
    let mut all = model.estimates();
    all.find(|one| (one.component, one.column.name(), one.parameter) == (component, column, parameter))
        .unwrap()
        .value
}

/// The two groups with one column beside their marker, and what that column adds to the log-likelihood.
fn by_group(column: &str, distribution: Distribution) -> (Model, f64) {
    let learner = Learner::new().components(2).distributions(Distributions::Plain);
    let learner = learner.structure(Structure::Full).covariance(Covariance::Diagonal);
    let fit = |roles: Roles| {
        learner.fit(&Table::new(&read("groups"), &roles.columns(["marker"])).unwrap()).unwrap()
    };
    let model = fit(Roles::new().columns([column]).distribution([column], distribution));
    assert_eq!(model.distributions().nth(1).unwrap().distribution, distribution);
    let added = model.log_likelihood() - fit(Roles::new()).log_likelihood();
    (model, added)
}

#[test]
fn a_negative_binomial_count_matches_mass() {
    let ((model, added), expected) =
        (by_group("visits", Distribution::NegativeBinomial), stored("negative_binomial"));
    for component in 0..2 {
        assert_near(estimate(&model, component, "visits", "mean") / expected[component], 1.0, 1e-3);
        assert_near(estimate(&model, component, "visits", "theta"), expected[2], 0.01);
    }
    assert_near(added, expected[3], 0.01);
}

#[test]
fn extra_zeros_match_pscl() {
    let ((model, added), expected) =
        (by_group("claims", Distribution::ZeroInflated), stored("zero_inflated"));
    (0..2).for_each(|c| assert_near(estimate(&model, c, "claims", "extra_zeros"), expected[c], 1e-3));
    // The pseudo-rows weigh most on θ, which the data settle least. The last value is its standard error.
    assert_near(estimate(&model, 0, "claims", "theta"), expected[2], expected[4] / 6.0);
    assert_near(added, expected[3], 0.01);
}

#[test]
fn an_ordinal_column_matches_a_log_linear_model() {
    let ((model, added), expected) = (by_group("rating", Distribution::Ordinal), stored("ordinal"));
    let [first, second] = [0, 1].map(|component| estimate(&model, component, "rating", "location"));
    assert_near(second - first, expected[0], 0.003);
    assert_near(added, expected[1], 0.01);
}

#[test]
fn a_log_normal_amount_with_zeros_matches_mass() {
    let (model, _) = by_group("spent", Distribution::LogNormal);
    for component in 0..2 {
        let expected = stored(&format!("log_normal_{component}"));
        for (parameter, expected) in ["log_center", "log_scale", "floor_share"].iter().zip(&expected) {
            assert_near(estimate(&model, component, "spent", parameter), *expected, 0.002);
        }
    }
    let frame = read("groups");
    for (component, rows) in [0..700, 700..1200].into_iter().enumerate() {
        let mut spent: Vec<f64> =
            rows.map(|row| frame.column("spent").unwrap().number(row).unwrap()).collect();
        spent.sort_by(f64::total_cmp);
        assert_near(estimate(&model, component, "spent", "median") / spent[spent.len() / 2], 1.0, 0.1);
        assert_near(
            estimate(&model, component, "spent", "mean"),
            spent.iter().sum::<f64>() / spent.len() as f64,
            1e-6,
        );
    }
}

#[test]
fn heavy_tails_match_mass() {
    let table = Table::new(&read("tails"), &Roles::new().all_distributions(Distribution::StudentT)).unwrap();
    let model = Learner::new().components(1).distributions(Distributions::Plain).fit(&table).unwrap();
    let expected = stored("student_t");
    assert_near(estimate(&model, 0, "returns", "center"), expected[0], 0.002);
    assert_near(estimate(&model, 0, "returns", "scale"), expected[1], 0.01);
    assert_near(model.tail_freedom().unwrap(), expected[2], 0.02);
    assert_near(model.log_likelihood(), expected[3], 0.01);
}

/// mirt has the same priors on the slopes, and a finer grid.
#[test]
fn a_trait_matches_mirt() {
    let frame = read("items");
    let model = Learner::new().fit(&Table::new(&frame, &Roles::new()).unwrap()).unwrap();
    assert!(model.latent_trait().unwrap().continuum);
    let expected = stored("trait");
    for (column, expected) in model.columns().iter().zip(&expected) {
        assert_near(estimate(&model, 0, column.name(), "slope") / expected, 1.0, 0.015);
    }
    assert_near(model.log_likelihood(), expected[8], 0.2);
    let scores = model.assign(&frame).unwrap().next().unwrap().trait_scores.unwrap();
    scores
        .iter()
        .zip(stored("trait_scores"))
        .for_each(|(&found, expected)| assert_near(found, expected, 0.02));
}
