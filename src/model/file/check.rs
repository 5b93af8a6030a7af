//! What a model must satisfy to be used, whichever format it was read from.

use std::collections::HashSet;

use super::{damaged, v1, v2, v3};
use crate::{
    BetaBernoulli, Column, Result,
    data::{Coding, Layout},
    family::{HUGE, ROUNDING},
    limits,
    mixture::Mixture,
    model::training::Training,
};

/// Numbers of 16 digits cannot lie this many standard deviations from their mean, or that from 0.
const FARTHEST: f64 = 1e28;
/// A fit on many machines may have more rows than one table can.
const MOST_ROWS: f64 = 1e15;

pub(super) fn require(sound: bool, fault: &str) -> Result<()> {
    if sound { Ok(()) } else { Err(damaged(fault)) }
}

fn all_distinct<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.all(|name| seen.insert(name))
}

/// Whether a table's numbers could have this mean and standard deviation.
fn standardises(center: f64, scale: f64) -> bool {
    scale.is_normal() && scale > 0.0 && (2.0 * scale).is_finite() && center.abs() / FARTHEST < scale
}

fn is_moderate(value: f64) -> bool {
    value.abs() < HUGE
}

/// Whether a figure lies from 0 to `most`, but for rounding.
fn is_within(value: f64, most: f64) -> bool {
    (-ROUNDING..=1.0 + ROUNDING).contains(&(value / most))
}

/// Checks the size of every figure that no part of the model checks as it is built.
pub(super) fn figures(file: &v3::File) -> Result<()> {
    let (training, count) = (&file.training, file.parameters.weights.len() as f64);
    let (total, n_rows) = (training.total_weight, training.n_rows as f64);
    let losses = training.losses.iter().flatten();
    let mut losses =
        losses.flat_map(|one| [one.free_energy, one.training_loss, one.loocv, one.iscv, one.waic]);
    let is_sound = (1.0..MOST_ROWS).contains(&n_rows)
        && (f64::MIN_POSITIVE..HUGE).contains(&total)
        && [training.log_likelihood, training.guard_charge].into_iter().chain(training.single_component_loocv).all(is_moderate)
        && is_within(training.entropy, total * (count + 2.0).ln())
        && training.certainties.iter().flatten().all(|&share| is_within(share, 1.0))
        && training.trace.weights.iter().flatten().all(|&share| is_within(share.into(), 1.0))
        // A loss that is undefined or infinite is saved as a word.
        && losses.all(|loss| !loss.is_finite() || is_moderate(loss));
    require(is_sound, "a figure of its training record is out of range")?;
    let groups_are_sound = file.groups.as_ref().is_none_or(|groups| {
        groups.precedence.iter().flatten().all(|&share| is_within(share, 1.0))
            && groups.cuts.iter().flatten().all(|group| is_within(group.n_assigned, total.max(n_rows)))
    });
    require(groups_are_sound, "a figure of its groups is out of range")?;
    require(file.inference.as_ref().is_none_or(has_sound_errors), "a standard error is out of range")?;
    let live = file.shape.as_ref().map_or(&file.parameters, |shape| &shape.parameters);
    let covariances = live.normals.iter().flat_map(|normal| &normal.covariance);
    let strength = file.shrinkage.as_ref().map(|shrinkage| &shrinkage.strength);
    require(
        covariances.chain(strength).copied().all(is_moderate),
        "a covariance or a prior is out of range",
    )?;
    let shape_is_sound = file.shape.as_ref().is_none_or(|shape| {
        shape.parts.iter().all(|part| suits_its_column(part, &file.columns))
            && shape.steps.iter().all(|step| (0.0..HUGE).contains(step))
            && shape.outliers.as_ref().is_none_or(|outliers| is_within(outliers.n_rows, total.max(n_rows)))
            && shape
                .plain_fit
                .as_ref()
                .is_none_or(|plain| is_moderate(plain.fic_gain) && plain.n_components <= limits::COMPONENTS)
    });
    require(shape_is_sound, "a figure of its distributions is out of range")
}

fn has_sound_errors(inference: &v2::Inference) -> bool {
    let mut weights = inference.margins.iter().filter_map(|margins| margins.weight).flatten();
    let has_variances = |regression: &v2::Regression| {
        let mut variances = regression.covariance.iter().step_by(regression.coefficients.len() + 1);
        variances.all(|&variance| variance > -ROUNDING)
    };
    weights.all(is_moderate)
        && inference.saturated.is_none_or(is_moderate)
        && inference.regression.as_ref().is_none_or(has_variances)
}

/// Whether the values that a part keeps could have come from its column.
fn suits_its_column(part: &v2::Part, columns: &[v1::Column]) -> bool {
    let is_near = |column: usize, value: f64| match columns.get(column).map(|column| &column.coding) {
        Some(&v1::Coding::Gaussian { center, scale }) => (value - center).abs() / FARTHEST < scale,
        _ => is_moderate(value),
    };
    match part {
        v2::Part::Scores { column, values, step } => {
            values.iter().chain([step]).all(|&value| is_near(*column, value))
        }
        v2::Part::Amount { column, amount } => {
            let v2::Amount { logarithm, piles, step, center, scale, .. } = *amount;
            let piles = || piles.into_iter().flatten();
            let is_in_range = if logarithm {
                center.abs().max(scale) < f64::MAX.ln() && piles().all(|pile| pile >= 0.0)
            } else {
                is_near(*column, center) && is_near(*column, scale)
            };
            is_in_range
                && standardises(center, scale)
                && piles().is_sorted()
                && piles().chain([step]).all(|value| is_near(*column, value))
        }
        _ => true,
    }
}

pub(super) fn columns(columns: &[Column]) -> Result<()> {
    require((1..=limits::COLUMNS).contains(&columns.len()), "it has no columns, or too many")?;
    require(all_distinct(columns.iter().map(Column::name)), "two columns have one name")?;
    columns.iter().try_for_each(|column| match &column.coding {
        Coding::Gaussian { center, scale } => require(
            standardises(*center, *scale),
            "a column's scale is not positive, or does not suit its center",
        ),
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
    let mut levels = training.tallies.iter().flat_map(|tallies| &tallies[..layout.n_features()]);
    require(
        levels.all(|&count| is_within(count, training.total_weight)),
        "a level has more rows than the table",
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
