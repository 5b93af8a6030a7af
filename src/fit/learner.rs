//! The options of a fit.

use std::{ops::ControlFlow, sync::Arc};

use super::{
    Method, Monitor, Progress,
    progress::{Callback, Log},
    rules::FEWEST_ROWS,
};
use crate::{
    BetaBernoulli, Covariance, Distributions, Error, Loss, Prior, Result, Structure, Table, limits,
    math::descending, message::Setting, tuning::Tuning,
};

/// Enough that one unlucky half changes little, and an even number for two threads.
const REPLICATES: usize = 6;
/// Far more than an extrapolated run usually needs, so that reaching it is worth a note.
const MAX_ITER: usize = 1000;
/// In nats per row. On a thousand rows that is far below the last digit that is printed.
pub(super) const TOLERANCE: f64 = 1e-8;

#[derive(Debug, Clone, Copy)]
pub(crate) enum PriorChoice {
    Given(Prior),
    Fit(Loss),
}

/// The options of a fit. The defaults choose everything from the data.
///
/// ```
/// use fabmix::{Frame, Learner, Roles, Table};
///
/// let frame = Frame::read("datasets/carcinoma.csv")?;
/// let model = Learner::new().fit(&Table::new(&frame, &Roles::new())?)?;
/// for component in model.components() {
///     println!("{:.0} rows, marked by {:?}", component.size(), component.marks().first());
/// }
/// assert_eq!(model.probabilities(&frame)?.dim(), (118, model.n_components()));
/// # Ok::<(), fabmix::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Learner {
    pub(crate) method: Method,
    pub(crate) components: Option<usize>,
    pub(crate) max_components: Option<usize>,
    /// The least weight of a component, beside what the method asks.
    pub(crate) least_size: f64,
    pub(crate) groups: Option<usize>,
    pub(crate) min_share: f64,
    pub(crate) replicates: Option<usize>,
    pub(crate) distributions: Distributions,
    pub(crate) covariance: Covariance,
    pub(crate) structure: Structure,
    pub(crate) guard: bool,
    pub(crate) prior: PriorChoice,
    pub(crate) inverse_temperature: f64,
    pub(crate) seed: u64,
    pub(crate) restarts: Option<usize>,
    pub(crate) max_iter: usize,
    pub(crate) tolerance: f64,
    pub(crate) folds: Option<usize>,
    pub(crate) bootstrap: Option<usize>,
    pub(crate) threads: Option<usize>,
    pub(crate) callback: Option<Callback>,
    pub(crate) log: Option<Log>,
    pub(crate) tuning: Tuning,
}

impl Default for Learner {
    fn default() -> Self {
        Self {
            method: Method::default(),
            components: None,
            max_components: None,
            least_size: 0.0,
            groups: None,
            min_share: 0.0,
            replicates: None,
            distributions: Distributions::default(),
            covariance: Covariance::default(),
            structure: Structure::default(),
            guard: true,
            prior: PriorChoice::Given(Prior::default()),
            inverse_temperature: 1.0,
            seed: 0,
            restarts: None,
            max_iter: MAX_ITER,
            tolerance: TOLERANCE,
            folds: None,
            bootstrap: None,
            threads: None,
            callback: None,
            log: None,
            tuning: Tuning::default(),
        }
    }
}

impl Learner {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// How the mixture is learned.
    pub fn method(self, method: Method) -> Self {
        Self { method, ..self }
    }

    /// Fits exactly this many components. Unless [`Self::groups`] is set too, each is a group.
    pub fn components(self, count: usize) -> Self {
        Self { components: Some(count), ..self }
    }

    /// The most components to try. By default there are as many as the table asks for, or at most 20 under
    /// [`Method::Paper`] and [`Method::Em`].
    pub fn max_components(self, count: usize) -> Self {
        Self { max_components: Some(count), ..self }
    }

    /// Gives exactly this many groups, in place of those that the table holds. They are a cut of the components' tree or a
    /// fit of this many components, whichever has the more distinct groups.
    pub fn groups(self, count: usize) -> Self {
        Self { groups: Some(count), ..self }
    }

    /// Joins any group that has less than this share of the rows to its nearest. The default is 0.
    pub fn min_share(self, min_share: f64) -> Self {
        Self { min_share, ..self }
    }

    /// How often the fit is repeated on half of the rows, to measure the groups' stability. Their number changes no
    /// group, except that at 0 nothing is joined and each component is one. The default is 6 under [`Method::Fab`] with a tolerance, and otherwise 0.
    pub fn replicates(self, count: usize) -> Self {
        Self { replicates: Some(count), ..self }
    }

    /// Whether the components' distributions are chosen along with their number. They are by default.
    pub fn distributions(self, distributions: Distributions) -> Self {
        Self { distributions, ..self }
    }

    /// The form of the covariances.
    pub fn covariance(self, covariance: Covariance) -> Self {
        Self { covariance, ..self }
    }

    /// Whether components may share a background for some columns.
    pub fn structure(self, structure: Structure) -> Self {
        Self { structure, ..self }
    }

    /// Whether the search also charges what exact evidence adds to FIC's penalty for small components.
    /// It does by default. Without that, FIC alone often keeps components of a few rows.
    pub fn guard(self, guard: bool) -> Self {
        Self { guard, ..self }
    }

    /// The prior behind each rate's posterior and losses. It does not change the fit.
    pub fn prior(self, prior: Prior) -> Self {
        Self { prior: PriorChoice::Given(prior), ..self }
    }

