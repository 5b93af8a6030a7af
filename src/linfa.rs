//! linfa's `Fit` and `Predict`, on the version of ndarray that linfa uses.

use linfa::{
    DatasetBase, Float,
    traits::{Fit, PredictInplace},
};
use linfa_ndarray::{Array1, ArrayBase, Data, Ix2};
use ndarray::Array2;

use crate::{Error, Frame, Learner, Model, Place, Result, Roles, Table};

/// The name of the column that holds a dataset's weights.
const WEIGHTS: &str = "weights";

fn copy<F: Float>(records: &ArrayBase<impl Data<Elem = F>, Ix2>) -> Array2<f64> {
    Array2::from_shape_fn(records.dim(), |at| records[at].to_f64().unwrap_or(f64::NAN))
}

/// Column types are guessed, NaN is a gap, and the dataset's weights are frequencies. Its targets and feature
/// names are not used.
///
/// [`Learner::fit`] and [`Model::predict`] hide the traits' methods, so call those by the trait's name:
///
/// ```
/// use linfa::{DatasetBase, traits::{Fit, Predict}};
/// # use linfa_ndarray as ndarray;
/// use ndarray::{Array1, Array2};
///
/// let answers = Array2::from_shape_fn((40, 6), |(row, column)| f32::from((row < 30) == (column < 3)));
/// let dataset = DatasetBase::from(answers);
/// let model = Fit::fit(&fabmix::Learner::new(), &dataset)?;
/// let groups: Array1<usize> = Predict::predict(&model, &dataset);
/// assert_eq!((groups[0], groups[39]), (0, 1));
/// # Ok::<(), fabmix::Error>(())
/// ```
impl<F: Float, D: Data<Elem = F>, T> Fit<ArrayBase<D, Ix2>, T, Error> for Learner {
    type Object = Model;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<Model> {
        let (mut frame, mut roles) = (Frame::from_array(copy(&dataset.records).view())?, Roles::new());
        if !dataset.weights.is_empty() {
            frame = frame.push_numbers(WEIGHTS, dataset.weights.iter().map(|&weight| weight.into()))?;
            roles = roles.weights(WEIGHTS);
        }
        Learner::fit(self, &Table::new(&frame, &roles)?)
    }
}

/// # Panics
/// Where [`Model::predict_array`] fails, since linfa's trait has no way to return an error.
impl<F: Float, D: Data<Elem = F>> PredictInplace<ArrayBase<D, Ix2>, Array1<usize>> for Model {
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<usize>) {
        assert_eq!(records.nrows(), targets.len(), "there must be a target for each row");
        let components = self.predict_array(copy(records).view()).unwrap_or_else(|error| panic!("{error}"));
        targets.iter_mut().zip(components).for_each(|(target, component)| *target = component);
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<usize> {
        Array1::zeros(records.nrows())
    }
}

/// linfa's `Fit` asks for this, so that its cross-validation can fail in the learner's own terms.
impl From<linfa::Error> for Error {
    fn from(error: linfa::Error) -> Self {
        Self::data(Place::default(), error.to_string())
    }
}
