//! What Rust users expect of a model: arrays in and out, serde, and linfa's traits.

use fabmix::{
    ColumnType::{self, *},
    Estimate, Frame, Learner, Model, Table,
};
use ndarray::{Array2, Axis, concatenate, s};

use crate::common::{assert_near, bundled, frame, table, three_groups, typed};

const TYPES: [ColumnType; 6] = [Binary, Gaussian, Categorical, Count, Gaussian, Binary];

fn mixed() -> (Array2<f64>, Model) {
    let cells = three_groups(&TYPES, 300, 0.1, 1);
    let model = Learner::new().fit(&table(&cells, &typed(&TYPES))).unwrap();
    (cells, model)
}

fn refusal(model: &Model, width: usize) -> String {
    model.predict_array(Array2::zeros((2, width)).view()).unwrap_err().to_string()
}

#[test]
fn an_array_is_assigned_as_its_frame_is() {
    let (cells, model) = mixed();
    assert_eq!(model.predict_array(cells.view()).unwrap(), model.predict(&frame(&cells)).unwrap());
    assert_eq!(
        model.probabilities_array(cells.view()).unwrap(),
        model.probabilities(&frame(&cells)).unwrap()
    );
    let backwards = model.scores_array(cells.slice(s![..;-1, ..])).unwrap();
    assert_eq!(backwards.slice(s![..;-1]), model.scores(&frame(&cells)).unwrap());
}

#[test]
fn columns_that_were_set_aside_keep_their_places() {
    let (cells, constant) = (three_groups(&[Gaussian; 3], 90, 0.0, 1), Array2::ones((90, 1)));
    let padded = concatenate![Axis(1), constant, cells, constant];
    let model = Learner::new().fit(&Table::from_array(padded.view()).unwrap()).unwrap();
    assert_eq!(model.columns().len(), 3);
    assert_near(model.scores_array(padded.view()).unwrap().sum(), model.log_likelihood(), 1e-8);
    let loaded = Model::from_json(&model.to_json()).unwrap();
    assert_eq!(loaded.scores_array(padded.view()).unwrap(), model.scores_array(padded.view()).unwrap());
    assert_eq!(refusal(&model, 3), "the array has 3 columns, and the model expects 4");
    assert_eq!(refusal(&model, 6), "the array has 6 columns, and the model expects 5");
}

#[test]
fn a_model_of_named_columns_takes_them_in_order() {
    for name in ["iris", "zoo"] {
        let table = bundled(name);
        let model = Learner::new().fit(&table).unwrap();
        let width = model.columns().len();
        let cells = Array2::from_shape_fn((table.n_rows(), width), |(row, at)| {
            let column = table.frame().column(model.columns()[at].name()).unwrap();
            column.number(row).unwrap_or_else(|| f64::from(column.written(row) == "True"))
        });
        assert_eq!(model.scores_array(cells.view()).unwrap(), model.scores(table.frame()).unwrap());
        assert!(refusal(&model, width + 1).ends_with(&format!("expects {width}")));
    }
}

#[test]
fn names_that_count_from_one_are_not_positions() {
    let cells = three_groups(&[Gaussian; 3], 90, 0.0, 1);
    let push =
        |frame: Frame, at: usize| frame.push_numbers(format!("x{}", at + 1), cells.column(at).to_vec());
    let named = (0..3).try_fold(Frame::new(90), push).unwrap();
    let model = Learner::new().fit(&Table::new(&named, &fabmix::Roles::new()).unwrap()).unwrap();
    assert_eq!(refusal(&model, 4), "the array has 4 columns, and the model expects 3");
    for model in [Model::from_json(&model.to_json()).unwrap(), model] {
        assert_eq!(model.scores_array(cells.view()).unwrap(), model.scores(&named).unwrap());
    }
}

#[test]
fn levels_that_are_words_need_a_frame() {
    let table = Table::new(&Frame::read("datasets/iris.csv").unwrap(), &fabmix::Roles::new()).unwrap();
    let message = refusal(&Learner::new().fit(&table).unwrap(), 5);
    assert_eq!(message, "column `Species`: an array cannot hold levels such as `setosa`; pass a Frame");
}

