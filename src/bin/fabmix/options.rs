//! The options that `fit` and `compare` share.

use std::{
    ops::ControlFlow,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::Args;
use fabmix::{Covariance, Distributions, Learner, Method, Model, Result, Structure, Table};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    beta::{PriorArgs, PriorChoice},
    input::{ReadArgs, RoleArgs},
    output,
};

/// A run shorter than this shows no progress bar.
const QUIET: Duration = Duration::from_millis(500);

#[derive(Debug, Args)]
pub struct LearnArgs {
    /// The table, or - for standard input
    pub data: PathBuf,

    #[command(flatten)]
    roles: RoleArgs,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    prior: PriorArgs,

    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The model and the search")]
struct ModelArgs {
    /// fab: FAB with a search; paper: FAB as published; em: maximum likelihood [default: fab, or that of the model that a fit goes on from]
    #[arg(long)]
    method: Option<Method>,

    /// The most components to try [default: as many as the table asks for; 20 under paper and em]
    #[arg(long, value_name = "K")]
    max_components: Option<usize>,

    /// Join any group with less than this share of the rows to its nearest
    #[arg(long, value_name = "S", default_value_t = 0.0, allow_negative_numbers = true)]
    min_share: f64,

    /// The refits to halves of the rows that measure stability; at 0 nothing is joined, and each component is a group [default: 6 under fab]
    #[arg(long, value_name = "B")]
    replicates: Option<usize>,

    /// auto chooses a trait, ordinal, count and amount distributions, heavy tails and outliers by FIC; plain has none
    #[arg(long, value_name = "WHICH", default_value_t)]
    distributions: Distributions,

    /// auto, full, diag, spherical or tied; auto lets each component choose
    #[arg(long, value_name = "FORM", default_value_t)]
    covariance: Covariance,

    /// auto lets each component choose which columns are its own; full gives it all
    #[arg(long, default_value_t)]
    structure: Structure,

    /// Choose by FIC alone, without checking small components against their exact evidence
    #[arg(long)]
    no_guard: bool,

    /// The same seed gives the same output
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// The number of starts [default: until three agree, or the budget is spent]
    #[arg(long, value_name = "N")]
    restarts: Option<usize>,

    /// The most iterations of one run of the loop [default: 1000]
    #[arg(long, value_name = "N")]
    max_iter: Option<usize>,

    /// Stop at a gain under this, in nats per row; 0 makes every iteration [default: 1e-8, or 0.01 nats in all where iterations are costly]
    #[arg(long, allow_negative_numbers = true)]
    tol: Option<f64>,

    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// Say on standard error what was tried, why the winner won, and which components joined
    #[arg(long)]
    verbose: bool,

    /// For benches/ablation.py: a JSON object of the search's settings
    #[arg(long, hide = true, value_parser = |changes: &str| Learner::new().tuned(changes))]
    tuning: Option<Learner>,
}

pub fn use_threads(threads: Option<u16>) -> std::io::Result<()> {
    let start = |count: u16| rayon::ThreadPoolBuilder::new().num_threads(count.into()).build_global();
    threads.map_or(Ok(()), start).map_err(std::io::Error::other)
}

impl LearnArgs {
    /// With a `start`, the table has that model's columns.
    pub fn table(&self, start: Option<&Model>) -> std::result::Result<Table, crate::Failure> {
        use_threads(self.model.threads)?;
        let (roles, frame) = (self.roles.roles()?, self.read.read(&self.data, start)?);
        let table = start
            .map_or_else(|| Table::new(&frame, &roles), |start| Table::for_model(&frame, &roles, start))?;
        let columns = table.columns().iter().chain(table.described()).chain(table.covariates());
        crate::layout::shorten_names(table.frame().names().iter().map(String::as_str), columns);
        Ok(table)
    }

    /// The table and its side files.
    pub fn inputs(&self) -> Vec<&std::path::Path> {
        self.read.inputs(&self.data)
    }

    /// The one that was named.
    pub fn method(&self) -> Option<Method> {
        self.model.method
    }

    pub fn max_components(&self) -> Option<usize> {
        self.model.max_components
    }

    /// Does `work` with the learner that the options describe. A long run shows a bar on a terminal.
    pub fn learn<T>(&self, work: impl FnOnce(Learner) -> Result<T>) -> Result<T> {
        let Self { model, prior, .. } = self;
        let mut learner = model
            .tuning
            .clone()
            .unwrap_or_default()
            .method(model.method.unwrap_or_default())
            .distributions(model.distributions)
            .covariance(model.covariance)
            .structure(model.structure)
            .guard(!model.no_guard)
            .min_share(model.min_share)
            .seed(model.seed)
            .inverse_temperature(prior.inverse_temperature);
        learner = model.max_components.into_iter().fold(learner, Learner::max_components);
        learner = model.replicates.into_iter().fold(learner, Learner::replicates);
        learner = model.restarts.into_iter().fold(learner, Learner::restarts);
        learner = model.max_iter.into_iter().fold(learner, Learner::max_iter);
        learner = model.tol.into_iter().fold(learner, Learner::tolerance);
        learner = match prior.prior {
            PriorChoice::Given(given) => learner.prior(given),
            PriorChoice::Fit => learner.fit_prior(prior.prior_loss),
        };
        let (bar, began) = (ProgressBar::new(1).with_finish(ProgressFinish::AndClear), Instant::now());
        if model.verbose {
            let bar = bar.clone();
            learner = learner.log(move |line| {
                bar.suspend(|| output::tell(&format!("{:.2} s", began.elapsed().as_secs_f64()), line));
            });
        }
        if bar.is_hidden() {
            return work(learner);
        }
        let style = ProgressStyle::with_template("{prefix:11} {bar:30} {pos}/{len}  {elapsed}  {msg}");
        let bar = style.into_iter().fold(bar, ProgressBar::with_style);
        work(learner.progress(move |progress| {
            if began.elapsed() > QUIET {
                bar.set_prefix(progress.stage.to_string());
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
                bar.set_message(format!("{} passes over the rows", progress.passes));
            }
            ControlFlow::Continue(())
        }))
    }
}
