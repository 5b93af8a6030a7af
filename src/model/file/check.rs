//! What a model must satisfy to be used, whichever format it was read from.

use std::collections::HashSet;

use super::damaged;
use crate::{
    BetaBernoulli, Column, Result,
    data::{Coding, Layout},
    family::{HUGE, ROUNDING},
    limits,
    mixture::Mixture,
    model::training::Training,
};

pub(super) fn require(sound: bool, fault: &str) -> Result<()> {
    if sound { Ok(()) } else { Err(damaged(fault)) }
}

fn all_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| seen.insert(name))
}

pub(super) fn columns(columns: &[Column]) -> Result<()> {
    require((1..=limits::COLUMNS).contains(&columns.len()), "it has no columns, or too many")?;
    require(all_distinct(columns.iter().map(Column::name)), "two columns have one name")?;
    columns.iter().try_for_each(|column| match &column.coding {
        Coding::Gaussian { scale, .. } => {
            require(scale.is_normal() && *scale > 0.0, "a column's scale is not positive")
        }
        Coding::Count => Ok(()),
        Coding::Binary { .. } | Coding::Categorical { .. } => {
            let levels = column.levels();
            let distinct = all_distinct(levels.iter().map(String::as_str));
            require(
                distinct && (2..=limits::LEVELS + 1).contains(&levels.len()),
                "a column's levels are repeated, too few or too many",
            )
        }
    })
}

pub(super) fn mixture(mixture: &Mixture) -> Result<()> {
    require((1..=limits::COMPONENTS).contains(&mixture.len()), "it has no components, or too many")?;
    let positive = mixture.weights.iter().all(|&weight| weight >= f64::MIN_POSITIVE);
    let total: f64 = mixture.weights.iter().sum();
    require(positive && (total - 1.0).abs() < ROUNDING, "its weights are not positive shares of 1")?;
    mixture.check().map_err(damaged)
}

pub(super) fn training(training: &Training, layout: &Layout, mixture: &Mixture) -> Result<()> {
    let (count, n_tallies) = (mixture.len(), layout.n_features() + 2 * layout.n_counts);
    let lengths = [training.sizes.len(), training.certainties.len(), training.tallies.len()];
    let sized = lengths == [count; 3]
        && training.losses.len() == if mixture.shrinks() { 0 } else { count }
        && training.tallies.iter().all(|tallies| tallies.len() == n_tallies)
        && training.losses.iter().all(|losses| losses.len() == layout.n_discrete())
        && training.trace.weights.iter().all(|weights| weights.len() == training.trace.iterations.len());
    require(sized, "its training record does not match its components")?;
    let counts = training.sizes.iter().chain(training.tallies.iter().flatten());
    require(
        counts.into_iter().all(|count| (0.0..HUGE).contains(count)),
        "a count is negative or out of range",
    )?;
    let total: f64 = training.sizes.iter().sum();
    let rest = 1.0 - total / training.total_weight;
    require(
        rest > -ROUNDING && rest < if mixture.outliers > 0.0 { 1.0 } else { ROUNDING },
        "its components' sizes do not add up",
    )?;
    let temperature = BetaBernoulli::new(0.0, 0.0)?.inverse_temperature(training.inverse_temperature);
    require(temperature.is_ok(), "its inverse temperature is out of range")
}
