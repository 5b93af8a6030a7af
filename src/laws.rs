//! Laws that hold for every family. They run on the registry's list, so a new family cannot miss them.

use ndarray::{Array2, Axis, concatenate};
use serde_json::{Value, json};

use crate::{
    ColumnType::{self, *},
    Covariance, Learner, Method, Model, Table,
    common::{assert_near, frame, table, three_groups, typed},
    family::registry,
    fit::tests::assert_climbs,
    math::Precision,
    pass::{Pass, tests::example},
};

/// Tables of each column type alone, of each family's types together, and of all families together.
pub(crate) fn tables() -> Vec<Vec<ColumnType>> {
    // Enough columns to tell three groups apart.
    let alone = |&kind: &ColumnType| {
        vec![
            kind;
            match kind {
                Binary => 9,
                Categorical => 5,
                Count | Gaussian => 3,
            }
        ]
    };
    let all = registry::TYPES.concat();
    let together = registry::TYPES.iter().filter(|types| types.len() > 1).map(|types| types.repeat(4));
    all.iter().map(alone).chain(together).chain([all.repeat(2)]).collect()
}

fn fit(types: &[ColumnType], n_rows: usize, gap_share: f64) -> Model {
    Learner::new().fit(&table(&three_groups(types, n_rows, gap_share, 1), &typed(types))).unwrap()
}

/// The values that a column can take, and the width of each.
fn support(kind: ColumnType) -> (Vec<f64>, f64) {
    match kind {
        Binary => (vec![0.0, 1.0], 1.0),
        Categorical => (vec![0.0, 1.0, 2.0, 3.0], 1.0),
        Count => ((0..80).map(f64::from).collect(), 1.0),
        Gaussian => ((-60..100).map(|step| f64::from(step) / 5.0).collect(), 0.2),
    }
}

/// Otherwise a column would be scored twice.
#[test]
fn no_two_families_have_one_column_type() {
    let all = registry::TYPES.concat();
    assert_eq!(all.iter().collect::<std::collections::HashSet<_>>().len(), all.len());
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values().flat_map(numbers).collect(),
        other => Vec::from_iter(other.as_f64()),
    }
}

#[test]
fn merged_statistics_equal_those_of_the_whole() {
    for types in &tables() {
        let (table, mixture) = example(types, 600);
        let (rows, pass) = (table.rows(), Pass::new(&mixture, Precision::Double, true));
        let pass = Pass { measures_overlap: true, ..pass };
        let part = |rest: usize| {
            pass.run(&rows.select((rest..rows.len).step_by(3).map(|row| (row, rows.weight(row)))))
        };
        let (mut merged, whole) = (part(0), pass.run(rows));
        merged.merge(part(1));
        merged.merge(part(2));
        assert_near(merged.log_likelihood / whole.log_likelihood, 1.0, 1e-12);
        let [merged, whole] = [merged, whole].map(|totals| numbers(&json!(totals)));
        assert_eq!(merged.len(), whole.len());
        merged
            .iter()
            .zip(whole)
            .for_each(|(&merged, whole)| assert_near(merged, whole, 1e-10 * (1.0 + whole.abs())));
    }
}

#[test]
fn the_bound_rises() {
    for types in &tables() {
        let table = example(types, 400).0;
        let learner = Learner::new().covariance(Covariance::Full);
        assert!(assert_climbs(&table, &learner, None, 1).leaps > 0, "{types:?}");
        assert_climbs(&table, &learner.method(Method::Paper), None, 1);
    }
}

#[test]
fn the_file_round_trips() {
    for types in &tables() {
        let (model, rows) = (fit(types, 300, 0.1), frame(&three_groups(types, 50, 0.1, 2)));
        let loaded = Model::from_json(&model.to_json()).unwrap();
        assert_eq!((loaded.to_json(), loaded.summary()), (model.to_json(), model.summary()));
        assert_eq!(loaded.scores(&rows).unwrap(), model.scores(&rows).unwrap());
    }
}

/// Each column's drawn values against its density, by Kolmogorov's distance.
#[test]
fn samples_follow_the_density() {
    const N_ROWS: usize = 40_000;
    for types in &tables() {
        let model = fit(types, 300, 0.1);
        let (drawn, _) = model.sample(N_ROWS, 3).unwrap();
        for ((column, &kind), cells) in types.iter().enumerate().zip(drawn.columns()) {
            let (values, width) = support(kind);
            let mut grid = Array2::from_elem((values.len(), types.len()), f64::NAN);
            grid.column_mut(column).assign(&ndarray::aview1(&values));
            let mut sorted: Vec<f64> = (0..N_ROWS).map(|row| cells.number(row).unwrap()).collect();
            sorted.sort_by(f64::total_cmp);
            let mut expected = 0.0;
            for (value, density) in values.iter().zip(model.scores(&frame(&grid)).unwrap().exp()) {
                expected += density * width;
                let found = sorted.partition_point(|&cell| cell < value + width / 2.0) as f64 / N_ROWS as f64;
                // Chance passes this in about one column in 100,000.
                assert_near(found, expected, 2.5 / (N_ROWS as f64).sqrt());
            }
        }
    }
}

