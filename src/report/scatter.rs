//! The Gaussian columns as a scatter with ellipses.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use super::{
    MOST_GROUPS,
    plot::{Plot, Point, Shape, colour},
};
use crate::{
    Model,
    family::{Mixture, Normal},
    math::{Factor, Symmetric, add_scaled, descending, dot},
    model::Slot,
};

/// The radius, in standard deviations, that holds 95% of a normal distribution in the plane.
const RADIUS: f64 = 2.447_746_830_680_816;
const CURVE_STEPS: u8 = 64;
const POWER_STEPS: usize = 200;
/// The say that spread within components has in the directions. It decides only where the means
/// leave a direction open, as two components do.
const TIE_BREAK: f64 = 1e-6;
const NAMED_COLUMNS: usize = 3;

/// A row's most probable component and its standardised Gaussian values.
pub(super) type Row = (usize, Vec<f64>);

/// A chart's axis: `offset + direction · row`.
struct View {
    direction: Vec<f64>,
    offset: f64,
}

impl View {
    fn of(&self, row: &[f64]) -> f64 {
        self.offset + dot(&self.direction, row)
    }

    fn covariance(&self, other: &Self, normal: &Normal) -> f64 {
        dot(&self.direction, &times(normal.covariance(), &other.direction))
    }
}

fn times(matrix: &Symmetric, vector: &[f64]) -> Vec<f64> {
    if matrix.is_full() {
        matrix.values().chunks_exact(vector.len()).map(|row| dot(row, vector)).collect()
    } else {
        matrix.diagonal().zip(vector).map(|(entry, value)| entry * value).collect()
    }
}

/// `None` without Gaussian columns.
pub(super) fn draw(model: &Model, rows: &[Row]) -> Option<Value> {
    let (mixture, order) = (&model.mixture, model.layout.n_reals);
    let columns = model.columns().iter().zip(&model.slots).filter_map(|(column, slot)| match *slot {
        Slot::Real { index, center, scale } => Some((column.name(), index, center, scale)),
        Slot::Rate(..) => None,
    });
    let (views, names): (Vec<View>, Vec<Vec<&str>>) = if order <= 2 {
        let own_units = |(name, index, offset, scale)| {
            let direction = (0..order).map(|at| if at == index { scale } else { 0.0 }).collect();
            (View { direction, offset }, vec![name])
        };
        columns.map(own_units).unzip()
    } else {
        let names: Vec<&str> = columns.map(|column| column.0).collect();
        let named = |direction: Vec<f64>| {
            let heaviest = descending(&direction.iter().map(|loading| loading.abs()).collect::<Vec<_>>());
            (
                View { direction, offset: 0.0 },
                heaviest.iter().take(NAMED_COLUMNS).map(|&at| names[at]).collect(),
            )
        };
        discriminants(mixture, order)?.into_iter().map(named).unzip()
    };
    let plot = match &views[..] {
        [x] => curves(mixture, x, rows),
        [x, y] => ellipses(mixture, [x, y], rows),
        _ => return None,
    };
    let has_gaps = rows.iter().any(|(_, values)| values.iter().any(|value| value.is_nan()));
    Some(
        json!({ "has_gaps": has_gaps, "plot": plot.finish()?, "n_columns": order, "n_rows": rows.len(), "axes": names }),
    )
}

/// Adds a speck for each row. A gap is drawn at its component's mean.
fn add_rows(plot: &mut Plot, mixture: &Mixture, rows: &[Row], place: impl Fn(&[f64]) -> Point) {
    for (component, normal) in mixture.normals.iter().enumerate() {
        let filled = |(_, values): &Row| {
            let values = values.iter().zip(&normal.mean);
            place(
                &values.map(|(&value, &mean)| if value.is_nan() { mean } else { value }).collect::<Vec<_>>(),
            )
        };
        plot.add(Shape::Specks, colour(component), rows.iter().filter(|row| row.0 == component).map(filled));
    }
}

/// From 0 to 1, in even steps.
fn steps() -> impl Iterator<Item = f64> {
    (0..=CURVE_STEPS).map(|step| f64::from(step) / f64::from(CURVE_STEPS))
}

