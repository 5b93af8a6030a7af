//! One iteration of FAB (Fujimaki and Morinaga 2012): the V-step, shrink, and the M-step.

use super::{Count, Optimiser, Trajectory, rules::Shrink};
use crate::{
    Error, Result,
    family::{Singular, laplace_penalty},
    math::arg_max,
    mixture::{Mixture, MixturePrior, Statistics},
    pass::{Pass, Totals},
};

/// One run of the loop, as far as it has come.
pub(super) struct Run<'a> {
    pub optimiser: &'a Optimiser<'a>,
    pub trajectory: Trajectory,
    /// Objectives compare only under one prior. `None` has the next iteration take it from the fit anew.
    pub prior: Option<MixturePrior>,
    pub iterations: usize,
}

/// Why a run has no result.
#[derive(Debug)]
pub(super) enum Stop {
    /// A component turned singular, and none may be dropped.
    Singular,
    Error(Error),
}

impl Stop {
    pub fn into_result<T>(self) -> Result<Option<T>> {
        match self {
            Self::Singular => Ok(None),
            Self::Error(error) => Err(error),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The memberships of a V-step, as all that is needed of them.
pub(super) struct Expectation {
    pub statistics: Statistics,
    /// FIC's lower bound at those memberships, less the terms that only the structure changes.
    pub bound: f64,
}

impl<'a> Run<'a> {
    pub fn new(optimiser: &'a Optimiser<'a>, trajectory: Trajectory) -> Self {
        Self { optimiser, trajectory, prior: None, iterations: 0 }
    }

    pub fn mixture(&self) -> &Mixture {
        &self.trajectory.mixture
    }

    /// Returns the objective of the parameters that it started from: the bound plus the log-prior. That is
    /// `None` if the components or their structure changed, since later objectives do not compare with it.
    pub fn iterate(&mut self, restructures: bool) -> Result<Option<f64>, Stop> {
        let Optimiser { estimator, .. } = *self.optimiser;
        let n_before = self.mixture().len();

        let Expectation { statistics, bound } = self.optimiser.v_step(self.mixture())?;
        let prior = self.prior.take().unwrap_or_else(|| estimator.prior(&statistics));
        let objective = bound + estimator.log_prior(self.mixture(), &prior);
        let statistics = self.shrink(statistics)?;
        let restructured = self.m_step(statistics, &prior, restructures)?;

        self.prior = (self.mixture().len() == n_before).then_some(prior);
        self.iterations += 1;
        self.trajectory.record();
        Ok((self.mixture().len() == n_before && !restructured).then_some(objective))
    }

    /// Drops components that are under the floor, and returns the statistics of the rest.
    fn shrink(&mut self, statistics: Statistics) -> Result<Statistics> {
        let dropped = self.optimiser.too_small(&statistics.sizes);
        if dropped.is_empty() {
            return Ok(statistics);
        }
        let weights = self.mixture().weights.clone();
        let kept = self.trajectory.remove(&dropped);
        match self.optimiser.rules.shrink {
            Shrink::Smallest => Ok(statistics.select(&kept)),
            // Memberships are not kept. To renormalise them, repeat the V-step at the weights that it had.
            Shrink::All => {
                let weights = kept.iter().map(|&component| weights[component]).collect();
                Ok(self.optimiser.v_step(&Mixture { weights, ..self.mixture().clone() })?.statistics)
            }
        }
    }

    /// Updates the parameters, if asked under a new structure, and says whether that changed. A component
    /// that turns singular is dropped if it may be.
    fn m_step(
        &mut self,
        mut statistics: Statistics,
        prior: &MixturePrior,
        restructures: bool,
    ) -> Result<bool, Stop> {
        let Optimiser { estimator, count, .. } = *self.optimiser;
        let mut restructured = false;
        loop {
            let mixture = &mut self.trajectory.mixture;
            restructured |=
                restructures && estimator.restructure(mixture, &statistics, prior, count == Count::Fixed);
            match estimator.update(mixture, &statistics, prior) {
                Ok(()) => return Ok(restructured),
                Err(Singular(component)) if count == Count::Free && mixture.len() > 1 => {
                    statistics = statistics.select(&self.trajectory.remove(&[component]));
                    self.trajectory.collapses += 1;
                }
                Err(_) => return Err(Stop::Singular),
            }
        }
    }
}

impl Optimiser<'_> {
    /// Memberships in proportion to `α_c · p(x | c) · exp(−D_c / 2N_c)`, so that small or complex components
    /// lose rows. At a fixed count the last factor is left out, which makes this EM's E-step.
    pub(super) fn v_step(&self, mixture: &Mixture) -> Result<Expectation> {
        let mut pass = Pass::new(mixture, self.precision, self.estimator.demands.cross_products);
        pass.leaves_out = self.leaves_out;
        let shrinking = if self.count == Count::Free { mixture.len() } else { 0 };
        let n_parameters: Vec<usize> = (0..shrinking).map(|c| mixture.n_own_parameters(c)).collect();
        let n_members = self.n_rows * (1.0 - mixture.outliers);
        for (c, &n_parameters) in n_parameters.iter().enumerate() {
            pass.shrinkage[c] = n_parameters as f64 / (2.0 * n_members * mixture.weights[c]);
        }
        let Totals { log_likelihood: mut bound, statistics, .. } = self.pass(&pass)?;
        // The shrinkage is the penalty's tangent at the old sizes. Put the penalty itself in its place.
        for (c, (&n_parameters, size)) in n_parameters.iter().zip(&statistics.sizes).enumerate() {
            bound += pass.shrinkage[c] * size - laplace_penalty(n_parameters, size.max(self.floor));
        }
        Ok(Expectation { statistics, bound })
    }

    /// The components that the shrink step drops. The largest always stays.
    pub(super) fn too_small(&self, sizes: &[f64]) -> Vec<usize> {
        let largest = arg_max(sizes.iter().copied());
        let smallest = arg_max(sizes.iter().map(|size| -size));
        let goes = |c: usize| match self.rules.shrink {
            Shrink::All => true,
            Shrink::Smallest => c == smallest || sizes[c] < 1.0,
        };
        let may_go = |c: usize| self.count == Count::Free && c != largest && sizes[c] < self.floor;
        (0..sizes.len()).filter(|&c| may_go(c) && goes(c)).collect()
    }
}
