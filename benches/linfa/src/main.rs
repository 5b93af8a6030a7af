//! Prints the seconds of one iteration of linfa's Gaussian mixture: `linfa-timing TABLE.csv COUNT`.

use std::{error::Error, time::Instant};

use linfa::{DatasetBase, traits::Fit};
use linfa_clustering::{GaussianMixtureModel, GmmError, GmmInitMethod};
use ndarray::Array2;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: linfa-timing TABLE.csv COUNT".into());
    };
    let (text, count) = (std::fs::read_to_string(path)?, count.parse()?);
    let rows = text.lines().skip(1);
    let cells =
        rows.clone().flat_map(|row| row.split(',')).map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let n_rows = rows.count();
    let table = DatasetBase::from(Array2::from_shape_vec((n_rows, cells.len() / n_rows), cells)?);
    let seconds = |iterations| {
        let began = Instant::now();
        let options = GaussianMixtureModel::params(count).init_method(GmmInitMethod::Random);
        let outcome = options.tolerance(1e-300).max_n_iterations(iterations).fit(&table);
        assert!(matches!(outcome, Err(GmmError::NotConverged(_))), "it did not make every iteration");
        began.elapsed().as_secs_f64()
    };
    println!("{}", (seconds(12) - seconds(2)) / 10.0);
    Ok(())
}
