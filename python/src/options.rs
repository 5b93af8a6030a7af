//! The engine's options, read from the named tuples in `python/fabmix/_options.py`.

use fabmix::{Distribution, Learner, Prior, Result};
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub struct Options {
    n_components: Option<usize>,
    max_components: Option<usize>,
    n_groups: Option<usize>,
    min_share: f64,
    n_replicates: Option<usize>,
    method: String,
    distributions: String,
    covariance_type: String,
    structure: String,
    guard: bool,
    /// `None` to fit it.
    prior: Option<(f64, f64)>,
    prior_loss: String,
    inverse_temperature: f64,
    n_init: Option<usize>,
    max_iter: usize,
    tol: f64,
    seed: u64,
    pub n_threads: Option<usize>,
    verbose: bool,
}

/// Through Python, so that a notebook shows it. A line that cannot be written does not stop the fit.
fn tell(line: &str) {
    let _ = Python::attach(|py| {
        py.import("sys")?.getattr("stderr")?.call_method1("write", (format!("{line}\n"),)).map(drop)
    });
}

impl Options {
    pub fn learner(&self) -> Result<Learner> {
        let mut learner = Learner::new()
            .method(self.method.parse()?)
            .distributions(self.distributions.parse()?)
            .covariance(self.covariance_type.parse()?)
            .structure(self.structure.parse()?)
            .guard(self.guard)
            .min_share(self.min_share)
            .inverse_temperature(self.inverse_temperature)
            .max_iter(self.max_iter)
            .tolerance(self.tol)
            .seed(self.seed);
        learner = self.n_components.into_iter().fold(learner, Learner::components);
        learner = self.max_components.into_iter().fold(learner, Learner::max_components);
        learner = self.n_groups.into_iter().fold(learner, Learner::groups);
        learner = self.n_replicates.into_iter().fold(learner, Learner::replicates);
        learner = self.n_init.into_iter().fold(learner, Learner::restarts);
        if self.verbose {
            learner = learner.log(tell);
        }
        let loss = self.prior_loss.parse()?;
        Ok(match self.prior {
            Some((a, b)) => learner.prior(Prior::new(a, b)?),
            None => learner.fit_prior(loss),
        })
    }
}

#[derive(FromPyObject)]
pub struct Roles {
    columns: Vec<String>,
    ignore: Vec<String>,
    all_types: Option<String>,
    types: Vec<(String, String)>,
    orders: Vec<(String, Vec<String>)>,
    gaps_as_level: bool,
    weights: Option<String>,
    truth: Option<String>,
    describe: Vec<String>,
    covariates: Vec<String>,
    one_step: bool,
    sampling_weights: Option<String>,
    cluster: Option<String>,
    strata: Option<String>,
}

impl Roles {
    pub fn parse(&self) -> Result<fabmix::Roles> {
        let mut roles = fabmix::Roles::new()
            .columns(&self.columns)
            .ignore(&self.ignore)
            .describe(&self.describe)
            .covariates(&self.covariates)
            .one_step(self.one_step)
            .gaps_as_level(self.gaps_as_level);
        roles = self.weights.iter().fold(roles, fabmix::Roles::weights);
        roles = self.sampling_weights.iter().fold(roles, fabmix::Roles::sampling_weights);
        roles = self.cluster.iter().fold(roles, fabmix::Roles::cluster);
        roles = self.strata.iter().fold(roles, fabmix::Roles::strata);
        roles = self.truth.iter().fold(roles, fabmix::Roles::truth);
        roles = self.orders.iter().fold(roles, |roles, (name, levels)| roles.order([name], levels));
        if let Some(column_type) = &self.all_types {
            roles = roles.all_distributions(Distribution::from_type_or_name(column_type)?);
        }
        self.types.iter().try_fold(roles, |roles, (name, column_type)| {
            Ok(roles.distribution([name], Distribution::from_type_or_name(column_type)?))
        })
    }
}
