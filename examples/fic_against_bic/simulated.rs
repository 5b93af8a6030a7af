//! Simulated tables: how often each method finds the true count as one setting varies.

use fabmix::{Result, Table};
use ndarray::Array2;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;

use crate::METHODS;

const GROUPS: usize = 4;
pub const SEEDS: u64 = 10;

#[derive(Clone, Copy)]
struct Design {
    binary: bool,
    rows: f64,
    columns: f64,
    /// The standard deviation of a column's log-odds, or of its mean, between groups.
    separation: f64,
}

pub struct Series {
    pub family: &'static str,
    pub setting: &'static str,
    pub points: Vec<Point>,
}

/// A value of the setting, with how often each method was right.
type Point = (f64, [usize; 3]);

impl Design {
    /// Groups hold 10, 20, 30 and 40% of the rows. Each Gaussian one is stretched along its own direction.
    fn draw(self, seed: u64) -> Array2<f64> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let shape = (self.rows as usize, self.columns as usize);
        let mut normals =
            |shape| Array2::<f64>::from_shape_simple_fn(shape, || random.sample(StandardNormal));
        let (centres, loadings) = (normals((GROUPS, shape.1)) * self.separation, normals((GROUPS, shape.1)));
        let (noise, factors) = (normals(shape), normals((shape.0, 1)));
        Array2::from_shape_fn(shape, |(row, column)| {
            let group = [0, 1, 1, 2, 2, 2, 3, 3, 3, 3][row % 10];
            let centre = centres[[group, column]];
            if self.binary {
                f64::from(random.random_bool(1.0 / (1.0 + (-centre).exp())))
            } else {
                centre + 0.7 * (noise[[row, column]] + loadings[[group, column]] * factors[[row, 0]])
            }
        })
    }

    fn hits(self) -> Result<[usize; 3]> {
        let mut hits = [0; 3];
        for seed in 0..SEEDS {
            let table = Table::from_array(self.draw(seed).view())?;
            for (hits, (_, method)) in hits.iter_mut().zip(METHODS) {
                *hits += usize::from(crate::learner(method).fit(&table)?.n_components() == GROUPS);
            }
        }
        Ok(hits)
    }
}

pub fn run() -> Result<Vec<Series>> {
    let mut all = Vec::new();
    for (family, columns) in
        [("binary", [8.0, 12.0, 20.0, 40.0, 80.0]), ("Gaussian", [2.0, 3.0, 5.0, 10.0, 20.0])]
    {
        let usual = Design { binary: family == "binary", rows: 400.0, columns: columns[2], separation: 1.0 };
        let mut vary = |setting, values: [f64; 5], design: &dyn Fn(f64) -> Design| {
            let points =
                values.iter().map(|&value| Ok((value, design(value).hits()?))).collect::<Result<_>>()?;
            all.push(Series { family, setting, points });
            Result::<()>::Ok(())
        };
        vary("rows", [100.0, 200.0, 400.0, 800.0, 1600.0], &|rows| Design { rows, ..usual })?;
        vary("columns", columns, &|columns| Design { columns, ..usual })?;
        vary("separation", [0.5, 0.75, 1.0, 1.5, 2.5], &|separation| Design { separation, ..usual })?;
    }
    Ok(all)
}

pub fn print_table(all: &[Series]) {
    println!(
        "\n| Columns | Setting | Its values | FIC | BIC | Published |\n| --- | --- | --- | --- | --- | --- |"
    );
    for series in all {
        let list =
            |item: &dyn Fn(&Point) -> String| series.points.iter().map(item).collect::<Vec<_>>().join(", ");
        let hits = [0, 1, 2].map(|method| list(&|point| point.1[method].to_string()));
        println!(
            "| {} | {} | {} | {} |",
            series.family,
            series.setting,
            list(&|point| point.0.to_string()),
            hits.join(" | ")
        );
    }
}