#[test]
fn the_arrays_hold_the_profiles() {
    let (_, model) = mixed();
    let (means, covariances) = (model.means(), model.covariances());
    assert_eq!((means.dim(), covariances.dim()), ((3, 6), (3, 2, 2)));
    assert!(model.rates("x1").is_none() && model.rates("absent").is_none());
    for component in model.components() {
        let (at, mut gaussians) = (component.index(), 0..);
        for (profile, &found) in component.profiles().zip(means.row(at)) {
            let rates = model.rates(profile.column.name());
            match profile.estimate {
                Estimate::Binary(share) => assert_eq!([found, rates.unwrap()[[at, 1]]], [share.rate; 2]),
                Estimate::Categorical { levels, .. } => {
                    let shares: Vec<f64> = levels.iter().map(|share| share.rate).collect();
                    assert_eq!(rates.unwrap().row(at).to_vec(), shares);
                    assert_near(found, shares[1] + 2.0 * shares[2] + 3.0 * shares[3], 1e-12);
                }
                Estimate::Count { mean, .. } => assert_eq!(found, mean),
                Estimate::Gaussian { mean, sd, .. } => {
                    let index = gaussians.next().unwrap();
                    assert_eq!(found, mean);
                    assert_near(covariances[[at, index, index]], sd * sd, 1e-12);
                }
                _ => unreachable!(),
            }
        }
    }
}

#[test]
fn serde_writes_the_model_file_and_validates_it() {
    let (_, model) = mixed();
    let text = serde_json::to_string(&model).unwrap();
    assert_eq!(text, model.to_json().trim_end());
    let nested: Vec<Model> = serde_json::from_str(&format!("[{text}]")).unwrap();
    let binary: Model = postcard::from_bytes(&postcard::to_allocvec(&model).unwrap()).unwrap();
    assert_eq!([nested[0].to_json(), binary.to_json()], [model.to_json(), model.to_json()]);

    let damaged = text.replacen(r#""weights":[0."#, r#""weights":[7."#, 1);
    assert!(serde_json::from_str::<Model>(&damaged).unwrap_err().to_string().contains("its weights"));
}

#[cfg(feature = "linfa")]
mod linfa_traits {
    use linfa::{
        DatasetBase,
        traits::{Fit, Predict},
    };
    use linfa_ndarray::{Array1, Array2};

    use super::{Gaussian, Learner, Model, Table, assert_near, three_groups};

    fn records() -> (ndarray::Array2<f64>, Array2<f64>) {
        let cells = three_groups(&[Gaussian; 3], 150, 0.05, 1);
        (cells.clone(), Array2::from_shape_fn(cells.dim(), |at| cells[at]))
    }

    #[test]
    fn they_fit_and_predict_as_the_methods_do() {
        let (cells, records) = records();
        let expected = Learner::new().fit(&Table::from_array(cells.view()).unwrap()).unwrap();
        let model: Model = Fit::fit(&Learner::new(), &DatasetBase::from(records.view())).unwrap();
        assert_eq!(model.to_json(), expected.to_json());
        let components: Array1<usize> = Predict::predict(&model, &records);
        assert_eq!(components.to_vec(), expected.predict_array(cells.view()).unwrap().to_vec());
    }

    #[test]
    fn a_datasets_weights_are_frequencies() {
        let weights = Array1::from_shape_fn(150, |row| [3.0, 2.0, 1.0][row % 3]);
        let model = Fit::fit(&Learner::new(), &DatasetBase::from(records().1).with_weights(weights)).unwrap();
        assert_eq!((model.total_weight(), model.columns().len()), (300.0, 3));
        assert_near(model.weights()[0], 0.5, 0.01);
    }

    #[test]
    #[should_panic(expected = "the array has 4 columns, and the model expects 3")]
    fn another_width_is_refused() {
        let dataset = DatasetBase::from(records().1).with_weights(Array1::ones(150));
        let model = Fit::fit(&Learner::new(), &dataset).unwrap();
        let _: Array1<usize> = Predict::predict(&model, &Array2::<f64>::zeros((2, 4)));
    }
}
