//! The Beta-Bernoulli losses of plain counts.

use fabmix::{BetaBernoulli, Losses, Prior, Result};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::engine::{self, OrRaise};

fn groups(counts: &[(f64, f64)], inverse_temperature: f64) -> Result<Vec<BetaBernoulli>> {
    let group = |&(successes, failures): &(f64, f64)| {
        BetaBernoulli::new(successes, failures)?.inverse_temperature(inverse_temperature)
    };
    counts.iter().map(group).collect()
}

/// For each group: its posterior mean, the two ends of its interval, and the five losses.
#[pyfunction]
pub fn beta_bernoulli(
    counts: Vec<(f64, f64)>,
    prior: (f64, f64),
    inverse_temperature: f64,
    level: f64,
) -> PyResult<Vec<[f64; 8]>> {
    let figures = |group: BetaBernoulli| {
        let group = group.prior(Prior::new(prior.0, prior.1)?);
        let (low, high) = group.interval(level)?;
        let Losses { free_energy, training_loss, loocv, iscv, waic, .. } = group.losses();
        Ok([group.mean(), low, high, free_energy, training_loss, loocv, iscv, waic])
    };
    groups(&counts, inverse_temperature)
        .and_then(|groups| groups.into_iter().map(figures).collect())
        .or_raise()
}

#[pyfunction]
pub fn fit_prior(
    py: Python<'_>,
    counts: Vec<(f64, f64)>,
    loss: &str,
    inverse_temperature: f64,
) -> PyResult<(f64, f64)> {
    let loss = loss.parse().map_err(|error: fabmix::Error| {
        // Here the parameter is `loss`, where the estimator's is `prior_loss`.
        PyValueError::new_err(error.message().worded(|_| "loss".to_owned()))
    })?;
    let found = engine::run(py, None, || fabmix::fit_prior(&groups(&counts, inverse_temperature)?, loss))?;
    let prior = found.prior().ok_or_else(|| PyValueError::new_err(found.note()))?;
    Ok((prior.a(), prior.b()))
}
