//! What a model must satisfy to be used, whichever format it was read from.

use std::collections::HashSet;

use super::damaged;
use crate::{
    BetaBernoulli, Column, Result,
    data::{Coding, Layout},
    family::{Mixture, Span, rates},
    limits,
    model::training::Training,
};

/// How far from 1 a sum of shares may be.
const ROUNDING: f64 = 1e-6;
/// No parameter comes near this, and below it no score can overflow.
const HUGE: f64 = 1e100;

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

pub(super) fn mixture(mixture: &Mixture, layout: &Layout) -> Result<()> {
    let count = mixture.len();
    let positive = |values: &[f64]| values.iter().all(|value| (f64::MIN_POSITIVE..HUGE).contains(value));
    require((1..=limits::COMPONENTS).contains(&count), "it has no components, or too many")?;
    require(
        mixture.rates.len() == count && mixture.normals.len() == count,
        "its lists of components differ in length",
    )?;
    let total: f64 = mixture.weights.iter().sum();
    require(
        positive(&mixture.weights) && (total - 1.0).abs() < ROUNDING,
        "its weights are not positive shares of 1",
    )?;
    let spans: Vec<Span> = Span::all(layout).collect();
    for (own, normal) in mixture.rates.iter().zip(&mixture.normals) {
        let sized = own.values.len() == rates::n_slots(layout) && own.own.len() == spans.len();
        require(sized && normal.mean.len() == layout.n_reals, "a component does not match the columns")?;
        let normalised = spans.iter().all(|span| (span.rows(&own.values) - 1.0).abs() < ROUNDING);
        require(positive(&own.values) && normalised, "a column's rates are not positive shares of 1")?;
        let moderate =
            normal.mean.iter().chain(&normal.factor().whitener).all(|value| value.abs() < HUGE.sqrt());
        require(moderate, "a mean or covariance is out of range")?;
    }
    for (column, span) in spans.iter().enumerate() {
        let backgrounds: Vec<&[f64]> = mixture
            .rates
            .iter()
            .filter(|rates| !rates.own[column])
            .map(|rates| span.of(&rates.values))
            .collect();
        require(
            backgrounds.windows(2).all(|pair| pair[0] == pair[1]),
            "components disagree about a background that they share",
        )?;
    }
    Ok(())
}

pub(super) fn training(training: &Training, layout: &Layout, count: usize) -> Result<()> {
    let lengths =
        [training.sizes.len(), training.certainties.len(), training.tallies.len(), training.losses.len()];
    let sized = lengths == [count; 4]
        && training.tallies.iter().all(|tallies| tallies.len() == rates::n_slots(layout))
        && training.losses.iter().all(|losses| losses.len() == layout.n_discrete())
        && training.trace.weights.iter().all(|weights| weights.len() == training.trace.iterations.len());
    require(sized, "its training record does not match its components")?;
    let counts = training.sizes.iter().chain(training.tallies.iter().flatten());
    require(
        counts.into_iter().all(|count| (0.0..HUGE).contains(count)),
        "a count is negative or out of range",
    )?;
    let total: f64 = training.sizes.iter().sum();
    require((total / training.total_weight - 1.0).abs() < ROUNDING, "its components' sizes do not add up")?;
    let temperature = BetaBernoulli::new(0.0, 0.0)?.inverse_temperature(training.inverse_temperature);
    require(temperature.is_ok(), "its inverse temperature is out of range")
}
