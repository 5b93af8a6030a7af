//! The loop: iterations until they converge, sped up by extrapolation.

use super::{
    Fitted, Meter, Monitor, Rules, Trajectory,
    convergence::Convergence,
    extrapolation::Squarem,
    iteration::{Run, Stop},
    rules::Objective,
};
use crate::{
    Result,
    criteria::Fic,
    family::laplace_penalty,
    math::Precision,
    mixture::MixtureEstimator,
    pass::{Pass, Source, Totals},
    tuning::Tuning,
};

/// Two runs to one optimum differ by a few tolerances. A fit of the same count must gain this many to be another.
const MARGIN_TOLERANCES: f64 = 3.0;

/// Whether components may be dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    Free,
    Fixed,
}

enum End {
    Reached { converged: bool },
    Hopeless(Box<Fitted>),
}

/// Runs the loop on one source of rows.
#[derive(Clone, Copy)]
pub(crate) struct Optimiser<'a> {
    pub source: &'a dyn Source,
    pub n_rows: f64,
    pub estimator: &'a MixtureEstimator,
    pub monitor: &'a Monitor,
    pub meter: Option<&'a Meter>,
    pub tuning: &'a Tuning,
    pub rules: Rules,
    pub count: Count,
    /// Whether components choose their structure on the way.
    pub restructures: bool,
    /// Whether the V-step gives each row to the component that predicts it best without its own counts. No objective then has to rise.
    pub leaves_out: bool,
    /// The fewest rows that a component may hold.
    pub floor: f64,
    /// In nats per row.
    pub tolerance: f64,
    pub max_iter: usize,
    pub precision: Precision,
    /// A score without hope of which a run is given up.
    pub rival: Option<f64>,
}

impl Optimiser<'_> {
    pub fn pass(&self, pass: &Pass<'_>) -> Result<Totals> {
        self.monitor.count_pass(pass.mixture.len())?;
        self.meter.inspect(|meter| meter.add(self.cost(pass.mixture.len())));
        self.source.pass(pass)
    }

    /// The least gain that makes one of its fits another optimum.
    pub fn margin(&self) -> f64 {
        MARGIN_TOLERANCES * self.tolerance * self.n_rows
    }

    /// How far a fit can trail another and yet overtake it by moves. Scores differ by chance as the root of the rows.
    pub fn reach(&self) -> f64 {
        self.tuning.reach * self.n_rows.sqrt()
    }

    /// Runs the loop and scores where it ends. `None` if a component turns singular that must stay.
    pub fn fit(&self, start: Trajectory) -> Result<Option<Fitted>> {
        let mut run = Run::new(self, start);
        match self.converge(&mut run) {
            Ok(End::Hopeless(fitted)) => {
                Ok(Some(Fitted { iterations: run.iterations, is_abandoned: true, ..*fitted }))
            }
            Ok(End::Reached { converged }) => {
                Ok(Some(Fitted { iterations: run.iterations, converged, ..self.assess(run.trajectory)? }))
            }
            Err(stop) => stop.into_result(),
        }
    }

    /// Makes `max_iter` plain iterations, and lets components choose their structure in every `period`th.
    pub fn iterate(&self, start: Trajectory, period: usize) -> Result<Option<Trajectory>> {
        let mut run = Run::new(self, start);
        for iteration in 1..=self.max_iter {
            run.prior = None;
            if let Err(stop) = run.iterate(iteration.is_multiple_of(period)) {
                return stop.into_result();
            }
        }
        Ok(Some(run.trajectory))
    }

    /// A cycle is two iterations under one prior and a step along the path that they took. It starts afresh whenever
    /// the components change.
    fn converge(&self, run: &mut Run<'_>) -> Result<End, Stop> {
        let (mut convergence, mut squarem) = (Convergence::new(self), Squarem::new());
        // A start's parameters need not obey its structure, so its objective is not compared.
        run.iterate(self.restructures)?;
        while run.iterations < self.max_iter {
            let cycle = convergence.next_cycle();
            let start = run.mixture().clone();
            run.prior = None;
            let Some(before) = run.iterate(cycle.restructures)? else { continue };
            if cycle.confirms || run.iterations == self.max_iter {
                return Ok(End::Reached { converged: cycle.confirms });
            }
            let middle = run.mixture().clone();
            let Some(mut after) = run.iterate(false)? else { continue };
            if self.rules.extrapolates
                && !convergence.is_still(after - before)
                && run.iterations < self.max_iter
            {
                after = squarem.step(run, [&start, &middle], after)?;
            }
            if convergence.is_reached(cycle, after - before) || convergence.is_circling(cycle, after) {
                return Ok(End::Reached { converged: true });
            }
            if let Some(rival) = self.rival.filter(|_| cycle.is_checkpoint) {
                let fitted = self.assess(run.trajectory.clone())?;
                let by_deleting: f64 = self.removal_gains(&fitted).iter().map(|gain| gain.max(0.0)).sum();
                if fitted.score + by_deleting + self.tuning.horizon * (after - before) < rival {
                    return Ok(End::Hopeless(fitted.into()));
                }
            }
        }
        Ok(End::Reached { converged: false })
    }

    /// For each component, the rise in score if it goes and nothing else moves. Refitting adds to it.
    pub(super) fn removal_gains(&self, fitted: &Fitted) -> Vec<f64> {
        let naming = fitted.mixture().choice_penalties();
        let gain = |(component, size): (usize, &f64)| {
            let parameters =
                laplace_penalty(fitted.mixture().n_own_parameters(component), size.max(self.floor));
            parameters + naming[component] + fitted.guard.own[component] + laplace_penalty(1, self.n_rows)
                - fitted.removal_loss(component)
        };
        fitted.sizes().iter().enumerate().map(gain).collect()
    }

    /// Scores a mixture as it stands, under the ordinary posterior.
    pub fn assess(&self, trajectory: Trajectory) -> Result<Fitted> {
        let mixture = &trajectory.mixture;
        let pass = Pass::new(mixture, self.precision, self.estimator.demands.cross_products);
        let totals = self.pass(&Pass { measures_overlap: true, ..pass })?;
        let sizes = &totals.statistics.sizes;
        let fic = Fic::new(mixture, sizes, totals.log_likelihood);
        let guard = self.estimator.guard(mixture, &totals.statistics);
        let score = match self.rules.objective {
            Objective::Likelihood => totals.log_likelihood,
            Objective::Fic => {
                // FIC grows without bound as a component empties.
                let floored: Vec<f64> = sizes.iter().map(|size| size.max(self.floor)).collect();
                Fic::new(mixture, &floored, totals.log_likelihood).value() - guard.total()
            }
        };
        let undersized = (0..sizes.len()).filter(|&c| sizes.len() > 1 && sizes[c] < self.floor).collect();
        let count = self.count;
        Ok(Fitted {
            trajectory,
            totals,
            fic,
            guard,
            undersized,
            score,
            iterations: 0,
            converged: false,
            is_abandoned: false,
            count,
        })
    }
}