    /// Chooses the prior that minimises `loss` over all columns and components.
    pub fn fit_prior(self, loss: Loss) -> Self {
        Self { prior: PriorChoice::Fit(loss), ..self }
    }

    /// The power of the likelihood in each rate's posterior. It does not change the fit.
    pub fn inverse_temperature(self, inverse_temperature: f64) -> Self {
        Self { inverse_temperature, ..self }
    }

    /// The same seed gives the same model at any number of threads. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many starts to run, each with a budget of its own. By default they share one, and end once three agree.
    pub fn restarts(self, count: usize) -> Self {
        Self { restarts: Some(count), ..self }
    }

    /// The most iterations of any one run of the loop. The default is 1000.
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// The last run stops when it gains less than this, in nats per row; at 0 it makes every
    /// iteration. The default is 1e-8, or 0.01 nats in all where iterations are costly.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Makes [`Self::compare`] score each fit on held-out rows, by cross-validation with this many folds.
    pub fn folds(self, count: usize) -> Self {
        Self { folds: Some(count), ..self }
    }

    /// Makes [`Self::compare`] test each count against the one before, on this many tables drawn from the smaller fit.
    /// With under 19 no test can reject at 5%, so none chooses a count.
    pub fn bootstrap(self, n_replicates: usize) -> Self {
        Self { bootstrap: Some(n_replicates), ..self }
    }

    /// Runs on a pool of this many threads, and not on rayon's current one.
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    /// Calls `callback` after each pass over the rows, from any thread. If it breaks, the fit ends
    /// with [`Error::Cancelled`].
    pub fn progress(self, callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { callback: Some(Callback(Arc::new(callback))), ..self }
    }

    /// Calls `log` with a line for each decision: what was tried, what was dropped, why the winner won, and which
    /// components joined. The lines are for people, and their wording may change.
    pub fn log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { log: Some(Log(Arc::new(log))), ..self }
    }

    /// Sets the fields of `Tuning` that a JSON object names. It serves the benchmarks, and is not part of the stable
    /// interface.
    #[doc(hidden)]
    pub fn tuned(self, changes: &str) -> serde_json::Result<Self> {
        Ok(Self { tuning: serde_json::from_str(changes)?, ..self })
    }

    /// A heavy row of a survey looks like many equal rows, and FIC would give it a component. So the floor of a few
    /// rows holds for the heaviest ones.
    pub(crate) fn for_table(&self, table: &Table) -> Self {
        let weights = table
            .row_weights()
            .filter(|_| table.survey_design().is_some() && self.method == Method::Fab)
            .unwrap_or(&[]);
        let least_size = descending(weights).iter().take(FEWEST_ROWS as usize).map(|&row| weights[row]).sum();
        Self { least_size, ..self.clone() }
    }

    pub(crate) fn chooses_distributions(&self) -> bool {
        self.method == Method::Fab && self.distributions == Distributions::Auto
    }

    pub(crate) fn most_components(&self) -> usize {
        self.max_components.unwrap_or(self.tuning.few)
    }

    pub(crate) fn n_replicates(&self) -> usize {
        self.replicates.unwrap_or(if self.method == Method::Fab && self.tolerance > 0.0 {
            REPLICATES
        } else {
            0
        })
    }

    /// Checks the options, then does `work` on the right threads.
    pub(crate) fn run<T: Send>(&self, work: impl FnOnce(&Monitor) -> Result<T> + Send) -> Result<T> {
        self.check()?;
        let monitor = Monitor::new(self.callback.clone()).logging_to(self.log.clone());
        let Some(threads) = self.threads else { return work(&monitor) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|error| Error::option(Setting::Threads, error.to_string()))?.install(|| work(&monitor))
    }

    fn check(&self) -> Result<()> {
        let counts = [
            (Setting::Components, self.components, limits::COMPONENTS),
            (Setting::MaxComponents, self.max_components, limits::COMPONENTS),
            (
                Setting::Groups,
                self.groups,
                self.components.or(self.max_components).unwrap_or(limits::COMPONENTS),
            ),
            (Setting::Restarts, self.restarts, limits::RESTARTS),
            (Setting::MaxIter, Some(self.max_iter), limits::ITERATIONS),
            (Setting::Threads, self.threads, limits::THREADS),
        ];
        for (option, count, limit) in counts {
            if let Some(count) = count.filter(|count| !(1..=limit).contains(count)) {
                return Err(Error::option(
                    option,
                    format!("{count} is out of range; give a number from 1 to {limit}"),
                ));
            }
        }
        if self.components.is_some() && self.max_components.is_some() {
            return Err(Error::option(
                Setting::Components,
                message![
                    "a fixed count leaves nothing for ",
                    Setting::MaxComponents,
                    " to bound; give one of them"
                ],
            ));
        }
        if let Some(count) = self.replicates.filter(|&count| count > limits::REPLICATES) {
            let fault = format!("{count} is out of range; give a number from 0 to {}", limits::REPLICATES);
            return Err(Error::option(Setting::Replicates, fault));
        }
        let largest_share = 1.0 / self.groups.unwrap_or(1) as f64;
        if !(0.0..=largest_share).contains(&self.min_share) {
            let fault =
                format!("{} is out of range; give a share from 0 to {largest_share:.3}", self.min_share);
            return Err(Error::option(Setting::MinShare, fault));
        }
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            return Err(Error::option(
                Setting::Tolerance,
                format!("{} is out of range; give 0 or a small positive number", self.tolerance),
            ));
        }
        BetaBernoulli::new(0.0, 0.0)?.inverse_temperature(self.inverse_temperature).map(drop)
    }
}