/// Integrating a column out gives the density with a gap there, and a row of gaps has density 1. So
/// the whole density integrates to 1.
#[test]
fn densities_normalise_and_gaps_marginalise() {
    for types in &tables() {
        let cells = three_groups(types, 400, 0.0, 1);
        let learner = Learner::new().covariance(Covariance::Full);
        let model = learner.fit(&table(&cells, &typed(types))).unwrap();
        let mut row = cells.row(0).to_owned();
        for (column, &kind) in types.iter().enumerate() {
            let (values, width) = support(kind);
            let grid = Array2::from_shape_fn((values.len(), types.len()), |(at, other)| {
                if other == column { values[at] } else { row[other] }
            });
            let integral = model.scores(&frame(&grid)).unwrap().exp().sum() * width;
            row[column] = f64::NAN;
            let with_gap = model.scores(&frame(&row.clone().insert_axis(Axis(0)))).unwrap()[0];
            assert_near(integral.ln(), with_gap, 1e-8);
        }
        let empty = model.assign(&frame(&row.insert_axis(Axis(0)))).unwrap().next().unwrap();
        assert_near(empty.log_likelihoods[0], 0.0, 1e-9);
        assert_eq!(empty.answered[0], 0);
        empty
            .probabilities
            .iter()
            .zip(model.weights())
            .for_each(|(&found, weight)| assert_near(found, weight, 1e-9));
    }
}

#[test]
fn a_weight_of_two_is_the_row_twice() {
    for types in &tables() {
        let cells = three_groups(types, 150, 0.1, 2);
        let repeats: Vec<usize> =
            (0..150).flat_map(|row| std::iter::repeat_n(row, 1 + row % 4 / 2)).collect();
        let weights = Array2::from_shape_fn((150, 1), |(row, _)| (1 + row % 4 / 2) as f64);
        let weighted =
            table(&concatenate![Axis(1), cells, weights], &typed(types).weights(format!("x{}", types.len())));
        let [weighted, repeated] = [weighted, table(&cells.select(Axis(0), &repeats), &typed(types))]
            .map(|table| Learner::new().fit(&table).unwrap());
        assert_eq!(weighted.n_components(), repeated.n_components(), "{types:?}");
        assert_near(weighted.fic().unwrap().value(), repeated.fic().unwrap().value(), 1e-6);
        assert_near(weighted.loocv().unwrap_or(0.0), repeated.loocv().unwrap_or(0.0), 1e-8);
    }
}

fn parameters(model: &Model, component: usize) -> Vec<f64> {
    let component = model.components().nth(component).unwrap();
    // The noise in a count's mean grows with its root.
    let numbers = component
        .estimates()
        .map(|one| if one.column.column_type() == Count { one.value.sqrt() } else { one.value });
    numbers.chain([component.weight()]).collect()
}

#[test]
fn a_fit_to_a_models_own_samples_recovers_it() {
    for types in &tables() {
        let model = fit(types, 600, 0.1);
        assert_eq!(model.n_components(), 3, "{types:?}");
        let (drawn, _) = model.sample(30_000, 7).unwrap();
        let refit = Learner::new().fit(&Table::new(&drawn, &typed(types)).unwrap()).unwrap();
        assert_eq!(refit.n_components(), 3, "{types:?}");
        for component in 0..3 {
            let original = parameters(&model, component);
            let error = |other| {
                parameters(&refit, other)
                    .iter()
                    .zip(&original)
                    .map(|(a, b)| (a - b).abs())
                    .fold(0.0, f64::max)
            };
            assert!((0..3).any(|other| error(other) < 0.04), "{types:?}: {:?}", [0, 1, 2].map(error));
        }
    }
}

#[test]
fn gaps_are_filled_with_what_the_rest_of_the_row_suggests() {
    for types in &tables() {
        let model = fit(types, 900, 0.0);
        let mut cells = three_groups(types, 300, 0.0, 3);
        // Column 2 is at its highest level in group 0, and at its lowest in group 1.
        cells.column_mut(2).fill(f64::NAN);
        let frame = frame(&cells);
        let fills = model.impute(&frame).unwrap();
        assert!(fills.len() == 300 && fills.iter().all(|fill| fill.column.name() == "x2"));
        let mean = |group: usize| {
            fills.iter().skip(group).step_by(3).map(|fill| fill.value.parse::<f64>().unwrap()).sum::<f64>()
                / 100.0
        };
        let (high, low) = match types[2] {
            Binary => (1.0, 0.0),
            Categorical => (2.0, 0.0),
            Count => (12.0, 0.5),
            Gaussian => (8.0, 0.0),
        };
        assert_near(mean(0), high, 0.1 * high);
        assert_near(mean(1), low, 0.1 * high);
    }
}
