//! One pass over the rows, for how certain their memberships are and which fit worst.

use rand::seq::index;
use serde_json::{Value, json};

use super::scatter;
use crate::{
    Component, Model, Result, Table,
    data::{Cell, Encoder, Rows},
    math::random_stream,
    message::Note,
};

/// The lower ends of the bands in which a row's best membership is counted.
const BANDS: [f64; 5] = [0.99, 0.9, 0.7, 0.5, 0.0];
const MOST_POINTS: usize = 2000;
/// The least typical rows that are listed: outliers, and after them others.
const MOST_OUTLIERS: usize = 30;
const MOST_MISFITS: usize = 10;
const MOST_SURPRISES: usize = 3;
/// A cell is surprising if the likeliest value is this many nats likelier.
const LEAST_SURPRISE: f64 = 1.0;
const MOST_IDENTIFIERS: usize = 2;

#[derive(Default)]
pub(super) struct Review {
    /// A seeded sample of the rows that have a Gaussian value. Outliers would squash the rest into a corner.
    pub points: Vec<scatter::Row>,
    pub notes: Vec<Note>,
    bands: [f64; BANDS.len()],
    /// The worst first.
    outliers: Vec<Misfit>,
    misfits: Vec<Misfit>,
}

struct Misfit {
    row: usize,
    component: usize,
    /// `None` for an outlier.
    group: Option<usize>,
    /// The log-likelihood in standard units, less the average for as many answers, so that gaps
    /// neither help nor harm a row.
    score: f64,
}

impl Review {
    pub fn new(model: &Model, table: &Table) -> Result<Self> {
        let n_rows = table.n_rows();
        let mut assignments = model.assign_as_fitted(table.frame())?;
        let notes = assignments.typed_notes().to_vec();
        let mut review = Self { notes, ..Self::default() };
        let random = &mut random_stream(model.search().seed, 0);
        let mut drawn = index::sample(random, n_rows, n_rows.min(MOST_POINTS)).into_vec();
        drawn.sort_unstable();
        let ln_scales: Vec<f64> = model.layout.scales.iter().map(|scale| scale.ln()).collect();
        let per_row = model.log_likelihood() / model.total_weight() + ln_scales.iter().sum::<f64>();
        let per_answer = per_row / model.columns().len() as f64;
        while let Some((batch, rows)) = assignments.next_with_rows() {
            for (at, row) in batch.rows.enumerate() {
                let weight = table.row_weights().map_or(1.0, |weights| weights[row]);
                let (group, component, is_outlier) =
                    (batch.groups[at], batch.components[at], batch.outliers[at] > 0.5);
                let (shares, reals) = (batch.group_probabilities.row(at), rows.reals(at));
                if let Some(band) = BANDS.iter().position(|&low| shares[group] >= low) {
                    review.bands[band] += weight;
                }
                if weight == 0.0 || batch.answered[at] == 0 {
                    continue;
                }
                let is_drawn = !is_outlier && drawn.binary_search(&row).is_ok();
                if is_drawn && reals.iter().any(|value| !value.is_nan()) {
                    review.points.push(([group, component], reals.to_vec()));
                }
                let present = ln_scales.iter().zip(reals).filter(|(_, value)| !value.is_nan());
                let units: f64 = present.map(|(ln_scale, _)| ln_scale).sum();
                let score = batch.log_likelihoods[at] + units - per_answer * batch.answered[at] as f64;
                review.offer(Misfit { row, component, group: (!is_outlier).then_some(group), score });
            }
        }
        Ok(review)
    }

    fn offer(&mut self, misfit: Misfit) {
        let (list, most) = match misfit.group {
            Some(_) => (&mut self.misfits, MOST_MISFITS),
            None => (&mut self.outliers, MOST_OUTLIERS),
        };
        list.insert(list.partition_point(|worse| worse.score <= misfit.score), misfit);
        list.truncate(most);
    }

    /// The share of the rows in each of [`BANDS`].
    pub fn certainty(&self) -> Value {
        let total: f64 = self.bands.iter().sum();
        BANDS
            .iter()
            .zip(self.bands)
            .map(|(low, rows)| json!({ "low": low, "rows": rows, "share": rows / total }))
            .collect()
    }

    /// The least typical rows, each with the values that are rarest in its component.
    pub fn misfits(&self, model: &Model, table: &Table) -> Result<Value> {
        let encoder = Encoder::new(model.columns(), table.frame())?;
        let identifiers = table.identifiers().iter().filter_map(|name| table.frame().column(name));
        let components: Vec<Component<'_>> = model.components().collect();
        let describe = |&Misfit { row, component, group, .. }: &Misfit| {
            let names = identifiers.clone().take(MOST_IDENTIFIERS).map(|column| column.written(row));
            json!({
                "row": row + 1,
                "names": names.collect::<Vec<_>>(),
                "group": group,
                "surprises": surprises(model, components[component], &encoder.pack(row..row + 1)),
            })
        };
        Ok(self.outliers.iter().chain(&self.misfits).map(describe).collect())
    }
}

/// The cells of one row that are least likely beside the component's likeliest value.
fn surprises(model: &Model, component: Component<'_>, row: &Rows) -> Vec<Value> {
    let cells = row.cells(0, model.columns()).zip(model.columns()).enumerate();
    let cells = cells.filter_map(|(position, (cell, column))| match cell? {
        Cell::Number(number) => {
            let (value, mean) = (column.unpack(number), component.averages_of(position).next()?);
            let (mean, sd) = (mean.value, mean.spread?);
            let cell = json!({ "column": column.name(), "value": value, "mean": mean, "sd": sd });
            Some((0.5 * ((value - mean) / sd).powi(2), cell))
        }
        Cell::Level(level) => {
            let rates: Vec<f64> = component.with_every_level(position).map(|rate| rate.value).collect();
            let likeliest = rates.iter().copied().fold(0.0, f64::max);
            let cell =
                json!({ "column": column.name(), "level": column.levels()[level], "share": rates[level] });
            Some(((likeliest / rates[level]).ln(), cell))
        }
    });
    let mut cells: Vec<(f64, Value)> = cells.filter(|(nats, _)| *nats > LEAST_SURPRISE).collect();
    cells.sort_by(|a, b| b.0.total_cmp(&a.0));
    cells.into_iter().take(MOST_SURPRISES).map(|(_, cell)| cell).collect()
}