fn ellipses(mixture: &Mixture, [x, y]: [&View; 2], rows: &[Row]) -> Plot {
    let mut plot = Plot::default();
    add_rows(&mut plot, mixture, rows, |row| [x.of(row), y.of(row)]);
    for (component, normal) in mixture.normals.iter().enumerate().take(MOST_GROUPS) {
        let (center, width) = ([x.of(&normal.mean), y.of(&normal.mean)], x.covariance(x, normal).sqrt());
        let slant = x.covariance(y, normal) / width;
        let height = (y.covariance(y, normal) - slant * slant).max(0.0).sqrt();
        let rim = steps().map(|turn| (TAU * turn).sin_cos()).map(|(sin, cos)| {
            [center[0] + RADIUS * width * cos, center[1] + RADIUS * (slant * cos + height * sin)]
        });
        plot.add(Shape::Line, colour(component), rim);
        plot.badge(component, center);
    }
    plot
}

/// One column: each component's bell, over the rows.
fn curves(mixture: &Mixture, x: &View, rows: &[Row]) -> Plot {
    let mut plot = Plot::default();
    add_rows(&mut plot, mixture, rows, |row| [x.of(row), 0.0]);
    for (component, normal) in mixture.normals.iter().enumerate().take(MOST_GROUPS) {
        let (mean, sd) = (x.of(&normal.mean), x.covariance(x, normal).sqrt());
        let peak = mixture.weights[component] / (sd * TAU.sqrt());
        let bell = steps().map(|step| 7.0 * step - 3.5).map(|z| [mean + sd * z, peak * (-0.5 * z * z).exp()]);
        plot.add(Shape::Line, colour(component), bell);
        plot.badge(component, [mean, 0.5 * peak]);
    }
    plot
}

/// Fisher's two directions of most spread between components against that within them, each scaled
/// to a variance of 1 within. They are the leading eigenvectors of `within⁻¹ · between`.
fn discriminants(mixture: &Mixture, order: usize) -> Option<Vec<Vec<f64>>> {
    let components = || mixture.weights.iter().copied().zip(&mixture.normals);
    let is_full = mixture.normals.iter().any(|normal| normal.covariance().is_full());
    let (mut within, mut center) = (Symmetric::zeros(order, is_full), vec![0.0; order]);
    for (weight, normal) in components() {
        within.add_scaled(weight, normal.covariance());
        add_scaled(&mut center, weight, &normal.mean);
    }
    let inverse = Factor::new(&within)?.inverse;
    let stretch = |direction: &[f64]| {
        let mut between = vec![0.0; order];
        for (weight, normal) in components() {
            let pull = weight * (dot(&normal.mean, direction) - dot(&center, direction));
            add_scaled(&mut between, pull, &normal.mean);
        }
        let mut stretched = times(&inverse, &between);
        add_scaled(&mut stretched, TIE_BREAK, &times(&within, direction));
        stretched
    };
    let mut found: Vec<Vec<f64>> = Vec::new();
    for frequency in [1.0, 2.0] {
        let mut direction: Vec<f64> = (1..=order).map(|at| (frequency * at as f64).sin()).collect();
        for _ in 0..POWER_STEPS {
            direction = stretch(&direction);
            for earlier in &found {
                let shared = dot(earlier, &times(&within, &direction));
                add_scaled(&mut direction, -shared, earlier);
            }
            let length = dot(&direction, &times(&within, &direction)).sqrt();
            direction.iter_mut().for_each(|loading| *loading /= length);
        }
        found.push(direction);
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::family::{Form, Rates};

    #[test]
    fn the_first_direction_is_fishers() {
        let within = Symmetric::from_values(3, vec![2.0, 1.0, 0.0, 1.0, 2.0, 0.0, 0.0, 0.0, 1.0]).unwrap();
        let normal = |mean: [f64; 3]| Normal::new(mean.to_vec(), Form::Full, within.clone()).unwrap();
        let mixture = Mixture {
            weights: vec![0.5; 2],
            rates: vec![Rates { values: Vec::new(), own: Vec::new() }; 2],
            normals: vec![normal([1.0, 1.0, 1.0]), normal([4.0, 1.0, 1.0])],
        };
        let found = discriminants(&mixture, 3).unwrap();
        // within⁻¹ · (3, 0, 0) = (2, −1, 0), whose variance is 6.
        let expected = [2.0, -1.0, 0.0].map(|loading| loading / 6_f64.sqrt() * found[0][0].signum());
        assert!(found[0].iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-5));
        assert!(dot(&found[0], &times(&within, &found[1])).abs() < 1e-9);
    }
}
