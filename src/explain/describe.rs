//! Outside variables, summarised per group and component.

use serde::Serialize;

use crate::{
    Column, ColumnType, Model, Result, Table,
    data::{Cell, Encoder},
    losses::beta_interval,
};

const CONFIDENCE: f64 = 0.95;
/// The normal quantile for [`CONFIDENCE`].
const Z: f64 = 1.959_963_984_540_054;

/// The share of one level of an outside variable, or the mean of a numeric one, in each group and component.
///
/// Rows count by their membership, so where memberships are uncertain the components look more alike
/// than they are.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The column's name.
    pub column: String,
    /// How the column was read.
    #[serde(rename = "type")]
    pub column_type: ColumnType,
    /// The level whose share this is, or `None` for a mean.
    pub level: Option<String>,
    /// By component. `None` where no member has a value.
    pub components: Vec<Option<Statistic>>,
    /// The same by group.
    pub groups: Vec<Option<Statistic>>,
    /// The same for all rows.
    pub overall: Option<Statistic>,
}

/// A share or a mean.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistic {
    /// The rows that have a value, each counted by its weight times its membership.
    pub rows: f64,
    /// The share or the mean.
    pub value: f64,
    /// For a mean of two rows or more, the standard deviation of the values.
    pub sd: Option<f64>,
    /// The 95% confidence interval: Wilson's for a share, Student's for a mean of two rows or more.
    pub interval: Option<(f64, f64)>,
}

impl Statistic {
    fn share(count: f64, rows: f64) -> Option<Self> {
        let value = (rows > 0.0).then(|| count / rows)?;
        let middle = (count + Z * Z / 2.0) / (rows + Z * Z);
        let reach = Z * (count * (1.0 - value) + Z * Z / 4.0).sqrt() / (rows + Z * Z);
        let interval = ((middle - reach).max(0.0).min(value), (middle + reach).min(1.0).max(value));
        Some(Self { rows, value, sd: None, interval: Some(interval) })
    }

    fn mean(moments: Moments, column: &Column) -> Option<Self> {
        let Moments { rows, mean, scatter } = moments;
        let value = (rows > 0.0).then_some(column.unpack(mean))?;
        let sd = (rows >= 2.0).then(|| column.scale() * (scatter.max(0.0) / (rows - 1.0)).sqrt());
        let reach = sd.map(|sd| student_quantile(rows - 1.0) * sd / rows.sqrt());
        Some(Self { rows, value, sd, interval: reach.map(|reach| (value - reach, value + reach)) })
    }
}

/// Student's t is a transform of a symmetric Beta variable.
fn student_quantile(freedom: f64) -> f64 {
    // Past this it is the normal quantile to eight digits, and the subtraction below would lose more.
    let freedom = freedom.min(1e9);
    let (low, high) = beta_interval(freedom / 2.0, freedom / 2.0, CONFIDENCE);
    0.5 * (high - low) * (freedom / (low * high)).sqrt()
}

#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    rows: f64,
    mean: f64,
    scatter: f64,
}

impl Moments {
    fn add(&mut self, value: f64, mass: f64) {
        let step = value - self.mean;
        self.rows += mass;
        self.mean += step * (mass / self.rows);
        self.scatter += mass * step * (value - self.mean);
    }
}

/// One outside variable's sums for each component, then for each group, and last for all rows.
enum Sums {
    Levels(Vec<Vec<f64>>),
    Numbers(Vec<Moments>),
}

impl Sums {
    fn new(column: &Column, count: usize) -> Self {
        match column.levels().len() {
            0 => Self::Numbers(vec![Moments::default(); count + 1]),
            n_levels => Self::Levels(vec![vec![0.0; n_levels]; count + 1]),
        }
    }

    fn describe(&self, column: &Column, n_components: usize) -> Vec<Description> {
        let line = |level: Option<&String>, mut components: Vec<Option<Statistic>>| Description {
            column: column.name().to_owned(),
            column_type: column.column_type(),
            level: level.cloned(),
            overall: components.pop().flatten(),
            groups: components.split_off(n_components),
            components,
        };
        match self {
            Self::Levels(groups) => {
                let totals: Vec<f64> = groups.iter().map(|counts| counts.iter().sum()).collect();
                let shares = |level: usize| {
                    groups
                        .iter()
                        .zip(&totals)
                        .map(move |(counts, &rows)| Statistic::share(counts[level], rows))
                };
                column
                    .levels()
                    .iter()
                    .zip(0..)
                    .map(|(name, at)| line(Some(name), shares(at).collect()))
                    .collect()
            }
            Self::Numbers(groups) => {
                vec![line(None, groups.iter().map(|&group| Statistic::mean(group, column)).collect())]
            }
        }
    }
}

impl Model {
    /// Summarises the table's outside variables, which [`Roles::describe`](crate::Roles::describe)
    /// names: one entry for each level, or for each numeric column. Gaps are left out.
    pub fn describe(&self, table: &Table) -> Result<Vec<Description>> {
        let (columns, count) = (table.described(), self.n_components());
        if columns.is_empty() {
            return Ok(Vec::new());
        }
        let encoder = Encoder::new(columns, table.frame())?;
        let mut sums: Vec<Sums> =
            columns.iter().map(|column| Sums::new(column, count + self.n_groups())).collect();
        let mut masses = Vec::new();
        for batch in self.assign(table.frame())? {
            let outside = encoder.pack(batch.rows.clone());
            for (at, row) in batch.rows.enumerate() {
                let weight = table.row_weights().map_or(1.0, |weights| weights[row]);
                let shares = batch
                    .probabilities
                    .row(at)
                    .into_iter()
                    .chain(batch.group_probabilities.row(at))
                    .chain(&[1.0]);
                masses.clear();
                masses.extend(shares.map(|share| weight * share).enumerate().filter(|&(_, mass)| mass > 0.0));
                for (cell, sums) in outside.cells(at, columns).zip(&mut sums) {
                    match (cell, sums) {
                        (Some(Cell::Level(level)), Sums::Levels(groups)) => {
                            masses.iter().for_each(|&(group, mass)| groups[group][level] += mass);
                        }
                        (Some(Cell::Number(value)), Sums::Numbers(groups)) => {
                            masses.iter().for_each(|&(group, mass)| groups[group].add(value, mass));
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(columns.iter().zip(&sums).flat_map(|(column, sums)| sums.describe(column, count)).collect())
    }
}
